"""Mend a part of a flattened page from its photo."""

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.boxes import Box, mask_of, padded, scaled, window
from ocrmypdf_docrestore.imaging.paper import fill_in
from ocrmypdf_docrestore.imaging.resampling import (
    as_grey,
    blur,
    enlarge,
    per_channel,
    reduce,
    sampled,
    shape_of,
    size_of,
    square,
    stretch,
)

MARGIN = 0.1
"""Inches around a box that are mended with it, and over which the patch fades into the page."""
SAME_GAIN = 0.05
"""Two places whose brightness was raised by factors this close were treated as one."""
BRIGHTEST = 248
"""A patch's paper is held below white, or its faint marks would be clipped away."""


def in_plain_light(
    photo: np.ndarray, page: np.ndarray, grid: np.ndarray, dpi: float, boxes: list[Box]
) -> np.ndarray:
    """Return `page` with the photo's own pixels in `boxes`, brightened only as their surroundings were.

    `grid` is the page's backward map into the photo. What lies beyond the photo stays blank.
    """
    shape, cell = shape_of(page), max(round(MARGIN * dpi), 1)
    own = sampled(photo, grid, size_of(page))
    mended = cv2.dilate(mask_of(boxes, shape) | _bleached_areas(own, page, boxes, cell), square(cell))
    lit, unlit = (blur(fill_in(image, 1 - mended, cell).astype(np.float32), 2) for image in (page, own))
    gain = stretch(np.minimum(lit, BRIGHTEST) / np.maximum(unlit, 1), shape)
    patch = cv2.multiply(own, gain, dtype=cv2.CV_8U).astype(np.float32)
    is_seen = sampled(np.pad(np.ones_like(as_grey(photo[2:, 2:])), 1), grid, size_of(page))
    weight = per_channel(cv2.blur(mended.astype(np.float32), (cell, cell)) * is_seen, own)
    return (page + weight * (patch - page) + 0.5).astype(np.uint8)


def _bleached_areas(own: np.ndarray, page: np.ndarray, boxes: list[Box], cell: int) -> np.ndarray:
    """Return a mask of each evenly brightened area that a box touches, unless it reaches the page's border.

    A panel that was taken for a shadow is missed only along its edge. A real shadow comes from outside.
    """
    lit, unlit = (np.log1p(reduce(as_grey(image), cell).astype(np.float32)) for image in (page, own))
    gain, areas = lit - unlit, np.zeros(lit.shape, np.uint8)
    for box in boxes:
        near = window(padded(scaled(box, 1 / cell), 1))
        same = (np.abs(gain - gain[near].max()) < SAME_GAIN).view(np.uint8)
        labels = cv2.connectedComponents(same)[1]
        area = labels == labels[near].flat[gain[near].argmax()]
        if area.sum() == area[1:-1, 1:-1].sum():
            areas |= area
    return enlarge(areas, cell, shape_of(page))
