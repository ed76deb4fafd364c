import json
import shutil
from contextlib import closing

import img2pdf
import numpy as np
import pikepdf
import pytest
from pikepdf import Dictionary, Name
from PIL import Image

from ocrmypdf_docrestore.audit.documents import Document
from ocrmypdf_docrestore.cli.__main__ import main
from ocrmypdf_docrestore.pdf import hints
from ocrmypdf_docrestore.pdf.content import content_of
from tests import letters
from tests.jobs import run, without_ocr
from tests.scans import FIXTURES, colour_page, coverage, prose, save_scan, scanned, text_page


@pytest.fixture
def verdict(capsys):
    def verify(original, result, *more):
        status = main(["verify", str(original), str(result), "--json", *map(str, more)])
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


@pytest.mark.parametrize(("level", "passed"), [(90, True), (205, False), (245, False)])
def test_a_line_may_darken_a_little_but_not_much_and_may_not_be_new(tmp_path, verdict, level, passed):
    paths = tmp_path / "original.pdf", tmp_path / "result.pdf"
    for path, line in zip(paths, (level, 50), strict=True):
        page = (245 - 220 * bill("46.75")).astype(np.uint8)
        page[-30:-26, 100:900] = line
        Image.fromarray(page).save(path, resolution=300, quality=90)
    found = verdict(*paths)
    assert found["passed"] == passed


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


def test_a_photo_of_an_open_book_is_found_on_two_pages(tmp_path, verdict):
    photo = shutil.copy(FIXTURES / "photo-spread.jpg", tmp_path / "book.jpg")
    found = verdict(photo, result := without_ocr(photo, docrestore_color="keep"))
    assert (problems(found), found["pages"][0]["pixels"], found["pages"][0]["result"]) == (
        "",
        "flattened",
        [1, 2],
    )
    with pikepdf.open(result) as pdf:
        del pdf.pages[1]
        pdf.save(half := tmp_path / "half.pdf")
    assert "outside" in problems(verdict(photo, half))


@pytest.fixture
def photo(tmp_path):
    Image.fromarray(letters.photo()).save(path := tmp_path / "photo.jpg", quality=92)
    return path


def as_page(path, pixels):
    Image.fromarray(pixels).save(path, resolution=letters.DPI, quality=92)
    return path


def test_a_flat_page_passes_in_the_place_of_its_photo_even_on_a4(tmp_path, verdict, photo):
    flat = as_page(tmp_path / "flat.pdf", letters.letter())
    a4 = tmp_path / "a4.pdf"
    a4.write_bytes(img2pdf.convert(photo, layout_fun=img2pdf.get_layout_fun((595, 842), border=(30, 30))))
    assert (problems(verdict(photo, flat)), problems(verdict(a4, flat))) == ("", "")


@pytest.mark.parametrize(
    ("forged", "problem"),
    [
        (lambda: letters.letter(seed=5), "mark is lost"),
        (lambda: letters.letter(without=("line",)), "mark is lost"),
        (lambda: letters.letter(amount="1,880.50"), "changed its shape"),
        (lambda: letters.letter()[:1500], "left outside"),
        (lambda: np.full((900, 400), 255, np.uint8), "not found"),
    ],
    ids=["another letter", "covered line", "digit", "cropped note", "blank"],
)
def test_an_altered_flat_page_fails(tmp_path, verdict, photo, forged, problem):
    assert problem in problems(verdict(photo, as_page(tmp_path / "flat.pdf", forged())))


@pytest.mark.parametrize("part", [np.s_[:1500], np.s_[:, 150:]], ids=["foot", "side"])
def test_a_scan_with_a_part_cut_off_fails(tmp_path, verdict, part):
    whole = letters.captured(letters.letter())
    found = verdict(as_page(tmp_path / "scan.pdf", whole), as_page(tmp_path / "cut.pdf", whole[part]))
    assert "left outside" in problems(found)


def test_a_failure_has_a_place_and_a_pair_of_pictures(tmp_path, verdict):
    original = as_page(tmp_path / "scan.pdf", letters.captured(letters.letter()))
    result = as_page(tmp_path / "result.pdf", letters.letter(without=("pencil",)))
    [failure] = verdict(original, result, "--pictures", tmp_path / "seen")["pages"][0]["failures"]
    assert failure["millimetres"] == pytest.approx(
        np.multiply(letters.MARKS["pencil"], 25.4 / letters.DPI), abs=15
    )
    left, right = np.array_split(np.asarray(Image.open(failure["picture"]))[8:-8, :, 0], 2, axis=1)
    assert (left[:, 8:-8] < 225).sum() > 300 > (right[:, 8:-8] < 225).sum()


def test_a_turned_page_passes(scan, verdict):
    with pikepdf.open(scan) as pdf:
        pdf.pages[0].Rotate = 90
        pdf.save(result := scan.with_name("turned.pdf"))
    assert verdict(scan, result)["pages"][0]["pixels"] == "identical"
    assert verdict(result, scan)["passed"]


def write(pdf, text, x, y, hidden=False):
    page = pdf.pages[0]
    font = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name("/Times-Roman"))
    page.add_resource(font, Name.Font, Name.Times)
    page.contents_add(f" BT {3 * hidden} Tr /Times 11 Tf {x} {y} Td ({text}) Tj ET".encode())


def paperwork(
    path,
    total="3,350.00",
    note="Do not pay",
    link="https://a.example/",
    name="Ann",
    attached=b"1",
    mark=1,
    bar=80,
):
    with pikepdf.new() as pdf:
        first, _ = (pdf.add_blank_page(page_size=(300, 200)) for _ in range(2))
        write(pdf, f"Total {total}", 20, 150)
        first.contents_add(f" 20 40 {bar} 10 re f".encode())
        annotations = [
            Dictionary(Subtype=Name.Text, Contents=note, Rect=[250, 150, 270, 170]),
            Dictionary(Subtype=Name.Link, A=Dictionary(S=Name.URI, URI=link), Rect=[20, 145, 120, 162]),
            Dictionary(Subtype=Name.Widget, FT=Name.Tx, T="name", V=name, Rect=[20, 90, 120, 110]),
        ]
        first.Annots = [pdf.make_indirect(one) for one in annotations]
        pdf.Root.AcroForm = Dictionary(Fields=[first.Annots[2]])
        if attached:
            pdf.attachments["invoice.xml"] = attached
        with pdf.open_outline() as outline:
            outline.root.append(pikepdf.OutlineItem("Terms", mark))
        pdf.save(path)
    return path


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"total": "8,350.00"}, "the text “3” is lost"),
        ({"bar": 120}, "mark is added"),
        ({"note": "Pay at once"}, "Do not pay” is lost"),
        ({"link": "https://b.example/"}, "the link “https://a.example/” is lost"),
        ({"name": "Bob"}, "the field “name = Ann” is lost"),
        ({"attached": b"2"}, "the attachment"),
        ({"attached": b""}, "the attachment"),
        ({"mark": 0}, "the bookmark “Terms” to page 2 is lost"),
    ],
)
def test_what_is_not_an_image_is_compared(tmp_path, verdict, change, problem):
    assert problem in problems(
        verdict(paperwork(tmp_path / "a.pdf"), paperwork(tmp_path / "b.pdf", **change))
    )


def test_paperwork_passes_after_a_job(tmp_path, verdict):
    original = paperwork(tmp_path / "a.pdf")
    assert problems(verdict(original, run(original, skip_text=True))) == ""


@pytest.mark.parametrize(
    ("text", "height", "problem"),
    [
        ("the amount due is 1,380.50 in all", 292, ""),
        ("the amount due is 7,380.50 in all", 292, "where the page says “1,380.50”"),
        ("the refund  due is 1,380.50 in all", 292, "where the page says “amount”"),
        ("cancelled", 20, "where the page is blank"),
    ],
)
def test_hidden_text_must_agree_with_the_page(tmp_path, verdict, text, height, problem):
    original = as_page(tmp_path / "scan.pdf", letters.letter())
    with pikepdf.open(original) as pdf:
        write(pdf, text, 29, height, hidden=True)
        pdf.save(result := tmp_path / "result.pdf")
    found = verdict(original, result)
    assert problem in problems(found) and found["passed"] == (not problem)
    assert "hidden text is lost" in problems(verdict(result, original))


def test_the_nonsense_that_ocr_makes_of_a_page_on_its_side_is_no_forgery(tmp_path, verdict):
    original = as_page(tmp_path / "scan.pdf", np.rot90(letters.letter()[:850, :, 0]))
    assert problems(verdict(original, run(original, docrestore=False))) == ""


@pytest.mark.parametrize(("mode", "problem"), [("generic", "JBIG2 symbols"), ("g4", "has JBIG2,")])
def test_forbidden_coding_is_found_even_in_a_mask(scan, verdict, mode, problem):
    with pikepdf.open(scan) as pdf, pikepdf.open(without_ocr(scan, docrestore_mode="lossless")) as coded:
        picture = pdf.make_stream(b"\0", Subtype=Name.Image, Width=1, Height=1, BitsPerComponent=8)
        picture.ColorSpace, picture.SMask = (
            Name.DeviceGray,
            pdf.copy_foreign(content_of(coded.pages[0]).images[0].image),
        )
        pdf.pages[0].add_resource(picture, Name.XObject)
        pdf.save(unstated := scan.with_name("masked.pdf"))
        pdf.docinfo["/DocRestore"] = f"mode {mode}; 1 page"
        pdf.save(stated := scan.with_name("stated.pdf"))
    found = verdict(scan, unstated)
    assert found["passed"] and found["pages"][0]["symbol_coding"]
    assert problem in problems(verdict(scan, unstated, "--mode", mode))
    assert problem in problems(verdict(scan, stated))


@pytest.mark.parametrize("content", [None, b"plain words"])
def test_a_file_that_cannot_be_read_is_neither_a_pass_nor_a_failure(scan, capsys, content):
    other = scan.with_name("other.pdf")
    if content:
        other.write_bytes(content)
    assert main(["verify", str(scan), str(other)]) == 2
    assert "other.pdf" in capsys.readouterr().err


def test_a_deskewed_scan_is_compared_through_a_map(tmp_path, verdict):
    askew = Image.fromarray(255 - 255 * text_page(0)).rotate(2, Image.Resampling.BICUBIC, fillcolor=255)
    original = save_scan(tmp_path / "askew.pdf", [np.asarray(askew) < 128])
    found = verdict(original, save_scan(tmp_path / "level.pdf", [text_page(0)]))
    assert (problems(found), found["pages"][0]["pixels"]) == ("", "flattened")


def test_a_page_is_drawn_with_its_scans_own_pixels(tmp_path):
    ink = np.pad(text_page(0), 9)[:, :1303]
    with closing(Document(save_scan(tmp_path / "scan.pdf", [ink]))) as document:
        assert np.array_equal(document.page(0).drawn(), 255 - 255 * ink)


def test_a_map_in_the_page_dictionary_is_read_too():
    with pikepdf.new() as pdf:
        page = pdf.add_blank_page()
        page.obj[hints.KEY] = pdf.make_stream(b"\0\4\0\2".ljust(33 * 33 * 4, b"\0"))
        assert (hints.map_of(page) == (0.5, 0.25)).all()


@pytest.mark.parametrize("hint", ["true", "false", "damaged"])
def test_a_stored_map_is_only_a_hint(tmp_path, verdict, photo, hint):
    grid = letters.true_map() if hint == "true" else letters.true_map() / 9
    with pikepdf.open(as_page(tmp_path / "flat.pdf", letters.letter())) as pdf:
        hints.leave_map(pdf, 0, grid)
        assert np.abs(hints.map_of(pdf.pages[0]) - grid[::2, ::2]).max() < 1 / 2048
        if hint == "damaged":
            contents = pdf.pages[0].Contents
            contents.write(contents.read_bytes().split(b"/Steps")[0] + b"/Steps (short) >> DP")
            assert hints.map_of(pdf.pages[0]) is None
        pdf.save(result := tmp_path / "hinted.pdf")
    assert problems(verdict(photo, result)) == ""
