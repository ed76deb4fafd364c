"""Find marks that one rendering of a page has and the other lacks.

This shares nothing with the checks that layering makes on itself, so that it can catch their mistakes.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from ocrmypdf_docrestore.guard import Box

DPI = 200
PAPER_WINDOW = 41
"""Pixels. Paper is the lightest thing within this."""
KEPT_SHARE = 0.3
"""A mark survives if the other page has this share of its contrast nearby."""


@dataclass(frozen=True)
class _Scale:
    blur: float
    contrast: float
    """Grey levels that make a mark at this scale."""
    reach: int
    """Pixels within which the other page must show it."""
    area: int


_FINE = _Scale(blur=0.6, contrast=100, reach=2, area=4)  # a decimal point, a stroke of a digit
_FAINT = _Scale(blur=2.0, contrast=24, reach=4, area=60)  # pencil, a pale stamp
_COLOUR = _Scale(blur=4.0, contrast=24, reach=6, area=200)  # highlighter, seals


def unmatched(page: np.ndarray, other: np.ndarray, faint: bool) -> list[Box]:
    """The marks of the RGB `page` that `other` does not show. With `faint`, pale and coloured ones too."""
    dark = _darkness(page), _darkness(other)
    boxes = _missing(*dark, _FINE)
    if faint:
        boxes += _missing(*dark, _FAINT) + _missing(_colourfulness(page), _colourfulness(other), _COLOUR)
    return boxes


def _darkness(page: np.ndarray) -> np.ndarray:
    grey = cv2.cvtColor(page, cv2.COLOR_RGB2GRAY)
    window = np.ones((PAPER_WINDOW, PAPER_WINDOW), np.uint8)
    return cv2.subtract(cv2.morphologyEx(cv2.blur(grey, (5, 5)), cv2.MORPH_CLOSE, window), grey)


def _colourfulness(page: np.ndarray) -> np.ndarray:
    """How far each pixel's hue is from the paper's."""
    chroma = cv2.cvtColor(page, cv2.COLOR_RGB2YCrCb)[..., 1:].astype(np.int16)
    paper = np.median(chroma[::8, ::8], axis=(0, 1)).astype(np.int16)
    return abs(chroma - paper).max(axis=2).astype(np.uint8)


def _missing(strength: np.ndarray, other: np.ndarray, scale: _Scale) -> list[Box]:
    here, there = (cv2.GaussianBlur(one, (0, 0), scale.blur) for one in (strength, other))
    nearby = cv2.dilate(there, np.ones((2 * scale.reach + 1,) * 2, np.uint8))
    lost = (here >= scale.contrast) & (nearby < np.float32(KEPT_SHARE) * here)
    found = cv2.connectedComponentsWithStats(lost.view(np.uint8))[2][1:].tolist()
    return [(x, y, x + width, y + height) for x, y, width, height, area in found if area >= scale.area]
