"""Find what is too faint for the stencil and too fine for the paper layer: pencil, ruling, highlighter."""

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.boxes import heavy_clusters
from ocrmypdf_docrestore.imaging.resampling import (
    as_grey,
    blur,
    enlarge,
    reduce,
    shape_of,
    square,
    stretch,
    touching,
)

DETAIL_BAND = (0.7, 3.0)
"""Grid pixels. Fine detail is what lies between these two blurs."""
FAINTEST_LINE, LINE_SIGMAS, SHORTEST_LINE = 1.5, 1.5, 0.5
"""A line has this many levels of detail, as one 5 levels deep does, stands this many standard deviations
clear of the grain, and is this many inches long. Fibres and show-through hang together over less."""
FAINTEST_BLOT, BLOT_SIGMAS, ROUGHEST_GRAIN = 5.0, 4.0, 4.0
"""A shorter mark needs more, as pencil 15 levels deep has. Grain counts as no rougher than the last."""
LEAST_BLOT = 14
"""A lone blot is dust until its pixels add up to this many times the least detail that counts."""
BOLD_BAND, FAINTEST_BOLD = (0.012, 0.05), 1.8
"""Inches of blur between which bold print and a watermark's edge show, and the levels that 7 deep leave."""
BROAD = 4
"""Tints are looked for on the grid reduced by this, at about 40 dpi."""
FAINTEST_TONE, FAINTEST_HUE = 9, 5
"""Levels by which a tint differs from the paper. The palest highlighter differs by 7 in hue."""


def faint_marks(bare: np.ndarray, halo: np.ndarray, paper: np.ndarray, dpi: float) -> np.ndarray:
    """Return a mask of the marks on `bare`, a grid of `dpi` without the ink and its `halo`.

    `paper`, of any size, is what the paper layer shows.
    """
    grey = as_grey(bare).astype(np.float32)
    detail = blur(grey, DETAIL_BAND[1]) - blur(grey, DETAIL_BAND[0])
    grain = _grain(detail[::5, ::5][halo[::5, ::5] == 0])
    least = max(FAINTEST_BLOT, BLOT_SIGMAS * min(grain, ROUGHEST_GRAIN))
    strength = np.abs(detail) * (1 - halo)
    blots = heavy_clusters(strength * (strength > least) / (least * LEAST_BLOT), square(1))
    lines = _long_parts((detail > max(FAINTEST_LINE, LINE_SIGMAS * grain)).view(np.uint8) & ~halo, dpi)
    bold = enlarge(_bold_marks(reduce(bare, 2), touching(halo, 2), dpi / 2), 2, shape_of(bare))
    return blots | lines | bold | enlarge(_tints(bare, paper), BROAD, shape_of(bare))


def _bold_marks(bare: np.ndarray, halo: np.ndarray, dpi: float) -> np.ndarray:
    """Grain averages out over a wide stroke, which can therefore be read when it is far paler."""
    grey = as_grey(bare).astype(np.float32)
    strength = np.abs(blur(grey, BOLD_BAND[1] * dpi) - blur(grey, BOLD_BAND[0] * dpi))
    least = max(FAINTEST_BOLD, BLOT_SIGMAS * _grain(strength))
    rim = round(2 * BOLD_BAND[1] * dpi)  # scanners leave a haze around ink, and a shadow along the edge
    hazy = np.pad(halo[rim:-rim, rim:-rim], rim, constant_values=1) if min(halo.shape) > 2 * rim > 0 else halo
    strength *= 1 - cv2.dilate(hazy, square(BOLD_BAND[1] * dpi))
    return heavy_clusters(strength * (strength > least) / (least * LEAST_BLOT), square(1))


def _grain(detail: np.ndarray) -> float:
    """Estimate a normal variable's deviation from its lowest quarter, as ruling can reach half the pixels."""
    return float(np.percentile(np.abs(detail), 25)) / 0.32 if detail.size else 0.0


def _long_parts(mask: np.ndarray, dpi: float) -> np.ndarray:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    long = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) >= SHORTEST_LINE * dpi
    return mask & long.view(np.uint8)[np.asarray(labels, np.int32)]


def _tints(bare: np.ndarray, paper: np.ndarray) -> np.ndarray:
    seen = reduce(bare, BROAD).astype(np.float32)
    difference = blur(seen - stretch(paper, shape_of(seen)), 0.8)
    tinted = np.abs(as_grey(difference)) > FAINTEST_TONE
    if bare.ndim == 3:
        _, red, blue = cv2.split(cv2.cvtColor(difference, cv2.COLOR_RGB2YCrCb))
        tinted |= cv2.magnitude(red - 0.5, blue - 0.5) > FAINTEST_HUE
    return tinted.view(np.uint8)
