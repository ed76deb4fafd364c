"""Small pictures of what changed, for the HTML view."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ocrmypdf_docrestore.guard import Difference
from ocrmypdf_docrestore.imaging.boxes import Box

LONG_SIDE = 900
"""Pixels along the longer side of a whole page."""
CROPS = 6
"""The most crops of each kind on a page."""
_REMOVED, _ADDED = (40, 40, 220), (220, 110, 0)  # red and blue, in OpenCV's order


@dataclass(frozen=True)
class Crop:
    before: bytes
    after: bytes
    changes: bytes
    caption: str = ""


@dataclass(frozen=True)
class Preview:
    """The pictures of one page, as WebP files. The last three show restoration, and may be empty."""

    before: bytes = b""
    after: bytes = b""
    changes: bytes = b""
    glyphs: Sequence[Crop] = ()
    words: Sequence[Crop] = ()


def of_restoration(
    scan: np.ndarray,
    proposed: np.ndarray,
    result: np.ndarray,
    glyphs: np.ndarray,
    words: Sequence[Difference],
) -> Preview:
    """Show what changed in the ink, and the `words` as they would have been. `glyphs` are boxes."""
    surest = sorted(words, key=lambda word: -word.confidence)[:CROPS]
    return Preview(
        changes=_change_map(scan, result),
        glyphs=_most_changed(scan, result, glyphs),
        words=[
            _crop(scan, proposed, word.box, f"read “{word.before}”, then “{word.after}”") for word in surest
        ],
    )


def thumbnail(pixels: np.ndarray) -> bytes:
    """Return a small WebP file of a grey or RGB page."""
    small = _shrunk(pixels)
    return _webp(small[..., ::-1] if small.ndim == 3 else small, 45)


def _change_map(scan: np.ndarray, result: np.ndarray) -> bytes:
    """Draw the page in pale grey, and red where pixels changed."""
    changed = _shrunk((scan ^ result) * 255).astype(np.float32)[..., None] * (5 / 255)
    pale = 255 - _shrunk(scan * 70)[..., None]
    return _webp((pale + (np.array(_REMOVED) - pale) * changed.clip(max=1)).astype(np.uint8), 30)


def _crop(scan: np.ndarray, result: np.ndarray, box: Box, caption: str = "") -> Crop:
    """Cut out the box pixel for pixel, with a little of the surroundings; the browser magnifies it."""
    left, top, right, bottom = box
    window = np.s_[
        max(top - 3, 0) : min(bottom + 3, top + 200), max(left - 3, 0) : min(right + 3, left + 400)
    ]
    before, after = scan[window], result[window]
    marked = np.array([(255, 255, 255), _ADDED, _REMOVED, (190, 190, 190)], np.uint8)[2 * before + after]
    return Crop(_webp(255 - 255 * before, 101), _webp(255 - 255 * after, 101), _webp(marked, 101), caption)


def _most_changed(scan: np.ndarray, result: np.ndarray, boxes: np.ndarray) -> list[Crop]:
    """Cut out the (left, top, right, bottom) glyphs in which the most pixels changed."""
    sums = cv2.integral(scan ^ result)
    left, top, right, bottom = boxes.T
    counts = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    shares = counts / (right - left + bottom - top + 20)
    worst = [index for index in np.argsort(-shares, kind="stable")[:CROPS] if counts[index]]
    return [_crop(scan, result, tuple(boxes[index]), f"{counts[index]} pixels") for index in worst]


def _shrunk(pixels: np.ndarray) -> np.ndarray:
    scale = min(LONG_SIDE / max(pixels.shape[:2]), 1)
    size = [max(round(side * scale), 1) for side in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def _webp(pixels: np.ndarray, quality: int) -> bytes:
    """A quality above 100 is lossless."""
    return cv2.imencode(".webp", pixels, [cv2.IMWRITE_WEBP_QUALITY, quality])[1].tobytes()
