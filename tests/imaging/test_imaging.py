import numpy as np
import pytest

from ocrmypdf_docrestore.imaging import boxes, paper, resampling


def test_boxes_and_masks_are_inverses():
    found = [(0, 0, 2, 1), (3, 2, 5, 5)]
    assert boxes.boxes_of(boxes.mask_of(found, (5, 5))) == found
    assert boxes.union(found) == (0, 0, 5, 5)


def test_a_box_that_overhangs_the_image_is_cut_and_does_not_wrap():
    assert boxes.mask_of([boxes.padded((0, 0, 1, 1), 1)], (3, 3)).tolist() == [[1, 1, 0], [1, 1, 0], [0] * 3]


def test_a_scaled_box_still_holds_its_pixels():
    assert boxes.scaled((1, 1, 3, 3), 0.5) == (0, 0, 2, 2)


def test_squares_that_cross_the_edge_repeat_it():
    image = np.array([[0, 4, 8], [4, 8, 8]], np.uint8)
    assert resampling.reduce(image, 2).tolist() == [[4, 8]]
    assert resampling.lightest(image, 2).tolist() == [[8, 8]]


def test_shrinking_keeps_the_proportions_and_never_enlarges():
    image = np.zeros((90, 30), np.uint8)
    assert (resampling.shrunk(image, 21).shape, resampling.shrunk(image, 500).shape) == ((21, 7), (90, 30))


def test_paper_is_found_under_a_mark():
    page = np.full((9, 9), 200, np.uint8)
    page[3:5, 3:5] = 0
    assert (paper.closed(page, 1) == 200).all()
    assert (paper.fill_in(page, (page > 0).view(np.uint8)) == 200).all()


def test_marks_do_not_count_as_grain():
    detail = np.random.default_rng(0).normal(0, 3, 10_000)
    detail[:200] = 150
    assert paper.grain(detail) == pytest.approx(3, rel=0.06)
