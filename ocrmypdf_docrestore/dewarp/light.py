"""Even the light on a flat page: divide by what blank paper would look like at each place.

Filling in the text leaves that paper, shadows included, but also solid bars and pictures. Print has sharp
outlines and shadows have soft ones, so the paper is whatever can be reached without crossing an outline.
Under the rest, the paper is interpolated from around it.
"""

import cv2
import numpy as np

from .images import as_rgb, box, closed, shrunk, size_of, whiten

SURVEY_SIDE = 700  # pixels; the light is estimated at this size, which still follows a crease
STROKE = 1.6  # letter heights; marks thinner than this are text
STROKE_LIMITS = (9, 31)  # pixels of the survey
OUTLINE_STEP = 0.22  # change in log brightness within 3 pixels; a shadow's edge is softer
OUTLINE_TINT = 0.09  # the same for colour, which shadows hardly change
SHADE_STEP = 0.3  # log brightness; a sharp-edged area no darker than this is a facet of crumpled paper
SHADE_TINT = 0.09  # log colour; ... provided that it is also the paper's colour
SHADOW_TINT = 0.35  # log colour; a shadow lit only by the sky is at most this much bluer
LEAST_PAPER = 0.2  # share of the page; with less, it is a picture and only its exposure is corrected
RIM = 0.03  # share of the page; the desk intrudes no further than this where the map is right
WEAK_CHANNEL = 0.55  # of the strongest; under a coloured lamp, weaker channels are mostly noise
WHITE = 0.94  # of the paper's brightness; anything lighter is paper grain
SHARPENING = 0.8  # share of the fine detail that is added again, to undo the lens and the resampling
SHARPENING_RADIUS = 0.12  # letter heights
INK_GAMMA = 1.5  # darkens blurred strokes towards the ink that they are


def _filled(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Interpolate an RGB image where `known` is 0, from ever coarser averages of the rest."""
    weighted = np.dstack([values * known[..., None], known])
    pyramid = [weighted]
    while max(pyramid[-1].shape[:2]) > 2:
        pyramid.append(cv2.pyrDown(pyramid[-1]))
    filled = pyramid[-1] / np.maximum(pyramid[-1][..., 3:], 1e-9)
    for level in reversed(pyramid[:-1]):
        filled = level + cv2.resize(filled, size_of(level)) * (1 - level[..., 3:])
    return np.ascontiguousarray(filled[..., :3])


def _brightness_and_tint(colour: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    logarithm = cv2.log(colour + 8)
    brightness = cv2.transform(logarithm, np.full((1, 3), 1 / 3))
    return brightness, cv2.transform(logarithm, np.array([[0.5, 0, -0.5], [-0.25, 0.5, -0.25]]))


def _bare_paper(blank: np.ndarray) -> np.ndarray:
    """1 where a page whose text has been filled in shows paper, and 0 on solid print."""
    brightness, tint = _brightness_and_tint(blank)
    step, tint_step = (cv2.morphologyEx(part, cv2.MORPH_GRADIENT, box(3)) for part in (brightness, tint))
    outline = (step > OUTLINE_STEP) | (cv2.magnitude(*cv2.split(tint_step)) > OUTLINE_TINT)
    smooth = 1 - cv2.morphologyEx(outline.astype(np.uint8), cv2.MORPH_CLOSE, box(5))
    count, regions, stats, _ = cv2.connectedComponentsWithStats(smooth, connectivity=4)
    area = np.maximum(stats[:, cv2.CC_STAT_AREA], 1)

    def means(values: np.ndarray) -> np.ndarray:
        return np.bincount(regions.ravel(), values.ravel(), count) / area

    claim = area * np.exp(2 * means(brightness))
    claim[0] = 0
    main = regions == claim.argmax()
    if main.all():
        return main.astype(np.float32)
    around_brightness, around_tint = _brightness_and_tint(_filled(blank, main.astype(np.float32)))
    darker = means(around_brightness - brightness)
    tinted = np.hypot(*(means(part) for part in cv2.split(around_tint - tint)))
    left, top, width, height = stats[:, :4].T
    at_edge = (left == 0) | (top == 0) | (left + width == blank.shape[1]) | (top + height == len(blank))
    shadow = at_edge & (area < 0.8 * width * height) & (tinted < SHADOW_TINT) & (darker < 1.3)
    is_paper = shadow | ((darker < SHADE_STEP) & (tinted < SHADE_TINT))
    is_paper[0] = False
    # An outline with paper on both sides is only a crease.
    solid = cv2.morphologyEx((~is_paper[regions]).astype(np.uint8), cv2.MORPH_OPEN, box(5))
    return 1 - cv2.dilate(solid, box(3)).astype(np.float32)


def _desk(paper: np.ndarray, off_sheet: np.ndarray) -> np.ndarray:
    """Slivers along the page's edge that are not paper, not part of a picture and probably not the sheet."""
    rim = round(RIM * max(paper.shape))
    solid = (paper < 1).astype(np.uint8)
    pictures = np.zeros_like(solid)
    pictures[rim:-rim, rim:-rim] = (solid & (off_sheet < 0.5))[rim:-rim, rim:-rim]
    doubtful = cv2.dilate(off_sheet, box(rim)) > 0.5
    slivers = solid & doubtful & (cv2.dilate(pictures, box(2 * rim + 3)) == 0)
    labels = cv2.connectedComponents(slivers)[1]
    touching = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    return cv2.dilate(slivers & np.isin(labels, touching), box(3))


def _survey(page: np.ndarray, glyph: float, off_sheet: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Small images of the colour of blank paper all over the page, and of where the desk shows."""
    survey = cv2.GaussianBlur(as_rgb(shrunk(page, SURVEY_SIDE)), (3, 3), 0)
    stroke = int(np.clip(STROKE * glyph * max(survey.shape), *STROKE_LIMITS))
    padded = cv2.copyMakeBorder(survey, stroke, stroke, stroke, stroke, cv2.BORDER_REPLICATE)
    blank = closed(padded, stroke).astype(np.float32)
    inner = np.s_[stroke:-stroke, stroke:-stroke]
    paper, blank = _bare_paper(blank)[inner], blank[inner]
    if paper.mean() < LEAST_PAPER:
        return np.full_like(blank, max(np.percentile(blank, 99), 128)), np.zeros(paper.shape, np.uint8)
    return cv2.GaussianBlur(_filled(blank, paper), (3, 3), 0), _desk(
        paper, cv2.resize(off_sheet, size_of(paper))
    )


def even_light(page: np.ndarray, glyph: float, off_sheet: np.ndarray) -> np.ndarray:
    """White paper and crisp ink.

    `glyph` is a letter's height as a share of the page's long side. `off_sheet` is a small image of the
    chance that the page shows something other than the sheet.
    """
    paper, desk = _survey(page, glyph, off_sheet)
    divisor = cv2.convertScaleAbs(np.maximum(paper if page.ndim == 3 else paper[..., 0], 1))
    even = cv2.divide(page, cv2.resize(divisor, size_of(page)), scale=255)
    if page.ndim == 3:
        lamp = np.median(paper[::8, ::8], axis=(0, 1)) + 1
        trust = np.minimum(lamp / lamp.max() / WEAK_CHANNEL, 1) ** 2
        if trust.min() < 1:
            even = cv2.transform(even, np.diag(trust) + np.outer(1 - trust, trust / trust.sum()))
    soft = cv2.GaussianBlur(even, (0, 0), np.clip(SHARPENING_RADIUS * glyph * max(page.shape), 1, 3))
    cv2.addWeighted(even, 1 + SHARPENING, soft, -SHARPENING, 0, dst=even)
    whiten(even, desk)
    tones = 255 * np.minimum(np.linspace(0, 1 / WHITE, 256), 1) ** INK_GAMMA
    return cv2.LUT(even, tones.round().astype(np.uint8), dst=even)
