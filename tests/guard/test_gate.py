import cv2
import numpy as np
import pytest

from ocrmypdf_docrestore.guard import MappedPage, check_flattening, check_page
from tests.letters import AMOUNT, DPI, MARKS, PAPER, captured, letter, photo, true_map


def scan_faults(after):
    return check_page(captured(letter()), after, DPI)


def photo_faults(after):
    return check_flattening(photo(), [MappedPage(after, DPI, true_map())])


either = pytest.mark.parametrize("check", [scan_faults, photo_faults])


def all_within(faults, box, margin=100):
    left, top, right, bottom = np.add(box, (-margin, -margin, margin, margin))
    boxes = [fault.box for fault in faults]
    return boxes and all(a >= left and b >= top and c <= right and d <= bottom for a, b, c, d in boxes)


@either
@pytest.mark.parametrize("scale", [1, 1.5])
def test_a_cleaner_page_passes_at_any_resolution(check, scale):
    assert check(cv2.resize(letter(), None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)) == []


@either
@pytest.mark.parametrize("name", MARKS)
def test_an_erased_mark_fails_where_it_was(check, name):
    assert all_within(check(letter(without=(name,))), MARKS[name])


@either
def test_pencil_that_has_faded_to_a_third_fails(check):
    faded = cv2.addWeighted(letter(), 1 / 3, letter(without=("pencil",)), 2 / 3, 0)
    assert all_within(check(faded), MARKS["pencil"])


@either
@pytest.mark.parametrize("amount", ["1,880.50", "1,380.60", "1,330.50", "1,388.50", "1.380,50"])
def test_a_changed_digit_or_point_fails(check, amount):
    assert all_within(check(letter(amount=amount)), AMOUNT)


@either
def test_an_added_word_fails(check):
    forged = cv2.putText(letter().copy(), "void", (100, 1540), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (30, 30, 30), 2)
    assert "added" in {fault.kind for fault in check(forged)}


@either
def test_a_red_figure_that_became_black_fails(check):
    page, (left, top, right, bottom) = letter().copy(), MARKS["red figure"]
    page[top:bottom, left:right] = page[top:bottom, left:right, 1:2]
    assert "tone" in {fault.kind for fault in check(page)}


def test_a_scan_may_not_be_relit():
    shade = np.interp(np.arange(len(letter())), (200, 700), (0.7, 1))[:, None, None]
    assert "tone" in {fault.kind for fault in check_page(captured(letter() * shade), letter(), DPI)}


def test_black_and_white_may_drop_tints_but_not_strokes():
    def thresholded(page):
        return np.uint8(255) * (cv2.cvtColor(page, cv2.COLOR_RGB2GRAY) > 185)

    before = captured(letter())
    assert check_page(before, thresholded(before), DPI, colour=False) == []
    assert check_page(before, thresholded(captured(letter(without=("line",)))), DPI, colour=False)


def test_the_shadow_of_a_scans_edge_may_go_and_writing_there_may_not():
    shaded = letter().copy()
    shaded[:, 4:9] = 90
    assert check_page(captured(shaded), letter(), DPI) == []
    written = cv2.putText(
        letter().copy(), "page 2 of 3", (500, 12), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0), 2
    )
    assert check_page(captured(written), letter(), DPI)


def test_a_cropped_note_is_found_in_the_photo():
    [*faults] = check_flattening(photo(), [MappedPage(letter()[:1504], DPI, true_map(bottom=0.94))])
    assert {(fault.kind, fault.page) for fault in faults} == {("outside", None)}
    assert all_within(faults, (980, 1790, 1450, 1890))


@pytest.mark.parametrize(("room", "passes"), [(-3, False), (12, True)])
def test_an_edge_that_grazes_the_last_letter_of_a_note_is_found(room, passes):
    right = np.flatnonzero((letter()[1500:, :, 0] < 128).any(axis=0)).max() + 1 + room
    page = MappedPage(letter()[:, :right], DPI, true_map(right=right / 1200))
    faults = check_flattening(photo(), [page])
    assert any(fault.kind == "outside" and fault.box[1] > 1750 for fault in faults) != passes


@pytest.mark.parametrize(("beside", "passes"), [("slip", False), ("neighbour", True)])
def test_a_whole_slip_must_be_kept_and_one_that_the_frame_cuts_may_go(beside, passes):
    assert (check_flattening(photo(beside), [MappedPage(letter(), DPI, true_map())]) == []) == passes


def test_two_pages_may_share_a_photo():
    halves = (
        MappedPage(letter()[:848], DPI, true_map(bottom=0.53)),
        MappedPage(letter()[848:], DPI, true_map(top=0.53)),
    )
    assert check_flattening(photo(), halves) == []
    assert check_flattening(photo(), halves[:1])


def test_a_mirrored_page_is_no_proof():
    mirrored = MappedPage(letter()[:, ::-1].copy(), DPI, true_map()[:, ::-1])
    assert {fault.kind for fault in check_flattening(photo(), [mirrored])} == {"folded"}


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (40, 40, 3), (500, 2, 3)])
def test_any_size_of_blank_page_equals_itself(shape):
    page = np.full(shape, PAPER[0], np.uint8)
    assert check_page(page, page, 300) == []


def test_a_cropped_picture_without_writing_is_found():
    page = letter(without=("note in the margin",)).copy()
    page[1490:1580, 300:500] = 60, 120, 90
    faults = check_flattening(captured(page), [MappedPage(page[:1480], DPI, part_of_the_frame(1480 / 1600))])
    assert all_within(faults, (300, 1490, 500, 1580), margin=10)


def part_of_the_frame(height):
    return np.float32([[(0, 0), (1, 0)], [(0, height), (1, height)]])


def tick(page):
    page[1480:1508, 300:302] = 205


def red_dot(page):
    cv2.circle(page, (300, 1500), 5, (244, 140, 140), -1)


def pale_highlighter(page):
    page[340:376, 200:600, 2] = page[340:376, 200:600, 2] * 0.9


@pytest.mark.parametrize("draw", [tick, red_dot, pale_highlighter])
def test_a_small_or_pale_mark_counts_on_a_scan(draw):
    draw(page := letter().copy())
    assert check_page(captured(page), letter(), DPI)


def test_half_a_word_of_the_faintest_print_counts_on_a_scan():
    def with_words(words):
        return cv2.putText(
            letter().copy(), words, (100, 1540), cv2.FONT_HERSHEY_SIMPLEX, 1.3, (230, 235, 226), 4
        )

    assert check_page(captured(with_words("order 7555")), with_words("order 7555"), DPI) == []
    assert check_page(captured(with_words("order 7555")), with_words("order 7"), DPI)


def test_a_fold_may_be_evened_out():
    across = np.arange(letter().shape[1])
    light = np.where(across < 570, 0.85, 0.95) - 0.06 * (np.abs(across - 570) < 2)
    folded = captured(letter() * light[:, None])
    assert check_flattening(folded, [MappedPage(letter(), DPI, part_of_the_frame(1))]) == []


@pytest.mark.parametrize("hairline", [0, 0.12])
def test_a_tint_on_a_creased_sheet_may_not_be_evened_out(hairline):
    rows, columns = np.indices(letter().shape[:2])
    facets = 0.85 + 0.08 * np.abs((rows + columns) % 120 / 30 - 2) * np.clip(4 - rows / 300, 0, 1)
    tint, rim = np.zeros((2, *rows.shape))
    for image, thickness in (tint, -1), (rim, 2):
        cv2.ellipse(image, (980, 1370), (170, 80), 0, 0, 360, 1, thickness)
    creased = captured(letter() * (facets * (1 - 0.15 * tint))[..., None])

    def faults(cover):
        page = (letter() * (1 - cover)[..., None]).astype(np.uint8)
        return check_flattening(creased, [MappedPage(page, DPI, part_of_the_frame(1))])

    assert faults(0.15 * tint) == []
    assert all_within(faults(hairline * rim), (810, 1290, 1150, 1450))


def test_a_carpet_is_not_writing():
    pile = cv2.GaussianBlur(np.random.default_rng(0).normal(90, 160, (400, letter().shape[1])), (0, 0), 2)
    scene = captured(np.vstack([letter(), np.dstack([pile] * 3)]))
    assert check_flattening(scene, [MappedPage(letter(), DPI, part_of_the_frame(0.8))]) == []


def test_a_darkened_stretch_of_a_ruled_line_has_changed_its_weight_and_no_letter():
    before, after = letter().copy(), letter().copy()
    before[818:820, 60:1100], after[818:820, 60:1100] = 190, 190
    before[800:840, 900:903] = after[800:840, 900:903] = after[818:820, 903:930] = 30
    assert {fault.kind for fault in check_page(captured(before), after, DPI)} == {"weight"}


def test_writing_that_touches_the_sheets_edge_must_stay_whole():
    sheet = cv2.putText(
        letter().copy(), "ledger 6344.91", (500, 19), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (40,) * 3, 2
    )
    scene = np.vstack([np.full((100, sheet.shape[1], 3), 90, np.uint8), sheet])
    page = scene.copy()
    page[:80] = 244
    assert check_flattening(captured(scene), [MappedPage(page, DPI, part_of_the_frame(1))]) == []
    page[:110] = 244
    assert check_flattening(captured(scene), [MappedPage(page, DPI, part_of_the_frame(1))])
