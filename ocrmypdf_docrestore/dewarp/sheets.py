"""Find the sheet with a network: locate it, crop to it, and predict again."""

from dataclasses import dataclass

import cv2
import numpy as np

from ocrmypdf_docrestore.dewarp.model import Model, Sighting
from ocrmypdf_docrestore.dewarp.views import (
    SMALLEST_SHEET,
    VIEW_SIDE,
    Subject,
    enclosing_box,
    smoothed,
    view_of,
    with_margin,
)
from ocrmypdf_docrestore.dewarp.warp import FRAME, GRID_SIDE, Warp, interpolate, lattice
from ocrmypdf_docrestore.imaging.resampling import resized, size_of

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

    def _look(self, view: Warp, mirrors: tuple[tuple[int, int], ...]) -> Sighting:
        pixels = view_of(self.photo, view, VIEW_SIDE)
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

    def locate(self, paper: np.ndarray | None = None) -> Sheet | None:
        """A first map of the sheet or open book, or None if the network sees neither.

        Where most of what it takes for the sheet is not in the mask `paper`, that mask is followed instead.
        """
        seen = self._look(FRAME, HALF_TURN)
        mask = (seen.mask > 0.5).astype(np.uint8)
        if paper is not None and (mask & resized(paper, size_of(mask))).sum() <= mask.sum() / 2:
            mask = paper
        sheet = self.within(mask)
        return sheet if sheet and (seen.subject + sheet.subject).argmax() != Subject.NOTHING else None

    def within(self, mask: np.ndarray) -> Sheet | None:
        """A first map of the largest part of a small mask of the photo, if that is large enough."""
        outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        large = [outline for outline in outlines if cv2.contourArea(outline) > SMALLEST_SHEET * mask.size]
        if not large:
            return None
        outline = (max(large, key=cv2.contourArea) + 0.5) / size_of(mask)
        return self._predict(Warp.onto(enclosing_box(outline, size_of(self.photo))), HALF_TURN)

    def refine(self, guess: Warp) -> Sheet:
        """Predict from the guess's plane, and then again with its broad bends undone."""
        return self._predict(smoothed(self._predict(guess.plane(), MIRRORS).warp), HALF_TURN)
