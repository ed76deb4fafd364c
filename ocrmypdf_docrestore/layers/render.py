"""Draw a layering as a viewer would, from the very bytes that will be stored."""

import cv2
import numpy as np

from ocrmypdf_docrestore.layers import jpeg
from ocrmypdf_docrestore.layers.arrays import Shape, flat, luma, per_channel, reduce, shape_of, stretch
from ocrmypdf_docrestore.layers.model import Colour, Jpeg, Layering, Patches


def coverage_of(ink: np.ndarray, shape: Shape, factor: int) -> np.ndarray:
    """How much of each pixel a stencil covers, 0 to 255, on a source of `shape` reduced by `factor`."""
    return reduce(stretch(ink * np.uint8(255), shape), factor)


def render(layering: Layering, factor: int = 1, *, grey: bool = False) -> np.ndarray:
    """The page at the source's size reduced by `factor`, in its colours or in `grey`."""
    rows, columns = (-(-side // factor) for side in layering.shape)
    page = _sheet(layering.paper, (rows, columns), grey)
    _paste(page, layering.marks, factor, grey)
    for stencil in layering.stencils:
        cover = per_channel(coverage_of(stencil.ink, layering.shape, factor), page)
        ink = cv2.multiply(_sheet(layering.ink, (rows, columns), grey), cover, scale=1 / 255)
        page = cv2.add(cv2.multiply(page, cv2.bitwise_not(cover), scale=1 / 255), ink)
    _paste(page, layering.pictures, factor, grey)
    return page


def _sheet(layer: Colour | Jpeg, shape: Shape, grey: bool) -> np.ndarray:
    pixels = jpeg.decode(layer) if isinstance(layer, Jpeg) else flat(layer, (1, 1))
    pixels = luma(pixels) if grey else pixels
    return stretch(pixels, shape) if isinstance(layer, Jpeg) else flat(tuple(pixels.ravel()), shape)


def _paste(page: np.ndarray, patches: Patches | None, factor: int, grey: bool) -> None:
    if patches is None:
        return
    pixels = luma(jpeg.decode(patches.image)) if grey else jpeg.decode(patches.image)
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
