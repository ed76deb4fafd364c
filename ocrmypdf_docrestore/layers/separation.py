"""Split a page once, then build layerings from it that spend more bytes where a plan says so."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.boxes import Box, mask_of, padded, scaled
from ocrmypdf_docrestore.imaging.resampling import (
    as_grey,
    blur,
    enlarge,
    per_channel,
    shape_of,
    square,
    stretch,
    touching,
)
from ocrmypdf_docrestore.layers import jpeg
from ocrmypdf_docrestore.layers.arrays import median_colour, seeded
from ocrmypdf_docrestore.layers.colours import Paper, halo_of, paint_of, plain_colour
from ocrmypdf_docrestore.layers.faint import faint_marks, faintest_print, pale_patterns
from ocrmypdf_docrestore.layers.ink import (
    COARSE_DPI,
    Strokes,
    broken_waists,
    cut_plainly,
    darkness_of,
    fine_gaps,
    letters_outside,
    trace,
    without_soft_blots,
)
from ocrmypdf_docrestore.layers.model import Colour, Layering, Patches, Raster, Stencil
from ocrmypdf_docrestore.layers.patches import exact_patches, jpeg_patches, marks_patches
from ocrmypdf_docrestore.layers.pictures import find_pictures, find_solids, sharp_parts
from ocrmypdf_docrestore.layers.plan import Care, Plan
from ocrmypdf_docrestore.layers.render import coverage_of, painted
from ocrmypdf_docrestore.layers.rules import trace_rules
from ocrmypdf_docrestore.layers.scan import CELL, Scan
from ocrmypdf_docrestore.layers.smoothing import smoothed
from ocrmypdf_docrestore.layers.untraceable import (
    broken_print,
    fading,
    half_traced,
    is_drawn_in_tones,
    miscoloured,
    traced_steps,
)

PAPER_STEP, MARKS_STEP, PIXELS_STEP, FINE_STEP = 6, 10, 24, 8
"""These are the steps of the JPEG quantisers."""
MARGIN = 2
"""Grid pixels are kept around a faint mark, since it goes on beyond the part of it that was noticed."""
PALER_REACH = 5
"""Cells. This far from a mark, whatever tinges the paper and hangs together with it is its paler part."""
LEAST_RULES = 12.0
"""Inches. Less ruling than this costs less in the marks layer than a stencil of its own does."""
HALO_SLACK, HIDDEN_SLACK = 10, 40
"""The marks layer may be off by these levels beside a stencil, and under the ink."""
CLOSE_MASKING = 0.7
"""Close care keeps detail down to this share of what is otherwise dropped as unseen."""
LEFT_OUT = (5, 0.2)
"""Beside a stencil, the page has a mark where it is darker than the stencil explains by these levels, and by
this share of the light that the stencil takes there."""


@dataclass(frozen=True, eq=False)
class Separation:
    """A page taken apart into its ink, its pale rules and its paper."""

    scan: Scan
    ink: Stencil
    unsmoothed: np.ndarray
    """The ink's stencil as the threshold cut it, with its finest gaps opened."""
    rules: Stencil | None
    paper: Paper
    traced: np.ndarray
    """The mask of the ink's stencil on the grid."""
    pictures: np.ndarray
    """The mask of the cells in which nothing was traced, because they have shades."""
    unclear: np.ndarray
    """The mask of the cells in which a stencil would join or break letters, or draw the edge of a slip."""
    _patches: dict[tuple[int, bytes], list[Patches]] = field(default_factory=dict, repr=False)
    """The patches that were coded so far, by their step and cells. A round of mending changes few."""

    @classmethod
    def of(cls, scan: Scan, vouched: Sequence[Box] | None = None) -> "Separation":
        """Take a page apart. Letters outside the boxes `vouched`, if those are given, get the surest cut."""
        pictures = find_pictures(scan)
        solids = find_solids(scan, pictures)
        pictures &= ~solids
        darkness = darkness_of(scan, cv2.dilate(solids, square(1)))
        darkness[enlarge(pictures, CELL * scan.factor, scan.shape) > 0] = 0
        strokes = Strokes.of(darkness * enlarge(1 - solids, CELL * scan.factor, scan.shape), scan.dpi)
        lines, unruled = trace_rules(darkness, strokes.level, scan.dpi)
        fineness = len(lines) / len(darkness)
        is_ruled = cv2.countNonZero(lines) > LEAST_RULES * 3 * scan.dpi * fineness
        lettering = unruled if is_ruled else darkness
        tracing = trace(lettering, strokes, scan.dpi)
        cut = without_soft_blots(tracing)
        doubtful = uncut = np.zeros_like(cut)
        if vouched is not None:
            doubtful = letters_outside(cut, (scaled(box, fineness) for box in vouched), scan.dpi * fineness)
            if doubtful.any() and (plain := cut_plainly(lettering, strokes, scan.dpi)):
                cv2.copyTo(plain.ink, doubtful, cut)
                cv2.copyTo(plain.field, doubtful, tracing.field)
            else:
                uncut = cut & doubtful
        if is_ruled:  # a rule's darker spots are no ink
            cut = seeded(cut, 1 - cv2.dilate(lines, square(1)))
        if strokes.would_clog(cut, scan.dpi * fineness):
            uncut, is_ruled = cut, False
        clogged = touching(halo_of(coverage_of(uncut, scan.shape, scan.factor), scan.grid_dpi), CELL)
        cut = cut & ~uncut
        waists = broken_waists(tracing, cut, scan.dpi * fineness)
        unclear = clogged | mask_of(
            (scaled(padded(box, 2), 1 / (fineness * CELL * scan.factor)) for box in waists), clogged.shape
        )
        # Smoothing answers to no judge, and the pixel that it takes off an l can make that an I.
        ink, dpi = cv2.copyTo(cut, doubtful, smoothed(cut, tracing.field)), scan.stated_dpi * fineness
        inked = coverage_of(ink, scan.shape, scan.factor)
        ruled = coverage_of(lines, scan.shape, scan.factor) if is_ruled else np.zeros_like(inked)
        if scan.dpi <= COARSE_DPI:  # where the grid is the scan's own
            unvouched = darkness * (1 - mask_of(vouched or (), scan.shape))
            unclear |= touching(broken_print(unvouched, strokes.level, inked, ruled), CELL)
        unclear |= traced_steps(scan.grid, cv2.max(inked, ruled), scan.grid_dpi)
        halo = halo_of(inked, scan.grid_dpi)
        paper = Paper.under(scan, halo, halo_of(ruled, scan.grid_dpi))
        rules = (
            Stencil(lines, dpi, paint_of(scan, paper, ruled, paper.ruled, ruled=True)) if is_ruled else None
        )
        stencil = Stencil(ink, dpi, paint_of(scan, paper, inked, halo))
        return cls(
            scan,
            stencil,
            cut & ~fine_gaps(darkness, scan.dpi),
            rules,
            paper,
            (inked > 0).view(np.uint8),
            pictures,
            unclear,
        )

    @cached_property
    def faint(self) -> np.ndarray:
        """The mask, on the grid, of what stands out from the paper once the stencils are taken away."""
        paper = self.paper
        return faint_marks(paper.bare, paper.halo, paper.ruled, paper.cells, self.scan.grid_dpi)

    @cached_property
    def faintest(self) -> np.ndarray:
        """The mask of the cells with print that is only a few levels deep."""
        return faintest_print(self.paper.bare, self.paper.halo, self.scan.grid_dpi) & ~self.pictures

    @cached_property
    def patterned(self) -> np.ndarray:
        """The mask of the cells with headings or drawings that are only a few levels deep."""
        return pale_patterns(self.paper.bare, self.paper.halo, self.scan.grid_dpi) & ~self.pictures

    @cached_property
    def faded(self) -> np.ndarray:
        """The mask of the cells with print that is fading, or of which the stencil leaves out a patch."""
        left_out = cv2.morphologyEx(self._left_out[1] & ~self.traced, cv2.MORPH_OPEN, square(1))
        faded = left_out | fading(self.scan.grid, self.traced, self.scan.grid_dpi)
        return touching(cv2.dilate(faded, square(MARGIN)), CELL)

    def cheapest_plan(self) -> Plan:
        """Return the plan that shows the pictures, the faint marks and all of the fading print."""
        scan = self.scan
        marks = touching(cv2.dilate(self.faint, square(MARGIN)), CELL) | self.faintest | self.patterned
        marks = seeded(marks | (self.paper.tinged & cv2.dilate(marks, square(PALER_REACH))), marks)
        stamps = half_traced(self.paper.bare, self.traced, scan.grid_dpi) & ~self.pictures
        stamps &= cv2.morphologyEx(marks, cv2.MORPH_CLOSE, square(1))
        paint = painted(self.ink.paint, shape_of(scan.grid))
        stamps |= miscoloured(scan.grid, self.paper.bare, paint, self.traced, scan.grid_dpi)
        stamps |= is_drawn_in_tones(scan.grid, paint, self.traced)
        own = stamps | sharp_parts(scan, self.pictures)
        levels = [(marks | self.pictures | self.faded, Care.MARKS), (own, Care.PIXELS)]
        levels.append((self.unclear, Care.FINE))
        return Plan(np.max([cells * np.uint8(care) for cells, care in levels], axis=0), CELL * scan.factor)

    def build(self, plan: Plan) -> Layering:
        """Return the layers that the plan asks for."""
        scan = self.scan
        own, fine = plan.cells(Care.PIXELS), plan.cells(Care.FINE)
        # The coarser patches reach under the rims of the finer ones.
        coarse = own & cv2.dilate(own & ~fine, square(1))
        patches = self._jpeg_patches(coarse, PIXELS_STEP) + self._jpeg_patches(fine, FINE_STEP)
        patches += exact_patches(scan, plan.cells(Care.EXACT))
        covered = cv2.erode(enlarge(own, CELL, shape_of(scan.grid)), square(1))
        close = self._on_stencil(enlarge(plan.cells(Care.CLOSE), CELL, shape_of(scan.grid)))
        ink = self._uncovered(cv2.copyTo(self.unsmoothed, close, self.ink.ink.copy()), covered)
        stencils = (replace(self.ink, ink=ink),) if cv2.hasNonZero(ink) else ()
        return Layering(
            scan.shape, self._paper, stencils, self._marks(plan, covered), self.rules, tuple(patches)
        )

    def _jpeg_patches(self, cells: np.ndarray, step: int) -> list[Patches]:
        if (key := (step, cells.tobytes())) not in self._patches:
            self._patches[key] = jpeg_patches(self.scan, cells, self.paper.cells, step)
        return self._patches[key]

    @cached_property
    def _paper(self) -> Colour | Raster:
        return plain_colour(self.paper.cells) or jpeg.encode(self.paper.cells, PAPER_STEP)

    def _marks(self, plan: Plan, covered: np.ndarray) -> Patches | None:
        """Code the marks. Patches hide the grid's pixels in the mask `covered`."""
        scan, paper, own = self.scan, self.paper, plan.cells(Care.PIXELS)
        cells = plan.cells(Care.MARKS) & ~own
        if not cells.any():
            return None
        cells |= cv2.dilate(cells, square(1)) & own  # under the rim of a patch
        # On plain paper a blank block costs less than a window's edge. Elsewhere, the blocks that a viewer
        # blends into a window have the paper's colour, and the others any one colour.
        is_plain = isinstance(self._paper, tuple)
        windows = None if is_plain else cv2.morphologyEx(cells, cv2.MORPH_CLOSE, square(1))
        plain = painted(self._paper if is_plain else median_colour(paper.cells[cells > 0]), shape_of(cells))
        if windows is not None:
            cv2.copyTo(painted(self._paper, shape_of(cells)), cv2.dilate(windows, square(1)), plain)
        careful = plan.cells(Care.CLOSE) | self.faded
        close = enlarge(careful, CELL, shape_of(scan.grid))
        unexplained, left_out = self._left_out[0], close & cv2.dilate(self._left_out[1], square(1))
        slack = np.maximum(paper.halo * np.uint8(HALO_SLACK), self.traced * np.uint8(HIDDEN_SLACK))
        bare = close & (cv2.dilate(self.traced, square(1)) == 0)
        slack = np.maximum(slack * (1 - (left_out | bare)), covered * np.uint8(255))
        image = jpeg.encode(
            cv2.copyTo(unexplained, left_out | bare, paper.bare.copy()),
            MARKS_STEP,
            plain=plain,
            detailed=cells,
            masking=np.where(careful | self.faintest, CLOSE_MASKING, 1),
            slack=slack,
            fine=self.faintest | plan.cells(Care.CLOSE),
            pale=self.faintest | self.patterned,
        )
        return marks_patches(image, windows, scan.factor)

    @cached_property
    def _left_out(self) -> tuple[np.ndarray, np.ndarray]:
        """The grid without the light that the stencils take, and the mask of the marks left in the halo."""
        scan, bare = self.scan, self.paper.bare
        taken = np.zeros_like(bare)
        for stencil in filter(None, (self.rules, self.ink)):
            cover = per_channel(coverage_of(stencil.ink, scan.shape, scan.factor), bare)
            depth = cv2.subtract(bare, painted(stencil.paint, shape_of(bare)))
            taken = cv2.max(taken, cv2.multiply(depth, cover, scale=1 / 255))
        taken = blur(taken, 0.6)
        unexplained = cv2.copyTo(cv2.min(cv2.add(scan.grid, taken), bare), self.paper.halo, scan.grid.copy())
        beside = cv2.dilate(as_grey(taken), square(1))
        limit = cv2.convertScaleAbs(beside, alpha=LEFT_OUT[1], beta=LEFT_OUT[0])
        marks = (as_grey(cv2.subtract(bare, unexplained)) > limit).view(np.uint8)
        return unexplained, self.paper.halo & marks

    def _on_stencil(self, mask: np.ndarray) -> np.ndarray:
        """Return a mask on the grid at the stencil's size."""
        return stretch(enlarge(mask, self.scan.factor, self.scan.shape), shape_of(self.ink.ink))

    def _uncovered(self, ink: np.ndarray, covered: np.ndarray) -> np.ndarray:
        """Drop the pieces of ink that lie wholly within the mask `covered`, which is on the grid."""
        return seeded(ink, cv2.dilate(1 - self._on_stencil(covered), square(1))) if covered.any() else ink
