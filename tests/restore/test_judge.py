"""What the judge is shown, and how labels bear on its thresholds."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from ocrmypdf_docrestore import restore
from ocrmypdf_docrestore.glyphs import Page
from ocrmypdf_docrestore.glyphs.census import Census
from ocrmypdf_docrestore.glyphs.classes import classify
from ocrmypdf_docrestore.glyphs.shapes import differing
from ocrmypdf_docrestore.guard.labels import UNREAD
from ocrmypdf_docrestore.restore import judge
from tests.scans import coverage, scanned, text_page


@pytest.fixture(scope="module")
def page():
    return Page.of(scanned(coverage(["e " * 36] * 8, width=1300)), 300)


def changed(page, labels=None):
    [plan] = restore.make_plans([page], labels)
    return differing(page.glyphs, restore.restore(page, plan).glyphs)


def test_a_glyph_that_was_read_otherwise_than_its_class_stays_as_scanned(page):
    labels = np.full(page.glyphs.size, ord("e"))
    odd = np.flatnonzero(changed(page, [labels]))[:3]
    labels[odd] = ord("c")
    now = changed(page, [labels])
    assert len(odd) == 3
    assert not now[odd].any()
    assert now.mean() > 0.8


def test_only_a_label_that_agrees_lowers_the_threshold(page):
    labels = np.resize([UNREAD, ord("e")], page.glyphs.size)
    moves = restore.make_plans([page], [labels])[0].attempts[0]
    read = labels[moves.pairs.glyphs] > 0
    assert set(moves.thresholds[~read]) == {judge.SURE_ALONE}
    assert moves.thresholds[read].min() == judge.SURE_WITH_LABEL < judge.SURE_ALONE


def test_a_label_is_no_witness_for_an_accent_or_on_noisy_print(page):
    noisy = Page.of(scanned(gaussian_filter(coverage(["e " * 36] * 8), 1.1), noise=0.13), 300)
    for one, letter in ((page, "ě"), (noisy, "e")):
        [plan] = restore.make_plans([one], [np.full(one.glyphs.size, ord(letter))])
        assert set(plan.attempts[0].thresholds) == {judge.SURE_ALONE}


def test_labels_split_a_class_that_holds_two_characters():
    ink = scanned(coverage(["l I " * 20] * 6, 30, "LiberationSans-Regular", 800))
    page = Page.of(ink, 300)
    census = Census.of([page.glyphs])
    rows = page.boxes[:, 3] // 42
    labels = np.empty(page.glyphs.size, np.int64)
    labels[np.lexsort((page.boxes[:, 0], rows))] = np.resize([ord("l"), ord("I")], len(labels))
    labels = census.largest([labels])

    def purity(members):
        return sum(np.bincount(labels[members == one]).max() for one in set(members)) / len(members)

    assert purity(classify(census.glyphs, labels).members) > purity(classify(census.glyphs).members) + 0.05


def test_neither_a_move_nor_descent_changes_a_glyph_that_the_judge_refuses():
    page = Page.of(text_page(), 300)
    [plan] = restore.make_plans([page])
    for attempts in (plan.attempts[:2], plan.attempts[2:]):
        results = []
        for threshold in (-1e9, 1e9):
            own = tuple(replace(one, thresholds=np.full(len(one.thresholds), threshold)) for one in attempts)
            results.append(restore.restore(page, replace(plan, attempts=own)).ink())
        assert not np.array_equal(results[0], text_page())
        assert np.array_equal(results[1], text_page())
