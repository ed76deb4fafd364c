"""Code a bitmap on its own, as a generic region with template 0 (T.88 6.2)."""

import numpy as np

from ocrmypdf_docrestore.compiled import kernel
from ocrmypdf_docrestore.jbig2 import mq
from ocrmypdf_docrestore.jbig2.adaptive import NOMINAL, best_pixels, written
from ocrmypdf_docrestore.jbig2.mq import GENERIC_CONTEXTS, LONGEST_RUN, REPEAT_SHIFT

WORTH_A_SEARCH = 2000
"""A region of fewer bytes cannot teach the coder other adaptive pixels."""
WORTH_A_MOVE = 0.97
"""Viewers decode the nominal pixels several times faster, so others must shrink the region to this share."""


@kernel
def put_generic(out: np.ndarray, at: int, bitmap: np.ndarray, adaptive: np.ndarray) -> int:
    """Append each pixel, given the four `adaptive` pixels and those of `adaptive.FIXED`."""
    height, width = bitmap.shape
    if height * width == 0:
        return at
    # The last three rows, with blank margins, and then each pixel's adaptive ones. They are kept as words so
    # that blank paper is passed 8 at a time.
    words = np.zeros((4, width // 8 + 3), np.uint64)
    rows = words.view(np.uint8)
    for y in range(height):
        here, above, far = np.uintp(y % 3), np.uintp((y + 2) % 3), np.uintp((y + 1) % 3)
        for x in range(width):
            rows[here, x], rows[3, x] = bitmap[y, x], 0
        for pixel in range(4):
            row, across = y + adaptive[pixel, 0], adaptive[pixel, 1]
            for x in range(max(0, -across), min(width, width - across) if row >= 0 else 0):
                rows[3, np.uintp(x)] |= bitmap[np.uintp(row), np.uintp(x + across)] << pixel
        two_up, one_up = np.int64(rows[far, 0]), 2 * rows[above, 0] + rows[above, 1]
        behind, x = 0, 0
        while x < width:
            start = x
            if two_up | one_up | behind == 0:
                while x + 8 <= width and x - start < LONGEST_RUN:
                    word, following = np.uintp(x >> 3), np.uintp((x >> 3) + 1)
                    near = words[here, word] | words[above, word] | words[far, word] | words[3, word]
                    if near | words[above, following] | words[far, following]:
                        break
                    x += 8
            if x > start:
                out[at] = GENERIC_CONTEXTS << 1 | (x - start - 1) << REPEAT_SHIFT
                at += 1
                continue
            for x in range(start, min(start + 8, width)):
                two_up = (two_up << 1 | rows[far, np.uintp(x + 1)]) & 7
                one_up = (one_up << 1 | rows[above, np.uintp(x + 2)]) & 31
                bit, context = rows[here, np.uintp(x)], rows[3, np.uintp(x)] << 12 | two_up << 9 | one_up << 4
                out[np.uintp(at)] = (GENERIC_CONTEXTS + (context | behind)) << 1 | bit
                at += 1
                behind = (behind << 1 | bit) & 15
            x = start + 8
    return at


def generic_region(bitmap: np.ndarray) -> bytes:
    """Return what follows the region information in a generic region segment (7.4.6)."""
    bitmap, decisions = np.ascontiguousarray(bitmap), np.empty(bitmap.size, np.int32)

    def coded(adaptive: np.ndarray) -> bytes:
        return b"\0" + written(adaptive) + mq.encode(decisions[: put_generic(decisions, 0, bitmap, adaptive)])

    nominal = coded(NOMINAL)
    if len(nominal) < WORTH_A_SEARCH:
        return nominal
    moved = coded(best_pixels(bitmap))
    return moved if len(moved) < WORTH_A_MOVE * len(nominal) else nominal
