import cv2
import numpy as np
import pytest
from PIL import Image

from ocrmypdf_docrestore.dewarp.light import Light
from ocrmypdf_docrestore.dewarp.warp import FRAME
from ocrmypdf_docrestore.imaging.resampling import as_grey
from tests.dewarp.scenes import flat_page
from tests.jobs import record, without_ocr
from tests.judges.mark_sheet import pages_of

GLYPH = 0.01
BAR, PICTURE = np.s_[60:140, 170:1300], np.s_[1780:2020, 170:600]
TINT, PENCIL = np.s_[1800:1900, 750:1300], np.s_[1980:1984, 750:1300]
HIGHLIGHT, MARGIN = np.s_[1700:1745, 700:1200], np.s_[200:1700, 1350:]


def even_light(page: np.ndarray) -> np.ndarray:
    return Light.on(page, FRAME, page, GLYPH).even()


@pytest.fixture(scope="module")
def evened() -> np.ndarray:
    page = flat_page().astype(np.float32)
    page[BAR] *= 0.15
    page[PICTURE] *= np.linspace(0.3, 0.7, 430)[:, None] * (0.6, 0.8, 1)
    page[TINT] *= 0.82
    page[PENCIL] *= 0.75
    page[HIGHLIGHT] *= (1, 1, 0.4)
    shadow = np.zeros(page.shape[:2], np.float32)
    cv2.circle(shadow, (1400, 900), 550, 0.55, -1)
    lit = page * (1 - cv2.blur(shadow, (61, 61)))[..., None] * (0.9, 0.8, 0.6)
    return even_light(lit.astype(np.uint8))


def test_shadow_and_colour_cast_go(evened):
    assert np.percentile(evened[MARGIN], 1) > 235


def test_the_hue_of_two_lamps_goes_and_that_of_a_pale_panel_stays():
    page = flat_page().astype(np.float32)
    page[TINT] *= (1, 1, 0.9)
    lamps = np.linspace((0.6, 0.75, 0.9), (0.9, 0.75, 0.6), len(page))[:, None]
    even = even_light((page * lamps).astype(np.uint8)).astype(int)
    yellowness = even[..., 0] - even[..., 2]
    assert np.abs(yellowness[MARGIN].mean(axis=1)).max() < 10 < yellowness[TINT].mean()


@pytest.mark.parametrize(
    "colour", [(1, 0.76, 0.82), (1, 0.97, 0.6), (0.76, 1, 0.8)], ids=["pink", "yellow", "green"]
)
@pytest.mark.parametrize("is_lamp", [False, True])
def test_coloured_stock_keeps_its_colour_and_a_coloured_lamp_does_not(colour, is_lamp):
    page = (as_grey(flat_page())[::2, ::2, None] * 0.8 * colour).astype(np.uint8)
    photo = np.full((3 * len(page), *page.shape[1:]), np.multiply(120, colour if is_lamp else 1), np.uint8)
    photo[len(page) : -len(page)] = page
    light = Light.on(photo, FRAME.window(0, 1 / 3, 1, 2 / 3), page, GLYPH)
    for lit in light.even(), light.broad():
        assert np.median(lit, axis=(0, 1)) / 250 == pytest.approx((1, 1, 1) if is_lamp else colour, abs=0.06)


def test_text_in_the_shadow_is_as_dark_as_the_rest(evened):
    ink = as_grey(flat_page()) < 40
    ink[:, :1000] = False
    assert np.median(evened[ink]) < 40


def test_a_solid_bar_stays_solid(evened):
    assert evened[BAR][8:-8, 8:-8].max() < 60


def test_a_picture_keeps_its_tones(evened):
    blue = evened[PICTURE][120, :, 2] / 255
    assert blue[[20, 215, 410]] == pytest.approx([0.33, 0.52, 0.71], abs=0.06)


def test_tints_pencil_and_highlighter_stay(evened):
    assert 150 < np.median(evened[TINT]) < 230
    assert np.median(evened[PENCIL]) < 200
    red, _, blue = np.median(evened[HIGHLIGHT], axis=(0, 1))
    assert red > 240 and blue < 130


@pytest.mark.parametrize("shape", ["disc at the edge", "watermark"])
def test_a_large_pale_tint_is_not_taken_for_shade(tmp_path, shape):
    page = flat_page().astype(np.float32)
    tint = np.zeros(page.shape[:2], np.uint8)
    if shape == "watermark":
        cv2.putText(tint, "VOID", (200, 1200), cv2.FONT_HERSHEY_SIMPLEX, 14, 1, 75)
    else:
        cv2.ellipse(tint, (0, 1000), (420, 260), 0, 0, 360, 1, -1)
    lit = page * ((1 - 0.12 * tint) * np.linspace(0.7, 0.9, len(page))[:, None])[..., None]
    photo = np.pad(lit.astype(np.uint8), ((150, 150), (150, 150), (0, 0)), constant_values=60)
    source = tmp_path / "photo.png"
    Image.fromarray(photo).save(source)
    output = without_ocr(source, docrestore_dewarp="always", docrestore_color="keep")
    assert record(output)["pages"][0]["geometry"]
    grey = cv2.resize(as_grey(pages_of(output)[0]), tint.shape[::-1])
    paper = cv2.erode(as_grey(flat_page()), np.ones((41, 41))) > 0.97 * np.median(page)
    inside, outside = (
        np.median(grey[paper & (cv2.erode(one, np.ones((41, 41))) > 0)]) for one in (tint, 1 - tint)
    )
    assert inside < 0.94 * outside


@pytest.mark.parametrize(("centre", "radii"), [((740, 1000), (420, 260)), ((700, 0), (400, 400))])
def test_a_tint_as_large_as_a_hand_is_as_deep_in_its_middle(centre, radii):
    page = flat_page().astype(np.float32)
    tint = cv2.ellipse(np.zeros(page.shape[:2], np.uint8), centre, radii, 0, 0, 360, 1, -1)
    lit = page * ((1 - 0.12 * tint) * np.linspace(0.7, 0.9, len(page))[:, None])[..., None]
    grey = as_grey(even_light(lit.astype(np.uint8)))
    paper = cv2.erode(as_grey(flat_page()), np.ones((41, 41))) > 0.97 * np.median(page)
    inside, outside = (
        np.median(grey[paper & (cv2.erode(one, np.ones((41, 41))) > 0)]) for one in (tint, 1 - tint)
    )
    assert 1 - inside / outside == pytest.approx(0.12, abs=0.045)


def test_print_too_faint_to_be_ink_is_not_clipped_away():
    page = flat_page().astype(np.float32)
    page[PENCIL] *= 0.965
    grey = as_grey(even_light(page.astype(np.uint8)))
    assert np.median(grey[PENCIL]) < 0.975 * np.median(grey[MARGIN])


def test_the_broad_light_keeps_the_faintest_tint_and_leaves_the_desk_dark():
    page = flat_page().astype(np.float32)
    page[TINT] *= 0.96
    page[:, :160] = 70
    lit = (page * np.linspace(0.6, 0.9, len(page))[:, None, None]).astype(np.uint8)
    grey = as_grey(Light.on(lit, FRAME, lit, GLYPH).broad())
    assert np.percentile(grey[MARGIN], [1, 99]) == pytest.approx([249, 249], abs=4)
    assert np.median(grey[TINT]) / np.median(grey[1930:1970, 750:1300]) == pytest.approx(0.96, abs=0.01)
    assert grey[:, :140].max() < 90


def test_print_still_shows_under_a_dark_stamp():
    page = flat_page().astype(np.float32)
    page[1930:1955, 750:1300] *= 0.25
    page[1930:1955, 1000:1006] *= 0.2
    grey = as_grey(even_light(page.astype(np.uint8))).astype(int)
    assert np.median(grey[1936:1950, 900:980]) - np.median(grey[1936:1950, 1001:1005]) > 25
