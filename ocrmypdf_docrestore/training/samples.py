"""Training batches: views of cached renders, each with new framing and colours."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import Dataset

from ocrmypdf_docrestore.dewarp.views import (
    VIEW_SIDE,
    Subject,
    enclosing_box,
    ordered_like,
    smoothed,
    with_margin,
)
from ocrmypdf_docrestore.dewarp.warp import CORNERS, Warp, interpolate, lattice, pixel_centres
from ocrmypdf_docrestore.training.blocks import CONTROL_SIDE, MASK_SIDE, SHAPE_SIDE
from ocrmypdf_docrestore.training.renderer import Photo, render

FIRST_PHOTOS = 200  # rendered before any is reused
WHOLE_SHARE = 1 / 3  # of a batch shows whole frames, which teach only where the sheet is


class Batch(NamedTuple):
    """The first `len(grid)` views are cropped to their sheet; only they have a grid and a shape."""

    view: Tensor
    mask: Tensor
    subject: Tensor
    grid: Tensor
    shape: Tensor

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(part.to(device) for part in self))


def cached_photo(folder: Path, seed: int, number: int) -> Photo:
    path = folder / f"{seed}-{number}.npz"
    if not path.exists():
        partial = path.with_suffix(f".{os.getpid()}.npz")
        np.savez(partial, **asdict(render(np.random.default_rng([seed, number]))))
        partial.replace(path)
    with np.load(path) as saved:
        arrays = (saved[name] for name in ("pixels", "mask", "grid", "shape"))
        return Photo(*arrays, float(saved["aspect"]), Subject(int(saved["subject"])))  # type: ignore[call-arg]


def _reoriented(rng: Generator, photo: Photo) -> tuple[np.ndarray, np.ndarray, Subject]:
    """The truth for the same sheet, mirrored or turned."""
    down, along = rng.choice([1, -1], 2)
    grid, shape = photo.grid[::down, ::along], photo.shape[::down, ::along] * (along, down, 1)
    subject = photo.subject
    if rng.random() < 0.2:
        grid, shape = grid.swapaxes(0, 1), shape.swapaxes(0, 1)[..., [1, 0, 2]]
        subject = Subject.ONE_ABOVE_OTHER if subject is Subject.SIDE_BY_SIDE else subject
    return np.ascontiguousarray(grid), np.ascontiguousarray(shape, np.float32), subject


def _crop(rng: Generator, photo: Photo, grid: np.ndarray) -> Warp:
    """A view such as an earlier, imperfect pass would choose."""
    sheet, kind = Warp.through(grid), rng.random()
    error = rng.choice([0.008, 0.02, 0.045])
    if kind < 0.27:
        box = enclosing_box(np.clip(grid[::4, ::4], 0, 1), photo.mask.shape[::-1])
        sheet = Warp.onto(ordered_like(box, sheet(CORNERS[None])[0]))
    slip = Warp.onto(CORNERS + rng.normal(0, error, (4, 2))).homography
    bend = sheet.plane().bend
    if kind > 0.6:
        wobble = cv2.resize(rng.standard_normal((4, 4, 2), np.float32), grid.shape[:2]) * min(error, 0.02)
        bend = smoothed(Warp(slip, (sheet.bend * rng.uniform(0.5, 1) + wobble).astype(np.float32))).bend
    return with_margin(Warp(sheet.homography @ slip, bend))


def _recoloured(rng: Generator, pixels: np.ndarray) -> np.ndarray:
    """Other light and exposure, as RGBA."""
    gains = np.exp(rng.normal(0, 0.07, 3))
    if rng.random() < 0.15:  # a coloured lamp
        gains *= rng.permutation([1, rng.uniform(0.3, 1), rng.uniform(0.05, 0.8)])
    gains *= rng.uniform(0.65, 1.3) / gains.max()
    haze = rng.uniform(0, 0.25) * rng.random()
    curve = (haze + (1 - haze) * np.linspace(0, 1, 256)[:, None] ** rng.uniform(0.7, 1.4)) * gains
    if rng.random() < 0.06:
        pixels = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        curve[:] = curve.max(axis=1, keepdims=True)
    table = np.clip(curve * 255, 0, 255).astype(np.uint8)[None]
    return cv2.cvtColor(cv2.LUT(pixels, table), cv2.COLOR_RGB2RGBA)


def _shape_seen(grid: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """The 3-D point at each pixel of a view, in the sheet's own frame and scaled to its sides."""
    centred = shape - shape.mean(axis=(0, 1))
    sides = np.ptp(centred, axis=(0, 1))[:2]
    scaled = centred / np.append(sides, sides.max() / 2)
    return interpolate(scaled, Warp.through(grid).inverse(pixel_centres(SHAPE_SIDE, SHAPE_SIDE)))


def make_batch(rng: Generator, cropped: list[Photo], whole: list[Photo], *, shapes: bool) -> Batch:
    views, masks, subjects, grids, points = [], [], [], [], []
    for number, photo in enumerate(cropped + whole):
        grid, shape, subject = _reoriented(rng, photo)
        if number < len(cropped):
            view = _crop(rng, photo, grid)
            grids.append(view.inverse(interpolate(grid, lattice(CONTROL_SIDE))))
            points.append(_shape_seen(grids[-1], shape) if shapes else np.zeros((1, 1, 3), np.float32))
        else:
            view = Warp.onto(ordered_like(CORNERS, grid[[0, 0, -1, -1], [0, -1, -1, 0]]))
        views.append(view.sample(_recoloured(rng, photo.pixels), (VIEW_SIDE, VIEW_SIDE)))
        masks.append(view.sample(photo.mask, (MASK_SIDE, MASK_SIDE))[..., None])
        subjects.append(int(subject))

    def stacked(arrays: list[np.ndarray]) -> Tensor:
        return torch.from_numpy(np.stack(arrays)).permute(0, 3, 1, 2).contiguous()

    return Batch(
        stacked(views) / 255, stacked(masks) / 255, torch.tensor(subjects), stacked(grids), stacked(points)
    )


class Batches(Dataset[Batch]):
    """Batch n of a run. It depends only on the seed and n, so a resumed run sees what it would have seen."""

    def __init__(self, cache: Path, seed: int, size: int, fresh: float, *, shapes: bool) -> None:
        cache.mkdir(parents=True, exist_ok=True)
        self.cache, self.seed, self.size, self.fresh, self.shapes = cache, seed, size, fresh, shapes

    def __getitem__(self, step: int) -> Batch:
        rng = np.random.default_rng([self.seed, step, self.size])
        available = FIRST_PHOTOS + int(step * self.fresh)

        def draw() -> Photo:  # newer photos more often, since the older have been seen more
            return cached_photo(self.cache, self.seed, int(available * rng.random() ** 0.4))

        whole = [draw() for _ in range(round(self.size * WHOLE_SHARE))]
        while not any(photo.subject is Subject.NOTHING for photo in whole) and rng.random() < 0.95:
            whole[0] = draw()
        cropped: list[Photo] = []
        while len(cropped) + len(whole) < self.size:
            if (photo := draw()).subject is not Subject.NOTHING:
                cropped.append(photo)
        return make_batch(rng, cropped, whole, shapes=self.shapes)
