from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from ocrmypdf_docrestore.dewarp import Model, flatten, load_model
from ocrmypdf_docrestore.dewarp.images import as_grey, shrunk, size_of
from ocrmypdf_docrestore.dewarp.model import SHIPPED, Sighting
from ocrmypdf_docrestore.dewarp.sheets import Finder
from ocrmypdf_docrestore.training import examples, textures
from tests.dewarp.scenes import fixture, flat_page, ink_shift


def flattened(photo: np.ndarray, *, always: bool = False):
    return flatten(np.ascontiguousarray(photo), load_model(None), always=always)


@pytest.mark.parametrize("name", SHIPPED)
def test_each_network_alone_finds_the_true_map(name):
    photo = examples.folded_letter(seed=11, area=300_000)
    finder = Finder(photo.pixels, load_model(name))
    found = finder.refine(finder.locate().warp).warp.grid(len(photo.grid))
    assert np.linalg.norm(found - photo.grid, axis=2).mean() < 0.02


@pytest.mark.parametrize("turns", [0, 1, 2])
def test_a_photo_becomes_its_page_whichever_way_up(turns):
    result = flattened(np.rot90(fixture("photo.jpg"), turns))
    (page,) = result.pages
    upright = np.ascontiguousarray(np.rot90(page.pixels, -turns))
    assert (result.method, result.reasons) == ("asymcnet and lines", ())
    assert ink_shift(upright, flat_page()) < 3
    assert np.array(size_of(upright)) / page.dpi == pytest.approx((8.4, 11.35), abs=0.4)  # A4 or Letter
    assert np.median(upright) == 255


def test_a_grey_photo_stays_grey():
    (page,) = flattened(as_grey(fixture("photo.jpg"))).pages
    assert page.pixels.ndim == 2
    assert ink_shift(page.pixels, flat_page()) < 3


@pytest.mark.parametrize("turns", [0, 1, 2, 3])
def test_an_open_book_becomes_two_pages_in_reading_order(turns):
    pages = flattened(np.rot90(fixture("photo-spread.jpg"), turns)).pages
    for page, text in zip(pages, (examples.HARBOUR, examples.ORCHARD), strict=True):
        assert ink_shift(np.ascontiguousarray(np.rot90(page.pixels, -turns)), flat_page(text)) < 4


def scans() -> dict[str, np.ndarray]:
    page = shrunk(flat_page(), 1400)
    turn = cv2.getRotationMatrix2D((500, 700), 2, 1)
    return {
        "white": cv2.convertScaleAbs(page, alpha=1.15),
        "yellowed": (page * (0.85, 0.8, 0.65)).astype(np.uint8),
        "skewed": cv2.warpAffine(page, turn, size_of(page), borderMode=cv2.BORDER_REPLICATE),
        "open lid": cv2.copyMakeBorder(page, 80, 80, 80, 80, cv2.BORDER_CONSTANT, value=(15, 15, 15)),
        "blank": np.full((1400, 1000), 250, np.uint8),
        "black": np.zeros((1400, 1000), np.uint8),
    }


@pytest.mark.parametrize("kind", ["white", "yellowed", "skewed", "open lid", "blank", "black"])
def test_a_flat_scan_is_left_alone(kind):
    result = flattened(scans()[kind])
    assert result.pages == ()
    assert result.reasons[-1] in ("it is a flat scan", "no document was found")


@pytest.mark.parametrize("make", [textures.picture, textures.wood, textures.fabric])
def test_a_photo_of_no_document_is_left_alone(make):
    for seed in range(3):
        photo = cv2.convertScaleAbs(make(np.random.default_rng(seed), (800, 600)), alpha=255)
        assert flattened(photo).pages == ()


def test_always_flattens_a_scan_and_keeps_it_straight():
    (page,) = flattened(scans()["skewed"], always=True).pages
    assert ink_shift(page.pixels, flat_page()) < 2


@pytest.mark.parametrize("shape", [(1, 1), (40, 3000), (100, 1200), (120, 100, 3), (600, 400)])
def test_odd_images_give_pages_or_a_reason(shape):
    for image in (np.zeros(shape, np.uint8), np.random.default_rng(0).integers(0, 256, shape, np.uint8)):
        result = flattened(image, always=True)
        assert result.pages or result.reasons


def test_other_arrays_are_refused():
    with pytest.raises(ValueError, match="bytes"):
        flattened(np.zeros((200, 200, 4), np.uint8))


def test_a_folding_network_gives_way_to_a_simpler_map():
    class Folding(Model):
        def look(self, view: np.ndarray) -> Sighting:
            seen = super().look(view)
            seen.grid[:, 54:74] = seen.grid[:, 73:53:-1].copy()
            return seen

    result = flatten(fixture("photo.jpg"), Folding(**vars(load_model(None))), always=False)
    assert result.method in ("perspective", "lines")
    assert result.reasons[:2] == ("asymcnet and lines: the map folds", "asymcnet: the map folds")


def test_threads_share_a_model():
    photo = shrunk(fixture("photo.jpg"), 900)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(flattened, [photo, photo])
    assert np.array_equal(first.pages[0].pixels, second.pages[0].pixels)
