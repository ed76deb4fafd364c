"""List the different glyphs of a group of pages, so that work on a glyph is done only once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocrmypdf_docrestore.glyphs.search import nearest
from ocrmypdf_docrestore.glyphs.shapes import Shapes, differences, distinct, measure, near_pairs
from ocrmypdf_docrestore.jbig2.bitmaps import Bitmaps, join

CLOSE = 0.3
"""A glyph is close to a shape if at most this many pixels differ for each pixel of its outline."""


@dataclass(frozen=True)
class Census:
    glyphs: Shapes
    copies: np.ndarray
    kinds: list[np.ndarray]
    """For each page, this gives the number in `glyphs` of each of its own glyphs."""

    @classmethod
    def of(cls, pages: Sequence[Bitmaps]) -> "Census":
        everything = join(pages)
        first, kinds = distinct(everything)
        ends = np.cumsum([page.size for page in pages])
        return cls(measure(everything.take(first)), np.bincount(kinds), np.split(kinds, ends[:-1]))

    def largest(self, values: Sequence[np.ndarray]) -> np.ndarray:
        """Return, for each glyph, the largest of the whole numbers that its copies have on each page."""
        result = np.zeros(self.glyphs.size, np.int64)
        np.maximum.at(result, np.concatenate(self.kinds), np.concatenate(values))
        return result


def common_shapes(before: Sequence[Bitmaps], after: Sequence[Bitmaps], fewest: int) -> list[np.ndarray]:
    """Number the bitmaps that occur at least `fewest` times `after` a change, and say which each glyph has.

    Any other glyph has the nearest of them if it is close and the change did not take it further away,
    and otherwise -1. Both arguments have the glyphs of each page, in the same order.
    """
    census = Census.of(after)
    kinds, is_common = np.concatenate(census.kinds), census.copies >= fewest
    common = census.glyphs.take(is_common)
    numbers = np.where(is_common, np.cumsum(is_common) - 1, -1)[kinds]
    rare = np.flatnonzero(numbers < 0)
    old, new = measure(join(before).take(rare)), census.glyphs.take(kinds[rare])
    found = nearest(new, common, 1, shortlist=4)
    was, now = (differences(shapes, common, near_pairs(shapes, common, found)) for shapes in (old, new))
    matched = np.flatnonzero(found[:, 0] >= 0)
    close = matched[(now <= was) & (now <= CLOSE * new.outlines[matched])]
    numbers[rare[close]] = found[close, 0]
    return np.split(numbers, np.cumsum([page.size for page in after])[:-1])
