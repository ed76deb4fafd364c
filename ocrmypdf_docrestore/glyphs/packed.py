"""Pack bitmaps at 64 pixels to a word, for comparing one with many."""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import intrinsic

from ocrmypdf_docrestore.compiled import kernel, leaf
from ocrmypdf_docrestore.jbig2.bitmaps import Bitmaps, view


class Packed(NamedTuple):
    words: np.ndarray
    """uint64: upright strips 64 pixels wide, each from top to bottom. Bit 0 is the leftmost pixel."""
    frames: np.ndarray
    """int64 (n, 4): where each starts in `words`, its height, its width and its ink pixels."""


def pack(bitmaps: Bitmaps) -> Packed:
    heights, widths = bitmaps.shapes.T
    lengths = heights * ((widths + 63) // 64)
    frames = np.column_stack([np.cumsum(lengths) - lengths, heights, widths, 0 * lengths])
    packed = Packed(np.zeros(lengths.sum(), np.uint64), frames)
    _pack(bitmaps, packed.words, packed.frames)
    return packed


@kernel
def _pack(bitmaps: Bitmaps, words: np.ndarray, frames: np.ndarray) -> None:
    for index in range(len(frames)):
        bitmap, at = view(bitmaps, index), frames[index, 0]
        for left in range(0, bitmap.shape[1], 64):
            for y in range(bitmap.shape[0]):
                word = np.uint64(0)
                for x in range(min(64, bitmap.shape[1] - left)):
                    word |= np.uint64(bitmap[y, np.uintp(left + x)]) << np.uint64(x)
                words[at] = word
                frames[index, 3] += popcount(word)
                at += 1


@intrinsic
def _popcount(_: Any, word: Any) -> Any:
    return word(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


@kernel
def popcount(word: Any) -> Any:
    return np.int64(_popcount(word))  # type: ignore[call-arg]


@leaf
def difference(first: Packed, one: int, second: Packed, other: int, top: int, left: int) -> int:
    """Count the pixels that differ when `second[other]` has its corner at (top, left) in `first[one]`."""
    start, height, width = first.frames[one, 0], first.frames[one, 1], first.frames[one, 2]
    other_start, other_height = second.frames[other, 0], second.frames[other, 1]
    upper = max(top, 0)
    shared = 0
    for strip in range((width + 63) >> 6):
        for other_strip in range((second.frames[other, 2] + 63) >> 6):
            shift = left + 64 * (other_strip - strip)
            if abs(shift) < 64:
                here = start + strip * height + upper
                there = other_start + other_strip * other_height + upper - top
                up, down = np.uint64(max(shift, 0)), np.uint64(max(-shift, 0))
                for y in range(min(height, top + other_height) - upper):
                    moved = second.words[np.uintp(there + y)] << up >> down
                    shared += popcount(first.words[np.uintp(here + y)] & moved)
    return first.frames[one, 3] + second.frames[other, 3] - 2 * shared


@leaf
def window(packed: Packed, index: int, top: int, left: int, out: np.ndarray, rows: int) -> None:
    """Fill `out[:rows]` with 64 columns that have the bitmap's corner at (top, left)."""
    start, height = packed.frames[index, 0], packed.frames[index, 1]
    for y in range(rows):
        out[y] = 0
    for strip in range((packed.frames[index, 2] + 63) >> 6):
        shift = left + 64 * strip
        if abs(shift) < 64:
            up, down = np.uint64(max(shift, 0)), np.uint64(max(-shift, 0))
            for y in range(height):
                out[np.uintp(top + y)] |= packed.words[np.uintp(start + strip * height + y)] << up >> down
