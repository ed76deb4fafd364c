"""Code a bitmap given a similar one, by generic refinement (T.88 6.3)."""

import struct

import numpy as np

from ocrmypdf_docrestore.compiled import kernel
from ocrmypdf_docrestore.jbig2.bitmaps import paste
from ocrmypdf_docrestore.jbig2.mq import REFINEMENT_CONTEXTS

# A context holds, from its top bit: three pixels above, one to the left, and the reference's 3 x 3.
# Template 1 ignores three corners of the reference.
TEMPLATES = (0b111_1_111_111_111, 0b111_1_010_111_011)
NOMINAL_AT_PIXELS = (struct.pack("4b", -1, -1, -1, -1), b"")


@kernel
def put_refinement(
    out: np.ndarray, at: int, bitmap: np.ndarray, reference: np.ndarray, top: int, left: int, template: int
) -> int:
    """Append each pixel of `bitmap`, given `reference` with its corner at (top, left) in it."""
    height, width = bitmap.shape
    under = np.zeros((height + 2, width + 2), np.uint8)
    paste(reference, under, top + 1, left + 1)
    above = np.zeros(width + 1, np.uint8)
    for y in range(height):
        context = 1024 * above[0]
        for x in range(2):
            context |= (64 * under[y, x] + 8 * under[y + 1, x] + under[y + 2, x]) << (1 - x)
        for x in range(width):
            ahead = np.uintp(x + 2)
            column = under[y, ahead] << 6 | under[np.uintp(y + 1), ahead] << 3 | under[np.uintp(y + 2), ahead]
            context = (context << 1 & 0b110_0_110_110_110) | above[np.uintp(x + 1)] << 10 | column
            if x:
                context |= bitmap[y, np.uintp(x - 1)] << 9
            above[x] = bitmap[y, x]
            out[np.uintp(at)] = (REFINEMENT_CONTEXTS + (context & template)) << 1 | bitmap[y, x]
            at += 1
    return at
