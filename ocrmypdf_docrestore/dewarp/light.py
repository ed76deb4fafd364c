"""Even the light on a flat page: divide by what blank paper would look like at each place.

Filling in the text leaves that paper, shadows included. Under bars and pictures it is interpolated from
around them instead, so that they keep their tones.
"""

import cv2
import numpy as np

from ocrmypdf_docrestore.dewarp.images import box, closed, enlarged_mask, filled
from ocrmypdf_docrestore.dewarp.solids import solid_print
from ocrmypdf_docrestore.imaging.paper import fill_in
from ocrmypdf_docrestore.imaging.resampling import as_grey, as_rgb, blur, reduce, shrunk, size_of

SURVEY_SIDE = 640  # pixels; the light is estimated at this size, which still follows a crease
STROKE = 1.6  # letter heights; marks thinner than this are text
STROKE_LIMITS = (9, 31)  # pixels of the survey
LEAST_PAPER = 0.15  # share of the page; with less, it is a picture and only its exposure is corrected
LEAST_PICTURE = (0.05, 0.015)  # shares of the page; smaller solids are bold letters, and are darkened as text
WEAK_CHANNEL = 0.55  # of the strongest; under a coloured lamp, weaker channels are mostly noise
KNEE = 0.95  # of the paper; lighter tones are grain or the faintest marks, and stay as they are
SHARPENING = 0.6  # share of the fine detail that is added again, to undo the lens and the resampling
SHARPENING_RADIUS = 0.12  # letter heights
INK_LEVEL = 0.8  # of the paper's brightness; darker pixels are ink
STROKE_TONE = 0.25  # of the paper's brightness; the middle of a typical stroke is darkened to this
BROAD = 0.06  # share of the page; shading as smooth as this cannot hold a mark
HEADROOM = 0.96  # of white, at which the gentler light leaves the paper
GAMMA_LIMITS = (1.4, 3.5)  # more would turn creases into ink


def _survey(page: np.ndarray, glyph: float) -> tuple[np.ndarray, np.ndarray]:
    """Small images of the colour of blank paper all over the page, and of where solid print hides it."""
    small = cv2.GaussianBlur(as_rgb(shrunk(page, SURVEY_SIDE)), (3, 3), 0)
    stroke = int(np.clip(STROKE * glyph * max(small.shape), *STROKE_LIMITS))
    padded = cv2.copyMakeBorder(small, stroke, stroke, stroke, stroke, cv2.BORDER_REPLICATE)
    blank, inner = closed(padded, stroke), np.s_[stroke:-stroke, stroke:-stroke]
    solid, blank = solid_print(padded, blank)[inner], blank[inner]
    if 1 - solid.mean() < LEAST_PAPER:
        return np.full_like(blank, max(np.percentile(blank, 99), 128)), np.ones_like(solid)
    paper = filled(blank.astype(np.float32), 1 - solid.astype(np.float32))
    return cv2.convertScaleAbs(cv2.GaussianBlur(paper, (3, 3), 0)), solid


def _without_weak_channels(even: np.ndarray, paper: np.ndarray) -> np.ndarray:
    lamp = paper[::8, ::8] + 1.0
    strength = np.percentile(lamp / lamp.max(axis=2, keepdims=True), 20, axis=(0, 1))
    trust = np.minimum(strength / strength.max() / WEAK_CHANNEL, 1) ** 2
    if trust.min() == 1:
        return even
    return cv2.transform(even, np.diag(trust) + np.outer(1 - trust, trust / trust.sum()))


def _ink_tones(even: np.ndarray, solid: np.ndarray) -> np.ndarray:
    """A table that makes the text dark, without closing the counters of letters."""
    grey = as_grey(cv2.resize(even, size_of(solid), interpolation=cv2.INTER_NEAREST))[solid == 0] / 255
    ink = grey[grey < INK_LEVEL]
    stroke = max(np.percentile(ink, 35), STROKE_TONE) if len(ink) else STROKE_TONE
    gamma = np.clip(np.log(STROKE_TONE) / np.log(stroke), *GAMMA_LIMITS)
    tones = np.linspace(0, 1, 256)
    return (255 * np.minimum(tones, KNEE * (tones / KNEE) ** gamma)).round().astype(np.uint8)


def even_light(page: np.ndarray, glyph: float) -> np.ndarray:
    """Even paper and crisp ink. `glyph` is a letter's height as a share of the page's long side."""
    paper, solid = _survey(page, glyph)
    divisor = np.maximum(paper if page.ndim == 3 else paper[..., 0], 1)
    even = cv2.divide(page, cv2.resize(divisor, size_of(page)), scale=255)
    if page.ndim == 3:
        even = _without_weak_channels(even, paper)
    soft = cv2.GaussianBlur(even, (0, 0), np.clip(SHARPENING_RADIUS * glyph * max(page.shape), 1, 3))
    cv2.addWeighted(even, 1 + SHARPENING, soft, -SHARPENING, 0, dst=even)
    crisp = cv2.LUT(even, _ink_tones(even, solid), dst=soft)
    pictures = cv2.morphologyEx(solid, cv2.MORPH_OPEN, box(*np.multiply(LEAST_PICTURE, max(solid.shape))))
    if pictures.any():
        cv2.copyTo(even, enlarged_mask(pictures, even), crisp)
    return crisp


def broad_light(page: np.ndarray, glyph: float, off_sheet: np.ndarray) -> np.ndarray:
    """Divide out only the gentle changes of the light. Shadows keep their edges, and so does every mark.

    `off_sheet` is a small image of the chance that the page shows something other than the sheet.
    """
    paper, _ = _survey(page, glyph)
    shading = reduce(cv2.dilate(paper, box(BROAD * SURVEY_SIDE)), 4)
    on_sheet = (cv2.resize(off_sheet, size_of(shading)) < 0.5).view(np.uint8)
    shading = np.maximum(shading, fill_in(shading, on_sheet))  # A dark desk is no shadow.
    shading = np.maximum(blur(shading, BROAD * SURVEY_SIDE / 8), 1)
    divisor = cv2.resize(shading if page.ndim == 3 else as_grey(shading), size_of(page))
    even = cv2.divide(page, divisor, scale=255 * HEADROOM)
    return _without_weak_channels(even, shading) if page.ndim == 3 else even
