"""Which parts of a page get more bytes.

A cell starts as paper under the stencil. If it fails the gate it joins the marks layer; if it fails again it
is stored as a picture; if a picture fails, all pictures are coded more finely; after that there is no plan.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.boxes import Box, mask_of, scaled
from ocrmypdf_docrestore.imaging.resampling import enlarge, shape_of, square, touching
from ocrmypdf_docrestore.layers.arrays import seeded
from ocrmypdf_docrestore.layers.scan import CELL

# Grid pixels kept around a fault, since a mark goes on beyond the part of it that was noticed.
MARGIN = 4
# Cells. This far from a mark, whatever tinges the paper and hangs together with it is its paler part.
PALER_REACH = 5
# Cells. Coloured ink and faults this close are one thing, such as the ring and the letters of a seal.
STAMP_REACH = 2
# That thing is a stamp or crayon, and is stored whole as a picture, if these shares of it are faulty and
# in coloured ink. Traced, its strong parts would stand out and its weak parts would blur.
STAMP_FAULTY, STAMP_COLOURED = 0.12, 0.12
# Cells along the image's border in which odd ink is the edge of the sheet and no sign of a stamp.
EDGE = 3


@dataclass(frozen=True, eq=False)
class Plan:
    faint: np.ndarray  # 0/1 on the grid: what the marks layer has to show
    pictures: np.ndarray  # 0/1 for each cell: shown as the source has it
    coloured: np.ndarray  # 0/1 for each cell: has ink that is not the page's usual one
    halo: np.ndarray  # 0/1 on the grid: the ink and its blurred surroundings
    tinged: np.ndarray  # 0/1 for each cell: differs from the paper around it, however slightly
    factor: int  # the source's pixels to a grid pixel
    fine: bool = False

    @property
    def marks(self) -> np.ndarray:
        """0/1 for each cell: belongs to the marks layer."""
        shown = self.faint & ~enlarge(self.pictures, CELL, shape_of(self.faint))
        cells = touching(cv2.dilate(shown, square(MARGIN)), CELL)
        cells = seeded(cells | (self.tinged & cv2.dilate(cells, square(PALER_REACH))), cells) & ~self.pictures
        return cells | (cv2.dilate(cells, square(1)) & self.pictures)  # under the rim of a picture's window

    def mended(self, lost: list[Box], tinted: list[Box], misshapen: list[Box]) -> "Plan | None":
        """Return a plan that spends more where a mark is lost, a tone is wrong or print has another shape.

        The boxes are in the source's pixels. If there is nothing left to spend on them, return None.
        """
        lost_marks, wrong_tone, wrong_shape = (self._on_grid(boxes) for boxes in (lost, tinted, misshapen))
        cells = touching(lost_marks | wrong_tone | wrong_shape, CELL)
        # A fault at a picture's edge may come from the cell beside it.
        beside = cv2.dilate(cells & self.pictures, square(1))
        if not ((cells | beside) > self.pictures).any():
            return None if self.fine else replace(self, fine=True)
        failed_again = cells & touching(self.faint, CELL)
        pictures = self.pictures | beside | failed_again | touching(cv2.dilate(wrong_shape, square(1)), CELL)
        return replace(self, faint=self.faint | wrong_tone, pictures=pictures).showing(lost_marks)

    def showing(self, marks: np.ndarray) -> "Plan":
        """Return the plan that also shows these marks, which are given as a mask on the grid."""
        # The marks layer is filled in under the ink, so it cannot show what is missing there.
        in_ink = touching(cv2.dilate(marks & self.halo, square(1)), CELL)
        stamps = _stamps(touching(marks, CELL) & ~self.pictures, self.coloured)
        return replace(self, faint=self.faint | marks, pictures=self.pictures | in_ink | stamps)

    def keeping(self, boxes: Iterable[Box]) -> "Plan":
        """Return the plan with the source's own pixels in `boxes`, and in the rim that their windows lose."""
        return replace(
            self, pictures=self.pictures | touching(cv2.dilate(self._on_grid(boxes), square(1)), CELL)
        )

    def _on_grid(self, boxes: Iterable[Box]) -> np.ndarray:
        return mask_of((scaled(box, 1 / self.factor) for box in boxes), shape_of(self.faint))

    def untraced(self) -> "Plan":
        """Return the plan with the source's own pixels wherever there is ink."""
        return replace(self, pictures=self.pictures | touching(self.halo, CELL))


def _stamps(faulty: np.ndarray, coloured: np.ndarray) -> np.ndarray:
    coloured = np.pad(coloured[EDGE:-EDGE, EDGE:-EDGE], EDGE) if min(coloured.shape) > 2 * EDGE else coloured
    either = faulty | coloured
    count, labels = cv2.connectedComponents(cv2.dilate(either, square(STAMP_REACH)))
    size, faults, colour = (np.bincount(labels[m > 0], minlength=count) for m in (either, faulty, coloured))
    stamp = (faults > STAMP_FAULTY * size) & (colour > STAMP_COLOURED * size)
    return cv2.dilate(
        cv2.morphologyEx(either & stamp[np.asarray(labels, np.int32)], cv2.MORPH_CLOSE, square(STAMP_REACH)),
        square(1),
    )
