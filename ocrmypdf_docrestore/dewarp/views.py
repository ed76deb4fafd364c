"""What a network is shown: square views of a photo, made the same way in training and in use."""

from enum import IntEnum

import cv2
import numpy as np

from ocrmypdf_docrestore.dewarp.warp import CORNERS, Warp
from ocrmypdf_docrestore.imaging.resampling import as_rgb, shrunk

VIEW_SIDE = 256  # pixels
LIGHT_SIDE = 512  # pixels; the light is judged on a finer view
VIEW_MARGIN = 0.07  # share of the sheet shown around it, so that an edge a little misplaced is still seen
OVERSAMPLING = 350 / 256  # photo pixels to one of the view, as in the photos that the networks learnt from
SMALLEST_SHEET = 0.015  # share of the frame; anything smaller has too few pixels to read
BEND_BLUR = 0.06  # share of the sheet; a view follows broad bends and leaves creases for the network to see


class Subject(IntEnum):
    """What a view shows, in the order of a network's `subject` output."""

    NOTHING = 0
    PAGE = 1
    SIDE_BY_SIDE = 2  # an open book whose spine runs down the view
    ONE_ABOVE_OTHER = 3


class Source(IntEnum):
    """What made an image, in the order of the triage network's `source` output."""

    CAMERA = 0
    SCANNER = 1
    NO_DOCUMENT = 2


def view_of(photo: np.ndarray, view: Warp, side: int) -> np.ndarray:
    """A square of RGBA bytes, neither blurred nor aliased. All four are 0 beyond the photo."""
    area = max(cv2.contourArea(view(CORNERS[None])), SMALLEST_SHEET) * photo.shape[0] * photo.shape[1]
    long_side = max(photo.shape[:2]) * OVERSAMPLING * side / area**0.5
    small = shrunk(shrunk(photo, 2 * long_side), long_side)  # ends on an exact halving, which averages
    return view.sample(cv2.cvtColor(as_rgb(small), cv2.COLOR_RGB2RGBA), (side, side))


def with_margin(sheet: Warp, margin: float = VIEW_MARGIN) -> Warp:
    return sheet.window(-margin, -margin, 1 + margin, 1 + margin)


def smoothed(sheet: Warp) -> Warp:
    blur = BEND_BLUR * len(sheet.bend)
    return Warp(sheet.homography, cv2.GaussianBlur(sheet.bend, (0, 0), blur, borderType=cv2.BORDER_REPLICATE))


def ordered_like(corners: np.ndarray, model: np.ndarray = CORNERS) -> np.ndarray:
    """A quadrilateral's corners, in the cyclic order that best matches those of another."""
    orders = [np.roll(way, turn, axis=0) for way in (corners, corners[::-1]) for turn in range(4)]
    return max(orders, key=lambda order: float(np.sum(order * (model - model.mean(axis=0)))))


def enclosing_box(points: np.ndarray, photo_size: tuple[int, int]) -> np.ndarray:
    """The corners of the smallest rectangle of the photo, at any angle, around some points."""
    size = np.array(photo_size, np.float32)
    box = cv2.boxPoints(cv2.minAreaRect(points.reshape(-1, 2).astype(np.float32) * size))
    return ordered_like(box) / size
