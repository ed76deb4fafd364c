"""Decide whether a page is black ink on white paper, and its colour layers hold nothing but dirt.

Dirt is what lies wholly in the image's outermost rim, and specks that are small, alone and without colour.
Beside a number, or beside any ink that was not read as a word, a speck may be a decimal point and is no dirt.
"""

from collections.abc import Iterable

import cv2
import numpy as np

from ocrmypdf_docrestore.layers.arrays import Box, blur, enlarge, shape_of, square
from ocrmypdf_docrestore.layers.colours import plain_colour
from ocrmypdf_docrestore.layers.model import Colour, Layering
from ocrmypdf_docrestore.layers.plan import Plan
from ocrmypdf_docrestore.layers.scan import CELL
from ocrmypdf_docrestore.layers.separation import Separation

# Paper passes for white from this level up, and ink for black from this level down...
WHITE, BLACK = 225, 110
# ...if their channels differ by no more than this many levels. So must those of dirt.
NEUTRAL_PAPER, NEUTRAL_INK, NEUTRAL_DIRT = 12, 30, 45
# Inches. The shadow of the sheet's edge lies in this rim, which is too narrow to write in.
RIM = 0.08
# Inches. A speck is no longer than this, which is less than any letter or tick...
LONGEST_SPECK = 0.06
# ...and is this far from the next one, and from ink to which it might belong.
ALONE = 0.05


def ink_alone(
    separation: Separation, plan: Plan, layering: Layering, words: Iterable[Box]
) -> Layering | None:
    """`layering` without colour layers, if it needs none. `words` were surely read, and are letters."""
    scan, colours = separation.scan, separation.colours
    rim = max(1, round(RIM * scan.grid_dpi / CELL))
    inner = colours.paper[rim:-rim, rim:-rim]
    if not layering.stencils or not inner.size or separation.pictures.any():
        return None
    paper, ink = plain_colour(inner), colours.ink_colour
    if paper is None or not _is_black_on_white(ink, paper):
        return None
    leftovers = plan.faint | (enlarge(colours.unusual, CELL, shape_of(plan.faint)) & colours.traced)
    if leftovers.any() and not _is_dirt(separation, leftovers, words):
        return None
    return Layering(scan.shape, (255,) * len(ink), None, layering.stencils, (0,) * len(ink), None)


def _is_black_on_white(ink: Colour, paper: Colour) -> bool:
    white = min(paper) >= WHITE and np.ptp(paper) <= NEUTRAL_PAPER
    return bool(white and max(ink) <= BLACK and np.ptp(ink) <= NEUTRAL_INK)


def _is_dirt(separation: Separation, leftovers: np.ndarray, words: Iterable[Box]) -> bool:
    scan = separation.scan
    reach, rim = max(1, round(ALONE / 2 * scan.grid_dpi)), round(RIM * scan.grid_dpi)
    inside = np.zeros_like(leftovers)
    inside[rim:-rim, rim:-rim] = leftovers[rim:-rim, rim:-rim]
    specks = cv2.dilate(inside, square(reach))
    sides = cv2.connectedComponentsWithStats(specks)[2][1:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]]
    if (sides - 2 * reach > LONGEST_SPECK * scan.grid_dpi).any():
        return False
    if scan.grid.ndim == 3 and np.ptp(blur(scan.grid, 1)[leftovers > 0], axis=1).max() > NEUTRAL_DIRT:
        return False
    unread = separation.colours.traced.copy()
    for box in words:
        left, top, right, bottom = (edge // scan.factor for edge in box)
        unread[max(top - 1, 0) : bottom + 2, max(left - 1, 0) : right + 2] = 0
    # A speck that was itself traced is on the page still, and is no neighbour of its own.
    return not (cv2.dilate(specks, square(reach)) & unread & ~inside).any()
