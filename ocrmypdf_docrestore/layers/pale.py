"""Find lines that are too pale for the comparison to miss them at any one place, such as ruling."""

import cv2
import numpy as np

from ocrmypdf_docrestore.layers.arrays import blur, luma
from ocrmypdf_docrestore.layers.fidelity import DETAIL_BAND

# Levels of fine detail. A line 5 levels deep leaves about this much.
FAINTEST = 1.5
# A line must also stand clear of the grain by this many standard deviations.
GRAIN_SIGMAS = 1.5
# Inches. Grain, fibres and letters that show through hang together over less than this.
SHORTEST = 0.5


def pale_lines(bare: np.ndarray, halo: np.ndarray, dpi: float) -> np.ndarray:
    """0/1 on `bare`, a grid of `dpi` from which the ink and its `halo` have been taken."""
    grey = luma(bare).astype(np.float32)
    detail = blur(grey, DETAIL_BAND[1]) - blur(grey, DETAIL_BAND[0])
    sample = np.abs(detail[::5, ::5][halo[::5, ::5] == 0])
    # A normal variable's deviation from its lowest quarter, since ruling reaches half of the pixels.
    grain = float(np.percentile(sample, 25)) / 0.32 if sample.size else 0.0
    dark = (detail > max(FAINTEST, GRAIN_SIGMAS * grain)).view(np.uint8) & ~halo
    _, labels, stats, _ = cv2.connectedComponentsWithStats(dark)
    long = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) >= SHORTEST * dpi
    return dark & long.view(np.uint8)[np.asarray(labels, np.int32)]
