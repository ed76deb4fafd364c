"""Tell bars and pictures from shadows. Print has sharp outlines, and shadows have soft ones."""

from typing import NamedTuple

import cv2
import numpy as np

from ocrmypdf_docrestore.dewarp.images import box, closed, filled
from ocrmypdf_docrestore.dewarp.tints import pale_patches

OUTLINE_STEP = 0.22  # change in log brightness within 3 pixels; a shadow's edge is softer
OUTLINE_TINT = 0.09  # the same for colour, which shadows hardly change
SHADE_STEP = 0.3  # log brightness; a sharp-edged area no darker than this is a facet of crumpled paper
SHADE_TINT = 0.09  # log colour; ... provided that it is also the paper's colour
SHADOW_STEP = 1.5  # log brightness; the deepest shadow that the sun casts
SHADOW_TINT = 0.3  # log colour; a shadow lit only by the sky is at most this much bluer
LAMP_TINT = 0.2  # log colour; paper more coloured than this is under a coloured lamp, whose tint varies
LEAST_SHADOW = 0.02  # share of the page; smaller dark areas at its edge are parts of pictures
PICTURE_GAP = 13  # pixels; patches this close are parts of one picture
EDGE_REACH = 17  # pixels over which an edge's whole contrast is measured
FAINTEST_STEP = 0.04  # log brightness; a 7% grey tint
RIM = 0.04  # share of the page along its edges, where an outline may be the desk's
LEAST_SEEN = 0.3  # share of a patch's border that must lie clear of the rim
SHARP_SHARE = 0.55  # of a patch's border must be sharp and follow an axis
BAR_HEIGHT = 0.09  # share of the page; bars and small pictures are lower than this
LEAST_PATCH = 0.0006  # share of the page; about a centimetre square
BOX_SHARE = 0.55  # of its bounding box; a patch that fills this much is a picture with light parts
NOISE_FLOOR = 0.12  # of the strongest channel; keeps a channel that the lamp lacks out of the colour


class Kind(NamedTuple):
    """How one kind of solid print is traced."""

    depths: tuple[float, ...]  # levels of log brightness or colour, away from the paper's
    bulk: int  # pixels; only parts this thick are judged, so that bars do not vouch for a shadow they enter
    sharpness: float  # share of an edge's whole contrast that lies within 2 pixels


BARS = Kind((0.4, 0.7), 5, 0.45)
TINTS = Kind((0.07, 0.2), 5, 0.45)
PICTURES = Kind((0.2, 0.5), 21, 0.45)
COLOURS = Kind((0.05, 0.2), 5, 0.3)  # JPEG blurs colour


def _brightness_and_tint(colour: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lifted = cv2.transform(colour, np.column_stack([np.eye(3) + NOISE_FLOOR / 2, np.full(3, 6)]))
    logarithm = cv2.log(lifted)
    brightness = cv2.transform(logarithm, np.full((1, 3), 1 / 3))
    return brightness, cv2.transform(logarithm, np.array([[0.5, 0, -0.5], [-0.25, 0.5, -0.25]]))


def _fenced_off(blank: np.ndarray, brightness: np.ndarray, tint: np.ndarray) -> np.ndarray:
    """What cannot be reached from the main area of paper without crossing an outline, and is unlike it."""
    step, tint_step = (cv2.morphologyEx(part, cv2.MORPH_GRADIENT, box(3)) for part in (brightness, tint))
    outline = (step > OUTLINE_STEP) | (cv2.magnitude(*cv2.split(tint_step)) > OUTLINE_TINT)
    smooth = 1 - cv2.morphologyEx(outline.astype(np.uint8), cv2.MORPH_CLOSE, box(5))
    count, regions, stats, _ = cv2.connectedComponentsWithStats(smooth, connectivity=4)
    left, top, width, height, area = stats.T
    sparse = regions[::2, ::2]
    samples = np.maximum(np.bincount(sparse.ravel(), minlength=count), 1)

    def means(values: np.ndarray) -> np.ndarray:
        return np.bincount(sparse.ravel(), values.ravel(), count) / samples

    claim = area * np.exp(2 * means(brightness[::2, ::2]))
    claim[0] = 0
    main = (sparse == claim.argmax()).astype(np.float32)
    paper_brightness, paper_tint = _brightness_and_tint(filled(blank[::2, ::2], main))
    darker = means(paper_brightness - brightness[::2, ::2])
    tinted = np.hypot(*(means(part) for part in cv2.split(paper_tint - tint[::2, ::2])))
    at_edge = (left == 0) | (top == 0) | (left + width == blank.shape[1]) | (top + height == len(blank))
    is_band = (area > 0.8 * width * height) & (height < width)
    is_broad = area > LEAST_SHADOW * regions.size
    shadow = at_edge & is_broad & ~is_band & (tinted < SHADOW_TINT) & (darker < SHADOW_STEP)
    is_print = ~(shadow | ((darker < SHADE_STEP) & (tinted < SHADE_TINT)))
    is_print[0] = True
    # An outline with paper on both sides is only a crease.
    return cv2.morphologyEx(is_print.astype(np.uint8)[regions], cv2.MORPH_OPEN, box(5))


def _log_grey(image: np.ndarray) -> np.ndarray:
    return cv2.log(cv2.transform(image, np.full((1, 3), 1 / 3)).astype(np.float32) + 8)


def _boxes(brightness: np.ndarray, paper: np.ndarray, kind: Kind) -> np.ndarray:
    """Dark patches whose borders are mostly sharp and square, even if a gleam or a white sky breaks them."""
    along, down = (np.abs(cv2.Sobel(brightness, cv2.CV_32F, *way, scale=0.25)) for way in ((1, 0), (0, 1)))
    step = cv2.dilate(np.abs(along - down), box(5))
    contrast = cv2.morphologyEx(brightness, cv2.MORPH_GRADIENT, box(EDGE_REACH))
    sharp = (step > kind.sharpness * contrast) & (step > FAINTEST_STEP)
    rim = round(RIM * max(brightness.shape))
    inside = np.zeros_like(sharp)
    inside[rim:-rim, rim:-rim] = True
    found, darkness = np.zeros(brightness.shape, np.uint8), paper - brightness
    for depth in kind.depths:
        dark = cv2.morphologyEx((darkness > depth).astype(np.uint8), cv2.MORPH_OPEN, box(5))
        judged = inside & (cv2.dilate(cv2.erode(dark, box(kind.bulk)), box(2 * kind.bulk)) > 0)
        for border in cv2.findContours(dark, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
            area = -cv2.contourArea(border, oriented=True)  # holes run the other way
            if not LEAST_PATCH * dark.size < area < dark.size / 2:
                continue
            x, y = border[:, 0].T
            seen = judged[y, x]
            if seen.mean() > LEAST_SEEN and sharp[y, x][seen].mean() > SHARP_SHARE:
                cv2.drawContours(found, [border], 0, (1,), -1)
    return found


def _completed(found: np.ndarray) -> np.ndarray:
    """Join the pieces of each picture, and give it back its light parts if it is nearly a rectangle."""
    found = cv2.morphologyEx(found, cv2.MORPH_CLOSE, box(PICTURE_GAP))
    rim = round(RIM * max(found.shape))
    inner = found[rim:-rim, rim:-rim]  # keeps slivers of desk out of it
    for left, top, width, height, area in cv2.connectedComponentsWithStats(inner)[2][1:]:
        if area > BOX_SHARE * width * height:
            inner[top : top + height, left : left + width] = 1
    return cv2.dilate(found, box(3))


def _colourfulness(brightness: np.ndarray, tint: np.ndarray) -> np.ndarray:
    """How far each place's colour is from the paper's, beyond what shade or a coloured lamp explains."""
    usual = np.median(tint[::8, ::8], axis=(0, 1))
    shade = np.maximum(np.percentile(brightness[::8, ::8], 70) - brightness, 0)
    excuse = SHADOW_TINT * shade + float(max(np.hypot(*usual) - LAMP_TINT, 0)) * 3
    return np.maximum(cv2.magnitude(tint[..., 0] - usual[0], tint[..., 1] - usual[1]) - excuse, 0)


def solid_print(page: np.ndarray, blank: np.ndarray) -> np.ndarray:
    """1 on the bars and pictures of a small RGB page; `blank` is the same with its text filled in."""
    plain = _log_grey(blank)
    lettered = np.minimum(cv2.medianBlur(_log_grey(page), 5), plain)  # keeps a bar with white text whole
    nearby = closed(plain, 1, BAR_HEIGHT * max(plain.shape))
    colour = blank.astype(np.float32)
    brightness, tint = _brightness_and_tint(colour)
    found = _fenced_off(colour, brightness, tint)
    found |= _boxes(lettered, nearby, BARS) | _boxes(plain, nearby, TINTS)
    found |= _boxes(plain, np.percentile(plain[::4, ::4], 70), PICTURES)
    found |= _boxes(-_colourfulness(brightness, tint), np.zeros(1, np.float32), COLOURS)
    found = _completed(found)
    known = np.ones_like(found)
    rim = round(RIM / 2 * max(found.shape))
    known[rim:-rim, rim:-rim] = found[rim:-rim, rim:-rim]
    return found | pale_patches(plain, known)
