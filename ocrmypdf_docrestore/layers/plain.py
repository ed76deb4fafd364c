"""Decide whether a page is black ink on white paper, and its colour layers hold nothing but dirt.

Dirt is what lies wholly in the image's outermost rim, and specks that are small, alone and without colour.
Beside a number, or beside any ink that was not read as a word, a speck may be a decimal point and is no dirt.
"""

from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.boxes import Box
from ocrmypdf_docrestore.imaging.resampling import as_grey, blur, enlarge, shape_of, square, stretch
from ocrmypdf_docrestore.layers.colours import plain_colour
from ocrmypdf_docrestore.layers.model import Colour, Layering
from ocrmypdf_docrestore.layers.plan import Plan
from ocrmypdf_docrestore.layers.scan import CELL
from ocrmypdf_docrestore.layers.separation import Separation

# Paper passes for white from this level up, and ink for black from this level down...
WHITE, BLACK = 225, 110
# ...if their channels differ by no more than this many levels. Dirt may be as brown as a fox mark.
NEUTRAL_PAPER, NEUTRAL_INK, NEUTRAL_DIRT = 12, 30, 55
# Inches. The shadow of the sheet's edge lies in this rim, which is too narrow to write in.
RIM = 0.08
# Inches. A speck is no longer than this, which is less than any handwriting...
LONGEST_SPECK = 0.1
# ...and is this far from the next one, and from ink to which it might belong.
ALONE = 0.05
# Inches. A longer speck could be a small printed character, so it is traced and not dropped.
LONGEST_DROPPED = 0.04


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
    specks = _specks(separation, leftovers, words)
    if specks is None:
        return None
    stencil = replace(layering.stencils[0], ink=_with_long_specks(separation, specks))
    return Layering(scan.shape, (255,) * len(ink), None, (stencil,), (0,) * len(ink), None)


def _is_black_on_white(ink: Colour, paper: Colour) -> bool:
    white = min(paper) >= WHITE and np.ptp(paper) <= NEUTRAL_PAPER
    return bool(white and max(ink) <= BLACK and np.ptp(ink) <= NEUTRAL_INK)


def _specks(separation: Separation, leftovers: np.ndarray, words: Iterable[Box]) -> np.ndarray | None:
    """The `leftovers` that lie on bare paper inside the rim; or None unless all of them are dirt."""
    scan, colours = separation.scan, separation.colours
    rim = round(RIM * scan.grid_dpi)
    inside = np.pad(leftovers[rim:-rim, rim:-rim], rim)
    if any(_length(box) > LONGEST_SPECK * scan.grid_dpi for box in _clusters(inside, scan.grid_dpi)):
        return None
    if scan.grid.ndim == 3 and (np.ptp(blur(scan.grid, 1)[leftovers > 0], axis=1) > NEUTRAL_DIRT).any():
        return None
    unread = colours.traced & ~inside  # a speck that was traced is no neighbour of its own
    for box in words:
        left, top, right, bottom = (edge // scan.factor for edge in box)
        unread[max(top - 1, 0) : bottom + 2, max(left - 1, 0) : right + 2] = 0
    if (cv2.dilate(inside, square(ALONE * scan.grid_dpi)) & unread).any():
        return None
    return inside & ~colours.halo


def _with_long_specks(separation: Separation, specks: np.ndarray) -> np.ndarray:
    """The stencil, and in it the darker half of each speck that is too long to drop."""
    scan, ink = separation.scan, separation.ink.copy()
    scale = scan.factor * len(ink) / len(scan.grey)
    darkness = ~as_grey(separation.colours.bare)
    for box in _clusters(specks, scan.grid_dpi):
        if _length(box) > LONGEST_DROPPED * scan.grid_dpi:
            left, top, right, bottom = box
            area = np.s_[top - 1 : bottom + 1, left - 1 : right + 1]
            place = ink[tuple(slice(round(span.start * scale), round(span.stop * scale)) for span in area)]
            speck = stretch(darkness[area], shape_of(place))
            place |= speck > (int(speck.min()) + int(speck.max())) / 2
    return ink


def _clusters(mask: np.ndarray, dpi: float) -> list[Box]:
    """The boxes of what is not `ALONE`, taken together. Nothing may lie in the rim."""
    reach = max(1, round(ALONE / 2 * dpi))
    stats = cv2.connectedComponentsWithStats(cv2.dilate(mask, square(reach)))[2][1:].tolist()
    return [(x + reach, y + reach, x + width - reach, y + height - reach) for x, y, width, height, _ in stats]


def _length(box: Box) -> int:
    return max(box[2] - box[0], box[3] - box[1])
