"""Correct the network's shading where it leaves a ramp, since print changes in steps and light in ramps.

A median takes the steps out of an image's slopes, however pale they are. Poisson's equation adds up the rest.
The images are small, in RGB, and hold logarithms.
"""

import numpy as np
from scipy import fft, ndimage

from ocrmypdf_docrestore.imaging.resampling import blur, reduce, resized, size_of

CELL = 4  # pixels
HUE_WINDOW, TONE_WINDOW = 9, 7  # cells; a change over half of these is a ramp
PAPER_DEPTH = 0.25  # log brightness; what is darker than the usual paper by more is a panel or a picture
WAVERING = 0.0013  # log brightness for each cell; the network's answer has such slopes on any paper


def hue_of_light(rest: np.ndarray, on_paper: np.ndarray) -> np.ndarray:
    """Return the part of the paper's hue that changes without an edge, as where two lamps mix.

    The network sees only how bright the light is. `rest` is the blank page without that.
    """
    level = rest.mean(axis=2)
    usable = _cells_of(on_paper & (level > np.median(level[on_paper]) - PAPER_DEPTH))
    hue = reduce(rest - level[..., None], CELL)
    ramps = [ndimage.median_filter(_slopes(hue, axis) * usable, HUE_WINDOW, axes=axis) for axis in (0, 1)]
    return resized(blur(_integrated(ramps), 1.5), size_of(rest))


def added_ramps(blank: np.ndarray, shading: np.ndarray, on_paper: np.ndarray) -> np.ndarray:
    """Return the grey ramps that the `blank` page lacks, and would have without this shading.

    Evening the light may only take ramps away. The network adds one inside a large tint, whose edge it knows
    for print, but whose middle it takes for paper.
    """
    seen, evened = (reduce(one.mean(axis=2), CELL)[..., None] for one in (blank, blank - shading))
    ramps = []
    for axis in 0, 1:
        had, left = (
            ndimage.median_filter(_slopes(one, axis), TONE_WINDOW, axes=(0, 1)) for one in (seen, evened)
        )
        added = left - left.clip(np.minimum(had, 0), np.maximum(had, 0))
        ramps.append(added * (np.abs(added) > WAVERING) * _cells_of(on_paper))
    return resized(blur(_integrated(ramps), 1), size_of(blank))


def _cells_of(mask: np.ndarray) -> np.ndarray:
    return reduce(mask.astype(np.float32), CELL)[..., None] > 0.9


def _slopes(image: np.ndarray, axis: int) -> np.ndarray:
    return np.diff(image, axis=axis, append=image.take([-1], axis))


def _integrated(slopes: list[np.ndarray]) -> np.ndarray:
    """Return the image whose slopes down and across are nearest to these."""
    sources, spectrum = np.zeros_like(slopes[0]), np.zeros((*slopes[0].shape[:2], 1))
    for axis, slope in enumerate(slopes):
        count = slope.shape[axis]
        sources += np.diff(slope.take(range(count - 1), axis), axis=axis, prepend=0, append=0)
        spectrum += np.expand_dims(2 * np.cos(np.pi * np.arange(count) / count) - 2, (1 - axis, 2))
    spectrum[0, 0] = np.inf
    return fft.idctn(fft.dctn(sources, axes=(0, 1)) / spectrum, axes=(0, 1)).astype(np.float32)
