"""Reasons to distrust a map, and the repair for a map that is only a little too tight."""

import cv2
import numpy as np

from ocrmypdf_docrestore.dewarp import lines
from ocrmypdf_docrestore.dewarp.images import box
from ocrmypdf_docrestore.dewarp.ink import Ink, marks_of
from ocrmypdf_docrestore.dewarp.lines import GLYPH
from ocrmypdf_docrestore.dewarp.sheets import Sheet
from ocrmypdf_docrestore.dewarp.views import with_margin
from ocrmypdf_docrestore.dewarp.warp import FRAME, Warp
from ocrmypdf_docrestore.imaging.resampling import scaled_size, size_of

REACH = 0.15  # share of the page, beyond each edge, in which its print is looked for
CLEARANCE = 1.5 * GLYPH  # pixels kept between print and the page's edge
PARAGRAPH_GAP = (lines.WORD_GAP, 2.5 * GLYPH)  # pixels across and down; closer marks are one block of text
FEWEST_IN_BLOCK = 12  # marks; smaller groups at the edge are as often the sheet's shadow
ON_SHEET = 0.9  # the network's chance, above which a lone mark is taken to be on the page
FEWEST_LEFT_OUT = 100  # marks; about three lines of text
MOST_LEFT_OUT = 0.4  # share of the text; the strip of a facing page is less, a second sheet is more
MOST_MARKS = 32000  # the most points that OpenCV maps at once; a dense page has 8000
SLOPE_TOLERANCE = 0.01  # the mean slope that measuring a straight page gives


class Rejected(Exception):
    """A map must not be used; the message says why."""


def require_unfolded(page: Warp) -> None:
    if page.folds():
        raise Rejected("the map folds")


def require_straighter(ink: Ink, page: Warp, before: Warp) -> None:
    if lines.crookedness(ink.drawn(page)) > lines.crookedness(ink.drawn(before)) + SLOPE_TOLERANCE:
        raise Rejected("its lines are less straight than the photo's")


def _blocks(marks: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """For each mark, the number of the block of text that it is in."""
    covered = np.zeros(shape, np.uint8)
    for left, top, width, height, _ in marks:
        covered[top : top + height, left : left + width] = 1
    return cv2.connectedComponents(cv2.dilate(covered, box(*PARAGRAPH_GAP)))[1][marks[:, 1], marks[:, 0]]


def _letters(ink: Ink, view: Warp, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each letter-like mark on paper in a view: its corners there, its place in the photo, and its block."""
    drawn = view.sample(ink.darkness, size)
    marks = marks_of(drawn)
    corners = (np.stack([marks[:, :2], marks[:, :2] + marks[:, 2:4]], axis=1) / size).astype(np.float32)
    if not len(marks):
        return corners, corners[:, 0], np.zeros(0, int)
    points = view(corners.mean(axis=1)[:MOST_MARKS, None])
    kept = np.nonzero(ink.on_paper(points)[:, 0])[0]
    return corners[kept], points[kept, 0], _blocks(marks[kept], drawn.shape)


def _own_marks(ink: Ink, page: Warp, sheet: Sheet) -> np.ndarray:
    """The corners of each mark that belongs to the page, inside its map or not, in the page's unit square."""
    span = 1 + 2 * REACH
    corners, points, block = _letters(
        ink, with_margin(page, REACH), scaled_size(ink.size, max(ink.size) * span)
    )
    places = corners * span - REACH
    if not len(places):
        return places
    members = np.bincount(block)
    held = np.bincount(block, (np.abs(places - 0.5) < 0.5).all(axis=(1, 2)))
    is_text = (members >= FEWEST_IN_BLOCK) & (held > 0.7 * members)
    return places[is_text[block] | (sheet.chance(points[None])[0] > ON_SHEET)]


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
    _, points, block = _letters(ink, FRAME, size_of(ink.darkness))
    points = points[np.bincount(block)[block] >= FEWEST_IN_BLOCK]
    if len(points) < FEWEST_LEFT_OUT:
        return
    places = np.stack([page.inverse(points[None])[0] for page in pages])
    outside = np.abs(places - 0.5).max(axis=2).min(axis=0) > 0.5
    if outside.sum() >= FEWEST_LEFT_OUT and outside.mean() > MOST_LEFT_OUT:
        raise Rejected(f"it leaves out {outside.mean():.0%} of the photo's text")
