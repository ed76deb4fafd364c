"""Find what must not be traced as ink: photographs, dark bars and the scanner's surround."""

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.resampling import (
    as_grey,
    blur,
    enlarge,
    lightest,
    reduce,
    shape_of,
    square,
    touching,
)
from ocrmypdf_docrestore.layers.arrays import seeded
from ocrmypdf_docrestore.layers.scan import CELL, Scan

# The search runs on the grid reduced by this: about 40 dpi.
COARSE = 4
# Percentile of the page's brightness that stands for bare paper.
PAPER_PERCENTILE = 90
# Shares of the paper's brightness: below the first an area is dark, below the second it is tinted.
DARK, TINTED = 0.6, 0.9
# Inches. A dark or tinted area counts from this width, which no stroke of text reaches.
MIN_WIDTH = 0.1
# Inches. Dark areas this close are one: light text on a bar does not cut the bar in pieces.
JOIN = 0.12
# Inches. An area that is dark only on average belongs to a picture if it is this close to one.
KIN = 0.6
# A tinted area is a picture if this share of it is dark. With less it is coloured paper or a shaded box.
MIN_DARK_SHARE = 0.1
# A picture that fills this share of its bounding box gets all of it, so that its light parts stay with it.
MIN_BOX_SHARE = 0.55
# Rows and columns with less than this share of the fullest one are left out of that box: a shadow or a rule.
BODY_SHARE = 0.2
# A bounding box that takes this share of the page belongs to the sheet's surround, and is not filled.
SURROUND_SHARE = 0.7
# A hole in a picture is a light part of it up to this share of the page. A larger one may be the sheet.
HOLE_SHARE = 0.05
# Levels between neighbours on the grid that make an edge sharp.
SHARP_LEVELS = 36
# A picture is solid ink if it is darker than this share of the paper's brightness...
SOLID = 0.5
# ...and if, away from its edges, under this share of it is off that ink and off the paper by this much light.
MOST_MIDTONES, MIDTONE = 0.02, 0.12


def find_pictures(scan: Scan) -> np.ndarray:
    """Return a 0/1 mask of the cells that belong to pictures."""
    halved = reduce(as_grey(scan.grid), 2)
    grey, inch = reduce(halved, COARSE // 2), scan.grid_dpi / COARSE
    paper = np.percentile(grey, PAPER_PERCENTILE)
    # The lightest part of each pixel keeps bold letters apart; a halftone's dots are averaged away by then.
    solid, unbroken = (
        cv2.morphologyEx(image, cv2.MORPH_CLOSE, square(MIN_WIDTH / 2 * inch))
        for image in (grey, lightest(halved, COARSE // 2))
    )
    dark = (solid < DARK * paper).view(np.uint8)
    dark &= seeded(cv2.dilate(dark, square(KIN / 2 * inch)), unbroken < DARK * paper)
    dark |= cv2.dilate(dark, square(JOIN * inch)) & (grey < DARK * paper)
    dark = cv2.morphologyEx(dark, cv2.MORPH_CLOSE, square(JOIN / 2 * inch))
    count, labels, stats, _ = cv2.connectedComponentsWithStats(dark | (solid < TINTED * paper))
    dark_share = np.bincount(labels[dark > 0], minlength=count) / np.maximum(stats[:, cv2.CC_STAT_AREA], 1)
    pictures = dark | (dark_share >= MIN_DARK_SHARE)[labels]
    _, labels, stats, _ = cv2.connectedComponentsWithStats(pictures)
    for label, (x, y, width, height, _) in enumerate(stats[1:], 1):
        box = np.s_[y : y + height, x : x + width]
        own = labels[box] == label
        body = _main_span(own.sum(axis=1)), _main_span(own.sum(axis=0))
        if own[body].mean() >= MIN_BOX_SHARE and own[body].size <= SURROUND_SHARE * pictures.size:
            pictures[box][body] = 1
    for outline in cv2.findContours(pictures, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if cv2.contourArea(outline) <= HOLE_SHARE * pictures.size:
            cv2.drawContours(pictures, [outline], 0, 1, cv2.FILLED)
    return touching(cv2.dilate(pictures, square(1)), CELL // COARSE)


def find_solids(scan: Scan, pictures: np.ndarray) -> np.ndarray:
    """Return the cells of those `pictures` that have one ink and no shades: logos, bars, a scanner's lid."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(pictures)
    paper, solid = np.percentile(as_grey(scan.grid)[::4, ::4], PAPER_PERCENTILE), np.zeros(count, np.uint8)
    for label, (x, y, width, height, _) in enumerate(stats[1:], 1):
        part = blur(scan.grid[CELL * y : CELL * (y + height), CELL * x : CELL * (x + width)], 1)
        grey = as_grey(part)
        own = enlarge(labels[y : y + height, x : x + width] == label, CELL, shape_of(part))
        dark = grey < SOLID * paper
        even = own & (cv2.morphologyEx(dark.view(np.uint8), cv2.MORPH_GRADIENT, square(3)) == 0)
        if (even & dark).any():
            samples = part[even].reshape(even.sum(), -1).astype(np.int16)
            off_ink = np.abs(samples - np.median(samples[dark[even]], axis=0)).max(axis=1) > MIDTONE * paper
            solid[label] = (off_ink & (grey[even] < (1 - MIDTONE) * paper)).mean() < MOST_MIDTONES
    return solid[np.asarray(labels, np.int32)]


def sharp_parts(scan: Scan, pictures: np.ndarray) -> np.ndarray:
    """Return the cells of `pictures` with edges that the grid is too coarse for, and those among them."""
    slopes = cv2.morphologyEx(as_grey(scan.grid), cv2.MORPH_GRADIENT, square(1))
    sharp = (lightest(slopes, CELL) > SHARP_LEVELS).view(np.uint8) & pictures
    return cv2.morphologyEx(sharp, cv2.MORPH_CLOSE, square(2)) & pictures


def _main_span(counts: np.ndarray) -> slice:
    full = np.flatnonzero(counts >= BODY_SHARE * counts.max())
    return slice(full[0], full[-1] + 1)
