"""Change the size or the channels of an image, and smooth it.

An image is an array of rows × columns for grey, or rows × columns × 3 for RGB. A *shape* is (rows, columns),
as in NumPy. A *size* is (width, height), as in OpenCV.
"""

import cv2
import numpy as np

Shape = tuple[int, int]


def shape_of(image: np.ndarray) -> Shape:
    return image.shape[0], image.shape[1]


def size_of(image: np.ndarray) -> tuple[int, int]:
    return image.shape[1], image.shape[0]


def as_grey(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def as_rgb(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)


def per_channel(plane: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Repeat `plane` once for each channel of `like`."""
    return plane if like.ndim == 2 else cv2.merge([plane] * like.shape[2])


def scaled_size(size: tuple[float, float], long_side: float) -> tuple[int, int]:
    """Return the size of the same proportions whose longer side is `long_side`."""
    width, height = (max(round(side * long_side / max(size)), 1) for side in size)
    return width, height


def shrunk(image: np.ndarray, long_side: float) -> np.ndarray:
    """Return the image with no side longer than `long_side`."""
    return resized(image, scaled_size(size_of(image), min(long_side, max(size_of(image)))))


def resized(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resample to `size` by halving and then interpolating, which is far faster than averaging areas."""
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return image if size == size_of(image) else cv2.resize(image, size)


def stretch(image: np.ndarray, shape: Shape) -> np.ndarray:
    """Resample to `shape` as a viewer does: by averaging areas when shrinking, and otherwise linearly."""
    if shape_of(image) == shape:
        return image
    method = cv2.INTER_AREA if shape[0] < image.shape[0] else cv2.INTER_LINEAR
    return cv2.resize(image, shape[::-1], interpolation=method)


def reduce(image: np.ndarray, factor: int) -> np.ndarray:
    """Return the mean of each square of side `factor`. Squares that cross the edge repeat its pixels."""
    if factor == 1:
        return image
    below, beside = (-side % factor for side in shape_of(image))
    if below or beside:
        image = cv2.copyMakeBorder(image, 0, below, 0, beside, cv2.BORDER_REPLICATE)
    rows, columns = (side // factor for side in shape_of(image))
    return cv2.resize(image, (columns, rows), interpolation=cv2.INTER_AREA)


def lightest(image: np.ndarray, factor: int) -> np.ndarray:
    """Return the largest value of each square of side `factor`."""
    grown = cv2.dilate(image, np.ones((factor, factor), np.uint8), anchor=(0, 0))
    return grown[::factor, ::factor].copy()


def touching(mask: np.ndarray, factor: int) -> np.ndarray:
    """Return 1 for each square of side `factor` in which anything is set."""
    return (lightest(mask, factor) > 0).view(np.uint8)


def enlarge(mask: np.ndarray, factor: int, shape: Shape) -> np.ndarray:
    """Turn each element into a square of side `factor`, and cut the result to `shape`."""
    return mask.repeat(factor, axis=1)[:, : shape[1]].repeat(factor, axis=0)[: shape[0]]


def square(radius: float) -> np.ndarray:
    """Return a structuring element that reaches `radius` pixels, and at least one, each way."""
    side = 2 * max(1, round(radius)) + 1
    return np.ones((side, side), np.uint8)


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    """Smooth with a Gaussian that is cut off at two standard deviations."""
    side = 2 * max(1, round(2 * sigma)) + 1
    return cv2.GaussianBlur(image, (side, side), sigma)


def dense_map(grid: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Interpolate a lattice of values, whose corners are an image's outer corners, at each pixel's centre."""

    def between(values: np.ndarray, count: int) -> np.ndarray:
        places = (np.arange(count, dtype=np.float32) + 0.5) * np.float32((len(values) - 1) / count)
        first = places.astype(int)
        result = np.diff(values, axis=0)[first]
        result *= (places % 1)[:, None, None]
        result += values[first]
        return result

    across = between(grid.astype(np.float32).swapaxes(0, 1), size[0])
    return between(np.ascontiguousarray(across.swapaxes(0, 1)), size[1])


def sampled(
    photo: np.ndarray, grid: np.ndarray, size: tuple[int, int], method: int = cv2.INTER_LINEAR
) -> np.ndarray:
    """Draw the page of `size` whose backward map is `grid`: (x, y) in the photo's unit square.

    Beyond the photo, the pixels of its border repeat.
    """
    places = dense_map(grid * size_of(photo) - 0.5, size)
    return cv2.remap(photo, places, None, method, borderMode=cv2.BORDER_REPLICATE)


def outline(grid: np.ndarray) -> np.ndarray:
    """Return the points along the border of a lattice, in order, as a polygon."""
    return np.nan_to_num(np.concatenate([grid[0], grid[:, -1], grid[-1, ::-1], grid[::-1, 0]]))
