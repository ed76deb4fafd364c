"""Rare characters among many of their look-alike, judged by a reader that knows the font."""

from collections import namedtuple

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter
from scipy.special import log_ndtr

from ocrmypdf_docrestore import restore
from ocrmypdf_docrestore.glyphs import Page, cut_apart
from ocrmypdf_docrestore.guard.labels import READ, UNWITNESSED, Spelling
from ocrmypdf_docrestore.restore import thresholds
from tests.scans import FINE, font

Scanner = namedtuple("Scanner", "blur noise threshold")
USUAL, DARK, LIGHT = Scanner(0.6, 0.07, 0.45), Scanner(1, 0.1, 0.3), Scanner(0.85, 0.085, 0.45)
CLEAR = 7.0
FAMILIES = [
    ("8", "6"),
    ("0", "O"),
    ("l", "I"),
    ("l", "1"),
    ("e", "é"),
    ("e", "c"),
    ("i", "í"),
    ("h", "b"),
    ("25", "2.5"),
    ("2.5", "2,5"),
]


def views(text, face, em, blur):
    """The text through the scanner's optics, at each shift of up to two pixels."""
    side = 2 * em * FINE
    cell = Image.new("L", (side, side))
    ImageDraw.Draw(cell).text((side // 2, 3 * side // 4), text, 255, font(face, em), "ms")
    seen = gaussian_filter(np.asarray(cell, np.float32) / 255, blur * FINE)
    shifts = range(-6, 7)
    return np.array([[np.roll(seen, (y, x), (0, 1))[::FINE, ::FINE] for x in shifts] for y in shifts])


def likelihood(cells, seen, scanner):
    depth = (seen.reshape(-1, cells[0].size) - scanner.threshold) / scanner.noise
    ink, paper = log_ndtr(depth).clip(-6), log_ndtr(-depth).clip(-6)
    return (cells.reshape(len(cells), -1) @ (ink - paper).T + paper.sum(axis=1)).max(axis=1)


def swaps(
    face, em, families=FAMILIES, scanner=USUAL, every=300, standing=UNWITNESSED, tamper=lambda cells: None
):
    """How many cells that were clearly one of a pair are clearly the other, and how many changed at all."""
    rng = np.random.default_rng(em)
    pairs = [[views(text, face, em, scanner.blur) for text in family] for family in families]
    rare = np.arange(300) % every == every // 2
    phases = rng.integers(4, 8, (len(pairs), 300, 2))
    grey = np.array(
        [
            [pair[int(r)][y, x] for r, (y, x) in zip(rare, at, strict=True)]
            for pair, at in zip(pairs, phases, strict=True)
        ]
    )
    cells = (grey + rng.normal(0, scanner.noise, grey.shape) > scanner.threshold).astype(np.uint8)
    page = Page.of(cells.reshape(-1, 30, 2 * em, 2 * em).swapaxes(1, 2).reshape(-1, 60 * em), 300)
    [page] = cut_apart([page])
    [plan] = restore.make_plans([page], [Spelling.blank(page.glyphs.size, standing)])
    after = restore.restore(page, plan).ink()
    after = after.reshape(-1, 2 * em, 30, 2 * em).swapaxes(1, 2).reshape(cells.shape)
    tamper(after)
    count = 0
    for (common, other), old, new in zip(pairs, cells, after, strict=True):
        was, now = (
            np.where(rare, -1, 1) * (likelihood(one, common, scanner) - likelihood(one, other, scanner))
            for one in (old, new)
        )
        count += ((was > CLEAR) & (now < -CLEAR)).sum()
    return count, (after != cells).any(axis=(2, 3)).sum()


@pytest.mark.parametrize("face", ["LiberationSans-Regular", "LiberationSerif-Regular", "LiberationMono-Bold"])
@pytest.mark.parametrize("em", [19, 29, 42])
def test_one_rare_character_among_hundreds_survives_although_tesseract_vouches_for_it(face, em):
    swapped, changed = swaps(face, em, standing=READ)
    assert swapped == 0
    assert changed > 100


def test_the_judge_sees_a_planted_swap():
    def plant(cells):
        cells[0, 150] = cells[0, 0]

    assert swaps("LiberationSerif-Regular", 29, tamper=plant)[0] == 1


HARD = {
    "digits on a dark scan": ("Carlito-Regular", 31, ["5S", "8B", "0O"], DARK),
    "accents on a dark scan": ("Carlito-Regular", 33, ["ěĕ", "şș", "öő"], DARK),
    "Chinese": ("DroidSansFallbackFull", 28, ["土士", "千干", "未末"], LIGHT),
}


@pytest.mark.parametrize("case", HARD)
def test_look_alikes_that_share_a_class_stay_apart(case):
    assert swaps(*HARD[case], every=15)[0] == 0


def test_it_is_the_network_that_keeps_them_apart(monkeypatch):
    monkeypatch.setattr(thresholds, "needed", lambda _, names, *more: np.full(len(names), -1e9))
    assert any(swaps(*case, every=15)[0] for case in HARD.values())
