"""The MQ arithmetic coder (T.88 Annex E).

Every other procedure of the writer only models: it lists binary decisions with their contexts.
A decision is one int32: bit 0 holds its value, the next 18 bits its context, and the rest how
many more times it is repeated.
"""

import numpy as np

from ocrmypdf_docrestore.compiled import leaf

CONTEXT_COUNT = 1 << 18
REPEAT_SHIFT = 19
LONGEST_RUN = 1 << 12

# Each procedure's share of the context numbers.
GENERIC_CONTEXTS = 0
REFINEMENT_CONTEXTS = 1 << 16
INTEGER_CONTEXTS = REFINEMENT_CONTEXTS + (1 << 13)
SYMBOL_ID_CONTEXTS = 1 << 17

# Table E.1: the probability of the less probable value, and the state after either value.
# fmt: off
_PROBABILITY = np.array([
    0x5601, 0x3401, 0x1801, 0x0AC1, 0x0521, 0x0221, 0x5601, 0x5401, 0x4801, 0x3801, 0x3001, 0x2401,
    0x1C01, 0x1601, 0x5601, 0x5401, 0x5101, 0x4801, 0x3801, 0x3401, 0x3001, 0x2801, 0x2401, 0x2201,
    0x1C01, 0x1801, 0x1601, 0x1401, 0x1201, 0x1101, 0x0AC1, 0x09C1, 0x08A1, 0x0521, 0x0441, 0x02A1,
    0x0221, 0x0141, 0x0111, 0x0085, 0x0049, 0x0025, 0x0015, 0x0009, 0x0005, 0x0001, 0x5601,
])
_AFTER_LIKELY = np.array([1, 2, 3, 4, 5, 38, *range(7, 14), 29, *range(15, 46), 45, 46])
_AFTER_UNLIKELY = np.array([
    1, 6, 9, 12, 29, 33, 6, 14, 14, 14, 17, 18, 20, 21, 14, 14, 15, 16, 17, 18, 19, *range(19, 44), 46,
])
# fmt: on
_SWAPS = np.isin(np.arange(47), [0, 6, 14]).astype(np.int64)


def encode(decisions: np.ndarray) -> bytes:
    """Code the decisions, every context starting fresh. The result ends with FF AC."""
    # A decision shifts out at most 15 bits, and stuffing leaves 7 in a byte; a run costs no more
    # than three decisions once its context has settled, and 47 before.
    room = np.empty(8 * len(decisions) + 1024, np.uint8)
    room[0] = 0
    return room[1 : _encode(decisions, np.zeros(CONTEXT_COUNT, np.uint8), room)].tobytes()


@leaf
def _encode(decisions: np.ndarray, states: np.ndarray, out: np.ndarray) -> int:
    """Write into `out[1:]` and return the end. A state is its table row times 2, plus the likely value."""
    interval, code, countdown, last = 0x8000, 0, 12, np.int64(0)
    for decision in decisions:
        context = (decision >> 1) & (CONTEXT_COUNT - 1)
        left = (decision >> REPEAT_SHIFT) + 1
        while left:
            row, likely = states[context] >> 1, states[context] & 1
            share = _PROBABILITY[row]
            expected = decision & 1 == likely
            if expected and left > 1:  # take at once the repeats that only narrow the interval
                quiet = min(left - 1, (interval - 0x8000) // share)
                interval -= quiet * share
                code += quiet * share
                left -= quiet
            left -= 1
            interval -= share
            if expected and interval >= 0x8000:
                code += share
                continue
            if expected == (interval < share):
                interval = share
            else:
                code += share
            if expected:
                states[context] = 2 * _AFTER_LIKELY[row] + likely
            else:
                states[context] = 2 * _AFTER_UNLIKELY[row] + (likely ^ _SWAPS[row])
            while interval < 0x8000:
                interval <<= 1
                code <<= 1
                countdown -= 1
                if countdown == 0:
                    code, countdown, last = _byte_out(code, out, last)
    ceiling = code + interval
    code |= 0xFFFF
    if code >= ceiling:
        code -= 0x8000
    for _ in range(2):
        code, countdown, last = _byte_out(code << countdown, out, last)
    if out[last] != 0xFF:
        last += 1
        out[last] = 0xFF
    out[last + 1] = 0xAC
    return int(last + 2)


@leaf
def _byte_out(code: int, out: np.ndarray, last: np.int64) -> tuple[int, int, np.int64]:
    """Pass on a carry, and emit 8 bits, or 7 after FF (E.2.7)."""
    if out[last] != 0xFF and code >= 0x8000000:
        out[last] += 1
        code &= 0x7FFFFFF
    if out[last] == 0xFF:
        out[last + 1] = code >> 20
        return code & 0xFFFFF, 7, last + 1
    out[last + 1] = code >> 19
    return code & 0x7FFFF, 8, last + 1
