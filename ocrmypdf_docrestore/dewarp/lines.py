"""Evidence of what should be straight: pairs of points on one text line, rule or margin.

Text lines and rules are followed without finding letters. The page is cut into narrow upright strips,
and each stretch of a strip's profile is slid along its neighbour's until they match. That works for any
script, and for staves, tables and graph paper.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from ocrmypdf_docrestore.dewarp.images import box

GLYPH = 7  # pixels; pages are drawn so that a typical letter is this tall
MARK_LEVEL = 90  # of 255, where 255 is the page's darkest ink
STRIP = 2 * GLYPH  # pixels; a few letters, so that a profile shows the line and not one letter's shape
STRETCH = 3 * GLYPH  # pixels; a little more than one line
STRIDE = 12  # pixels between stretches
NEAR_SLIDE = 6  # pixels; under half the distance between lines, so that a line never matches the next
FAR_SLIDE = 4  # pixels, for strips that are not neighbours, once the page is nearly straight
FAR_STRIPS = (3, 8)  # strips apart; long links stop the small errors of short ones from adding up
DISTANCE_FADE = 0.7  # power of the distance; a long link is as exact, but more often joins unrelated lines
LEAST_LIKENESS = 0.6  # correlation; unrelated stretches seldom reach it
LEAST_EDGE = 2.5  # grey levels a pixel; weaker profiles are creases and noise
FULL_EDGE = 8.0  # grey levels a pixel; clear print
SHORTEST_RULE = 4 * GLYPH  # pixels; taller than any letter of the body text
WORD_GAP = 2.5 * GLYPH  # pixels; wider than a space, narrower than the gap between columns
FLUSH = 0.2 * GLYPH  # pixels; the ends of ragged lines seldom line up this well by chance
STEEPEST_MARGIN = 0.3  # slope
MOST_LINES = 800  # on a page; bounds the work on halftones and dense tables
SIDEWAYS_EXCESS = 1.15  # times the evidence; in doubt, as on graph paper, a page is upright
LINE_LEVEL = 40  # of 255; a hairline drawn this small is pale
LONGEST_WORD = 14 * GLYPH  # pixels
STEEPEST_RULE = 0.025  # mean slope; the network leaves a rule that should be level no steeper than this
PICTURE_SIDE, PICTURE_LEVEL = 3 * GLYPH, 20  # Text leaves paper in every such square, and a picture does not.
PRINTED = 0.33  # orderliness; straight print has more, and handwriting less
MARGIN_WEIGHT = 0.25  # a line's end is less exact than a match of profiles


@dataclass(frozen=True)
class Links:
    """Pairs of (x, y) pixels that belong at the same height."""

    start: np.ndarray
    end: np.ndarray
    weight: np.ndarray

    def __add__(self, other: Links) -> Links:
        return Links(
            *(np.concatenate(pair) for pair in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    @property
    def evidence(self) -> float:
        """About the number of stretches of clear print that were followed."""
        return float(self.weight.sum())

    @property
    def slopes(self) -> np.ndarray:
        run, rise = (self.end - self.start).T
        return rise / run


class Strips:
    """The profiles of a page's strips, cut into stretches."""

    def __init__(self, ink: np.ndarray) -> None:
        count = max(ink.shape[1] // STRIP, 1)
        self.width = ink.shape[1] / count
        profiles = cv2.resize(ink.astype(np.float32), (count, len(ink)), interpolation=cv2.INTER_AREA)
        edges = cv2.Sobel(cv2.GaussianBlur(profiles, (1, 5), 0.8), cv2.CV_32F, 0, 1, ksize=1, scale=0.5)
        padded = np.pad(edges.T, ((0, 0), (NEAR_SLIDE, NEAR_SLIDE + STRETCH)))
        self.stretches = np.lib.stride_tricks.sliding_window_view(padded, STRETCH, axis=1)
        self.tops = np.arange(0, len(ink), STRIDE) + NEAR_SLIDE
        self.strength = np.sqrt(np.square(self.stretches[:, self.tops]).mean(axis=2))

    def match(self, strip: np.ndarray, other: np.ndarray, row: np.ndarray, slide: int) -> Links:
        """Slide each named stretch along another strip, and keep the clear matches."""
        own = self.stretches[strip, self.tops[row]]
        tried = self.stretches[other[:, None], self.tops[row, None] + np.arange(-slide, slide + 1)]
        energy, energies = np.einsum("nk,nk->n", own, own), np.einsum("nsk,nsk->ns", tried, tried)
        floor = LEAST_EDGE**2 * STRETCH
        likeness = np.einsum("nk,nsk->ns", own, tried) / np.sqrt(
            energy[:, None] * np.maximum(energies, floor)
        )
        best, each = likeness.argmax(axis=1), np.arange(len(own))
        before, peak, after = (likeness[each, np.clip(best + step, 0, 2 * slide)] for step in (-1, 0, 1))
        rise = best - slide + (after - before) / (2 * (2 * peak - before - after) + 1e-6)
        clarity = np.sqrt(np.minimum(energy, energies[each, best]) / STRETCH) / FULL_EDGE
        weight = np.minimum(clarity, 1) * ((peak - LEAST_LIKENESS) / (1 - LEAST_LIKENESS)) ** 2
        y = self.tops[row] - NEAR_SLIDE + np.square(own) @ (np.arange(STRETCH) + 0.5) / energy
        kept = (peak > LEAST_LIKENESS) & (best > 0) & (best < 2 * slide)
        start = np.column_stack([(strip + 0.5) * self.width, y])
        end = np.column_stack([(other + 0.5) * self.width, y + rise])
        return Links(start[kept], end[kept], (weight * np.abs(other - strip) ** -DISTANCE_FADE)[kept])

    def neighbours(self, apart: int = 1) -> Links:
        strip, row = np.nonzero(self.strength[:-apart] > LEAST_EDGE)
        return self.match(strip, strip + apart, row, NEAR_SLIDE if apart == 1 else FAR_SLIDE)

    def across_gaps(self) -> Links:
        """From each piece of print to the next on its right, as between the cells of a table."""
        row, strip = np.nonzero(self.strength.T > FULL_EDGE)
        gap = np.nonzero((np.diff(row) == 0) & (np.diff(strip) > 1))[0]
        return self.match(strip[gap], strip[gap + 1], row[gap], FAR_SLIDE)


def along_lines(ink: np.ndarray, *, far: bool = False) -> Links:
    """Links along text lines and rules; `far` adds long ones, which need a nearly straight page."""
    strips = Strips(ink)
    links = strips.neighbours()
    return sum(map(strips.neighbours, FAR_STRIPS), links + strips.across_gaps()) if far else links


def _long_lines(ink: np.ndarray) -> np.ndarray:
    """Number the long thin marks, a little thickened: rules, frames and charts. The rest is 0."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats((ink > LINE_LEVEL).astype(np.uint8))
    _, _, width, height, area = stats.T
    is_line = (width > LONGEST_WORD) & (area < np.maximum(0.25 * width * height, 0.5 * GLYPH * width))
    is_line[0] = False
    return cv2.dilate((np.cumsum(is_line) * is_line).astype(np.uint16)[labels], box(3))


def lettering(ink: np.ndarray) -> np.ndarray:
    """The ink without its long thin marks."""
    return ink * (_long_lines(ink) == 0)


def sloping(ink: np.ndarray) -> np.ndarray:
    """A mask of the long thin marks that slope as a whole, which may be meant to."""
    numbers = _long_lines(ink)
    links = along_lines(ink * (numbers > 0))
    x, y = np.minimum(links.start, np.subtract(ink.shape[::-1], 1)).astype(int).T
    total, rise = (
        np.bincount(numbers[y, x], part, numbers.max() + 1)
        for part in (links.weight, links.weight * links.slopes)
    )
    slopes = np.abs(rise) > STEEPEST_RULE * total
    slopes[0] = False
    return slopes[numbers]


def outside_pictures(links: Links, ink: np.ndarray) -> Links:
    """The links without those that slope within a picture, or along the edge of a shape in it."""
    ground = cv2.morphologyEx(cv2.medianBlur(ink, 5), cv2.MORPH_OPEN, box(PICTURE_SIDE))
    pictures = cv2.dilate(ground, box(3 * PICTURE_SIDE)) > PICTURE_LEVEL
    x, y = np.minimum(links.start, np.subtract(ink.shape[::-1], 1)).astype(int).T
    kept = ~pictures[y, x] | (np.abs(links.slopes) < STEEPEST_RULE)
    return Links(links.start[kept], links.end[kept], links.weight[kept])


def _flush_runs(ends: np.ndarray) -> Links:
    """Links between line ends, given as (y, x), where four in a row lie on one straight line."""
    ends = ends[np.argsort(ends[:, 0])][:MOST_LINES]
    down, aside = np.moveaxis(ends[None] - ends[:, None], 2, 0)
    nearby = (np.abs(aside) < 6 * GLYPH) & (down > GLYPH) & (down < 14 * GLYPH)
    # A margin may skip one line, which is indented or ends a paragraph.
    follows = nearby & (np.cumsum(nearby, axis=1) <= 2) & (np.abs(aside) < STEEPEST_MARGIN * down)
    runs = np.argwhere(follows)
    for _ in range(2):
        run, following = np.nonzero(follows[runs[:, -1]])
        runs = np.column_stack([runs[run], following])
    y, x = np.moveaxis(ends[runs] - ends[runs[:, :1]], 2, 0)
    slope = x[:, -1:] / y[:, -1:]
    runs = runs[np.abs(x - slope * y).max(axis=1, initial=0) < FLUSH]
    pairs = np.unique(np.concatenate([runs[:, :2], runs[:, 1:3], runs[:, 2:], runs[:, ::3]]), axis=0)
    return Links(ends[pairs[:, 0]], ends[pairs[:, 1]], np.full(len(pairs), MARGIN_WEIGHT))


def _rules(ink: np.ndarray) -> np.ndarray:
    """The upright rules alone, a little thickened."""
    return cv2.morphologyEx(cv2.dilate(ink, box(3, 1)), cv2.MORPH_OPEN, box(1, SHORTEST_RULE))


def text_lines(ink: np.ndarray) -> np.ndarray:
    """The left end, right end and middle height of each line of text."""
    text = (cv2.subtract(ink, _rules(ink)) > MARK_LEVEL).astype(np.uint8)
    bars = cv2.morphologyEx(
        cv2.morphologyEx(text, cv2.MORPH_CLOSE, box(WORD_GAP, 1)), cv2.MORPH_OPEN, box(GLYPH, 3)
    )
    left, top, width, height, _ = cv2.connectedComponentsWithStats(bars, connectivity=4)[2][1:].T
    return np.column_stack([left, left + width, top + height / 2])[(width > 2 * GLYPH) & (height < 3 * GLYPH)]


def down_page(ink: np.ndarray) -> Links:
    """Links along upright rules and flush margins, with x and y exchanged."""
    found = text_lines(ink)
    return (
        along_lines(cv2.transpose(_rules(ink)))
        + _flush_runs(found[:, [2, 0]])
        + _flush_runs(found[:, [2, 1]])
    )


def runs_sideways(ink: np.ndarray) -> bool:
    """Whether the lines run down the page, as on a sheet lying sideways or in vertical Chinese."""

    def evidence(image: np.ndarray) -> float:
        text = cv2.subtract(image, cv2.transpose(_rules(cv2.transpose(image))) // 2)  # rules run both ways
        return along_lines(cv2.GaussianBlur(text, (0, 0), GLYPH / 4)).evidence  # so do the strokes of letters

    return evidence(cv2.transpose(ink)) > SIDEWAYS_EXCESS * evidence(ink)


def orderliness(ink: np.ndarray) -> float:
    """The share of a page's marks that continue in lines: high for print, low for leaves or gravel."""
    strips = Strips(ink)
    marked = np.minimum(strips.strength[strips.strength > LEAST_EDGE] / FULL_EDGE, 1).sum()
    return strips.neighbours().evidence / max(float(marked), 1)


def crookedness(ink: np.ndarray) -> float:
    """The mean slope of the lines, in either direction; 0 if there are none."""
    links = along_lines(ink)
    return float(np.abs(links.slopes) @ links.weight / max(links.evidence, 1))
