"""Measure bitmaps in the ways by which they are compared."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ocrmypdf_docrestore.compiled import kernel, leaf
from ocrmypdf_docrestore.glyphs.packed import Packed, difference, pack
from ocrmypdf_docrestore.jbig2.bitmaps import Bitmaps, view
from ocrmypdf_docrestore.workers import in_parts

GRID = 5
"""A shape's summary is its share of ink near each point of a grid this wide, and its size."""
SUMMARY_LENGTH = 32
GRID_STEP = 0.8
"""The grid's points are this many standard deviations of the ink's position apart, and so span a letter."""
SIZE_WEIGHT = 0.3
"""A tenth more height, width or ink weighs like 3% of the ink in another place."""


class Shapes(NamedTuple):
    bitmaps: Bitmaps
    packed: Packed
    centres: np.ndarray
    """(n, 2): the mean y and x of the ink."""
    spreads: np.ndarray
    """(n, 2): their standard deviations."""
    outlines: np.ndarray
    """The number of pixel sides between ink and paper."""
    euler_numbers: np.ndarray
    """The number of pieces less the number of holes. Pinholes do not count."""
    summaries: np.ndarray

    @property
    def size(self) -> int:
        return self.bitmaps.size

    @property
    def sizes(self) -> np.ndarray:
        """Return the longer side of each bitmap."""
        return self.bitmaps.shapes.max(axis=1)

    @property
    def areas(self) -> np.ndarray:
        return self.packed.frames[:, 3]

    def take(self, chosen: np.ndarray | slice) -> "Shapes":
        packed = Packed(self.packed.words, self.packed.frames[chosen])
        return Shapes(self.bitmaps.take(chosen), packed, *(column[chosen] for column in self[2:]))


class Pairs(NamedTuple):
    """Each row pairs a glyph with an entry whose corner lies at (top, left) in the glyph."""

    glyphs: np.ndarray
    entries: np.ndarray
    corners: np.ndarray

    def take(self, chosen: np.ndarray | slice) -> "Pairs":
        return Pairs(*(column[chosen] for column in self))

    def first_of_each(self) -> "Pairs":
        return self.take(np.unique(self.glyphs, return_index=True)[1])

    def shifted(self, margin: int) -> "Pairs":
        """Return the pairs for the same glyphs with a blank margin around them."""
        return self._replace(corners=self.corners + margin)

    @classmethod
    def joined(cls, parts: Iterable["Pairs"]) -> "Pairs":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def unpaired(cls, count: int) -> "Pairs":
        return cls(np.arange(count), np.full(count, -1), np.zeros((count, 2), np.int64))


def measure(bitmaps: Bitmaps) -> Shapes:
    count = bitmaps.size
    outlines, euler_numbers = np.zeros(count, np.int64), np.zeros(count, np.int64)
    centres, spreads = np.zeros((count, 2)), np.zeros((count, 2))
    summaries = np.zeros((count, SUMMARY_LENGTH), np.float32)

    def fill(part: slice) -> None:
        _trace(bitmaps.take(part), outlines[part], euler_numbers[part])
        _summarise(bitmaps.take(part), centres[part], spreads[part], summaries[part])

    in_parts(count, fill)
    return Shapes(bitmaps, pack(bitmaps), centres, spreads, outlines, euler_numbers, summaries)


def trimmed(bitmaps: Bitmaps) -> tuple[Bitmaps, np.ndarray]:
    """Return each bitmap without its blank margins, and the (top, left) that was cut off."""
    boxes = np.zeros((bitmaps.size, 4), np.int64)
    _ink_boxes(bitmaps, boxes)
    return bitmaps.reframed(-boxes[:, :2], boxes[:, 2:] - boxes[:, :2]), boxes[:, :2]


def distinct(bitmaps: Bitmaps) -> tuple[np.ndarray, np.ndarray]:
    """Return the first of each set of equal bitmaps, and for each bitmap the number of its set."""
    firsts = np.empty(bitmaps.size, np.int64)
    _first_equals(bitmaps, np.full(2 << bitmaps.size.bit_length(), -1), firsts)
    is_first = firsts == np.arange(bitmaps.size)
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[firsts]


def differing(these: Bitmaps, those: Bitmaps) -> np.ndarray:
    """Return whether each of `these` differs from the one of `those` that has its number."""
    unequal = np.zeros(these.size, bool)
    _compare_each(these, those, unequal)
    return unequal


@leaf
def _compare_each(these: Bitmaps, those: Bitmaps, unequal: np.ndarray) -> None:
    for index in range(len(unequal)):
        unequal[index] = not _equal(these, index, those, index)


@leaf
def _equal(these: Bitmaps, one: int, those: Bitmaps, other: int) -> bool:
    start, height, width = these.frames[one, 0], these.frames[one, 1], these.frames[one, 2]
    other_start = those.frames[other, 0]
    unequal = those.frames[other, 1] != height or those.frames[other, 2] != width
    for at in range(0 if unequal else height * width):
        unequal |= these.pixels[np.uintp(start + at)] != those.pixels[np.uintp(other_start + at)]
    return not unequal


@leaf
def _first_equals(bitmaps: Bitmaps, table: np.ndarray, firsts: np.ndarray) -> None:
    """Find each bitmap's first equal, with an empty hash `table` whose size is a power of two."""
    pixels, frames = bitmaps
    for index in range(len(firsts)):
        start, width, length = frames[index, 0], frames[index, 2], frames[index, 1] * frames[index, 2]
        slot = width + length
        for at in range(length):
            mixed = (at + 1) * 0x2545F4914F6CDD1D
            slot += (mixed ^ mixed >> 29) * pixels[np.uintp(start + at)]
        slot = (slot ^ slot >> 32) & len(table) - 1
        while table[slot] >= 0 and not _equal(bitmaps, index, bitmaps, table[slot]):
            slot = slot + 1 & len(table) - 1
        if table[slot] < 0:
            table[slot] = index
        firsts[index] = table[slot]


def near_pairs(glyphs: Shapes, entries: Shapes, found: np.ndarray) -> Pairs:
    """Pair each glyph, centre on centre, with each entry in its row of `found` that is not -1."""
    glyph, ranks = np.nonzero(found >= 0)
    entry = found[glyph, ranks]
    corners = np.rint(glyphs.centres[glyph] - entries.centres[entry]).astype(np.int64)
    return Pairs(np.ascontiguousarray(glyph), entry, corners)


def differences(glyphs: Shapes, entries: Shapes, pairs: Pairs) -> np.ndarray:
    """Count, for each pair, the pixels in which the glyph differs from its entry."""
    pixels = np.zeros(len(pairs.glyphs), np.int64)
    _differences(glyphs.packed, entries.packed, pairs, pixels)
    return pixels


@leaf
def _differences(glyphs: Packed, entries: Packed, pairs: Pairs, pixels: np.ndarray) -> None:
    for index in range(len(pixels)):
        top, left = pairs.corners[index, 0], pairs.corners[index, 1]
        pixels[index] = difference(glyphs, pairs.glyphs[index], entries, pairs.entries[index], top, left)


@kernel
def _ink_boxes(bitmaps: Bitmaps, boxes: np.ndarray) -> None:
    for index in range(len(boxes)):
        bitmap = view(bitmaps, index)
        top, left, bottom, right = bitmap.shape[0], bitmap.shape[1], 0, 0
        for y in range(bitmap.shape[0]):
            for x in range(bitmap.shape[1]):
                if bitmap[y, x]:
                    top, left, bottom, right = min(top, y), min(left, x), y + 1, max(right, x + 1)
        if bottom:
            boxes[index, 0], boxes[index, 1], boxes[index, 2], boxes[index, 3] = top, left, bottom, right


@kernel
def _trace(bitmaps: Bitmaps, outlines: np.ndarray, euler_numbers: np.ndarray) -> None:
    """Slide a 3 x 3 window, and count by the patterns in it (Gray's bit quads)."""
    for index in range(len(outlines)):
        bitmap = view(bitmaps, index)
        height, width = bitmap.shape
        columns = np.zeros(width + 1, np.int64)
        outline = quarters = 0
        for y in range(height + 1):
            if y < height:
                for x in range(width):
                    columns[x] = (columns[x] << 3 | bitmap[y, x]) & 0o111
            else:
                for x in range(width):
                    columns[x] = columns[x] << 3 & 0o111
            around = 0
            for x in range(width + 1):
                around = (around << 1 & 0o666) | columns[x]
                outline += _SIDES[around]
                quarters += _QUARTER_TURNS[around]
        outlines[index], euler_numbers[index] = outline, quarters // 4


def _window_tables() -> tuple[np.ndarray, np.ndarray]:
    grid = (np.arange(512)[:, None] >> np.arange(8, -1, -1) & 1).reshape(-1, 3, 3)
    quad = grid[:, 1:, 1:].sum(axis=(1, 2))
    diagonal = (quad == 2) & (grid[:, 1, 1] == grid[:, 2, 2])
    pinhole = (grid[:, 1, 1] == 0) & (grid[:, [0, 1, 1, 2], [1, 0, 2, 1]].sum(axis=1) == 4)
    sides = (grid[:, 2, 2] ^ grid[:, 2, 1]) + (grid[:, 2, 2] ^ grid[:, 1, 2])
    return sides, 1 * (quad == 1) - (quad == 3) - 2 * diagonal + 4 * pinhole


_SIDES, _QUARTER_TURNS = _window_tables()


@kernel
def _summarise(bitmaps: Bitmaps, centres: np.ndarray, spreads: np.ndarray, summaries: np.ndarray) -> None:
    line = np.zeros(GRID + 1)
    for index in range(len(centres)):
        bitmap = view(bitmaps, index)
        height, width = bitmap.shape
        ink = sum_y = sum_x = sum_yy = sum_xx = 0
        for y in range(height):
            in_row = 0
            for x in range(width):
                in_row += bitmap[y, x]
                sum_x += x * bitmap[y, x]
                sum_xx += x * x * bitmap[y, x]
            ink, sum_y, sum_yy = ink + in_row, sum_y + y * in_row, sum_yy + y * y * in_row
        if not ink:
            continue
        centre_y, centre_x = sum_y / ink, sum_x / ink
        spread_y = (sum_yy / ink - centre_y**2 + 1) ** 0.5
        spread_x = (sum_xx / ink - centre_x**2 + 1) ** 0.5
        for y in range(height):
            line[:] = 0
            for x in range(width):
                if bitmap[y, x]:
                    column, beyond = _on_grid((x - centre_x) / spread_x)
                    line[column] += 1 - beyond
                    line[column + 1] += beyond
            row, beyond = _on_grid((y - centre_y) / spread_y)
            for column in range(GRID):
                summaries[index, row * GRID + column] += (1 - beyond) * line[column] / ink
                summaries[index, (row + 1) * GRID + column] += beyond * line[column] / ink
        centres[index, 0], centres[index, 1] = centre_y, centre_x
        spreads[index, 0], spreads[index, 1] = spread_y, spread_x
        summaries[index, -3] = SIZE_WEIGHT * 2 * np.log(spread_y)
        summaries[index, -2] = SIZE_WEIGHT * 2 * np.log(spread_x)
        summaries[index, -1] = SIZE_WEIGHT * np.log(ink + 20)


@kernel
def _on_grid(deviations: float) -> tuple[int, float]:
    place = min(max(deviations / GRID_STEP + (GRID - 1) / 2, 0.0), GRID - 1.001)
    return int(place), place - int(place)
