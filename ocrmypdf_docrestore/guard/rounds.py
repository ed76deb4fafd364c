"""Ask the gate about one page again and again, as it is mended, without searching what has not changed."""

from collections.abc import Callable

import cv2
import numpy as np

from ocrmypdf_docrestore.guard.gate import EVERYWHERE, Fault
from ocrmypdf_docrestore.imaging.boxes import mask_of, scaled
from ocrmypdf_docrestore.imaging.resampling import square, touching

CELL, SURROUNDINGS = 16, 5
"""Changes are noted in cells of these pixels. A mark is judged by what lies within these cells of it."""


class Rounds:
    """A check, from a picture and the mask of what to watch to the picture's faults, with a memory.

    A place that has passed, and whose pixels and surroundings are still the same, has passed as it is stored.
    """

    def __init__(self, check: Callable[[np.ndarray, np.ndarray], list[Fault]]) -> None:
        self._check = check
        self._last: tuple[np.ndarray, list[Fault]] | None = None

    def faults_of(self, picture: np.ndarray) -> list[Fault]:
        """Check the picture where it differs from the last one, and where that failed."""
        watched: np.ndarray = EVERYWHERE
        if self._last and self._last[0].shape == picture.shape:
            changed = touching(cv2.absdiff(picture, self._last[0]), CELL)
            changed = changed if changed.ndim == 2 else changed.max(axis=2)
            failed = mask_of((scaled(fault.box, 1 / CELL) for fault in self._last[1]), changed.shape)
            watched = cv2.dilate(changed | failed, square(SURROUNDINGS))
        self._last = picture, self._check(picture, watched)
        return list(self._last[1])
