"""Find the ink: strokes that are narrow, sharp and much darker than the paper around them."""

from dataclasses import dataclass

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.resampling import blur, reduce, square, stretch
from ocrmypdf_docrestore.layers.arrays import seeded
from ocrmypdf_docrestore.layers.scan import Scan, glyph_side, middle_of

# Inches. Anything dark and wider than this is shading or a picture, not a stroke.
WIDEST_STROKE = 0.12
# dpi at which the paper's brightness is measured: its grain averages out and lines of text stay apart.
PAPER_DPI = 75
# dpi. A coarser page is upsampled to this, which puts its edges where the grey values say they are.
STENCIL_DPI = 300
# Upsampling by less is not worth it, and by more finds no more detail.
UPSAMPLING = (1.15, 3.0)

# Inches. The radius of the unsharp mask that gives hairlines and narrow gaps their contrast back.
SHARPEN_RADIUS = 0.008
# Inches. Smoothing on this scale takes sensor noise and JPEG ringing off the edges.
DENOISE_RADIUS = 0.0027
# Inches. An edge is placed by the darkest ink within this reach.
PEAK_REACH = 0.0055
# Share of the page's usual ink that every blot must reach somewhere. Show-through and stains do not.
SEED_SHARE = 0.65

# Inches: the edge widths of a crisp scan and of a soft one. Each pair below has a value for either, and a
# page between them gets one between. Soft strokes are wider than their ink, so they are cut closer.
CRISP_AND_SOFT = (0.0107, 0.013)
# The gain of the unsharp mask.
SHARPEN_GAIN = (1.1, 3.0)
# Share of the darkest ink nearby at which an edge lies.
EDGE_SHARE = (0.52, 0.64)
# Share of the page's usual ink below which nothing is ink.
FAINTEST_SHARE = (0.24, 0.34)
# Inches; about a 110 dpi scan. Print with wider edges is not traced.
SOFTEST_EDGE = 0.016
# Nor is type whose edges take this share of a glyph's side, if its strokes are so much thinner than the blur
# that they stay below this darkness. Tesseract misreads one word in a hundred of such type once it is traced.
SMALL_TYPE_EDGE, UNRESOLVED_LEVEL = 0.2, 150
# Percentile of the slopes within strokes that stands for an edge.
SLOPE_PERCENTILE = 90

# Darkness out of 255. On a page with nothing darker, what there is stays in the colour layers.
MIN_INK_LEVEL = 70
# Percentile of the dark pixels that stands for the core of a stroke.
CORE_PERCENTILE = 75
# Standard deviations of the paper's texture that ink must stand clear of.
GRAIN_SIGMAS = 3
# Out of 255. If the usual pixel is darker than this beside its paper, it is dense print and not grain.
MIN_USUAL_PAPER = 215


def darkness_of(scan: Scan) -> np.ndarray:
    """Return 255·(1 − grey/paper), where paper is the page with every stroke closed over."""
    factor = max(1, round(scan.dpi / PAPER_DPI))
    small = reduce(scan.grey, factor)
    paper = cv2.morphologyEx(small, cv2.MORPH_CLOSE, square(WIDEST_STROKE / 2 * scan.dpi / factor))
    paper = np.maximum(paper, 1)
    # Closing rides on the brightest grains, so the usual pixel would not come out as 0.
    usual = max(float(np.median(cv2.divide(small, paper, scale=255)[::2, ::2])), MIN_USUAL_PAPER)
    return cv2.bitwise_not(cv2.divide(scan.grey, stretch(paper, scan.shape), scale=255 * 255 / usual))


@dataclass(frozen=True)
class Strokes:
    """What the page's usual stroke is like."""

    level: float  # the darkness of its core
    edge: float  # inches in which it would fall to the paper at its steepest

    @classmethod
    def of(cls, darkness: np.ndarray, dpi: float) -> "Strokes":
        sample = np.ascontiguousarray(darkness[1:-1:3, 1:-1:3])
        split = cv2.threshold(sample, 0, 1, cv2.THRESH_OTSU)[0]
        dark = sample > max(split, MIN_INK_LEVEL / 2, _grain(darkness))
        if not dark.any():
            return cls(MIN_INK_LEVEL, 0)
        level = float(np.percentile(sample[dark], CORE_PERCENTILE))
        y, x = (3 * index + 1 for index in np.nonzero(dark))
        down = darkness[y + 1, x].astype(int) - darkness[y - 1, x]
        across = darkness[y, x + 1].astype(int) - darkness[y, x - 1]
        slope = float(np.percentile(np.hypot(down, across), SLOPE_PERCENTILE)) / 2
        return cls(max(level, MIN_INK_LEVEL), level / max(slope, 1) / dpi)

    def would_clog(self, ink: np.ndarray, dpi: float) -> bool:
        """Tell whether the print is so blurred that its stencil `ink` would join "rn" into "m"."""
        if self.edge > SOFTEST_EDGE:
            return True
        if self.level >= UNRESOLVED_LEVEL:
            return False
        side = glyph_side(middle_of(ink))
        return side is not None and self.edge * dpi > SMALL_TYPE_EDGE * side


def trace(darkness: np.ndarray, strokes: Strokes, dpi: float) -> np.ndarray:
    """Return the 0/1 stencil of what is about as dark as `strokes` or darker, upsampled if `dpi` is low."""
    gain, edge_share, faintest_share = (
        float(np.interp(strokes.edge, CRISP_AND_SOFT, pair))
        for pair in (SHARPEN_GAIN, EDGE_SHARE, FAINTEST_SHARE)
    )
    smooth = blur(darkness, DENOISE_RADIUS * dpi)
    around = blur(darkness, SHARPEN_RADIUS * dpi)
    sharp = cv2.addWeighted(smooth, 1 + gain, around, -gain, 0, dtype=cv2.CV_16S)
    peak = blur(cv2.dilate(smooth, square(PEAK_REACH * dpi)), PEAK_REACH * dpi)
    faintest = max(strokes.level * faintest_share, min(_grain(darkness), strokes.level * edge_share))
    peak = np.maximum(peak, np.uint8(faintest / edge_share))
    excess = cv2.addWeighted(sharp, 1, peak, -edge_share, 128, dtype=cv2.CV_8U)
    seeds: np.ndarray = (sharp >= round(SEED_SHARE * strokes.level)).view(np.uint8)
    scale = min(STENCIL_DPI / dpi, UPSAMPLING[1])
    if scale >= UPSAMPLING[0]:
        excess = cv2.resize(excess, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
        seeds = cv2.resize(seeds, excess.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return seeded((excess > 128).view(np.uint8), seeds)


def _grain(darkness: np.ndarray) -> float:
    """Return the darkness that the paper's own texture stays under."""
    half_sigma = float(np.percentile(darkness[::7, ::7], 69))  # the median is 0; higher up lies the ink
    return GRAIN_SIGMAS * 2 * half_sigma
