"""The colours of the paper under the ink, and of the ink itself."""

from dataclasses import dataclass

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.boxes import heavy_clusters
from ocrmypdf_docrestore.imaging.paper import fill_in, local_grain
from ocrmypdf_docrestore.imaging.resampling import (
    as_grey,
    blur,
    per_channel,
    reduce,
    shape_of,
    square,
    stretch,
    touching,
)
from ocrmypdf_docrestore.layers import jpeg
from ocrmypdf_docrestore.layers.arrays import flat, median_colour, seeded
from ocrmypdf_docrestore.layers.model import Colour, Raster
from ocrmypdf_docrestore.layers.scan import CELL, Scan

# Inches around the stencil that still hold some of its ink, blurred by the optics or by JPEG.
HALO = 0.012
# Levels. Halo that is no darker than this beside the paper still shows the paper's hue.
HALO_LEVELS = 25
# Levels by which a scanner's sharpening may make the halo lighter than its paper.
OVERSHOOT = 12
# The standard deviations, in levels, between which a texture is evened out; how many of them its dots reach;
# and the inches of blur that removes them.
LEAST_TEXTURE, MOST_TEXTURE, TEXTURE_DEVIATIONS, TEXTURE_BLUR = 3, 20, 3.5, 0.009
# Inches. Ink that leaves no paper within this distance, as a barcode does, is no tint, nor is its rim.
DENSE_INK = 0.1
# Cells. Anything less than half as wide as this is a mark and not the paper's tone.
PAPER_MEDIAN = 5
# A cell is tinged if it is more than this many levels off the median of a square of this many cells.
TINGE_LEVELS, TINGE_MEDIAN = 4, 31
# On mottled paper it must also be this many times further off than the usual cell.
TINGE_MOTTLES = 3
# A cell is patterned from this mean detail in levels, as print that is 5 levels deep has.
PATTERN_LEVELS = 0.7
# Paper is of one colour if no more than this share of it is off by more than this many levels...
UNEVEN_SHARE, PLAIN_LEVELS = 0.02, 5
# ...and none of it has a tint, which is this many levels between its channels: that may be highlighter.
TINT_LEVELS = 10
# Grid pixels to a spot, the unit in which ink has a colour: about 40 dpi.
SPOT = 4
# The JPEG quantiser's steps for the colours of ink and of rules.
INK_STEP, RULES_STEP = 22, 36
# Levels by which the paint may be off the ink's colour beside it, in a spot that has no ink.
UNINKED_SLACK = 40
# Levels by which an ink's hue may differ from the usual ink's. It keeps its own colour from the second, and
# so does what hangs together with it from the first.
OTHER_HUE = (10, 20)
# Fewer levels will do in this many spots together, as along a stroke of pencil among green rules.
STEADY_HUE, STEADY_SPOTS = 5.5, 25
# The least and the most light that the stencil may take, as a share of what the ink took.
WIDE_TONES = (0.92, 1.18)
# Inches, and the same for thinner strokes, which are traced wider than they are and would look grey.
HAIRLINE, HAIRLINE_TONES = 0.014, (0.92, 1.45)
# Within those limits, the paint has these shares of the depth of the strokes' middles, so that black stays
# black and grey stays grey.
CORE_TONES = (0.82, 1.1)
# The usual ink will not do where it is this many levels beyond those limits, in this many spots together.
OTHER_TONE, LEAST_SPOTS = 16, 3
# Spots over which a stroke's width is taken, so that a crossing of rules is no wide stroke.
WIDTH_REACH = 3
# The usual ink is darker than this percentage of the page's heavier strokes.
USUAL_PERCENTILE = 70
# Mean stencil coverage, out of 255, below which a neighbourhood holds too little ink to have a colour.
MIN_COVERAGE = 4


@dataclass(frozen=True, eq=False)
class Paper:
    """What lies under the stencils."""

    bare: np.ndarray
    """The grid, with the ink and its halo filled in from around them."""
    halo: np.ndarray
    """The mask of where they were."""
    ruled: np.ndarray
    """The part of that mask which only the rules have."""
    spots: np.ndarray
    """The colour of `bare` in each spot."""
    cells: np.ndarray
    """Its colour in each cell, without anything small: a stamp must cast no haze around itself."""
    tinged: np.ndarray
    """The mask of the cells in which `bare` differs from the paper around it."""

    @classmethod
    def under(cls, scan: Scan, inked: np.ndarray, ruled: np.ndarray) -> "Paper":
        """Measure the paper, given the halos of the ink and of the rules."""
        halo = inked | ruled
        even = _without_texture(scan.grid, halo, scan.grid_dpi)
        spots = _paper_under(even, halo, ruled)
        bare = cv2.copyTo(stretch(spots, shape_of(scan.grid)), halo, even.copy())
        cv2.copyTo(
            cv2.max(bare, np.maximum(even, OVERSHOOT) - OVERSHOOT), halo, bare
        )  # ink only takes light away
        cells = reduce(bare, CELL)
        return cls(
            bare,
            halo,
            ruled & ~inked,
            spots,
            cv2.medianBlur(cells, PAPER_MEDIAN),
            _tinged(cells) | _patterned(bare, halo),
        )


def halo_of(coverage: np.ndarray, dpi: float) -> np.ndarray:
    """Return the mask of a stencil with its blurred surroundings."""
    return cv2.dilate((coverage > 0).view(np.uint8), square(HALO * dpi))


def _without_texture(grid: np.ndarray, halo: np.ndarray, dpi: float) -> np.ndarray:
    """Return the grid with the dots of printed tints evened out. What stands out of them stays."""
    texture = local_grain(as_grey(grid), dpi)
    dense = cv2.dilate(cv2.erode(halo, square(DENSE_INK * dpi)), square(2 * DENSE_INK * dpi))
    textured = ((texture > LEAST_TEXTURE) & (dense == 0)).view(np.uint8)
    if not (textured > halo).any():
        return grid
    smooth = blur(
        cv2.copyTo(stretch(fill_in(grid, 1 - halo, SPOT), shape_of(grid)), halo, grid.copy()),
        TEXTURE_BLUR * dpi,
    )
    is_dot = as_grey(cv2.absdiff(grid, smooth)) < TEXTURE_DEVIATIONS * texture.clip(max=MOST_TEXTURE)
    return cv2.copyTo(smooth, textured & is_dot, grid.copy())


def _patterned(bare: np.ndarray, halo: np.ndarray) -> np.ndarray:
    """Return a mask of the cells with more detail, in any colour, than the usual one, away from ink."""
    half = reduce(bare, 2).astype(np.float32)
    clear = 1 - cv2.dilate(touching(halo, 2), square(1))
    detail = reduce(cv2.copyTo(np.abs(blur(half, 0.6) - blur(half, 2)), clear), CELL // 2)
    detail = detail.reshape(*shape_of(detail), -1).max(axis=2)
    return (detail > max(PATTERN_LEVELS, TINGE_MOTTLES * np.median(detail))).view(np.uint8)


def _tinged(cells: np.ndarray) -> np.ndarray:
    off = cv2.absdiff(cells, cv2.medianBlur(cells, TINGE_MEDIAN)).reshape(*shape_of(cells), -1).max(axis=2)
    return (off > max(TINGE_LEVELS, TINGE_MOTTLES * np.median(off))).view(np.uint8)


def plain_colour(paper: np.ndarray) -> Colour | None:
    """Return the one colour that will do for all of `paper`, if there is one."""
    cells = paper.reshape(paper.shape[0] * paper.shape[1], -1)
    colour = median_colour(cells)
    off = cells - np.array(colour, np.int16)
    uneven, tinted = np.abs(off).max(axis=1) > PLAIN_LEVELS, np.ptp(off, axis=1) > TINT_LEVELS
    return colour if uneven.mean() <= UNEVEN_SHARE and not tinted.any() else None


def _paper_under(grid: np.ndarray, hidden: np.ndarray, ruled: np.ndarray) -> np.ndarray:
    """Return the paper's colour in each spot, from the pixels that are not `hidden`."""
    grey = as_grey(grid)
    tone = fill_in(grey, 1 - hidden, SPOT)
    if grid.ndim == 2:
        return tone
    # Highlighter is hardly wider than the line of text, so the hue is also taken from between the letters.
    light = cv2.subtract(stretch(tone, shape_of(grey)), grey) < HALO_LEVELS
    colour = fill_in(grid, (1 - hidden) | (light > ruled), SPOT)
    shift = cv2.subtract(tone, as_grey(colour), dtype=cv2.CV_16S)
    return cv2.add(colour, per_channel(shift, colour), dtype=cv2.CV_8U)


def paint_of(
    scan: Scan, paper: Paper, coverage: np.ndarray, own: np.ndarray, *, ruled: bool = False
) -> Colour | Raster:
    """Return what to paint through a stencil of this `coverage`, whose ink or rules lie in the mask `own`."""
    coverage = cv2.copyTo(coverage, own)
    taken = cv2.subtract(paper.bare, scan.grid, mask=own, dtype=cv2.CV_16S)
    # Two estimates. The colour with which the stencil takes as much light as the ink did, halo included,
    # keeps the weight of thin type and cancels the scanner's fringes. The colour of the strokes' cores is
    # paler, but owes nothing to what lies around them.
    weight = reduce(coverage, SPOT)
    spots = _colour_taking(taken, weight, paper.spots)
    core = (coverage > 127).view(np.uint8)
    cores = _colour_taking(cv2.copyTo(taken, core), reduce(core * np.uint8(255), SPOT), paper.spots)
    inked = (weight > 0) & (blur(weight, 1) >= MIN_COVERAGE)
    channels = scan.grid.size // coverage.size
    if not inked.any():
        return median_colour(spots[weight > 0]) if weight.any() else (0,) * channels
    inks, hearts, papers = (
        one[inked].reshape(-1, channels).astype(np.float32) for one in (spots, cores, paper.spots)
    )
    usual = _usual_ink(inks, weight[inked])
    thin = (_stroke_width(coverage, weight) < HAIRLINE * scan.grid_dpi)[inked]
    least, most = np.where(thin[:, None], HAIRLINE_TONES, WIDE_TONES).T * (papers - inks).mean(axis=1).clip(0)
    deepest = cv2.copyTo(cv2.dilate(as_grey(cv2.subtract(paper.bare, scan.grid)), square(1)), core)
    seen = reduce(deepest.astype(np.float32), SPOT) / reduce(core.astype(np.float32), SPOT).clip(1e-3)
    if not ruled:  # the middle of a rule comes and goes with the scanner's rows
        least, most = (np.clip(share * seen[inked], least, most) for share in CORE_TONES)
    hue = np.minimum(*(_other_hue(one, papers, usual) for one in (inks, hearts)))
    coloured, other_tone, slack = (
        np.zeros((2, *weight.shape), np.uint8),
        np.zeros_like(weight),
        np.full_like(weight, 255 if ruled else UNINKED_SLACK),
    )
    coloured[:, inked] = hue > np.array(OTHER_HUE)[:, None]
    tinged = np.zeros(weight.shape, np.float32)
    tinged[inked] = (hue > STEADY_HUE) / STEADY_SPOTS
    coloured |= heavy_clusters(tinged, square(2))
    coloured, depth = seeded(*coloured), (papers - usual).mean(axis=1)
    other_tone[inked] = (depth < least - OTHER_TONE) | (depth > most + OTHER_TONE)
    unusual = coloured | heavy_clusters(other_tone / np.float32(LEAST_SPOTS), square(1))
    if not unusual.any():
        return usual
    # Ink that is not coloured takes the usual hue, which leaves out the fringes of the lens and of JPEG.
    shaded = papers - (papers - usual) * ((least + most) / 2 / np.maximum(depth, 1))[:, None]
    own_hue = coloured[inked][:, None] > 0
    spots[inked] = np.where(own_hue, inks, shaded).clip(0, 255).reshape(spots[inked].shape)
    slack[inked] = np.where(own_hue[:, 0], OTHER_HUE[0], (most - least) / 2)
    # The bare spots of a block would otherwise draw its hue towards the usual ink's.
    slack[cv2.dilate(coloured, square(jpeg.BLOCK / 2)) > inked] = OTHER_HUE[0]
    detailed = touching(cv2.dilate(unusual, square(1)), jpeg.BLOCK)
    plain = flat(usual, shape_of(detailed))
    return jpeg.encode(
        fill_in(spots, inked.view(np.uint8)),
        RULES_STEP if ruled else INK_STEP,
        plain=plain,
        detailed=detailed,
        slack=slack,
        prefer_plain=True,
    )


def _colour_taking(taken: np.ndarray, weight: np.ndarray, paper: np.ndarray) -> np.ndarray:
    """Return the colour that takes the light `taken` from `paper` by covering `weight`/255 of each spot."""
    light = blur(reduce(taken, SPOT).astype(np.float32), 1)
    share = np.maximum(blur(weight.astype(np.float32), 1), 1) / 255
    return np.clip(paper - light / per_channel(share, light), 0, 255).astype(np.uint8)


def _stroke_width(coverage: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Estimate each spot's stroke width in grid pixels: its ink, over what thinning by one takes away."""
    lost = reduce(cv2.subtract(coverage, cv2.erode(coverage, np.ones((2, 2), np.uint8))), SPOT)
    ink, loss = (blur(image.astype(np.float32), WIDTH_REACH) for image in (weight, lost))
    return ink / np.maximum(loss, 0.01)


def _usual_ink(inks: np.ndarray, weights: np.ndarray) -> Colour:
    """Return the hue of most of the N×channels `inks`, at the darkness of the heavier strokes."""
    inks = inks[weights >= np.median(weights)]
    level = inks.mean(axis=1, keepdims=True)
    colour = np.median(inks - level, axis=0) + np.percentile(level, 100 - USUAL_PERCENTILE)
    return tuple(int(value) for value in colour.round().clip(0, 255))


def _other_hue(inks: np.ndarray, papers: np.ndarray, usual: Colour) -> np.ndarray:
    """Return by how many levels each of the N×channels inks differs from any shade of the usual ink."""
    full = papers - np.array(usual, np.float32)
    strength = (papers - inks).mean(axis=1) / np.maximum(full.mean(axis=1), 1)
    return np.abs(papers - inks - strength[:, None] * full).max(axis=1)
