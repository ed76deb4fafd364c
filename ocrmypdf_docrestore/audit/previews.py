"""Small pictures of what changed, for the HTML view."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import cv2
import numpy as np

if TYPE_CHECKING:  # the guard imports SciPy, which must not hold up the start of OCR
    from ocrmypdf_docrestore.guard import Box

LONG_SIDE = 900
"""Pixels of a whole page."""
CROPS = 6
"""Of each kind on a page."""
_REMOVED, _ADDED = (40, 40, 220), (220, 110, 0)  # red and blue, in OpenCV's order


@dataclass(frozen=True)
class Crop:
    before: bytes
    after: bytes
    changes: bytes
    caption: str = ""


@dataclass
class Preview:
    """WebP files. Each stage of a job fills in what it knows."""

    before: bytes = b""
    after: bytes = b""
    changes: bytes = b""
    glyphs: list[Crop] = field(default_factory=list)
    words: list[Crop] = field(default_factory=list)


def thumbnail(pixels: np.ndarray) -> bytes:
    """Of a grey or RGB page."""
    small = _shrunk(pixels)
    return _webp(small[..., ::-1] if small.ndim == 3 else small, 45)


def change_map(scan: np.ndarray, result: np.ndarray) -> bytes:
    """The page in pale grey, and red where pixels changed."""
    changed = _shrunk((scan ^ result) * 255).astype(np.float32)[..., None] * (5 / 255)
    pale = 255 - _shrunk(scan * 70)[..., None]
    return _webp((pale + (np.array(_REMOVED) - pale) * changed.clip(max=1)).astype(np.uint8), 30)


def crop(scan: np.ndarray, result: np.ndarray, box: "Box", caption: str = "") -> Crop:
    """Pixel for pixel, with a little of the surroundings; the browser magnifies it."""
    left, top, right, bottom = box
    window = np.s_[
        max(top - 3, 0) : min(bottom + 3, top + 200), max(left - 3, 0) : min(right + 3, left + 400)
    ]
    before, after = scan[window], result[window]
    marked = np.array([(255, 255, 255), _ADDED, _REMOVED, (190, 190, 190)], np.uint8)[2 * before + after]
    return Crop(_webp(255 - 255 * before, 101), _webp(255 - 255 * after, 101), _webp(marked, 101), caption)


def most_changed(scan: np.ndarray, result: np.ndarray, boxes: np.ndarray) -> list[Crop]:
    """Crops of the (left, top, right, bottom) glyphs in which the most pixels changed."""
    sums = cv2.integral(scan ^ result)
    left, top, right, bottom = boxes.T
    counts = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    shares = counts / (right - left + bottom - top + 20)
    worst = [index for index in np.argsort(-shares, kind="stable")[:CROPS] if counts[index]]
    return [crop(scan, result, tuple(boxes[index]), f"{counts[index]} pixels") for index in worst]


def _shrunk(pixels: np.ndarray) -> np.ndarray:
    scale = min(LONG_SIDE / max(pixels.shape[:2]), 1)
    size = [max(round(side * scale), 1) for side in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def _webp(pixels: np.ndarray, quality: int) -> bytes:
    """A quality above 100 is lossless."""
    return cv2.imencode(".webp", pixels, [cv2.IMWRITE_WEBP_QUALITY, quality])[1].tobytes()
