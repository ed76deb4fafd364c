"""A page in black and white whatever it holds, for users who ask for that."""

from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np
from PIL import Image

from ocrmypdf_docrestore.imaging.boxes import Box, padded, scaled, window
from ocrmypdf_docrestore.imaging.resampling import enlarge, shape_of, stretch
from ocrmypdf_docrestore.layers.ink import Strokes, darkness_of, trace
from ocrmypdf_docrestore.layers.model import Layering, Stencil
from ocrmypdf_docrestore.layers.pictures import find_pictures
from ocrmypdf_docrestore.layers.scan import CELL, Scan

# Darkness out of 255 that counts as full ink. There is no other layer, so faint pencil has to be ink too.
FAINT_LEVEL = 40
# In a picture, tones this close to its darkest and lightest are solid, which keeps light text on bars clean.
SOLID_SHARE = 0.25
# Pixels around a box that is thresholded by itself, so that it holds some paper as well.
BOX_MARGIN = 4


def black_and_white(scan: Scan, by_themselves: Iterable[Box] = ()) -> Layering:
    """Trace strokes of any strength and dither pictures. Tints such as highlighter are dropped.

    Each of the boxes `by_themselves`, in the source's pixels, is instead cut at a threshold of its own.
    """
    darkness = darkness_of(scan)
    ink = trace(darkness, replace(Strokes.of(darkness, scan.dpi), level=FAINT_LEVEL), scan.dpi).ink
    cells = find_pictures(scan)
    if cells.any():
        inside = stretch(enlarge(cells, CELL * scan.factor, scan.shape), shape_of(ink))
        cv2.copyTo(_dithered(stretch(scan.grey, shape_of(ink)), inside), inside, ink)
    grey = stretch(scan.grey, shape_of(ink))
    for box in by_themselves:
        area = window(padded(scaled(box, len(ink) / len(scan.grey)), BOX_MARGIN))
        ink[area] = cv2.threshold(grey[area], 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    channels = scan.pixels.size // scan.grey.size
    stencil = Stencil(ink, scan.stated_dpi * ink.shape[0] / scan.shape[0], (0,) * channels)
    return Layering(scan.shape, (255,) * channels, (stencil,))


def _dithered(grey: np.ndarray, inside: np.ndarray) -> np.ndarray:
    darkest = float(np.percentile(grey[inside > 0], 5))
    lightest = max(float(np.percentile(grey[::4, ::4], 99)), 128)
    margin = SOLID_SHARE / 2 * max(lightest - darkest, 1)
    tones = np.interp(np.arange(256), (darkest + margin, max(lightest, darkest + 1) - margin), (0, 255))
    return (~np.asarray(Image.fromarray(cv2.LUT(grey, tones.astype(np.uint8))).convert("1"))).astype(np.uint8)
