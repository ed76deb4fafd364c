"""Decide whether a page is black ink on white paper, and its colour layers hold nothing but dirt.

Dirt is what lies wholly in the image's outermost rim, and specks that are small, alone and without colour.
Beside a number, or beside any ink that was not read as a word, a speck may be a decimal point and is no dirt.
"""

from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.boxes import Box
from ocrmypdf_docrestore.imaging.resampling import blur, shape_of, square
from ocrmypdf_docrestore.layers.arrays import median_colour
from ocrmypdf_docrestore.layers.colours import plain_colour
from ocrmypdf_docrestore.layers.model import Colour, Layering
from ocrmypdf_docrestore.layers.render import painted
from ocrmypdf_docrestore.layers.scan import CELL
from ocrmypdf_docrestore.layers.separation import Separation

# Paper passes for white from this level up, and ink for black from this level down...
WHITE, BLACK = 225, 100
# ...if their channels differ by no more than this many levels. Dirt may be as brown as a fox mark.
NEUTRAL_PAPER, NEUTRAL_INK, NEUTRAL_DIRT = 12, 30, 55
# Inches. The shadow of the sheet's edge lies in this rim, which is too narrow to write in.
RIM = 0.08
# Inches. A speck is no longer than this with its blur, which is less than a small character...
LONGEST_SPECK = 0.08
# ...and is this far from the next one, and from ink to which it might belong.
ALONE = 0.05


def ink_alone(separation: Separation, layering: Layering, words: Iterable[Box]) -> Layering | None:
    """Return `layering` without colour layers, if it needs none. `words` were surely read as letters."""
    scan = separation.scan
    rim = max(1, round(RIM * scan.grid_dpi / CELL))
    inner = separation.paper.cells[rim:-rim, rim:-rim]
    if not layering.stencils or layering.rules or layering.patches or separation.pictures.any():
        return None
    if separation.faintest.any() or separation.patterned.any():
        return None
    stencil, traced = layering.stencils[0], separation.traced
    paints = painted(stencil.paint, shape_of(traced)).reshape(*traced.shape, -1)[traced > 0]
    paper, ink = plain_colour(inner) if inner.size else None, median_colour(paints)
    if paper is None or not _is_black_on_white(ink, paper):
        return None
    leftovers = separation.faint.copy()
    leftovers[traced > 0] |= (np.ptp(paints, axis=1) > NEUTRAL_INK) | (paints.max(axis=1) > 2 * BLACK)
    if not _is_dirt(separation, leftovers, words):
        return None
    return Layering(scan.shape, (255,) * len(ink), (replace(stencil, paint=(0,) * len(ink)),))


def _is_black_on_white(ink: Colour, paper: Colour) -> bool:
    white = min(paper) >= WHITE and np.ptp(paper) <= NEUTRAL_PAPER
    return bool(white and max(ink) <= BLACK and np.ptp(ink) <= NEUTRAL_INK)


def _is_dirt(separation: Separation, leftovers: np.ndarray, words: Iterable[Box]) -> bool:
    """Tell whether all that the mask `leftovers` marks on the grid is dirt."""
    scan = separation.scan
    rim = round(RIM * scan.grid_dpi)
    inside = np.pad(leftovers[rim:-rim, rim:-rim], rim)
    if any(_length(box) > LONGEST_SPECK * scan.grid_dpi for box in _clusters(inside, scan.grid_dpi)):
        return False
    if scan.grid.ndim == 3 and (np.ptp(blur(scan.grid, 1)[leftovers > 0], axis=1) > NEUTRAL_DIRT).any():
        return False
    unread = separation.traced & ~inside  # a speck that was traced is no neighbour of its own
    for box in words:
        left, top, right, bottom = (edge // scan.factor for edge in box)
        unread[max(top - 1, 0) : bottom + 2, max(left - 1, 0) : right + 2] = 0
    return not (cv2.dilate(inside, square(ALONE * scan.grid_dpi)) & unread).any()


def _clusters(mask: np.ndarray, dpi: float) -> list[Box]:
    """Return the boxes of what is not `ALONE`, taken together. Nothing may lie in the rim."""
    reach = max(1, round(ALONE / 2 * dpi))
    stats = cv2.connectedComponentsWithStats(cv2.dilate(mask, square(reach)))[2][1:].tolist()
    return [(x + reach, y + reach, x + width - reach, y + height - reach) for x, y, width, height, _ in stats]


def _length(box: Box) -> int:
    return max(box[2] - box[0], box[3] - box[1])
