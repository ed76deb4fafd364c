"""Code a bitmap on its own, as a generic region with template 0 (T.88 6.2)."""

import struct

import numpy as np

from ocrmypdf_docrestore.compiled import kernel
from ocrmypdf_docrestore.jbig2 import mq
from ocrmypdf_docrestore.jbig2.mq import GENERIC_CONTEXTS, LONGEST_RUN, REPEAT_SHIFT

NOMINAL_AT_PIXELS = struct.pack("8b", 3, -1, -3, -1, 2, -2, -2, -2)


@kernel
def put_generic(out: np.ndarray, at: int, bitmap: np.ndarray) -> int:
    """Append each pixel, given 5 pixels two rows up, 7 one row up and the 4 to its left."""
    height, width = bitmap.shape
    if height * width == 0:
        return at
    # The last three rows, with blank margins, and as words so that blank paper is passed 8 at a time.
    words = np.zeros((3, width // 8 + 3), np.uint64)
    rows = words.view(np.uint8)
    for y in range(height):
        here, above, far = np.uintp(y % 3), np.uintp((y + 2) % 3), np.uintp((y + 1) % 3)
        for x in range(width):
            rows[here, x] = bitmap[y, x]
        two_up = 2 * rows[far, 0] + rows[far, 1]
        one_up = 4 * rows[above, 0] + 2 * rows[above, 1] + rows[above, 2]
        behind, x = 0, 0
        while x < width:
            start = x
            if two_up | one_up | behind == 0:
                while x + 8 <= width and x - start < LONGEST_RUN:
                    word, following = np.uintp(x >> 3), np.uintp((x >> 3) + 1)
                    near = words[here, word] | words[above, word] | words[far, word]
                    if near | words[above, following] | words[far, following]:
                        break
                    x += 8
            if x > start:
                out[at] = GENERIC_CONTEXTS << 1 | (x - start - 1) << REPEAT_SHIFT
                at += 1
                continue
            for x in range(start, min(start + 8, width)):
                two_up = (two_up << 1 | rows[far, np.uintp(x + 2)]) & 31
                one_up = (one_up << 1 | rows[above, np.uintp(x + 3)]) & 127
                bit = rows[here, np.uintp(x)]
                out[np.uintp(at)] = (GENERIC_CONTEXTS + (two_up << 11 | one_up << 4 | behind)) << 1 | bit
                at += 1
                behind = (behind << 1 | bit) & 15
            x = start + 8
    return at


def generic_region(bitmap: np.ndarray) -> bytes:
    """Return what follows the region information in a generic region segment (7.4.6)."""
    decisions = np.empty(bitmap.size, np.int32)
    count = put_generic(decisions, 0, np.ascontiguousarray(bitmap))
    return b"\0" + NOMINAL_AT_PIXELS + mq.encode(decisions[:count])
