"""Find print that lies under other ink, such as a stamp, and has merged with it.

Inks multiply, so the print shows as darker strokes within the other ink, and best in the channel which that
ink leaves lightest. The other questions measure against the paper, beside which both inks are simply dark.
"""

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.boxes import heavy_clusters
from ocrmypdf_docrestore.imaging.resampling import as_grey, blur, square

INK_SHARE, PAPER_PERCENTILE = 0.7, 90
"""Ink leaves less than this share of the light of the paper, which is at this percentile of the page."""
SMOOTHING, SOFTNESS = 0.6, 1.1
"""Pixels of blur take off the noise, and make the middle of a traced stroke darker, as a lens does."""
REACH = 5
"""Pixels. No stroke of such print is more than twice as wide."""
FAINTEST, FAINTEST_SHARE, KEPT_SHARE = 10, 0.2, 0.6
"""A stroke counts from these levels and this share of the ink's light, and must keep this share of it."""
MOTTLES, MOTTLED = 3, 49
"""It is also this many times deeper than the mean in a square of these pixels, which a black cloth fills."""
LEAST_STROKE = 12
"""It counts from this many pixels of the least depth, or fewer of more."""


def merged_print(before: np.ndarray, after: np.ndarray, slack: float) -> np.ndarray:
    """Return a mask of the strokes within ink that `after` lacks. Both pictures have about 200 dpi."""
    grey = cv2.max(as_grey(before), as_grey(after))
    ink = grey < INK_SHARE * np.percentile(grey[::4, ::4], PAPER_PERCENTILE)
    within = cv2.erode(ink.view(np.uint8), square(1))
    old, new = (blur(_lightest_channel(image), SMOOTHING) for image in (before, after))
    wanted, *drawn = (
        cv2.morphologyEx(cv2.erode(plane, square(1)) * within, cv2.MORPH_BLACKHAT, square(REACH)) * within
        for plane in (old, new, blur(new, SOFTNESS))
    )
    at = np.nonzero(wanted > slack * FAINTEST)
    deep, kept = wanted[at].astype(np.float32), cv2.max(*drawn)[at]
    mottling = MOTTLES * cv2.blur(wanted, (MOTTLED, MOTTLED))[at].astype(np.float32)
    least = slack * np.maximum(mottling, FAINTEST_SHARE * grey[at]).clip(FAINTEST)
    weights = np.zeros(old.shape, np.float32)
    weights[at] = (deep - kept) / least * ((deep - kept > least) & (kept < KEPT_SHARE / slack * deep))
    return heavy_clusters(weights / LEAST_STROKE, square(1))


def _lightest_channel(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 2 else np.maximum.reduce(cv2.split(image))
