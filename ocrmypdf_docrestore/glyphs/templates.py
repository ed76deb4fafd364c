"""A template shows a class of glyphs as one shape, with edges known to a fraction of a pixel.

Copies of a letter meet the scanner's grid at different phases, so their stems come out a pixel
wider or narrower even on a perfect scan. A template explains that, and leaves only true noise
and true differences of shape. Places in a template are counted in quarters of a pixel.
"""

from typing import NamedTuple

import numpy as np

from ocrmypdf_docrestore.compiled import kernel, leaf
from ocrmypdf_docrestore.glyphs.packed import Packed, difference, pack
from ocrmypdf_docrestore.jbig2.bitmaps import Bitmaps, blank, paste, view

STEPS = 4
PHASES = STEPS * STEPS
MARGIN = 3
"""A template has this many pixels of paper around its first member."""
SHARPENING = 0.17
"""Interpolating twice blurs with a variance of 1/3; half of that times the Laplacian undoes it."""
MOST_MEMBERS = 200
"""A mean is taken over at most this many members, since more would not change it."""


class Templates(NamedTuple):
    fields: Bitmaps
    """float32: 1 in ink, 0 on paper, and 0.5 on the edge, which is equally steep in every class."""
    renderings: Bitmaps
    """`PHASES` for each class: what a scanner without noise would see."""
    packed: Packed
    """The renderings, packed."""
    means: Bitmaps
    """float32: the share of the members that have ink at each pixel."""


def average(glyphs: Bitmaps, classes: np.ndarray, places: np.ndarray, shapes: np.ndarray) -> Templates:
    """Make templates of the given `shapes`, from each glyph's class (or -1) and its corner's place in it."""
    means = class_means(glyphs, classes, places, shapes)
    fields, renderings = Bitmaps(means.pixels.copy(), means.frames), blank(np.repeat(shapes, PHASES, axis=0))
    _render(fields, renderings)
    return Templates(fields, renderings, pack(renderings), means)


def class_means(glyphs: Bitmaps, classes: np.ndarray, places: np.ndarray, shapes: np.ndarray) -> Bitmaps:
    """Return the mean of each class as float32. The arguments are those of `average`."""
    frames = blank(shapes)
    means = Bitmaps(np.zeros(len(frames.pixels), np.float32), frames.frames)
    _add_all(glyphs, classes, places, np.bincount(classes + 1, minlength=len(shapes) + 1)[1:], means)
    return means


def majority(glyphs: Bitmaps, clusters: np.ndarray, corners: np.ndarray, shapes: np.ndarray) -> Bitmaps:
    """Return, for each cluster, the pixels that most of its members have. `corners` place them in it."""
    votes = class_means(glyphs, clusters, STEPS * (corners + 1), shapes + 2)
    return Bitmaps((votes.pixels > 0.499).view(np.uint8), votes.frames)


@kernel
def _add_all(
    glyphs: Bitmaps, classes: np.ndarray, places: np.ndarray, sizes: np.ndarray, fields: Bitmaps
) -> None:
    """Make each field the mean of its members, or of a sample that is spread evenly over the pages."""
    seen, added = np.zeros(len(sizes), np.int64), np.zeros(len(sizes), np.int64)
    for index in range(len(classes)):
        own = classes[index]
        if own >= 0:
            wanted = min(sizes[own], MOST_MEMBERS)
            seen[own] += 1
            if added[own] * sizes[own] < seen[own] * wanted:
                added[own] += 1
                _add(view(fields, own), view(glyphs, index), places[index, 0], places[index, 1], 1 / wanted)


@kernel
def _render(fields: Bitmaps, renderings: Bitmaps) -> None:
    for own in range(len(fields.frames)):
        field = view(fields, own)
        mean = _sharpened(field)
        # Rebuild the field from its own edge. A class with two peaks has a plateau in its mean, which
        # would excuse the members of both; here it must take one side, and the other falls out.
        field[:] = 0
        for phase in range(PHASES):
            rendering, down, across = view(renderings, own * PHASES + phase), phase // STEPS, phase % STEPS
            for y in range(field.shape[0] - 1):
                for x in range(field.shape[1] - 1):
                    rendering[y, x] = _sample(mean, y, x, down, across) > 0.5
            _add(field, rendering, down, across, 1 / PHASES)
        sharp = _sharpened(field)
        for y in range(field.shape[0]):
            for x in range(field.shape[1]):
                field[y, x] = sharp[y, x]


@leaf
def _add(field: np.ndarray, bitmap: np.ndarray, place_y: int, place_x: int, weight: float) -> None:
    for corner in range(4):
        top, left = place_y // STEPS + corner // 2, place_x // STEPS + corner % 2
        along_y = place_y % STEPS if corner // 2 else STEPS - place_y % STEPS
        along_x = place_x % STEPS if corner % 2 else STEPS - place_x % STEPS
        share = np.float32(weight * along_y * along_x / PHASES)
        for y in range(max(0, -top), min(bitmap.shape[0], field.shape[0] - top) if share else 0):
            for x in range(max(0, -left), min(bitmap.shape[1], field.shape[1] - left)):
                field[np.uintp(top + y), np.uintp(left + x)] += share * np.float32(
                    bitmap[np.uintp(y), np.uintp(x)]
                )


@kernel
def _sharpened(field: np.ndarray) -> np.ndarray:
    sharp = np.zeros(field.shape, np.float32)
    for y in range(field.shape[0] - 2):
        for x in range(field.shape[1] - 2):
            around = field[y, x + 1] + field[y + 2, x + 1] + field[y + 1, x] + field[y + 1, x + 2]
            sharp[y + 1, x + 1] = (1 + 4 * SHARPENING) * field[y + 1, x + 1] - SHARPENING * around
    return sharp


@leaf
def _sample(field: np.ndarray, y: int, x: int, down: int, across: int) -> np.float32:
    lower, right = np.float32(down / STEPS), np.float32(across / STEPS)
    row, below, column, beside = np.uintp(y), np.uintp(y + 1), np.uintp(x), np.uintp(x + 1)
    upper_row = field[row, column] + right * (field[row, beside] - field[row, column])
    lower_row = field[below, column] + right * (field[below, beside] - field[below, column])
    return upper_row + lower * (lower_row - upper_row)


@leaf
def locate(glyphs: Packed, index: int, renderings: Packed, own: int, y: int, x: int) -> tuple[int, int, int]:
    """Climb from the place (y, x) to the one where class `own` renders most like the glyph.

    Returns that place and the pixels that differ there.
    """
    fewest, best_y, best_x = 1 << 30, y, x
    for attempt in range(3):
        for step in range(attempt > 0, 5):
            at_y, at_x = y + (step == 1) - (step == 2), x + (step == 3) - (step == 4)
            rendering = own * PHASES + at_y % STEPS * STEPS + at_x % STEPS
            pixels = difference(renderings, rendering, glyphs, index, at_y // STEPS, at_x // STEPS)
            if pixels < fewest:
                fewest, best_y, best_x = pixels, at_y, at_x
        if (best_y, best_x) == (y, x):
            break
        y, x = best_y, best_x
    return best_y, best_x, fewest


@kernel
def misfit(glyph: np.ndarray, field: np.ndarray, place_y: int, place_x: int) -> tuple[float, float]:
    """Measure how badly a template explains a glyph: in the worst 3 x 3 window, and in all.

    A pixel on the wrong side of the edge counts by its depth, up to 0.5. Within a window, extra and
    missing ink cancel, so the first figure grows with a coherent difference and not with scatter.
    The second is the sum of squares.
    """
    height, width = field.shape[0] - 1, field.shape[1] - 1
    laid, windows = np.zeros((height, width), np.uint8), np.zeros((height + 2, width + 2), np.float32)
    top, left = place_y // STEPS, place_x // STEPS
    paste(glyph, laid, top, left)
    overhangs = min(top, left, height - top - glyph.shape[0], width - left - glyph.shape[1]) < 0
    if overhangs and laid.sum() < glyph.sum():
        return np.inf, np.inf
    return _misfit(laid, field, place_y % STEPS, place_x % STEPS, windows)


@leaf
def _misfit(
    laid: np.ndarray, field: np.ndarray, down: int, across: int, windows: np.ndarray
) -> tuple[float, float]:
    peak = total = 0.0
    for y in range(laid.shape[0]):
        for x in range(laid.shape[1]):
            depth = np.float32(0.5) - _sample(field, y, x, down, across)
            if (depth > 0) == (laid[y, x] > 0):
                error = min(max(float(depth), -0.5), 0.5)
                total += error * error
                for around in range(9):
                    windows[np.uintp(y + around // 3), np.uintp(x + around % 3)] += error
    for y in range(windows.shape[0]):
        for x in range(windows.shape[1]):
            if abs(windows[y, x]) > peak:
                peak = abs(windows[y, x])
    return peak, total
