"""Estimate what lies under the marks of a page, and how rough it is."""

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.resampling import per_channel, reduce, shape_of, square, stretch

_NINTH_DECILE = 1.645
"""Nine tenths of a normal variable's values lie within this many standard deviations of zero."""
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
