"""The guard's reader for one image, which does not read again what the host has read."""

from dataclasses import dataclass, field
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
    _found: dict[int, Reading] = field(default_factory=dict, repr=False)
    """The first reading, by the number of rows of the picture that it refers to."""

    def find_words(self, grey: np.ndarray, dpi: float, *, afresh: bool = False) -> Reading:
        """Return a reading that tells what stands where. Later pictures of the image share the first one's.

        Unless it is wanted `afresh`, the host's serves wherever its image shows this print: cleaned,
        resampled, turned, in colour, or as one strip of the page.
        """
        if not self._found:
            known = None if afresh else self._of_same_print(grey, dpi)
            self._found[len(grey)] = self.reader.read(grey, dpi, known=known)
        [(rows, reading)] = self._found.items()
        return reading.scaled(len(grey) / rows)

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
