from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from ocrmypdf_docrestore import jbig2, restore
from ocrmypdf_docrestore.glyphs import Page, cut_apart
from ocrmypdf_docrestore.guard.bound import radius_for
from ocrmypdf_docrestore.guard.labels import IN_LANGUAGE, Spelling
from ocrmypdf_docrestore.jbig2 import dictionary, script, text
from ocrmypdf_docrestore.jbig2.bitmaps import view
from ocrmypdf_docrestore.symbols import encode
from tests.decoders import jbig2dec
from tests.promise import broken_clauses
from tests.scans import coverage, prose, scanned, text_page


def restored(inks, dpi=300):
    pages = cut_apart([Page.of(ink, dpi) for ink in inks])
    plans = restore.make_plans(pages, [Spelling.blank(page.glyphs.size, IN_LANGUAGE) for page in pages])
    return [restore.restore(page, plan) for page, plan in zip(pages, plans, strict=True)], plans[0].entries


def decoded(coded):
    return [jbig2dec(stream, coded.shared) for stream in coded.pages]


@pytest.fixture(scope="module")
def inks():
    return [text_page(seed, 16) for seed in range(3)]


def test_restoration_keeps_the_bound_decodes_as_meant_and_beats_lossless(inks):
    pages, entries = restored(inks)
    coded = encode(pages, entries)
    for ink, page, seen in zip(inks, pages, decoded(coded), strict=True):
        assert np.array_equal(seen, page.ink())
        assert not broken_clauses(ink, seen)
    lossless = encode([Page.of(ink, 300) for ink in inks])
    assert all(map(np.array_equal, decoded(lossless), inks))
    assert 1.5 * coded.size < lossless.size < sum(len(jbig2.page_stream(ink)) for ink in inks) / 1.3


@settings(max_examples=25)
@given(
    st.integers(0, 2**32),
    st.sampled_from([0, 0.02, 0.3]),
    st.sampled_from([150, 300, 600]),
    st.integers(0, 150),
)
def test_any_page_of_stamped_shapes_round_trips_within_the_bound(seed, noise, dpi, count):
    rng = np.random.default_rng(seed)
    shapes = [cv2.GaussianBlur(rng.normal(size=rng.integers(2, 90, 2)), (0, 0), 2.5) * 9 for _ in range(4)]
    field = np.full((490, 590), -1.0)
    for y, x, shape in zip(*(rng.integers(limit, size=count) for limit in (400, 500, 4)), strict=True):
        field[y : y + len(shapes[shape]), x : x + shapes[shape].shape[1]] = shapes[shape]
    ink = (field + rng.normal(0, noise, field.shape) > 0.3)[20:, 20:].astype(np.uint8)
    [page], entries = restored([ink], dpi)
    assert not broken_clauses(ink, page.ink(), radius_for(dpi))
    assert np.array_equal(decoded(encode([page], entries))[0], page.ink())
    assert np.array_equal(decoded(encode(cut_apart([Page.of(ink, dpi)])))[0], ink)


def test_references_start_where_pdfbox_can_follow(inks, monkeypatch):
    lefts, real = [], script.decisions

    def decisions(steps, *more):
        lefts.extend(steps[steps[:, 0] == script.REFINED_BITMAP, 4])
        return real(steps, *more)

    monkeypatch.setattr(dictionary, "script", SimpleNamespace(**vars(script) | {"decisions": decisions}))
    monkeypatch.setattr(text, "script", dictionary.script)
    encode([Page.of(ink, 300) for ink in inks])
    assert -5 <= min(lefts) < 0 < max(lefts) <= 1


def test_rolling_back_gives_a_box_its_scanned_pixels_and_leaves_the_rest(inks):
    [page], _ = restored(inks[:1])
    box = np.s_[60:200, 100:500]
    back = page.rolled_back(np.array([[60, 100, 200, 500]])).ink()
    assert (page.ink()[box] != inks[0][box]).any()
    assert np.array_equal(back[box], inks[0][box])
    assert np.array_equal(back[300:], page.ink()[300:])
    assert not broken_clauses(inks[0], back)


def test_a_split_beside_the_reported_piece_does_not_cost_the_whole_page():
    ink = np.zeros((60, 400), np.uint8)
    ink[20:30, 20:30] = ink[25, 30:50] = ink[20:30, 50:60] = ink[20:30, 350:360] = 1
    page = Page.of(ink, 300).cut([[0, 8, 18, 40], None])
    glyphs = page.glyphs.copy()
    view(glyphs, 1)[5, 7:] = view(glyphs, 3)[0, 0] = 0
    mended = replace(page, glyphs=glyphs).within_bound().ink()
    assert np.argwhere(mended != ink).tolist() == [[20, 350]]


def test_halftone_and_dither_keep_every_pixel(inks):
    ramp = np.tile(np.linspace(30, 225, 1300), (300, 1))
    y, x = np.mgrid[:300, :1300]
    screen = ramp < 128 + 64 * (np.cos((x + y) * 0.9) + np.cos((x - y) * 0.9))
    dither = ~np.asarray(Image.fromarray(ramp.astype(np.uint8)).convert("1"))
    ink = np.vstack([inks[0], screen, dither]).astype(np.uint8)
    [page], _ = restored([ink])
    assert np.array_equal(page.ink()[-600:], ink[-600:])
    assert (page.ink() != ink).any()


def test_touching_letters_are_cut_without_changing_a_pixel():
    covered = coverage([*prose(14), "a  n  e  s  " * 8, "nan  nen  sne  nes"])
    ink = scanned(covered)
    last = ink[round(16.45 * 64) :]
    last[22:24, 46:460] |= cv2.morphologyEx(last, cv2.MORPH_CLOSE, np.ones((1, 9)))[22:24, 46:460]
    whole = Page.of(ink, 300)
    [cut] = cut_apart([whole])
    assert cut.glyphs.size > whole.glyphs.size
    assert np.array_equal(cut.ink(), ink)


def test_a_ragged_rule_is_straightened(inks):
    ink = np.pad(inks[0], ((0, 60), (0, 0)))
    ink[-30:-26, 50:1200] = 1
    ink[-26, 50:1200] = np.random.default_rng(0).random(1150) < 0.25
    [page], _ = restored([ink])
    assert page.ink()[-26].sum() < 0.1 * ink[-26].sum()
    assert page.ink()[-30:-26, 50:1200].all()


@pytest.mark.parametrize("density", [0, 0.5, 1])
def test_blank_noise_and_black_pages_are_coded_generically_as_they_are(density):
    ink = (np.random.default_rng(0).random((600, 600)) < density).astype(np.uint8)
    coded = encode(*restored([ink]))
    assert not coded.shared
    assert np.array_equal(decoded(coded)[0], ink)
