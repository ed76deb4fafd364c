"""Find pale print that has been smeared, so that a 3 could be read as an 8.

The test of shapes needs dark print, and the search for marks is content if a stroke is still there. Here the
fine detail of pale print must stay, in whichever channel it shows. Both pictures have about 133 dpi.
"""

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.boxes import heavy_clusters
from ocrmypdf_docrestore.imaging.resampling import as_grey, blur, reduce, square, touching

POOLING = 0.8
"""Detail is averaged over these cells of blur."""
STROKE, SMOOTHING = 5, 0.7
"""Detail is what a median of these pixels takes away, which leaves edges. This blur takes off its noise."""
DARK_PRINT = 60
"""Beside a step of these grey levels, the other questions apply."""
FAINTEST, GRAIN_DEVIATIONS = 3.5, 4
"""Print has this root mean square of detail in levels, and this many times that of the smoother paper."""
RINGING_REACH, RINGING_DEVIATIONS, RINGING_PERCENTILE = 3, 4.5, 60
"""Within these cells of dark print, JPEG and sharpening leave specks. There it has this many times the detail
of the cell at this percentile."""
LEAST_TURNING = 0.5
"""Its strokes run in several directions. A straight line has 0 of this measure, and a point has 1."""
KEPT_SHARE, LEAST_CELLS = 0.7, 8
"""It must keep this share of its detail. A fault has this many cells, as a small digit does."""


def smeared_print(before: np.ndarray, after: np.ndarray, cell: int, slack: float) -> np.ndarray:
    """Return a mask of the cells with pale print whose detail `after` lacks."""
    steps = cv2.max(
        *(cv2.morphologyEx(as_grey(one), cv2.MORPH_GRADIENT, square(1)) for one in (before, after))
    )
    pale = (cv2.dilate(steps, square(1)) < DARK_PRINT).view(np.uint8)
    if before.ndim != after.ndim:
        before, after = as_grey(before), as_grey(after)
    planes = zip(cv2.split(before), cv2.split(after), strict=True)
    found = np.any([_smeared(old, new, pale, cell, slack) for old, new in planes], axis=0)
    return heavy_clusters(found / np.float32(slack * LEAST_CELLS), square(1))


def _smeared(before: np.ndarray, after: np.ndarray, pale: np.ndarray, cell: int, slack: float) -> np.ndarray:
    def detail(plane: np.ndarray, mask: np.ndarray | None = pale) -> np.ndarray:
        return cv2.subtract(plane, cv2.medianBlur(plane, STROKE), mask=mask, dtype=cv2.CV_32F)

    def mean(one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return blur(reduce(one * other, cell), POOLING)

    noisy = detail(before)
    old = blur(noisy, SMOOTHING)
    energy = mean(old, old)
    found = energy > slack**2 * max(FAINTEST**2, GRAIN_DEVIATIONS**2 * float(np.percentile(energy, 25)))
    beside = cv2.dilate(touching(1 - pale, cell), square(RINGING_REACH)) > 0
    if (found & beside).any():
        found &= ~beside | (
            energy > RINGING_DEVIATIONS**2 * np.percentile(energy[beside], RINGING_PERCENTILE)
        )
    if found.any():
        found &= mean(old, blur(detail(after), SMOOTHING)) < KEPT_SHARE / slack * energy
    if found.any():
        found &= mean(noisy - old, noisy - old) < energy  # The dots of a tint are finer than strokes.
        # A line that is pale only in parts is still a line, and so is one beside dark print.
        for strokes in old, blur(detail(before, None), SMOOTHING):
            across, down = (cv2.Sobel(strokes, -1, *order) for order in ((1, 0), (0, 1)))
            level, upright, slanted = mean(across, across), mean(down, down), mean(across, down)
            found &= 4 * (level * upright - slanted**2) > LEAST_TURNING * (level + upright) ** 2
    return found
