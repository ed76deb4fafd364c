"""Measure the angle at which a page's lines of print lie, by projecting its letters (Postl, 1986)."""

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.resampling import as_grey

MOST_DEGREES = 15
"""Print that is steeper than this was meant to be."""
LARGEST_LETTER = 1 / 20
"""Of the page's longer side. Borders, shadows and pictures are larger, and need not lie as the print does."""
LINED_UP = 2.0
"""How much sharper than at the median angle the projection must be, for the marks to stand in lines."""
MOST_SAMPLES = 60_000


def skew_degrees(page: np.ndarray) -> float:
    """Return the anticlockwise turn that makes the lines level or, if the page lies on its side, plumb.

    It is 0 for a page whose marks stand in no lines. The page should be some 2,000 pixels long.
    """
    points = _letter_pixels(as_grey(page))
    if not points.size:
        return 0.0
    coarse = np.arange(-MOST_DEGREES, MOST_DEGREES + 0.1, 0.25)
    scores = np.array([[_sharpness(points, quarter + angle, 4) for angle in coarse] for quarter in (0, 90)])
    sideways, best = np.unravel_index(scores.argmax(), scores.shape)
    if scores.max() < LINED_UP * np.median(scores[sideways]) or best in (0, len(coarse) - 1):
        return 0.0
    fine = coarse[best] + np.arange(-0.4, 0.41, 0.02)
    return round(float(max(fine, key=lambda angle: _sharpness(points, 90 * sideways + angle, 2))), 2)


def _letter_pixels(grey: np.ndarray) -> np.ndarray:
    """Return the x and y, as two rows, of a sample of the dark points in marks of a letter's size."""
    dark = cv2.adaptiveThreshold(grey, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 31, 25)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(dark)
    sides = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]]
    is_letter = (sides.min(axis=1) > 2) & (sides.max(axis=1) < LARGEST_LETTER * max(grey.shape))
    rows, columns = np.nonzero(dark & is_letter[labels])
    random = np.random.default_rng(0)
    points = np.array([columns, rows])[:, random.permutation(len(rows))[:MOST_SAMPLES]]
    return points + random.random(points.shape)  # or the rows of pixels would themselves be level lines


def _sharpness(points: np.ndarray, degrees: float, band: int) -> float:
    """Count the points in bands of this many pixels, and sum the squared steps from one band to the next."""
    heights = np.array([-np.sin(np.radians(degrees)), np.cos(np.radians(degrees))]) @ points
    counts = np.bincount((heights - heights.min()).astype(np.intp))
    bands = np.convolve(counts, np.ones(band))  # at every offset, so that none is favoured
    return float(np.square(bands[band:] - bands[:-band]).sum())
