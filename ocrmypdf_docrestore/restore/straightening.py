"""Straighten the ragged edges of rules, frames and scan borders.

Where a long straight edge falls half-way through a row of pixels, noise decides each of them, and
they cost a bit apiece. A median along the edge settles them. No letter has an edge this long.
"""

import cv2
import numpy as np

from ocrmypdf_docrestore.compiled import kernel
from ocrmypdf_docrestore.restore.canvas import Canvas, toggle

REACH = 20
"""The median reaches this many pixels to either side, for each pixel of the bound's radius."""
STRAIGHT = 0.8
"""The rows on the two sides of the edge's own must differ by this share of ink."""


def straighten(canvas: Canvas, art: np.ndarray, texture: np.ndarray, cell: int) -> None:
    """Change the ink of `art`, there and on the canvas, except in the cells of `texture`."""
    for upright in (False, True):
        points = np.empty((art.size // 4, 2), np.int64)
        points = points[: _ragged(cv2.transpose(art) if upright else art, REACH * canvas.radius, points)]
        points = points[:, ::-1] if upright else points
        _toggle_each(canvas, art, np.ascontiguousarray(points[~texture[tuple((points // cell).T)]]))


@kernel
def _ragged(art: np.ndarray, reach: int, found: np.ndarray) -> int:
    """List the pixels on level edges that have the colour that is rarer in their row."""
    height, width = art.shape
    inked, sums, count = np.zeros(height, np.uint8), np.zeros((3, width + 1), np.int32), 0
    for y in range(height):
        any_ink = art[y, 0]
        for x in range(width):
            any_ink |= art[y, x]
        inked[y] = any_ink
    for y in range(1, height - 1):
        summed = False
        for x in range(width if inked[y] else 0):
            if art[y - 1, x] == art[y + 1, x]:
                continue
            for row in range(0 if summed else 3):
                total = 0
                for column in range(width):
                    total += art[y - 1 + row, column]
                    sums[row, column + 1] = total
            summed = True
            start = max(min(x - reach, width - 2 * reach - 1), 0)
            end = min(start + 2 * reach + 1, width)
            contrast = abs(sums[0, end] - sums[0, start] - sums[2, end] + sums[2, start])
            odd = (sums[1, end] - sums[1, start] > reach) != art[y, x]
            if odd and contrast >= STRAIGHT * (2 * reach + 1) and count < len(found):
                found[count, 0], found[count, 1] = y, x
                count += 1
    return count


@kernel
def _toggle_each(canvas: Canvas, art: np.ndarray, points: np.ndarray) -> None:
    for index in range(len(points)):
        y, x = points[index, 0], points[index, 1]
        if art[y, x] == canvas.ink[y, x]:
            art[y, x] ^= toggle(canvas, art[y, x], y, x)
