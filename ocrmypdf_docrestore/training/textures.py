"""Desks, clutter, shadows, and the photographs printed on pages. Pictures are float RGB in 0..1."""

from functools import cache

import cv2
import numpy as np
import skimage.data
from numpy.random import Generator

Size = tuple[int, int]  # width, height

# These come with scikit-image, and are in the public domain or under CC0.
SUBJECTS = ("astronaut", "camera", "chelsea", "coffee", "rocket", "hubble_deep_field", "retina")
MATERIALS = ("brick", "grass", "gravel")


def noise(rng: Generator, size: Size, cells: float, cells_down: float | None = None) -> np.ndarray:
    """Smooth noise of about unit spread, with so many bumps across."""
    shape = (int(cells_down or cells) + 2, int(cells) + 2)
    return cv2.resize(rng.standard_normal(shape, np.float32), size, interpolation=cv2.INTER_CUBIC)


def clouds(rng: Generator, size: Size, roughness: float) -> np.ndarray:
    """Fractal noise; each octave is `roughness` times as strong as the one before."""
    total: np.ndarray = rng.standard_normal((3, 3), np.float32)
    strength = 1.0
    while len(total) * 2 < max(size):
        strength *= roughness
        total = cv2.resize(total, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
        total = total + strength * rng.standard_normal(total.shape, np.float32)
    return cv2.resize(total / total.std(), size)


def colour(rng: Generator, saturation: float | None = None) -> np.ndarray:
    saturation = rng.random() ** 1.5 if saturation is None else saturation
    return (rng.uniform(0.08, 1) * (1 - saturation * rng.random(3))).astype(np.float32)


def tinted(grey: np.ndarray, tint: np.ndarray) -> np.ndarray:
    return cv2.merge([grey * float(channel) for channel in tint])


def blend(under: np.ndarray, over: np.ndarray, cover: np.ndarray) -> np.ndarray:
    return cv2.blendLinear(over, under, cover, 1 - cover)


def turned(rng: Generator, image: np.ndarray) -> np.ndarray:
    height, width = image.shape[:2]
    angle = rng.uniform(0, 360) if rng.random() < 0.6 else 90 * rng.integers(4) + rng.normal(0, 5)
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), float(angle), rng.uniform(1, 1.4))
    return cv2.warpAffine(image, turn, (width, height), borderMode=cv2.BORDER_REFLECT)


def scatter(rng: Generator, image: np.ndarray, count: int, reach: float) -> None:
    """Draw flat shapes and cables of up to `reach` times the image's size."""
    size = np.array(image.shape[1::-1])
    palette = [colour(rng) for _ in range(rng.integers(2, 7))]
    for _ in range(count):
        centre, extent = rng.random(2) * size, (rng.random(2) ** 2 * reach + 0.01) * size.max()
        paint = (palette[rng.integers(len(palette))] * rng.uniform(0.5, 1.1)).tolist()
        box = (centre.tolist(), extent.tolist(), rng.uniform(0, 180))
        kind = rng.random()
        if kind < 0.45:
            cv2.ellipse(image, box, paint, -1)
        elif kind < 0.85:
            cv2.fillConvexPoly(image, cv2.boxPoints(box).astype(np.int32), paint)
        else:
            cv2.ellipse(image, box, paint, int(rng.integers(1, 5)))


@cache
def _sample_image(name: str) -> np.ndarray:
    image = getattr(skimage.data, name)()
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)


def photograph(rng: Generator, size: Size, names: tuple[str, ...] = SUBJECTS) -> np.ndarray:
    """A part of a real photograph, turned and in other colours."""
    image = _sample_image(rng.choice(names))
    zoom = max(size) / len(image) * rng.uniform(0.7, 3)
    centre = rng.uniform(0.25, 0.75, 2) * image.shape[1::-1]
    turn = cv2.getRotationMatrix2D(centre.tolist(), float(rng.choice([0, rng.uniform(0, 360)])), zoom)
    turn[:, 2] = turn[:, 2] + np.divide(size, 2) - centre
    part = cv2.warpAffine(image, turn, size, borderMode=cv2.BORDER_REFLECT).astype(np.float32) / 255
    mix = np.eye(3)[rng.permutation(3) if rng.random() < 0.5 else np.arange(3)] + rng.normal(0, 0.12, (3, 3))
    return np.clip(cv2.transform(part, mix), 0, 1)


def picture(rng: Generator, size: Size) -> np.ndarray:
    """A real photograph, a made-up one, or a collage of both."""
    kind = rng.random()
    if kind < 0.6:
        return (photograph if kind < 0.4 else still_life)(rng, size)
    cover = np.clip(clouds(rng, size, rng.uniform(0.3, 0.6)) * rng.uniform(3, 60), 0, 1)
    return blend(photograph(rng, size), picture(rng, size), cover)


def still_life(rng: Generator, size: Size) -> np.ndarray:
    """Something with a photograph's statistics: overlapping things of every size, shaded and rough."""
    image = tinted(np.ones(size[::-1], np.float32), colour(rng))
    scatter(rng, image, int(rng.integers(3, 70)), rng.uniform(0.2, 0.9))
    wobble = np.dstack([noise(rng, size, rng.uniform(2, 20)) for _ in range(2)]) * rng.uniform(0, 6)
    image = cv2.remap(image, wobble, None, cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP, None, cv2.BORDER_REFLECT)
    shading = 1 + rng.uniform(0.05, 0.35) * clouds(rng, size, rng.uniform(0.5, 0.95))
    return np.clip(image * cv2.merge([shading] * 3), 0, 1)


def wood(rng: Generator, size: Size) -> np.ndarray:
    grain = 1 + rng.uniform(0.01, 0.12) * (noise(rng, size, 3, 40) + noise(rng, size, 10, 160))
    if rng.random() < 0.6:
        plank = int(rng.uniform(0.08, 0.45) * size[1])
        for top in range(int(rng.integers(plank)), size[1], plank):
            grain[top : top + plank] *= rng.uniform(0.82, 1.15)
            grain[top : top + rng.integers(1, 3)] *= rng.uniform(0.3, 0.8)
            grain[top : top + plank, rng.integers(size[0])] *= 0.5
    warmth = rng.uniform(0.2, 1)
    return tinted(turned(rng, grain), rng.uniform(0.25, 0.9) * (1 - warmth * np.array([0, 0.42, 0.85])))


def fabric(rng: Generator, size: Size) -> np.ndarray:
    """Carpet, stone, or woven, striped or tiled cloth."""
    weave = 1 + rng.uniform(0.01, 0.25) * clouds(rng, size, rng.uniform(0.6, 1.5))
    for axis in range(rng.choice(3, p=[0.65, 0.15, 0.2])):
        stripes = np.sin(np.arange(weave.shape[axis]) * rng.uniform(0.05, 1.2)) > rng.uniform(-0.2, 0.95)
        weave *= np.expand_dims(1 - rng.uniform(0.1, 0.6) * stripes, 1 - axis).astype(np.float32)
    return tinted(turned(rng, weave), colour(rng))


def plain(rng: Generator, size: Size) -> np.ndarray:
    """A black desk, or one of nearly the paper's own white, which is the hardest to tell a sheet from."""
    level = rng.uniform(0.02, 0.2) if rng.random() < 0.35 else rng.uniform(0.72, 1)
    grain = 1 + rng.uniform(0, 0.03) * clouds(rng, size, rng.uniform(0.6, 1.2))
    return tinted(grain, level * rng.normal(1, 0.015, 3))


def stone(rng: Generator, size: Size) -> np.ndarray:
    relief = photograph(rng, size, MATERIALS).mean(axis=2)
    return tinted(1 + (relief / relief.mean() - 1) * np.float32(rng.uniform(0.1, 1)), colour(rng))


def desk(rng: Generator, size: Size) -> np.ndarray:
    def surface() -> np.ndarray:
        return (plain, wood, fabric, stone, picture)[rng.choice(5, p=[0.34, 0.24, 0.17, 0.1, 0.15])](
            rng, size
        )

    image = surface()
    if rng.random() < 0.3:  # The desk ends.
        beyond = np.zeros(size[::-1], np.float32)
        beyond[: int(rng.uniform(0.05, 0.5) * size[1])] = 1
        image = blend(image, surface(), turned(rng, beyond))
    if rng.random() < 0.35:
        scatter(rng, image, int(rng.integers(1, 12)), 0.6)
    return np.clip(image, 0, 1)


def shadow(rng: Generator, size: Size) -> np.ndarray:
    """The share of a lamp's light that is stopped by a hand, a phone, a window frame or a wall."""
    kind, side = rng.random(), max(size)
    cover = np.zeros(size[::-1], np.float32)
    if kind < 0.35:
        cover[noise(rng, size, rng.uniform(0, 4), rng.uniform(1, 6)) > rng.uniform(-0.5, 0.7)] = 1
    elif kind < 0.6:
        for start, length in rng.random((rng.integers(1, 4), 2)) * side * (1, 0.5):
            (cover if rng.random() < 0.6 else cover.T)[int(start) : int(start + length)] = 1
    else:
        palm = rng.uniform(0.3, 0.7, 2) * side
        cv2.line(
            cover, palm.astype(int).tolist(), (side // 2, 2 * side), (1,), int(side * rng.uniform(0.08, 0.3))
        )
        for tip in palm + rng.normal(0, 0.13, (rng.integers(6), 2)) * side:
            cv2.line(cover, palm.astype(int).tolist(), tip.astype(int).tolist(), (1,), side // 25)
        if rng.random() < 0.6:
            phone = (palm.tolist(), (rng.uniform(0.12, 0.45, 2) * side).tolist(), rng.uniform(0, 180))
            cv2.fillConvexPoly(cover, cv2.boxPoints(phone).astype(np.int32), (1,))
    cover = turned(rng, 1 - cover if rng.random() < 0.2 else cover)
    softness = side * np.exp(rng.uniform(np.log(0.002), np.log(0.05)))
    near, far = (cv2.GaussianBlur(cover, (0, 0), softness * factor) for factor in (1, 2.5))
    return blend(near, far, np.clip(0.5 + 0.5 * noise(rng, size, 0), 0, 1))
