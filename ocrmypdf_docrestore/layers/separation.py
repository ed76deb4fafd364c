"""Split a page once, then build layerings from it that spend more bytes where a plan says so."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ocrmypdf_docrestore.layers import jpeg
from ocrmypdf_docrestore.layers.arrays import (
    enlarge,
    median_colour,
    reduce,
    seeded,
    shape_of,
    square,
    stretch,
)
from ocrmypdf_docrestore.layers.colours import Colours, measure_colours
from ocrmypdf_docrestore.layers.ink import darkness_of, ink_level, trace
from ocrmypdf_docrestore.layers.model import Colour, Jpeg, Layering, Stencil
from ocrmypdf_docrestore.layers.pictures import find_pictures
from ocrmypdf_docrestore.layers.plan import Plan
from ocrmypdf_docrestore.layers.render import coverage_of
from ocrmypdf_docrestore.layers.scan import CELL, Scan

# JPEG quantiser steps of the layers.
PAPER_STEP, INK_STEP, MARKS_STEP, PICTURE_STEP, FINE_PICTURE_STEP = 12, 20, 14, 22, 8
# Paper is of one colour if no more than this share of it is off by more than this many levels.
UNEVEN_SHARE, PLAIN_LEVELS = 0.02, 5
# Nor may any of it have a tint, which is this many levels between its channels: that may be highlighter.
TINT_LEVELS = 10
# Paper passes for white from this level up, and ink for black from this level down...
WHITE, BLACK = 225, 110
# ...if their channels differ by no more than this many levels.
NEUTRAL_PAPER, NEUTRAL_INK = 12, 30


@dataclass(frozen=True, eq=False)
class Separation:
    scan: Scan
    ink: np.ndarray  # 0/1, at the stencil's resolution
    colours: Colours
    paper: Colour | Jpeg
    inks: Colour | Jpeg
    pictures: np.ndarray  # 0/1 for each cell

    @classmethod
    def of(cls, scan: Scan) -> "Separation":
        pictures = find_pictures(scan)
        darkness = darkness_of(scan)
        darkness[enlarge(pictures, CELL * scan.factor, scan.shape) > 0] = 0
        ink = trace(darkness, ink_level(darkness), scan.dpi)
        coverage = coverage_of(ink, scan.shape, scan.factor)
        colours = measure_colours(scan, coverage, enlarge(pictures, CELL, shape_of(coverage)))
        inks = colours.ink_colour if colours.inks is None else jpeg.encode(colours.inks, INK_STEP)
        return cls(scan, ink, colours, _paper_layer(colours.paper), inks, pictures)

    def cheapest_plan(self) -> Plan:
        return Plan(
            np.zeros(shape_of(self.scan.grid), np.uint8),
            self.pictures,
            self.colours.unusual,
            self.colours.halo,
        )

    def build(self, plan: Plan) -> Layering:
        scan, colours, cells = self.scan, self.colours, plan.marks
        around = colours.paper
        marks = jpeg.cut_patches(colours.bare, cells, around, side=CELL, scale=scan.factor, step=MARKS_STEP)
        scale = scan.factor // 2 if scan.factor % 2 == 0 else 1  # no finer than twice the grid
        pictures = jpeg.cut_patches(
            reduce(scan.pixels, scale),
            plan.pictures,
            around,
            side=CELL * scan.factor // scale,
            scale=scale,
            step=FINE_PICTURE_STEP if plan.fine else PICTURE_STEP,
        )
        return Layering(scan.shape, self.paper, marks, self._stencils(self.ink), self.inks, pictures)

    def finish(self, layering: Layering, plan: Plan) -> Layering:
        """Drop the ink that pictures hide, and write plain black on plain white as just that."""
        if (plan.pictures > self.pictures).any():
            hidden = enlarge(plan.pictures, CELL * self.scan.factor, self.scan.shape)
            hidden = cv2.erode(stretch(hidden, shape_of(self.ink)), square(1))
            return replace(layering, stencils=self._stencils(seeded(self.ink, 1 - hidden)))
        paper, ink = layering.paper, layering.ink
        if layering.marks or layering.pictures or isinstance(paper, Jpeg) or isinstance(ink, Jpeg):
            return layering
        white = min(paper) >= WHITE and np.ptp(paper) <= NEUTRAL_PAPER
        black = max(ink) <= BLACK and np.ptp(ink) <= NEUTRAL_INK
        return (
            replace(layering, paper=(255,) * len(paper), ink=(0,) * len(ink)) if white and black else layering
        )

    def _stencils(self, ink: np.ndarray) -> tuple[Stencil, ...]:
        dpi = self.scan.stated_dpi * ink.shape[0] / self.scan.shape[0]
        return (Stencil(ink, dpi),) if cv2.hasNonZero(ink) else ()


def _paper_layer(paper: np.ndarray) -> Colour | Jpeg:
    """One colour if that will do for the cells of `paper`, else an image of them."""
    paper = cv2.medianBlur(paper, 5)
    cells = paper.reshape(paper.shape[0] * paper.shape[1], -1)
    colour = median_colour(cells)
    off = cells - np.array(colour, np.int16)
    uneven, tinted = np.abs(off).max(axis=1) > PLAIN_LEVELS, np.ptp(off, axis=1) > TINT_LEVELS
    return colour if uneven.mean() <= UNEVEN_SHARE and not tinted.any() else jpeg.encode(paper, PAPER_STEP)
