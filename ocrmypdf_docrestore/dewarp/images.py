"""Small image operations that several steps share."""

import cv2
import numpy as np


def size_of(image: np.ndarray) -> tuple[int, int]:
    return image.shape[1], image.shape[0]


def scaled_size(size: tuple[float, float], long_side: float) -> tuple[int, int]:
    width, height = (max(round(side * long_side / max(size)), 1) for side in size)
    return width, height


def shrunk(image: np.ndarray, long_side: float) -> np.ndarray:
    """The image at no more than this size. Halving first is several times faster than one area resize."""
    size = scaled_size(size_of(image), min(long_side, max(size_of(image))))
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def as_grey(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def as_rgb(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)


def box(width: float, height: float | None = None) -> np.ndarray:
    """A rectangular structuring element with odd sides."""
    return np.ones((int(height or width) | 1, int(width) | 1), np.uint8)


def closed(image: np.ndarray, width: float, height: float | None = None) -> np.ndarray:
    """The image with every dark mark smaller than this filled in."""
    return cv2.morphologyEx(image, cv2.MORPH_CLOSE, box(width, height))


def whiten(image: np.ndarray, where: np.ndarray) -> None:
    """Paint the image white wherever a smaller mask of zeros and ones is set."""
    if where.any():
        mask = cv2.resize(where.astype(np.uint8) * 255, size_of(image))
        cv2.bitwise_or(image, (255, 255, 255), dst=image, mask=mask)  # type: ignore[call-overload]
