"""Even the light on a flat page, by dividing it by the shading that a network sees.

The network tells shade from print on a small view. A guided filter (He et al., 2010) then gives its answer
the sharp edges that shadows and creases have on the page.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from ocrmypdf_docrestore.dewarp.hues import stock_colour, white_balance
from ocrmypdf_docrestore.dewarp.images import box, closed
from ocrmypdf_docrestore.dewarp.model import ask
from ocrmypdf_docrestore.dewarp.ramps import added_ramps, hue_of_light
from ocrmypdf_docrestore.dewarp.views import LIGHT_SIDE, VIEW_MARGIN, view_of, with_margin
from ocrmypdf_docrestore.dewarp.warp import CORNERS, Warp
from ocrmypdf_docrestore.imaging.resampling import (
    as_grey,
    as_rgb,
    blur,
    per_channel,
    reduce,
    resized,
    shrunk,
    size_of,
)

SURVEY_SIDE = 640  # pixels; the light is worked out at this size, which still follows a crease
STROKE = 1.6  # letter heights; marks thinner than this are text
STROKE_LIMITS = (9, 31)  # pixels of the survey
SECOND_LOOK = 0.03  # share of the view; the network sees more shade then, and it is blurred to spare tints
GUIDE_WINDOW = 13  # pixels of the survey, in which the shading is a linear function of the blank page
GUIDE_NOISE = 0.004  # log brightness; the blank page's smaller changes are grain
RELIEF = 2.0  # Among shadows and creases, what is left is shade too, up to this many times their depth.
RIPPLE = 0.02  # log brightness; the network's answer wavers by this much on smooth paper, which is no crease
FOLD = 0.05  # share of the page; the depth of shadows and creases is measured against this much around them
BROAD = 0.12  # share of the page; shading as smooth as this holds neither a mark nor a picture
DARKEST = 8  # of 255; added before a logarithm is taken, since less is only noise
WHITE = 252  # The paper is brought to this level, which leaves room for its grain.
SHARPENING = 0.6  # share of the fine detail that is added again, to undo the lens and the resampling
SHARPENING_RADIUS = 0.12  # letter heights
RADIUS_LIMITS = (1, 3)  # pixels
NOISE_WINDOW = 0.03  # share of the page; somewhere within this there is bare paper, which shows the noise
NOISE_DEVIATIONS = (1.2, 2.2)  # Detail of so many times the quietest nearby is all noise, and all print.
MOST_NOISE = 12  # quarters of a level; what has more detail all over is a picture or dense print
KNEE = 0.95  # of its ground; a lighter tone is grain or the faintest of marks, and is darkened least
INK_LEVEL = 0.8  # of its ground; darker pixels are ink
STROKE_TONE = 0.25  # of its ground; the middle of a typical stroke is darkened to this
GAMMA_LIMITS = (1.7, 3.5)  # less lets smoothing fade faint marks, and more turns creases into ink
DARK_FACTOR = 0.7  # Ink that is dark enough already keeps this share of its light, so print shows under it.
PICTURE_LEVELS = (150, 210)  # Near a ground this dark, strokes are darkened not at all, and fully.

_WITHOUT_MARGIN = Warp.onto((CORNERS + VIEW_MARGIN) / (1 + 2 * VIEW_MARGIN))


@dataclass(frozen=True)
class Light:
    """The light on one page. Its images are small, in RGB, and hold logarithms."""

    page: np.ndarray  # without the colours of the lamp and the paper
    shading: np.ndarray  # what the network takes for the light
    blank: np.ndarray  # the page with its text filled in
    on_paper: np.ndarray  # a mask
    glyph: float  # a letter's height as a share of the page's long side
    stock: np.ndarray  # the paper's own colour, as a factor for each channel

    @classmethod
    def on(cls, photo: np.ndarray, warp: Warp, page: np.ndarray, glyph: float) -> Light:
        """Look at the `page` that `warp` makes of the photo."""
        stroke = float(np.clip(STROKE * glyph * SURVEY_SIDE, *STROKE_LIMITS))
        small = cv2.GaussianBlur(as_rgb(shrunk(page, SURVEY_SIDE)), (3, 3), 0)
        view, bare = view_of(photo, with_margin(warp), LIGHT_SIDE), closed(small, stroke)
        balance, stock = white_balance(bare), stock_colour(bare, photo, warp)
        total, paper = _light_in(cv2.transform(view[..., :3], balance), view[..., 3])
        shading, paper = (_WITHOUT_MARGIN.sample(one, size_of(small)) for one in (total, paper))
        blank = closed(cv2.transform(small, balance), stroke)
        shading, blank = (cv2.log(one + np.float32(DARKEST)) for one in (255 * shading, blank))
        page = cv2.transform(page, balance) if page.ndim == 3 else page
        on_paper = paper >= min(0.5, np.median(paper))
        return cls(page, shading + hue_of_light(blank - shading, on_paper), blank, on_paper, glyph, stock)

    def broad(self) -> np.ndarray:
        """Divide out only the gentle changes of the light, which leaves every edge as it is."""
        reach = BROAD * SURVEY_SIDE
        shading = self._levelled(_smooth(self.shading, reach))
        # White print on a panel shows that the light there is stronger than the panel suggests.
        excess = cv2.dilate(blur((self.blank - shading).clip(0) * self.on_paper[..., None], 3), box(reach))
        return self._on_stock(self._divided(shading + _smooth(excess, reach / 2))[0])

    def even(self) -> np.ndarray:
        """Divide out all of the light, and make the ink crisp."""
        shading = self.shading + added_ramps(self.blank, self.shading, self.on_paper)[..., None]
        shading = self._levelled(_guided(shading, self.blank))
        depth = as_grey(cv2.absdiff(shading, _smooth(shading, FOLD * SURVEY_SIDE)))
        depth = _smooth(cv2.dilate(depth, box(GUIDE_WINDOW)), GUIDE_WINDOW)
        doubt = RELIEF * (depth - RIPPLE).clip(0)[..., None]
        even, ground = self._divided(shading + np.clip(self.blank - shading, -doubt, doubt))
        radius = float(np.clip(SHARPENING_RADIUS * self.glyph * max(even.shape), *RADIUS_LIMITS))
        return self._on_stock(_darkened(_crisp(even, radius), ground))

    def _on_stock(self, page: np.ndarray) -> np.ndarray:
        return cv2.transform(page, np.diag(self.stock)) if page.ndim == 3 else page

    def _levelled(self, shading: np.ndarray) -> np.ndarray:
        """Return the shading at the level at which the usual paper is white."""
        paper = np.percentile((self.blank - shading)[self.on_paper][::9], 65, axis=0)
        return shading + paper.astype(np.float32)

    def _divided(self, shading: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the page without this shading, and a small image of the same without its text."""
        # Nothing is brighter than the light on it. Holding the shading to that clips no mark.
        light, blank = (cv2.exp(one) - (DARKEST - 1) for one in (cv2.max(shading, self.blank), self.blank))
        light, blank = (one if self.page.ndim == 3 else as_grey(one) for one in (light, blank))
        even = cv2.divide(self.page, resized(light, size_of(self.page)), scale=WHITE, dtype=cv2.CV_8U)
        return even, cv2.divide(blank, light, scale=WHITE, dtype=cv2.CV_8U)


def _light_in(colours: np.ndarray, present: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the shading in a view, and the chance of paper."""
    first = resized(ask("light", np.dstack([colours, present]))[0], size_of(colours))
    rest, paper = ask("light", np.dstack([cv2.convertScaleAbs(colours / first), present]))
    return first * resized(blur(rest, SECOND_LOOK * len(rest)), size_of(colours)), paper


def _smooth(image: np.ndarray, sigma: float) -> np.ndarray:
    return resized(blur(reduce(image, 4), sigma / 4), size_of(image))


def _guided(shading: np.ndarray, guide: np.ndarray) -> np.ndarray:
    def mean(image: np.ndarray) -> np.ndarray:
        return cv2.blur(image, (GUIDE_WINDOW, GUIDE_WINDOW))

    level, usual = mean(guide), mean(shading)
    slope = (mean(guide * shading) - level * usual) / (mean(guide * guide) - level * level + GUIDE_NOISE**2)
    return mean(slope) * guide + mean(usual - slope * level)


def _crisp(page: np.ndarray, radius: float) -> np.ndarray:
    """Sharpen the detail that stands out of the sensor's noise, and smooth the rest, in two bands."""
    soft = blur(page, radius)
    broad = _smooth(soft, 4 * radius)
    result: np.ndarray = broad.astype(np.int16)
    for fine, coarse, gain, cell in ((page, soft, 1 + SHARPENING, 2), (soft, broad, 1, 4)):
        detail = cv2.subtract(fine, coarse, dtype=cv2.CV_16S)
        strength = blur(
            reduce(as_grey(cv2.convertScaleAbs(detail, alpha=4)), cell).astype(np.float32), radius
        )
        spots = reduce(strength, 4)
        window = NOISE_WINDOW * max(spots.shape)
        noise = resized(blur(cv2.erode(blur(spots, 1), box(window)), window / 3), size_of(strength)) + 0.5
        share = (strength / noise.clip(max=MOST_NOISE) - NOISE_DEVIATIONS[0]) / np.ptp(NOISE_DEVIATIONS)
        weight = per_channel(resized(cv2.convertScaleAbs(share.clip(0, 1), alpha=255), size_of(page)), page)
        result += cv2.multiply(detail, weight, scale=gain / 255, dtype=cv2.CV_16S)
    return cv2.add(result, 0, dtype=cv2.CV_8U)


def _darkened(page: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """Make the strokes on paper dark, without closing the counters of letters. Pictures keep their tones."""
    darkest = blur(cv2.erode(as_grey(ground), box(STROKE_LIMITS[1] / 2)), 3)
    weight = np.interp(np.arange(256), PICTURE_LEVELS, (1, 0)).astype(np.float32)[darkest]
    # Against a lower level a stroke seems paler, and against none it is not darkened at all.
    ground = cv2.convertScaleAbs(ground * (1 - (weight if ground.ndim == 2 else weight[..., None])) + 1)
    shares = cv2.divide(page, resized(ground, size_of(page)), scale=255)
    grey = as_grey(shares[::4, ::4]) / 255
    ink = grey[grey < INK_LEVEL]
    stroke = max(np.percentile(ink, 35), STROKE_TONE) if len(ink) else STROKE_TONE
    gamma = np.clip(np.log(STROKE_TONE) / np.log(stroke), *GAMMA_LIMITS)
    tones, least = np.linspace(0, 1, 256), GAMMA_LIMITS[0]
    factors = tones ** (least - 1) * np.minimum(tones / KNEE, 1) ** (gamma - least)
    factors = factors.clip(min(STROKE_TONE / stroke, DARK_FACTOR))
    return cv2.multiply(page, cv2.LUT(shares, (255 * factors).round().astype(np.uint8)), scale=1 / 255)
