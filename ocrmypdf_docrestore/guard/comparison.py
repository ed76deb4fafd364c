"""Align two readings of one page by position and list where they differ."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ocrmypdf_docrestore.guard.reading import Box, Reading, Word

SAME_PLACE = 0.5
"""Two words are in the same place when they share this much of the smaller one's box."""


@dataclass(frozen=True)
class Difference:
    """The words in one place were read in two ways. Either side may be empty."""

    words_before: tuple[Word, ...]
    words_after: tuple[Word, ...]

    @property
    def before(self) -> str:
        return " ".join(word.text for word in self.words_before)

    @property
    def after(self) -> str:
        return " ".join(word.text for word in self.words_after)

    @property
    def confidence(self) -> int:
        """Return the confidence of the least sure word before, or 0 if nothing was read there."""
        return min((word.confidence for word in self.words_before), default=0)

    @property
    def boxes(self) -> list[Box]:
        return [word.box for word in self.words_before + self.words_after]

    @property
    def box(self) -> Box:
        lefts, tops, rights, bottoms = zip(*self.boxes, strict=True)
        return min(lefts), min(tops), max(rights), max(bottoms)


@dataclass(frozen=True)
class Comparison:
    cer: float
    """Edits that turn the first reading into the second, for each character of the longer one."""
    differences: tuple[Difference, ...]


def compare(before: Reading, after: Reading) -> Comparison:
    """Compare place by place, so that a change in reading order is no difference."""
    places: defaultdict[int, tuple[list[Word], list[Word]]] = defaultdict(lambda: ([], []))
    labels = _places(before.words, after.words)
    for index, word in enumerate(before.words + after.words):
        places[labels[index]][index >= len(before.words)].append(word)
    pairs = (Difference(tuple(old), tuple(new)) for old, new in places.values())
    differences = tuple(pair for pair in pairs if pair.before != pair.after)
    edits = sum(Levenshtein.distance(pair.before, pair.after) for pair in differences)
    return Comparison(edits / max(before.characters, after.characters, 1), differences)


def _places(before: tuple[Word, ...], after: tuple[Word, ...]) -> np.ndarray:
    """Return a number for each word of `before + after`, which words that overlap share."""
    others = np.array([word.box for word in after], np.int64).reshape(-1, 4)
    other_areas = (others[:, 2:] - others[:, :2]).prod(axis=1)
    links: list[tuple[int, int]] = []
    for index, word in enumerate(before):
        left, top, right, bottom = word.box
        sides = np.minimum(others[:, 2:], (right, bottom)) - np.maximum(others[:, :2], (left, top))
        smaller = np.minimum(other_areas, (right - left) * (bottom - top))
        overlapping = np.flatnonzero(sides.clip(0).prod(axis=1) > SAME_PLACE * smaller)
        links += [(index, len(before) + other) for other in overlapping.tolist()]
    count = len(before) + len(after)
    ends = np.array(links, np.int64).reshape(-1, 2).T
    graph = coo_array((np.ones(len(links)), tuple(ends)), shape=(count, count))
    return connected_components(graph, directed=False)[1]
