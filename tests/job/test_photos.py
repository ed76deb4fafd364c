import io
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pikepdf
import pillow_heif
import pytest
from PIL import ExifTags, Image

from ocrmypdf_docrestore.pdf.hints import map_of
from ocrmypdf_docrestore.pdf.pdfium import render_to_fit
from ocrmypdf_docrestore.pdf.photos import pictures_to_pdf
from ocrmypdf_docrestore.pipeline.steps import Steps, using
from tests.decoders import poppler, rendered
from tests.jobs import NO_OCR, command, first_image, reasons, record, run, streams, text, without_ocr
from tests.scans import FIXTURES, colour_page, save_scan, text_page

pillow_heif.register_heif_opener()
T = Image.Transpose
STORED_AS = {
    2: T.FLIP_LEFT_RIGHT,
    3: T.ROTATE_180,
    4: T.FLIP_TOP_BOTTOM,
    5: T.TRANSPOSE,
    6: T.ROTATE_90,
    7: T.TRANSVERSE,
    8: T.ROTATE_270,
}


def saved(image, kind, orientation=1, **how):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "SECRET-PLACE"
    stored = image.transpose(STORED_AS[orientation]) if orientation > 1 else image
    stored.save(file := io.BytesIO(), kind, exif=exif.tobytes(), **how)
    return file.getvalue()


def transparent(page):
    """Black everywhere, with the writing in the alpha channel."""
    clear = Image.new("RGBA", page.size)
    clear.putalpha(page.convert("L").point(lambda grey: 255 - grey))
    return clear


VARIANTS = {
    **{f"exif {n}": lambda page, n=n: saved(page, "JPEG", n, quality=92) for n in range(1, 9)},
    "progressive 72 dpi": lambda page: saved(page, "JPEG", progressive=True, dpi=(72, 72), quality=92),
    "motion photo": lambda page: saved(page, "JPEG", quality=92) + b"ftypmp42 SECRET-PLACE \xff\xd9",
    "mpo": lambda page: saved(page, "MPO", 6, save_all=True, append_images=[page.reduce(4)], quality=92),
    "heic": lambda page: saved(page, "HEIF", quality=90),
    "webp": lambda page: saved(page, "WEBP", 3, quality=90),
    "png": lambda page: saved(page, "PNG"),
    "turned png": lambda page: saved(page, "PNG", 6),
    "alpha": lambda page: saved(transparent(page), "PNG"),
    "palette": lambda page: saved(page.quantize(), "PNG"),
    "cmyk": lambda page: saved(page.convert("CMYK"), "JPEG", quality=92),
    "16 bits": lambda page: saved(
        Image.fromarray(np.asarray(page.convert("L")).astype(np.uint16) * 257), "PNG"
    ),
}


def test_the_hosts_validator_confirms_a_flattened_page_so_that_ghostscript_is_not_needed(tmp_path):
    pdfa = pytest.importorskip("pikepdf.pdfa")
    output = without_ocr(Path(shutil.copy(FIXTURES / "photo.jpg", tmp_path)), output_type="pdfa")
    with pikepdf.open(output) as pdf:
        assert map_of(pdf.pages[0]) is not None
    assert pdfa.validate_written(output, "2b").verdict == "pass"


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.hosts
def test_a_picture_as_people_save_it_gives_the_same_page_and_no_position(variant):
    page = colour_page().reduce(2)
    data = VARIANTS[variant](page)
    converted = pictures_to_pdf(data, None, keep_pixels=False)
    assert b"SECRET-PLACE" in data
    assert b"SECRET-PLACE" not in converted
    assert len(pikepdf.open(io.BytesIO(converted)).pages) == 1
    shown, wanted = Image.fromarray(render_to_fit(converted, 0, 650)), page.convert("L")
    assert abs(shown.width - wanted.width) + abs(shown.height - wanted.height) <= 2
    small = [np.asarray(one.convert("L").resize((130, 100), Image.BOX), int) for one in (shown, wanted)]
    assert np.abs(small[0] - small[1]).mean() < 2


@pytest.mark.hosts
def test_a_multi_page_tiff_with_a_name_in_another_script(tmp_path):
    output = without_ocr(
        save_scan(tmp_path / "счёт 請求書.tif", [text_page(0), text_page(1)]), docrestore_mode="lossless"
    )
    assert all(np.array_equal(ink, text_page(seed)) for seed, ink in enumerate(poppler(output)))
    assert record(output)["inputs"][0]["name"] == "счёт 請求書.tif"
    assert first_image(output)["dpi"] == 300


@pytest.fixture
def photo(tmp_path):
    return shutil.copy(FIXTURES / "photo.jpg", tmp_path / "photo.jpg")


@pytest.mark.hosts
def test_a_photo_comes_out_flat_and_smaller_with_its_text_on_the_ink(photo):
    output = run(photo)
    assert record(output)["totals"]["flattened"] == 1
    assert output.stat().st_size < photo.stat().st_size
    page = rendered(output, dpi=144)[0]
    boxes = re.findall(
        r'xMin="(.+?)" yMin="(.+?)" xMax="(.+?)" yMax="(.+?)">\w{3,}<',
        subprocess.check_output(["pdftotext", "-bbox", output, "-"], text=True),
    )
    inked = [
        (page[t:b, left:r] < 140).mean() > 0.04 for left, t, r, b in (2 * np.array(boxes, float)).astype(int)
    ]
    assert len(inked) > 50
    assert np.mean(inked) > 0.97


def test_the_light_can_be_kept_and_the_dewarper_hears_of_the_camera(photo):
    exif, asked = Image.Exif(), []
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.ExposureTime: 0.02}
    Image.open(photo).save(taken := photo.with_name("taken.heic"), exif=exif.tobytes())
    Image.open(photo).save(taken.with_suffix(".jpg"), exif=exif)

    def listening(*_, even_light, camera, dpi, **__):
        asked.append((even_light, camera, round(dpi)))
        return []

    with using(Steps(flatten=listening)):
        for source, light in ((photo, "auto"), (taken, "keep"), (taken.with_suffix(".jpg"), "auto")):
            without_ocr(source, docrestore_light=light, docrestore_color="keep", image_dpi=150)
    assert asked == [(True, False, 150), (False, True, 150), (True, True, 150)]


def test_a_one_bit_scan_that_is_flattened_on_request_becomes_one_bit_again(scan):
    output = without_ocr(scan, docrestore_dewarp="always")
    assert record(output)["totals"]["flattened"] == 1
    assert first_image(output)["coding"].startswith("jbig2")


@pytest.mark.hosts
def test_a_photo_on_standard_input_with_worker_processes(photo):
    done = command(
        "ocrmypdf",
        "--docrestore-color",
        "keep",
        "--no-use-threads",
        *NO_OCR,
        "-",
        "-",
        input=photo.read_bytes(),
    )
    assert b"1 flattened" in done.stderr
    assert len(pikepdf.open(io.BytesIO(done.stdout)).pages) == 1


@pytest.mark.parametrize("orientation", [3, 6])
def test_a_turned_photo_is_upright_under_rotate_pages(photo, orientation):
    Image.open(photo).transpose(STORED_AS[orientation]).save(photo, quality=92)
    output = run(photo, rotate_pages=True, rotate_pages_threshold=2, docrestore_color="keep")
    assert {"Harbour", "186", "committee", "dredging", "quarry,", "compare."} <= set(text(output).split())


@pytest.mark.hosts
def test_an_open_book_becomes_two_pages_with_bookmarks_pages_and_sidecar_right(two_scans):
    with pikepdf.open(two_scans, allow_overwriting_input=True) as pdf:
        book = pikepdf.open(
            io.BytesIO(pictures_to_pdf((FIXTURES / "photo-spread.jpg").read_bytes(), None, False))
        )
        pdf.pages.insert(0, book.pages[0])
        with pdf.open_outline() as outline:
            outline.root.extend(pikepdf.OutlineItem(str(page), page) for page in range(3))
        pdf.save()
    sidecar = two_scans.with_name("text.txt")
    output = run(two_scans, pages="1,3", sidecar=sidecar, docrestore_color="keep")
    assert [page["source_page"] for page in record(output)["pages"]] == [1, 1, 2, 3]
    with pikepdf.open(output) as pdf, pdf.open_outline() as outline:
        assert [pikepdf.Page(item.destination[0]).index for item in outline.root] == [0, 2, 3]
    assert ["skipped" in part for part in sidecar.read_text().split("\f")] == [False, False, True, False]
    assert streams(output)[2][0][1] == streams(two_scans)[1][0][1]


def test_a_photo_with_an_annotation_is_not_moved_from_under_it(photo):
    with pikepdf.open(io.BytesIO(pictures_to_pdf(photo.read_bytes(), None, False))) as pdf:
        note = pikepdf.Dictionary(Subtype=pikepdf.Name.Text, Rect=[50, 50, 70, 70], Contents="look here")
        pdf.pages[0].Annots = [pdf.make_indirect(note)]
        pdf.save(source := photo.with_name("noted.pdf"))
    output = without_ocr(source, docrestore_color="keep")
    assert "annotations" in reasons(output)
    assert record(output)["totals"]["flattened"] == 0


def test_a_flat_colour_scan_is_layered_and_not_warped_or_left_on_request(tmp_path):
    colour_page().save(source := tmp_path / "scan.jpg", dpi=(300, 300), quality=90)
    totals = record(run(source, optimize=3))["totals"]
    assert (totals["flattened"], totals["layered"], totals["restored"]) == (0, 1, 1)
    assert first_image(without_ocr(source, docrestore_color="keep"))["coding"] == "unchanged"
    assert first_image(without_ocr(source, docrestore_color="bilevel"))["layering"] == "ink alone"
