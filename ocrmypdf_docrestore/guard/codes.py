"""Check that barcodes and two-dimensional codes still decode, with a real decoder.

A code at the limit of its resolution decodes or not by chance. So each is tried at several sizes, and must
decode about as often as it did.
"""

from dataclasses import dataclass, field
from hashlib import sha256

import cv2
import numpy as np
import zxingcpp

from ocrmypdf_docrestore.imaging.boxes import Box, padded, scaled, window
from ocrmypdf_docrestore.imaging.resampling import as_grey

SIZES = (0.5, 2 / 3, 0.8, 1.0, 1.02, 1.25, 4 / 3, 1.5, 2.0, 3.0)
"""A code is tried at these magnifications."""
USUAL_SIZES, KEPT_SHARE = {1.0, 4 / 3, 2.0}, 0.8
"""It must decode at each of these at which it did, and in all at this share as many sizes as it did."""
SMALL_CODE = 260
"""A code longer than these pixels that fails at some size is damaged, and not too fine for its scan."""
MARGIN = 6
"""The decoder gives the middles of a code's outermost modules, which reach these pixels further."""
SEARCH_DPI = 400
"""A page with less resolution is also searched at twice its size, where the decoder finds smaller codes."""
QUIET_ZONE, BLOCK = 0.15, 24
"""Inches around a code are cut out with it, in whole blocks of the decoder's threshold at most sizes."""


@dataclass(frozen=True)
class Code:
    """A code on a page."""

    box: Box
    crop: Box
    """The box with its surroundings."""
    content: bytes
    sizes: tuple[float, ...]
    """The magnifications at which its crop decodes."""
    _tried: dict[bytes, set[float]] = field(default_factory=dict, compare=False, repr=False)
    """The same for other crops, by their digest. Mending a page elsewhere leaves the crop as it was."""

    @property
    def is_delicate(self) -> bool:
        """Whether it is so small that some sizes fail, and a viewer's resampling may decide it."""
        left, top, right, bottom = self.box
        return len(self.sizes) < len(SIZES) and max(right - left, bottom - top) < SMALL_CODE

    def is_kept(self, page: np.ndarray, resampled: bool) -> bool:
        """Tell whether another picture of the page gives its content as readily."""
        if (key := sha256(page[window(self.crop)].tobytes()).digest()) not in self._tried:
            self._tried[key] = {size for size in SIZES if _decodes(page, self.crop, size, self.content)}
        kept = self._tried[key]
        if resampled:
            return len(self.sizes) - len(kept) <= max(len(self.sizes) / 2, 1)
        return len(kept) >= KEPT_SHARE * len(self.sizes) and kept >= {*self.sizes} & USUAL_SIZES


def find_codes(page: np.ndarray, dpi: float) -> list[Code]:
    """Return the codes that decode on a grey or RGB page."""
    grey, codes = as_grey(page), list[Code]()
    for size in (1, 2) if dpi < SEARCH_DPI else (1,):
        for found in zxingcpp.read_barcodes(_magnified(grey, size), try_downscale=size == 1):
            place = found.position
            corners = place.top_left, place.top_right, place.bottom_right, place.bottom_left
            x, y, width, height = cv2.boundingRect(np.array([(one.x, one.y) for one in corners], np.int32))
            box = padded(scaled((x, y, x + width, y + height), 1 / size), MARGIN)
            if not any(code.content == found.bytes and _overlap(code.box, box) for code in codes):
                crop = scaled(scaled(padded(box, round(QUIET_ZONE * dpi)), 1 / BLOCK), BLOCK)
                sizes = tuple(one for one in SIZES if _decodes(grey, crop, one, found.bytes))
                codes.append(Code(box, crop, found.bytes, sizes))
    return codes


def _decodes(page: np.ndarray, crop: Box, size: float, content: bytes) -> bool:
    pixels = _magnified(np.ascontiguousarray(as_grey(page[window(crop)])), size)
    return any(found.bytes == content for found in zxingcpp.read_barcodes(pixels))


def _magnified(grey: np.ndarray, size: float) -> np.ndarray:
    return cv2.resize(
        grey, None, fx=size, fy=size, interpolation=cv2.INTER_AREA if size < 1 else cv2.INTER_LINEAR
    )


def _overlap(one: Box, other: Box) -> bool:
    return max(one[0], other[0]) < min(one[2], other[2]) and max(one[1], other[1]) < min(one[3], other[3])
