"""Tell what a photo must keep from what it may lose: the desk, and things that its frame cuts off.

The photo is divided into *surfaces*, which are areas of one colour with their small marks ignored. *Writing*
is marks that run in several directions on a plain surface; wood grain runs in one, and carpet is not plain.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes, distance_transform_edt

from ocrmypdf_docrestore.imaging.boxes import heavy_clusters, polygon
from ocrmypdf_docrestore.imaging.paper import closed, fill_in
from ocrmypdf_docrestore.imaging.resampling import (
    as_grey,
    as_rgb,
    blur,
    lightest,
    reduce,
    resized,
    shape_of,
    shrunk,
    size_of,
    square,
)

SIDE = 1800
"""Pixels along the longer side at which the photo is searched."""
CELL = 3
"""Pixels. Surfaces, and all the masks here, have one element for each square of this side."""
STROKE = 5
"""Pixels. Half the width of the widest stroke."""
FAINTEST = 0.07
"""The least contrast of writing, as a share of its surface's level."""
BORDER = 0.07
"""Surfaces end where the colour changes by this share within three cells."""
WORD_GAP, BLOCK_GAP = 2, 6
"""Cells. Marks that come within twice this of each other are one word, and one block of writing."""
LEAST_WORD = 8.0
"""Contrast × pixels of the least writing on the page's own paper, such as a small page number."""
LEAST_TEXT = 40.0
"""The same on any other surface, where it takes a short word to tell writing from crumbs and scratches."""
BARE = 0.05
"""A cell is bare if it differs from its surface by less than this share."""
PLAIN_SHARE, LEAST_SURFACE = 0.4, 200
"""A surface could be written on if this share of it is bare, and it has this many cells."""
EDGE, EDGE_PRINT = 8, 0.25
"""Within this many cells of the paper's edge, print of this contrast is looked for in a second way."""
ISLAND = 0.2
"""The least contrast of a picture or a solid on the paper."""
OWN_SHARE = 0.03
"""A surface belongs to the page if it bears this share of the writing that the maps cover."""
CLEARANCE = 1
"""Whole cells between writing and the page's edge. Any slack rounds it down to none."""


@dataclass(frozen=True)
class Surroundings:
    """Masks over the whole photo, at a resolution of their own."""

    sheet: np.ndarray
    """Where every mark counts."""
    writing: np.ndarray
    """What must be kept, on the sheet or off it."""
    left_out: np.ndarray
    """The part of that which no map covers."""


def survey(photo: np.ndarray, outlines: list[np.ndarray], slack: float) -> Surroundings:
    """Look at a photo around the pages whose `outlines` are polygons in its unit square."""
    photo = shrunk(photo, SIDE)
    ground = cv2.medianBlur(as_rgb(reduce(photo, CELL)), 9)
    areas = [polygon(outline * size_of(photo) / CELL - 0.5, shape_of(ground)) for outline in outlines]
    covered = np.bitwise_or.reduce([np.zeros(shape_of(ground), np.uint8), *areas])
    ink, bare = _writing(as_grey(photo), as_grey(ground))
    ink *= SIDE / max(size_of(photo)) / slack
    count, surfaces = _surfaces(ground)
    ink *= surfaces > 0
    nearest = surfaces[
        tuple(distance_transform_edt(surfaces == 0, return_distances=False, return_indices=True))
    ]

    def total(weights: np.ndarray) -> np.ndarray:
        return np.bincount(surfaces.ravel(), weights.ravel(), count) * (np.arange(count) > 0)

    frame = np.pad(np.zeros(np.maximum(np.subtract(covered.shape, 4), 0), np.uint8), 2, constant_values=1)
    area, inside, cut_off = total(np.ones_like(ink)), total(covered), total(frame) > 0
    written = total(ink * covered)
    own = (written > OWN_SHARE * written.sum()) & ((2 * inside > area) | (written == written.max()))
    own |= ~cut_off & (2 * inside > area) & (area > 0.003 * covered.sum())
    own_paper = cv2.morphologyEx(own[surfaces].view(np.uint8), cv2.MORPH_CLOSE, square(WORD_GAP))
    paper = binary_fill_holes(own_paper).view(np.uint8)

    # A staple or a part of a logo weighs as much as two small letters. A job keeps it, but need not have.
    least_text = LEAST_TEXT * slack**1.5
    plain = (total(bare) > PLAIN_SHARE * area) & (area > LEAST_SURFACE)
    edge = _print_at_the_edge(as_grey(photo), as_grey(ground), paper) * (SIDE / max(size_of(photo)) / slack)
    ink = np.maximum(ink, edge * (at_edge := _heavy(edge, WORD_GAP, least_text / 2)))
    words = _heavy(ink, WORD_GAP, LEAST_WORD)
    wanted = at_edge | (words & paper) | _heavy(ink * plain[nearest], WORD_GAP, least_text)
    # Writing that runs out of the picture, as on a facing page, takes the rest of its surface with it.
    blocks = cv2.connectedComponents(cv2.dilate(wanted, square(BLOCK_GAP)))[1]
    at_frame = np.isin(blocks, blocks[(wanted & frame) > 0])
    loose = at_frame & ~np.isin(blocks, blocks[(wanted & paper & covered) > 0])
    loose |= (cut_off & ~own & (total(wanted & at_frame) > 0))[nearest] & (paper == 0)
    wanted &= ~loose
    # A picture, or a heading too bold to count as strokes, is an island of another colour in the paper.
    islands, beyond = _islands(ground, paper > own_paper), cv2.dilate(covered, square(1)) == 0
    # A page's edge that grazes an 8 leaves a 3.
    clear = cv2.erode(covered, square(int(CLEARANCE / slack)))
    left_out = _heavy(ink * wanted * (clear == 0), WORD_GAP, LEAST_WORD)
    left_out |= heavy_clusters((islands & beyond) / (LEAST_SURFACE * slack), square(1))
    sheet = cv2.erode(paper, square(2)) | wanted
    # Hard shadows and creases break the paper into pieces. Whatever lies amid a page's writing is its own.
    for area_of_page in areas:
        if (points := cv2.findNonZero(wanted & paper & area_of_page)) is not None:
            sheet |= cv2.fillConvexPoly(np.zeros_like(sheet), cv2.convexHull(points), 1) & area_of_page
    return Surroundings(sheet, wanted, left_out)


def _islands(ground: np.ndarray, holes: np.ndarray) -> np.ndarray:
    """Return the cells of the paper's holes whose colour is far from that of the paper around them."""
    if not holes.any():
        return holes
    around = fill_in(ground, (~holes).view(np.uint8))
    return holes & (cv2.absdiff(ground, around).max(axis=2) > ISLAND * around.max(axis=2))


def _surfaces(ground: np.ndarray) -> tuple[int, np.ndarray]:
    """Label the areas of slowly changing colour. The borders between them are labelled 0."""
    change = cv2.morphologyEx(ground, cv2.MORPH_GRADIENT, square(1)).max(axis=2)
    even = change < BORDER * np.maximum(ground.max(axis=2), 64)
    return cv2.connectedComponents(even.view(np.uint8), connectivity=4)


def _writing(grey: np.ndarray, ground: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the contrast × pixels of writing, dark or light, in each cell, and a mask of the bare cells."""
    grey, ground = blur(grey, 0.7), resized(ground, size_of(grey))
    below = cv2.subtract(ground, grey)
    above = cv2.subtract(grey, ground)
    # On a plain surface, filling a mark in leaves the surface's own level, and not that of other marks.
    rise = cv2.absdiff(cv2.morphologyEx(grey, cv2.MORPH_CLOSE, square(STROKE)), ground)
    fall = cv2.absdiff(cv2.morphologyEx(grey, cv2.MORPH_OPEN, square(STROKE)), ground)
    depth = cv2.max(
        cv2.copyTo(below, cv2.compare(below // 3, rise, cv2.CMP_GT)),
        cv2.copyTo(above, cv2.compare(above // 3, fall, cv2.CMP_GT)),
    )
    level = cv2.max(ground, grey).clip(min=96)
    marks = cv2.subtract(cv2.divide(depth, level, scale=255), np.full_like(level, 255 * FAINTEST))
    bare = lightest(cv2.divide(below + above, level, scale=255), CELL) < 255 * BARE
    return _weight(marks, grey), bare


def _print_at_the_edge(grey: np.ndarray, ground: np.ndarray, paper: np.ndarray) -> np.ndarray:
    """Return the contrast × pixels of dark print at the paper's edge, where the desk darkens the surface."""
    band = cv2.dilate(paper, square(EDGE)) > cv2.erode(paper, square(EDGE))
    level = resized(cv2.dilate(ground * paper, square(EDGE)) * band, size_of(grey))
    grey = blur(grey, 0.7)
    filled = closed(grey, STROKE)
    contrast = cv2.divide(filled - grey, filled.clip(min=96), scale=255)
    marks = contrast * ((contrast > 255 * EDGE_PRINT) & (cv2.absdiff(filled, level) < level // 10))
    # A rug or a glint can be as light as the paper, but goes on away from it, which print does not.
    beyond = (cv2.dilate(paper, square(EDGE)) > cv2.dilate(paper, square(EDGE / 2))).view(np.uint8)
    weight = _weight(marks, marks)
    return weight * (cv2.dilate((weight > 0) & beyond, square(EDGE)) == 0)


def _weight(marks: np.ndarray, grey: np.ndarray) -> np.ndarray:
    """Add up, in each cell, the contrast of the marks around which `grey` slopes in several directions."""
    near = cv2.dilate(marks, square(1))
    across, down = (cv2.copyTo(cv2.Sobel(grey, cv2.CV_32F, *order), near) for order in ((1, 0), (0, 1)))
    xx, yy, xy = (
        cv2.blur(reduce(one, CELL), (7, 7)) for one in (across * across, down * down, across * down)
    )
    varied = cv2.magnitude(xx - yy, 2 * xy) < 0.7 * (xx + yy)
    # Only the rim of a mark is weighed, so that a knot in the wood counts for less than a word.
    return reduce(marks - cv2.erode(marks, square(1)), CELL) * np.float32(CELL**2 / 255) * varied


def _heavy(ink: np.ndarray, gap: int, least: float) -> np.ndarray:
    """Return a mask of the ink that lies in clusters of at least this weight."""
    return heavy_clusters(ink / least, square(gap))
