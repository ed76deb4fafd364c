"""Find print whose shape differs between two pictures of a page: a 3 that became an 8, a point for a comma.

Each picture is turned into ink, as a share of the darkest ink nearby, and the tones of one are matched to the
other's. What remains of the difference, once a slight shift and some blur are allowed, is a change of shape.
"""

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.paper import closed
from ocrmypdf_docrestore.imaging.resampling import as_grey, blur, enlarge, lightest, shape_of, size_of, square

CELL = 4
"""Pixels. The result has one element for each square of this side."""
LETTER = 0.04
"""Inches. No stroke is more than twice as wide, and ink is compared with the darkest within this distance."""
FAINTEST = 0.25
"""The least contrast of print. Fainter marks have too little shape, and are only checked for presence."""
SHIFT = 1 / 400
"""Inches by which an edge may move."""
STANDS_OUT = 2.2
"""A change is this many times the difference that 98% of the page's print stays under..."""
LIMITS = (0.25, 0.35)
"""...within these shares of full ink. A 6 that becomes an 8 at 150 dpi differs by more than the second."""
POINT, POINT_SHARE = 0.055, 0.55
"""A blot of up to this many inches may be a point or a comma, and is allowed this share of that limit."""
UNEXPLAINED = 0.65
"""A suspect is cleared if a closer look leaves less than this share of that limit."""
MOST_SUSPECTS = 3000
"""Cells. With more, the page is not the same, and none gets a closer look."""
RULE = 0.35
"""Inches. A line that is this long is a rule and no part of a letter."""


def changed_print(before: np.ndarray, after: np.ndarray, dpi: float, slack: float) -> np.ndarray:
    """Return a mask of the cells in which two pictures of one size both have print, but not the same."""
    before, after = as_grey(before), as_grey(after)
    (old, old_peak), (new, new_peak) = _ink(before, dpi), _ink(after, dpi)
    printed = cv2.min(old_peak, new_peak) > 255 * FAINTEST
    inked = printed & (lightest(cv2.max(old, new), CELL) > 64)
    if not inked.any():
        return inked.view(np.uint8)
    new = _matched(new, old, enlarge(inked.view(np.uint8), CELL, shape_of(old)))
    difference = lightest(blur(cv2.max(_beyond(old, new, dpi), _beyond(new, old, dpi)), 0.7), CELL)
    limit = np.clip(STANDS_OUT * np.percentile(difference[inked], 98), *np.multiply(LIMITS, 255))
    dark = old_peak > 0.7 * np.median(old_peak[inked])
    limits = slack * limit * np.where(_points(old, new, dpi) & dark, POINT_SHARE, 1)
    found = (inked & (difference > limits)).view(np.uint8)
    suspects = np.argwhere(found)
    for row, column in suspects if len(suspects) <= MOST_SUSPECTS else ():
        y, x = CELL * row + CELL // 2, CELL * column + CELL // 2
        left = 255 * _unexplained(before, after, y, x, dpi)
        found[row, column] = left > UNEXPLAINED * limits[row, column] and not _on_rule(before, y, x, dpi)
    return found


def _points(old: np.ndarray, new: np.ndarray, dpi: float) -> np.ndarray:
    """Return a mask of the cells with a point or a comma: a blot that both have, in no crowd of others."""
    ink = cv2.max(old, new)
    _, _, stats, centres = cv2.connectedComponentsWithStats((ink > 90).view(np.uint8))
    small = (stats[:, 2:4].max(axis=1) <= POINT * dpi) & (stats[:, cv2.CC_STAT_AREA] > (POINT * dpi / 5) ** 2)
    points = np.zeros(shape_of(ink[::CELL, ::CELL]), np.uint8)
    points[tuple((centres[small, ::-1] // CELL).astype(int).T)] = 1
    points &= lightest(cv2.min(old, new), CELL) > 128
    crowd = cv2.boxFilter(points, -1, square(2 * POINT * dpi / CELL).shape, normalize=False)
    return cv2.dilate(points & (crowd <= 2), square(1)) > 0


def _patch(grey: np.ndarray, y: int, x: int, rows: int, columns: int) -> np.ndarray:
    """Return the pixels within these distances of (y, x), repeating the border where they lie beyond it."""
    down, across = np.arange(y - rows, y + rows + 1), np.arange(x - columns, x + columns + 1)
    return grey[np.ix_(down.clip(0, len(grey) - 1), across.clip(0, grey.shape[1] - 1))].astype(np.float32)


def _on_rule(grey: np.ndarray, y: int, x: int, dpi: float) -> bool:
    """Tell whether a thin line, longer than any letter, runs through the cell. Tracing evens its weight."""
    length, width = round(RULE * dpi), CELL + 3
    for strip in (_patch(grey, y, x, width, length), _patch(grey, y, x, length, width).T):
        depth = (np.minimum(strip[:-8], strip[8:]) - cv2.erode(strip, np.ones((3, 1), np.uint8))[4:-4]) > 8
        if max(depth[:, :length].mean(axis=1).max(), depth[:, length:].mean(axis=1).max()) > 0.95:
            return True
    return False


def _unexplained(before: np.ndarray, after: np.ndarray, y: int, x: int, dpi: float) -> float:
    """Return what is left in a cell of one picture after the best local fit of the other, as a share of ink.

    The fit may light the other picture differently, bend its tones, blur it and move it a little.
    """
    reach = max(round(1.5 * LETTER * dpi), 2 * CELL)
    old, new = (blur(_patch(grey, y, x, reach, reach), 0.5) / 255 for grey in (before, after))
    soft = blur(new, 1.2)
    terms = np.dstack(
        [np.ones_like(new), *np.indices(new.shape) / reach, new, new**2, soft, *np.gradient(soft)]
    )
    fit = terms @ np.linalg.lstsq(terms.reshape(old.size, -1), old.ravel())[0]
    return float(
        np.abs(blur(old - fit, 0.6))[reach - 3 : reach + 3, reach - 3 : reach + 3].max()
        / max(np.ptp(old), 0.1)
    )


def _ink(grey: np.ndarray, dpi: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the ink, 0 to 255 of the darkest nearby, and for each cell the contrast of that darkest ink."""
    grey, reach = blur(grey, 0.5), max(LETTER * dpi, CELL)
    paper = closed(grey, reach)
    ink = cv2.divide(paper - grey, paper.clip(min=64), scale=255)
    near = square(reach / CELL)
    peak = cv2.dilate(lightest(ink, CELL), near)
    darkest = cv2.blur(cv2.dilate(peak, square(1)), near.shape).clip(min=round(255 * FAINTEST))
    return cv2.divide(ink, cv2.resize(darkest, size_of(ink)), scale=255), peak


def _matched(ink: np.ndarray, like: np.ndarray, where: np.ndarray) -> np.ndarray:
    """Return `ink` through the tone curve that gives it the histogram of `like`."""
    ours, theirs = (cv2.calcHist([one], [0], where, [256], [0, 256]).ravel() for one in (ink, like))
    curve = np.interp(ours.cumsum() - ours / 2, theirs.cumsum(), np.arange(256))
    return cv2.LUT(ink, curve.astype(np.uint8))


def _beyond(ink: np.ndarray, other: np.ndarray, dpi: float) -> np.ndarray:
    """Return by how much `ink` lies outside what `other` would show if it were shifted or sharpened."""
    cross, step = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)), min(SHIFT * dpi, 1)
    sharp = cv2.addWeighted(other, 3, blur(other, 0.3 + dpi / 200), -2, 0)
    least, most = (
        cv2.addWeighted(other, 1 - step, move(other, cross), step, 0) for move in (cv2.erode, cv2.dilate)
    )
    return cv2.max(cv2.subtract(cv2.min(least, sharp), ink), cv2.subtract(ink, cv2.max(most, sharp)))
