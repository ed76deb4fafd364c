"""A small network that says whether a changed glyph is still the same character.

The bound on change is not enough: l and I, or 土 and 士 in small type, differ by less. The network has seen
the look-alikes of hundreds of fonts, so it knows which differences can matter. See docs/judge.md.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ocrmypdf_docrestore.compiled import kernel, leaf
from ocrmypdf_docrestore.glyphs.classes import LARGE_CLASS, Classes
from ocrmypdf_docrestore.glyphs.shapes import Shapes
from ocrmypdf_docrestore.glyphs.templates import class_means
from ocrmypdf_docrestore.imaging.network import InferenceSession, open_network
from ocrmypdf_docrestore.jbig2.bitmaps import Bitmaps, join, view

WEIGHTS = Path(__file__).with_name("weights") / "judge.onnx"
WINDOW, LARGEST_GLYPH = 32, 30
"""The side of the network's input, and of the largest glyph in it. A larger one is averaged down to fit."""
BATCH = 64
"""Glyphs in one run of the network. Their windows fit into the processor's cache."""


class Evidence(NamedTuple):
    """What a document says about its characters: each class, followed by each glyph that is in none."""

    means: Bitmaps
    """float32: the share of the members that have ink at each pixel."""
    centres: np.ndarray
    """(n, 2): the y and x of each mean's centroid."""
    sizes: np.ndarray
    """The number of members."""


def gather(glyphs: Shapes, classes: Classes, alone: np.ndarray) -> tuple[Evidence, np.ndarray]:
    """Return the evidence and each glyph's place in it. Those marked `alone` are their own class of one."""
    strays = glyphs.bitmaps.take(alone)
    # A quarter of a pixel off the grid, a single glyph is blurred as much as the members of a class are.
    own = class_means(strays, np.arange(strays.size), np.ones_like(strays.shapes), strays.shapes + 1)
    means = join([classes.templates.means, own])
    centres = np.zeros((means.size, 2))
    _find_centroids(means, centres)
    homes = np.where(alone, len(classes.sizes) + np.cumsum(alone) - 1, classes.members)
    return Evidence(means, centres, np.append(classes.sizes, np.ones(strays.size, np.int64))), homes


def noise_levels(glyphs: Shapes, evidence: Evidence, homes: np.ndarray) -> np.ndarray:
    """Return how far each glyph's pixels contradict its class, for each pixel of its outline.

    It is NaN where the class is too small to tell. The median over a page is that page's noise.
    """
    depths = np.full(glyphs.size, np.nan)
    chosen = np.flatnonzero(evidence.sizes[homes] >= LARGE_CLASS)
    _sum_depths(glyphs.bitmaps, glyphs.centres, evidence, homes, chosen, depths)
    return depths / glyphs.outlines


class Changes(NamedTuple):
    """The glyphs of one page as scanned and as changed. Both lie in the same frames, with a blank margin."""

    scan: np.ndarray
    before: Bitmaps
    after: Bitmaps
    corners: np.ndarray
    """(n, 2): the top and left of each frame on the page."""
    margin: int


def odds(
    changes: Changes, chosen: np.ndarray, evidence: Evidence, homes: np.ndarray, noise: float
) -> np.ndarray:
    """Return the log-odds that each `chosen` glyph is still what it was, given its class in `homes`."""
    verdicts = [np.zeros(0, np.float32)]
    for start in range(0, len(chosen), BATCH):
        part = slice(start, start + BATCH)
        planes, facts = inputs(changes, chosen[part], evidence, homes[part], noise)
        verdicts.append(_network().run(None, {"planes": planes, "facts": facts})[0])
    return np.concatenate(verdicts)


def inputs(
    changes: Changes, chosen: np.ndarray, evidence: Evidence, homes: np.ndarray, noise: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the planes and the facts that the network takes, as `training.judge.network` describes them."""
    zooms = -((2 * changes.margin - changes.before.shapes[chosen].max(axis=1)) // LARGEST_GLYPH)
    planes = np.zeros((len(chosen), 4, WINDOW, WINDOW), np.float32)
    _draw_windows(changes, chosen, evidence, homes, zooms, planes)
    facts = np.column_stack([evidence.sizes[homes], np.full(len(chosen), noise), zooms])
    return planes, facts.astype(np.float32)


@cache
def _network() -> InferenceSession:
    return open_network(WEIGHTS)


@kernel
def _draw_windows(
    changes: Changes,
    chosen: np.ndarray,
    evidence: Evidence,
    homes: np.ndarray,
    zooms: np.ndarray,
    planes: np.ndarray,
) -> None:
    scan = changes.scan
    for index in range(len(chosen)):
        glyph, home, zoom = chosen[index], homes[index], zooms[index]
        before, after, mean = (
            view(changes.before, glyph),
            view(changes.after, glyph),
            view(evidence.means, home),
        )
        centre_y, centre_x = _centroid(before)
        down, across = evidence.centres[home, 0] - centre_y, evidence.centres[home, 1] - centre_x
        top, left = (before.shape[0] - WINDOW * zoom) // 2, (before.shape[1] - WINDOW * zoom) // 2
        share = 1 / zoom**2
        for y in range(top, top + WINDOW * zoom):
            row, page_y = (y - top) // zoom, changes.corners[glyph, 0] + y
            for column in range(WINDOW):
                for x in range(left + column * zoom, left + (column + 1) * zoom):
                    was, chance = _pixel(before, y, x), _between_pixels(mean, y + down, x + across)
                    planes[index, 0, row, column] += share * chance
                    planes[index, 1, row, column] += share * (was - chance)
                    planes[index, 2, row, column] += share * (_pixel(after, y, x) - was)
                    planes[index, 3, row, column] += share * (
                        _pixel(scan, page_y, changes.corners[glyph, 1] + x) - was
                    )


@kernel
def _sum_depths(
    glyphs: Bitmaps,
    centres: np.ndarray,
    evidence: Evidence,
    homes: np.ndarray,
    chosen: np.ndarray,
    depths: np.ndarray,
) -> None:
    for glyph in chosen:
        home = homes[glyph]
        bitmap, mean = view(glyphs, glyph), view(evidence.means, home)
        down, across = (
            evidence.centres[home, 0] - centres[glyph, 0],
            evidence.centres[home, 1] - centres[glyph, 1],
        )
        total = 0.0
        for y in range(-1, bitmap.shape[0] + 1):
            for x in range(-1, bitmap.shape[1] + 1):
                total += max(abs(_pixel(bitmap, y, x) - _between_pixels(mean, y + down, x + across)) - 0.5, 0)
        depths[glyph] = total


@kernel
def _find_centroids(images: Bitmaps, centres: np.ndarray) -> None:
    for index in range(len(centres)):
        centres[index, 0], centres[index, 1] = _centroid(view(images, index))


@leaf
def _centroid(image: np.ndarray) -> tuple[float, float]:
    total = sum_y = sum_x = 0.0
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            value = float(image[y, x])
            total, sum_y, sum_x = total + value, sum_y + y * value, sum_x + x * value
    return sum_y / total, sum_x / total


@leaf
def _pixel(image: np.ndarray, y: int, x: int) -> float:
    inside = 0 <= y < image.shape[0] and 0 <= x < image.shape[1]
    return float(image[np.uintp(y), np.uintp(x)]) if inside else 0.0


@leaf
def _between_pixels(image: np.ndarray, y: float, x: float) -> float:
    """Interpolate bilinearly, with paper all around the image."""
    if not (-1 < y < image.shape[0] and -1 < x < image.shape[1]):
        return 0.0
    row, column = int(y + 1) - 1, int(x + 1) - 1
    lower, right = y - row, x - column
    above = (1 - right) * _pixel(image, row, column) + right * _pixel(image, row, column + 1)
    below = (1 - right) * _pixel(image, row + 1, column) + right * _pixel(image, row + 1, column + 1)
    return above + lower * (below - above)
