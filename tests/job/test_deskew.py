"""--deskew turns a page with a matrix. Poppler and PDFium judge the result."""

import re

import cv2
import img2pdf
import numpy as np
import pikepdf
import pytest
from pikepdf import Dictionary, Name

from ocrmypdf_docrestore.cli.__main__ import main
from ocrmypdf_docrestore.imaging.skew import skew_degrees
from ocrmypdf_docrestore.pdf.pages import turn_page
from tests.decoders import poppler, rendered
from tests.jobs import first_image, reasons, record, run, streams, text
from tests.scans import askew, colour_page, coverage, prose, save_scan, scanned, text_page

PAPERLESS = {"deskew": True, "clean": True, "rotate_pages": True, "output_type": "pdfa"}
ONLY_TURN = {"deskew": True, "tesseract_timeout": 0, "docrestore_mode": "generic"}


@pytest.fixture(scope="module")
def ink():
    """A skewed scan with a square in each corner."""
    page = scanned(askew(coverage(prose(10)), 3))
    page[:20, :20] = page[:20, -20:] = page[-20:, :20] = page[-20:, -20:] = 1
    return page


@pytest.fixture
def source(tmp_path, ink):
    return save_scan(tmp_path / "askew.pdf", [ink])


def edited(path, edit):
    with pikepdf.open(path) as pdf:
        edit(pdf, pdf.pages[0])
        pdf.save(target := path.with_name("edited.pdf"))
    return target


def assert_straight_with_its_text_on_the_ink(output, seed=0):
    dark = rendered(output, "poppler", 288)[0] < 100
    found = re.findall(r'xMin="(.+?)" yMin="(.+?)" xMax="(.+?)" yMax="(.+?)">', text(output, "-bbox"))
    covered = np.zeros_like(dark)
    for left, top, right, bottom in (4 * np.array(found, float)).round().astype(int):
        covered[max(top - 8, 0) : bottom + 8, max(left - 3, 0) : right + 3] = True
    rows = dark[150:-150].any(axis=1)
    assert np.count_nonzero(rows[1:] & ~rows[:-1]) >= 8  # the gaps between lines run right across
    assert covered[dark].mean() > 0.9
    assert prose(10, seed)[2] in text(output)


def verified(source, output):
    return main(["verify", str(source), str(output)]) == 0


@pytest.mark.parametrize("degrees", [0, 0.3, -2, 12])
@pytest.mark.parametrize("quarters", [0, 1])
def test_the_angle_is_that_of_the_print_and_not_of_a_black_border(degrees, quarters):
    page = np.pad(255 - 255 * scanned(askew(coverage(prose(10)), degrees)), 40)
    assert skew_degrees(np.ascontiguousarray(np.rot90(page, quarters))) == pytest.approx(-degrees, abs=0.07)


@pytest.mark.parametrize("level", [-1, -0.2, -0.1])
def test_specks_stand_in_no_lines(level):
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(1100, 800)), (0, 0), 3)
    assert skew_degrees(np.uint8(255) * (noise > level)) == 0


@pytest.mark.hosts
def test_a_lossless_scan_keeps_every_pixel_and_its_corners_and_is_shown_straight(source, ink):
    output = run(source, docrestore_mode="lossless", deskew=True)
    assert np.array_equal(poppler(output)[0], ink)
    assert_straight_with_its_text_on_the_ink(output)
    solid = cv2.erode(np.uint8(rendered(output)[0] < 128), np.ones((17, 17)), borderValue=0)
    assert cv2.connectedComponents(solid)[0] == 1 + 4
    assert record(output)["pages"][0]["events"][0]["eventDetail"].startswith("deskewed")
    assert verified(source, output)


@pytest.mark.hosts
def test_a_scan_on_its_side_with_the_settings_of_paperless(tmp_path, ink):
    source = save_scan(tmp_path / "side.pdf", [np.rot90(ink)])
    output = run(source, rotate_pages_threshold=2, **PAPERLESS)
    assert first_image(output)["pixels_changed"] > 0
    assert_straight_with_its_text_on_the_ink(output)
    assert verified(source, output)


@pytest.mark.hosts
def test_a_colour_scan_with_the_settings_of_paperless(tmp_path):
    askew(colour_page(), -2).save(picture := tmp_path / "scan.jpg", dpi=(300, 300), quality=90)
    (source := tmp_path / "scan.pdf").write_bytes(img2pdf.convert(picture))
    output = run(source, **PAPERLESS)
    assert first_image(output)["layering"] == "ink over colour"
    assert_straight_with_its_text_on_the_ink(output)
    assert verified(source, output)


def test_drawings_and_patterns_turn_too_and_what_the_box_hid_stays_hidden(source):
    def edit(pdf, page):
        stripes = pdf.make_stream(
            b"210 0 9 99 re 230 0 9 99 re f", BBox=[0, 0, 400, 400], XStep=400, YStep=400, Resources={}
        )
        stripes.PatternType = stripes.PaintType = stripes.TilingType = 1
        page.Resources.Pattern = Dictionary(P=stripes)
        page.contents_add(b" /Pattern cs /P scn 200 20 60 60 re f 0 g 0 0 30 184 re f")
        page.CropBox, page.Rotate = [31, 10, 300, 180], 180
        pdf.Root.Pages.Resources = page.Resources  # which the page then inherits
        del page.obj.Resources

    output = run(source := edited(source, edit), **ONLY_TURN)
    before, after = (rendered(file)[0] for file in (source, output))
    turn = cv2.getRotationMatrix2D(np.divide(before.shape[::-1], 2), -3, 1)
    turn[:, 2] += np.subtract(after.shape, before.shape)[::-1] / 2
    expected = cv2.warpAffine(before, turn, after.shape[::-1], borderValue=255)
    assert cv2.absdiff(cv2.blur(expected, (15, 15)), cv2.blur(after, (15, 15))).max() < 70


def test_only_skewed_pages_that_are_read_and_have_no_annotation_are_turned(tmp_path, ink):
    def edit(pdf, page):
        page.Annots = [pdf.make_indirect(Dictionary(Subtype=Name.Highlight, Rect=[50, 50, 70, 70]))]

    source = edited(save_scan(tmp_path / "four.pdf", [ink, text_page(), ink, ink]), edit)
    output = run(source, pages="1-3", **ONLY_TURN)
    with pikepdf.open(source) as old, pikepdf.open(output) as new:
        same = [one.MediaBox == other.MediaBox for one, other in zip(old.pages, new.pages, strict=True)]
    assert same == [True, True, False, True]
    assert "not deskewed: the page has annotations" in reasons(output)
    assert streams(output)[3][0][1] == streams(source)[3][0][1]


def test_verify_fails_a_deskewed_page_that_lost_a_corner_or_a_word_or_gained_a_mark_beside_the_sheet(
    source, ink
):
    def turned(pdf, page):
        turn_page(pdf, page, -3)

    def cut(pdf, page):
        turned(pdf, page)
        page.contents_add(b" 1 g 0 0 40 50 re f")

    def marked(pdf, page):
        turned(pdf, page)
        page.contents_add(b" 0 g 0 0 3 3 re f")

    assert verified(source, edited(source, turned))
    assert not verified(source, edited(source, marked))
    assert not verified(source, edited(source, cut))
    (less := ink.copy())[300:360, 300:400] = 0
    assert not verified(source, edited(save_scan(source.with_name("less.pdf"), [less]), turned))
