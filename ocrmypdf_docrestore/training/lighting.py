"""Light, shadows, fingers, and what a phone camera does to a scene."""

import cv2
import numpy as np
from numpy.random import Generator

from ocrmypdf_docrestore.training import textures

REFERENCE_SIDE = 440  # pixels; lengths below are for a photo this long, and scale with it


def _blurred(image: np.ndarray, radius: float) -> np.ndarray:
    side = 2 * round(radius * max(image.shape) / REFERENCE_SIDE) + 1
    return cv2.blur(cv2.blur(image, (side, side)), (side, side))


def _lamp(rng: Generator, normals: np.ndarray) -> np.ndarray:
    bearing, zenith = rng.uniform(0, 7), rng.uniform(0.3, 1.35)
    lamp = np.array([np.cos(bearing) * np.sin(zenith), np.sin(bearing) * np.sin(zenith), np.cos(zenith)])
    direct = rng.uniform(0.3, 0.92)
    light = (
        (1 - direct) * (0.5 + normals[..., 2] / 2) + direct * np.maximum(normals @ lamp, 0) + 0.02
    ) ** 0.65
    return light / np.percentile(light[::4, ::4], 75)


def surface_shading(rng: Generator, mesh: np.ndarray) -> np.ndarray:
    """The RGB light on each mesh point from a lamp or two and the room; about 1 on level paper."""
    normals = np.cross(np.gradient(mesh, axis=1), np.gradient(mesh, axis=0))
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    second = rng.random(3) * rng.choice([0.1, 0.3, 0.9])
    light = _lamp(rng, normals)[..., None] * (1 - second) + _lamp(rng, normals)[..., None] * second
    hollows = np.minimum(mesh[..., 2:] - cv2.blur(mesh[..., 2], (13, 13))[..., None], 0)
    return (np.minimum(light, 1.25) * np.exp(hollows * rng.uniform(0, 12))).astype(np.float32)


def drop_shadow(rng: Generator, cover: np.ndarray) -> np.ndarray:
    """The light left on the desk beside a sheet, which lifts off it here and there."""
    height, width = cover.shape
    move = np.column_stack([np.eye(2), rng.normal(0, 0.008 * max(cover.shape), 2)])
    shadow = _blurred(cv2.warpAffine(cover, move, (width, height)), rng.uniform(1, 5))
    depth = np.clip(rng.uniform(0.05, 0.55) + 0.18 * textures.noise(rng, (width, height), 3), 0.02, 0.8)
    return 1 - depth * shadow


def room_light(rng: Generator, size: textures.Size) -> np.ndarray:
    """An RGB factor for the whole scene: falling off, and perhaps crossed by a hand's or phone's shadow."""
    small = (size[0] // 2, size[1] // 2)
    level = np.exp(rng.uniform(0.01, 0.14) * textures.noise(rng, small, 1) - 0.05)
    light = cv2.merge([level] * 3)
    if rng.random() < 0.25:  # a coloured lamp to one side
        reach = np.clip(0.6 + rng.uniform(0.1, 0.4) * textures.noise(rng, small, 0), 0, 1)
        light *= 1 - textures.tinted(
            reach, rng.permutation([-0.15, rng.uniform(-0.1, 0.8), rng.uniform(0.2, 1)])
        )
    if rng.random() < 0.42:
        shape = textures.noise(rng, small, rng.uniform(0, 4), rng.uniform(1, 6)) > rng.uniform(-0.5, 0.7)
        shadow = _blurred(textures.turned(rng, shape.astype(np.float32)), rng.uniform(1.5, 5) ** 1.8)
        skylight = 1 - rng.uniform(-0.05, 0.2) * np.array([0, 0.5, 1])
        light *= 1 - textures.tinted(shadow, rng.uniform(0.15, 0.78) * skylight)
    return cv2.resize(light, size)


def add_fingers(rng: Generator, scene: np.ndarray, tip: np.ndarray, middle: np.ndarray) -> np.ndarray:
    """A thumb or a few fingers that hold the sheet at `tip`; points are in pixels."""
    cover = np.zeros(scene.shape[:2], np.float32)
    thickness = max(scene.shape) * rng.uniform(0.035, 0.075)
    outward = (tip - middle) / np.linalg.norm(tip - middle) + rng.normal(0, 0.3, 2)
    for finger in range(rng.choice([1, 1, 2, 3])):
        start = tip + thickness * (finger * outward[::-1] * (1, -1) - outward * rng.uniform(0, 1.3))
        for near, girth in ((0, 1), (3, 2.4)):
            ends = [(start + outward * thickness * reach).astype(int).tolist() for reach in (near, 12)]
            cv2.line(cover, ends[0], ends[1], (1.0,), int(thickness * girth))
    skin = textures.tinted(0.4 + 0.6 * _blurred(cover, 6), rng.uniform(0.35, 0.9) * np.array([1, 0.7, 0.58]))
    return textures.blend(scene, skin, _blurred(cover, 0.6))


def expose(rng: Generator, scene: np.ndarray) -> np.ndarray:
    """Lens blur, sensor noise and JPEG; float RGB in, bytes out."""
    scene = cv2.GaussianBlur(scene, (0, 0), rng.uniform(0.3, 0.7))
    grain = rng.standard_normal(scene.shape[:2], np.float32) * rng.uniform(0, 0.012)
    photo = cv2.convertScaleAbs(scene + cv2.merge([grain] * 3), alpha=245)
    _, stream = cv2.imencode(".jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(75, 99))])
    return np.asarray(cv2.imdecode(stream, cv2.IMREAD_COLOR))
