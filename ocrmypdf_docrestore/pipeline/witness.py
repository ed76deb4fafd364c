"""The guard's reader for one page, which does not read again what the host has read."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from ocrmypdf_docrestore.guard import Reader, Reading, parse_hocr

THUMBNAIL_DPI = 75
"""Words are still distinct at this resolution, while specks and the edges of strokes are not."""
SAME_PRINT = 0.7
"""The correlation of two thumbnails of one page. Those of different pages of one book reach about 0.4."""
SLACK = 2
"""Pixels of a thumbnail by which an image may reach beyond the host's, through rounding."""


@dataclass(frozen=True)
class Witness:
    reader: Reader
    hosts: tuple[Path, Path] | None = None
    """The image that the host read for this page, and its hOCR."""

    def read(self, grey: np.ndarray, dpi: float, like: Reading | None = None) -> Reading:
        """Read as `Reader.read` does. The host's serves as a first reading if it saw these very pixels."""
        return self.reader.read(grey, dpi, like, known=None if like else self._of_same_pixels(grey))

    def find_words(self, grey: np.ndarray, dpi: float) -> Reading:
        """Return a reading that tells what stands where, but is not to be compared with another.

        The host's serves wherever its image shows this print: cleaned, resampled, turned, in colour, or
        as one strip of the page.
        """
        return self.reader.read(grey, dpi, known=self._of_same_print(grey, dpi))

    def _of_same_pixels(self, grey: np.ndarray) -> Reading | None:
        if seen := self._seen():
            for turns in range(4):
                if np.array_equal(np.rot90(grey, turns), seen[0]):
                    return seen[2].turned_back(turns, grey.shape)
        return None

    def _of_same_print(self, grey: np.ndarray, dpi: float) -> Reading | None:
        if not (seen := self._seen()):
            return None
        image, image_dpi, reading = seen
        step = max(round(image_dpi / THUMBNAIL_DPI), 1)
        page = _thumbnail(image, 1 / step)
        for turns in range(4):
            height, width = np.rot90(grey, turns).shape
            for scale in dict.fromkeys(round(one, 3) for one in (image.shape[1] / width, image_dpi / dpi)):
                if min(height, width) * scale / step > 4 * SLACK and (
                    corner := _find(np.rot90(_thumbnail(grey, scale / step), turns), page)
                ):
                    left, top = (step * edge for edge in corner)
                    part = reading.within(
                        (left, top, left + round(width * scale), top + round(height * scale))
                    )
                    return part.scaled(1 / scale).turned_back(turns, grey.shape)
        return None

    def _seen(self) -> tuple[np.ndarray, float, Reading] | None:
        """Return the host's image in grey, its resolution and its reading, unless that has no words."""
        if not self.hosts or (image := cv2.imread(str(self.hosts[0]), cv2.IMREAD_ANYCOLOR)) is None:
            return None
        with Image.open(self.hosts[0]) as header:
            dpi = float(header.info.get("dpi", (300,))[0])
        reading = parse_hocr(self.hosts[1].read_bytes())
        grey = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        return (grey, dpi, reading) if reading.words else None


def _thumbnail(grey: np.ndarray, factor: float) -> np.ndarray:
    return cv2.resize(grey, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)


def _find(part: np.ndarray, page: np.ndarray) -> tuple[int, int] | None:
    """Return the left and top at which `page` shows `part`, if it does."""
    inner = np.ascontiguousarray(part[SLACK:-SLACK, SLACK:-SLACK])
    if inner.shape[0] > page.shape[0] or inner.shape[1] > page.shape[1] or inner.min() == inner.max():
        return None
    _, best, _, (left, top) = cv2.minMaxLoc(cv2.matchTemplate(page, inner, cv2.TM_CCOEFF_NORMED))
    return (left - SLACK, top - SLACK) if best >= SAME_PRINT else None
