"""Find the sheet with a network: locate it, crop to it, and predict again."""

from dataclasses import dataclass

import cv2
import numpy as np

from ocrmypdf_docrestore.dewarp.model import Model, Sighting
from ocrmypdf_docrestore.dewarp.views import VIEW_SIDE, Subject, enclosing_box, smoothed, with_margin
from ocrmypdf_docrestore.dewarp.warp import CORNERS, FRAME, GRID_SIDE, Warp, interpolate, lattice
from ocrmypdf_docrestore.imaging.resampling import as_rgb, shrunk, size_of

SHEET_PIXELS = 350  # the sheet's size, as the root of its area, in the photos that the networks learnt from
SMALLEST_SHEET = 0.015  # share of the frame; anything smaller has too few pixels to read
# Views are mirrored by these steps along (rows, columns), and the predictions averaged.
HALF_TURN = ((1, 1), (-1, -1))
MIRRORS = ((1, -1), (-1, 1))


@dataclass(frozen=True)
class Sheet:
    """A network's opinion of one page."""

    warp: Warp
    view: Warp  # what the network was last shown
    mask: np.ndarray  # the chance that each pixel of that view is on the page
    subject: np.ndarray  # the chance of each Subject

    def chance(self, points: np.ndarray) -> np.ndarray:
        """The chance that each of a 2-D array of photo points is on the page."""
        return interpolate(self.mask, self.view.inverse(points))


class Finder:
    """Shows a network views of one photo."""

    def __init__(self, photo: np.ndarray, model: Model) -> None:
        self.photo, self.model = photo, model

    def _source(self, view: Warp) -> np.ndarray:
        """The photo as RGBA, shrunk so that this view of it is neither blurred nor aliased."""
        width, height = size_of(self.photo)
        area = max(cv2.contourArea(view(CORNERS[None])), SMALLEST_SHEET) * width * height
        long_side = max(width, height) * SHEET_PIXELS / area**0.5
        small = shrunk(
            shrunk(self.photo, 2 * long_side), long_side
        )  # ends on an exact halving, which averages
        return cv2.cvtColor(as_rgb(small), cv2.COLOR_RGB2RGBA)

    def _look(self, view: Warp, mirrors: tuple[tuple[int, int], ...]) -> Sighting:
        pixels = view.sample(self._source(view), (VIEW_SIDE, VIEW_SIDE))
        grids, masks, subjects = [], [], []
        for down, along in mirrors:
            seen = self.model.look(pixels[::down, ::along])
            grids.append((seen.grid[::down, ::along] - 0.5) * np.array([along, down], np.float32) + 0.5)
            masks.append(seen.mask[::down, ::along])
            subjects.append(seen.subject)
        return Sighting(*(np.mean(parts, axis=0) for parts in (grids, masks, subjects)))

    def _predict(self, guess: Warp, mirrors: tuple[tuple[int, int], ...]) -> Sheet:
        view = with_margin(guess)
        seen = self._look(view, mirrors)
        return Sheet(
            Warp.through(view(interpolate(seen.grid, lattice(GRID_SIDE)))), view, seen.mask, seen.subject
        )

    def locate(self) -> Sheet | None:
        """A first map of the sheet or open book, or None if the network sees neither."""
        seen = self._look(FRAME, HALF_TURN)
        outlines, _ = cv2.findContours(
            (seen.mask > 0.5).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        large = [
            outline for outline in outlines if cv2.contourArea(outline) > SMALLEST_SHEET * seen.mask.size
        ]
        if not large:
            return None
        outline = (max(large, key=cv2.contourArea) + 0.5) / size_of(seen.mask)
        sheet = self._predict(Warp.onto(enclosing_box(outline, size_of(self.photo))), HALF_TURN)
        return None if (seen.subject + sheet.subject).argmax() == Subject.NOTHING else sheet

    def refine(self, guess: Warp) -> Sheet:
        """Predict from the guess's plane, and then again with its broad bends undone."""
        return self._predict(smoothed(self._predict(guess.plane(), MIRRORS).warp), HALF_TURN)
