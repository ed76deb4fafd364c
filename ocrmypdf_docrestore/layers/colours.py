"""The colours of the paper under the ink, and of the ink itself."""

from dataclasses import dataclass

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.paper import fill_in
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
from ocrmypdf_docrestore.layers.arrays import flat, median_colour, seeded
from ocrmypdf_docrestore.layers.model import Colour
from ocrmypdf_docrestore.layers.scan import CELL, Scan

# Inches around the stencil that still hold some of its ink, blurred by the optics or by JPEG.
HALO = 0.012
# Levels. Halo that is no darker than this beside the paper still shows the paper's hue.
HALO_LEVELS = 25
# Cells. Anything less than half as wide as this is a mark and not the paper's tone.
PAPER_MEDIAN = 5
# A cell is tinged if it is more than this many levels off the median of a square of this many cells.
TINGE_LEVELS, TINGE_MEDIAN = 4, 31
# On mottled paper it must also be this many times further off than the usual cell.
TINGE_MOTTLES = 3
# Paper is of one colour if no more than this share of it is off by more than this many levels...
UNEVEN_SHARE, PLAIN_LEVELS = 0.02, 5
# ...and none of it has a tint, which is this many levels between its channels: that may be highlighter.
TINT_LEVELS = 10
# Grid pixels to a spot, the unit in which ink has a colour: about 40 dpi.
SPOT = 4
# Levels by which an ink's hue may differ from the usual ink's. It keeps its own colour from the second, and
# so does what hangs together with it from the first.
OTHER_HUE = (10, 20)
# The same for the ratio of the light it takes to the light that the usual ink takes.
WEAKER, STRONGER = (0.75, 0.64), (1.3, 1.6)
# Inches, and the ratios for strokes thinner than that, which scan lighter than they are.
HAIRLINE, WEAKER_HAIRLINE = 0.014, (0.42, 0.3)
# Spots over which a stroke's width is taken, so that a crossing of rules is no wide stroke.
WIDTH_REACH = 3
# For the same reason the usual ink is darker than this percentage of the page's ink.
USUAL_PERCENTILE = 70
# With more than this share of unusual ink a page has no usual one, and every stroke keeps its own colour.
MIXED_SHARE = 0.2
# Mean stencil coverage, out of 255, below which a neighbourhood holds too little ink to have a colour.
MIN_COVERAGE = 4
# Spots. Ink colours are filled in this far around unusual ink, so that JPEG meets no edge there.
INK_MARGIN = 3


@dataclass(frozen=True, eq=False)
class Colours:
    bare: np.ndarray  # the grid, with the ink and its halo filled in from around them
    halo: np.ndarray  # 0/1 on the grid: where they were
    traced: np.ndarray  # 0/1 on the grid: the stencil
    paper: np.ndarray  # `bare` for each cell, without anything small: a stamp must cast no haze around itself
    ink_colour: Colour  # the usual one
    inks: np.ndarray | None  # the ink's colour in each spot, unless it is the usual one everywhere
    unusual: np.ndarray  # 0/1 for each cell: has ink of another colour
    tinged: np.ndarray  # 0/1 for each cell: `bare` differs from the paper around it


def measure_colours(scan: Scan, coverage: np.ndarray, pictures: np.ndarray) -> Colours:
    """Measure paper and ink. `coverage` is the stencil from 0 to 255 and `pictures` a mask, on the grid."""
    traced = (coverage > 0).view(np.uint8)
    halo = cv2.dilate(traced, square(HALO * scan.grid_dpi))
    hidden = pictures | halo
    paper = _paper_under(scan.grid, hidden, pictures)
    bare = cv2.copyTo(stretch(paper, shape_of(scan.grid)), hidden, scan.grid.copy())
    taken = cv2.subtract(bare, scan.grid, mask=1 - pictures, dtype=cv2.CV_16S)
    # Two estimates. The colour with which the stencil takes as much light as the ink did, halo included,
    # keeps the weight of thin type and cancels the scanner's fringes. The colour of the strokes' cores is
    # paler, but owes nothing to what lies around them.
    weight = reduce(coverage, SPOT)
    spots = _colour_taking(taken, weight, paper)
    core = (coverage > 127).view(np.uint8)
    cores = _colour_taking(cv2.copyTo(taken, core), reduce(core * np.uint8(255), SPOT), paper)
    inked = (weight > 0) & (blur(weight, 1) >= MIN_COVERAGE)
    usual, differs = (0,) * (scan.grid.size // coverage.size), np.zeros((2, *weight.shape), np.uint8)
    if inked.any():
        samples = [image[inked].reshape(-1, len(usual)).astype(np.float32) for image in (spots, cores, paper)]
        thin = _stroke_width(coverage, weight) < HAIRLINE * scan.grid_dpi
        usual = _usual_ink(samples[0], weight[inked])
        differs[:, inked] = _differs(samples[0], samples[1], samples[2], usual, thin[inked])
    unusual = seeded(*differs)
    own = inked.view(np.uint8) if unusual.sum() > MIXED_SHARE * inked.sum() else unusual
    inks = _ink_image(spots, inked.view(np.uint8), own, usual) if unusual.any() else None
    cells = reduce(bare, CELL)
    smooth = cv2.medianBlur(cells, PAPER_MEDIAN)
    return Colours(bare, halo, traced, smooth, usual, inks, touching(unusual, CELL // SPOT), _tinged(cells))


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


def _paper_under(grid: np.ndarray, hidden: np.ndarray, pictures: np.ndarray) -> np.ndarray:
    """Return the paper's colour in each spot, from the pixels that are not `hidden`."""
    grey = as_grey(grid)
    tone = fill_in(grey, 1 - hidden, SPOT)
    if grid.ndim == 2:
        return tone
    # Highlighter is hardly wider than the line of text, so the hue is also taken from between the letters.
    light = cv2.subtract(stretch(tone, shape_of(grey)), grey) < HALO_LEVELS
    colour = fill_in(grid, (1 - hidden) | (light > pictures), SPOT)
    shift = cv2.subtract(tone, as_grey(colour), dtype=cv2.CV_16S)
    return cv2.add(colour, per_channel(shift, colour), dtype=cv2.CV_8U)


def _ink_image(spots: np.ndarray, inked: np.ndarray, unusual: np.ndarray, usual: Colour) -> np.ndarray:
    """Draw the `unusual` spots' own colours on an image that is otherwise as plain as it can be."""
    plain = flat(usual, shape_of(spots))
    filled = fill_in(cv2.copyTo(spots, unusual, plain.copy()), inked)
    return cv2.copyTo(filled, cv2.dilate(unusual, square(INK_MARGIN)), plain)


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


def _differs(
    inks: np.ndarray, cores: np.ndarray, papers: np.ndarray, usual: Colour, thin: np.ndarray
) -> list[np.ndarray]:
    """Tell which of the N×channels inks differ a little from the usual ink, and which differ clearly."""
    full = papers - np.array(usual, np.float32)

    def compared(colours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the strength beside the usual ink's, and the hue that is left when that is allowed for."""
        strength = (papers - colours).mean(axis=1) / np.maximum(full.mean(axis=1), 1)
        return strength, np.abs(papers - colours - strength[:, None] * full).max(axis=1)

    strength, hue = compared(inks)
    hue = np.minimum(hue, compared(cores)[1])
    return [
        (hue > other) | (strength < np.where(thin, hairline, weaker)) | (strength > stronger)
        for other, weaker, hairline, stronger in zip(
            OTHER_HUE, WEAKER, WEAKER_HAIRLINE, STRONGER, strict=True
        )
    ]
