"""Compare the strokes of two pictures of a page that are in the same light.

The search for marks forgives much beside dark print, and the test of shapes forgives any tone. Here a faded
stroke or a point among dark ones must stay, a gap must stay open, and a line must keep its weight.
"""

import cv2
import numpy as np

from ocrmypdf_docrestore.guard.marks import DPI
from ocrmypdf_docrestore.imaging.boxes import heavy_clusters
from ocrmypdf_docrestore.imaging.paper import closed, grain, local_grain
from ocrmypdf_docrestore.imaging.resampling import as_grey, blur, square

SMOOTHING = 0.6
"""Pixels of blur take the noise off both pictures, which have about 133 dpi."""
REACH = 2
"""A stroke is darker, and a gap lighter, than what lies this many pixels off on both sides, and as long."""
FAINTEST_STROKE, RINGING_SHARE, GRAIN_DEVIATIONS = (6, 12), 0.06, 4
"""A stroke counts from between these levels: from this share of the darkest print nearby, which is more than
JPEG's ringing, and from this many standard deviations of the paper's grain."""
ROUGHEST = 10
"""The grain of a printed tint counts up to this standard deviation, in levels."""
FAINTEST_GAP = 40
"""A gap counts from these levels. Less is the grain of the ink."""
SOFTNESS, UNEXPLAINED_SHARE = 1.0, 0.7
"""Blur of these pixels moves edges and bridges close letters. A stroke must be darker than that would make
its place, by this share of those levels."""
KEPT_SHARE = 0.4
"""A stroke or a gap is missed if less than this share of its depth is drawn."""
BARE_LEVELS, PAPER_REACH = 30, 7
"""A pixel is drawn as bare paper if it is within these levels of the lightest within these pixels."""
PRINT_LEVELS = 50
"""Marks that are this much darker than their paper are print. Away from it, a speck may be dust."""
FINE_GAP, LEAST_GAP = 30, 10
"""A gap of one pixel, as in a double line, counts from this depth in levels and this length in pixels."""
WEIGHT_BLUR = 1.5
"""Over this many pixels, the eye takes a line's width and its darkness together as its weight."""
PALER, DARKER, WEIGHT_LEVELS, LEAST_LINE = 1.6, 1.9, 12, 24
"""Weight has changed if it differs by these ratios and these levels more, over this many pixels together."""
BLACK, GREYED_LEVELS = 30, 95
"""Ink below the first level is black, and may not become paler by the second."""
SHORTEST_RULE = 40
"""A straight line of this many pixels is exempt, since its tone comes and goes with the rows of pixels."""
SOLID_LEVELS = 55
"""Ink that is three pixels wide shows its own tone, which may not become paler by more than these levels."""


def missed_strokes(before: np.ndarray, after: np.ndarray, slack: float) -> np.ndarray:
    """Return a mask of the faded strokes, points and gaps among print that `after` lacks."""
    if min(before.shape[:2]) <= 2 * REACH:
        return np.zeros(before.shape[:2], np.uint8)
    old, new = (blur(as_grey(image), SMOOTHING) for image in (before, after))
    whitened = np.percentile(new[::4, ::4], 90) - np.percentile(old[::4, ::4], 90)
    new = cv2.addWeighted(new, 1, new, 0, -float(whitened))
    nearby = cv2.dilate(_darkness(new), square(PAPER_REACH))
    printed = nearby > PRINT_LEVELS
    paper = ~printed[::3, ::3]
    rough = grain(old[::3, ::3][paper].astype(int) - blur(old, REACH)[::3, ::3][paper])
    least = min(max(FAINTEST_STROKE[0], GRAIN_DEVIATIONS * rough), FAINTEST_STROKE[1])
    faintest = (
        (slack * np.clip(RINGING_SHARE * np.arange(256), least, FAINTEST_STROKE[1])).round().astype(np.uint8)
    )
    texture = cv2.convertScaleAbs(local_grain(old, DPI).clip(max=ROUGHEST), alpha=slack * GRAIN_DEVIATIONS)
    missed = _missed(old, new, cv2.max(cv2.LUT(nearby, faintest), texture), slack)
    missed |= _missed(255 - old, 255 - new, np.full_like(old, round(np.sqrt(slack) * FAINTEST_GAP)), slack)
    return heavy_clusters((missed & printed) * np.float32(1.001 / REACH / slack), square(1))


def merged_lines(before: np.ndarray, after: np.ndarray, slack: float) -> np.ndarray:
    """Return a mask of the long, fine gaps that `after` has filled in. Both pictures have about 200 dpi."""
    old, new = as_grey(before), as_grey(after)
    darkness = _darkness(old)
    filled = (darkness < cv2.dilate(darkness, square(1)) // 2) & (cv2.subtract(old, new) >= FINE_GAP // 2)
    filled &= cv2.erode(_darkness(new), square(1)) >= FINE_GAP
    filled = _flattened(filled, ~old, ~new, 1, np.full_like(old, round(slack * FINE_GAP)), KEPT_SHARE)
    return heavy_clusters(filled / np.float32(LEAST_GAP * slack**2), np.ones((2, 2), np.uint8))


def greyed_black(before: np.ndarray, after: np.ndarray, slack: float) -> np.ndarray:
    """Return a mask of the thin black strokes that have become grey. Both pictures have about 200 dpi."""
    old, new = as_grey(before), cv2.erode(as_grey(after), square(1))
    greyed = (old < BLACK) & (cv2.subtract(new, old) > slack * GREYED_LEVELS)
    for line in ((1, SHORTEST_RULE), (SHORTEST_RULE, 1)) if greyed.any() else ():
        greyed &= cv2.morphologyEx(old, cv2.MORPH_CLOSE, np.ones(line, np.uint8)) > BLACK + GREYED_LEVELS
    return heavy_clusters(greyed / np.float32(LEAST_GAP), square(2))


def changed_weight(before: np.ndarray, after: np.ndarray, slack: float) -> np.ndarray:
    """Return a mask of the strokes that have become much darker or much paler."""
    old, new = as_grey(before), as_grey(after)
    paper = cv2.max(*(closed(blur(image, SMOOTHING), PAPER_REACH) for image in (old, new)))
    light, heavy = (blur(cv2.subtract(paper, image), WEIGHT_BLUR) for image in (old, new))
    changed = cv2.subtract(cv2.dilate(new, square(1)), cv2.dilate(old, square(2))) > slack * SOLID_LEVELS
    for one, other, ratio in ((light, heavy, PALER), (heavy, light, DARKER)):
        most = cv2.convertScaleAbs(other, alpha=slack * ratio, beta=slack * WEIGHT_LEVELS)
        changed |= (one > most) & (other > WEIGHT_LEVELS)  # a mark that is gone is another question
    return heavy_clusters(changed / np.float32(slack**4 * LEAST_LINE), square(1))


def _darkness(grey: np.ndarray) -> np.ndarray:
    return cv2.subtract(closed(grey, PAPER_REACH), grey)


def _missed(seen: np.ndarray, shown: np.ndarray, faintest: np.ndarray, slack: float) -> np.ndarray:
    """Return where `seen` has a dark line or dot, and `shown` has next to none."""
    bare = (_darkness(shown) < BARE_LEVELS / slack).view(np.uint8)
    explained = cv2.min(shown, blur(shown, SOFTNESS))
    unexplained = cv2.subtract(explained, seen, mask=bare) >= cv2.convertScaleAbs(
        faintest, alpha=UNEXPLAINED_SHARE
    )
    return _flattened(unexplained, seen, shown, REACH, faintest, KEPT_SHARE / slack)


def _flattened(
    suspects: np.ndarray, seen: np.ndarray, shown: np.ndarray, reach: int, faintest: np.ndarray, share: float
) -> np.ndarray:
    """Return the `suspects` where `seen` is darker than both its sides, and `shown` is not, even nearby."""
    margin, found = reach + 1, np.zeros(seen.shape, bool)
    width, places = seen.shape[1] + 2 * margin, np.flatnonzero(suspects)
    rows, columns = np.divmod(places, seen.shape[1])
    at = (rows + margin) * width + columns + margin
    old, new = (
        cv2.copyMakeBorder(one, *(margin,) * 4, cv2.BORDER_REPLICATE).ravel() for one in (seen, shown)
    )

    def depth(grey: np.ndarray, at: np.ndarray, step: int) -> np.ndarray:
        return (np.minimum(grey[at + reach * step], grey[at - reach * step]).astype(int) - grey[at]).clip(0)

    for step in (1, width, width + 1, width - 1):
        wanted, kept = (
            depth(old, at, step),
            np.max([depth(new, at + off, step) for off in (-step, 0, step)], 0),
        )
        found.ravel()[places] |= (wanted >= faintest[rows, columns]) & (kept < np.rint(share * wanted))
    return found
