import io
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image

from ocrmypdf_docrestore.dewarp import FlatPage, Model, flatten, load_model, proposals
from ocrmypdf_docrestore.dewarp.model import SHIPPED, Sighting
from ocrmypdf_docrestore.dewarp.sheets import Finder
from ocrmypdf_docrestore.dewarp.warp import Warp, pixel_centres
from ocrmypdf_docrestore.imaging.resampling import as_grey, shrunk, size_of
from ocrmypdf_docrestore.training import examples, surfaces, textures
from tests.dewarp.scenes import fixture, flat_page, ink_shift
from tests.judges import mark_sheet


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
    assert np.median(upright) > 243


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


@pytest.mark.parametrize("make", [textures.still_life, textures.wood, textures.fabric])
def test_a_photo_of_no_document_is_left_alone(make):
    for seed in range(3):
        photo = cv2.convertScaleAbs(make(np.random.default_rng(seed), (800, 600)), alpha=255)
        assert flattened(photo).pages == ()


def charted() -> np.ndarray:
    """The page with two lines that rise by 8 in 100, in the gap under its text."""
    page = flat_page().copy()
    page[1350:] = page[0, 0]
    for start in (1700, 1850):
        cv2.line(page, (200, start), (1300, start - 88), (30, 30, 30), 3, cv2.LINE_AA)
    return page


def photographed(page: np.ndarray, desk: tuple[int, int, int], narrowing: float) -> tuple[np.ndarray, Warp]:
    sheet = Warp.onto(np.array([[0.1 + narrowing, 0.1], [0.9 - narrowing, 0.1], [0.9, 0.9], [0.1, 0.9]]))
    places = sheet.inverse(pixel_centres(1500, 2100)) * size_of(page)
    return cv2.remap(page, places.astype(np.float32), None, cv2.INTER_LINEAR, borderValue=desk), sheet


def rise_of_chart(truth: Warp, page: FlatPage) -> float:
    """The slope, on a flat page of A4, of a line that is drawn rising by 0.08."""
    ends = truth(np.array([[(200, 1700), (1300, 1612)]], np.float32) / np.float32(examples.PAGE_SIZE))
    run, fall = np.diff(Warp.through(page.grid).inverse(ends)[0], axis=0)[0] * examples.PAGE_SIZE
    return -fall / run


def test_a_flat_sheet_is_not_bent_and_its_chart_keeps_its_slope():
    photo, truth = photographed(charted(), (110, 80, 50), 0.06)
    result = flattened(photo)
    assert result.method == "perspective"
    assert rise_of_chart(truth, result.pages[0]) == pytest.approx(0.08, abs=0.01)


def test_a_chart_on_a_curled_sheet_keeps_its_slope():
    curl = -0.35 * surfaces.flat_mesh(examples.PAGE_SIZE[0] / examples.PAGE_SIZE[1])[..., 0] ** 2
    photo = examples.photograph(1, charted() / np.float32(255), curl, (18, -10, 8), 1_500_000)
    result = flattened(photo.pixels)
    assert result.method == "asymcnet and lines"
    assert rise_of_chart(Warp.through(photo.grid), result.pages[0]) == pytest.approx(0.08, abs=0.007)


def test_a_slip_beside_the_sheet_becomes_a_page_at_the_same_scale():
    sheet, slip = flattened(np.asarray(Image.open(io.BytesIO(mark_sheet.Scene("photo", 3).jpeg())))).pages
    assert len(sheet.pixels) / sheet.dpi == pytest.approx(11.35, abs=0.5)
    assert np.array(size_of(slip.pixels)) / slip.dpi == pytest.approx((2.85, 3.5), abs=0.4)


def test_a_sheet_of_few_pixels_keeps_its_soft_edged_portrait():
    page = flat_page().copy()
    page[1400:1900, 200:600] = cv2.resize(
        np.random.default_rng(0).integers(40, 200, (5, 4, 1), np.uint8), (400, 500)
    )[..., None]
    (flat,) = flattened(shrunk(photographed(page, (110, 80, 50), 0.06)[0], 450), always=True).pages
    before, after = (cv2.resize(as_grey(one), (149, 210))[146:184, 26:54] for one in (page, flat.pixels))
    assert np.corrcoef(before.ravel(), after.ravel())[0, 1] > 0.8
    assert after.mean() < 1.25 * before.mean()


@pytest.mark.parametrize(
    ("desk", "evidence", "is_photo"),
    [
        ((150, 40, 40), {"dpi": 200}, False),
        ((10, 10, 10), {}, False),
        ((10, 10, 10), {"camera": True}, True),
    ],
)
def test_resolution_and_camera_tags_decide_about_a_square_sheet(desk, evidence, is_photo):
    photo, _ = photographed(charted(), desk, 0)
    assert bool(next(proposals(photo, load_model(None), always=False, **evidence)).pages) == is_photo


def test_a_scanners_resolution_does_not_hide_a_clear_photo():
    assert next(proposals(fixture("photo.jpg"), load_model(None), always=False, dpi=300)).pages


def test_a_tilted_sheet_on_black_is_a_photo():
    assert flattened(photographed(flat_page(), (10, 10, 10), 0.04)[0]).pages


def test_a_page_is_widened_at_its_own_scale_to_hold_what_was_left_out():
    photo, _ = photographed(flat_page(), (110, 80, 50), 0.06)
    offered = proposals(photo, load_model(None), always=False)
    tight = next(offered)
    wide, gentler = tight.widened([(1400, 900, 1480, 960)]), next(offered)
    corner = np.array([[(1480 / 1500, 960 / 2100)]], np.float32)
    places = [Warp.through(one.pages[0].grid).inverse(corner)[0, 0, 0] for one in (tight, wide, gentler)]
    assert places[0] > 1 > places[1] == places[2]
    assert len(wide.pages[0].pixels) == len(tight.pages[0].pixels)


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
