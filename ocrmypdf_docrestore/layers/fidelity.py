"""Compare a rendering with its source, region by region and in colour.

The judge sees two pictures and nothing of the layers. It looks at their difference in three ways: fine detail
(pencil, a full stop, a missing stroke), tone (shading) and hue (highlighter, the colour of ink). Beside a
drawn edge it allows more, in proportion to that edge's contrast, because a stencil sharpens what was blurred.
"""

import cv2
import numpy as np

from ocrmypdf_docrestore.layers.arrays import blur, enlarge, luma, reduce, shape_of, square

# Grid pixels. Fine detail is what lies between these two blurs.
DETAIL_BAND = (0.7, 3.0)
# Levels of fine detail that may go missing on clean paper. A pencil line 20 levels deep leaves about 10.
DETAIL_LIMIT = 7.0
# On grainy paper the limit is this many standard deviations of the grain, but never more levels than this.
GRAIN_SIGMAS, MAX_DETAIL_LIMIT = 4.5, 18.0
# Tone and hue are compared on the grid reduced by this: about 40 dpi.
BROAD = 4
# Levels by which tone and hue may differ on bare paper. Pale yellow highlighter differs by 15 in hue.
TONE_LIMIT, HUE_LIMIT = 9.0, 6.0
# Shares of the contrast drawn nearby that are allowed on top, for detail, tone and hue.
DETAIL_SHARE, TONE_SHARE, HUE_SHARE = 0.3, 0.3, 0.12
# A further share where the rendering is the darker: a hairline is drawn in the page's usual ink.
HEAVIER_SHARE = 0.25
# Grid pixels over which a drawn edge excuses a difference.
EDGE_REACH = 1.5
# A lone blot of difference is dust or grain until its pixels add up to this many times the limit.
MIN_WEIGHT = 8.0


def faults(source: np.ndarray, rendered: np.ndarray) -> np.ndarray:
    """A 0/1 mask of where `rendered` loses, adds or recolours something. Both are on the grid."""
    drawn = luma(rendered)
    contrast = blur(cv2.morphologyEx(drawn, cv2.MORPH_GRADIENT, square(1)), EDGE_REACH)
    fine = _detail_faults(luma(source), drawn, contrast)
    broad = _broad_faults(reduce(source, BROAD), reduce(rendered, BROAD), reduce(contrast, BROAD))
    return fine | enlarge(broad, BROAD, shape_of(fine))


def _detail_faults(source: np.ndarray, drawn: np.ndarray, contrast: np.ndarray) -> np.ndarray:
    difference = cv2.subtract(source, drawn, dtype=cv2.CV_32F)
    signed = cv2.subtract(blur(difference, DETAIL_BAND[0]), blur(difference, DETAIL_BAND[1]))
    detail = np.abs(signed)
    # The band-pass spreads an edge's error, so its excuse has to spread as far.
    excuse = cv2.max(contrast, blur(contrast, DETAIL_BAND[1]))
    quiet = detail[::5, ::5][excuse[::5, ::5] <= np.median(excuse[::5, ::5])]
    grain = 1.48 * float(np.median(quiet))  # a normal variable's deviation from its median size
    limit = min(max(DETAIL_LIMIT, GRAIN_SIGMAS * grain), MAX_DETAIL_LIMIT)
    allowed = cv2.addWeighted(excuse, DETAIL_SHARE, excuse, 0, limit, dtype=cv2.CV_32F)
    cv2.add(
        allowed,
        cv2.convertScaleAbs(excuse, alpha=HEAVIER_SHARE),
        allowed,
        (signed > 0).view(np.uint8),
        cv2.CV_32F,
    )
    over = detail > allowed
    where = np.flatnonzero(over)
    count, labels = cv2.connectedComponents(cv2.dilate(over.view(np.uint8), square(1)))
    owners = labels.ravel()[where]
    excess = 1 + (detail.ravel()[where] - allowed.ravel()[where]) / limit
    over.ravel()[where] = (np.bincount(owners, excess, count) >= MIN_WEIGHT)[owners]
    return over.view(np.uint8)


def _broad_faults(source: np.ndarray, rendered: np.ndarray, contrast: np.ndarray) -> np.ndarray:
    difference = blur(cv2.subtract(source, rendered, dtype=cv2.CV_32F), 0.8)
    excuse = blur(contrast.astype(np.float32), 1)
    tone = luma(difference)
    over = np.abs(tone) > TONE_LIMIT + (TONE_SHARE + HEAVIER_SHARE * (tone > 0)) * excuse
    if source.ndim == 3:
        hue = np.abs(cv2.cvtColor(difference, cv2.COLOR_RGB2YCrCb)[..., 1:] - 0.5)
        over |= np.hypot(hue[..., 0], hue[..., 1]) > HUE_LIMIT + HUE_SHARE * excuse
    return over.view(np.uint8)
