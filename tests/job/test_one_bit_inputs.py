"""However a copier stored a page, it must come out looking the same."""

import io
import zlib
from functools import partial

import numpy as np
import pikepdf
import pytest
from pikepdf import Array, Dictionary, Name
from PIL import Image

from ocrmypdf_docrestore import jbig2
from tests.decoders import poppler, rendered
from tests.jobs import first_image, reasons, record, run, streams
from tests.scans import save_scan, text_page

# With no OCR engine, OCRmyPDF 17.7 fails on pages of stencils. A tuned engine is not used by the guard.
without_ocr = partial(run, tesseract_timeout=0, tesseract_pagesegmode=3)
GREY = {"ColorSpace": Name.DeviceGray, "BitsPerComponent": 1}
NAVY_ON_CREAM = bytes([20, 30, 110, 250, 240, 200])


def packed(samples):
    return np.packbits(samples, axis=1).tobytes()


def tiff_strip(samples, compression, **tags):
    saved = io.BytesIO()
    info = {278: len(samples)} | {int(tag[1:]): value for tag, value in tags.items()}
    Image.fromarray(samples.astype(bool)).save(saved, "TIFF", compression=compression, tiffinfo=info)
    tags = Image.open(saved).tag_v2
    return saved.getvalue()[tags[273][0] :][: tags[279][0]]


def fax(ink, compression, tags=None, **parameters):
    shape = {"Columns": ink.shape[1], "Rows": len(ink)}
    return tiff_strip(ink, compression, **tags or {}), {
        "Filter": Name.CCITTFaxDecode,
        "DecodeParms": Dictionary(**shape, **parameters),
    }


def indexed(colours):
    return Array([Name.Indexed, Name.DeviceRGB, 1, pikepdf.String(colours)])


def codings(ink):
    g4, inverted = fax(ink, "group4", K=-1), {"Decode": Array([1, 0])}
    return {
        "g4": (g4[0], g4[1] | GREY),
        "g3": ((g3 := fax(ink, "group3", K=0, EndOfLine=True))[0], g3[1] | GREY),
        "g3 2d": ((g3 := fax(ink, "group3", {"t292": 1}, K=2, EndOfLine=True))[0], g3[1] | GREY),
        "black is 1": (g4[0], fax(ink, "group4", K=-1, BlackIs1=True)[1] | GREY | inverted),
        "raw": (packed(1 - ink), GREY),
        "flate inverted": (zlib.compress(packed(ink)), GREY | inverted | {"Filter": Name.FlateDecode}),
        "lzw": (tiff_strip(1 - ink, "tiff_lzw"), GREY | {"Filter": Name.LZWDecode}),
        "jbig2": (jbig2.claiming_lossless(jbig2.page_stream(ink)), GREY | {"Filter": Name.JBIG2Decode}),
        "stencil": (packed(1 - ink), {"ImageMask": True}),
        "stencil inverted": (packed(ink), {"ImageMask": True} | inverted),
        "indexed": (packed(1 - ink), GREY | {"ColorSpace": indexed(NAVY_ON_CREAM)}),
        "indexed swapped": (
            packed(ink),
            GREY | {"ColorSpace": indexed(NAVY_ON_CREAM[3:] + NAVY_ON_CREAM[:3])},
        ),
        "white on black": (packed(ink), GREY),
        "colour key": (packed(1 - ink), GREY | {"Mask": Array([1, 1])}),
        "two greys": ((230 - 200 * ink).tobytes(), GREY | {"BitsPerComponent": 8}),
        "black and white bytes": ((255 - 255 * ink).tobytes(), GREY | {"BitsPerComponent": 8}),
        "two colours": (
            np.frombuffer(NAVY_ON_CREAM, np.uint8).reshape(2, 3)[1 - ink].tobytes(),
            {"ColorSpace": Name.DeviceRGB, "BitsPerComponent": 8},
        ),
    }


def image(pdf, ink, coding="g4"):
    data, entries = codings(ink)[coding]
    return pdf.make_stream(
        data, Type=Name.XObject, Subtype=Name.Image, Width=ink.shape[1], Height=len(ink), **entries
    )


def add_page(pdf, ink, content=b"/A Do", dpi=(300, 300), **objects):
    size = 72 * ink.shape[1] / dpi[0], 72 * len(ink) / dpi[1]
    page = pdf.add_blank_page(page_size=size)
    page.Resources = Dictionary(XObject=Dictionary(**objects))
    page.Contents = pdf.make_stream(b".6 .1 .1 rg %f 0 0 %f 0 0 cm " % size + content)
    return page


def coded_alike(pdf, path, **options):
    """Run a mode that keeps pixels, and check that two viewers draw what they drew before."""
    pdf.save(path, compress_streams=False)
    output = without_ocr(path, **{"docrestore_mode": "lossless"} | options)
    for viewer in ("pdfium", "mupdf"):
        for before, after in zip(rendered(path, viewer, 100), rendered(output, viewer, 100), strict=True):
            assert (
                np.abs(before.astype(int) - after).max() <= 24
            )  # one-bit images are shrunk in their own way
    return output


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return streams(without_ocr(save_scan(tmp_path_factory.mktemp("clean") / "scan.pdf", [text_page()])))


@pytest.mark.parametrize("coding", codings(np.zeros((8, 8), np.uint8)))
def test_every_coding_looks_the_same_and_is_restored_to_the_same_stream(tmp_path, coding, clean):
    pdf = pikepdf.new()
    add_page(pdf, text_page(), A=image(pdf, text_page(), coding))
    coded_alike(pdf, tmp_path / "in.pdf")
    assert streams(without_ocr(tmp_path / "in.pdf")) == clean


def test_an_explicit_mask_is_coded_and_its_colour_image_kept(tmp_path):
    pdf, ink = pikepdf.new(), text_page()
    colour = image(pdf, np.eye(8, dtype=np.uint8), "two colours")
    colour.Mask = image(pdf, ink, "stencil")
    add_page(pdf, ink, A=colour)
    images = record(coded_alike(pdf, tmp_path / "in.pdf"))["pages"][0]["images"]
    assert [one["coding"] for one in images] == ["unchanged", "jbig2 symbols"]


def test_nested_shared_and_inline_images(tmp_path):
    pdf, ink = pikepdf.new(), text_page()
    inner = shared = image(pdf, ink)
    for _ in range(2):
        resources = Dictionary(XObject=Dictionary(A=inner))
        inner = pdf.make_stream(
            b"/A Do", Type=Name.XObject, Subtype=Name.Form, BBox=[0, 0, 1, 1], Resources=resources
        )
    add_page(pdf, ink, A=inner)
    add_page(pdf, ink, A=shared)
    add_page(
        pdf,
        ink,
        b"BI /W %d /H %d /BPC 1 /CS /G /F /AHx ID " % ink.shape[::-1]
        + packed(1 - ink).hex().encode()
        + b"> EI",
    )
    pages = record(coded_alike(pdf, tmp_path / "in.pdf"))["pages"]
    assert [[one["coding"] for one in page["images"]] for page in pages] == [
        ["jbig2 symbols"],
        [],
        ["jbig2 symbols"],
    ]
    assert streams(without_ocr(tmp_path / "in.pdf", pages="2"))[0] == streams(tmp_path / "in.pdf")[0]


@pytest.mark.parametrize(("rows", "columns"), [(6, 1), (48, 20)])
def test_strips_and_hundreds_of_tiny_stencils(tmp_path, rows, columns):
    pdf, ink = pikepdf.new(), text_page()
    tiles = {
        (y, x): tile
        for y, band in enumerate(np.split(ink, rows))
        for x, tile in enumerate(np.split(band, columns, 1))
    }
    place = b"q %.9f 0 0 %.9f %.9f %.9f cm /T%d_%d Do Q "
    content = b"".join(
        place % (1 / columns, 1 / rows, x / columns, 1 - (y + 1) / rows, y, x) for y, x in tiles
    )
    stencil = {"Type": Name.XObject, "Subtype": Name.Image, "ImageMask": True}
    images = {
        f"T{y}_{x}": pdf.make_stream(packed(1 - t), Width=t.shape[1], Height=len(t), **stencil)
        for (y, x), t in tiles.items()
    }
    add_page(pdf, ink, content, **images)
    output = coded_alike(pdf, tmp_path / "in.pdf")
    assert (
        output.stat().st_size
        <= without_ocr(tmp_path / "in.pdf", "plain.pdf", docrestore=False).stat().st_size + 8
    )


def test_rotate_crop_box_and_user_unit_survive_and_set_the_resolution(tmp_path):
    pdf = pikepdf.new()
    page = add_page(pdf, text_page(), dpi=(600, 600), A=image(pdf, text_page()))
    page.Rotate, page.CropBox, page.UserUnit = 90, [5, 5, 140, 80], 2
    assert first_image(coded_alike(pdf, tmp_path / "in.pdf"))["dpi"] == 300


def test_a_fax_keeps_its_pixels(tmp_path):
    pdf, ink = pikepdf.new(), text_page()[::2].copy()
    add_page(pdf, ink, dpi=(204, 98), A=image(pdf, ink))
    assert "not square" in reasons(coded_alike(pdf, tmp_path / "in.pdf", docrestore_mode="restore"))


@pytest.mark.parametrize("colour", [0, 1])
def test_blank_and_black_pages(tmp_path, colour):
    pdf = pikepdf.new()
    for ink in (np.full_like(text_page(), colour), text_page()):
        add_page(pdf, ink, A=image(pdf, ink, "raw"))
    pdf.save(tmp_path / "in.pdf", compress_streams=False)
    assert (poppler(without_ocr(tmp_path / "in.pdf"))[0] == colour).all()


@pytest.mark.parametrize("resolution", [11811, 0])
def test_generic_jbig2_is_restored_unless_it_is_our_own_lossy_stream(tmp_path, resolution, clean):
    pdf, stream = pikepdf.new(), jbig2.page_stream(text_page())
    scan = image(pdf, text_page(), "jbig2")
    scan.write(stream[:19] + 2 * resolution.to_bytes(4) + stream[27:], filter=Name.JBIG2Decode)
    add_page(pdf, text_page(), A=scan)
    pdf.save(tmp_path / "in.pdf")
    output = without_ocr(tmp_path / "in.pdf")
    assert (streams(output) == clean) == bool(resolution)
    assert ("changes must not add up" in reasons(output)) != bool(resolution)
