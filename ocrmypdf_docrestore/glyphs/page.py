"""A page on its way through restoration holds its glyphs both as scanned and as they are now."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ocrmypdf_docrestore.glyphs.census import Census
from ocrmypdf_docrestore.glyphs.cutting import find_cuts, pieces
from ocrmypdf_docrestore.glyphs.extraction import Parts, take_apart
from ocrmypdf_docrestore.guard.bound import breaches, radius_for
from ocrmypdf_docrestore.jbig2.bitmaps import Bitmaps, join, paint

REPAIRS = (0, 0, 4, 12, 40, 120, 400)
"""In each round, the scan comes back for this many pixels around a breach. A glyph that is put back can put
its neighbour in breach, and the piece that split a word may lie beside the piece that is reported."""


@dataclass(frozen=True)
class PackedInk:
    """A bitmap is kept at eight pixels to a byte, because a whole group of pages is held in memory."""

    rows: np.ndarray
    width: int

    @classmethod
    def of(cls, ink: np.ndarray) -> "PackedInk":
        return cls(np.packbits(ink, axis=1), ink.shape[1])

    def unpack(self) -> np.ndarray:
        return np.unpackbits(self.rows, axis=1, count=self.width)


@dataclass(frozen=True)
class Page:
    dpi: float
    scan: PackedInk
    parts: Parts
    """The scan's glyphs."""
    glyphs: Bitmaps
    corners: np.ndarray
    """The same glyphs as they are now."""
    rest: PackedInk
    """The ink that is in no glyph, as it is now."""

    @classmethod
    def of(cls, ink: np.ndarray, dpi: float) -> "Page":
        parts = take_apart(ink, dpi)
        return cls(
            dpi, PackedInk.of(ink), parts, parts.glyphs, parts.corners, PackedInk.of(_rest(ink, parts))
        )

    @classmethod
    def whole(cls, ink: np.ndarray, dpi: float) -> "Page":
        """Return a page that is not taken apart, for the codings that have no symbols."""
        packed, parts = PackedInk.of(ink), Parts.none()
        return cls(dpi, packed, parts, parts.glyphs, parts.corners, packed)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.scan.rows), self.scan.width

    @property
    def radius(self) -> int:
        return radius_for(self.dpi)

    @property
    def boxes(self) -> np.ndarray:
        """Return the left, top, right and bottom of each glyph as it is now, as an (n, 4) array."""
        return np.hstack([self.corners, self.corners + self.glyphs.shapes])[:, [1, 0, 3, 2]]

    def ink(self) -> np.ndarray:
        ink = self.rest.unpack()
        paint(self.glyphs, self.corners, ink)
        return ink

    def unrestored(self) -> "Page":
        rest = PackedInk.of(_rest(self.scan.unpack(), self.parts))
        return replace(self, glyphs=self.parts.glyphs, corners=self.parts.corners, rest=rest)

    def cut(self, columns: Sequence[list[int] | None]) -> "Page":
        """Return the unrestored page with each glyph in pieces between the columns given for it, if any."""
        widths = self.glyphs.shapes[:, 1].tolist()
        spans = [(n, *span) for n, cuts in enumerate(columns) for span in pairwise(cuts or (0, widths[n]))]
        table = np.array(spans, np.int64).reshape(-1, 3)
        glyphs, offsets = pieces(self.glyphs, table)
        corners = self.corners[table[:, 0]] + offsets
        parts = replace(self.parts, glyphs=glyphs, corners=corners)
        return replace(self, parts=parts, glyphs=glyphs, corners=corners)

    def rolled_back(self, boxes: np.ndarray) -> "Page":
        """Return the page with the scan's pixels in each (top, left, bottom, right) of `boxes`, and wherever
        else the bound then needs them."""
        return self._with_scanned(boxes).within_bound() if len(boxes) else self

    def within_bound(self) -> "Page":
        """Check the composed page, and give back its scanned pixels wherever it breaks the bound."""
        page, scan = self, self.scan.unpack()
        for margin in REPAIRS:
            boxes = breaches(scan, page.ink(), self.radius)
            if not len(boxes):
                return page
            page = page._with_scanned(boxes + margin * np.array([-1, -1, 1, 1]))
        return self.unrestored()

    def _with_scanned(self, boxes: np.ndarray) -> "Page":
        rest, scanned_rest = self.rest.unpack(), _rest(self.scan.unpack(), self.parts)
        starts, ends = self.corners, self.corners + self.glyphs.shapes
        back = np.zeros(self.glyphs.size, bool)
        for top, left, bottom, right in boxes.clip(0):
            rest[top:bottom, left:right] = scanned_rest[top:bottom, left:right]
            back |= (
                (starts[:, 0] < bottom) & (starts[:, 1] < right) & (ends[:, 0] > top) & (ends[:, 1] > left)
            )
        glyphs = join([self.glyphs, self.parts.glyphs]).take(np.arange(len(back)) + back * len(back)).copy()
        corners = np.where(back[:, None], self.parts.corners, self.corners)
        return replace(self, glyphs=glyphs, corners=corners, rest=PackedInk.of(rest))


def cut_apart(pages: Sequence[Page]) -> list[Page]:
    """Return the same pages with touching letters as separate glyphs."""
    census = Census.of([page.glyphs for page in pages])
    cuts = find_cuts(census.glyphs, census.copies)
    return [
        page.cut([cuts.get(kind) for kind in kinds.tolist()])
        for page, kinds in zip(pages, census.kinds, strict=True)
    ]


def _rest(ink: np.ndarray, parts: Parts) -> np.ndarray:
    glyphs = np.zeros_like(ink)
    paint(parts.glyphs, parts.corners, glyphs)
    return np.bitwise_xor(ink, glyphs, out=glyphs)
