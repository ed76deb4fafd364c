"""What the judge is shown, and how labels bear on its thresholds."""

from dataclasses import replace

import numpy as np
import pytest

from ocrmypdf_docrestore import restore
from ocrmypdf_docrestore.glyphs import Page
from ocrmypdf_docrestore.glyphs.census import Census
from ocrmypdf_docrestore.glyphs.classes import classify
from ocrmypdf_docrestore.glyphs.shapes import differing
from ocrmypdf_docrestore.guard.labels import IN_LANGUAGE, ON_LEGIBLE_PAGE, READ, UNWITNESSED, Spelling
from ocrmypdf_docrestore.restore.thresholds import needed
from tests.scans import coverage, scanned, text_page


@pytest.fixture(scope="module")
def page():
    return Page.of(scanned(coverage(["e " * 36] * 8, width=1300)), 300)


def planned(page, labels, standings):
    blank = Spelling.blank(page.glyphs.size)
    spelling = replace(blank, labels=blank.labels + labels, standings=blank.standings + standings)
    return restore.make_plans([page], [spelling])[0]


def changed(page, labels):
    return differing(page.glyphs, restore.restore(page, planned(page, labels, IN_LANGUAGE)).glyphs)


def test_a_glyph_that_was_read_otherwise_than_its_class_stays_as_scanned(page):
    labels = np.full(page.glyphs.size, ord("e"))
    odd = np.flatnonzero(changed(page, labels))[:3]
    labels[odd] = ord("c")
    now = changed(page, labels)
    assert len(odd) == 3
    assert not now[odd].any()
    assert now.mean() > 0.8


def thresholds(page, labels, standings):
    moves = planned(page, labels, standings).attempts[0]
    found = np.full(page.glyphs.size, np.nan)
    found[moves.pairs.glyphs] = moves.thresholds
    return found


def test_the_better_the_witness_the_less_is_asked_of_the_judge(page):
    found = [np.nanmax(thresholds(page, 0, standing)) for standing in (UNWITNESSED, READ, IN_LANGUAGE)]
    assert found[0] > found[1] > found[2]


def test_less_is_asked_for_a_large_glyph_unless_it_is_a_stem_or_the_bound_is_wider():
    shapes, blank = np.array([(18, 12), (28, 20), (60, 6)]), Spelling.blank(3, READ)
    (small, large, stem), finer = (needed(blank, blank.labels, shapes, radius) for radius in (1, 2))
    assert stem == small == finer[1] > large


def test_a_large_zero_needs_as_much_as_a_small_one_since_an_o_may_be_only_a_pixel_wider():
    shapes, blank = np.array([(18, 12), (28, 20), (28, 20)]), Spelling.blank(3, READ)
    small, large, other = needed(blank, np.array([ord(name) for name in "007"]), shapes, 1)
    assert small == large > other


@pytest.mark.parametrize(("letter", "like"), [("e", READ), ("干", UNWITNESSED), ("\0", UNWITNESSED)])
def test_an_unread_glyph_counts_as_read_if_others_of_its_class_were_read_as_a_plain_character(
    page, letter, like
):
    unread = np.arange(page.glyphs.size) % 9 == 0
    found = thresholds(page, np.where(unread, 0, ord(letter)), np.where(unread, ON_LEGIBLE_PAGE, READ))
    assert np.nanmedian(found[unread]) == np.nanmedian(thresholds(page, 0, like))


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
