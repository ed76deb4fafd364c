import cv2
import numpy as np
import pytest

from ocrmypdf_docrestore.dewarp import books, checks, lines
from ocrmypdf_docrestore.dewarp.ink import Ink
from ocrmypdf_docrestore.dewarp.sheets import Sheet
from ocrmypdf_docrestore.dewarp.straighten import straighten
from ocrmypdf_docrestore.dewarp.warp import FRAME, Warp, lattice
from ocrmypdf_docrestore.imaging.resampling import size_of
from tests.dewarp.scenes import flat_page, ink_shift


def ink_of(page: np.ndarray, warp: Warp = FRAME) -> Ink:
    return Ink.of(page, warp, size_of(page))


def sagging() -> Warp:
    grid = lattice(65)
    grid[..., 1] += 0.02 * np.sin(5 * grid[..., 0]) * (1.5 - grid[..., 1])
    return Warp.through(grid)


def sheet_at(warp: Warp) -> Sheet:
    """A network's opinion that offers no mask to lean on."""
    return Sheet(warp, FRAME, np.zeros((8, 8), np.float32), np.array([0, 1, 0, 0]))


@pytest.mark.parametrize("sideways", [False, True])
def test_curved_lines_become_straight(sideways):
    bent = sagging().sample(flat_page(), size_of(flat_page()), border=cv2.BORDER_REPLICATE)
    photo = cv2.transpose(bent) if sideways else bent
    ink = ink_of(photo)
    result = straighten(ink, FRAME).sample(photo, size_of(photo), border=cv2.BORDER_REPLICATE)
    assert ink.sideways == sideways
    assert ink_shift(bent, flat_page()) > 5
    assert ink_shift(cv2.transpose(result) if sideways else result, flat_page()) < 2


def test_a_straight_page_holds_still():
    assert np.abs(straighten(ink_of(flat_page()), FRAME).grid(17) - lattice(17)).mean() < 0.002


def test_a_sloping_line_is_not_bent_level():
    page = flat_page().copy()
    page[1350:] = page[0, 0]
    cv2.line(page, (200, 1800), (1300, 1745), (30, 30, 30), 3, cv2.LINE_AA)
    assert np.abs(straighten(ink_of(page), FRAME).grid(17) - lattice(17))[12:, :, 1].max() < 0.002


def test_the_sloping_edges_of_a_picture_are_not_bent_level():
    page = flat_page().copy()
    page[1350:] = page[0, 0]
    shape = cv2.fillPoly(
        np.zeros_like(page), [np.array([(300, 1500), (1200, 1590), (1200, 1850), (300, 1760)])], (1, 1, 1)
    )
    page = np.where(shape, np.random.default_rng(0).integers(30, 130, (*page.shape[:2], 1), np.uint8), page)
    assert np.abs(straighten(ink_of(page), FRAME).grid(17) - lattice(17))[12:, :, 1].max() < 0.003


def test_a_sparse_page_holds_still():
    page = np.full((1400, 1000), 230, np.uint8)
    cv2.line(page, (400, 700), (480, 720), 0, 3)
    assert np.abs(straighten(ink_of(page), FRAME).grid(17) - lattice(17)).max() < 0.001


def test_a_folded_map_is_rejected():
    grid = lattice(33)
    grid[:, 10:14, 0] = grid[:, 13:9:-1, 0]
    with pytest.raises(checks.Rejected, match="folds"):
        checks.require_unfolded(Warp.through(grid))
    checks.require_unfolded(sagging())


def test_a_map_that_bends_straight_lines_is_rejected():
    with pytest.raises(checks.Rejected, match="less straight"):
        checks.require_straighter(ink_of(flat_page()), sagging(), FRAME)


def test_a_tight_map_is_widened_to_hold_the_text():
    tight = FRAME.window(0.16, 0, 1, 1)  # the text starts at 0.114
    widened = checks.holding_all_ink(ink_of(flat_page(), tight), tight, sheet_at(tight))
    assert 0.08 < widened.grid(2)[0, 0, 0] < 0.114


def test_a_map_that_cuts_deep_into_the_text_is_rejected():
    cut = FRAME.window(0.3, 0, 1, 1)
    with pytest.raises(checks.Rejected, match="cuts off ink"):
        checks.holding_all_ink(ink_of(flat_page(), cut), cut, sheet_at(cut))


def test_cropping_to_one_of_two_sheets_is_rejected():
    left, right = FRAME.window(0, 0, 0.5, 1), FRAME.window(0.5, 0, 1, 1)
    ink = Ink.of(np.hstack([flat_page()] * 2), left, size_of(flat_page()))
    with pytest.raises(checks.Rejected, match="leaves out"):
        checks.require_most_text(ink, [left])
    checks.require_most_text(ink, [left, right])


def test_reading_starts_on_the_side_that_short_lines_cling_to():
    drawn = ink_of(flat_page()).drawn(FRAME)
    assert len(lines.text_lines(drawn)) > 15
    assert not books.starts_at_far_side([drawn, drawn])
    assert books.starts_at_far_side([cv2.flip(drawn, 1)] * 2)


def test_entries_in_the_last_column_of_a_ledger_do_not_reverse_its_pages():
    drawn = np.zeros((500, 400), np.uint8)
    for row in range(20):
        for left in (20, 160, 300) if row % 3 else (300,):
            cv2.putText(drawn, "summons", (left, 30 + 22 * row), cv2.FONT_HERSHEY_SIMPLEX, 0.45, 255, 1)
    assert lines.orderliness(drawn) > lines.PRINTED
    assert not books.starts_at_far_side([drawn, drawn])
