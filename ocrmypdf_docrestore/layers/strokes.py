"""Find where tracing fails the print: faded strokes that it leaves out, and gaps that it closes."""

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.boxes import heavy_clusters
from ocrmypdf_docrestore.imaging.resampling import as_grey, blur, square

SMOOTHING = 0.7
"""Grid pixels of blur that take the noise off both pictures."""
REACH = 0.014
"""Inches. A stroke is darker, and a gap lighter, than what lies this far off on both sides, and this long."""
FAINTEST_STROKE, FAINTEST_GAP = 12, 40
"""Levels by which each must stand out. Less is JPEG's ringing, or the grain of the ink."""
SOFTNESS, UNEXPLAINED_SHARE = 0.3, 0.7
"""Blur by the first share of the reach seems to bridge close letters. A stroke must be darker than such a
bridge by the second share of the faintest that counts."""
KEPT_SHARE = 0.4
"""A stroke or a gap is missed if less than this share of its depth is drawn."""
BARE_LEVELS, BARE_REACH = 30, 7
"""A pixel is drawn as bare paper if it is within these levels of the lightest within these grid pixels."""
FADED_SHARE, LETTER = 0.7, 0.03
"""Print is fading where its mean darkness over these inches is under this share of the page's usual."""
LEAST_FADED = 0.006
"""Square inches of ink, as in two letters. A single thin letter scans paler without having faded."""
SHORTEST_RULE = 0.2
"""Inches. Ink that runs this far along a row or a column is a rule, which has no faint parts to lose."""


def fading(source: np.ndarray, traced: np.ndarray, dpi: float) -> np.ndarray:
    """Return the part of the mask `traced` that is fading print, of which a stencil keeps only fragments."""
    if not traced.any():
        return traced
    darkness = cv2.morphologyEx(as_grey(source), cv2.MORPH_BLACKHAT, square(BARE_REACH))
    ink = traced.astype(np.float32)
    strength = blur(darkness * ink, LETTER * dpi) / np.maximum(blur(ink, LETTER * dpi), 1e-6)
    faded = traced & (strength < FADED_SHARE * np.median(strength[traced > 0]))
    wide, length = cv2.dilate(traced, square(1)), round(SHORTEST_RULE * dpi)
    lines = (
        cv2.morphologyEx(wide, cv2.MORPH_OPEN, np.ones(one, np.uint8)) for one in ((1, length), (length, 1))
    )
    return heavy_clusters(
        (faded > cv2.bitwise_or(*lines)) / np.float32(LEAST_FADED * dpi**2), square(2 * LETTER * dpi)
    )


def mistraced(source: np.ndarray, drawn: np.ndarray, dpi: float) -> np.ndarray:
    """Return a mask of the strokes and gaps of `source` that `drawn` lacks. Both are on a grid of `dpi`."""
    seen, shown = (blur(as_grey(image), SMOOTHING) for image in (source, drawn))
    reach = max(2, round(REACH * dpi))
    return _missed(seen, shown, FAINTEST_STROKE, reach) | _missed(~seen, ~shown, FAINTEST_GAP, reach)


def _missed(seen: np.ndarray, shown: np.ndarray, faintest: int, reach: int) -> np.ndarray:
    """Return where `seen` has a dark line or dot, and `shown` has next to none."""
    bare = (cv2.morphologyEx(shown, cv2.MORPH_BLACKHAT, square(BARE_REACH)) < BARE_LEVELS).view(np.uint8)
    explained = cv2.min(shown, blur(shown, SOFTNESS * reach))
    unexplained = cv2.subtract(explained, seen, mask=bare) >= faintest * UNEXPLAINED_SHARE
    wanted = _depth(seen, reach)
    missed = unexplained & (wanted >= faintest) & (_depth(shown, reach) < np.float32(KEPT_SHARE) * wanted)
    return heavy_clusters(missed * np.float32(1.001 / reach), square(1))


def _depth(grey: np.ndarray, reach: int) -> np.ndarray:
    """Return by how much each pixel is darker than both its sides, in the best of four directions."""
    rows, columns = grey.shape
    padded = cv2.copyMakeBorder(grey, reach, reach, reach, reach, cv2.BORDER_REPLICATE)
    sides = grey
    for down, across in ((0, reach), (reach, 0), (reach, reach), (reach, -reach)):
        one = padded[reach + down :, reach + across :][:rows, :columns]
        other = padded[reach - down :, reach - across :][:rows, :columns]
        sides = cv2.max(sides, cv2.min(one, other))
    return cv2.subtract(sides, grey)
