"""How much is spent on each cell of a page. A cell that fails a check is given the next level of care."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from ocrmypdf_docrestore.imaging.boxes import Box, mask_of, padded, scaled, window


class Care(IntEnum):
    """What a cell shows, from the cheapest to the most costly."""

    PAPER = 0
    """The stencils lie over the paper's colour."""
    MARKS = 1
    """The marks layer shows the page without its stencils and its grain."""
    CLOSE = 2
    """The stencil is cut by itself and not smoothed. The marks layer has all that the stencil leaves out."""
    PIXELS = 3
    """The source's own pixels are shown, as JPEG."""
    FINE = 4
    """That JPEG is finely quantised."""
    EXACT = 5
    """The source's own pixels are kept without loss."""


FOR_MARKS = (Care.CLOSE, Care.FINE, Care.EXACT)
"""The ladder for faint marks and barcodes, which coarse JPEG would not keep."""
FOR_PRINT = (Care.CLOSE, Care.PIXELS, Care.FINE, Care.EXACT)
"""The ladder for what the stencil got wrong."""


@dataclass(frozen=True, eq=False)
class Plan:
    """The care that each cell is given."""

    care: np.ndarray
    side: int
    """The source's pixels along a cell."""

    def cells(self, least: Care) -> np.ndarray:
        """Return a 0/1 mask of the cells that have this care or more."""
        return (self.care >= least).view(np.uint8)

    def traces(self, box: Box) -> bool:
        """Tell whether any part of a box of the source's pixels is left to the stencil."""
        return bool((self.care[window(scaled(box, 1 / self.side))] < Care.PIXELS).any())

    def given(self, boxes: Iterable[Box], care: Care) -> "Plan":
        """Return the plan with at least this care in these boxes of the source's pixels."""
        cells = mask_of((scaled(box, 1 / self.side) for box in boxes), self.care.shape)
        return replace(self, care=np.maximum(self.care, cells * np.uint8(care)))

    def raised(self, boxes: Iterable[Box], ladder: tuple[Care, ...]) -> "Plan":
        """Return the plan with the next care of `ladder` in each of these boxes of the source's pixels.

        The cells of a box that have least care catch up first. Where all have their own pixels already, the
        fault may come from the cells around it, so those get theirs first.
        """
        care = self.care.copy()
        for box in boxes:
            cells = scaled(box, 1 / self.side)
            area, around = window(cells), window(padded(cells, 1))
            lowest = self.care[area].min(initial=Care.EXACT)
            if lowest == Care.EXACT or (lowest >= Care.PIXELS > self.care[around].min(initial=Care.EXACT)):
                area, lowest = around, lowest - 1
            care[area] = np.maximum(care[area], min(level for level in ladder if level > lowest))
        return replace(self, care=care)

    def __or__(self, other: "Plan") -> "Plan":
        """Return the plan that gives each cell the greater care of the two."""
        return replace(self, care=np.maximum(self.care, other.care))
