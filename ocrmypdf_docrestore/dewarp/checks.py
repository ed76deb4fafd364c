"""Reasons to distrust a map, and the repair for a map that is only a little too tight."""

import cv2
import numpy as np

from . import lines
from .images import box, size_of
from .ink import Ink, marks_of
from .lines import GLYPH
from .sheets import Sheet
from .views import with_margin
from .warp import FRAME, Warp, cell_areas

LEAST_CELL = 0.04  # of the median; a smaller cell is smeared over so much of the page that it is a fold
REACH = 0.15  # share of the page, beyond each edge, in which its print is looked for
CLEARANCE = 1.5 * GLYPH  # pixels kept between print and the page's edge
PARAGRAPH_GAP = (lines.WORD_GAP, 2.5 * GLYPH)  # pixels across and down; closer marks are one block of text
FEWEST_IN_BLOCK = 12  # marks; smaller groups at the edge are as often the sheet's shadow
ON_SHEET = 0.9  # the network's chance, above which a lone mark is taken to be on the page
CLEAR_LINK = 0.4  # weight; carpet and wood grain seldom match this well
FEWEST_LINKS = 40  # clear ones; about two lines of text
MOST_LEFT_OUT = 0.33  # share of the text; the strip of a facing page is less, a second sheet is more
SLOPE_TOLERANCE = 0.01  # the mean slope that measuring a straight page gives


class Rejected(Exception):
    """A map must not be used; the message says why."""


def require_unfolded(page: Warp) -> None:
    areas = cell_areas(page.grid(33))
    if not (np.median(areas) > 0 and areas.min() > LEAST_CELL * np.median(areas)):
        raise Rejected("the map folds")


def require_straighter(ink: Ink, page: Warp, before: Warp) -> None:
    if lines.crookedness(ink.drawn(page)) > lines.crookedness(ink.drawn(before)) + SLOPE_TOLERANCE:
        raise Rejected("its lines are less straight than the photo's")


def _own_marks(ink: Ink, page: Warp, sheet: Sheet) -> np.ndarray:
    """The corners of each mark that belongs to the page, inside its map or not, in the page's unit square."""
    wide, span = with_margin(page, REACH), 1 + 2 * REACH
    drawn = wide.sample(ink.darkness, (round(ink.size[0] * span), round(ink.size[1] * span)))
    marks = marks_of(drawn)
    if not len(marks):
        return np.zeros((0, 2, 2))
    corners = np.stack([marks[:, :2], marks[:, :2] + marks[:, 2:4]], axis=1)
    centres = corners.mean(axis=1).astype(np.float32)
    chance = sheet.chance(wide(centres[None] / np.array(size_of(drawn), np.float32)))[0]

    blocks = np.zeros_like(drawn)
    for left, top, width, height, _ in marks:
        blocks[top : top + height, left : left + width] = 1
    count, labels = cv2.connectedComponents(cv2.dilate(blocks, box(*PARAGRAPH_GAP)))
    block = labels[centres[:, 1].astype(int), centres[:, 0].astype(int)]
    places = corners / size_of(drawn) * span - REACH
    inside = ((places > 0) & (places < 1)).all(axis=(1, 2))
    members, held = np.bincount(block, minlength=count), np.bincount(block, inside, count)
    is_text = (members >= FEWEST_IN_BLOCK) & (held > 0.7 * members)
    return places[is_text[block] | (chance > ON_SHEET)]


def holding_all_ink(ink: Ink, page: Warp, sheet: Sheet) -> Warp:
    """The map, widened where the page's print would touch or cross its edge."""
    places = _own_marks(ink, page, sheet).reshape(-1, 2)
    clearance = CLEARANCE / np.array(ink.size)
    start = places.min(axis=0, initial=1) - clearance
    end = places.max(axis=0, initial=0) + clearance
    if start.min() < -REACH or end.max() > 1 + REACH:
        raise Rejected("it cuts off ink")
    return page.window(*np.minimum(start, 0), *np.maximum(end, 1))


def require_most_text(ink: Ink, pages: list[Warp]) -> None:
    """Refuse to crop to one sheet, or to a part of one, when much of the photo's text is elsewhere."""
    drawn = ink.drawn(FRAME)
    text = np.zeros_like(drawn)
    for left, top, width, height, _ in marks_of(drawn):
        text[top : top + height, left : left + width] = drawn[top : top + height, left : left + width]
    links = lines.along_lines(text)
    clear = links.weight > CLEAR_LINK
    if clear.sum() < FEWEST_LINKS:
        return
    points = (links.start[clear] / size_of(drawn)).astype(np.float32)[None]
    places = np.stack(
        [page.inverse(points[..., ::-1].copy() if ink.sideways else points)[0] for page in pages]
    )
    outside = 1 - ((places > 0) & (places < 1)).all(axis=2).any(axis=0).mean()
    if outside > MOST_LEFT_OUT:
        raise Rejected(f"it leaves out {outside:.0%} of the photo's text")
