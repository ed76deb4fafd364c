"""Small operations on colours and masks that the other modules of the package share."""

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.resampling import Shape


def flat(colour: tuple[int, ...], shape: Shape) -> np.ndarray:
    """Return an image of one grey or RGB colour."""
    row = np.tile(np.array(colour, np.uint8), (1, shape[1], 1))
    pixels = row.repeat(shape[0], axis=0)
    return pixels[..., 0] if len(colour) == 1 else pixels


def median_colour(samples: np.ndarray) -> tuple[int, ...]:
    """Return the median of each channel of N or N×3 samples."""
    return tuple(int(value) for value in np.atleast_1d(np.median(samples, axis=0)))


def seeded(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """Return the connected parts of a 0/1 `mask` that hold a seed."""
    count, labels = cv2.connectedComponents(mask, connectivity=8)
    where = np.flatnonzero(mask.view(bool))
    owners: np.ndarray = labels.ravel()[where]
    kept = np.zeros(count, np.uint8)
    kept[owners[seeds.ravel()[where] > 0]] = 1
    result = np.zeros(mask.shape, np.uint8)
    result.ravel()[where] = kept[owners]
    return result
