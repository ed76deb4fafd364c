"""Find areas whose tone or colour differs between two pictures of a page.

Both are given with one pixel for each cell, so that letters have blurred into their paper.
"""

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.paper import closed
from ocrmypdf_docrestore.imaging.resampling import as_grey, as_rgb, blur, square

TONE_LIMIT = 0.1
"""The share of the paper's level by which an area may become lighter or darker."""
HUE_LIMIT = 0.05
"""The share by which an area's colour may change. Pale highlighter differs from its paper by about 0.1."""
INK_SHARE = 0.6
"""Among print, this share of its contrast is allowed as well, since tracing makes strokes darker."""
INK_HUE = 0.12
"""Ink that lends this much colour to its cells is coloured ink, and not the fringe that a lens gives."""
KEPT_HUE = 0.25
"""Coloured ink must keep this share of its colour."""


def changed_areas(before: np.ndarray, after: np.ndarray, slack: float) -> np.ndarray:
    """Return a mask of the areas that differ, apart from a change in the colour of the paper as a whole."""
    before, after = as_rgb(before), as_rgb(after)
    grey = as_grey(before)
    bare = grey >= np.percentile(grey, 70)
    old, new = (blur(image.astype(np.float32) / _paper(image[bare]), 1) for image in (before, after))
    busy = blur(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, square(2)), 1) / _paper(grey[bare])
    tone = np.abs(as_grey(old - new)) > slack * TONE_LIMIT + INK_SHARE * busy
    hue = _colourfulness(old - new) > slack * HUE_LIMIT + INK_SHARE / 3 * busy
    return _areas(tone | hue)


def bleached_ink(before: np.ndarray, after: np.ndarray, slack: float) -> np.ndarray:
    """Return a mask of the coloured print that has become grey or black, whatever the light on it."""
    old, new = (_ink(as_rgb(image)) for image in (before, after))
    colour = _colourfulness(old)
    coloured = colour > slack * np.maximum(INK_HUE, 0.6 * as_grey(old))
    shown = np.maximum(_colourfulness(new), _colourfulness(blur(as_rgb(after), 1)) / np.float32(255))
    kept = cv2.dilate(shown, square(1))
    # Under a strongly coloured lamp, or on coloured paper, the hue of ink cannot be told.
    lamp = closed(as_rgb(before), 4)
    coloured &= (as_grey(new) > as_grey(old) / 2) & (_colourfulness(lamp) < as_grey(lamp) // 2)
    return _areas(coloured & (kept < KEPT_HUE * colour))


def _paper(samples: np.ndarray) -> np.ndarray:
    return np.maximum(np.median(samples[::7], axis=0), 128).astype(np.float32)


def _ink(image: np.ndarray) -> np.ndarray:
    """Return the share of each channel's light that print takes away."""
    paper = closed(image, 4)
    return blur(cv2.divide(cv2.subtract(paper, image), paper.clip(min=96), dtype=cv2.CV_32F), 1)


def _colourfulness(image: np.ndarray) -> np.ndarray:
    red, green, blue = cv2.split(image)
    return cv2.max(cv2.max(red, green), blue) - cv2.min(cv2.min(red, green), blue)


def _areas(mask: np.ndarray) -> np.ndarray:
    """Drop what is thinner than three cells, which the search for marks judges better."""
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, square(1))
