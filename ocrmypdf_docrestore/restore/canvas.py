"""Change pixels on the composed page, one at a time, each within the bound."""

from typing import NamedTuple

import numpy as np

from ocrmypdf_docrestore.compiled import kernel, leaf
from ocrmypdf_docrestore.guard.bound import within_bound
from ocrmypdf_docrestore.jbig2.bitmaps import Bitmaps, view

_CROSS = 0b010_101_010
_CENTRE = 0b000_010_000


class Canvas(NamedTuple):
    original: np.ndarray
    ink: np.ndarray
    """The page as it is now."""
    overlaps: np.ndarray
    """How many glyphs beyond the first have ink at each pixel."""
    radius: int

    @classmethod
    def of(cls, original: np.ndarray, radius: int) -> "Canvas":
        return cls(original, original.copy(), np.zeros(original.shape, np.uint8), radius)


def _simple_points() -> np.ndarray:
    """Say for each 3 x 3 window whether its centre can flip without joining, splitting or holing
    anything."""
    # Yokoi's count of the pieces of ink that meet there, going round the eight neighbours.
    paper = 1 - (np.arange(512)[:, None] >> np.array([1, 2, 5, 8, 7, 6, 3, 0]) & 1)
    sides, corners = paper[:, ::2], paper[:, 1::2]
    return (sides * (1 - corners * np.roll(sides, -1, axis=1))).sum(axis=1) == 1


_SIMPLE = _simple_points()


@leaf
def neighbourhood(ink: np.ndarray, y: int, x: int) -> int:
    window = 0
    for near in range(9):
        window = 2 * window + ink[np.uintp(y + near // 3 - 1), np.uintp(x + near % 3 - 1)]
    return window


@leaf
def _try_flip(original: np.ndarray, ink: np.ndarray, radius: int, y: int, x: int) -> bool:
    """Flip the pixel (y, x) if the page then still keeps the bound."""
    if min(y, x, ink.shape[0] - 1 - y, ink.shape[1] - 1 - x) <= radius:
        return False
    window = neighbourhood(ink, y, x)
    if not _SIMPLE[window] and window & (_CROSS | _CENTRE) != _CROSS:
        return False
    for side in range(1, 9, 2):  # a pinhole may be filled, but not made from a hole or into one
        near_y, near_x = y + side // 3 - 1, x + side % 3 - 1
        if not ink[near_y, near_x] and (neighbourhood(ink, near_y, near_x) | 1 << side) & _CROSS == _CROSS:
            return False
    ink[y, x] ^= 1
    for near_y in range(y - radius, y + radius + 1):
        for near_x in range(x - radius, x + radius + 1):
            changed = ink[np.uintp(near_y), np.uintp(near_x)] != original[np.uintp(near_y), np.uintp(near_x)]
            if changed and not within_bound(original, ink, near_y, near_x, radius):
                ink[y, x] ^= 1
                return False
    return True


@leaf
def toggle(canvas: Canvas, own: int, y: int, x: int) -> bool:
    """Let a glyph that has the colour `own` at (y, x) take the other, if the bound allows."""
    return _change_overlap(canvas, own, y, x) or _try_flip(canvas.original, canvas.ink, canvas.radius, y, x)


@leaf
def _change_overlap(canvas: Canvas, own: int, y: int, x: int) -> bool:
    """Count a glyph's change of colour where another glyph has ink, and say whether one has."""
    if own and canvas.overlaps[y, x]:
        canvas.overlaps[y, x] -= 1
    elif not own and canvas.ink[y, x]:
        canvas.overlaps[y, x] += 1
    else:
        return False
    return True


@kernel
def move(canvas: Canvas, glyphs: Bitmaps, corners: np.ndarray, targets: Bitmaps) -> None:
    """Bring each glyph, in `glyphs` and on the canvas, as near to its target as the bound allows."""
    height, width = canvas.ink.shape
    for index in range(len(corners)):
        glyph, target = view(glyphs, index), view(targets, index)
        top, left = corners[index, 0], corners[index, 1]
        flipped = refused = True
        while flipped and refused:
            flipped = refused = False
            for y in range(max(0, -top), min(glyph.shape[0], height - top)):
                for x in range(max(0, -left), min(glyph.shape[1], width - left)):
                    own = glyph[np.uintp(y), np.uintp(x)]
                    if own != target[np.uintp(y), np.uintp(x)]:
                        if toggle(canvas, own, top + y, left + x):
                            glyph[y, x] ^= 1
                            flipped = True
                        else:
                            refused = True


@kernel
def put_back(
    canvas: Canvas, glyphs: Bitmaps, corners: np.ndarray, scanned: Bitmaps, chosen: np.ndarray
) -> None:
    """Give the `chosen` glyphs their scanned pixels, in `glyphs` and on the canvas."""
    for index in chosen:
        glyph, old = view(glyphs, index), view(scanned, index)
        for y in range(glyph.shape[0]):
            for x in range(glyph.shape[1]):
                if glyph[y, x] != old[y, x]:
                    page_y, page_x = corners[index, 0] + y, corners[index, 1] + x
                    if not _change_overlap(canvas, glyph[y, x], page_y, page_x):
                        canvas.ink[page_y, page_x] ^= 1
                    glyph[y, x] = old[y, x]
