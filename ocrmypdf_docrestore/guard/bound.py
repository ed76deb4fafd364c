"""Check the bound on change, which needs nothing but the two bitmaps.

With r = 1 pixel (2 from 500 dpi up): a changed pixel has its new colour within r in the original and
its old colour within r in the result; no square of side r + 1 changes the same way; and no piece of
ink or paper is joined, split, made or lost, single stray pixels and pinholes aside.
"""

import numpy as np

from ocrmypdf_docrestore.compiled import leaf
from ocrmypdf_docrestore.imaging.components import Components, components, start_of

FINE_DPI = 500


def radius_for(dpi: float) -> int:
    return 2 if dpi >= FINE_DPI else 1


def breaches(original: np.ndarray, result: np.ndarray, radius: int) -> np.ndarray:
    """Return (n, 4): the top, left, bottom and right of each place where `result` breaks the bound."""
    rows, columns = np.divmod(np.flatnonzero(original.view(bool) != result.view(bool)), original.shape[1])
    kept = np.ones(len(rows), bool)
    _check_each(original, result, rows, columns, radius, kept)
    points = np.column_stack([rows, columns])[~kept]
    boxes = [np.hstack([points - radius, points + radius + 1])]
    if len(rows):
        before, after = components(original), components(result)
        boxes += [_unmatched(before, after), _unmatched(after, before)]
    return np.concatenate(boxes)


@leaf
def within_bound(original: np.ndarray, result: np.ndarray, y: int, x: int, radius: int) -> bool:
    """Say whether the changed pixel (y, x) has both colours near it, and heads no square of like changes."""
    old = original[y, x]
    new_was_near = old_is_near = False
    alike = 0
    for near_y in range(max(y - radius, 0), min(y + radius + 1, original.shape[0])):
        for near_x in range(max(x - radius, 0), min(x + radius + 1, original.shape[1])):
            was, now = (
                original[np.uintp(near_y), np.uintp(near_x)],
                result[np.uintp(near_y), np.uintp(near_x)],
            )
            new_was_near |= was != old
            old_is_near |= now == old
            alike += (near_y >= y) & (near_x >= x) & (was == old) & (now != old)
    return new_was_near and old_is_near and alike < (radius + 1) ** 2


@leaf
def _check_each(
    original: np.ndarray,
    result: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    radius: int,
    kept: np.ndarray,
) -> None:
    for index in range(len(rows)):
        kept[index] = within_bound(original, result, rows[index], columns[index], radius)


def _unmatched(these: Components, those: Components) -> np.ndarray:
    """Return boxes around `these` that overlap none of `those`, and around `those` that share one of
    `these`."""
    lowest, highest = np.full(len(these.areas), len(those.areas)), np.full(len(these.areas), -1)
    _overlaps(these, those, lowest, highest)
    lost = (highest < 0) & (these.areas > 1)
    return np.concatenate([these.boxes[lost], those.boxes[highest[highest > lowest]]]) + np.array(
        [-1, -1, 1, 1]
    )


@leaf
def _overlaps(these: Components, those: Components, lowest: np.ndarray, highest: np.ndarray) -> None:
    rows, ends, other_rows, other_ends = these.rows, these.ends, those.rows, those.ends
    for row in range(len(rows) - 1):
        run, other_run = rows[row], other_rows[row]
        while run < rows[row + 1] and other_run < other_rows[row + 1]:
            one, other = these.labels[run], those.labels[other_run]
            start = max(start_of(rows, ends, row, run), start_of(other_rows, other_ends, row, other_run))
            shared = start < min(ends[run], other_ends[other_run]) and these.inked[one] == those.inked[other]
            if shared and min(these.areas[one], those.areas[other]) > 1:
                lowest[one], highest[one] = min(lowest[one], other), max(highest[one], other)
            if ends[run] < other_ends[other_run]:
                run += 1
            else:
                other_run += 1
