"""Find areas whose tone or colour differs between two pictures of a page.

They are compared cell by cell, so that letters blur into their paper.
"""

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.paper import closed
from ocrmypdf_docrestore.imaging.resampling import as_grey, as_rgb, blur, lightest, reduce, square

TONE_LIMIT = 0.1
"""The share of the paper's level by which an area may become lighter or darker."""
HUE_LIMIT = 0.05
"""The share by which an area's colour may change. Pale highlighter differs from its paper by about 0.1."""
HIGHLIGHTER = 0.065
"""The same for the paper that shows between letters, whose colour is less well resolved."""
INK_SHARE = 0.6
"""Among print, this share of its contrast is allowed as well, since tracing makes strokes darker."""
INK_HUE = 0.12
"""Ink that lends this much colour to its cells is coloured ink, and not the fringe that a lens gives."""
KEPT_HUE = 0.25
"""Coloured ink must keep this share of its colour."""


def changed_areas(before: np.ndarray, after: np.ndarray, cell: int, slack: float) -> np.ndarray:
    """Return a mask of the cells that differ, apart from a change in the colour of the paper as a whole."""
    means = [as_rgb(reduce(image, cell)) for image in (before, after)]
    grey = as_grey(means[0])
    bare = grey >= np.percentile(grey, 70)
    papers = [_paper(image[bare]) for image in means]

    def difference(images: list[np.ndarray]) -> np.ndarray:
        old, new = (
            cv2.transform(one.astype(np.float32), np.diag(1 / paper))
            for one, paper in zip(images, papers, strict=True)
        )
        return blur(old - new, 1)

    overall = difference(means)
    busy = blur(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, square(2)), 1) / _paper(grey[bare])
    tone = np.abs(as_grey(overall)) > slack * TONE_LIMIT + INK_SHARE * busy
    hue = _colourfulness(overall) > slack * HUE_LIMIT + INK_SHARE / 3 * busy
    # Highlighter shows between the letters, where their edges are no excuse. It only takes light away,
    # unlike the halo that a scanner's sharpening lays around print.
    between = difference([as_rgb(lightest(image, cell)) for image in (before, after)])
    return _areas(tone | hue | (_colourfulness(between.clip(max=0)) > slack * HIGHLIGHTER))


def bleached_ink(before: np.ndarray, after: np.ndarray, slack: float) -> np.ndarray:
    """Return a mask of the coloured print that has become grey or black, whatever the light on it.

    Both pictures have one pixel for each cell.
    """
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
