"""The different glyphs of a group of pages. Work on a glyph is done once, however often it occurs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocrmypdf_docrestore.glyphs.shapes import Shapes, distinct, measure
from ocrmypdf_docrestore.jbig2.bitmaps import Bitmaps, join


@dataclass(frozen=True)
class Census:
    glyphs: Shapes
    copies: np.ndarray
    kinds: list[np.ndarray]
    """For each page, which of `glyphs` each of its own is."""

    @classmethod
    def of(cls, pages: Sequence[Bitmaps]) -> "Census":
        everything = join(pages)
        first, kinds = distinct(everything)
        ends = np.cumsum([page.size for page in pages])
        return cls(measure(everything.take(first)), np.bincount(kinds), np.split(kinds, ends[:-1]))

    def mean(self, values: Sequence[np.ndarray]) -> np.ndarray:
        """For each glyph, the mean of a value that each of its copies has."""
        return np.bincount(np.concatenate(self.kinds), np.concatenate(values)) / self.copies
