"""Draw a layering as a viewer would, from the very bytes that will be stored."""

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.resampling import Shape, as_grey, per_channel, reduce, shape_of, stretch
from ocrmypdf_docrestore.layers import jpeg
from ocrmypdf_docrestore.layers.arrays import flat
from ocrmypdf_docrestore.layers.model import Colour, Jpeg, Layering, Patches


def coverage_of(ink: np.ndarray, shape: Shape, factor: int) -> np.ndarray:
    """Return how much of each pixel a stencil covers, 0 to 255, on `shape` reduced by `factor`."""
    return reduce(stretch(ink * np.uint8(255), shape), factor)


def render(layering: Layering, factor: int = 1) -> np.ndarray:
    """Draw the page at the source's size reduced by `factor`."""
    rows, columns = (-(-side // factor) for side in layering.shape)
    page = _sheet(layering.paper, (rows, columns), grey=False)
    _paste(page, layering.marks, factor, grey=False)
    for stencil in layering.stencils:
        ink = _sheet(layering.ink, (rows, columns), grey=False)
        page = _blend(page, ink, coverage_of(stencil.ink, layering.shape, factor))
    _paste(page, layering.pictures, factor, grey=False)
    return page


def render_for_reading(layering: Layering) -> np.ndarray:
    """Draw the page in grey at its stencil's size, where nothing smooths the stencil's mistakes away."""
    shape = layering.sharpest_shape
    under = _sheet(layering.paper, layering.shape, grey=True)
    _paste(under, layering.marks, 1, grey=True)
    _paste(under, layering.pictures, 1, grey=True)
    uncovered = np.ones(layering.shape, np.uint8)
    for left, top, right, bottom in layering.pictures.windows if layering.pictures else ():
        uncovered[top:bottom, left:right] = 0
    page, ink = stretch(under, shape), _sheet(layering.ink, shape, grey=True)
    for stencil in layering.stencils:
        cv2.copyTo(ink, stencil.ink & stretch(uncovered, shape), page)
    return page


def _blend(under: np.ndarray, over: np.ndarray, cover: np.ndarray) -> np.ndarray:
    cover = per_channel(cover, under)
    return cv2.add(cv2.multiply(under, ~cover, scale=1 / 255), cv2.multiply(over, cover, scale=1 / 255))


def _sheet(layer: Colour | Jpeg, shape: Shape, grey: bool) -> np.ndarray:
    pixels = jpeg.decode(layer) if isinstance(layer, Jpeg) else flat(layer, (1, 1))
    pixels = as_grey(pixels) if grey else pixels
    return stretch(pixels, shape) if isinstance(layer, Jpeg) else flat(tuple(pixels.ravel()), shape)


def _paste(page: np.ndarray, patches: Patches | None, factor: int, grey: bool) -> None:
    if patches is None:
        return
    pixels = as_grey(jpeg.decode(patches.image)) if grey else jpeg.decode(patches.image)
    x, y, right, bottom = patches.box
    scale = (right - x) // pixels.shape[1]
    if factor % scale == 0:
        pixels = reduce(pixels, factor // scale)
    else:
        pixels = stretch(pixels, (-((y - bottom) // factor), -((x - right) // factor)))
    under = page[y // factor :, x // factor :]
    rows, columns = np.minimum(shape_of(under), shape_of(pixels))
    for left, top, right, bottom in patches.windows:
        down = slice((top - y) // factor, min((bottom - y) // factor, rows))
        across = slice((left - x) // factor, min((right - x) // factor, columns))
        under[down, across] = pixels[down, across]
