"""Split a page once, then build layerings from it that spend more bytes where a plan says so."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.resampling import enlarge, reduce, shape_of, square, stretch
from ocrmypdf_docrestore.layers import jpeg
from ocrmypdf_docrestore.layers.arrays import flat, seeded
from ocrmypdf_docrestore.layers.colours import Colours, measure_colours, plain_colour
from ocrmypdf_docrestore.layers.faint import faint_marks
from ocrmypdf_docrestore.layers.ink import Strokes, darkness_of, trace
from ocrmypdf_docrestore.layers.model import Colour, Jpeg, Layering, Stencil
from ocrmypdf_docrestore.layers.pictures import find_pictures
from ocrmypdf_docrestore.layers.plan import Plan
from ocrmypdf_docrestore.layers.render import coverage_of, render
from ocrmypdf_docrestore.layers.scan import CELL, Scan
from ocrmypdf_docrestore.layers.strokes import fading, mistraced

# JPEG quantiser steps of the layers.
PAPER_STEP, INK_STEP, MARKS_STEP, PICTURE_STEP, FINE_PICTURE_STEP = 9, 20, 8, 20, 8
# Blurred ink on less than this share of the page is a smudge, which the colour layers can hold.
SMUDGE_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class Separation:
    scan: Scan
    ink: np.ndarray  # 0/1, at the stencil's resolution
    colours: Colours
    paper: Colour | Jpeg
    inks: Colour | Jpeg
    pictures: np.ndarray  # 0/1 for each cell
    untraceable: bool  # the page has print that a stencil would clog, and so has no stencil

    @classmethod
    def of(cls, scan: Scan) -> "Separation":
        pictures = find_pictures(scan)
        darkness = darkness_of(scan)
        hidden = _hidden_by(pictures, scan)
        darkness[enlarge(hidden, scan.factor, scan.shape) > 0] = 0
        strokes = Strokes.of(darkness, scan.dpi)
        ink = trace(darkness, strokes, scan.dpi)
        untraceable = False
        if strokes.would_clog(ink, scan.dpi * len(ink) / len(darkness)):
            untraceable = bool(ink.mean() > SMUDGE_SHARE)
            ink = np.zeros_like(ink)
        coverage = coverage_of(ink, scan.shape, scan.factor)
        colours = measure_colours(scan, coverage, hidden)
        inks = (
            colours.ink_colour
            if colours.inks is None
            else jpeg.encode(colours.inks, INK_STEP, full_chroma=True)
        )
        paper = plain_colour(colours.paper) or jpeg.encode(colours.paper, PAPER_STEP)
        return cls(scan, ink, colours, paper, inks, pictures, untraceable)

    def cheapest_plan(self) -> Plan:
        """Return the plan that keeps the pictures and the faint marks, and traces the ink that can be."""
        paper = jpeg.decode(self.paper) if isinstance(self.paper, Jpeg) else flat(self.paper, (1, 1))
        plan = Plan(
            faint_marks(self.colours.bare, self.colours.halo, paper, self.scan.grid_dpi),
            self.pictures,
            self.colours.unusual,
            self.colours.halo,
            self.colours.tinged,
            self.scan.factor,
        )
        drawn = render(self.build(plan), self.scan.factor)
        grid, dpi = self.scan.grid, self.scan.grid_dpi
        return plan.showing(mistraced(grid, drawn, dpi) | fading(grid, self.colours.traced, dpi))

    def build(self, plan: Plan) -> Layering:
        scan, colours, cells = self.scan, self.colours, plan.marks
        around = colours.paper
        marks = jpeg.cut_patches(
            colours.bare, cells, around, side=CELL, scale=scan.factor, step=MARKS_STEP, full_chroma=True
        )
        scale = scan.factor // 2 if scan.factor % 2 == 0 else 1  # no finer than twice the grid
        pictures = jpeg.cut_patches(
            reduce(scan.pixels, scale),
            plan.pictures,
            around,
            side=CELL * scan.factor // scale,
            scale=scale,
            step=FINE_PICTURE_STEP if plan.fine else PICTURE_STEP,
            inset=scan.factor,
        )
        layering = Layering(scan.shape, self.paper, marks, self._stencils(self.ink), self.inks, pictures)
        return self._without_hidden_ink(layering, plan)

    def _without_hidden_ink(self, layering: Layering, plan: Plan) -> Layering:
        """Drop the ink that pictures hide."""
        if not (plan.pictures > self.pictures).any():
            return layering
        hidden = _hidden_by(plan.pictures, self.scan)
        if not (self.colours.traced > hidden).any():
            return replace(layering, stencils=(), ink=self.colours.ink_colour)
        hidden = enlarge(hidden, self.scan.factor, self.scan.shape)
        shown = cv2.dilate(1 - stretch(hidden, shape_of(self.ink)), square(1))
        ink, unit = self.ink.copy(), CELL * self.scan.factor * len(self.ink) / len(hidden)
        for x, y, width, height, _ in cv2.connectedComponentsWithStats(plan.pictures)[2][1:]:
            rows = slice(int(max(y - 1, 0) * unit), int((y + height + 1) * unit))
            area = rows, slice(int(max(x - 1, 0) * unit), int((x + width + 1) * unit))
            seeds = np.pad(shown[area][1:-1, 1:-1], 1, constant_values=1)  # ink that leaves the area stays
            ink[area] = seeded(ink[area].copy(), seeds)
        return replace(layering, stencils=self._stencils(ink))

    def _stencils(self, ink: np.ndarray) -> tuple[Stencil, ...]:
        dpi = self.scan.stated_dpi * ink.shape[0] / self.scan.shape[0]
        return (Stencil(ink, dpi),) if cv2.hasNonZero(ink) else ()


def _hidden_by(pictures: np.ndarray, scan: Scan) -> np.ndarray:
    """Return a mask on the grid of what these cells' windows cover: each area but for a rim of one pixel."""
    return cv2.erode(enlarge(pictures, CELL, shape_of(scan.grid)), square(1))
