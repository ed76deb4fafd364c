"""The gate's later rounds search less of a page, and miss nothing that has changed or is still wrong."""

import numpy as np

from ocrmypdf_docrestore.guard import Rounds, check_page
from tests import letters


def test_later_rounds_find_what_is_still_wrong_and_what_is_newly_wrong():
    page = letters.letter()
    [upper, lower] = np.s_[: len(page) // 2], np.s_[len(page) // 2 :]
    blank, seen = np.full_like(page, np.median(page)), []

    def check(picture, watched):
        seen.append(watched.mean())
        return check_page(page, picture, letters.DPI, watched=watched)

    rounds = Rounds(check)
    for erased in (upper, upper, lower):
        picture = page.copy()
        picture[erased] = blank[erased]
        assert (
            {one.box for one in rounds.faults_of(picture) if one.kind == "lost"}
            == {one.box for one in check_page(page, picture, letters.DPI) if one.kind == "lost"}
            != set()
        )
    assert rounds.faults_of(page) == []
    assert seen[0] == 1 > 0.6 > seen[1]
