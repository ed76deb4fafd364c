"""Cut the regions that keep their own pixels out of a page."""

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.boxes import Box, boxes_of, scaled, window
from ocrmypdf_docrestore.imaging.resampling import enlarge, reduce, shape_of, square
from ocrmypdf_docrestore.layers import jpeg
from ocrmypdf_docrestore.layers.arrays import flat, median_colour
from ocrmypdf_docrestore.layers.model import Patches, Raster
from ocrmypdf_docrestore.layers.scan import CELL, Scan


def marks_patches(image: Raster, cells: np.ndarray | None, factor: int) -> Patches:
    """Lay an image of the grid over the page, in these `cells` or else everywhere."""
    box = 0, 0, image.shape[1] * factor, image.shape[0] * factor
    if cells is None:
        return Patches(image, box, (box,))
    return Patches(image, box, tuple(scaled(one, CELL * factor) for one in _rectangles(cells)))


def jpeg_patches(scan: Scan, cells: np.ndarray, paper: np.ndarray, step: int) -> list[Patches]:
    """Code the parts of the page that lie in `cells` as one JPEG, which is blank elsewhere.

    `paper` has a colour for each cell. The windows stop a grid pixel short of the cells, because viewers
    blend in a little of what lies just outside.
    """
    if not cells.any():
        return []
    scale = scan.factor // 2 if scan.factor % 2 == 0 else 1  # no finer than twice the grid
    unit, (x, y, width, height) = CELL * scan.factor, cv2.boundingRect(cells)
    crop = reduce(scan.pixels[window(scaled((x, y, x + width, y + height), unit))], scale)
    blocks = -(-crop.shape[0] // jpeg.BLOCK), -(-crop.shape[1] // jpeg.BLOCK)
    detailed = enlarge(cells[y : y + height, x : x + width], scan.factor // scale, blocks)
    image = jpeg.encode(crop, step, plain=flat(median_colour(paper[cells > 0]), blocks), detailed=detailed)
    box = x * unit, y * unit, x * unit + image.shape[1] * scale, y * unit + image.shape[0] * scale
    return [Patches(image, box, _windows(cells, unit, scan.factor))]


def exact_patches(scan: Scan, cells: np.ndarray) -> list[Patches]:
    """Keep the box around each connected area of `cells` without loss."""
    patches = []
    for area in boxes_of(cells):
        left, top, *_ = box = scaled(area, CELL * scan.factor)
        rows, columns = shape_of(crop := scan.pixels[window(box)])
        box = left, top, left + columns, top + rows
        patches.append(Patches(jpeg.exactly(crop), box, (box,)))
    return patches


def _windows(cells: np.ndarray, unit: int, inset: int) -> tuple[Box, ...]:
    """Return boxes that cover `cells`, of side `unit`, less a rim of `inset` around each area."""
    parts = cv2.erode(cells.repeat(3, axis=0).repeat(3, axis=1), square(1))
    starts = (0, inset, unit - inset)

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
