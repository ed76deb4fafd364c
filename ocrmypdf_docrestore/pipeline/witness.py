"""The guard's reader for one page, which does not read again what the host has read."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ocrmypdf_docrestore.guard import Reader, Reading, parse_hocr


@dataclass(frozen=True)
class Witness:
    reader: Reader
    hosts: tuple[Path, Path] | None = None
    """The image that the host read for this page, and its hOCR."""

    def read(self, grey: np.ndarray, dpi: float, like: Reading | None = None) -> Reading:
        """As `Reader.read`. For a first reading the host's own serves, if it saw these very pixels."""
        return self.reader.read(grey, dpi, like, known=None if like else self._hosts_reading(grey))

    def _hosts_reading(self, grey: np.ndarray) -> Reading | None:
        if not self.hosts or (seen := cv2.imread(str(self.hosts[0]), cv2.IMREAD_ANYCOLOR)) is None:
            return None
        seen = seen if seen.ndim == 2 else cv2.cvtColor(seen, cv2.COLOR_BGR2GRAY)
        for turns in range(4):
            if np.array_equal(np.rot90(grey, turns), seen):
                reading = parse_hocr(self.hosts[1].read_bytes(), grey.shape, turns)
                return reading if reading.words else None
        return None
