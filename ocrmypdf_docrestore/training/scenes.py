"""The geometry of a photo or a scan: how the sheet is bent, where the camera is, and what is in frame."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from ocrmypdf_docrestore.dewarp.views import Source, Subject, enclosing_box, ordered_like
from ocrmypdf_docrestore.dewarp.warp import CORNERS, Warp, cell_areas, interpolate
from ocrmypdf_docrestore.training import surfaces
from ocrmypdf_docrestore.training.canvas import REACH, WHOLE, Sheet, Window

BEND_SIDE = 171  # points across the page and its surroundings: 100 steps for the page
SHAPE_POINTS = 65  # a side
LEAST_CELL = 0.12  # of the median area; paper seen more edge-on than this is about to hide itself
SCANNER_DISTANCE = 300  # sheet heights, from which there is no perspective
NO_NEIGHBOUR = np.array([[0, 0, -9], [0, 0, -9]], np.float32)


class Scene(NamedTuple):
    """The page of a scene is the smallest rectangle of the wanted page that holds all that is in frame."""

    homography: np.ndarray  # with the bend, the page's backward map, as in `Warp`
    bend: np.ndarray  # 2 × BEND_SIDE × BEND_SIDE, reaching `REACH` beyond the page
    box: np.ndarray  # the homography from the photo to the smallest rectangle of it around the page
    on_sheet: np.ndarray  # the page's origin and size in the sheet's unit square
    on_canvas: np.ndarray  # the same in the wanted page's unit square
    neighbour: np.ndarray  # the affine map from the page's plane to another sheet that lies beside it
    relief: np.ndarray  # heights all over the sheet
    shape: np.ndarray  # 3 × SHAPE_POINTS × SHAPE_POINTS: the page's 3-D points, scaled to its sides
    aspects: np.ndarray  # width over height, of the sheet and of the photo
    subject: np.ndarray
    source: np.ndarray


def project(mesh: np.ndarray, angles: np.ndarray, distance: float) -> np.ndarray:
    """A pinhole camera's picture of the mesh; `angles` are pitch, yaw and roll in degrees."""
    seen = mesh @ Rotation.from_euler("xyz", angles, degrees=True).as_matrix().T.astype(np.float32)
    return seen[..., :2] * distance / (distance - seen[..., 2:])


def _points_in(window: Window, side: int, reach: float = 0) -> np.ndarray:
    start, end = np.array(window, np.float32).reshape(2, 2)
    axes = np.linspace(start - reach * (end - start), end + reach * (end - start), side, dtype=np.float32)
    return np.dstack(np.meshgrid(*axes.T))


def _span(window: Window) -> np.ndarray:
    return np.array([window[:2], np.subtract(window[2:], window[:2])], np.float32)


def arrange(
    sheet: Sheet,
    relief: np.ndarray,
    angles: np.ndarray,
    distance: float,
    margins: np.ndarray,
    source: Source = Source.CAMERA,
    neighbour: np.ndarray = NO_NEIGHBOUR,
) -> Scene | None:
    """The scene, or None if the paper would hide itself.

    `margins` is [[left, top], [right, bottom]]: the room that the frame leaves, in sizes of the wanted page.
    """
    mesh = surfaces.drape(relief, sheet.aspect)
    picture = project(mesh - interpolate(mesh, _points_in(sheet.window, 3))[1, 1], angles, distance)
    areas = cell_areas(picture)
    if areas.min() < LEAST_CELL * np.median(areas):
        return None
    places = _points_in(sheet.window, 97)
    wanted = interpolate(picture, places)
    outline = np.concatenate([wanted[0], wanted[-1], wanted[:, 0], wanted[:, -1]])
    low, extent = outline.min(axis=0), np.ptp(outline, axis=0)
    origin, size = low - margins[0] * extent, extent * (1 + margins.sum(axis=0))
    whole = Warp.through((picture - origin) / size)
    seen = places[(np.abs((wanted - origin) / size - 0.5) <= 0.5).all(axis=2)]
    visible = (*seen.min(axis=0), *seen.max(axis=0))
    grid = whole(_points_in(visible, 17))
    homography = Warp.through(grid).homography
    around = cv2.perspectiveTransform(whole(_points_in(visible, BEND_SIDE, REACH)), np.linalg.inv(homography))
    box = ordered_like(enclosing_box(np.clip(grid, 0, 1), size * 1000), grid[[0, 0, -1, -1], [0, -1, -1, 0]])
    points = interpolate(mesh, _points_in(visible, SHAPE_POINTS))
    sides = np.ptp(points, axis=(0, 1))[:2]
    (start, length), (canvas_start, canvas_length) = _span(visible), _span(sheet.window)
    parts = (
        homography,
        (around - _points_in(WHOLE, BEND_SIDE, REACH)).transpose(2, 0, 1),
        cv2.getPerspectiveTransform(box.astype(np.float32), CORNERS),
        (start, length),
        ((start - canvas_start) / canvas_length, length / canvas_length),
        neighbour,
        relief[None],
        ((points - points.mean(axis=(0, 1))) / np.append(sides, sides.max() / 2)).transpose(2, 0, 1),
        (sheet.aspect, size[0] / size[1]),
    )
    subject = Subject.SIDE_BY_SIDE if sheet.bound and sheet.window == WHOLE else Subject.PAGE
    labels = (Subject.NOTHING if source is Source.NO_DOCUMENT else subject, source)
    return Scene(*(np.array(part, np.float32) for part in parts), *(np.array(int(one)) for one in labels))


def _photo_margins(rng: Generator, sheet: Sheet) -> np.ndarray:
    kind = rng.random()
    if kind < (0.45 if sheet.bound else 0.14):  # Some edges are out of frame.
        return rng.uniform(rng.choice([-0.25, -0.08]), 0.06, (2, 2))
    if kind > 0.86 and sheet.window == WHOLE:  # The sheet is small in the frame.
        return rng.uniform(0.05, 0.75, (2, 2))
    return rng.uniform(-0.01, rng.choice([0.05, 0.12, 0.22]), (2, 2))


def _scan_margins(rng: Generator, sheet: Sheet) -> np.ndarray:
    kind = rng.random()
    if kind < 0.5:  # The scanner has cropped to the sheet, or someone to a part of it.
        return rng.uniform(-0.02 if kind < 0.4 else -0.35, 0.004, (2, 2))
    if kind < 0.75 or sheet.window != WHOLE:
        return rng.uniform(-0.01, 0.09, (2, 2))
    return rng.uniform(0, 0.9, (2, 2)) * (rng.random((2, 2)) < 0.65)


def _neighbour(rng: Generator, margins: np.ndarray, aspect: float) -> np.ndarray:
    """Place a second sheet beside the first, and often widen the margins to take it in."""
    axis, side = rng.choice(2, p=[0.75, 0.25]), rng.integers(2)
    size = np.minimum(rng.uniform(0.25, 1.2) * rng.uniform(0.7, 1.3, 2), 1)
    gap, angle = rng.uniform(0.03, 0.3), rng.normal(0, 0.08)
    centre = 0.5 + rng.uniform(-0.5, 0.5, 2) * (1 - size)
    centre[axis] = side + (2 * side - 1) * (gap + size[axis] / 2)
    if rng.random() < 0.7:
        margins[side, axis] = gap + size[axis] + rng.uniform(0.03, 0.2)
    turn = np.array([[np.cos(angle), np.sin(angle) / aspect], [-np.sin(angle) * aspect, np.cos(angle)]])
    linear = turn / size[:, None]
    return np.column_stack([linear, 0.5 - linear @ centre])


def random_scene(rng: Generator, sheet: Sheet, source: Source) -> Scene:
    flat = surfaces.flat_mesh(sheet.aspect)
    relief = (surfaces.book_height if sheet.bound else surfaces.loose_height)(rng, flat)
    if source is Source.SCANNER:  # The lid presses the paper nearly flat.
        relief *= rng.uniform(0, 0.5 if sheet.bound else 0.15) * (rng.random() < 0.6)
        margins, distance = _scan_margins(rng, sheet), float(SCANNER_DISTANCE)
        spread = np.array([0, 0, rng.choice([0, 0.5, 1, 3])])
    else:
        margins, distance = _photo_margins(rng, sheet), rng.uniform(0.9, 2.2) * max(sheet.page_aspect, 1)
        spread = np.array([15, 10, rng.choice([3, 7, 7 if sheet.bound else 22])]) * rng.choice([0.3, 1, 1])
    neighbour = NO_NEIGHBOUR
    if not sheet.bound and rng.random() < 0.14:
        neighbour = _neighbour(rng, margins, sheet.page_aspect)
    while not (
        scene := arrange(sheet, relief, rng.normal(0, 1, 3) * spread, distance, margins, source, neighbour)
    ):
        relief *= 0.85
    return scene
