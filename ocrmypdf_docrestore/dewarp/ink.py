"""The print in a photo, freed from its light, at the scale at which lines are measured."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ocrmypdf_docrestore.dewarp.images import closed
from ocrmypdf_docrestore.dewarp.lines import GLYPH, MARK_LEVEL, runs_sideways
from ocrmypdf_docrestore.dewarp.warp import Warp, interpolate
from ocrmypdf_docrestore.imaging.resampling import as_grey, as_rgb, scaled_size, shrunk, size_of

PAGE_SIDES = (450, 1100)  # pixels; the least and most that a page's long side is drawn at
# The widest mark, as a share of the page, and the share of the paper's brightness that is mere shading.
STROKES = (0.008, 0.03)
BARS = (0.04, 0.3)
INK_PERCENTILE = 99.3  # even a sparse page has more ink than the remaining share
FAINTEST_INK = 0.15  # of the paper's brightness; below this, marks are the paper's own texture
DIMMEST_PAPER = 40  # of 255; dividing by less would turn the noise of a dark desk into ink
LIGHT_INK_EXCESS = 2.0  # times more light marks than dark ones make a page white-on-black
PAPER_SHADES = (0.62, 1.8)  # of the page's brightness; darker or lighter ground is taken for the desk
PAPER_TINT = 1.3  # ratio between channels, against the page's colour; more is taken for the desk
RIM = 0.012  # share of the page at each edge, which may show the desk


def marks_of(ink: np.ndarray) -> np.ndarray:
    """Left, top, width, height and area of each mark that could be a letter or a word."""
    stats = cv2.connectedComponentsWithStats((ink > MARK_LEVEL).astype(np.uint8))[2][1:]
    sides = np.sort(stats[:, 2:4], axis=1)
    return stats[
        (sides[:, 0] >= 3)
        & (sides[:, 1] < 8 * sides[:, 0])
        & (stats[:, 4] > 0.25 * sides.prod(axis=1))
        & (sides[:, 0] < len(ink) / 12)
    ]


def is_light_on_dark(page: np.ndarray) -> bool:
    grey = shrunk(page, 600)
    surround = cv2.medianBlur(grey, 15)
    lighter, darker = (
        np.square(cv2.subtract(*pair), dtype=np.float32) for pair in ((grey, surround), (surround, grey))
    )
    return bool(lighter.sum() > LIGHT_INK_EXCESS * darker.sum())


def _darkness(grey: np.ndarray, page_side: int) -> np.ndarray:
    """Strokes and bars, without the broader and fainter shading of crumpled paper."""

    def below_paper(width: float, shading: float) -> np.ndarray:
        paper = closed(grey, width * page_side)
        depth = cv2.divide(paper - grey, np.maximum(paper, DIMMEST_PAPER), scale=255)
        return cv2.subtract(depth, (255 * shading,))  # type: ignore[call-overload]

    return cv2.max(below_paper(*STROKES), below_paper(*BARS))


def _ground(photo: np.ndarray, page: Warp) -> np.ndarray:
    colour = cv2.blur(as_rgb(shrunk(photo, 256)), (5, 5)).astype(np.float32) + 16
    return colour / np.percentile(
        page.sample(colour, (16, 16), border=cv2.BORDER_REPLICATE), 60, axis=(0, 1)
    ).astype(np.float32)


@dataclass(frozen=True)
class Ink:
    darkness: np.ndarray  # bytes in the photo's frame; 0 is paper
    size: tuple[int, int]  # at which the page is drawn
    glyph: float  # a typical letter's height, as a share of the page's long side
    light_on_dark: bool
    ground: np.ndarray  # a small image of the colour behind the print, as a share of the page's paper
    sideways: bool = False

    @classmethod
    def of(cls, photo: np.ndarray, page: Warp, page_size: tuple[float, float]) -> Ink:
        """Measure the print of the page that a rough map finds; `page_size` is in the photo's pixels."""
        size = scaled_size(page_size, PAGE_SIDES[1])
        long_side = max(size_of(photo)) * max(size) / max(page_size)
        grey = as_grey(shrunk(photo, long_side))
        middle = page.window(0.1, 0.1, 0.9, 0.9)
        light_on_dark = is_light_on_dark(middle.sample(grey, scaled_size(size, 600)))
        if light_on_dark:
            grey = 255 - grey
        darkness = _darkness(grey, max(size))
        drawn = page.sample(darkness, size)
        rim = int(max(size) * 4 * RIM)
        inner = drawn[rim:-rim:2, rim:-rim:2] if min(size) > 4 * rim else drawn
        gain = 255 / max(float(np.percentile(inner, INK_PERCENTILE)), FAINTEST_INK * 255)
        marks = marks_of(cv2.convertScaleAbs(drawn, alpha=gain))
        glyph = float(np.percentile(marks[:, 2:4].min(axis=1), 65)) if len(marks) else GLYPH
        side = float(np.clip(max(size) * GLYPH / glyph, *PAGE_SIDES))
        darkness = shrunk(cv2.convertScaleAbs(darkness, alpha=gain), long_side * side / max(size))
        ink = cls(darkness, scaled_size(size, side), glyph / max(size), light_on_dark, _ground(photo, middle))
        return replace(ink, sideways=runs_sideways(ink.drawn(page)))

    def on_paper(self, points: np.ndarray) -> np.ndarray:
        """Whether the ground at each of a 2-D array of photo points could be the page's paper."""
        ground = interpolate(self.ground, points)
        low, high = ground.min(axis=2), ground.max(axis=2)
        return (low > PAPER_SHADES[0]) & (high < PAPER_SHADES[1]) & (high < PAPER_TINT * low)

    def drawn(self, page: Warp) -> np.ndarray:
        """The print as this map lays it out, transposed if need be so that its lines run across."""
        ink = page.sample(self.darkness, self.size)
        rim = round(max(self.size) * RIM)
        ink[:rim] = ink[-rim:] = ink[:, :rim] = ink[:, -rim:] = 0
        return cv2.transpose(ink) if self.sideways else ink
