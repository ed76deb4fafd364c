"""Find what is too faint for the stencil and too fine for the paper layer: pencil, ruling, highlighter."""

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.boxes import heavy_clusters
from ocrmypdf_docrestore.imaging.paper import grain
from ocrmypdf_docrestore.imaging.resampling import (
    as_grey,
    blur,
    enlarge,
    lightest,
    per_channel,
    reduce,
    shape_of,
    square,
    stretch,
    touching,
)
from ocrmypdf_docrestore.layers.arrays import seeded
from ocrmypdf_docrestore.layers.pictures import DARK, PAPER_PERCENTILE
from ocrmypdf_docrestore.layers.scan import CELL

DETAIL_BAND = (0.7, 3.0)
"""Grid pixels. Fine detail is what lies between these two blurs."""
FAINTEST_LINE, LINE_SIGMAS, SHORTEST_LINE = 1.5, 1.5, 0.5
"""A line has this many levels of detail, as one 5 levels deep does, stands this many standard deviations
clear of the grain, and is this many inches long. Fibres and show-through hang together over less."""
SHORTEST_STUB = 0.07
"""A line that continues a rule counts from this length in inches."""
FAINTEST_BLOT, BLOT_SIGMAS, ROUGHEST_GRAIN = 5.0, 4.0, 4.0
"""A shorter mark needs more, as pencil 15 levels deep has. Grain counts as no rougher than the last."""
LEAST_BLOT = 14
"""A lone blot is dust until its pixels add up to this many times the least detail that counts."""
BOLD_BAND, FAINTEST_BOLD = (0.012, 0.05), 1.8
"""Inches of blur between which bold print and a watermark's edge show, and the levels that 7 deep leave."""
RINGING_REACH, MOST_RINGING = 0.03, 12.0
"""JPEG's ringing reaches these inches from ink. It is measured there as grain is, up to this much detail."""
PRINT_BAND, FAINTEST_PRINT, PRINT_RATIO, LEAST_PRINT = (0.006, 0.02), 0.6, 3.0, 0.02
"""Inches of blur between which small print shows; the mean levels that print 6 deep leaves there, and their
least ratio to those of the smoothest paper; and the square inches of a short word."""
PALER_SHARE, PALER_CELLS = 0.4, 20
"""Such print goes on, for up to these cells, wherever there is this share of that detail."""
PATTERN_BAND, FAINTEST_PATTERN, PATTERN_RATIO, LEAST_PATTERN = (0.015, 0.06), 0.9, 2.2, 0.04
"""The same for headings and drawings, in the channel in which they are deepest."""
PATTERN_SHARE = 0.6
"""They go on wherever there is this share of that detail."""
MOTTLING = 0.03
"""A tint has this many more levels of that detail for each level by which it is off the paper."""
BROAD = 4
"""Tints are looked for on the grid reduced by this, at about 40 dpi."""
FAINTEST_TONE, FAINTEST_HUE = 9, 5
"""Levels by which a tint differs from the paper. The palest highlighter differs by 7 in hue."""
FAINTEST_BAND, BAND_BLUR, SHORTEST_BAND = 1.7, 0.1, 0.5
"""A grey scan shows a yellow row 5 levels deep. Its edge stands out by these levels from these inches of
blur, and is this many inches long."""


def faint_marks(
    bare: np.ndarray, halo: np.ndarray, ruled: np.ndarray, paper: np.ndarray, dpi: float
) -> np.ndarray:
    """Return a mask of the marks on `bare`, a grid of `dpi` without the ink and its `halo`.

    `ruled` is the part of the halo that rules have. `paper`, of any size, is what the paper layer shows.
    """
    grey = as_grey(bare).astype(np.float32)
    detail = blur(grey, DETAIL_BAND[1]) - blur(grey, DETAIL_BAND[0])
    rough = _grain(detail[::5, ::5][halo[::5, ::5] == 0])
    least = max(FAINTEST_BLOT, BLOT_SIGMAS * min(rough, ROUGHEST_GRAIN))
    strength = np.abs(detail) * (1 - halo)
    near = cv2.dilate(halo, square(RINGING_REACH * dpi)) > halo
    ringing = min(BLOT_SIGMAS * grain(detail[::3, ::3][near[::3, ::3]]), MOST_RINGING)
    strength[near & (strength < ringing)] = 0
    blots = heavy_clusters(strength * (strength > least) / (least * LEAST_BLOT), square(1))
    ridges = (detail > max(FAINTEST_LINE, LINE_SIGMAS * rough)).view(np.uint8) & ~halo
    lines = _long_parts(ridges, SHORTEST_LINE * dpi)
    if ruled.any():  # where a rule fades, what is left of it is too short for a line
        lines |= seeded(
            _long_parts(ridges & ~near, SHORTEST_STUB * dpi),
            cv2.dilate(ruled, square(RINGING_REACH * dpi + 2)),
        )
    bold = enlarge(_bold_marks(reduce(bare, 2), touching(halo, 2), dpi / 2), 2, shape_of(bare))
    tints = _tints(bare, halo, paper) | _bands(reduce(grey, BROAD), dpi / BROAD)
    return blots | lines | bold | enlarge(tints, BROAD, shape_of(bare))


def faintest_print(bare: np.ndarray, halo: np.ndarray, dpi: float) -> np.ndarray:
    """Return a mask of the cells with print so pale that it is only a patch of more detail than paper."""
    grey = as_grey(bare).astype(np.float32)
    clear = 1 - cv2.dilate(_with_rim(halo, dpi), square(RINGING_REACH * dpi))
    smooth, wide = (blur(grey, inches * dpi) for inches in PRINT_BAND)
    detail, known = cv2.absdiff(smooth, wide) * clear, blur(reduce(clear.astype(np.float32), CELL), 0.7)
    mean, speckle = (
        blur(reduce(one, CELL), 0.7) / known.clip(0.5) for one in (detail, cv2.absdiff(smooth, grey) * clear)
    )
    usual = float(np.percentile(mean[known > 0.5], 10)) if (known > 0.5).any() else 0.0
    cells = reduce(grey, CELL)
    # Grain, and the dots of a printed tint, have more detail that is finer still. A tint is also mottled.
    mean *= mean > speckle / 2
    least = max(FAINTEST_PRINT, PRINT_RATIO * usual) + MOTTLING * np.abs(cells - _paper_level(cells))
    pale = cv2.dilate(lightest(detail, CELL), square(1)) < 2 * FAINTEST_BLOT
    found = cv2.morphologyEx(
        ((mean > least) & pale).view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8)
    )
    found = heavy_clusters(found / np.float32(LEAST_PRINT * (dpi / CELL) ** 2), square(1))
    return cv2.dilate(_continued(found, mean > least * PALER_SHARE, known), square(1))


def pale_patterns(bare: np.ndarray, halo: np.ndarray, dpi: float) -> np.ndarray:
    """Return a mask of the cells with pale headings or drawings in any colour, as on a sheet's back."""
    hidden = touching(cv2.dilate(_with_rim(halo, dpi), square(RINGING_REACH * dpi)), 2)
    clear = (1 - hidden).astype(np.float32)
    weights = per_channel(clear, bare)
    paper = reduce(bare, 2) * weights
    smooth, wide = (
        blur(paper, inches * dpi / 2) / per_channel(blur(clear, inches * dpi / 2).clip(1e-3), bare)
        for inches in PATTERN_BAND
    )
    detail = np.atleast_3d(cv2.absdiff(smooth, wide)).max(axis=2) * clear
    known = blur(reduce(clear, CELL // 2), 1)
    mean, is_known = blur(reduce(detail, CELL // 2), 1) / known.clip(0.5), known > 0.5
    usual = float(np.percentile(mean[is_known], 10)) if is_known.any() else 0.0
    least = max(FAINTEST_PATTERN, PATTERN_RATIO * usual)
    pale = cv2.dilate(lightest(detail, CELL // 2), square(2)) < 2 * FAINTEST_BLOT
    found = cv2.morphologyEx(((mean > least) & pale).view(np.uint8), cv2.MORPH_OPEN, square(1))
    found = heavy_clusters(found / np.float32(LEAST_PATTERN * (dpi / CELL) ** 2), square(2))
    return _continued(found, mean > least * PATTERN_SHARE, known)


def _paper_level(cells: np.ndarray) -> float:
    """Return the usual level of the sheet, which may be smaller than the dark lid or desk around it."""
    usual, light = np.percentile(cells, (50, PAPER_PERCENTILE))
    return float(usual if usual > DARK * light else np.median(cells[cells >= DARK * light]))


def _continued(found: np.ndarray, paler: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Extend the cells `found` over the `paler` ones nearby, and among ink, where little paper is `known`."""
    among_ink = (known < 0.5) & (cv2.dilate(known, square(2)) > 0.01)  # and not deep in a logo or a lid
    goes_on = (paler | among_ink) & (cv2.dilate(found, square(PALER_CELLS)) > 0)
    return seeded(cv2.morphologyEx(goes_on.view(np.uint8), cv2.MORPH_CLOSE, square(1)), found)


def _bold_marks(bare: np.ndarray, halo: np.ndarray, dpi: float) -> np.ndarray:
    """Grain averages out over a wide stroke, which can therefore be read when it is far paler."""
    grey = as_grey(bare).astype(np.float32)
    strength = np.abs(blur(grey, BOLD_BAND[1] * dpi) - blur(grey, BOLD_BAND[0] * dpi))
    least = max(FAINTEST_BOLD, BLOT_SIGMAS * _grain(strength))
    strength *= 1 - cv2.dilate(_with_rim(halo, dpi), square(BOLD_BAND[1] * dpi))  # scanners leave a haze
    return heavy_clusters(strength * (strength > least) / (least * LEAST_BLOT), square(1))


def _with_rim(halo: np.ndarray, dpi: float) -> np.ndarray:
    """Add the border of the image, where the sheet's edge casts a shadow."""
    rim = round(2 * BOLD_BAND[1] * dpi)
    return np.pad(halo[rim:-rim, rim:-rim], rim, constant_values=1) if min(halo.shape) > 2 * rim > 0 else halo


def _grain(detail: np.ndarray) -> float:
    """Estimate a normal variable's deviation from its lowest quarter, as ruling can reach half the pixels."""
    return float(np.percentile(np.abs(detail), 25)) / 0.32 if detail.size else 0.0


def _long_parts(mask: np.ndarray, length: float) -> np.ndarray:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    long = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) >= length
    return mask & long.view(np.uint8)[np.asarray(labels, np.int32)]


def _tints(bare: np.ndarray, halo: np.ndarray, paper: np.ndarray) -> np.ndarray:
    seen = reduce(bare, BROAD).astype(np.float32)
    difference = blur(seen - stretch(paper, shape_of(seen)), 0.8)
    doubt = 1 + blur(reduce(halo.astype(np.float32), BROAD), 0.8)  # among print the paper is only guessed
    tinted = np.abs(as_grey(difference)) > FAINTEST_TONE * doubt
    if bare.ndim == 3:
        usual = np.median(paper.reshape(-1, 3), axis=0).astype(np.float32)
        off_paper, off_usual = _hue(difference), _hue(blur(seen, 0.8) - usual)
        # The paper layer has a blur of a highlighter's hue, which must not pass for the highlighter.
        tinted |= (off_paper > FAINTEST_HUE * np.sqrt(doubt)) | (
            np.minimum(2 * off_paper, off_usual) > FAINTEST_HUE + 1
        )
    return tinted.view(np.uint8)


def _bands(grey: np.ndarray, dpi: float) -> np.ndarray:
    """Return a mask of the palest level or upright bands, with the paper between them."""
    rim = round(BAND_BLUR * dpi)  # the shadow of the sheet's edge is no band
    grey = grey[np.ix_(*(np.arange(side).clip(rim, max(side - 1 - rim, 0)) for side in grey.shape))]
    tone, length = grey - blur(grey, BAND_BLUR * dpi), round(SHORTEST_BAND * dpi) | 1
    found = np.zeros(tone.shape, np.uint8)
    for size in (length, 1), (1, length):
        mean = cv2.blur(tone, size)
        side = (np.abs(mean) > max(FAINTEST_BAND, BLOT_SIGMAS * _grain(mean))).view(np.uint8)
        found |= cv2.morphologyEx(side, cv2.MORPH_OPEN, np.ones(size[::-1], np.uint8))
    return cv2.dilate(found, square(2 * BAND_BLUR * dpi))


def _hue(difference: np.ndarray) -> np.ndarray:
    _, red, blue = cv2.split(cv2.cvtColor(difference, cv2.COLOR_RGB2YCrCb))
    return cv2.magnitude(red - 0.5, blue - 0.5)
