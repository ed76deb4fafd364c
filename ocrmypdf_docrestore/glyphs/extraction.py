"""Take a page apart into glyphs, and the ink that is better left as it lies."""

from dataclasses import dataclass

import cv2
import numpy as np

from ocrmypdf_docrestore.compiled import kernel
from ocrmypdf_docrestore.imaging.components import Components, components
from ocrmypdf_docrestore.jbig2.bitmaps import Bitmaps, blank

LARGEST_GLYPH = 0.8
"""A component that is longer than this, in inches, is a rule, a frame, a drawing or handwriting."""
CELL = 0.06
"""Components are counted in square cells with this side in inches."""
CROWDED = 2.6
"""An area is texture if it has more components and holes than this for each cell, over 5 x 5 cells. Dense 6
pt text has 1.7, and a 50 lpi screen has 9."""
MOST_GLYPHS = 60_000
"""A page with more glyphs is not taken apart. A broadsheet of small advertisements has about 50,000."""
MOST_EDGES = 10_000_000
"""This limits the changes of colour along a page's rows. A broadsheet has 3 million; more are halftone or
noise, whose pieces would take gigabytes to list."""


@dataclass(frozen=True)
class Parts:
    glyphs: Bitmaps
    corners: np.ndarray
    """(n, 2): the top and left of each glyph."""
    texture: np.ndarray
    """For each cell, whether it holds halftone, dither or noise."""
    cell: int
    """The side of a cell in pixels."""
    past_limit: str = ""
    """Why the page was not taken apart, if so."""

    @classmethod
    def none(cls, past_limit: str = "") -> "Parts":
        nowhere = np.zeros((0, 2), np.int64)
        return cls(blank(nowhere), nowhere, np.ones((1, 1), bool), 1 << 30, past_limit)


def take_apart(ink: np.ndarray, dpi: float) -> Parts:
    """Find the glyphs: the pieces of ink of a letter's size that are not part of a texture."""
    if 17 * np.count_nonzero(ink[::17, 1:] != ink[::17, :-1]) > MOST_EDGES:
        return Parts.none(f"it has more than {MOST_EDGES:,} edges, as halftone or noise does")
    found = components(ink)
    inch = min(max(dpi, 150), 600)
    cell = round(CELL * inch)
    shapes = found.boxes[:, 2:] - found.boxes[:, :2]
    cells = tuple(((found.boxes[:, :2] + shapes // 2) // cell).T)
    # A light halftone is many pieces of ink, and a dark one is many holes.
    counts = np.zeros((ink.shape[0] // cell + 1, ink.shape[1] // cell + 1), np.float32)
    np.add.at(counts, cells, 1)
    crowded = cv2.blur(counts, (5, 5)) > CROWDED
    letter_sized = shapes.max(axis=1) <= LARGEST_GLYPH * inch
    # At the edge of a strip lie halves of letters, about which there is no evidence.
    whole = (found.boxes[:, :2] > 0).all(axis=1) & (found.boxes[:, 2:] < ink.shape).all(axis=1)
    chosen = np.flatnonzero(found.inked & whole & letter_sized & ~crowded[cells])
    if len(chosen) > MOST_GLYPHS:
        return Parts.none(f"it has {len(chosen):,} glyphs, and the limit is {MOST_GLYPHS:,}")
    if shapes[chosen].prod(axis=1).sum() > 2 * ink.size:
        return Parts.none("its pieces of ink lie within one another, as hatching does")
    glyphs, numbers = blank(shapes[chosen]), np.full(len(shapes), -1)
    numbers[chosen] = np.arange(len(chosen))
    _cut_out(found, numbers, glyphs)
    texture = cv2.dilate(crowded.view(np.uint8), np.ones((3, 3))) > 0
    return Parts(glyphs, found.boxes[chosen, :2], texture, cell)


@kernel
def _cut_out(found: Components, numbers: np.ndarray, glyphs: Bitmaps) -> None:
    for row in range(len(found.rows) - 1):
        for run in range(found.rows[row] + 1, found.rows[row + 1], 2):
            label = found.labels[run]
            if numbers[label] >= 0:
                start, width = glyphs.frames[numbers[label], 0], glyphs.frames[numbers[label], 2]
                at = start + (row - 1 - found.boxes[label, 0]) * width - found.boxes[label, 1]
                for x in range(found.ends[run - 1], found.ends[run]):
                    glyphs.pixels[at + x] = 1
