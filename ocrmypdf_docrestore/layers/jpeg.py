"""Colour layers as JPEG."""

import io
import zlib

import cv2
import numpy as np
from PIL import Image

from ocrmypdf_docrestore.imaging.boxes import Box
from ocrmypdf_docrestore.imaging.resampling import enlarge, shape_of, square
from ocrmypdf_docrestore.layers.arrays import flat, median_colour
from ocrmypdf_docrestore.layers.model import Jpeg, Patches

# The quantiser's step doubles over this many frequencies. JPEG's usual tables rise far faster, which suits
# photographs and erases thin faint lines.
STEP_DOUBLING = 7
# The coarsest step of a block's mean is an eighth of this: two levels, so that even areas show no tiles.
MEAN_STEP = 16


def encode(pixels: np.ndarray, step: int, *, full_chroma: bool = False) -> Jpeg:
    """Code with a quantiser whose step is `step` at the lowest frequencies."""
    frequency = np.add.outer(np.arange(8), np.arange(8)).ravel()
    table = np.rint(step * (1 + frequency / STEP_DOUBLING)).clip(1, 255).astype(int).tolist()
    table[0] = min(step, MEAN_STEP)
    file = io.BytesIO()
    subsampling = "4:4:4" if full_chroma or pixels.ndim == 2 else "4:2:0"
    Image.fromarray(pixels).save(file, "JPEG", qtables=[table], subsampling=subsampling, optimize=True)
    return Jpeg(zlib.compress(file.getvalue()), shape_of(pixels))


def decode(image: Jpeg) -> np.ndarray:
    data = np.frombuffer(zlib.decompress(image.deflated), np.uint8)
    pixels = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("a colour layer does not decode")
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)


def cut_patches(
    pixels: np.ndarray,
    cells: np.ndarray,
    paper: np.ndarray,
    *,
    side: int,
    scale: int,
    step: int,
    inset: int = 0,
    full_chroma: bool = False,
) -> Patches | None:
    """Code the parts of `pixels` that lie in `cells`, and leave the rest blank.

    A cell is `side` of these pixels, and each of them is `scale` of the source's. `paper` has a colour for
    each cell. It surrounds the windows, because viewers blend in a little of what lies just outside.
    Where that would show as a hairline across ink, the windows stop `inset` source pixels short of the cells.
    """
    if not cells.any():
        return None
    rim = cv2.dilate(cells, square(1))
    x, y, width, height = cv2.boundingRect(rim)
    within = np.s_[y : y + height, x : x + width]
    crop = pixels[y * side : (y + height) * side, x * side : (x + width) * side]
    blank = flat(median_colour(paper[rim > 0]), (height, width))
    cv2.copyTo(paper[within], rim[within], blank)
    canvas = np.ascontiguousarray(enlarge(blank, side, shape_of(crop)))
    cv2.copyTo(crop, enlarge(cells[within], side, shape_of(crop)), canvas)
    unit = side * scale
    box = (x * unit, y * unit, x * unit + crop.shape[1] * scale, y * unit + crop.shape[0] * scale)
    return Patches(encode(canvas, step, full_chroma=full_chroma), box, _windows(cells, unit, inset))


def _windows(cells: np.ndarray, unit: int, inset: int) -> tuple[Box, ...]:
    """Return boxes that cover `cells`, of side `unit`, less a rim of `inset` around each area."""
    parts = cv2.erode(cells.repeat(3, axis=0).repeat(3, axis=1), square(1)) if inset else cells
    starts = (0, inset, unit - inset) if inset else (0,)

    def position(index: int) -> int:
        return index // len(starts) * unit + starts[index % len(starts)]

    return tuple((position(a), position(b), position(c), position(d)) for a, b, c, d in _rectangles(parts))


def _rectangles(cells: np.ndarray) -> list[Box]:
    """Cover the cells with boxes: the runs of each row, joined to equal runs below."""
    boxes: list[Box] = []
    tops: dict[tuple[int, int], int] = {}
    padded = np.pad(cells.astype(np.int8), 1)
    for y in np.flatnonzero(np.diff(padded, axis=0).any(axis=1)).tolist():
        ends = np.flatnonzero(np.diff(padded[y + 1])).tolist()
        runs = set(zip(ends[::2], ends[1::2], strict=True))
        for left, right in sorted(tops.keys() - runs):
            boxes.append((left, tops.pop((left, right)), right, y))
        tops |= dict.fromkeys(runs - tops.keys(), y)
    return boxes
