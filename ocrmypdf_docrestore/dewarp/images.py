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


def enlarged_mask(mask: np.ndarray, image: np.ndarray) -> np.ndarray:
    """A small mask of zeros and ones, at the image's size and with smooth edges."""
    return cv2.resize(mask.astype(np.uint8), size_of(image))


def whiten(image: np.ndarray, where: np.ndarray) -> None:
    """Paint the image white wherever a smaller mask is set."""
    if where.any():
        cv2.copyTo(np.full_like(image, 255), enlarged_mask(where, image), image)
