"""Tell a photo of a document from a flat scan and from a photo of something else, and find the paper.

A network gives the odds. Curved lines and the file's resolution change them. A camera's tags settle the
matter, and so does perspective unless the resolution is a scanner's.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from ocrmypdf_docrestore.dewarp import lines
from ocrmypdf_docrestore.dewarp.images import box
from ocrmypdf_docrestore.dewarp.ink import Ink
from ocrmypdf_docrestore.dewarp.model import ask
from ocrmypdf_docrestore.dewarp.views import SMALLEST_SHEET, VIEW_SIDE, Source, view_of
from ocrmypdf_docrestore.dewarp.warp import CORNERS, FRAME, Warp
from ocrmypdf_docrestore.imaging.boxes import polygon
from ocrmypdf_docrestore.imaging.resampling import outline, size_of

NEEDED_ODDS = 2.0  # for a photo against a scan; in doubt an image is better left alone
SCANNER_ODDS = 0.02  # A scanner's resolution multiplies the odds by this,
SCANNER_DPI = (150, 200, 240, 300, 400, 600, 1200)
SHAPE_ODDS = 20.0  # and curved lines or converging edges by this.
CURVED = 0.016  # Lines on a flat scan bend by 0.003, and by up to 0.013 on a creased receipt or handwriting.
CONVERGING = (
    0.03  # share by which opposite edges differ in length, over both pairs; twice the network's error
)
NO_DOCUMENT, SURE_DOCUMENT = 0.8, 0.03  # Between these chances of no document, only clear writing makes one.
APART = 5  # pixels of the paper's mask; a piece that comes closer to the sheet lies on it or under it
LEAST_EVIDENCE = 40.0  # stretches of print; fewer cannot show a curve
SLOPE_OUTLIER = 0.03  # a link this far from the trend counts half


@dataclass(frozen=True)
class Glance:
    """What the triage network sees in a whole image, as the mean of two views that are half a turn apart."""

    chances: np.ndarray  # of each Source
    paper: np.ndarray  # a small square mask

    @classmethod
    def of(cls, photo: np.ndarray) -> Glance:
        view = view_of(photo, FRAME, VIEW_SIDE)
        (chances, paper), (again, turned) = ask("triage", view), ask("triage", view[::-1, ::-1])
        return cls((chances + again) / 2, (paper + turned[::-1, ::-1] > 1)[..., 0].astype(np.uint8))

    def is_photo(self, dpi: float | None, *, curved: bool, converging: bool) -> bool:
        """Whether an image of this resolution, without a camera's tags, is a photo rather than a scan."""
        is_scanners = dpi and np.isclose(dpi, SCANNER_DPI, rtol=0.01).any()
        odds = (SCANNER_ODDS if is_scanners else 1) * (SHAPE_ODDS if curved or converging else 1)
        likely = odds * self.chances[Source.CAMERA] >= NEEDED_ODDS * self.chances[Source.SCANNER]
        return bool(likely or (converging and not is_scanners))

    def pieces_beside(self, sheet: Warp) -> list[np.ndarray]:
        """A mask for each other piece of paper that lies wholly in the frame, the largest first."""
        taken = cv2.dilate(polygon(outline(sheet.grid(17)) * VIEW_SIDE, self.paper.shape), box(APART))
        taken[[0, -1]] = taken[:, [0, -1]] = 1
        count, labels = cv2.connectedComponents(cv2.morphologyEx(self.paper, cv2.MORPH_OPEN, box(APART)))
        pieces = [(labels == label).view(np.uint8) for label in range(1, count)]
        loose = [piece for piece in pieces if piece.mean() > SMALLEST_SHEET and not (piece & taken).any()]
        return sorted(loose, key=lambda piece: -piece.mean())


@dataclass(frozen=True)
class Survey:
    """How the print lies in an untouched image."""

    ink: Ink
    slope: float  # of the lines, on average
    bend: float  # the mean departure from that slope, which perspective and curl both cause

    @classmethod
    def of(cls, photo: np.ndarray) -> Survey:
        ink = Ink.of(photo, FRAME, size_of(photo))
        drawn = ink.drawn(FRAME)
        links = lines.along_lines(lines.lettering(drawn))  # A chart's lines say nothing of the paper.
        if links.evidence < LEAST_EVIDENCE:
            links = lines.along_lines(drawn)
        if links.evidence < LEAST_EVIDENCE:
            return cls(ink, 0, 0)
        x, y = (links.start / size_of(drawn) * 2 - 1).T
        terms, weight = np.polynomial.polynomial.polyvander2d(x, y, (3, 1)), links.weight
        for _ in range(3):
            root = np.sqrt(weight)
            trend = terms @ np.linalg.lstsq(terms * root[:, None], links.slopes * root, rcond=1e-3)[0]
            weight = links.weight / (1 + ((trend - links.slopes) / SLOPE_OUTLIER) ** 2)
        slope = float(np.average(trend, weights=weight))
        return cls(ink, slope, float(np.average(np.abs(trend - slope), weights=weight)))


def converges(sheet: Warp, photo_size: tuple[int, int]) -> bool:
    """Whether the sheet lies wholly in the frame and is seen in perspective, which no scanner gives."""
    corners = sheet(CORNERS[None])[0]
    edges = np.linalg.norm((corners - np.roll(corners, 1, axis=0)) * photo_size, axis=1)
    return bool(np.abs(corners - 0.5).max() < 0.5 and np.hypot(*np.log(edges[:2] / edges[2:])) > CONVERGING)
