"""Find marks that one rendering of a page has and the other lacks.

This shares nothing with the checks that layering makes on itself, so that it can catch their mistakes.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from ocrmypdf_docrestore.guard import Box

DPI = 200
PAPER_WINDOW = 41
"""Pixels. Paper is the lightest thing within this."""
KEPT_SHARE = 0.3
"""A mark survives if the other page has this share of its contrast nearby."""
TRACE_SHARE = 0.12
"""A dark mark of which the original has this share is a hairline drawn in full ink, and not a new one."""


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


def lost(page: np.ndarray, result: np.ndarray) -> list[Box]:
    """The marks of the RGB `page`, dark, pale or coloured, that `result` does not show."""
    coloured = _missing(_colourfulness(page), _colourfulness(result), _COLOUR, KEPT_SHARE)
    return _dark_missing(page, result, (_FINE, _FAINT), KEPT_SHARE) + _boxes(coloured, _COLOUR)


def gained(page: np.ndarray, result: np.ndarray, share: float) -> list[Box]:
    """The dark marks of `result` of whose contrast `page` has less than `share`."""
    return _dark_missing(result, page, (_FINE,), share)


def _dark_missing(page: np.ndarray, other: np.ndarray, scales: Iterable[_Scale], share: float) -> list[Box]:
    greys = [cv2.cvtColor(one, cv2.COLOR_RGB2GRAY) for one in (page, other)]
    strength, others = map(_darkness, greys)
    boxes = []
    for scale in scales:
        # A scanner's sharpening lays light rims around ink, beside which plain paper would seem a mark.
        here, there = (cv2.GaussianBlur(grey, (0, 0), scale.blur) for grey in greys)
        lighter = cv2.subtract(there, here) > scale.contrast / 3
        boxes += _boxes(_missing(strength, others, scale, share) & lighter, scale)
    return boxes


def _darkness(grey: np.ndarray) -> np.ndarray:
    window = np.ones((PAPER_WINDOW, PAPER_WINDOW), np.uint8)
    return cv2.subtract(cv2.morphologyEx(cv2.blur(grey, (5, 5)), cv2.MORPH_CLOSE, window), grey)


def _colourfulness(page: np.ndarray) -> np.ndarray:
    """How far each pixel's hue is from the paper's."""
    chroma = cv2.cvtColor(page, cv2.COLOR_RGB2YCrCb)[..., 1:].astype(np.int16)
    paper = np.median(chroma[::8, ::8], axis=(0, 1)).astype(np.int16)
    return abs(chroma - paper).max(axis=2).astype(np.uint8)


def _missing(strength: np.ndarray, other: np.ndarray, scale: _Scale, share: float) -> np.ndarray:
    here, there = (cv2.GaussianBlur(one, (0, 0), scale.blur) for one in (strength, other))
    nearby = cv2.dilate(there, np.ones((2 * scale.reach + 1,) * 2, np.uint8))
    return (here >= scale.contrast) & (nearby < np.float32(share) * here)


def _boxes(mask: np.ndarray, scale: _Scale) -> list[Box]:
    found = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:].tolist()
    return [(x, y, x + width, y + height) for x, y, width, height, area in found if area >= scale.area]
