"""Draw a layering as a viewer would, from the very bytes that will be stored."""

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.resampling import Shape, as_grey, per_channel, reduce, shape_of, stretch
from ocrmypdf_docrestore.layers import jpeg
from ocrmypdf_docrestore.layers.arrays import flat
from ocrmypdf_docrestore.layers.model import Colour, Layering, Patches, Raster


def coverage_of(ink: np.ndarray, shape: Shape, factor: int) -> np.ndarray:
    """Return how much of each pixel a stencil covers, 0 to 255, on `shape` reduced by `factor`."""
    return reduce(stretch(ink * np.uint8(255), shape), factor)


def render(layering: Layering) -> np.ndarray:
    """Draw the page at the source's size."""
    page = _background(layering)
    for stencil in layering.all_stencils:
        cover = per_channel(coverage_of(stencil.ink, layering.shape, 1), page)
        ink = cv2.multiply(painted(stencil.paint, layering.shape), cover, scale=1 / 255)
        page = cv2.add(cv2.multiply(page, ~cover, scale=1 / 255), ink)
    for patches in layering.patches:
        _paste(page, patches)
    return page


def render_for_reading(layering: Layering) -> np.ndarray:
    """Draw the page in grey at its stencil's size, where nothing smooths the stencil's mistakes away."""
    shape, under = layering.sharpest_shape, _background(layering)
    uncovered = np.ones(layering.shape, np.uint8)
    for patches in layering.patches:
        _paste(under, patches)
        for left, top, right, bottom in patches.windows:
            uncovered[top:bottom, left:right] = 0
    page = stretch(as_grey(under), shape)
    for stencil in layering.all_stencils:
        shown = stretch(stencil.ink, shape) & stretch(uncovered, shape)
        cv2.copyTo(as_grey(painted(stencil.paint, shape)), shown, page)
    return page


def painted(paint: Colour | Raster, shape: Shape) -> np.ndarray:
    """Return an image of `shape` that is covered with a colour, or with an image stretched over it."""
    return stretch(jpeg.decode(paint), shape) if isinstance(paint, Raster) else flat(paint, shape)


def _background(layering: Layering) -> np.ndarray:
    page = painted(layering.paper, layering.shape)
    if layering.marks:
        _paste(page, layering.marks)
    return page


def _paste(page: np.ndarray, patches: Patches) -> None:
    x, y, right, bottom = patches.box
    pixels, under = painted(patches.image, (bottom - y, right - x)), page[y:, x:]
    rows, columns = np.minimum(shape_of(under), shape_of(pixels))
    for left, top, right, bottom in patches.windows:
        area = np.s_[top - y : min(bottom - y, rows), left - x : min(right - x, columns)]
        under[area] = pixels[area]
