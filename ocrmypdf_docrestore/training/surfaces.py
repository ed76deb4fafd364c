"""Sheets of paper that bend without stretching.

A shape is drawn as a height over the flat sheet. The paper is then pulled in sideways until every small
piece has its flat size again, as real paper draws in when it buckles. Lengths are in sheet heights.
"""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from ocrmypdf_docrestore.dewarp.warp import lattice
from ocrmypdf_docrestore.training import textures

MESH_SIDE = 129  # points; odd, so that a book's spine lies on the mesh
RELIEF_SIDE = 2 * MESH_SIDE - 1  # points at which heights are drawn, so that creases cast sharp shade
STEEPEST = 0.93  # sine of the steepest slope; steeper paper hides itself from the camera
RELAXATIONS = 3  # rounds of turning each piece to fit its neighbours


def _across(flat: np.ndarray, angle: float) -> np.ndarray:
    return flat[..., 0] * float(np.cos(angle)) + flat[..., 1] * float(np.sin(angle))


def _direction(rng: Generator, square: float) -> float:
    """An angle that follows the sheet's edges with probability `square`."""
    return rng.integers(4) * np.pi / 2 + rng.normal(0, 0.04) if rng.random() < square else rng.uniform(0, 7)


def curl(rng: Generator, flat: np.ndarray) -> np.ndarray:
    """A broad wave, or an edge or corner that lifts."""
    distance = _across(flat, _direction(rng, 0.6))
    if rng.random() < 0.55:
        frequency = rng.uniform(2, 11)
        return rng.uniform(0.15, 0.75) / frequency * np.sin(frequency * distance + rng.uniform(0, 7))
    reach = rng.uniform(0.1, 0.5)
    lifted = np.maximum(distance - distance.max() + reach, 0)
    return rng.uniform(-0.6, 0.9) * lifted**2 / (2 * reach)


def fold(rng: Generator, flat: np.ndarray, angle: float, place: float, strength: float) -> np.ndarray:
    """A crease `place` of the way across, whose sides sag back towards the desk."""
    distance = _across(flat, angle)
    distance = distance - distance.min() - place * np.ptp(distance)
    along = _across(flat, angle + np.pi / 2)
    sag, rounding = rng.uniform(0.08, 0.8), rng.choice([0.002, 0.002, 0.02])
    ridge = sag * (np.exp(-np.hypot(distance, float(rounding)) / sag) - 1) + min(sag, 0.15) * 0.6
    if rng.random() < 0.2:  # folded while already folded: a ridge on one side, a valley on the other
        return strength * ridge * np.tanh(along * 6)
    return strength * ridge * (1 + rng.uniform(-1, 1) * along)


def folds(rng: Generator, flat: np.ndarray) -> np.ndarray:
    height = np.zeros(flat.shape[:2], np.float32)
    if rng.random() < 0.42:  # in halves, thirds or quarters
        first = rng.integers(2) * np.pi / 2
        for angle in (first, first + np.pi / 2)[: rng.integers(1, 3)]:
            parts = int(rng.choice([2, 2, 3, 4]))
            for crease in range(1, parts):
                strength = rng.uniform(0.1, 0.6) * (-1.0) ** rng.integers(2)
                height += fold(rng, flat, angle + rng.normal(0, 0.02), crease / parts, float(strength))
        return height
    count = int(rng.integers(1, 8))
    for _ in range(count):
        height += fold(
            rng, flat, _direction(rng, 0.2), rng.uniform(0.15, 0.85), rng.uniform(-0.8, 0.8) / count**0.3
        )
    return height


def facets(rng: Generator, flat: np.ndarray, cells: float) -> np.ndarray:
    """Flat triangles of uneven shapes at random heights, about `cells` to a sheet, with slopes near 1."""
    angle = rng.uniform(0, 7)
    x, y = (_across(flat, angle + turn) * cells * rng.uniform(0.6, 1.3) for turn in (0, rng.uniform(1, 2)))
    x, y = (
        x + 0.6 * np.arcsin(np.sin(y * 1.3 + angle)) + 64 + rng.random(),
        y + 0.5 * np.arcsin(np.sin(x * 1.1 + 3 * angle)) + 64 + rng.random(),
    )
    heights = rng.standard_normal((128, 128), np.float32)
    i, j = np.floor(x), np.floor(y)
    s, t = x - i, y - j

    def at(along: np.ndarray, down: np.ndarray) -> np.ndarray:
        return cv2.remap(heights, along, down, cv2.INTER_NEAREST, borderMode=cv2.BORDER_WRAP)

    low, high = np.minimum(s, t), np.maximum(s, t)
    third = at(i + (s > t), j + (s <= t))
    return (at(i, j) * (1 - high) + third * (high - low) + at(i + 1, j + 1) * low) / (2 * cells)


def crumples(rng: Generator, flat: np.ndarray) -> np.ndarray:
    """Facets of several sizes. The finer ones gather in patches."""
    roughness = rng.uniform(0.08, 0.42)
    height = roughness * sum(rng.uniform(0.5, 1.2) * facets(rng, flat, cells) for cells in (2.5, 5))
    for cells in (9, 16, 30)[: rng.choice([0, 1, 2, 3, 3])]:
        patches = np.clip(0.7 + 0.5 * textures.noise(rng, flat.shape[1::-1], 4), 0, 1.4)
        height += roughness * rng.uniform(0.4, 1.1) * facets(rng, flat, cells) * patches
    return np.asarray(height)


def loose_height(rng: Generator, flat: np.ndarray) -> np.ndarray:
    """A loose sheet: flat, curled, folded or crumpled."""
    kind = rng.random()
    if kind < 0.16:
        return curl(rng, flat) * max(rng.uniform(-0.2, 0.2), 0)
    height = curl(rng, flat) * rng.uniform(0.05, 0.7)
    if kind < 0.3:
        height += curl(rng, flat)
    elif kind < 0.82:
        height += folds(rng, flat) * rng.uniform(0.4, 1.1)
    if kind > 0.66:
        height += crumples(rng, flat)
    elif rng.random() < 0.3:  # Handling has dented it.
        height += crumples(rng, flat) * 0.2
    return height


def book_height(rng: Generator, flat: np.ndarray) -> np.ndarray:
    """Two pages that rise from a spine at x = 0."""
    height = np.zeros(flat.shape[:2], np.float32)
    for side in (-1, 1):
        distance = np.maximum(side * flat[..., 0], 0)
        reach = rng.uniform(0.05, 0.3)
        rise = rng.uniform(0.3, 1.15) * reach * (1 - np.exp(-distance / reach))
        height += rise * (1 + rng.normal(0, 0.2) * flat[..., 1])
        height += rng.uniform(-0.12, 0.2) * distance - rng.uniform(0, 0.35) * distance**2
    return height + rng.uniform(0, 0.2) * curl(rng, flat)


@cache
def _difference_modes() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    difference = np.diff(np.eye(MESH_SIDE), axis=0)
    values, modes = np.linalg.eigh(difference.T @ difference)
    weights = values[:, None] + values
    weights[0, 0] = np.inf  # the mean is free
    return difference.astype(np.float32), modes.astype(np.float32), weights.astype(np.float32)


def _integrate(along: np.ndarray, down: np.ndarray) -> np.ndarray:
    """The field whose steps between mesh points are closest to these (Poisson's equation)."""
    difference, modes, weights = _difference_modes()
    if np.iscomplexobj(along):  # Two real problems are four times as quick.
        return _integrate(along.real, down.real) + 1j * _integrate(along.imag, down.imag)
    divergence = (along[:, 1:] + along[:, :-1]) / 2 @ difference + difference.T @ (down[1:] + down[:-1]) / 2
    return modes @ (modes.T @ divergence @ modes / weights) @ modes.T


def flat_mesh(aspect: float) -> np.ndarray:
    """The unbent sheet, centred; `aspect` is width over height."""
    return (lattice(RELIEF_SIDE) - 0.5) * np.array([aspect, 1], np.float32)


def drape(height: np.ndarray, aspect: float) -> np.ndarray:
    """The 3-D points of a sheet that has these heights and is stretched as little as possible."""
    height = height[::2, ::2].astype(np.float32)
    step_x, step_y = aspect / (MESH_SIDE - 1), 1 / (MESH_SIDE - 1)
    slope_y, slope_x = np.gradient(height, step_y, step_x)
    slope = slope_x + 1j * slope_y
    ease = STEEPEST / max(float(np.percentile(np.abs(slope), 99)), STEEPEST)
    slope *= ease * STEEPEST / np.maximum(np.abs(slope) * ease, STEEPEST)
    # Seen from above, a tilted piece shortens along its slope by the cosine of the tilt.
    shortening = slope / (1 + np.sqrt(1 - np.abs(slope) ** 2))
    along, down = (1 - shortening * slope.real) * step_x, (1j - shortening * slope.imag) * step_y
    turn = np.ones_like(along)
    for _ in range(RELAXATIONS):
        plan = _integrate(turn * along, turn * down)
        turn = np.gradient(plan, axis=1) * along.conj() + np.gradient(plan, axis=0) * down.conj()
        turn /= np.abs(turn)
    return np.dstack([plan.real, plan.imag, (height - height.mean()) * ease]).astype(np.float32)
