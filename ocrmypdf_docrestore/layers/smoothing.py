"""Choose, among the stencils that the grey values allow, one that is cheap to code.

A pixel that an edge cuts in half may as well be ink as paper, and noise decides it at a bit apiece. Here such
pixels are flipped, alone or in short runs, wherever that lowers bits + price × distance from the threshold.
The bits are those of JBIG2's generic coder, with the page's own statistics. No flip joins or splits strokes.
"""

import cv2
import numpy as np

from ocrmypdf_docrestore.compiled import kernel, leaf

THRESHOLD = 128
"""In a field of edges, ink lies above this value, and full ink differs from paper by 255."""
BAND = 64
"""Only pixels this close to the threshold may flip, so that an edge moves by about half a pixel at most."""
PRICE = 0.05
"""Bits that a flip must save for each level by which its pixel lies off the threshold."""
LONGEST_RUN = 8
"""Pixels along a row or a column that are flipped together."""
SWEEPS = 3
_MARGIN = 4
_TAPS = np.array([(y, x) for y, *ends in [(-2, -2, 3), (-1, -3, 4), (0, -4, 0)] for x in range(*ends)])
_RING = np.array([(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)])


def _harmless_flips() -> np.ndarray:
    """Tell for each ring of eight neighbours whether it is one arc of ink and one of paper, or all ink."""
    rings = np.arange(256)[:, None] >> np.arange(8) & 1
    arcs = (rings > np.roll(rings, 1, axis=1)).sum(axis=1)
    return ((arcs == 1) & rings[:, 1::2].any(axis=1) & ~rings[:, 1::2].all(axis=1)) | rings.all(axis=1)


_HARMLESS = _harmless_flips()


def smoothed(ink: np.ndarray, field: np.ndarray) -> np.ndarray:
    """Return the 0/1 stencil `ink`, which was cut from the uint8 `field`, with smoother edges."""
    ink = np.pad(ink, _MARGIN)
    field = np.pad(field, _MARGIN)
    edges = cv2.morphologyEx(ink, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    field = cv2.copyTo(field, edges)  # 0 is outside the band
    places = np.flatnonzero(cv2.absdiff(field, np.full_like(field, THRESHOLD)) < BAND)
    width = ink.shape[1]
    taps, ring = _TAPS @ (width, 1), _RING @ (width, 1)
    _descend(ink.ravel(), field.ravel(), np.flatnonzero(ink), places, taps, ring)
    return ink[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN].copy()


@kernel
def _descend(
    ink: np.ndarray,
    field: np.ndarray,
    inked: np.ndarray,
    places: np.ndarray,
    taps: np.ndarray,
    ring: np.ndarray,
) -> None:
    """Flip pixels of the flattened `ink`. A pixel's *decision* is its context times 2, plus the pixel."""
    decisions = np.zeros(len(ink), np.uint32)
    for at in inked:
        _flip(decisions, at, taps)
    for _ in range(SWEEPS):
        counts = np.full(2 << len(taps), 0.4)
        for decision in decisions:
            if decision:
                counts[decision] += 1
        counts[0] = len(decisions)
        bits = np.log2((counts[::2] + counts[1::2]).repeat(2) / counts).astype(np.float32)
        for at in places:
            for step in (ring[3], ring[5]):
                _flip_best_run(decisions, field, bits, at, step, taps, ring)
    for at in places:
        ink[at] = decisions[at] & 1


@leaf
def _flip_best_run(
    decisions: np.ndarray,
    field: np.ndarray,
    bits: np.ndarray,
    start: int,
    step: int,
    taps: np.ndarray,
    ring: np.ndarray,
) -> None:
    """Flip the run from `start` that gains most, if any gains. A run starts where an edge has a step."""
    colour = decisions[start] & 1
    if decisions[start - step] & 1 == colour:
        return
    change, least, length, best = 0.0, 0.0, 0, 0
    while length < LONGEST_RUN:
        at = start + length * step
        excess = np.int64(field[at]) - THRESHOLD
        if abs(excess) >= BAND or decisions[at] & 1 != colour:
            break
        neighbours = 0
        for index in range(8):
            neighbours |= (decisions[at + ring[index]] & 1) << index
        if not _HARMLESS[neighbours]:
            break
        change += PRICE * (excess if colour else -excess) + bits[decisions[at] ^ 1] - bits[decisions[at]]
        for tap in range(len(taps)):
            decision = decisions[at - taps[tap]]
            change += bits[decision ^ 2 << tap] - bits[decision]
        _flip(decisions, at, taps)
        length += 1
        if change < least:
            least, best = change, length
    for undone in range(best, length):
        _flip(decisions, start + undone * step, taps)


@leaf
def _flip(decisions: np.ndarray, at: int, taps: np.ndarray) -> None:
    decisions[at] ^= 1
    for tap in range(len(taps)):
        decisions[at - taps[tap]] ^= 2 << tap
