"""The judge notices damage that is done to a rendering on purpose."""

import numpy as np
import pytest

from ocrmypdf_docrestore.layers import Judge, Scan
from ocrmypdf_docrestore.layers.fidelity import faults
from tests.layers.pages import Page

PLACE = (0.4, 1.7, 2.0, 2.2)


def grid(page, **scanner):
    return Scan.of(page.scan(**scanner), 300).grid


def page_with(text="Total 3,860.50", colour=(25, 25, 25)):
    return Page(height=2.4).text().text([text], x=0.5, y=1.8, colour=colour, font="LiberationMono-Regular")


DAMAGE = {
    "a point is lost": lambda: (page_with(), page_with("Total 3,860 50")),
    "a point is added": lambda: (page_with("Total 3,860 50"), page_with()),
    "8 becomes 3": lambda: (page_with(), page_with("Total 3,360.50")),
    "red becomes black": lambda: (page_with(colour=(190, 30, 30)), page_with()),
    "pencil is lost": lambda: (page_with().scribble(PLACE, (237, 237, 237)), page_with()),
    "highlighter is lost": lambda: (page_with().box((0.5, 1.8, 1.6, 1.94), (255, 255, 235)), page_with()),
    "shading is lost": lambda: (page_with().box(PLACE, (240, 240, 240)), page_with()),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_found_where_it_is(damage):
    source, rendered = DAMAGE[damage]()
    found = faults(grid(source), grid(rendered, noise=0, quality=None), 150)
    rows = np.flatnonzero((found.fine | found.broad).any(axis=1)) / 150
    assert len(rows)
    assert rows.min() > 1.6


def test_noise_and_sharper_edges_are_no_damage():
    assert not faults(grid(page_with(), noise=4), grid(page_with(), blur=0.3, noise=0, quality=None), 150)


def test_a_second_look_at_changed_tiles_finds_what_a_whole_look_does():
    source = grid(page_with().scribble((3.6, 1.7, 4.4, 2.0), (220, 220, 220)))
    judge = Judge(source, 150)
    judge.faults(grid(page_with("Total 3,860 50")))
    second = grid(page_with("Total 3,360.50"))
    again, whole = judge.faults(second), Judge(source, 150).faults(second)
    assert whole.fine[:, :300].any()
    assert whole.fine[:, 500:].any()
    assert np.array_equal(again.fine, whole.fine)
    assert np.array_equal(again.broad, whole.broad)
