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
DIFFERENT, UNEXPLAINED = 0.29, 0.31
"""Shares of full ink by which a place must differ, at first sight and after a closer look. A 6 that becomes
an 8, in 10 points at 150 dpi, differs by 0.38 and 0.42."""
POINT = 0.055
"""Inches. A blot of up to this size may be a point or a comma, which differ by less than letters do."""
POINT_DIFFERENT, POINT_STRETCH, POINT_SHIFT = 0.21, 0.38, 0.0035
"""Such a blot has changed if it differs by this share of full ink, is longer by this share in one direction,
and has moved by this many inches. Tracing makes a point larger and darker, and neither of the last two."""
MOST_SUSPECTS = 3000
"""Cells. With more, the page is not the same, and none gets a closer look."""
RULE = 0.35
"""Inches. A line that is this long is a rule and no part of a letter."""


def changed_print(
    before: np.ndarray, after: np.ndarray, dpi: float, slack: float, watched: np.ndarray
) -> np.ndarray:
    """Return a mask of the `watched` cells in which two pictures both have print, but not the same."""
    before, after = as_grey(before), as_grey(after)
    (old, old_peak), (new, new_peak) = _ink(before, dpi), _ink(after, dpi)
    printed = cv2.min(old_peak, new_peak) > 255 * FAINTEST
    inked = printed & (lightest(cv2.max(old, new), CELL) > 64)
    if not inked.any():
        return inked.view(np.uint8)
    new = _matched(new, old, enlarge(inked.view(np.uint8), CELL, shape_of(old)))
    difference = lightest(blur(cv2.max(_beyond(old, new, dpi), _beyond(new, old, dpi)), 0.7), CELL) * inked
    difference *= watched
    found = (difference > 255 * slack * DIFFERENT).view(np.uint8)
    suspects = np.argwhere(found)
    for row, column in suspects if len(suspects) <= MOST_SUSPECTS else ():
        y, x = CELL * row + CELL // 2, CELL * column + CELL // 2
        changed = _unexplained(before, after, y, x, dpi) > slack * UNEXPLAINED
        found[row, column] = changed and not _on_rule(before, y, x, dpi)
    dark = old_peak > 0.7 * np.median(old_peak[inked])
    for row, column in np.argwhere(dark & (difference > 255 * slack * POINT_DIFFERENT))[:MOST_SUSPECTS]:
        y, x = CELL * row + CELL // 2, CELL * column + CELL // 2
        found[row, column] |= _point_has_changed(old, new, y, x, dpi, slack)
    return found


def _point_has_changed(old: np.ndarray, new: np.ndarray, y: int, x: int, dpi: float, slack: float) -> bool:
    """Tell whether both inks have a small blot at (y, x), in no crowd of others, but in another shape."""
    reach = round(2 * POINT * dpi) + CELL
    old, new = (_patch(ink, y, x, reach, reach) for ink in (old, new))
    _, labels, stats, centres = cv2.connectedComponentsWithStats((np.maximum(old, new) > 90).view(np.uint8))
    inner = np.abs(centres - reach).max(axis=1)
    small = np.flatnonzero((stats[:, 2:4].max(axis=1) <= POINT * dpi) & (inner < reach - CELL))
    if not 0 < len(small) <= 2 or inner[small].min() > POINT * dpi / 2 + 1:
        return False
    blot = cv2.dilate((labels == small[inner[small].argmin()]).view(np.uint8), square(1)) > 0
    if min(old[blot].max(), new[blot].max()) < 128:
        return False
    places = np.argwhere(blot)
    weights = [(ink[blot] / ink[blot].max() - 0.25).clip(0, 0.5) for ink in (old, new)]
    here, there = (np.average(places, axis=0, weights=one) for one in weights)
    one, other = (np.cov(places.T, aweights=one, ddof=0) + np.eye(2) / 4 for one in weights)
    least, most = np.sort(np.linalg.eigvals(np.linalg.solve(one, other)).real)
    moved = np.linalg.norm(here - there) > slack * POINT_SHIFT * dpi
    return bool(moved and np.sqrt(most / least) > 1 + slack * POINT_STRETCH)


def _patch(grey: np.ndarray, y: int, x: int, rows: int, columns: int) -> np.ndarray:
    """Return the pixels within these distances of (y, x), repeating the border where they lie beyond it."""
    if rows <= y < len(grey) - rows and columns <= x < grey.shape[1] - columns:
        return grey[y - rows : y + rows + 1, x - columns : x + columns + 1].astype(np.float32)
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
