"""Limit how much each glyph may change, by its build and by the fit of its class.

A rare letter may have no class of its own to speak for it, so the kinds of glyph whose look-alikes differ
from them by no more than noise does may change less, or not at all. These limits and the judge catch
different swaps, and a change must pass both. Lengths are in pixels.
"""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from ocrmypdf_docrestore.compiled import kernel
from ocrmypdf_docrestore.glyphs.census import Census
from ocrmypdf_docrestore.glyphs.classes import Classes
from ocrmypdf_docrestore.glyphs.page import Page
from ocrmypdf_docrestore.glyphs.shapes import Shapes, measure
from ocrmypdf_docrestore.jbig2.bitmaps import Bitmaps, view

FROZEN, FRAGILE, DOT, SMALL, STEADY, FREE = range(6)
"""Degrees of freedom. A free glyph may become any noiseless scan of its class. In the others scattered
pixels may change, but no edge may shift."""
ALLOWANCE = np.array([0, 1, 2, 5, 1 << 30, 1 << 30])
"""The pixels that may change, for each degree."""

ASCENDER = 1.5
"""The height of an l over that of an x. A glyph's scale is the height of the tall letters around it."""
UNREADABLE_SCALE = 11
"""Below this, about 7 pt at 150 dpi, no pixel is spare."""
TINY_SCALE = 15
"""Below this, about 7 pt at 200 dpi, two pixels can be all that tells two letters apart."""
SMALL_SCALE = 22
"""Below this, about 7.5 pt at 300 dpi, hairlines break: a b with a gap looks like an h."""
STEM_SCALE = 26
"""Below this a shift of half a pixel under its dot makes an i look like an í."""
ACCENT_SCALE = 30
"""Below this no letter may shift under its accent."""
HAIRLINE, THIN = 1.2, 1.6
"""Strokes with a smaller mean width count as hairlines, and as thin."""
SMALLEST_MARK, SMALLEST_DOT = 7, 4
"""Shorter marks are frozen, except for round dots in text that is too large for them to be accents."""
SERIF_STEM, BARE_STEM = 44, 80
"""l, I, 1 and | differ by a serif's slope or a fraction of a pixel's width until they are this tall."""
RAGGED = 1.6
"""How far noise alone lets a pixel stick out of a straight stroke."""
MIXED = 2.0
"""A class is mixed if its misfit is this many times the median.
A pure class has a mean of about 1.2, and one of S and 5 together 2.5."""
MIXABLE = 27
"""The scale, in pixels, from which look-alikes differ by too much to share a class."""
MOSTLY_MARKED = 0.8
"""A glyph without the dot or accent that this share of its class has is another character."""

_NO_STEM, _SERIFS, _BARE = range(3)


def freedom(pages: Sequence[Page], census: Census, classes: Classes) -> np.ndarray:
    """Return the degree of each glyph in the census of these pages."""
    glyphs, copies = census.glyphs, census.copies
    surroundings = census.mean([page.parts.surroundings for page in pages])
    marked = census.mean([page.parts.marked for page in pages]) > 0
    # A letter can lie close under a larger one by chance, but then most of its class does not.
    is_mark = _share_of_class(census.mean([page.parts.is_mark for page in pages]), copies, classes) > 0.5
    degrees = _by_build(glyphs, surroundings, marked)
    # A breve and a caron can share a class, and neither the judge nor Tesseract tells them apart.
    degrees[is_mark & ~_round_dots(glyphs)] = FROZEN
    degrees = _as_its_class(degrees, marked, copies, classes)
    # Half a pixel between a letter and its accent can be what tells ě from ĕ.
    degrees[census.mean([page.parts.accented for page in pages]) > 0] = FROZEN
    return np.where(in_mixed_class(glyphs, surroundings, classes), np.minimum(degrees, SMALL), degrees)


def _as_its_class(
    freedom: np.ndarray, marked: np.ndarray, copies: np.ndarray, classes: Classes
) -> np.ndarray:
    """No glyph is freer than most of its class, so that noise cannot lift one out of a rule."""
    share = partial(_share_of_class, copies=copies, classes=classes)
    usual = sum(share(freedom > degree) >= 0.5 for degree in range(FREE))
    return np.where(~marked & (share(marked) > MOSTLY_MARKED), FROZEN, np.minimum(freedom, usual))


def _share_of_class(values: np.ndarray, copies: np.ndarray, classes: Classes) -> np.ndarray:
    """Return, for each glyph, the mean of `values` over the glyphs that are nearest to the same class."""
    homes = classes.candidates[:, 0] + 1
    return (np.bincount(homes, values * copies) / np.bincount(homes, copies).clip(1))[homes]


def _plain(glyphs: Shapes) -> np.ndarray:
    """Say which glyphs are hardly longer in outline than their boxes: dots, commas and dashes."""
    return glyphs.outlines <= 1.15 * 2 * glyphs.bitmaps.shapes.sum(axis=1)


def _round_dots(glyphs: Shapes) -> np.ndarray:
    sizes = glyphs.sizes
    return _plain(glyphs) & (sizes >= SMALLEST_DOT) & (sizes <= 1.4 * glyphs.bitmaps.shapes.min(axis=1))


def in_mixed_class(glyphs: Shapes, surroundings: np.ndarray, classes: Classes) -> np.ndarray:
    """Two rare look-alikes can share a class whose mean lies between them, so that all of both seem typical.

    Such a class fits its members worse, all along their outlines, than the document's classes do.
    """
    members = classes.members
    misfits = (classes.totals[:, 0] / glyphs.outlines)[members >= 0]
    homes, count = members[members >= 0], len(classes.sizes) + 1
    means = np.bincount(homes, misfits, count) / np.bincount(homes, minlength=count).clip(1)
    usual = np.median(misfits) if len(misfits) else 0.0
    return (means[classes.candidates[:, 0]] > MIXED * usual) & (scales_of(glyphs, surroundings) < MIXABLE)


def _by_build(glyphs: Shapes, surroundings: np.ndarray, marked: np.ndarray) -> np.ndarray:
    sizes, scales = glyphs.sizes, scales_of(glyphs, surroundings)
    strokes = 2 * glyphs.areas / glyphs.outlines
    plain, dots = _plain(glyphs), _round_dots(glyphs)
    stems = np.zeros(glyphs.size, np.int64)
    _find_stems(glyphs.bitmaps, stems)
    dotted = marked & (scales > 1.2 * sizes) & (scales >= STEM_SCALE)  # an i, which its dot identifies
    small = scales < SMALL_SCALE
    fragile = small & (marked | (strokes < THIN))
    fragile[small] |= _nearly_closed(glyphs.take(small))

    result = np.full(glyphs.size, FREE)
    result[plain | (strokes < THIN) | marked & (scales < ACCENT_SCALE)] = STEADY
    result[small] = SMALL
    result[fragile | (scales < TINY_SCALE) | (strokes < HAIRLINE)] = FRAGILE
    result[(sizes < SMALLEST_MARK) | (scales < UNREADABLE_SCALE)] = FROZEN
    result[dots & (surroundings >= STEM_SCALE) & (result < DOT)] = DOT
    upright = ~dotted & (sizes < np.array([0, SERIF_STEM, BARE_STEM])[stems])
    result[upright] = np.minimum(result[upright], FRAGILE)
    return result


def scales_of(glyphs: Shapes, surroundings: np.ndarray) -> np.ndarray:
    return surroundings.clip(glyphs.sizes, ASCENDER * glyphs.sizes)


def _nearly_closed(glyphs: Shapes) -> np.ndarray:
    """Say whether filling the gaps of up to three pixels makes or removes a hole."""
    closed = glyphs.bitmaps.reframed(np.full((glyphs.size, 2), 3), glyphs.bitmaps.shapes + 6)
    square = np.ones((4, 4), np.uint8)
    for start, height, width in closed.frames.tolist():
        bitmap = closed.pixels[start : start + height * width].reshape(height, width)
        cv2.erode(cv2.dilate(bitmap, square), square, bitmap, anchor=(1, 1))
    return measure(closed).euler_numbers != glyphs.euler_numbers


@kernel
def _find_stems(bitmaps: Bitmaps, stems: np.ndarray) -> None:
    """A stem is one straight stroke with at most serifs or a flag. It may lie on its side."""
    for index in range(len(stems)):
        bitmap = view(bitmaps, index)
        sideways, length = bitmap.shape[1] > bitmap.shape[0], max(bitmap.shape[0], bitmap.shape[1])
        firsts, lasts = np.full(length, length), np.full(length, -1)
        for y in range(bitmap.shape[0]):
            for x in range(bitmap.shape[1]):
                if bitmap[y, x]:
                    along, across = (x, y) if sideways else (y, x)
                    firsts[along], lasts[along] = min(firsts[along], across), across
        reach = np.zeros((4, 2))
        width, lean = _fit_stroke(firsts, lasts, reach)
        if max(reach[1, 0], reach[1, 1]) > RAGGED + 0.02 * length or width > 0.35 * length or abs(lean) > 0.4:
            continue
        hooked = reach[2, 1] - reach[2, 0] > 1 + 0.12 * length  # t, L
        armed = reach[0, 0] > 0.45 * length or reach[0, 1] > 0.22 * length  # 7, r, f, T
        crossed = reach[3, 1] > max(RAGGED, 0.08 * length) and reach[3, 0] > 1  # t, f
        if max(reach[0, 0], reach[0, 1], reach[2, 0], reach[2, 1]) <= RAGGED:
            stems[index] = _BARE
        elif sideways or not (hooked or armed or crossed):
            stems[index] = _SERIFS


@kernel
def _fit_stroke(firsts: np.ndarray, lasts: np.ndarray, reach: np.ndarray) -> tuple[float, float]:
    """Return the width and lean of the stroke that best fits the middle half of these rows.

    `reach` gets how far the head, that middle, the foot, and the part of the head that is too low for a
    serif, stick out to its left and its right.
    """
    start, end = len(firsts) * 3 // 10, len(firsts) * 4 // 5
    if end - start < 3:
        return np.inf, 0.0
    middle = (start + end - 1) / 2
    centre = width = lean = spread = 0.0
    for row in range(start, end):
        centre += (firsts[row] + lasts[row]) / 2 / (end - start)
        width += (lasts[row] - firsts[row] + 1) / (end - start)
        lean += (row - middle) * (firsts[row] + lasts[row]) / 2
        spread += (row - middle) ** 2
    for row in range(len(firsts)):
        axis, part = centre + (row - middle) * lean / spread, (row >= start) + (row >= end)
        left, right = axis - firsts[row] - (width - 1) / 2, lasts[row] - axis - (width - 1) / 2
        reach[part, 0], reach[part, 1] = max(reach[part, 0], left), max(reach[part, 1], right)
        if len(firsts) / 5 <= row < start:
            reach[3, 0] = max(reach[3, 0], left)
            reach[3, 1] = max(reach[3, 1], right)
    return width, lean / spread
