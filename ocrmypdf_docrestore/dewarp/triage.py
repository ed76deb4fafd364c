"""Tell a photo of a document from a flat scan, and from a photo of something else."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from ocrmypdf_docrestore.dewarp import lines
from ocrmypdf_docrestore.dewarp.images import box, closed
from ocrmypdf_docrestore.dewarp.ink import Ink, marks_of
from ocrmypdf_docrestore.dewarp.sheets import Sheet
from ocrmypdf_docrestore.dewarp.warp import CORNERS, FRAME, pixel_centres
from ocrmypdf_docrestore.imaging.resampling import as_grey, as_rgb, shrunk, size_of

LEAST_EVIDENCE = 40.0  # stretches of print; fewer cannot show a curve
SLOPE_OUTLIER = 0.03  # a link this far from the trend counts half
SLIGHT_BEND = 0.006  # enough where something else also points to a camera
# Paper brightness (of 255) from which a bend is needed to call the page curved. Lines on a flat scan
# bend by 0.003, or 0.01 on a creased receipt; a camera's automatic exposure leaves paper grey.
BEND_LIMITS = ((240, 0.03), (195, 0.014), (0, SLIGHT_BEND))
SCANNER_WHITE = BEND_LIMITS[0][0]
TURNED = 0.1  # slope; a sheet is seldom laid this crookedly on a scanner
SCANNER_DPI = (150, 200, 240, 300, 400, 600, 1200)
CONVERGING = 0.03  # share by which opposite edges differ in length; the network's error is under half of it
LEAST_DESK = 0.04  # share of the frame
SCANNER_LID = (55, 215)  # of 255; darker is an open lid or a library's black cloth, lighter a closed lid
DESK_CONTRAST = 25  # of 255, in some channel, between the paper and what surrounds it
ROW_STRICTNESS = 3  # a step up or down counts this many times a step along the line
LETTER_GAP = 1.1  # letter heights; a word space
LETTER_SPREAD = 0.5  # log of the ratio of heights, as between a and b
FEWEST_MARKS = 15  # three words
ROW_SHARE = 0.1  # of the marks; print has 0.25 to 0.85 of them in rows, and other subjects under 0.05
LOOSE_SHARE = 0.6  # of the ink; handwriting and music are small separate marks, and other subjects are not
LOOSE_ORDER = 0.18  # orderliness; a starry sky is small separate marks too, and has 0.1
RULED = (0.6, 300)  # orderliness, and stretches followed, of ruled or squared paper


@dataclass(frozen=True)
class Survey:
    """How the print lies in an untouched image."""

    ink: Ink
    slope: float  # of the lines, on average
    bend: float  # the mean departure from that slope, which perspective and curl both cause
    paper: float  # brightness around the print

    @classmethod
    def of(cls, photo: np.ndarray) -> Survey:
        ink = Ink.of(photo, FRAME, size_of(photo))
        drawn = ink.drawn(FRAME)
        links = lines.along_lines(lines.lettering(drawn))  # A chart's lines say nothing of the paper.
        if links.evidence < LEAST_EVIDENCE:
            links = lines.along_lines(drawn)
        blank = closed(as_grey(shrunk(photo, 300)), 7)
        paper = float(np.percentile(blank, 65))
        if links.evidence < LEAST_EVIDENCE:
            return cls(ink, 0, 0, paper)
        x, y = (links.start / size_of(drawn) * 2 - 1).T
        terms, weight = np.polynomial.polynomial.polyvander2d(x, y, (3, 1)), links.weight
        for _ in range(3):
            root = np.sqrt(weight)
            trend = terms @ np.linalg.lstsq(terms * root[:, None], links.slopes * root, rcond=1e-3)[0]
            weight = links.weight / (1 + ((trend - links.slopes) / SLOPE_OUTLIER) ** 2)
        slope = float(np.average(trend, weights=weight))
        return cls(ink, slope, float(np.average(np.abs(trend - slope), weights=weight)), paper)

    @property
    def is_askew(self) -> bool:
        """Whether the lines alone show that this is no flat scan."""
        limit = next(bend for paper, bend in BEND_LIMITS if self.paper >= paper)
        return self.bend > limit or (self.paper < SCANNER_WHITE and abs(self.slope) > TURNED)


def fills_with_white(photo: np.ndarray) -> bool:
    """Whether even white paper reaches the frame's edges, as only a scanner makes it."""
    blank = closed(as_grey(shrunk(photo, 300)), 7)
    border = np.concatenate([blank[2], blank[-3], blank[:, 2], blank[:, -3]])
    return bool(min(np.percentile(blank, 10), np.percentile(border, 25)) >= SCANNER_WHITE)


def is_scanner_resolution(dpi: float | None) -> bool:
    return bool(dpi and np.isclose(dpi, SCANNER_DPI, rtol=0.01).any())


def converges(sheet: Sheet, photo_size: tuple[int, int]) -> bool:
    """Whether the sheet lies wholly in the frame and is seen in perspective, which no scanner gives."""
    corners = sheet.warp(CORNERS[None])[0]
    edges = np.linalg.norm((corners - np.roll(corners, 1, axis=0)) * photo_size, axis=1)
    return bool(
        np.abs(corners - 0.5).max() < 0.5 and np.abs(np.log(edges[:2] / edges[2:])).max() > CONVERGING
    )


def lies_on_desk(photo: np.ndarray, sheet: Sheet, survey: Survey) -> bool:
    """Whether the sheet is seen against something that is not a scanner's black or white lid."""
    small = as_rgb(shrunk(photo, 128))
    on_sheet = sheet.chance(pixel_centres(*size_of(small))) > 0.5
    around = cv2.dilate(on_sheet.astype(np.uint8), box(3)) == 0
    sides = sum(edge.mean() > 0.6 for edge in (around[0], around[-1], around[:, 0], around[:, -1]))
    if around.mean() < LEAST_DESK or sides < 2 or not on_sheet.any():
        return False
    desk, paper = np.median(small[around], axis=0), np.percentile(small[on_sheet], 75, axis=0)
    if np.abs(desk - paper).max() < DESK_CONTRAST or desk.min() > SCANNER_LID[1]:
        return False
    return bool(desk.max() > SCANNER_LID[0] or (sides > 2 and survey.bend > SLIGHT_BEND))


def _letters_in_rows(marks: np.ndarray) -> int:
    """How many marks stand between two others of their size on one line."""
    left, top, width, height, _ = marks.T
    middle = top + height / 2
    starts, ends = (np.column_stack([x, middle * ROW_STRICTNESS]) for x in (left, left + width))
    in_row = np.ones(len(left), bool)
    for own, others in ((starts, ends), (ends, starts)):
        gap, other = KDTree(others).query(own, k=2)
        itself = other[:, 0] == np.arange(len(left))
        gap, other = np.where(itself, gap[:, 1], gap[:, 0]), np.where(itself, other[:, 1], other[:, 0])
        in_row &= (gap < LETTER_GAP * height) & (np.abs(np.log(height[other] / height)) < LETTER_SPREAD)
    return int(in_row.sum())


def shows_writing(ink: np.ndarray, *, on_sheet: bool) -> bool:
    """Whether flattened ink is print or, where a network saw a sheet, handwriting or ruling."""
    marks = marks_of(ink)
    if len(marks) >= FEWEST_MARKS:
        if _letters_in_rows(marks) >= max(FEWEST_MARKS, ROW_SHARE * len(marks)):
            return True
        is_loose = marks[:, 4].sum() > LOOSE_SHARE * np.sum(ink > lines.MARK_LEVEL)
        if on_sheet and is_loose and lines.orderliness(ink) > LOOSE_ORDER:
            return True
    return on_sheet and lines.orderliness(ink) > RULED[0] and lines.along_lines(ink).evidence > RULED[1]
