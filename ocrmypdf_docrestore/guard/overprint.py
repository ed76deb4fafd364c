"""Find print that has merged with other ink that crosses it: a stamp, a signature, a correction in pen.

The other questions measure ink against the paper, beside which both inks are simply dark. These ask whether
the two can still be told apart. Both pictures have about 200 dpi, and are in the same light.
"""

import functools

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.boxes import heavy_clusters
from ocrmypdf_docrestore.imaging.resampling import as_grey, blur, lightest, square

INK_SHARE, PAPER_PERCENTILE = 0.7, 90
"""Ink leaves less than this share of the light of the paper, which is at this percentile of the page."""
SMOOTHING, SOFTNESS = 0.6, 1.1
"""Pixels of blur take off the noise, and make the middle of a traced stroke darker, as a lens does."""
REACH = 5
"""Pixels. No stroke of print under other ink is more than twice as wide."""
FAINTEST, FAINTEST_SHARE, KEPT_SHARE = 14, 0.2, 0.6
"""Such a stroke counts from these levels and this share of the ink's light. It must keep the last share."""
MOTTLES, MOTTLED = 3, 49
"""It is also this many times deeper than the mean in a square of these pixels, which a black cloth fills."""
NARROW, UNEVEN, UNEVEN_PERCENTILE, MOST_UNEVEN = 2, 3, 90, 70
"""Ink that eroding by these pixels more takes away is as narrow as print, which can vary by itself.
A stroke in it is this many times deeper than this percentile of such ink, or as deep as the last."""
PAPER_CELL, LEAST_INK = 4, 60
"""Ink has a hue from these levels below its paper, which is the lightest within three cells of this side."""
WRONG_HUE, SMEAR, DULLER = 22, 0.45, 0.5
"""Two inks differ in hue by these levels, and by this share of the paper's hue, which JPEG smears into them.
One is also this much less saturated, since a stencil deepens any colour a little."""
RULES, NEUTRAL = ((1, 101), (101, 1)), 0.12
"""Ink that runs this far, and is drawn with less saturation, is a rule without a scanner's fringes."""
NOISE, NOISE_PERCENTILE, MOST_NOISE = 5, 70, 36
"""A camera's noise raises those levels to this many times the error at this percentile, up to the last."""
LEAST_STROKE, LEAST_HUE = 12, 20
"""A fault has this many pixels at the limit, or fewer beyond it."""


def merged_print(before: np.ndarray, after: np.ndarray, slack: float) -> np.ndarray:
    """Return a mask of the places in which `after` shows one ink for two."""
    grey = cv2.max(as_grey(before), as_grey(after))
    ink = grey < INK_SHARE * np.percentile(grey[::4, ::4], PAPER_PERCENTILE)
    found = _lost_within(before, after, grey, cv2.erode(ink.view(np.uint8), square(1)), slack)
    return found | _mixed_hues(before, after, ink, slack) if before.ndim == after.ndim == 3 else found


def _lost_within(
    before: np.ndarray, after: np.ndarray, grey: np.ndarray, within: np.ndarray, slack: float
) -> np.ndarray:
    """Inks multiply, so print shows as darker strokes `within` a wide one, best in its lightest channel."""
    old, new = (blur(functools.reduce(cv2.max, cv2.split(image)), SMOOTHING) for image in (before, after))
    # Eroding leaves only level ink beside a stroke, and not the slope at the edge of a bold letter.
    wanted, *drawn = (
        cv2.morphologyEx(cv2.erode(plane, square(1)) * within, cv2.MORPH_BLACKHAT, square(REACH)) * within
        for plane in (old, new, blur(new, SOFTNESS))
    )
    at = _places(wanted > slack * FAINTEST)
    deep, kept = wanted[at].astype(np.float32), cv2.max(*drawn)[at]
    mottling = MOTTLES * cv2.blur(wanted, (MOTTLED, MOTTLED))[at].astype(np.float32)
    narrow = within > cv2.dilate(cv2.erode(within, square(NARROW)), square(2 * NARROW))
    if narrow.any():
        uneven = min(UNEVEN * float(np.percentile(wanted[narrow], UNEVEN_PERCENTILE)), MOST_UNEVEN)
        mottling = np.maximum(mottling, uneven * narrow[at])
    lost = (deep - kept) / slack / np.maximum(mottling, FAINTEST_SHARE * grey[at]).clip(FAINTEST)
    return _clusters(grey.shape, at, lost * (kept < KEPT_SHARE / slack * deep), LEAST_STROKE)


def _mixed_hues(before: np.ndarray, after: np.ndarray, ink: np.ndarray, slack: float) -> np.ndarray:
    """Thin strokes differ only in hue: black print may not turn blue beside a pen, nor the pen black."""
    old, new = blur(before, 1), blur(after, 1)
    rules = (cv2.morphologyEx(ink.view(np.uint8), cv2.MORPH_OPEN, np.ones(run, np.uint8)) for run in RULES)
    at = _places(ink)
    cells = lightest(old, PAPER_CELL)
    paper, tint = (
        cv2.dilate(one, square(3))[tuple(side // PAPER_CELL for side in at)]
        for one in (cells, np.ptp(cells, axis=2) * (as_grey(cells) > INK_SHARE * 255))
    )
    light, seen, drawn = (np.ascontiguousarray(one.T, np.float32) for one in (paper, old[at], new[at]))
    seen, drawn = (light - seen).clip(1), (light - drawn).clip(1)
    off = np.ptp(seen - drawn * seen.sum(axis=0) / drawn.sum(axis=0), axis=0)
    noise = NOISE * float(np.percentile(off, NOISE_PERCENTILE)) if len(off) else 0
    saturations = [np.ptp(one, axis=0) / one.max(axis=0) for one in (seen, drawn)]
    counts = np.minimum(*saturations) < DULLER / slack * np.maximum(*saturations)
    counts &= (saturations[1] > NEUTRAL) | (cv2.dilate(cv2.bitwise_or(*rules), square(1))[at] == 0)
    counts &= np.minimum(seen.mean(axis=0), drawn.mean(axis=0)) > LEAST_INK
    return _clusters(
        ink.shape,
        at,
        counts * off / (slack * np.maximum(np.clip(noise, WRONG_HUE, MOST_NOISE), SMEAR * tint)),
        LEAST_HUE,
    )


def _places(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.divmod(np.flatnonzero(mask), mask.shape[1])


def _clusters(
    shape: tuple[int, ...], at: tuple[np.ndarray, np.ndarray], excess: np.ndarray, least: int
) -> np.ndarray:
    """Return a mask of the places whose `excess` is above 1, in clusters that add up to `least`."""
    weights = np.zeros(shape, np.float32)
    weights[at] = excess * (excess > 1) / least
    return heavy_clusters(weights, square(1))
