"""Find the ink: strokes that are narrow, sharp and much darker than the paper around them."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.boxes import Box, mask_of
from ocrmypdf_docrestore.imaging.resampling import blur, lightest, reduce, shape_of, square, stretch
from ocrmypdf_docrestore.layers.arrays import seeded
from ocrmypdf_docrestore.layers.pictures import PAPER_PERCENTILE
from ocrmypdf_docrestore.layers.scan import Scan, glyph_side, middle_of
from ocrmypdf_docrestore.layers.smoothing import THRESHOLD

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
# On a coarse page an i and its dot are a pixel apart. Such gaps are deepened by this many times their depth.
GAP_GAIN = 2.0
# A stroke that falls short of the threshold by this much, of 255, may still be the waist of a character. Its
# holes have at least these pixels, and are shorter than these inches.
PALER_WAIST, LEAST_HOLE, LONGEST_HOLE = 70, 6, 0.2
# A fine gap lacks this share of the darkness on its two sides.
GAP_SHARE = 0.35
# Share of the usual slope of an edge below which a blot is soft, unless it has fewer pixels of edge than
# this, as a point has.
SOFT_SHARE, POINT_EDGE = 0.68, 20

# Inches: the edge widths of a sharpened scan, a crisp one and a soft one. Each row below has a value for
# each, and a page between them gets one between. Soft strokes are wider than their ink, and denoising widens
# the sharpest, so both are cut closer.
CRISP_AND_SOFT = (0.0065, 0.0107, 0.013)
# The gain of the unsharp mask.
SHARPEN_GAIN = (1.1, 1.1, 3.0)
# Share of the darkest ink nearby at which an edge lies.
EDGE_SHARE = (0.56, 0.52, 0.64)
# Share of the page's usual ink below which nothing is ink.
FAINTEST_SHARE = (0.24, 0.24, 0.34)
# Inches; about a 110 dpi scan. Print with wider edges is not traced.
SOFTEST_EDGE = 0.016
# Nor is type whose edges take this share of a glyph's side, if its strokes are so much thinner than the blur
# that they stay below this darkness. Tesseract misreads one word in a hundred of such type once it is traced.
SMALL_TYPE_EDGE, UNRESOLVED_LEVEL = 0.2, 150
# Percentile of the slopes within strokes that stands for an edge.
SLOPE_PERCENTILE = 90

# A plain cut lies at this share of the usual ink, after these pixels of blur. Its field is this many times as
# steep as a tracing's, so that fewer of its holes pass for broken waists.
PLAIN_SHARE, PLAIN_BLUR, PLAIN_GAIN = 0.53, 0.4, 2.0
# Of a hairline it keeps what reaches this share of the crest, and this share of the usual ink.
CREST_SHARE, PALEST_CREST = 0.8, 0.35
# A stroke shows its true tone from this many times the width of an edge. Thinner strokes are taken to be
# of black ink, whose cores have this darkness.
RESOLVED_WIDTH, PRINTED_BLACK = 1.9, 202
# Strokes whose cores are this dark have reached their ink, however thin they are.
FULL_INK = 220
# Inches. What is longer is a rule, a signature or a heading, whose meaning no half pixel changes.
LONGEST_LETTER = 0.3
# Print is paler than usual if it stays under this share of the usual darkness, over these inches of blur.
USUAL_SHADE, SHADE_REACH = 0.95, 0.1
# Inches from a letter to its accent.
ACCENT_REACH = 0.04
# Pixels across a letter, as of 9 pt at 200 dpi, below which one pixel can be all of an accent.
SMALL_LETTER = 12
# dpi. Up to this, a stroke that is thinner than the blur has one pixel or two, and a cut picks by chance.
COARSE_DPI = 215

# Darkness out of 255. On a page with nothing darker, what there is stays in the colour layers.
MIN_INK_LEVEL = 70
# Percentile of the dark pixels that stands for the core of a stroke.
CORE_PERCENTILE = 75
# Standard deviations of the paper's texture that ink must stand clear of.
GRAIN_SIGMAS = 3
# Out of 255. If the usual pixel is darker than this beside its paper, it is dense print and not grain.
MIN_USUAL_PAPER = 215


def darkness_of(scan: Scan, solids: np.ndarray | None = None) -> np.ndarray:
    """Return 255·(1 − grey/paper), where paper is the page with every stroke closed over.

    In the cells of the mask `solids` ink may be of any width, and the paper is that of the page as a whole.
    """
    factor = max(1, round(scan.dpi / PAPER_DPI))
    small = reduce(scan.grey, factor)
    paper = cv2.morphologyEx(small, cv2.MORPH_CLOSE, square(WIDEST_STROKE / 2 * scan.dpi / factor))
    paper = np.maximum(paper, 1)
    if solids is not None and solids.any():
        paper[stretch(solids, shape_of(paper)) > 0] = max(np.percentile(small, PAPER_PERCENTILE), 1)
    # Closing rides on the brightest grains, so the usual pixel would not come out as 0.
    usual = max(float(np.median(cv2.divide(small, paper, scale=255)[::2, ::2])), MIN_USUAL_PAPER)
    return cv2.bitwise_not(cv2.divide(scan.grey, stretch(paper, scan.shape), scale=255 * 255 / usual))


@dataclass(frozen=True)
class Strokes:
    """What the page's usual stroke is like."""

    level: float  # the darkness of its core
    edge: float  # inches in which it would fall to the paper at its steepest
    grain: float  # the darkness that the paper's own texture stays under

    @classmethod
    def of(cls, darkness: np.ndarray, dpi: float) -> "Strokes":
        # Every pixel counts: a regular sample meets each letter of evenly spaced print in the same places.
        sample = np.ascontiguousarray(darkness[1:-1, 1:-1])
        split = cv2.threshold(sample, 0, 1, cv2.THRESH_OTSU)[0]
        grain = _grain(darkness)
        dark = sample > max(split, MIN_INK_LEVEL / 2, grain)
        if not dark.any():
            return cls(MIN_INK_LEVEL, 0, grain)
        level = float(np.percentile(sample[dark], CORE_PERCENTILE))
        y, x = (index + 1 for index in np.nonzero(dark))
        down = darkness[y + 1, x].astype(int) - darkness[y - 1, x]
        across = darkness[y, x + 1].astype(int) - darkness[y, x - 1]
        slope = float(np.percentile(np.hypot(down, across), SLOPE_PERCENTILE)) / 2
        return cls(max(level, MIN_INK_LEVEL), level / max(slope, 1) / dpi, grain)

    def would_clog(self, ink: np.ndarray, dpi: float) -> bool:
        """Tell whether the print is so blurred that its stencil `ink` would join "rn" into "m"."""
        if self.edge > SOFTEST_EDGE:
            return True
        if self.level >= UNRESOLVED_LEVEL:
            return False
        side = glyph_side(middle_of(ink))
        return side is not None and self.edge * dpi > SMALL_TYPE_EDGE * side

    def are_resolved(self, darkness: np.ndarray, dpi: float) -> bool:
        """Tell whether they are wide enough beside the blur to show the true tone of their ink."""
        if self.level >= FULL_INK:
            return True
        ink = (darkness > self.level / 2).view(np.uint8)
        soft = blur(ink * np.uint8(255), 0.7)
        slopes = (cv2.Sobel(soft, cv2.CV_32F, *order, scale=1 / 8 / 255) for order in ((1, 0), (0, 1)))
        width = 2 * cv2.countNonZero(ink) / max(cv2.magnitude(*slopes).sum(), 1)
        return bool(width >= RESOLVED_WIDTH * self.edge * dpi)


@dataclass(frozen=True, eq=False)
class Tracing:
    """A stencil, and the grey values that it was cut from."""

    ink: np.ndarray
    """It is 1 for ink, and upsampled if the page's resolution is low."""
    field: np.ndarray
    """Edges lie where it crosses `THRESHOLD`. Full ink, which is the darkest nearby, adds 255 to paper."""


def cut_plainly(darkness: np.ndarray, strokes: Strokes, dpi: float) -> Tracing | None:
    """Cut the page at half of its ink, as a one-bit scanner does, and keep the crests of paler hairlines.

    Unlike `trace`, this makes no stroke bolder than it was scanned, and so closes no gap. There is no such
    cut if the strokes are thinner than the blur, and also very pale, coarsely scanned or in small letters.
    """
    is_resolved = strokes.are_resolved(darkness, dpi)
    side = glyph_side(middle_of(darkness > strokes.level / 2).view(np.uint8)) or np.inf
    if not is_resolved and (strokes.level < UNRESOLVED_LEVEL or side < SMALL_LETTER or dpi <= COARSE_DPI):
        return None
    smooth, gain = blur(darkness, PLAIN_BLUR), PLAIN_GAIN * 255 / strokes.level
    share = 0.5 if strokes.level >= FULL_INK else PLAIN_SHARE  # paler cores fall short of their ink
    half = share * (strokes.level if is_resolved else max(strokes.level, PRINTED_BLACK))
    crests = cv2.convertScaleAbs(cv2.dilate(smooth, square(strokes.edge * dpi / 2)), alpha=CREST_SHARE)
    shade = _shade(smooth, strokes, dpi)
    least, most = (
        stretch(cv2.convertScaleAbs(np.maximum(shade * level, strokes.grain)), shape_of(smooth))
        for level in (PALEST_CREST * strokes.level, half)
    )
    field = cv2.addWeighted(smooth, gain, crests.clip(least, most), -gain, THRESHOLD)
    field = at_stencil_size(field, dpi, cv2.INTER_CUBIC)
    # An accent or a point can be as pale as a stain, but lies beside darker ink.
    seeds = cv2.dilate((smooth >= SEED_SHARE * strokes.level).view(np.uint8), square(ACCENT_REACH * dpi))
    return Tracing(seeded((field > THRESHOLD).view(np.uint8), at_stencil_size(seeds, dpi)), field)


def _shade(darkness: np.ndarray, strokes: Strokes, dpi: float) -> np.ndarray:
    """Return a small image of how dark the print is in each neighbourhood, as a share of the usual print.

    Grey or faded print is cut at half of its own ink, or it would come out thin and black.
    """
    peaks = lightest(darkness, max(round(ACCENT_REACH * dpi), 1))
    printed = (peaks >= SEED_SHARE * strokes.level).astype(np.float32)
    if not printed.any():
        return np.ones_like(printed)
    usual = float(np.median(peaks[printed > 0]))
    total, weight = (blur(one, SHADE_REACH / ACCENT_REACH) for one in (peaks * printed, printed))
    return np.minimum((total + 0.01 * usual) / (weight + 0.01) / usual / USUAL_SHADE, 1)


def trace(darkness: np.ndarray, strokes: Strokes, dpi: float) -> Tracing:
    """Trace what is about as dark as `strokes`, or darker, and give hairlines the weight to show."""
    if dpi > STENCIL_DPI:  # A fine scan that is also crisp has details that the usual radii would blur.
        dpi = float(np.clip(dpi * strokes.edge / CRISP_AND_SOFT[0], STENCIL_DPI, dpi))
    gain, edge_share, faintest_share = (
        float(np.interp(strokes.edge, CRISP_AND_SOFT, row))
        for row in (SHARPEN_GAIN, EDGE_SHARE, FAINTEST_SHARE)
    )
    smooth = blur(darkness, DENOISE_RADIUS * dpi)
    around = blur(darkness, SHARPEN_RADIUS * dpi)
    sharp = cv2.addWeighted(smooth, 1 + gain, around, -gain, 0, dtype=cv2.CV_16S)
    if dpi * UPSAMPLING[0] <= STENCIL_DPI:
        gaps = cv2.morphologyEx(smooth, cv2.MORPH_BLACKHAT, square(1))
        sharp = cv2.addWeighted(sharp, 1, gaps, -GAP_GAIN, 0, dtype=cv2.CV_16S)
    peak = blur(cv2.dilate(smooth, square(PEAK_REACH * dpi)), PEAK_REACH * dpi)
    faintest = max(strokes.level * faintest_share, min(strokes.grain, strokes.level * edge_share))
    peak = np.maximum(peak, np.uint8(faintest / edge_share))
    shares = cv2.divide(sharp, peak, scale=255, dtype=cv2.CV_16S)
    field = cv2.addWeighted(shares, 1, shares, 0, THRESHOLD - 255 * edge_share, dtype=cv2.CV_8U)
    seeds: np.ndarray = (sharp >= round(SEED_SHARE * strokes.level)).view(np.uint8)
    field = at_stencil_size(field, dpi, cv2.INTER_CUBIC)
    return Tracing(seeded((field > THRESHOLD).view(np.uint8), at_stencil_size(seeds, dpi)), field)


def letters_outside(ink: np.ndarray, boxes: Iterable[Box], dpi: float) -> np.ndarray:
    """Return a mask of the pieces of the stencil `ink` that are of a letter's size and not in the boxes."""
    _, labels, stats, centres = cv2.connectedComponentsWithStats(ink)
    columns, rows = centres[1:].astype(int).T
    outside = (mask_of(boxes, ink.shape)[rows, columns] == 0) & (
        stats[1:, 2:4].max(axis=1) < LONGEST_LETTER * dpi
    )
    chosen = np.append(0, outside).astype(np.uint8)[np.asarray(labels, np.int32)]
    return cv2.dilate(chosen, square(1)) & ~(ink & ~chosen)


def fine_gaps(darkness: np.ndarray, dpi: float) -> np.ndarray:
    """Return a mask, at the stencil's size, of the gaps between strokes that are too fine for `trace`."""
    around = cv2.morphologyEx(darkness, cv2.MORPH_CLOSE, square(PEAK_REACH * dpi))
    shares = cv2.divide(cv2.subtract(around, darkness), np.maximum(around, MIN_INK_LEVEL), scale=255)
    return (at_stencil_size(shares, dpi, cv2.INTER_CUBIC) > round(255 * GAP_SHARE)).view(np.uint8)


def without_soft_blots(tracing: Tracing) -> np.ndarray:
    """Return the stencil without the blots whose edges are far softer than the page's, such as smudges."""
    ink, seeds = tracing.ink, np.zeros_like(tracing.ink)
    edges = np.flatnonzero(ink > cv2.erode(ink, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))))
    if not len(edges):
        return ink
    levels, width = tracing.field.ravel(), ink.shape[1]
    sides = [levels.take(edges + step, mode="clip").astype(int) for step in (1, -1, width, -width)]
    slopes = np.hypot(sides[0] - sides[1], sides[2] - sides[3])
    owners = np.asarray(cv2.connectedComponents(ink)[1], np.int32).ravel()[edges]
    lengths = np.bincount(owners)
    crisp = (np.bincount(owners, slopes) >= SOFT_SHARE * np.median(slopes) * lengths) | (lengths < POINT_EDGE)
    seeds.ravel()[edges] = crisp[owners]
    return ink if crisp.all() else seeded(ink, seeds)


def broken_waists(tracing: Tracing, ink: np.ndarray, dpi: float) -> list[Box]:
    """Return the boxes of the holes in the stencil `ink`, of `dpi`, that slightly more ink would divide.

    An 8 whose waist is a little paler than its sides would be traced as a 0.
    """
    loose = cv2.dilate(ink, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    loose[tracing.field > THRESHOLD - PALER_WAIST] = 1
    count, holes, stats, _ = cv2.connectedComponentsWithStats(1 - ink, connectivity=4)
    _, parts, part_stats, _ = cv2.connectedComponentsWithStats(1 - loose, connectivity=4)
    owners = []
    for part, (x, y, width, height, area) in enumerate(part_stats[1:], 1):
        if area >= LEAST_HOLE and max(width, height) < LONGEST_HOLE * dpi:
            owners.append(holes[y, x + np.argmax(parts[y, x : x + width] == part)])
    divided = stats[np.bincount(np.array(owners, int), minlength=count) > 1].tolist()
    return [
        (x, y, x + width, y + height)
        for x, y, width, height, _ in divided
        if max(width, height) < LONGEST_HOLE * dpi
    ]


def at_stencil_size(image: np.ndarray, dpi: float, method: int = cv2.INTER_NEAREST_EXACT) -> np.ndarray:
    """Upsample an image of the page's size to that of its stencil."""
    scale = min(STENCIL_DPI / dpi, UPSAMPLING[1])
    size = round(image.shape[1] * scale), round(image.shape[0] * scale)
    return cv2.resize(image, size, interpolation=method) if scale >= UPSAMPLING[0] else image


def _grain(darkness: np.ndarray) -> float:
    """Return the darkness that the paper's own texture stays under."""
    counts = cv2.calcHist([darkness], [0], None, [256], [0, 256]).cumsum()
    half_sigma = float(np.searchsorted(counts, 0.69 * counts[-1]))  # the median is 0; higher up lies the ink
    return GRAIN_SIGMAS * 2 * half_sigma
