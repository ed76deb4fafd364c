"""Compare a rendering with its source, region by region and in colour.

The comparison sees two pictures and nothing of the layers. It looks at fine detail (pencil, a full stop), at
strokes and the gaps between them (the faded side of an 8), and at tone and hue (shading, highlighter, the
colour of ink). Beside a drawn edge it allows more detail and tone, in proportion to that edge's contrast,
because a stencil sharpens what was blurred. The test of strokes is what holds there.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from ocrmypdf_docrestore.layers.arrays import blur, enlarge, lightest, luma, reduce, shape_of, square

# Grid pixels. Fine detail is what lies between these two blurs.
DETAIL_BAND = (0.7, 3.0)
# Levels of fine detail that may go missing on clean paper. A pencil line 15 levels deep leaves about 7.
DETAIL_LIMIT = 5.0
# On grainy paper the limit is this many standard deviations of the grain, but never more levels than this.
GRAIN_SIGMAS, MAX_DETAIL_LIMIT = 4.0, 16.0
# A lone blot of detail is dust or grain until its pixels add up to this many times the limit.
MIN_DETAIL_WEIGHT = 14.0

# Inches. A stroke is darker, and a gap lighter, than what lies this far off on both sides, and is this long.
STROKE_REACH = 0.014
# Levels by which a stroke and a gap must stand out to count. Less is JPEG's ringing, or the grain of the ink.
MIN_STROKE, MIN_GAP = 12, 40
# Blur alone, of this share of the reach, seems to bridge close letters. A stroke must be darker than that
# by this share of the least depth.
SOFTNESS, UNEXPLAINED_SHARE = 0.3, 0.7
# Such a stroke or gap is lost if less than this share of it is drawn.
KEPT_SHARE = 0.4
# Levels. A pixel is bare if it is drawn within this of the lightest this many grid pixels around it.
BARE_LEVELS, BARE_REACH = 30, 7

# Tone and hue are compared on the grid reduced by this: about 40 dpi.
BROAD = 4
# Levels by which tone and hue may differ on bare paper. The palest highlighter differs by 7 in hue.
TONE_LIMIT, HUE_LIMIT = 9.0, 5.0

# Grid pixels over which a drawn edge or stroke excuses a difference.
EDGE_REACH = 1.5
# Shares of that edge's contrast that are allowed on top of the limits, for detail, tone and hue.
DETAIL_SHARE, TONE_SHARE, HUE_SHARE = 0.35, 0.3, 0.07
# The same for the difference in hue between two areas, and between ink and its paper.
HUE_EDGE_SHARE, HUE_INK_SHARE = 0.15, 0.7
# A further share where the rendering is the darker: a hairline is drawn in the page's usual ink.
HEAVIER_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Faults:
    """0/1 masks on the grid."""

    fine: np.ndarray  # detail, strokes and gaps
    broad: np.ndarray  # tone and hue

    def __bool__(self) -> bool:
        return bool(self.fine.any() or self.broad.any())


def detail_limit(source: np.ndarray, rendered: np.ndarray) -> float:
    """The levels of fine detail that are only this page's grain. Both images are on the grid."""
    band = np.s_[len(source) // 3 : 2 * len(source) // 3 + 1]
    seen, drawn = (blur(luma(image[band]), DETAIL_BAND[0]) for image in (source, rendered))
    busy = cv2.morphologyEx(drawn, cv2.MORPH_GRADIENT, square(BROAD))[::5, ::5]
    quiet = np.abs(_detail(seen, drawn)[::5, ::5][busy <= np.median(busy)])
    grain = 1.48 * float(np.median(quiet))  # a normal variable's deviation, from its median size
    return min(max(DETAIL_LIMIT, GRAIN_SIGMAS * grain), MAX_DETAIL_LIMIT)


def faults(source: np.ndarray, rendered: np.ndarray, dpi: float, limit: float = DETAIL_LIMIT) -> Faults:
    """Where `rendered` loses, adds or recolours something. Both are on a grid of `dpi`."""
    seen, drawn = luma(source), luma(rendered)
    edges = cv2.morphologyEx(drawn, cv2.MORPH_GRADIENT, square(1))
    seen, drawn = blur(seen, DETAIL_BAND[0]), blur(drawn, DETAIL_BAND[0])
    ink = _ink(drawn)
    contrast = blur(cv2.max(edges, ink), EDGE_REACH)
    bare, reach = (ink < BARE_LEVELS).view(np.uint8), max(2, round(STROKE_REACH * dpi))
    fine = _detail_faults(seen, drawn, contrast, limit)
    fine |= _lost_strokes(seen, drawn, bare, MIN_STROKE, reach)
    fine |= _lost_strokes(~seen, ~drawn, (_ink(~drawn) < BARE_LEVELS).view(np.uint8), MIN_GAP, reach)
    return Faults(fine, enlarge(_broad_faults(source, rendered, contrast, bare), BROAD, shape_of(seen)))


def _ink(drawn: np.ndarray) -> np.ndarray:
    """By how much each pixel is darker than its paper."""
    return cv2.morphologyEx(drawn, cv2.MORPH_BLACKHAT, square(BARE_REACH))


def _detail(seen: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    difference = cv2.subtract(seen, drawn, dtype=cv2.CV_32F)
    return difference - blur(difference, DETAIL_BAND[1])


def _detail_faults(seen: np.ndarray, drawn: np.ndarray, contrast: np.ndarray, limit: float) -> np.ndarray:
    detail = _detail(seen, drawn)
    # The band-pass spreads an edge's error, so its excuse has to spread as far.
    excuse = cv2.max(contrast, blur(contrast, DETAIL_BAND[1]))
    where = np.flatnonzero(np.abs(detail) > limit)
    size = detail.ravel()[where]
    excess = np.abs(size) - (DETAIL_SHARE + HEAVIER_SHARE * (size > 0)) * excuse.ravel()[where]
    over = excess > limit
    return _heavy_blots(seen.shape, where[over], excess[over] / limit, MIN_DETAIL_WEIGHT)


def _lost_strokes(
    seen: np.ndarray, drawn: np.ndarray, bare: np.ndarray, depth: int, reach: int
) -> np.ndarray:
    """Where `seen` has a dark line or dot, `depth` levels deep, and `drawn` has next to none."""
    explained = cv2.min(drawn, blur(drawn, SOFTNESS * reach))
    suspect = cv2.subtract(explained, seen, mask=bare) >= depth * UNEXPLAINED_SHARE
    wanted = _depth(seen, reach)
    where = np.flatnonzero(suspect & (wanted >= depth))
    where = where[_depth(drawn, reach).ravel()[where] < KEPT_SHARE * wanted.ravel()[where]]
    return _heavy_blots(seen.shape, where, np.ones(len(where)), reach)


def _depth(grey: np.ndarray, reach: int) -> np.ndarray:
    """By how much each pixel is darker than both its sides, in the best of four directions."""
    rows, columns = grey.shape
    padded = cv2.copyMakeBorder(grey, reach, reach, reach, reach, cv2.BORDER_REPLICATE)
    sides = grey
    for down, across in ((0, reach), (reach, 0), (reach, reach), (reach, -reach)):
        one = padded[reach + down :, reach + across :][:rows, :columns]
        other = padded[reach - down :, reach - across :][:rows, :columns]
        sides = cv2.max(sides, cv2.min(one, other))
    return cv2.subtract(sides, grey)


def _heavy_blots(shape: tuple[int, ...], where: np.ndarray, weights: np.ndarray, least: float) -> np.ndarray:
    """A mask of the pixels at the flat indices `where` whose cluster weighs at least `least`."""
    mask = np.zeros(shape, np.uint8)
    if weights.sum() >= least:
        mask.ravel()[where] = 1
        owners = cv2.connectedComponents(cv2.dilate(mask, square(1)))[1].ravel()[where]
        mask.ravel()[where] = (np.bincount(owners, weights) >= least)[owners]
    return mask


def _broad_faults(
    source: np.ndarray, rendered: np.ndarray, contrast: np.ndarray, bare: np.ndarray
) -> np.ndarray:
    def local(image: np.ndarray) -> np.ndarray:
        return blur(reduce(image, BROAD).astype(np.float32), 0.8)

    difference = cv2.subtract(source, rendered, dtype=cv2.CV_16S)
    overall, excuse = local(difference), local(contrast)
    tone = luma(overall)
    over = np.abs(tone) > TONE_LIMIT + (TONE_SHARE + HEAVIER_SHARE * (tone > 0)) * excuse
    if source.ndim == 3:
        limit = HUE_LIMIT + _hue_bleed(rendered)
        over |= _hue(overall) > limit + HUE_SHARE * excuse
        # Between the letters their edges are no excuse: that is where highlighter shows.
        share = np.maximum(local(bare * np.uint8(255)) / 255, 0.5)
        over |= _hue(local(cv2.copyTo(difference, bare))) > limit * share
    return over.view(np.uint8)


def _hue_bleed(rendered: np.ndarray) -> np.ndarray:
    """Levels of hue that JPEG may carry across the edges between areas, and from ink onto its paper."""
    means = reduce(rendered, BROAD)
    _, red, blue = cv2.split(
        cv2.morphologyEx(cv2.cvtColor(means, cv2.COLOR_RGB2YCrCb), cv2.MORPH_GRADIENT, square(1))
    )
    ink = blur(_hue(cv2.subtract(lightest(rendered, BROAD), means, dtype=cv2.CV_32F)), 0.8)
    return np.float32(HUE_EDGE_SHARE) * cv2.max(red, blue) + np.float32(HUE_INK_SHARE) * ink


def _hue(difference: np.ndarray) -> np.ndarray:
    _, red, blue = cv2.split(cv2.cvtColor(difference, cv2.COLOR_RGB2YCrCb))
    return cv2.magnitude(red - 0.5, blue - 0.5)
