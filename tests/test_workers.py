import threading

import pytest

from ocrmypdf_docrestore.workers import PART, each, in_parts, threads, together


@pytest.mark.parametrize("count", [0, 1, PART, 3 * PART + 1])
def test_parts_cover_everything_once_and_in_order(count):
    with threads(3):
        parts = in_parts(count, lambda part: range(count)[part])
    assert parts and [number for part in parts for number in part] == list(range(count))


def test_a_lone_item_shares_out_its_own_work():
    barrier = threading.Barrier(2, timeout=30)
    with threads(2):
        [places] = each(lambda _: together(barrier.wait, barrier.wait), ["the only page"])
    assert sorted(places) == [0, 1]


def test_work_within_work_is_done_in_turn_and_does_not_wait_for_a_thread():
    def outer(_):
        return set(each(lambda _: threading.get_ident(), range(5))) == {threading.get_ident()}

    with threads(1):
        assert all(each(outer, range(4)))
        assert next(each(lambda _: threading.get_ident(), [0])) != threading.get_ident()
