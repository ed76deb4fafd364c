"""Place the four adaptive pixels of a generic region's context (T.88 6.2.5.4). Places are (dy, dx).

A halftone is best foretold by the pixels one period of its screen away, and a streak by those along it.
"""

import cv2
import numpy as np

from ocrmypdf_docrestore.compiled import leaf

FIXED = [(dy, dx) for dy, *span in [(-2, -1, 2), (-1, -2, 3), (0, -4, 0)] for dx in range(*span)]
"""The other twelve pixels of a context, from its highest bit to its lowest."""
NOMINAL = np.array([(-1, 3), (-1, -3), (-2, 2), (-2, -2)])
REACH = 8
"""Pixels up to this far away are tried. That spans a screen of 50 lines to the inch at 400 dpi."""
SAMPLE = 40_000
"""About this many pixels decide."""
SHORTLIST = 32
"""The places that do best in the first round are the only ones tried in the other three."""
_SPAN = range(-REACH, REACH + 1)
_PLACES = np.array([(dy, dx) for dy in _SPAN for dx in _SPAN if (dy, dx) < (0, 0) and (dy, dx) not in FIXED])
_LOGS = np.log(np.arange(2 * SAMPLE + 2) / 2 + 0.4)


def written(pixels: np.ndarray) -> bytes:
    return pixels[:, ::-1].astype(np.int8).tobytes()


def best_pixels(bitmap: np.ndarray) -> np.ndarray:
    """Choose one pixel after another, each time the one that shortens the code of a sample most."""
    padded = np.pad(bitmap, ((REACH, 0), (REACH, REACH)))
    flat, steps = padded.ravel(), np.array([padded.shape[1], 1])
    # Only pixels near an edge cost anything. An odd stride does not fall in step with a screen.
    rows = np.arange(REACH, len(padded), max(bitmap.size // (50 * SAMPLE), 1) | 1)
    edges = (padded[rows] ^ padded[rows - 2])[:, REACH:-REACH]
    edges |= padded[rows, REACH:-REACH] ^ padded[rows, REACH - 2 : -REACH - 2]
    numbers, columns = np.nonzero(cv2.dilate(edges, np.ones((1, 3), np.uint8)))
    points = (rows[numbers] * steps[0] + columns + REACH)[:: len(columns) // SAMPLE + 1]
    decisions = flat[points].astype(np.int64)
    for bit, offset in enumerate(np.array(FIXED) @ steps, 1):
        decisions |= flat[points + offset].astype(np.int64) << bit
    places, chosen = _PLACES, []
    for bit in range(len(FIXED) + 1, len(FIXED) + 5):
        lengths = np.zeros(len(places))
        _code_lengths(
            flat, points, decisions, places @ steps, bit, _LOGS, np.zeros(2 << bit, np.int32), lengths
        )
        best, *others = np.argsort(lengths, kind="stable")[:SHORTLIST]
        chosen.append(places[best])
        decisions |= flat[points + places[best] @ steps].astype(np.int64) << bit
        places = places[others]
    return np.array(chosen)


@leaf
def _code_lengths(
    flat: np.ndarray,
    points: np.ndarray,
    decisions: np.ndarray,
    offsets: np.ndarray,
    bit: int,
    logs: np.ndarray,
    counts: np.ndarray,
    lengths: np.ndarray,
) -> None:
    """Code the decisions by counting, with the pixel at each offset as one more `bit` of their context."""
    for place in range(len(offsets)):
        counts[:] = 0
        for index in range(len(points)):
            decision = decisions[index] | flat[np.uintp(points[index] + offsets[place])] << bit
            same, other = counts[np.uintp(decision)], counts[np.uintp(decision ^ 1)]
            lengths[place] += logs[np.uintp(2 * (same + other) + 1)] - logs[np.uintp(2 * same)]
            counts[np.uintp(decision)] = same + 1
