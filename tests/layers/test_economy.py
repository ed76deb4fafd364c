"""Bytes go to what can be read: codes decode, and rules, tints and a scanner's lid cost little."""

import cv2
import numpy as np
import zxingcpp

from ocrmypdf_docrestore import jbig2
from ocrmypdf_docrestore.layers import jpeg, render
from ocrmypdf_docrestore.layers.smoothing import BAND, THRESHOLD, smoothed
from tests.layers.pages import LINES, Page, barcode, layered


def test_every_code_that_decoded_still_does():
    page = Page(height=2.2).text()
    for column, module in enumerate((2.2, 2.6, 3, 4)):
        for row, kind in enumerate(("QRCode", "DataMatrix")):
            code = barcode(f"parcel {kind} {module} 0123456789", kind, module)
            page.light[430 + 60 * row :, 60 + 360 * column + 190 * row :][: len(code), : code.shape[1]] *= (
                0.1 + 0.9 * code[..., None] / 255
            )
    pixels = page.scan(blur=0.8)
    before, after = (
        {code.text for code in zxingcpp.read_barcodes(one)} for one in (pixels, render(layered(pixels)))
    )
    assert len(before) >= 6
    assert after >= before


def test_pale_rules_keep_their_tone_in_a_stencil_of_their_own():
    page = Page().text()
    for y in np.arange(1.6, 2.9, 0.2):
        page.box((0.2, y, 4.8, y + 0.01), (170, 170, 170))
    pixels, area = page.scan(grey=True), page.within((0.3, 1.5, 4.7, 2.95))
    layering = layered(pixels)
    assert layering.rules and layering.colour_bytes < 3000
    assert not layering.stencils[0].ink[area].any()
    assert 0.85 < (250 - render(layering)[area].mean()) / (250 - pixels[area].mean()) < 1.4


def test_a_row_of_letters_is_no_rule():
    assert layered(Page().text(["X" * 50] * 12, pt=8).scan(grey=True)).rules is None


def test_the_dots_of_a_printed_tint_become_its_tone():
    page = Page(width=7, height=1.6).text().tint((0.2, 0.4, 6.8, 1.2))
    pixels, area = page.scan(grey=True), page.within((5, 0.5, 6.7, 1.1))
    layering = layered(pixels)
    assert layering.colour_bytes < 8000
    assert abs(render(layering)[area].mean() - pixels[area].mean()) < 3


def test_a_scanners_lid_costs_little():
    page = Page(width=7).text(LINES * 2, x=1.5, y=0.5)
    lid = np.ones(page.light.shape[:2], bool)
    lid[page.within((1.2, 0.3, 5.6, 2.7))] = False
    page.light[lid] = 30 + np.random.default_rng(0).normal(0, 6, (lid.sum(), 3))
    layering = layered(page.scan())
    assert layering.colour_bytes < 8000
    assert abs(render(layering)[lid].mean() - 30) < 15


def test_small_print_that_is_eight_levels_deep_can_still_be_read():
    page = Page(width=7, height=2.2, paper=(255, 255, 255)).text()
    clean = page.light[..., 0].copy()
    pixels = page.text(LINES[:3], y=1.5, colour=(247,) * 3, font="LiberationSans-Regular").scan(
        noise=1, quality=90
    )
    area = page.within((0.3, 1.5, 4, 2.1))
    truth, shown = (clean - page.light[..., 0])[area], 255.0 - render(layered(pixels))[area][..., 1]
    assert np.corrcoef(cv2.GaussianBlur(truth, (0, 0), 1.5).ravel(), shown.ravel())[0, 1] > 0.8


def test_smoothing_saves_bytes_and_keeps_every_stroke_apart():
    field = cv2.convertScaleAbs(255 - Page().text().scan(noise=8, quality=None, grey=True), alpha=1.4)
    cut = (field > THRESHOLD).view(np.uint8)
    ink = smoothed(cut, field)
    assert len(jbig2.page_stream(ink)) < 0.9 * len(jbig2.page_stream(cut))
    assert np.abs(field[ink != cut].astype(int) - THRESHOLD).max() < BAND
    assert cv2.connectedComponents(ink)[0] == cv2.connectedComponents(cut)[0]


def test_exact_pixels_decode_as_they_were():
    pixels = np.random.default_rng(0).integers(0, 256, (9, 13, 3), np.uint8)
    assert np.array_equal(jpeg.decode(jpeg.exactly(pixels)), pixels)
