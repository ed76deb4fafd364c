"""Tell the colour of the lamp, which goes, from that of the paper, which stays.

Sun, sky and bulbs colour white paper along one line, from blue to orange. A hue off that line is the lamp's
only if the things around the page have it too, or if parts of the page lack it.
"""

import cv2
import numpy as np

from ocrmypdf_docrestore.dewarp.warp import Warp
from ocrmypdf_docrestore.imaging.resampling import as_rgb, outline, shrunk, size_of

WEAK_CHANNEL = 0.55  # of the strongest; under a coloured lamp, weaker channels are mostly noise
MOST_WARMTH = 0.42  # between red and blue, either way, that a camera leaves of daylight or a bulb
MOST_TINT = 0.08  # between green and their mean, likewise
SURROUND_SIDE = 128  # pixels
DARKEST = 30  # of 255; what is darker shows no hue
SAME_HUE, SHARED = 0.5, 0.4  # A lamp gives its hue, within this share of it, to so much of the desk.
EVEN = 0.75  # Stock gives its hue to this share of the page.


def paper_colour(blank: np.ndarray) -> np.ndarray:
    """Return the strength of each channel in the lighter half of a page without its text, at most 1."""
    samples = blank[::8, ::8].reshape(-1, 3) + 1.0
    samples = samples[samples.max(axis=1) >= np.median(samples.max(axis=1))]
    return np.median(samples / samples.max(axis=1, keepdims=True), axis=0)


def white_balance(blank: np.ndarray) -> np.ndarray:
    """Return the matrix that makes the paper grey. Channels that the lamp hardly lit follow the others."""
    strength = paper_colour(blank)
    trust = np.minimum(strength / strength.max() / WEAK_CHANNEL, 1) ** 2
    balance = (np.diag(trust) + np.outer(1 - trust, trust / trust.sum())) / strength
    return balance * min(1, 255 / (blank[::4, ::4].reshape(-1, 3) @ balance.T).max(initial=1))


def stock_colour(blank: np.ndarray, photo: np.ndarray, warp: Warp) -> np.ndarray:
    """Return the paper's own colour as `paper_colour` does. `warp` makes the page `blank` of the photo."""
    red, green, blue = colour = paper_colour(blank)
    if abs(red - blue) < MOST_WARMTH and abs(green - (red + blue) / 2) < MOST_TINT:
        return np.ones(3)
    small = as_rgb(shrunk(photo, SURROUND_SIDE))
    is_desk = np.ones(small.shape[:2], np.uint8)
    cv2.fillPoly(is_desk, [(outline(warp.grid(17)) * size_of(small)).round().astype(np.int32)], (0,))
    is_own = _share_with(colour, blank[::8, ::8]) > EVEN and _share_with(colour, small[is_desk > 0]) <= SHARED
    return colour / colour.max() if is_own else np.ones(3)


def _share_with(colour: np.ndarray, pixels: np.ndarray) -> float:
    """Return the share of the pixels that have about this hue, among those that are light enough to tell."""
    hue, lit = _hues(colour), pixels[pixels.max(axis=-1) > DARKEST]
    is_same = np.linalg.norm(_hues(lit) - hue, axis=1) < SAME_HUE * np.linalg.norm(hue)
    return float(is_same.sum() / max(len(lit), 1))


def _hues(colours: np.ndarray) -> np.ndarray:
    """Return logarithms that add up to 0. A channel that is nearly dark counts as dark."""
    logs = np.log(np.maximum(colours, 0.2 * colours.max(axis=-1, keepdims=True)))
    return logs - logs.mean(axis=-1, keepdims=True)
