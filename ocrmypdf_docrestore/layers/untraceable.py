"""Find where a stencil does the ink no justice: fading print, uneven stamps, crossing inks, drawings."""

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.boxes import heavy_clusters
from ocrmypdf_docrestore.imaging.resampling import as_grey, blur, reduce, square, touching
from ocrmypdf_docrestore.layers.arrays import seeded
from ocrmypdf_docrestore.layers.ink import WIDEST_STROKE
from ocrmypdf_docrestore.layers.pictures import PAPER_PERCENTILE, SOLID
from ocrmypdf_docrestore.layers.scan import CELL

BARE_REACH = 7
"""Grid pixels. Ink is compared with the lightest paper within this distance."""
FADED_SHARE, LETTER = 0.7, 0.03
"""Print is fading where its mean darkness over these inches is under this share of the page's usual."""
LEAST_FADED = 0.006
"""Square inches of ink, as in two letters. A single thin letter scans paler without having faded."""
STAMP_REACH = 0.25
"""A stamp reaches these inches beyond such a place."""
UNTRACED_LEVELS, UNTRACED_SHARE, STAMP_BLUR, LEAST_STAMP = 45, 0.4, 0.08, 0.04
"""A stamp is half traced where strokes of this darkness are left out, this share as many as are traced
within these inches of blur, over at least these square inches."""
WRONG_HUE, LEAST_WRONG = 55, 8
"""Paint is wrong if it is off by these levels between its channels, in this many grid pixels together."""
OTHER_PAPER = 0.9
"""A second paper has under this share of the first one's light."""
NOISELESS_SHARE, TONES_APART = 0.75, 60
"""On a drawn page, this share of the paper beside the ink is perfectly even. Tones differ by these levels."""
PALE_PRINT, PALEST_STROKE, RIDGE = 0.85, 0.3, 0.06
"""Shares of the page's usual ink. Pale print stays under the first. Its strokes reach the second, and are
darker than both their sides by the third."""
LEAST_GAP, GAP_REACH = 3, 3
"""A letter is broken if so many pixels of its strokes are left out, within these pixels of each other."""
SHORTEST_RULE = 0.2
"""Inches. Ink that runs this far along a row or a column is a rule, which has no faint parts to lose."""


def fading(source: np.ndarray, traced: np.ndarray, dpi: float) -> np.ndarray:
    """Return the part of the mask `traced` that is fading print. Both images are on a grid of `dpi`."""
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


def broken_print(darkness: np.ndarray, level: float, inked: np.ndarray, ruled: np.ndarray) -> np.ndarray:
    """Return a mask of the pale print of a coarse scan whose strokes the stencils break: a B would read as E.

    `inked` and `ruled` are the stencils' coverage of each pixel of `darkness`, and `level` is the usual ink.
    """
    soft = blur(darkness, 0.5)
    ridge = np.zeros_like(soft)
    for step in (0, 1), (1, 0), (1, 1), (1, -1):
        sides = cv2.max(np.roll(soft, step, (0, 1)), np.roll(soft, np.negative(step), (0, 1)))
        ridge = cv2.max(ridge, cv2.subtract(soft, sides))
    left_out = (darkness > PALEST_STROKE * level) & (ridge > RIDGE * level) & (cv2.max(inked, ruled) < 64)
    left_out &= cv2.dilate(darkness, square(1)) < PALE_PRINT * level
    left_out &= cv2.dilate(inked, square(GAP_REACH)) > 0
    return cv2.dilate(heavy_clusters(left_out / np.float32(LEAST_GAP), square(GAP_REACH)), square(CELL))


def half_traced(bare: np.ndarray, traced: np.ndarray, dpi: float) -> np.ndarray:
    """Return a mask of the cells in which a stencil has only the darkest parts of a stamp, and blots those.

    `bare` is the grid without the mask `traced`.
    """
    left_out = cv2.morphologyEx(as_grey(bare), cv2.MORPH_BLACKHAT, square(BARE_REACH)) > UNTRACED_LEVELS
    missed, kept = (
        blur(reduce(mask.astype(np.float32), CELL), STAMP_BLUR * dpi / CELL) for mask in (left_out, traced)
    )
    mixed = heavy_clusters(
        (missed > UNTRACED_SHARE * kept) / np.float32(LEAST_STAMP * (dpi / CELL) ** 2), square(1)
    )
    return cv2.dilate(mixed, square(STAMP_REACH * dpi / CELL)) & touching(cv2.dilate(traced, square(2)), CELL)


def traced_steps(source: np.ndarray, inked: np.ndarray, dpi: float) -> np.ndarray:
    """Return a mask of the cells in which a stencil takes the darker of two papers for ink, as beside a slip.

    All print along such a step counts, since its paper cannot be told. `inked` is the stencil's coverage of
    each pixel of the grid `source`.
    """
    grey = as_grey(source)
    ground = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, square(WIDEST_STROKE / 2 * dpi))
    darker, lighter = (np.float32(extreme(ground, square(2))) for extreme in (cv2.erode, cv2.dilate))
    is_step = (darker < OTHER_PAPER * lighter) & (
        darker > SOLID * np.percentile(grey[::4, ::4], PAPER_PERCENTILE)
    )
    wrong = is_step & (inked > 127) & (grey > OTHER_PAPER * darker)
    wrong = heavy_clusters(wrong / np.float32(LEAST_WRONG), square(2))
    along = seeded(is_step.view(np.uint8), wrong) & cv2.dilate((inked > 0).view(np.uint8), square(2))
    return touching(cv2.dilate(along, square(CELL)), CELL)


def miscoloured(
    source: np.ndarray, bare: np.ndarray, paint: np.ndarray, traced: np.ndarray, dpi: float
) -> np.ndarray:
    """Return a mask of the cells in which inks of two hues meet, so that the `paint` suits neither.

    The ink around them counts too: thin print under a stamp is found only here and there.
    """
    if source.ndim == 2:
        return np.zeros_like(touching(traced, CELL))
    inner = cv2.erode(traced, square(1)) > 0
    wrong = np.zeros(traced.shape, np.float32)
    # JPEG smears the hue of coloured paper into the ink on it.
    smear = np.ptp(bare[inner], axis=1).astype(np.int16)
    wrong[inner] = np.ptp(source[inner].astype(np.int16) - paint[inner], axis=1) > WRONG_HUE + smear
    found = heavy_clusters(wrong / LEAST_WRONG, square(2))
    around = cv2.dilate(found, square(STAMP_REACH * dpi)) & traced
    return touching(cv2.dilate(around, square(CELL / 2)), CELL)


def is_drawn_in_tones(source: np.ndarray, paint: np.ndarray, traced: np.ndarray) -> bool:
    """Tell whether the page is a computer's drawing in several tones, as a map is.

    No lens has blurred such a page, so its lines can be finer and closer than the paint can follow.
    """
    grey, inked = as_grey(source), cv2.dilate(traced, square(2))
    beside = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, square(1))[cv2.dilate(inked, square(1)) > inked]
    is_noiseless = beside.size and (beside == 0).mean() > NOISELESS_SHARE
    return bool(is_noiseless and np.ptp(np.percentile(as_grey(paint)[traced > 0], (10, 90))) > TONES_APART)
