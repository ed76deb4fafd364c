"""Small image operations that the other modules of the package share."""

import cv2
import numpy as np

Shape = tuple[int, int]  # rows, columns
Box = tuple[int, int, int, int]  # left, top, right, bottom; right and bottom are outside


def luma(pixels: np.ndarray) -> np.ndarray:
    """The grey values of a grey or RGB image."""
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def shape_of(pixels: np.ndarray) -> Shape:
    return pixels.shape[0], pixels.shape[1]


def reduce(pixels: np.ndarray, factor: int) -> np.ndarray:
    """Means of squares of side `factor`. Squares that cross the edge repeat its pixels."""
    if factor == 1:
        return pixels
    below, beside = (-side % factor for side in shape_of(pixels))
    if below or beside:
        pixels = cv2.copyMakeBorder(pixels, 0, below, 0, beside, cv2.BORDER_REPLICATE)
    rows, columns = (side // factor for side in shape_of(pixels))
    return cv2.resize(pixels, (columns, rows), interpolation=cv2.INTER_AREA)


def lightest(pixels: np.ndarray, factor: int) -> np.ndarray:
    """`reduce` with each square's largest value in place of its mean."""
    grown = cv2.dilate(pixels, np.ones((factor, factor), np.uint8), anchor=(0, 0))
    return grown[::factor, ::factor].copy()


def touching(mask: np.ndarray, factor: int) -> np.ndarray:
    """`reduce` for a mask: 1 for each square in which anything is set."""
    return (lightest(mask, factor) > 0).view(np.uint8)


def enlarge(mask: np.ndarray, factor: int, shape: Shape) -> np.ndarray:
    """Undo `reduce` for a mask: each element becomes a square, and the result is cut to `shape`."""
    return mask.repeat(factor, axis=1)[:, : shape[1]].repeat(factor, axis=0)[: shape[0]]


def stretch(pixels: np.ndarray, shape: Shape) -> np.ndarray:
    """Resample to `shape` as a viewer does: by area when shrinking, else linearly."""
    if shape_of(pixels) == shape:
        return pixels
    method = cv2.INTER_AREA if shape[0] < pixels.shape[0] else cv2.INTER_LINEAR
    return cv2.resize(pixels, shape[::-1], interpolation=method)


def square(radius: float) -> np.ndarray:
    """A structuring element that reaches `radius` pixels, and at least one, each way."""
    side = 2 * max(1, round(radius)) + 1
    return np.ones((side, side), np.uint8)


def blur(pixels: np.ndarray, sigma: float) -> np.ndarray:
    side = 2 * max(1, round(2 * sigma)) + 1
    return cv2.GaussianBlur(pixels, (side, side), sigma)


def flat(colour: tuple[int, ...], shape: Shape) -> np.ndarray:
    """An image of one grey or RGB colour."""
    row = np.tile(np.array(colour, np.uint8), (1, shape[1], 1))
    pixels = row.repeat(shape[0], axis=0)
    return pixels[..., 0] if len(colour) == 1 else pixels


def per_channel(plane: np.ndarray, like: np.ndarray) -> np.ndarray:
    """`plane`, once for each channel of `like`."""
    return plane if like.ndim == 2 else cv2.merge([plane] * like.shape[2])


def median_colour(samples: np.ndarray) -> tuple[int, ...]:
    """The median of each channel of N or N×3 samples."""
    return tuple(int(value) for value in np.atleast_1d(np.median(samples, axis=0)))


def seeded(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The connected parts of a 0/1 `mask` that hold a seed."""
    count, labels = cv2.connectedComponents(mask, connectivity=8)
    where = np.flatnonzero(mask.view(bool))
    owners: np.ndarray = labels.ravel()[where]
    kept = np.zeros(count, np.uint8)
    kept[owners[seeds.ravel()[where] > 0]] = 1
    result = np.zeros(mask.shape, np.uint8)
    result.ravel()[where] = kept[owners]
    return result


def fill_in(pixels: np.ndarray, known: np.ndarray, factor: int = 1) -> np.ndarray:
    """Reduce by `factor` using only `known` (0/1) pixels; squares with none take their surroundings."""
    weight = reduce(known * np.uint8(255), factor).astype(np.float32) / 255
    total = reduce(cv2.copyTo(pixels, known).astype(np.float32), factor)
    return np.clip(_spread(total, weight) + 0.5, 0, 255).astype(np.uint8)


def _spread(total: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """`total / weight`, leaning on the same ratio at half the resolution where the weight is small."""
    if weight.size == 1:
        return total / max(float(weight[0, 0]), 1e-9)
    coarse = stretch(_spread(reduce(total, 2), reduce(weight, 2)), shape_of(weight))
    lacking = np.maximum(0.05 - weight, 0) * (weight == 0) + np.float32(1e-9)
    return (total + coarse * per_channel(lacking, total)) / per_channel(weight + lacking, total)
