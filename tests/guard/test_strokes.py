"""The gate's questions about the strokes of a scan, and about its barcodes."""

import cv2
import numpy as np
import pytest

from ocrmypdf_docrestore.guard import check_codes, check_page, find_codes
from tests.layers.pages import Page, barcode

DPI = 300


def sheet():
    return Page(width=7, height=1.2).text(
        ["Total 12  50 for the E of FEE"] * 2, font="LiberationSans-Regular"
    )


def kinds(before, after):
    return {fault.kind for fault in check_page(before.scan(grey=True), after.scan(noise=0, grey=True), DPI)}


def test_the_same_strokes_pass():
    assert kinds(sheet(), sheet()) == set()


def test_a_faint_point_between_dark_digits_may_not_go():
    assert "faded" in kinds(sheet().box((0.827, 0.306, 0.843, 0.322), (200,) * 3), sheet())


def test_a_double_line_may_not_become_a_solid_one():
    double = sheet().box((3, 0.8, 5, 0.807), (110,) * 3).box((3, 0.818, 5, 0.825), (110,) * 3)
    assert "changed" in kinds(double, sheet().box((3, 0.8, 5, 0.825), (165,) * 3))


@pytest.mark.parametrize(("width", "before", "after"), [(0.01, 180, 30), (0.01, 30, 170), (0.05, 20, 110)])
def test_a_line_keeps_its_tone(width, before, after):
    pages = (sheet().scribble((3, 0.6, 5, 1.1), (level,) * 3, width) for level in (before, after))
    assert "weight" in kinds(*pages)


def test_the_dots_of_a_tint_may_become_its_tone_and_pencil_on_it_may_not_go():
    def even():
        page = sheet().tint((2.5, 0.1, 6, 1.1))
        area = page.within((2.5, 0.1, 6, 1.1))
        page.light[area] = page.light[area].mean()
        return page

    assert kinds(sheet().tint((2.5, 0.1, 6, 1.1)), even()) == set()
    assert "lost" in kinds(sheet().tint((2.5, 0.1, 6, 1.1)).scribble((3, 0.3, 5, 0.9), (215,) * 3), even())


@pytest.mark.parametrize("resampled", [False, True])
def test_a_code_must_still_decode(resampled):
    page = np.full((400, 600), 245, np.uint8)
    code = barcode("invoice 4711", "QRCode", 4)
    page[100 : 100 + len(code), 200 : 200 + len(code)] = code
    codes = find_codes(page, DPI)
    assert [one.content for one in codes] == [b"invoice 4711"]
    assert check_codes(codes, page, resampled=resampled) == []
    clogged = cv2.erode(page, np.ones((5, 5), np.uint8))
    assert [fault.kind for fault in check_codes(codes, clogged, resampled=resampled)] == ["code"]


@pytest.mark.parametrize("colour", [(255, 255, 150), (180, 240, 255), (220, 220, 220)])
def test_pale_digits_may_not_be_smeared(colour):
    before = sheet().text(["38.56"], x=4, colour=colour).scan()
    after = before.copy()
    after[:, 1100:] = cv2.GaussianBlur(before[:, 1100:], (0, 0), 0.6)
    assert check_page(before, after, DPI) == []
    after[:, 1100:] = cv2.GaussianBlur(before[:, 1100:], (0, 0), 2)
    assert "smeared" in {fault.kind for fault in check_page(before, after, DPI)}
