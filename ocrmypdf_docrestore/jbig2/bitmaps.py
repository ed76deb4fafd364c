"""Hold many small bitmaps in one block of memory, as kernels want them. Ink is 1."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ocrmypdf_docrestore.compiled import kernel, leaf


class Bitmaps(NamedTuple):
    pixels: np.ndarray
    """uint8, row by row."""
    frames: np.ndarray
    """int64 (n, 3): where each starts in `pixels`, its height and its width."""

    @property
    def size(self) -> int:
        return len(self.frames)

    @property
    def shapes(self) -> np.ndarray:
        return self.frames[:, 1:]

    def take(self, chosen: np.ndarray | slice) -> "Bitmaps":
        """Return a selection that shares these pixels."""
        return Bitmaps(self.pixels, self.frames[chosen])

    def reframed(self, corners: np.ndarray, shapes: np.ndarray) -> "Bitmaps":
        """Return copies, each cut or padded to its (height, width), with its old corner at (y, x) in it."""
        result = blank(shapes)
        _paste_each(self, result, np.ascontiguousarray(corners, np.int64))
        return result

    def copy(self) -> "Bitmaps":
        return self.reframed(np.zeros((self.size, 2), np.int64), self.shapes)


def blank(shapes: np.ndarray) -> Bitmaps:
    areas = shapes[:, 0] * shapes[:, 1]
    frames = np.column_stack([np.cumsum(areas) - areas, shapes]).astype(np.int64, order="C")
    return Bitmaps(np.zeros(areas.sum(), np.uint8), frames)


def join(parts: Sequence[Bitmaps]) -> Bitmaps:
    starts = np.cumsum([0, *(len(part.pixels) for part in parts)])
    frames = [part.frames + np.array([start, 0, 0]) for part, start in zip(parts, starts, strict=False)]
    return Bitmaps(np.concatenate([part.pixels for part in parts]), np.concatenate(frames))


@kernel
def view(bitmaps: Bitmaps, index: int) -> np.ndarray:
    start, height, width = bitmaps.frames[index, 0], bitmaps.frames[index, 1], bitmaps.frames[index, 2]
    return bitmaps.pixels[start : start + height * width].reshape(height, width)


@leaf
def paste(source: np.ndarray, target: np.ndarray, top: int, left: int) -> None:
    """OR `source` into `target` with its corner at (top, left); what falls outside is dropped."""
    first, last = max(0, -left), min(source.shape[1], target.shape[1] - left)
    for y in range(max(0, -top), min(source.shape[0], target.shape[0] - top)):
        for x in range(first, last):
            target[np.uintp(top + y), np.uintp(left + x)] |= source[np.uintp(y), np.uintp(x)]


@kernel
def paint(bitmaps: Bitmaps, corners: np.ndarray, page: np.ndarray) -> None:
    """OR each bitmap into `page` at its (top, left)."""
    for index in range(len(corners)):
        paste(view(bitmaps, index), page, corners[index, 0], corners[index, 1])


@kernel
def _paste_each(sources: Bitmaps, targets: Bitmaps, corners: np.ndarray) -> None:
    for index in range(len(corners)):
        paste(view(sources, index), view(targets, index), corners[index, 0], corners[index, 1])
