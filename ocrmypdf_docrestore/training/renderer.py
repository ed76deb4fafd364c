"""Photographs of bent paper, with the truth about each."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from ocrmypdf_docrestore.dewarp.views import Subject
from ocrmypdf_docrestore.dewarp.warp import GRID_SIDE, Warp, cell_areas, interpolate, lattice, pixel_centres
from ocrmypdf_docrestore.training import lighting, pages, surfaces, textures

PHOTO_AREA = 400 * 400  # pixels; a sheet that fills half of it still fills a network's view
PAGE_HEIGHT = 520  # pixels; a little finer than the photo
EMPTY_SHARE = 0.15  # of photos show no sheet, as in the AsymcNet paper
BOOK_SHARE = 0.24  # of the rest
LEAST_CELL = 0.12  # of the median area; paper seen more edge-on than this is about to hide itself
TRACE_STEP = 3  # pixels between exactly traced rays

Window = tuple[float, float, float, float]  # left, top, right, bottom, as shares of the sheet
WHOLE: Window = (0, 0, 1, 1)


@dataclass(frozen=True)
class Photo:
    """A render. The truth covers the smallest rectangle of the page that holds all that is in frame."""

    pixels: np.ndarray  # height × width × 3 bytes
    mask: np.ndarray  # height × width bytes, 255 on the page
    grid: np.ndarray  # the backward map
    shape: np.ndarray  # 3-D points on the same lattice, in sheet heights
    aspect: float  # width over height
    subject: Subject


@dataclass(frozen=True)
class Scene:
    """A sheet in front of a camera."""

    mesh: np.ndarray
    projected: np.ndarray  # the mesh in the photo's unit square
    size: textures.Size
    aspect: float
    window: Window = WHOLE  # the page wanted; the rest is a book's facing page
    bound: bool = False


def project(mesh: np.ndarray, angles: np.ndarray, distance: float) -> np.ndarray:
    """A pinhole camera's picture of the mesh; `angles` are pitch, yaw and roll in degrees."""
    seen = mesh @ Rotation.from_euler("xyz", angles, degrees=True).as_matrix().T.astype(np.float32)
    return seen[..., :2] / (distance - seen[..., 2:])


def points_in(window: Window, side: int = GRID_SIDE) -> np.ndarray:
    start, end = np.array(window, np.float32).reshape(2, 2)
    return start + lattice(side) * (end - start)


def frame(
    picture: np.ndarray, window: Window, margins: np.ndarray, area: int
) -> tuple[np.ndarray, textures.Size]:
    """Crop around a window of the sheet. `margins` is [[left, top], [right, bottom]], in window sizes."""
    wanted = interpolate(picture, points_in(window, 17)).reshape(-1, 2)
    extent = np.ptp(wanted, axis=0)
    origin, span = wanted.min(axis=0) - margins[0] * extent, extent * (1 + margins.sum(axis=0))
    width, height = (span * np.sqrt(area / span.prod())).astype(int).tolist()
    return ((picture - origin) / span).astype(np.float32), (width, height)


def _margins(rng: Generator, bound: bool) -> np.ndarray:
    kind = rng.random()
    if kind < (0.4 if bound else 0.1):  # edges out of frame
        return rng.uniform(-0.2 if rng.random() < 0.5 else -0.08, 0.06, (2, 2))
    if kind > 0.88 and not bound:  # small in the frame
        return rng.uniform(0.05, 0.75, (2, 2))
    return rng.uniform(-0.01, rng.choice([0.05, 0.12, 0.22]), (2, 2))


def random_scene(rng: Generator) -> Scene:
    bound = rng.random() < BOOK_SHARE
    aspect = float(
        rng.choice([rng.uniform(0.66, 0.8), rng.uniform(0.3, 1), rng.uniform(1, 1.7)], p=[0.8, 0.1, 0.1])
    )
    window = WHOLE
    if bound:
        aspect = 2 * rng.uniform(0.6, 0.8)
        window = (WHOLE, (0, 0, 0.5, 1), (0.5, 0, 1, 1))[rng.choice(3, p=[0.4, 0.3, 0.3])]
    height = (surfaces.book_height if bound else surfaces.loose_height)(rng, surfaces.flat_mesh(aspect))
    while True:
        mesh = surfaces.drape(height, aspect)
        angles = rng.normal(0, 1, 3) * (15, 10, rng.choice([3, 7, 7 if bound else 22]))
        middle = interpolate(mesh, points_in(window, 3))[1, 1]
        picture = project(
            mesh - middle, angles, rng.uniform(0.95, 2.2) * max(aspect * (window[2] - window[0]), 1)
        )
        areas = cell_areas(picture)
        if areas.min() > LEAST_CELL * np.median(areas):
            return Scene(
                mesh, *frame(picture, window, _margins(rng, bound), PHOTO_AREA), aspect, window, bound
            )
        height *= 0.85


def _cover(places: np.ndarray, window: Window, sharpness: float) -> np.ndarray:
    """How much of each pixel lies in a window of the sheet."""
    x, y = cv2.split(places)
    inside = np.minimum(np.minimum(x - window[0], window[2] - x), np.minimum(y - window[1], window[3] - y))
    return np.clip(inside * sharpness + 0.5, 0, 1)


def _under_book(rng: Generator, desk: np.ndarray, places: np.ndarray, paper: np.ndarray) -> np.ndarray:
    """The cover and the edges of the other leaves."""
    left, right = rng.uniform(0, 0.045, 2).tolist()
    lip = rng.uniform(-0.01, 0.025)
    cover = _cover(places, (-left - lip, -lip, 1 + right + lip, 1 + lip), len(desk))
    desk = textures.blend(desk, textures.tinted(cover, textures.colour(rng)), cover)
    leaves = interpolate(rng.uniform(0.6, 1, (2, 400)).astype(np.float32), places * 0.9 + 0.05)
    edges = textures.tinted(leaves, paper * rng.uniform(0.7, 1.05))
    return textures.blend(desk, edges, _cover(places, (-left, 0.004, 1 + right, 0.996), len(desk)))


def photograph(rng: Generator, scene: Scene, page: np.ndarray, desk: np.ndarray, *, fingers: bool) -> Photo:
    """Light a page (float RGB), bent as in the scene, on a desk of the photo's size."""
    width, height = scene.size
    sheet = Warp.through(scene.projected)
    traced = sheet.inverse(pixel_centres(width // TRACE_STEP, height // TRACE_STEP))
    places = cv2.resize(traced, scene.size)
    cover = _cover(places, WHOLE, 0.7 * height)
    if scene.bound:
        desk = _under_book(rng, desk, places, page[0, 0])
    lit = interpolate(page, places) * interpolate(lighting.surface_shading(rng, scene.mesh), places)
    image = textures.blend(desk * cv2.merge([lighting.drop_shadow(rng, cover)] * 3), lit, cover)
    if fingers:
        tip = scene.projected[rng.integers(len(scene.projected)), -rng.integers(2)]
        image = lighting.add_fingers(rng, image, tip * scene.size, np.array(scene.size) / 2)
    pixels = lighting.expose(rng, image * lighting.room_light(rng, scene.size))

    seen = traced[_cover(traced, scene.window, height) > 0]
    slack = 2 * TRACE_STEP / min(scene.size)
    wanted = np.array(scene.window)
    found = np.concatenate([seen.min(axis=0), seen.max(axis=0)])
    left, top, right, bottom = np.where(np.abs(found - wanted) < slack, wanted, found).tolist()
    points = points_in((left, top, right, bottom))
    return Photo(
        pixels,
        cv2.convertScaleAbs(_cover(places, scene.window, height), alpha=255),
        sheet(points),
        interpolate(scene.mesh, points),
        scene.aspect * (right - left) / (bottom - top),
        Subject.SIDE_BY_SIDE if scene.bound and scene.window == WHOLE else Subject.PAGE,
    )


def _add_other_paper(rng: Generator, desk: np.ndarray, scene: Scene, paper: np.ndarray) -> np.ndarray:
    """Another sheet, under the wanted one or mostly out of frame."""
    corners = scene.projected[[0, 0, -1, -1], [0, -1, -1, 0]] + rng.normal(0, 0.012, (4, 2))
    corners += (
        rng.normal(0, 0.025, 2) if rng.random() < 0.5 else rng.permutation([rng.choice([-0.85, 0.85]), 0.2])
    )
    places = Warp.onto(corners).inverse(pixel_centres(*scene.size))
    other = pages.make_page(rng, (240, 320), paper * np.float32(rng.uniform(0.8, 1)))
    return textures.blend(desk, interpolate(other, places), _cover(places, WHOLE, len(desk)))


def _add_mat(rng: Generator, desk: np.ndarray, scene: Scene) -> np.ndarray:
    """A folder, tray or table top around the sheet."""
    before, after = rng.uniform(0.03, 0.45, (2, 2)).tolist()
    places = Warp.through(scene.projected).plane().inverse(pixel_centres(*scene.size))
    cover = _cover(places, (-before[0], -before[1], 1 + after[0], 1 + after[1]), len(desk))
    return textures.blend(desk, textures.fabric(rng, scene.size), cover)


def _empty_photo(rng: Generator) -> Photo:
    size = (460, 345) if rng.random() < 0.5 else (345, 460)
    image = (
        textures.picture(rng, size)
        if rng.random() < 0.6
        else textures.desk(rng, size, pages.paper_colour(rng))
    )
    pixels = lighting.expose(rng, image * lighting.room_light(rng, size))
    shape = np.dstack([lattice(GRID_SIDE), np.zeros((GRID_SIDE, GRID_SIDE), np.float32)])
    return Photo(pixels, np.zeros(size[::-1], np.uint8), lattice(GRID_SIDE), shape, 1.0, Subject.NOTHING)


def render(rng: Generator) -> Photo:
    """One random training photo."""
    if rng.random() < EMPTY_SHARE:
        return _empty_photo(rng)
    scene, paper = random_scene(rng), pages.paper_colour(rng)
    leaves = 2 if scene.bound else 1
    height = PAGE_HEIGHT / max(scene.aspect * (scene.window[2] - scene.window[0]), 1) ** 0.5
    size = (int(height * scene.aspect / leaves), int(height))
    page = np.hstack([pages.make_page(rng, size, paper, bound=scene.bound) for _ in range(leaves)])
    page += rng.random() ** 3 * 0.6 * (paper - page)  # faint or glossy print
    desk = textures.desk(rng, scene.size, paper)
    if rng.random() < 0.08:
        desk = _add_mat(rng, desk, scene)
    if not scene.bound and rng.random() < 0.1:
        desk = _add_other_paper(rng, desk, scene, paper)
    return photograph(rng, scene, cv2.GaussianBlur(page, (3, 3), 0.5), desk, fingers=rng.random() < 0.15)
