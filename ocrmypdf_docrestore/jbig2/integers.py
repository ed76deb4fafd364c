"""Turn integers and symbol IDs into binary decisions (T.88 Annex A)."""

import numpy as np

from ocrmypdf_docrestore.compiled import leaf
from ocrmypdf_docrestore.jbig2.mq import INTEGER_CONTEXTS, SYMBOL_ID_CONTEXTS

# The fields, each with its own statistics.
HEIGHT_STEP = 0  # IADH
WIDTH_STEP = 1  # IADW
EXPORT_RUN = 2  # IAEX
PART_COUNT = 3  # IAAI
STRIP_STEP = 4  # IADT
FIRST_LEFT = 5  # IAFS
GAP = 6  # IADS
ROW_IN_STRIP = 7  # IAIT
IS_REFINED = 8  # IARI
WIDER = 9  # IARDW
TALLER = 10  # IARDH
SHIFT_X = 11  # IARDX
SHIFT_Y = 12  # IARDY
SYMBOL_ID = 13  # IAID

END = 1 << 40
"""This stands for the out-of-band value, which closes a height class or a strip."""

LONGEST_INTEGER = 38
"""An integer takes at most this many decisions: a sign, a prefix of 5 and a value of 32."""

# Table A.1: the smallest magnitude of each range, and the bits that it takes.
_RANGE_START = np.array([0, 4, 20, 84, 340, 4436])
_RANGE_BITS = np.array([2, 4, 6, 8, 12, 32])


@leaf
def put_integer(out: np.ndarray, at: int, field: int, value: int) -> int:
    """Append the decisions for `value` to `out[:at]`, and return the new length."""
    magnitude = 0 if value == END else abs(value)
    band = 0
    while band < 5 and magnitude >= _RANGE_START[band + 1]:
        band += 1
    prefix_bits = min(band + 1, 5)
    word = int(value < 0 or value == END) << prefix_bits | ((1 << band) - 1) << (prefix_bits - band)
    word = word << _RANGE_BITS[band] | (magnitude - _RANGE_START[band])
    history = 1
    for place in range(prefix_bits + _RANGE_BITS[band], -1, -1):
        bit = word >> place & 1
        out[at] = (INTEGER_CONTEXTS + 512 * field + history) << 1 | bit
        at += 1
        history = history << 1 | bit if history < 256 else (history << 1 | bit) & 511 | 256
    return at


@leaf
def put_symbol_id(out: np.ndarray, at: int, symbol: int, bits: int) -> int:
    """Append `symbol` as a path of `bits` steps through a binary tree."""
    for place in range(bits - 1, -1, -1):
        node = (symbol | 1 << bits) >> (place + 1)
        out[at] = (SYMBOL_ID_CONTEXTS + node) << 1 | symbol >> place & 1
        at += 1
    return at


def id_bits(symbol_count: int) -> int:
    return (symbol_count - 1).bit_length()
