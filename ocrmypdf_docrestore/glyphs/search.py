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
"""Drawers for each of height and width: 3 pixels apart for a letter, wider apart for large shapes."""
MOST_IN_DRAWER = 1024
"""Only the newest are searched, so that a page of noise takes linear time."""


class _Cabinet(NamedTuple):
    starts: np.ndarray
    ends: np.ndarray
    shapes: np.ndarray
    summaries: np.ndarray
    """(SUMMARY_LENGTH, slots), so that a whole drawer is ranked in vector registers."""


def nearest(shapes: Shapes, pool: Shapes, count: int, shortlist: int) -> np.ndarray:
    """(n, count): the members of `pool` that differ from each shape in fewest pixels, then -1."""
    drawers = _drawers(pool)
    order, (starts, ends) = np.argsort(drawers, kind="stable"), _extents(drawers)
    cabinet = _Cabinet(starts, ends, order, np.ascontiguousarray(pool.summaries[order].T))
    found, own = np.full((shapes.size, count), -1), _drawers(shapes)
    in_parts(
        shapes.size,
        lambda part: _find(shapes.take(part), own[part], pool, cabinet, shortlist, np.nan, found[part]),
    )
    return found


def nearest_earlier(shapes: Shapes, count: int, shortlist: int, tolerance: float = -1.0) -> np.ndarray:
    """As `nearest`, among the shapes before each; but not among those that had a match within `tolerance`."""
    drawers = _drawers(shapes)
    starts, empty = _extents(drawers)[0], np.zeros((SUMMARY_LENGTH, shapes.size), np.float32)
    cabinet = _Cabinet(starts, starts.copy(), np.zeros(shapes.size, np.int64), empty)
    found = np.full((shapes.size, count), -1)
    _find(shapes, drawers, shapes, cabinet, shortlist, tolerance, found)
    return found


def leaders(shapes: Shapes, tolerance: float) -> np.ndarray:
    """One-pass XOR clustering: for each shape, the first of its cluster.

    A shape leads a new cluster unless it differs from a leader in at most `tolerance` pixels for
    each pixel of its outline.
    """
    found = nearest_earlier(shapes, 1, 6, tolerance)[:, 0]
    return np.where(found < 0, np.arange(shapes.size), found)


def _extents(drawers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each drawer starts and ends, once every shape is filed."""
    sizes = np.bincount(drawers, minlength=SIZE_STEPS**2)
    return np.cumsum(sizes) - sizes, np.cumsum(sizes)


def _drawers(shapes: Shapes) -> np.ndarray:
    steps = (9 * np.log(shapes.bitmaps.shapes + 6)).astype(np.int64) - 15
    return steps.clip(1, SIZE_STEPS - 2) @ np.array([SIZE_STEPS, 1])


@kernel
def _find(
    shapes: Shapes,
    drawers: np.ndarray,
    pool: Shapes,
    cabinet: _Cabinet,
    shortlist: int,
    tolerance: float,
    found: np.ndarray,
) -> None:
    """Unless `tolerance` is NaN, each shape that has no match within it is filed for those after it."""
    listed, listed_by = np.empty(shortlist, np.int64), np.empty(shortlist, np.float32)
    found_by, distances = np.empty(found.shape[1], np.float32), np.empty(MOST_IN_DRAWER, np.float32)
    for index in range(len(drawers)):
        listed[:], listed_by[:], found_by[:] = -1, np.inf, np.inf
        _shortlist(cabinet, drawers[index], shapes.summaries[index], distances, listed, listed_by)
        for rank in range(shortlist):
            other = listed[rank]
            if other >= 0:
                top, left = aligned(shapes.centres, index, pool.centres, other)
                pixels = difference(shapes.packed, index, pool.packed, other, top, left)
                _rank(found[index], found_by, other, np.float32(pixels))
        if found_by[0] > tolerance * shapes.outlines[index]:
            slot = cabinet.ends[drawers[index]]
            cabinet.ends[drawers[index]] += 1
            cabinet.shapes[slot] = index
            for feature in range(SUMMARY_LENGTH):
                cabinet.summaries[feature, slot] = shapes.summaries[index, feature]
            if tolerance >= 0:
                found[index, 0] = -1


@leaf
def _shortlist(
    cabinet: _Cabinet,
    drawer: int,
    summary: np.ndarray,
    distances: np.ndarray,
    listed: np.ndarray,
    listed_by: np.ndarray,
) -> None:
    for step in range(4, 13):  # its own drawer first, then the eight around
        near = drawer + (step % 9 // 3 - 1) * SIZE_STEPS + step % 3 - 1
        start = max(cabinet.starts[near], cabinet.ends[near] - MOST_IN_DRAWER)
        count = cabinet.ends[near] - start
        for slot in range(count):
            distances[slot] = 0
        for feature in range(SUMMARY_LENGTH if count else 0):
            own = summary[feature]
            for slot in range(count):
                gap = cabinet.summaries[feature, np.uintp(start + slot)] - own
                distances[slot] += gap * gap
        for slot in range(count):
            if distances[slot] < listed_by[-1]:
                _rank(listed, listed_by, cabinet.shapes[start + slot], distances[slot])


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
    """Where the other shape's corner lies in the one, when their centres meet."""
    return round(centres[one, 0] - other_centres[other, 0]), round(centres[one, 1] - other_centres[other, 1])
