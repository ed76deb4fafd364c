"""Give entries the blank margins of a font, so that positions become predictable.

A text region codes each glyph's bottom edge and its gap from the last. Once every entry reaches
equally far below the baseline, and includes its side bearings, both hardly vary within a word.
"""

import numpy as np
from scipy.spatial import KDTree

NEIGHBOURS = 7
"""A glyph's baseline is the median bottom of this many glyphs around it."""
ROUNDS = 3
"""The medians are taken this many times, and hardly move after that."""
DEEPEST, WORD_SPACE, BEARING = 0.6, 0.45, 0.1
"""The longest descender, the widest gap in a word and the usual margin are these shares of the usual glyph's
height."""


def margins(pages: np.ndarray, entries: np.ndarray, boxes: np.ndarray, count: int) -> np.ndarray:
    """Return (count, 3): the blank pixels to the left of, below and to the right of each entry.

    `boxes` are the top, left, bottom and right of each instance of an entry.
    """
    result = np.zeros((count, 3), np.int64)
    if len(boxes) <= NEIGHBOURS:
        return result
    tops, lefts, bottoms, rights = boxes.T
    height = float(np.median(bottoms - tops))
    # Stretched downward, the nearest glyphs are those in the same line.
    points = np.column_stack([pages * 1e6 + (tops + bottoms) * 2.5, (lefts + rights) / 2])
    near = KDTree(points, balanced_tree=False).query(points, NEIGHBOURS + 1)[1][:, 1:]
    drops = np.zeros(count, np.int64)
    for _ in range(ROUNDS):
        baselines = np.sort((bottoms - drops[entries])[near], axis=1)[:, NEIGHBOURS // 2]
        drops = _medians(entries, bottoms - baselines, count)
    deepest = int(min(np.quantile(drops[entries], 0.98), DEEPEST * height))
    on_line = (drops <= deepest + 2) & (drops >= -2 * height)
    result[:, 1] = np.where(on_line, deepest + 2 - drops, 0)

    floors = bottoms + result[entries, 1]
    ahead = (
        (lefts[near] > lefts[:, None])
        & (abs(floors[near] - floors[:, None]) <= 2)
        & (pages[near] == pages[:, None])
    )
    gaps = np.where(ahead, lefts[near] - rights[:, None], 1 << 20)
    first = np.flatnonzero(gaps.min(axis=1) < WORD_SPACE * height)
    if len(first):
        second, gaps = near[first, gaps[first].argmin(axis=1)], gaps[first].min(axis=1)
        gaps = gaps - int(np.median(gaps))
        before = np.zeros(count, np.int64)
        for _ in range(ROUNDS):
            after = _medians(entries[first], gaps - before[entries[second]], count)
            before = _medians(entries[second], gaps - after[entries[first]], count)
        least = int(BEARING * height + 0.5)
        result[:, 0], result[:, 2] = (before + least).clip(0), (after + least).clip(0)
    return result


def _medians(groups: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """Return the median of each group's values, or 0 for a group with none."""
    sizes = np.bincount(groups, minlength=count)
    ranked = np.append(np.sort(groups << 32 | values + (1 << 31)), 0)
    return np.where(sizes, (ranked[np.cumsum(sizes) - sizes + sizes // 2] & 0xFFFFFFFF) - (1 << 31), 0)
