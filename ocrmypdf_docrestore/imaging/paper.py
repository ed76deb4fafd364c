"""Estimate what lies under the marks of a page, and how rough it is."""

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.resampling import (
    blur,
    enlarge,
    per_channel,
    reduce,
    shape_of,
    square,
    stretch,
)

_NINTH_DECILE = 1.645
"""Nine tenths of a normal variable's values lie within this many standard deviations of zero."""
_TEXTURE, _SMOOTH_SPOT, _TEXTURED_AREA = 0.008, 0.022, 0.12
"""Inches: the blur that removes a texture, the side of a spot without one, and that of an area full of it."""
_MEAN_TO_DEVIATION = 1.6
"""The smoothest spot of such an area has a mean absolute detail of about the standard deviation over this."""
_TRUSTED_WEIGHT = 0.05
"""A square with nothing known counts its surroundings as this share of a known square."""


def closed(image: np.ndarray, radius: float) -> np.ndarray:
    """Fill in every dark mark that is thinner than a square reaching `radius` pixels each way."""
    return cv2.morphologyEx(image, cv2.MORPH_CLOSE, square(radius))


def grain(detail: np.ndarray) -> float:
    """Return the standard deviation of noise around zero, unmoved by marks in under a tenth of the samples.

    The median would do for normal noise, but it is zero on paper that a scanner has mostly clipped to white.
    """
    return float(np.percentile(np.abs(detail), 90)) / _NINTH_DECILE if detail.size else 0.0


def local_grain(grey: np.ndarray, dpi: float) -> np.ndarray:
    """Return for each pixel the standard deviation of the fine texture that fills its surroundings.

    That is the dots of a printed tint, or the mottle of a scanner's lid. Print and writing leave smooth paper
    between their lines, and so do not count.
    """
    detail = cv2.absdiff(grey, blur(grey, _TEXTURE * dpi))
    side = max(round(_SMOOTH_SPOT * dpi), 2)
    spots = reduce(detail.astype(np.float32), side)
    filled = cv2.morphologyEx(spots, cv2.MORPH_OPEN, square(_TEXTURED_AREA / 2 * dpi / side))
    return enlarge(cv2.dilate(filled, square(1)) * np.float32(_MEAN_TO_DEVIATION), side, shape_of(grey))


def fill_in(image: np.ndarray, known: np.ndarray, factor: int = 1) -> np.ndarray:
    """Reduce a uint8 image by `factor`, using only the pixels where the mask `known` is 1.

    A square in which nothing is known is interpolated from ever coarser averages around it.
    """
    weight = reduce(known * np.uint8(255), factor).astype(np.float32) / 255
    total = reduce(cv2.copyTo(image, known).astype(np.float32), factor)
    return np.clip(_spread(total, weight) + 0.5, 0, 255).astype(np.uint8)


def _spread(total: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Return `total / weight`, or the same ratio at half the resolution where the weight is zero."""
    if weight.size == 1:
        return total / max(float(weight[0, 0]), 1e-9)
    coarse = stretch(_spread(reduce(total, 2), reduce(weight, 2)), shape_of(weight))
    lacking = np.maximum(_TRUSTED_WEIGHT - weight, 0) * (weight == 0) + np.float32(1e-9)
    return (total + coarse * per_channel(lacking, total)) / per_channel(weight + lacking, total)
