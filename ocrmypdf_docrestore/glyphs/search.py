"""Find the shapes that are most like a given one, without comparing it with all of them.

Shapes are filed by height and width. Those of about the right size are ranked by their
summaries, and only a shortlist is compared pixel by pixel.
"""

from typing import NamedTuple

import numpy as np

from ocrmypdf_docrestore.compiled import kernel, leaf
from ocrmypdf_docrestore.glyphs.packed import difference
from ocrmypdf_docrestore.glyphs.shapes import SUMMARY_LENGTH, Shapes
from ocrmypdf_docrestore.workers import in_parts

SIZE_STEPS = 64
"""Heights and widths each fall into this many bins, 3 pixels apart for a letter and wider for large
shapes."""
MOST_IN_BIN = 1024
"""Only this many of a bin's newest shapes are searched, so that a page of noise takes linear time."""


class _Index(NamedTuple):
    starts: np.ndarray
    ends: np.ndarray
    shapes: np.ndarray
    summaries: np.ndarray
    """(SUMMARY_LENGTH, slots), so that a whole bin is ranked in vector registers."""


def nearest(shapes: Shapes, pool: Shapes, count: int, shortlist: int) -> np.ndarray:
    """Return (n, count): the members of `pool` that differ from each shape in fewest pixels, then -1."""
    bins = _size_bins(pool)
    order, (starts, ends) = np.argsort(bins, kind="stable"), _extents(bins)
    filed = _Index(starts, ends, order, np.ascontiguousarray(pool.summaries[order].T))
    found, own = np.full((shapes.size, count), -1), _size_bins(shapes)
    in_parts(
        shapes.size,
        lambda part: _find(shapes.take(part), own[part], pool, filed, shortlist, np.nan, found[part]),
    )
    return found


def nearest_earlier(shapes: Shapes, count: int, shortlist: int, tolerance: float = -1.0) -> np.ndarray:
    """Search as `nearest` does, among the earlier shapes that had no match within `tolerance` themselves."""
    bins = _size_bins(shapes)
    starts, empty = _extents(bins)[0], np.zeros((SUMMARY_LENGTH, shapes.size), np.float32)
    filed = _Index(starts, starts.copy(), np.zeros(shapes.size, np.int64), empty)
    found = np.full((shapes.size, count), -1)
    _find(shapes, bins, shapes, filed, shortlist, tolerance, found)
    return found


def leaders(shapes: Shapes, tolerance: float) -> np.ndarray:
    """Cluster by XOR in one pass, and return for each shape the first of its cluster.

    A shape leads a new cluster unless it differs from a leader in at most `tolerance` pixels for
    each pixel of its outline.
    """
    found = nearest_earlier(shapes, 1, 6, tolerance)[:, 0]
    return np.where(found < 0, np.arange(shapes.size), found)


def _extents(bins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where each bin starts and ends, once every shape is filed."""
    sizes = np.bincount(bins, minlength=SIZE_STEPS**2)
    return np.cumsum(sizes) - sizes, np.cumsum(sizes)


def _size_bins(shapes: Shapes) -> np.ndarray:
    steps = (9 * np.log(shapes.bitmaps.shapes + 6)).astype(np.int64) - 15
    return steps.clip(1, SIZE_STEPS - 2) @ np.array([SIZE_STEPS, 1])


@kernel
def _find(
    shapes: Shapes,
    bins: np.ndarray,
    pool: Shapes,
    filed: _Index,
    shortlist: int,
    tolerance: float,
    found: np.ndarray,
) -> None:
    """Unless `tolerance` is NaN, each shape that has no match within it is filed for those after it."""
    listed, listed_by = np.empty(shortlist, np.int64), np.empty(shortlist, np.float32)
    found_by, distances = np.empty(found.shape[1], np.float32), np.empty(MOST_IN_BIN, np.float32)
    for index in range(len(bins)):
        listed[:], listed_by[:], found_by[:] = -1, np.inf, np.inf
        _shortlist(filed, bins[index], shapes.summaries[index], distances, listed, listed_by)
        for rank in range(shortlist):
            other = listed[rank]
            if other >= 0:
                top, left = aligned(shapes.centres, index, pool.centres, other)
                pixels = difference(shapes.packed, index, pool.packed, other, top, left)
                _rank(found[index], found_by, other, np.float32(pixels))
        if found_by[0] > tolerance * shapes.outlines[index]:
            slot = filed.ends[bins[index]]
            filed.ends[bins[index]] += 1
            filed.shapes[slot] = index
            for feature in range(SUMMARY_LENGTH):
                filed.summaries[feature, slot] = shapes.summaries[index, feature]
            if tolerance >= 0:
                found[index, 0] = -1


@leaf
def _shortlist(
    filed: _Index,
    own_bin: int,
    summary: np.ndarray,
    distances: np.ndarray,
    listed: np.ndarray,
    listed_by: np.ndarray,
) -> None:
    for step in range(4, 13):  # its own bin first, then the eight around
        near = own_bin + (step % 9 // 3 - 1) * SIZE_STEPS + step % 3 - 1
        start = max(filed.starts[near], filed.ends[near] - MOST_IN_BIN)
        count = filed.ends[near] - start
        for slot in range(count):
            distances[slot] = 0
        for feature in range(SUMMARY_LENGTH if count else 0):
            own = summary[feature]
            for slot in range(count):
                gap = filed.summaries[feature, np.uintp(start + slot)] - own
                distances[slot] += gap * gap
        for slot in range(count):
            if distances[slot] < listed_by[-1]:
                _rank(listed, listed_by, filed.shapes[start + slot], distances[slot])


@leaf
def _rank(best: np.ndarray, scores: np.ndarray, item: int, score: np.float32) -> None:
    """Insert into a list that is sorted by score, dropping its last."""
    place = len(best)
    while place and score < scores[place - 1]:
        place -= 1
        if place + 1 < len(best):
            best[place + 1], scores[place + 1] = best[place], scores[place]
        best[place], scores[place] = item, score


@leaf
def aligned(centres: np.ndarray, one: int, other_centres: np.ndarray, other: int) -> tuple[int, int]:
    """Return where the other shape's corner lies in the one, when their centres meet."""
    return round(centres[one, 0] - other_centres[other, 0]), round(centres[one, 1] - other_centres[other, 1])
