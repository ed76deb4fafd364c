"""Find the pale, straight lines of tables and ruled paper.

JPEG pays for such a line in every block that it crosses, and the ink's stencil would draw it too dark. In a
stencil of its own it costs a few bytes an inch.
"""

import cv2
import numpy as np

from ocrmypdf_docrestore.layers.ink import at_stencil_size
from ocrmypdf_docrestore.layers.smoothing import THRESHOLD, smoothed

HALF_WIDTH = 0.015
"""Inches. A rule is darker than what lies this far off on both sides."""
FAINTEST, DARKEST_SHARE = 10, 0.65
"""A pale rule has this mean darkness out of 255, and at most this share of the darkness of the page's ink."""
LEAST_GAP, WIDEST_CROSSING, AVERAGED, SHORTEST = 0.02, 0.06, 0.15, 1.0
"""Inches along a rule: a gap that stays open, a stroke that crosses it, the stretch over which its tone is
averaged, and its least length. A shorter line is often a stroke that shows through from the back."""
CLEAR_SHARE = 0.65
"""Its sides lack this share of its darkness, which those of a row of dots in a printed tint do not."""
EVEN_SHARE = 0.8
"""Along this share of its length, a rule is neither broken nor crossed."""


def trace_rules(darkness: np.ndarray, ink_level: float, dpi: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the 0/1 stencil of the pale rules, and `darkness` as it would be without them."""
    level = _level_rules(darkness, ink_level, dpi)
    upright = _level_rules(cv2.transpose(darkness), ink_level, dpi)
    tone, field = (cv2.max(one, cv2.transpose(other)) for one, other in zip(level, upright, strict=True))
    field = at_stencil_size(field, dpi, cv2.INTER_LINEAR)
    rules = (field > THRESHOLD).view(np.uint8)
    if not cv2.hasNonZero(rules):
        return rules, darkness
    return smoothed(rules, field), 255 - cv2.divide(255 - darkness, 255 - tone, scale=255)


def _level_rules(darkness: np.ndarray, ink_level: float, dpi: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the darkness of the rules that run along rows, and a field that is 255 along their middles."""
    tone, field = np.zeros_like(darkness), np.zeros_like(darkness)
    reach = max(round(HALF_WIDTH * dpi), 2)
    across = np.ones((2 * reach + 1, 1), np.uint8)

    def along(inches: float) -> tuple[int, int]:
        return round(inches * dpi) | 1, 1

    near = cv2.blur(darkness, along(LEAST_GAP))
    unbroken = cv2.morphologyEx(near, cv2.MORPH_OPEN, np.ones(along(WIDEST_CROSSING)[::-1], np.uint8))
    mean = cv2.blur(cv2.min(near, cv2.add(unbroken, unbroken)), along(AVERAGED))
    ridge = cv2.morphologyEx(mean, cv2.MORPH_TOPHAT, across)
    peak = cv2.dilate(mean, across)
    middle = (ridge >= FAINTEST // 2) & (ridge > peak // 2)
    middle &= unbroken > mean // 4
    _, labels, stats, _ = cv2.connectedComponentsWithStats(middle.view(np.uint8))
    for label in np.flatnonzero(stats[1:, cv2.CC_STAT_WIDTH] >= SHORTEST * dpi) + 1:
        x, y, width, height, _ = stats[label]
        box = np.s_[max(y - reach, 0) : y + height + reach, x : x + width]
        own = labels[box] == label
        depth = ridge[box][own].mean()
        if (
            depth > DARKEST_SHARE * ink_level
            or depth < max(FAINTEST, CLEAR_SHARE * (mean[box][own].mean() - FAINTEST))
            or not _is_even(darkness[box], mean[box], own, across)
        ):
            continue
        zone = cv2.dilate(own.view(np.uint8), across[2:])
        cv2.copyTo(ridge[box], zone, tone[box])
        cv2.copyTo(cv2.divide(ridge[box], cv2.dilate(ridge[box], across), scale=255), zone, field[box])
    return tone, field


def _is_even(darkness: np.ndarray, mean: np.ndarray, own: np.ndarray, across: np.ndarray) -> bool:
    """Tell whether most of a line is there, and is thin. The tops or the feet of a row of letters are not."""
    ridge = cv2.morphologyEx(darkness, cv2.MORPH_TOPHAT, across)
    beside = cv2.dilate(darkness - ridge, across)
    expected = (mean * own).max(axis=0).astype(int)
    even = ((ridge * own).max(axis=0) >= (expected - FAINTEST) / 3) & (
        (beside * own).max(axis=0) < expected + FAINTEST
    )
    return bool(even.mean() >= EVEN_SHARE)
