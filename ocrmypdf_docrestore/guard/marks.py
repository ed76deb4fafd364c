"""Find the marks that one picture of a page has and another lacks.

A *stroke* is a place that is darker, or lighter, than both of its sides. An *outline* is a sharp step between
two even tones. A change of light or of the tone curve alters how deep they are, but neither makes nor removes
one, and a shadow's soft edge is neither. Each is looked for in four directions, at several scales and in
colour, and its contrast is a share of the lightest level around it. *Mass* is contrast × pixels.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ocrmypdf_docrestore.compiled import leaf
from ocrmypdf_docrestore.imaging.boxes import heavy_clusters
from ocrmypdf_docrestore.imaging.paper import closed, grain, local_grain
from ocrmypdf_docrestore.imaging.resampling import (
    as_grey,
    blur,
    enlarge,
    reduce,
    resized,
    shape_of,
    size_of,
    square,
    touching,
)

DPI = 133
"""The finest scale of the search, at which a pencil line is two pixels wide."""
CELL = 4
"""Pixels. Missing mass is added up in squares of this side, at every scale."""
REACH = 2
"""Pixels from the middle of a stroke to its sides, at every scale."""
MARGIN = 3 * REACH
"""Pixels that the search reads around a place."""
DARK, LIGHT, OUTLINE = range(3)
_DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))

MASKING = 0.35
"""Beside an edge that both pictures have, this share of its contrast may be sharpening, blur or ringing."""
GRAIN_DEVIATIONS = 3.5
"""A mark stands out of the paper's grain by this many standard deviations."""
ROUGHEST = 0.12
"""No grain excuses more contrast than this, so that a page full of print is never taken for rough paper."""
OUTLINE_CONTRAST = 0.025
"""An outline counts with this contrast at most: length, not depth, tells a watermark from a fold."""
LEAST_MASS = 4.0
"""The mass that must be missing in one place. Less is dust."""
LEAST_MASS_IN_PRINT = 1.2
"""The same close to print, where a speck may be a decimal point."""
GRAIN_MASS = 0.05
"""Grain that is just over the limit links up into wide clusters, or not, as a viewer resamples it. For each
unit of slack above 1, a cell needs this much mass to count."""
STROKE_MASS, STROKE_CELLS = 0.2, 3.9
"""A stroke that lacks this mass in each of this many cells, which are 3 mm, is lost too, away from print."""
LEAST_WRITING = (0.5, 2.0, 1.3)
"""The mass of dark strokes, light strokes and outlines that must cross within 9 × 9 cells to be writing.
Where creases meet, they stay below this."""
LEAST_CURVE, TEXT_LINE = 1.8, 10
"""A whole outline is a mark if this much of its mass crosses, as in a half circle. On a smooth sheet, lines
of text may break it for this many cells."""
LEAST_FLAT_WRITING = (0.33, 2.0, 0.45)
"""The same for what a scan has lost away from print, where there are no creases to blame."""
FAINT_CELL = 0.08
"""A cell gives at most this mass towards that, so that a dark speck of dust is not enough."""
RIM_WRITING = (8, 20)
"""It takes this many times as much at a scan's edge, and among what a flat page has left of the desk."""
PRINT = 0.25
"""Where both pictures have this contrast, the test of shapes judges, and half as much is asked here."""
CREASE_CONTRAST = (0.08, 0.3, 1.0)
"""For the same three, the contrast above the faintest that a lone line may have and still be a crease."""
CRUMPLED = 0.006
"""A sheet has creases if a tenth of its light varies by this share from one millimetre to the next five."""


@dataclass(frozen=True)
class Search:
    """What counts as a mark, and as its counterpart."""

    faintest: float
    """The least contrast of a mark on smooth paper."""
    kept_share: float
    """The other picture shows a mark if it has this share of its contrast."""
    scales: int
    """The number of scales, each half as fine as the last."""
    palest: float = 1.0
    """The other picture may be paler all around a mark, down to this share, and then less is asked of it."""
    relit: bool = False
    """Whether the light has been evened, which removes creases."""
    slack: float = 1.0
    """The limits are widened by this factor."""


@dataclass(frozen=True)
class Plane:
    """One channel of a picture at one scale, with a margin."""

    pixels: np.ndarray
    level: np.ndarray
    """The lightest value around each pixel, which is its paper."""
    span: np.ndarray
    """The range of the values close to each pixel."""

    @classmethod
    def of(cls, channel: np.ndarray, white: float) -> "Plane":
        pixels = cv2.copyMakeBorder(blur(channel, 0.6), *(MARGIN,) * 4, cv2.BORDER_REPLICATE)
        # Within large dark areas there is no paper to go by, and noise would have a high contrast.
        level = np.maximum(cv2.dilate(pixels, square(2 * MARGIN)), np.uint8(max(white / 2, 32)))
        return cls(pixels, level, cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, square(2 * REACH)))

    def grain(self) -> float:
        """Return the standard deviation of the contrast of strokes that are only noise."""
        middle = np.s_[::7, REACH:-REACH:7]
        sides = self.pixels[::7, : -2 * REACH : 7] / 2 + self.pixels[::7, 2 * REACH :: 7] / 2
        detail, span = (sides - self.pixels[middle]) / self.level[middle], self.span[middle]
        return grain(detail[span < ROUGHEST * self.level[middle]])

    def texture(self) -> np.ndarray:
        """Return the same for each cell of the finest scale, of the texture that fills its surroundings."""
        inner = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
        return local_grain(self.pixels[inner], DPI)[::CELL, ::CELL] / self.level[inner][::CELL, ::CELL]


Pyramid = list[list[Plane]]
"""For each scale, the grey plane, and after it the red and the blue one where colour is resolved."""


def pyramid(image: np.ndarray, scales: int) -> Pyramid:
    """Take a grey or RGB image apart. Cameras and JPEG keep colour at half the finest resolution."""
    grey = as_grey(image)
    white = float(np.percentile(grey[::8, ::8], 90))
    planes = [[Plane.of(grey, white)]]
    for _ in range(1, scales):
        image = reduce(image, 2)
        channels = [image] if image.ndim == 2 else [as_grey(image), *cv2.split(image)[::2]]
        first, *rest = (Plane.of(channel, white) for channel in channels)
        # A channel that the lamp hardly lights is mostly noise.
        planes.append([first, *(replace(plane, level=cv2.max(plane.level, first.level)) for plane in rest)])
    return planes


def missing(
    here: Pyramid, there: Pyramid, search: Search, inside: np.ndarray, watched: np.ndarray, rim: bool
) -> np.ndarray:
    """Return a mask, with one element for each cell of the finest scale, of the marks that only `here` has.

    Every mark counts in the cells of the mask `inside`. With `rim`, writing counts in the other cells too.
    Only the cells of the mask `watched` are searched.
    """
    found = np.zeros_like(inside)
    creasing = _creasing(here, there, inside) if search.relit else 1
    least = np.divide(LEAST_WRITING, search.palest) * creasing
    for scale, (ours, theirs) in enumerate(zip(here[: search.scales], there, strict=False)):
        counted = reduce(inside * np.uint8(255), 2**scale) == 255
        for index, plane in enumerate(ours):
            sums = np.zeros((4, 3, *counted.shape), np.float32)
            other, grey = theirs[min(index, len(theirs) - 1)], theirs[0]
            faintest = max(search.faintest, min(GRAIN_DEVIATIONS * plane.grain(), ROUGHEST))
            limits = np.full(counted.shape, faintest, np.float32)
            if scale == 0 and not search.relit:
                limits = np.maximum(limits, np.minimum(GRAIN_DEVIATIONS * plane.texture(), ROUGHEST))
            limits[touching(watched, 2**scale) == 0] = np.inf
            _add_up(
                (plane.pixels, plane.level, plane.span),
                (other.pixels, other.level, other.span),
                (grey.pixels, grey.level),
                (limits, search.kept_share / search.slack, search.palest),
                scale == 1,
                sums,
            )
            sums /= search.slack**2
            lines = sums[int(search.relit)].sum(axis=0) * counted
            if search.relit and search.palest < 1:  # evening the light can leave a line where a step was
                lines *= (grey.span < ROUGHEST * grey.level)[MARGIN:-MARGIN:CELL, MARGIN:-MARGIN:CELL]
            cells = _heavy(lines * (lines > GRAIN_MASS * (search.slack - 1)), grey, scale)
            if search.relit:
                cells |= _writing(sums * counted, least)
                if search.palest == 1:
                    cells |= _curves(sums[:, OUTLINE] * counted, TEXT_LINE if creasing < 1 else 0)
            elif search.palest == 1 and scale <= 1:
                faint = sums * (counted > _near_print(grey)) / np.maximum(sums[0] / FAINT_CELL, 1)
                cells |= _writing(faint, np.array(LEAST_FLAT_WRITING))
            if rim and scale == 0:
                cells |= _writing(sums * ~counted, np.multiply(LEAST_WRITING, RIM_WRITING[search.relit]))
            found |= enlarge(cells, 2**scale, shape_of(inside))
    return found


def _creasing(here: Pyramid, there: Pyramid, inside: np.ndarray) -> float:
    """Return 1 for a creased sheet, and down to 0.4 for a smooth one, where fainter writing can be told."""
    old, new = (closed(planes[1][0].pixels[MARGIN:-MARGIN, MARGIN:-MARGIN], 4) for planes in (here, there))
    light = resized(np.log((old + np.float32(8)) / (new + np.float32(8))), size_of(inside))
    detail = np.abs(blur(light, 1) - blur(light, 4))[cv2.erode(inside, square(6)) > 0]
    return float(np.clip(np.percentile(detail, 90) / CRUMPLED, 0.4, 1)) if detail.size else 1.0


def _writing(sums: np.ndarray, least: np.ndarray) -> np.ndarray:
    """Return a mask of the cells whose missing marks run in several directions at once."""
    found = np.zeros(sums.shape[2:], np.uint8)
    for mass, cosine, sine, enough in zip(sums[0], sums[2], sums[3], least, strict=True):
        if mass.sum() >= enough:
            near, *vector = (cv2.boxFilter(one, -1, (9, 9), normalize=False) for one in (mass, cosine, sine))
            crossing = near - np.hypot(*vector)
            seeds = (crossing >= np.maximum(enough, 0.3 * near)) & (mass > 0)
            # A panel's corners give it away, and its straight sides are lost with them.
            found |= heavy_clusters(np.where(seeds, 1, 1e-9 * (mass > enough / 20)), square(1))
    return found


def _curves(sums: np.ndarray, gap: int) -> np.ndarray:
    """Return a mask of the missing outlines that turn as they go, with gaps of up to so many cells.

    A shadow is soft, and a fold is straight and fades where it meets another.
    """
    some = (sums[0] > 0).view(np.uint8)
    labels = np.asarray(cv2.connectedComponents(cv2.dilate(some, square(gap / 2)))[1], np.int32)
    mass, _, *vector = (np.bincount(labels.ravel(), one.ravel()) for one in sums)
    return some & (mass - np.hypot(*vector) >= np.maximum(LEAST_CURVE, 0.3 * mass))[labels]


def _near_print(plane: Plane) -> np.ndarray:
    """Return a mask of the cells that lie within two cells of print."""
    cells = np.s_[MARGIN:-MARGIN:CELL, MARGIN:-MARGIN:CELL]
    return cv2.dilate((plane.span[cells] > PRINT * plane.level[cells]).view(np.uint8), square(2)) > 0


def _heavy(mass: np.ndarray, other: Plane, scale: int) -> np.ndarray:
    """Return a mask of the cells that lie in a cluster with enough missing mass."""
    if mass.sum() < LEAST_MASS_IN_PRINT:
        return np.zeros(mass.shape, np.uint8)
    printed = _near_print(other)
    # Only a speck as dark as print is helped by lying close to it.
    point = printed & (mass > 0.3) & (scale == 0)
    weights = np.where(point, mass / LEAST_MASS_IN_PRINT, mass / LEAST_MASS)
    # Dust is small and dark, and grain is wide and faint. A short stroke of pencil is neither.
    weights = np.maximum(weights, ((mass > STROKE_MASS) & ~printed & (scale == 0)) / STROKE_CELLS)
    return heavy_clusters(weights, np.ones((2, 2), np.uint8))


@leaf
def _add_up(here: tuple, there: tuple, grey: tuple, terms: tuple, outlines: bool, sums: np.ndarray) -> None:
    """Add up, for each kind of mark and each cell, what `here` has and neither `there` nor `grey` shows.

    The four `sums` are the mass, the part of it that is too strong for a crease, and its `_orientation`.
    """
    (pixels, level, span), (other, other_level, other_span) = here, there
    for y in range(MARGIN, pixels.shape[0] - MARGIN):
        for x in range(MARGIN, pixels.shape[1] - MARGIN):
            faintest = terms[0][(y - MARGIN) // CELL, (x - MARGIN) // CELL]
            if span[y, x] <= faintest * level[y, x]:
                continue
            shared = min(span[y, x] / level[y, x], other_span[y, x] / other_level[y, x])
            limit = faintest + MASKING * shared
            share = terms[1] * other_level[y, x] / level[y, x]
            if _doubtful(pixels, other, y, x, limit * level[y, x], share, outlines):
                kind, mass = _lacking(here, there, grey, (limit, terms[1], terms[2]), outlines, y, x)
                if mass > 0:
                    cosine, sine = _orientation(pixels, y, x)
                    row, column = (y - MARGIN) // CELL, (x - MARGIN) // CELL
                    sums[0, kind, row, column] += mass
                    sums[1, kind, row, column] += max(mass - CREASE_CONTRAST[kind], 0)
                    sums[2, kind, row, column] += mass * cosine
                    sums[3, kind, row, column] += mass * sine


@leaf
def _doubtful(
    pixels: np.ndarray, other: np.ndarray, y: int, x: int, limit: float, share: float, outlines: bool
) -> bool:
    """Tell whether (y, x) may have a mark deeper than `limit`, of which `other` has less than `share`.

    Most pixels need no more than this quick look.
    """
    centre, its_centre, doubtful = _value(pixels[y, x]), _value(other[y, x]), False
    for down, across in _DIRECTIONS:
        ahead, behind = (y + REACH * down, x + REACH * across), (y - REACH * down, x - REACH * across)
        one, two = _value(pixels[ahead]) - centre, _value(pixels[behind]) - centre
        its_one, its_two = _value(other[ahead]) - its_centre, _value(other[behind]) - its_centre
        doubtful |= (min(one, two) > limit) & (min(its_one, its_two) < share * min(one, two))
        doubtful |= (max(one, two) < -limit) & (max(its_one, its_two) > share * max(one, two))
        if outlines:
            step = one - two
            doubtful |= (abs(step) > limit) & ((its_one - its_two) * step < share * step * step)
    return doubtful


@leaf
def _lacking(
    here: tuple, there: tuple, grey: tuple, terms: tuple, outlines: bool, y: int, x: int
) -> tuple[int, float]:
    """Return the kind and the contrast of the mark at (y, x) that the other picture lacks most."""
    (pixels, level, span), (other, other_level, other_span) = here, there
    limit, kept_share, palest = terms
    contrast, others = span[y, x] / level[y, x], other_span[y, x] / other_level[y, x]
    kept_share *= min(max(others / contrast, palest), 1) * (
        0.5 if others > max(PRINT, 0.6 * contrast) * palest else 1
    )
    worst_kind, worst = DARK, 0.0
    for down, across in _DIRECTIONS:
        kind, signed = _mark(pixels, y, x, down, across, outlines)
        depth, sign = abs(signed) / level[y, x], 1 if signed > 0 else -1
        if depth <= limit:
            continue
        # Less is asked of a mark that is overshadowed by a stronger one beside it.
        wanted = kept_share * depth * min(1.5 * depth / contrast, 1)
        shown = _trace(other, y, x, down, across, kind, sign) / other_level[y, x]
        if shown < wanted:
            shown = max(shown, _trace(grey[0], y, x, down, across, kind, sign) / grey[1][y, x], 0)
            mass = (depth - limit) * min(3 * (1 - shown / wanted), 1)
            if kind == OUTLINE:
                mass = min(mass, OUTLINE_CONTRAST)
            if mass > worst:
                worst_kind, worst = kind, mass
    return worst_kind, worst


@leaf
def _value(pixel: np.uint8) -> int:
    """Widen a pixel, so that differences may be negative."""
    return np.int64(pixel)  # type: ignore[return-value]


@leaf
def _mark(pixels: np.ndarray, y: int, x: int, down: int, across: int, outlines: bool) -> tuple[int, int]:
    """Return the kind of mark that a line through (y, x) crosses, and its depth, which may be 0."""
    centre = _value(pixels[y, x])
    one = _value(pixels[y + REACH * down, x + REACH * across])
    other = _value(pixels[y - REACH * down, x - REACH * across])
    if min(one, other) > centre:
        return DARK, min(one, other) - centre
    if max(one, other) < centre:
        return LIGHT, max(one, other) - centre
    if outlines:
        drift = abs(_value(pixels[y + MARGIN * down, x + MARGIN * across]) - one)
        drift += abs(_value(pixels[y - MARGIN * down, x - MARGIN * across]) - other)
        middle = _value(pixels[y + down, x + across]) - _value(pixels[y - down, x - across])
        if 4 * drift < abs(one - other) < 1.4 * abs(middle):
            return OUTLINE, one - other
    return DARK, 0


@leaf
def _trace(pixels: np.ndarray, y: int, x: int, down: int, across: int, kind: int, sign: int) -> int:
    """Return the depth of such a mark at (y, x), allowing that it has moved by a pixel or grown wider."""
    if kind == OUTLINE:  # The tones must differ beyond it too: a bleached tint can leave a hairline.
        ahead = _value(pixels[y + MARGIN * down, x + MARGIN * across])
        return sign * (ahead - _value(pixels[y - MARGIN * down, x - MARGIN * across]))
    one = other = -255
    middle = 255
    for step in range(1, 2 * REACH + 1):
        one = max(one, sign * _value(pixels[y + step * down, x + step * across]))
        other = max(other, sign * _value(pixels[y - step * down, x - step * across]))
    for step in range(-1, 2):
        middle = min(middle, sign * _value(pixels[y + step * down, x + step * across]))
    return min(one, other) - middle


@leaf
def _orientation(pixels: np.ndarray, y: int, x: int) -> tuple[float, float]:
    """Return the cosine and sine of twice the angle of the slopes around (y, x), less where they differ."""
    cosine = sine = energy = 0.0
    for near_y in range(y - REACH, y + REACH + 1):
        for near_x in range(x - REACH, x + REACH + 1):
            across = float(pixels[near_y, near_x + 1]) - float(pixels[near_y, near_x - 1])
            down = float(pixels[near_y + 1, near_x]) - float(pixels[near_y - 1, near_x])
            cosine += across * across - down * down
            sine += 2 * across * down
            energy += across * across + down * down
    return cosine / max(energy, 1), sine / max(energy, 1)
