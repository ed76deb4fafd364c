"""Small image operations that several steps share."""

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.resampling import size_of


def box(width: float, height: float | None = None) -> np.ndarray:
    """A rectangular structuring element with odd sides."""
    return np.ones((int(height or width) | 1, int(width) | 1), np.uint8)


def closed(image: np.ndarray, width: float, height: float | None = None) -> np.ndarray:
    """The image with every dark mark smaller than this filled in."""
    return cv2.morphologyEx(image, cv2.MORPH_CLOSE, box(width, height))


def filled(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Interpolate a float RGB image where `known` is 0, from ever coarser averages of the rest."""
    pyramid: list[np.ndarray] = [cv2.merge([*(plane * known for plane in cv2.split(values)), known])]
    while max(pyramid[-1].shape[:2]) > 1:
        pyramid.append(cv2.pyrDown(pyramid[-1]))
    result = pyramid[-1] / np.maximum(pyramid[-1][..., 3:], 1e-9)
    for level in reversed(pyramid[:-1]):
        result = level + cv2.resize(result, size_of(level)) * cv2.merge([1 - level[..., 3]] * 4)
    return cv2.cvtColor(result, cv2.COLOR_RGBA2RGB)


def enlarged_mask(mask: np.ndarray, image: np.ndarray) -> np.ndarray:
    """A small mask of zeros and ones, at the image's size and with smooth edges."""
    return cv2.resize(mask.astype(np.uint8), size_of(image))


def whiten(image: np.ndarray, where: np.ndarray) -> None:
    """Paint the image white wherever a smaller mask is set."""
    if where.any():
        cv2.copyTo(np.full_like(image, 255), enlarged_mask(where, image), image)
