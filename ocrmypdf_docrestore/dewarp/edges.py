"""Find what a map lets in from beyond the sheet: slivers of desk, and the line of the sheet's own edge."""

import cv2
import numpy as np

from ocrmypdf_docrestore.dewarp.images import box
from ocrmypdf_docrestore.imaging.resampling import as_grey

RIM = 0.03  # share of the page; the desk intrudes no further than this where the map is right
DESK_SHADE = 0.75  # of the brightest paper nearby; darker ground beyond the sheet is not that paper
EDGE_TONE = 235  # of 255; the line of an edge is often faint
EDGE_LENGTH = 0.07  # share of the page; longer than a word
EDGE_THICKNESS = 3.5  # pixels, on average; thinner than a line of text


def _slivers(paper: np.ndarray, solid: np.ndarray, off_sheet: np.ndarray, rim: int) -> np.ndarray:
    ground = as_grey(paper)
    dark = (ground < DESK_SHADE * cv2.dilate(ground, box(2 * rim))) & (off_sheet > 0.5)
    slivers = (dark | ((solid > 0) & (cv2.dilate(off_sheet, box(rim)) > 0.5))).astype(np.uint8)
    slivers[2 * rim : -2 * rim, 2 * rim : -2 * rim] = 0
    labels = cv2.connectedComponents(slivers)[1]
    touching = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    return slivers & np.isin(labels, touching)


def _edge_lines(page: np.ndarray, off_sheet: np.ndarray, rim: int) -> np.ndarray:
    marked = (page < EDGE_TONE).astype(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(marked)
    _, _, width, height, area = stats.T
    is_line = (width + height > EDGE_LENGTH * max(page.shape)) & (area < EDGE_THICKNESS * (width + height))
    is_line[0] = False
    is_line[labels[2 * rim : -2 * rim, 2 * rim : -2 * rim]] = False
    is_line[labels[cv2.dilate(off_sheet, box(2 * rim)) < 0.5]] = False
    return is_line[labels]


def desk_showing(page: np.ndarray, paper: np.ndarray, solid: np.ndarray, off_sheet: np.ndarray) -> np.ndarray:
    """1 where an evenly lit page should be painted white.

    All are small images of one size: the page in grey, the colour of its blank paper before the light was
    evened, its solid print, and the chance that it shows something other than the sheet.
    """
    rim = round(RIM * max(page.shape))
    pictures = np.zeros_like(solid)
    pictures[rim:-rim, rim:-rim] = (solid & (off_sheet < 0.5))[rim:-rim, rim:-rim]
    slivers = cv2.dilate(_slivers(paper, solid, off_sheet, rim), box(5))
    unwanted = np.maximum(slivers, cv2.dilate(_edge_lines(page, off_sheet, rim).astype(np.uint8), box(3)))
    return unwanted & (cv2.dilate(pictures, box(2 * rim + 3)) == 0)
