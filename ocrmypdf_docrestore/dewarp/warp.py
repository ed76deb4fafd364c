"""Backward maps: for each point of a flat page, where it lies in a photo.

Points are (x, y) in the last axis. Both spaces are the unit square, whose corners are the outer corners
of the image. A *grid* holds a map's values on a regular lattice that includes those corners.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
GRID_SIDE = 65  # points; one every 4 mm of A4 follows a crease closely enough
INVERSE_STEPS = 14  # enough to settle where the paper is foreshortened to a quarter
INVERSE_DAMPING = 0.85  # below 1, so that the iteration also converges where the map stretches twofold
LEAST_CELL = 0.04  # of the median area of a map's cells
DENSE_STEP = 4  # pixels between exact evaluations of a map; the rest are interpolated


def lattice(rows: int, columns: int | None = None) -> np.ndarray:
    """The identity grid."""
    axes = (np.linspace(0, 1, count, dtype=np.float32) for count in (columns or rows, rows))
    return np.dstack(np.meshgrid(*axes))


def pixel_centres(width: int, height: int) -> np.ndarray:
    """The centre of each pixel of an image."""
    axes = ((np.arange(count, dtype=np.float32) + 0.5) / count for count in (width, height))
    return np.dstack(np.meshgrid(*axes))


def interpolate(grid: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Read a lattice of values at a 2-D array of points; beyond its border, the border's values hold."""
    rows, columns = grid.shape[:2]
    at = cv2.transform(points, np.array([[columns - 1, 0], [0, rows - 1]], np.float32))
    return cv2.remap(grid, at, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def cell_areas(grid: np.ndarray) -> np.ndarray:
    """The signed area of each cell of a grid. A map folds where the sign changes."""
    along, down = np.diff(grid, axis=1)[:-1], np.diff(grid, axis=0)[:, :-1]
    return along[..., 0] * down[..., 1] - along[..., 1] * down[..., 0]


@dataclass(frozen=True)
class Warp:
    """The map p -> homography(p + bend(p)), which continues naturally beyond the page's edges."""

    homography: np.ndarray
    bend: np.ndarray

    @classmethod
    def onto(cls, corners: np.ndarray) -> Warp:
        """The plane that has these four corners, clockwise from the page's top left."""
        homography = cv2.getPerspectiveTransform(CORNERS, corners.astype(np.float32))
        return cls(homography, np.zeros((2, 2, 2), np.float32))

    @classmethod
    def through(cls, grid: np.ndarray) -> Warp:
        """The map that takes these values, split into its nearest plane and what is left."""
        grid = np.ascontiguousarray(grid, np.float32)
        sparse = lattice(7)
        homography, _ = cv2.findHomography(sparse.reshape(-1, 2), interpolate(grid, sparse).reshape(-1, 2))
        if homography is None:
            homography = np.eye(3)
        return cls(
            homography, cv2.perspectiveTransform(grid, cv2.invert(homography)[1]) - lattice(*grid.shape[:2])
        )

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return cv2.perspectiveTransform(points + interpolate(self.bend, points), self.homography)

    def inverse(self, points: np.ndarray) -> np.ndarray:
        """The places on the page that a 2-D array of photo points shows."""
        target = cv2.perspectiveTransform(points, cv2.invert(self.homography)[1])
        places = target.copy()
        for _ in range(INVERSE_STEPS if self.bend.any() else 0):
            places += INVERSE_DAMPING * (target - places - interpolate(self.bend, places))
        return places

    def grid(self, side: int = GRID_SIDE) -> np.ndarray:
        return self(lattice(side))

    def folds(self) -> bool:
        """Whether some part of the page is mirrored, or squeezed so much that it is as good as hidden."""
        areas = cell_areas(self.grid(33))
        return not (np.median(areas) > 0 and areas.min() > LEAST_CELL * np.median(areas))

    def plane(self) -> Warp:
        return Warp(self.homography, np.zeros((2, 2, 2), np.float32))

    def window(self, left: float, top: float, right: float, bottom: float) -> Warp:
        """The map of a rectangle of the page, which may reach beyond it."""
        size, origin = np.array([right - left, bottom - top], np.float32), np.array([left, top], np.float32)
        placement = np.array([[size[0], 0, left], [0, size[1], top], [0, 0, 1]])
        side = int(max(self.bend.shape[:2]) * np.clip(size.max(), 1, 3))
        bend = interpolate(self.bend, lattice(side) * size + origin) / size
        return Warp(self.homography @ placement, bend)

    def sample(
        self,
        photo: np.ndarray,
        size: tuple[int, int],
        interpolation: int = cv2.INTER_LINEAR,
        border: int = cv2.BORDER_CONSTANT,
    ) -> np.ndarray:
        """The page as an image of (width, height); by default black where it lies outside the photo."""
        width, height = size
        columns, rows = -(-width // DENSE_STEP), -(-height // DENSE_STEP)
        # One extra coarse pixel on each side keeps the enlargement linear up to the border.
        padded = np.array([columns + 2, rows + 2], np.float32) * DENSE_STEP
        places = (pixel_centres(columns + 2, rows + 2) * padded - DENSE_STEP) / np.array(size, np.float32)
        coarse = self(places) * np.array(photo.shape[1::-1], np.float32) - 0.5
        dense = cv2.resize(coarse, None, fx=DENSE_STEP, fy=DENSE_STEP)
        dense = dense[DENSE_STEP : DENSE_STEP + height, DENSE_STEP : DENSE_STEP + width]
        return cv2.remap(photo, dense, None, interpolation, borderMode=border)


FRAME = Warp.onto(CORNERS)  # the photo as it is
