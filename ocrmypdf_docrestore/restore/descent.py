"""Pixel descent: flip each pixel whose flip lowers -log p(scan | page) - log p(page | dictionary).

The scanner blurs the clean page x to µ = A x, with A a 3 x 3 Gaussian, and p(y | x) = 1 - |y - µ|.
"""

import numpy as np

from ocrmypdf_docrestore.compiled import kernel, leaf
from ocrmypdf_docrestore.glyphs.shapes import Pairs
from ocrmypdf_docrestore.jbig2.bitmaps import Bitmaps, paste, view
from ocrmypdf_docrestore.restore.canvas import Canvas, neighbourhood, toggle
from ocrmypdf_docrestore.symbols.entropy import Prior

SCANNER_VARIANCE = 0.2
"""This is the variance of the scanner's blur, in square pixels."""
HELD_TRUST = 0.25
"""The scanner's term counts this much where the bound and the judge already keep a page near its scan."""
ROOM = 8
"""This many pixels around a glyph hold the context of every pixel that has one of the glyph's in its own."""
SWEEPS = 2
"""Each glyph is swept this many times. A third sweep finds almost nothing."""


def _blurred_windows() -> np.ndarray:
    """Return µ at the centre of each 3 x 3 window."""
    weights = np.exp(-(np.mgrid[-1:2, -1:2] ** 2).sum(axis=0).ravel() / (2 * SCANNER_VARIANCE))
    return (np.arange(512)[:, None] >> np.arange(9) & 1) @ weights / weights.sum()


_SCAN_BITS = -np.log2(np.stack([1 - _blurred_windows(), _blurred_windows()]).clip(1e-9))
"""This is -log p(y | x), indexed by the scanned pixel and the clean window around it."""


@kernel
def descend(
    canvas: Canvas,
    glyphs: Bitmaps,
    corners: np.ndarray,
    entries: Bitmaps,
    pairs: Pairs,
    prior: Prior,
    held: bool,
) -> None:
    """Descend on each paired glyph, in `glyphs` and on the canvas. An entry of -1 is a blank one.

    `held` keeps the bound, and lets no two changes touch: differences of shape are coherent, so they stay.
    Without it, this is the paper's descent.
    """
    for index in range(len(pairs.glyphs)):
        glyph = view(glyphs, pairs.glyphs[index])
        planes = np.zeros((2, glyph.shape[0] + 2 * ROOM, glyph.shape[1] + 2 * ROOM), np.uint8)
        paste(glyph, planes[0], np.int64(ROOM), np.int64(ROOM))  # type: ignore[arg-type]
        if pairs.entries[index] >= 0:
            top, left = pairs.corners[index, 0] + ROOM, pairs.corners[index, 1] + ROOM
            paste(view(entries, pairs.entries[index]), planes[1], top, left)
        top, left = corners[pairs.glyphs[index], 0], corners[pairs.glyphs[index], 1]
        for _ in range(SWEEPS):
            _sweep(canvas, glyph, top, left, planes, prior, held)


@kernel
def _sweep(
    canvas: Canvas, glyph: np.ndarray, top: int, left: int, planes: np.ndarray, prior: Prior, held: bool
) -> None:
    original, ink, own, trust = canvas.original, canvas.ink, planes[0], HELD_TRUST if held else 1.0
    for y in range(max(0, 2 - top), min(glyph.shape[0], ink.shape[0] - 2 - top)):
        for x in range(max(0, 2 - left), min(glyph.shape[1], ink.shape[1] - 2 - left)):
            row, column, page_y, page_x = y + ROOM, x + ROOM, top + y, left + x
            beside = own[row - 1, column] + own[row + 1, column] + own[row, column - 1] + own[row, column + 1]
            if abs(np.int64(beside) - 4 * glyph[y, x]) < 2 or glyph[y, x] != ink[page_y, page_x]:
                continue  # a flip on a smooth edge never pays, and a neighbour's ink is not ours
            if held and neighbourhood(ink, page_y, page_x) != neighbourhood(original, page_y, page_x):
                continue
            change = _prior_change(planes, prior.bits, prior.taps, prior.base, row, column)
            if change >= 0 or change + trust * _scan_change(original, ink, page_y, page_x) >= 0:
                continue
            if not held:
                ink[page_y, page_x] ^= 1
            elif not toggle(canvas, glyph[y, x], page_y, page_x):
                continue
            own[row, column] ^= 1
            glyph[y, x] ^= 1


@leaf
def _scan_change(scan: np.ndarray, ink: np.ndarray, y: int, x: int) -> float:
    change = 0.0
    for near in range(9):
        near_y, near_x = y + near // 3 - 1, x + near % 3 - 1
        window = neighbourhood(ink, near_y, near_x)
        change += (
            _SCAN_BITS[scan[near_y, near_x], window ^ 1 << near] - _SCAN_BITS[scan[near_y, near_x], window]
        )
    return change


@leaf
def _prior_change(planes: np.ndarray, bits: np.ndarray, taps: np.ndarray, base: int, y: int, x: int) -> float:
    """Return how a flip changes the bits of the pixel and of the later ones that have it in their
    context."""
    change = 0.0
    for later in range(-1, len(taps)):
        if later >= 0 and taps[later, 2]:
            continue
        at_y, at_x, weight = (
            (y, x, 1) if later < 0 else (y - taps[later, 0], x - taps[later, 1], taps[later, 3])
        )
        decision = base + planes[0, at_y, at_x]
        for tap in range(len(taps)):
            near_y, near_x = np.uintp(at_y + taps[tap, 0]), np.uintp(at_x + taps[tap, 1])
            decision += taps[tap, 3] * planes[np.uintp(taps[tap, 2]), near_y, near_x]
        change += bits[decision ^ weight] - bits[decision]
    return change
