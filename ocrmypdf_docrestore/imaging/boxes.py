"""Rectangles of pixels, and the clusters that they bound."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

Box = tuple[int, int, int, int]
"""Left, top, right and bottom in pixels. Right and bottom lie outside the box."""


def window(box: Box) -> tuple[slice, slice]:
    """Return the index that cuts `box` out of an image. What lies beyond the image is left out."""
    left, top, right, bottom = (max(edge, 0) for edge in box)
    return slice(top, bottom), slice(left, right)


def padded(box: Box, margin: int) -> Box:
    """Return `box` with `margin` more pixels on every side."""
    left, top, right, bottom = box
    return left - margin, top - margin, right + margin, bottom + margin


def scaled(box: tuple[float, ...], across: float, down: float | None = None) -> Box:
    """Return the smallest box that holds `box` in an image that is resized by these factors."""
    left, top, right, bottom = box
    down = across if down is None else down
    return int(left * across), int(top * down), math.ceil(right * across), math.ceil(bottom * down)


def union(boxes: Iterable[Box]) -> Box:
    """Return the smallest box that holds all of `boxes`, of which there must be at least one."""
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def mask_of(boxes: Iterable[Box], shape: tuple[int, ...]) -> np.ndarray:
    """Return a uint8 mask of `shape` that is 1 inside the boxes."""
    mask = np.zeros(shape[:2], np.uint8)
    for box in boxes:
        mask[window(box)] = 1
    return mask


def polygon(corners: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Return a uint8 mask of `shape` that is 1 inside the polygon whose corners are these (x, y)."""
    sixteenths = np.round(16 * corners.clip(-3e4, 3e4)).astype(np.int32)
    return cv2.fillPoly(np.zeros(shape[:2], np.uint8), [sixteenths], 1, shift=4)


def boxes_of(mask: np.ndarray) -> list[Box]:
    """Return the bounding box of each 8-connected part of a uint8 mask."""
    parts = cv2.connectedComponentsWithStats(mask)[2][1:].tolist()
    return [(x, y, x + width, y + height) for x, y, width, height, _ in parts]


def heavy_clusters(weights: np.ndarray, link: np.ndarray) -> np.ndarray:
    """Return a uint8 mask of the positive weights that lie in a cluster whose weights add up to 1 or more.

    Elements are of one cluster if they touch once they are grown by the structuring element `link`.
    """
    some = np.ascontiguousarray(weights > 0).view(np.uint8)
    places = np.flatnonzero(some.view(bool))
    own = weights.ravel()[places]
    if own.sum(dtype=np.float64) < 1:
        return np.zeros_like(some)
    labels = np.asarray(cv2.connectedComponents(cv2.dilate(some, link))[1], np.int32).ravel()[places]
    some.ravel()[places] = (np.bincount(labels, own) >= 1)[labels]
    return some
