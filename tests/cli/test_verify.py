import json
import shutil

import numpy as np
import pikepdf
import pytest
from PIL import Image

from ocrmypdf_docrestore.cli.__main__ import main
from ocrmypdf_docrestore.pdf.content import content_of
from tests.jobs import without_ocr
from tests.scans import FIXTURES, colour_page, coverage, prose, save_scan, scanned, text_page


@pytest.fixture
def verdict(capsys):
    def verify(original, result):
        status = main(["verify", str(original), str(result), "--json"])
        found = json.loads(capsys.readouterr().out)
        assert status == (not found["passed"])
        return found

    return verify


def problems(found):
    return " ".join(found["problems"] + [problem for page in found["pages"] for problem in page["problems"]])


@pytest.mark.parametrize(
    ("mode", "pixels", "symbols"),
    [("restore", "within the bound", True), ("lossless", "identical", True), ("generic", "identical", False)],
)
def test_our_output_passes(scan, verdict, mode, pixels, symbols):
    found = verdict(scan, without_ocr(scan, docrestore_mode=mode))
    assert found["passed"]
    assert (found["pages"][0]["pixels"], found["pages"][0]["symbol_coding"]) == (pixels, symbols)


def bill(amount):
    return coverage([*prose(8), f"pay the sum of {amount}"])


def without_its_point(covered):
    start, end = (np.flatnonzero(bill(text)[-130:].max(axis=0) > 0.05)[-1] + 1 for text in ("46", "46."))
    covered[-130:, start:end] = 0
    return covered


@pytest.mark.parametrize("kind", ["one-bit", "grey"])
@pytest.mark.parametrize(
    "forged", [lambda: bill("48.75"), lambda: without_its_point(bill("46.75"))], ids=["digit", "point"]
)
def test_a_swapped_digit_or_an_erased_point_fails(tmp_path, verdict, kind, forged):
    paths = tmp_path / "original.pdf", tmp_path / "result.pdf"
    for path, covered in zip(paths, (bill("46.75"), forged()), strict=True):
        if kind == "one-bit":
            save_scan(path, [scanned(covered)])
        else:
            Image.fromarray((245 - 220 * covered).astype(np.uint8)).save(path, resolution=300, quality=90)
    assert not verdict(*paths)["passed"]


def test_a_layered_page_passes_and_fails_without_its_stamp(tmp_path, verdict):
    (page := colour_page()).save(original := tmp_path / "scan.jpg", dpi=(300, 300), quality=90)
    assert verdict(original, without_ocr(original))["passed"]
    page.paste((246, 240, 222), (700, page.height - 270, 1200, page.height))
    page.save(forged := tmp_path / "forged.jpg", dpi=(300, 300), quality=90)
    assert "lost" in problems(verdict(original, without_ocr(forged)))


@pytest.mark.parametrize(("level", "passed"), [(215, True), (245, False)], ids=["darker", "new"])
def test_a_hairline_in_full_ink_is_noted_and_a_new_line_fails(tmp_path, verdict, level, passed):
    paths = tmp_path / "original.pdf", tmp_path / "result.pdf"
    for path, line in zip(paths, (level, 50), strict=True):
        page = (245 - 220 * bill("46.75")).astype(np.uint8)
        page[-30:-26, 100:900] = line
        Image.fromarray(page).save(path, resolution=300, quality=90)
    found = verdict(*paths)
    assert found["passed"] == passed
    assert "much darker" in found["pages"][0]["notes"][0] if passed else "added" in problems(found)


@pytest.mark.parametrize(
    ("order", "problem"),
    [([0], "has 2 pages and the result 1"), ([1, 0], "beyond the bound"), ([0, 1, 1], "the result 3")],
)
def test_missing_extra_and_reordered_pages_fail(two_scans, verdict, order, problem):
    assert problem in problems(
        verdict(two_scans, save_scan(two_scans.with_name("result.pdf"), map(text_page, order)))
    )


def test_the_right_pixels_in_the_wrong_colours_fail(scan, verdict):
    with pikepdf.open(scan) as pdf:
        content_of(pdf.pages[0]).images[0].image.Decode = [1, 0]
        pdf.save(result := scan.with_name("inverted.pdf"))
    assert not verdict(scan, result)["passed"]


@pytest.mark.parametrize(("name", "pages"), [("photo.jpg", [1]), ("photo-spread.jpg", [1, 2])])
def test_a_flattened_page_is_said_to_be_only_partly_checked(tmp_path, verdict, capsys, name, pages):
    photo = shutil.copy(FIXTURES / name, tmp_path / name)
    result = without_ocr(photo, docrestore_color="keep")
    found = verdict(photo, result)
    assert (found["passed"], found["pages"][0]["pixels"], found["pages"][0]["result"]) == (
        True,
        "flattened",
        pages,
    )
    main(["verify", str(photo), str(result)])
    assert "cannot be checked" in " ".join(capsys.readouterr().out.split())


def test_another_page_in_a_photos_place_fails(scan, verdict):
    assert "of the photo's words" in problems(verdict(FIXTURES / "photo.jpg", scan))


@pytest.mark.parametrize("content", [None, b"plain words"])
def test_a_file_that_cannot_be_read_is_neither_a_pass_nor_a_failure(scan, capsys, content):
    other = scan.with_name("other.pdf")
    if content:
        other.write_bytes(content)
    assert main(["verify", str(scan), str(other)]) == 2
    assert "other.pdf" in capsys.readouterr().err
