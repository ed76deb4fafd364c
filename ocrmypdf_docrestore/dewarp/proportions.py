"""A sheet's true proportions and size, from the way it lies in the photo."""

import numpy as np

from ocrmypdf_docrestore.dewarp.warp import Warp

FOCAL_LENGTH = 0.9  # frame diagonals: a phone's main camera, with its picture cropped a little
PAPER_SIZES = ((210 / 25.4, 297 / 25.4), (8.5, 11.0))  # inches: A4 and Letter
SNAP = 0.06  # proportions this close to a paper size are taken to be that size
USUAL_LENGTH = 11.0  # inches; the long side given to a sheet of other proportions
FEWEST_PIXELS = 600  # along a sheet; with fewer, every outline is as soft as a shadow on the networks' views
SLIP_SHARE = 0.8  # of the length of the main sheet; perspective does not make an equal one look smaller
SLIP_WIDTH = 3.15  # inches; a till roll, the narrowest that a sheet is taken to be


def _to_camera(photo_size: tuple[int, int]) -> np.ndarray:
    width, height = photo_size
    focal = FOCAL_LENGTH * np.hypot(width, height)
    return np.array([[width, 0, -width / 2], [0, height, -height / 2], [0, 0, focal]]) / focal


def rays(points: np.ndarray, photo_size: tuple[int, int]) -> np.ndarray:
    """The line of sight of a usual camera through each of a 2-D array of photo points, at depth 1."""
    return np.dstack([points, np.ones(points.shape[:2])]) @ _to_camera(photo_size).T


def _side_lengths(points: np.ndarray) -> np.ndarray:
    """The mean lengths of a grid's rows and of its columns."""
    steps = (np.linalg.norm(np.diff(points, axis=axis), axis=2).sum(axis=axis).mean() for axis in (1, 0))
    return np.fromiter(steps, float)


def page_size(page: Warp, photo_size: tuple[int, int]) -> tuple[float, float]:
    """Width and height in the true proportion, at about the photo's resolution.

    The nearest plane, seen by a usual camera, gives the proportions of a flat sheet. Bent paper is longer
    than its plane by about as much as its rows and columns are in the photo.
    """
    seen, level = (_side_lengths(warp.grid(33) * photo_size) for warp in (page, page.plane()))
    sides = np.linalg.norm((_to_camera(photo_size) @ page.homography)[:, :2], axis=0) * seen / level
    sides *= np.sqrt(seen.prod() / sides.prod())
    return float(sides[0]), float(sides[1])


def is_detailed(size: tuple[float, float]) -> bool:
    """Whether a sheet has the pixels to show its bends, and to tell the edge of a picture from a shadow's."""
    return max(size) >= FEWEST_PIXELS


def paper_inches(size: tuple[float, float], beside: tuple[float, float] | None = None) -> tuple[float, float]:
    """The sheet's likely width and height. A photo has no scale, so this is a convention.

    A slip takes the scale of the larger sheet `beside` it.
    """
    if beside and max(size) < SLIP_SHARE * max(beside):
        scale = max(paper_inches(beside)) / max(beside)
        return size[0] * scale, size[1] * scale
    shape = min(size) / max(size)
    short, long = min(PAPER_SIZES, key=lambda paper: abs(paper[0] / paper[1] - shape))
    if abs(short / long / shape - 1) > SNAP:
        short = max(USUAL_LENGTH * shape, SLIP_WIDTH)
        long = short / shape
    return (short, long) if size[0] <= size[1] else (long, short)
