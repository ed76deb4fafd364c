import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from ocrmypdf_docrestore.guard.bound import breaches
from ocrmypdf_docrestore.imaging.components import components
from ocrmypdf_docrestore.restore.canvas import Canvas, toggle
from tests.promise import broken_clauses

seeds = st.integers(0, 2**32)


def picture(text):
    return np.pad(np.array([[cell == "#" for cell in row] for row in text.split()], np.uint8), 3)


def blobs(rng, shape=(24, 70)):
    return (ndimage.gaussian_filter(rng.normal(size=shape), rng.uniform(0.3, 2)) > 0).astype(np.uint8)


@pytest.mark.parametrize(
    ("before", "after", "allowed"),
    [
        ("###. #### ###.", "###. ###. ###.", True),  # a bump goes
        ("###. ###. ###.", ".### .### .###", True),  # a stem moves by one pixel
        ("##.. ##.. ##..", "#### #### ##..", False),  # it grows by two
        ("##.## ##.## ##.##", "##.## ##### ##.##", False),  # two letters join
        ("##### ##### .....", "##.## ##.## .....", False),  # one splits
        ("#### #... #..# ####", "#### #### #..# ####", False),  # a 6's gap closes
        ("... .#. ...", "... ... ...", False),  # a decimal point goes
    ],
)
def test_small_cases(before, after, allowed):
    assert (len(breaches(picture(before), picture(after), 1)) == 0) == allowed


@settings(max_examples=300)
@given(seeds, st.integers(1, 2), st.integers(1, 6))
def test_the_check_agrees_with_the_wording(seed, radius, flips):
    rng = np.random.default_rng(seed)
    before = blobs(rng)
    after = before.copy()
    for y, x in zip(rng.integers(24, size=flips), rng.integers(70, size=flips), strict=True):
        after[y : y + rng.integers(1, 4), x : x + rng.integers(1, 4)] = rng.integers(2)
    assert bool(len(breaches(before, after, radius))) == bool(broken_clauses(before, after, radius))


@given(seeds, st.integers(1, 2))
def test_no_series_of_toggles_strays_from_the_scan(seed, radius):
    rng = np.random.default_rng(seed)
    canvas = Canvas.of(blobs(rng), radius)
    for y, x in zip(rng.integers(24, size=3000), rng.integers(70, size=3000), strict=True):
        toggle(canvas, canvas.ink[y, x], y, x)
    assert (canvas.ink != canvas.original).any()
    assert broken_clauses(canvas.original, canvas.ink, radius) <= {"topology"}  # which the page check owns


@given(seeds)
def test_components_are_scipys(seed):
    ink = blobs(np.random.default_rng(seed))
    found = components(ink)
    pieces, holes = ndimage.label(ink, np.ones((3, 3)))[0], ndimage.label(np.pad(ink, 1) == 0)[0]
    assert sorted(found.areas[found.inked]) == sorted(np.bincount(pieces.ravel())[1:])
    assert sorted(found.areas[~found.inked]) == sorted(np.bincount(holes.ravel())[1:])
