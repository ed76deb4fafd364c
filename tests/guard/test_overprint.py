"""Print that other ink crosses must not merge with it."""

import numpy as np
import pytest

from ocrmypdf_docrestore.guard import check_page
from tests.layers.pages import Page

RED, BLUE, GREY = (170, 30, 40), (50, 70, 200), (110, 110, 110)


def stamped(colour):
    return Page(width=7, height=1.6).text().box((5, 0.5, 6, 0.56), colour)


def merged_in(before, after):
    faults = check_page(before.scan(), after.scan(noise=0), 300)
    return [fault.box for fault in faults if fault.kind == "merged"]


@pytest.mark.parametrize("colour", [RED, BLUE, GREY])
def test_a_digit_under_a_stamp_may_not_take_its_colour(colour):
    before, after = (stamped(colour).text(["8"], 5.5, 0.45, 8) for _ in range(2))
    assert merged_in(before, after) == []
    bar = after.within((5, 0.5, 6, 0.56))
    after.light[bar] = stamped(colour).light[bar]
    boxes = np.array(merged_in(before, after)) / 300
    assert len(boxes) and (np.abs(boxes - (5.5, 0.5, 5.56, 0.56)) < 0.06).all()


def test_a_correction_in_pen_may_not_become_one_ink_with_the_print():
    def corrected(pen, printed):
        return Page(width=7, height=1.6).text(["1"], pt=11, colour=printed).text(["4"], pt=11, colour=pen)

    assert merged_in(corrected(BLUE, (25, 25, 25)), corrected(BLUE, BLUE))


def test_one_ink_may_become_a_little_deeper():
    pages = (Page(width=7, height=1.6).text(colour=colour) for colour in ((230, 50, 60), (200, 25, 40)))
    assert merged_in(*pages) == []
