"""What a page hides stays out of the picture and out of the text."""

import io
import subprocess

import numpy as np
import pikepdf
import pytest
from pikepdf import Array, Dictionary, Name
from PIL import Image, ImageDraw

from ocrmypdf_docrestore.pdf.content import content_of
from tests.decoders import rendered
from tests.jobs import command, record, run, text, without_ocr
from tests.scans import FIXTURES, coverage

SECRET, PLAIN = "account 884213", "harbour board minutes"
WIDTH, HEIGHT = 168, 61.44
DRAW = f"q {WIDTH} 0 0 {HEIGHT} 0 0 cm /Scan Do Q"
UPPER = f"0 {HEIGHT / 2} {WIDTH} {HEIGHT / 2}"


def page_of(pdf, grey, content, size=(WIDTH, HEIGHT)):
    Image.fromarray(grey).save(jpeg := io.BytesIO(), "JPEG", quality=92)
    image = pdf.make_stream(jpeg.getvalue(), Subtype=Name.Image, Filter=Name.DCTDecode, BitsPerComponent=8)
    image.Height, image.Width, image.ColorSpace = *grey.shape, Name.DeviceGray
    page = pdf.add_blank_page(page_size=size)
    page.Resources, page.Contents = (
        Dictionary(XObject=Dictionary(Scan=image)),
        pdf.make_stream(content.encode()),
    )
    return page


def two_lines():
    """The secret is in the lower half."""
    return (250 - 230 * coverage([PLAIN, SECRET], width=700)).astype(np.uint8)


def hidden_layer(pdf, base_state=Name.ON):
    layer = pdf.make_indirect(Dictionary(Type=Name.OCG, Name="Private"))
    states = Dictionary(OFF=[layer]) if base_state == Name.ON else Dictionary(BaseState=base_state)
    pdf.Root.OCProperties = Dictionary(OCGs=[layer], D=states)
    return layer


def upper_half_mask(pdf, **meaning):
    return pdf.make_stream(b"\xff" * 32 + b"\0" * 32, Subtype=Name.Image, Width=8, Height=64, **meaning)


def hide(pdf, page, how):
    image, resources, content = page.Resources.XObject.Scan, page.Resources, DRAW
    if how == "clip":
        content = f"{UPPER} re W n {DRAW}"
    elif how == "shaped clip":
        content = f"0 30 m 168 30 l 168 62 l 80 70 l 0 62 l h W* n {DRAW}"
    elif how == "form's box":
        box = [0, HEIGHT / 2, WIDTH, HEIGHT]
        resources.XObject.Form = pdf.make_stream(DRAW.encode(), Subtype=Name.Form, BBox=box)
        resources.XObject.Form.Resources, content = Dictionary(XObject=Dictionary(Scan=image)), "/Form Do"
    elif how == "soft mask":
        image.SMask = upper_half_mask(pdf, BitsPerComponent=1, ColorSpace=Name.DeviceGray)
    elif how == "stencil":
        image.Mask = upper_half_mask(pdf, ImageMask=True, Decode=[1, 0])
    elif how == "covered":
        content = f"{DRAW} 1 g 0 0 {WIDTH} {HEIGHT / 2} re f"
    elif how == "transparent":
        resources.ExtGState, content = Dictionary(Clear=Dictionary(ca=0)), f"/Clear gs {DRAW}"
    elif how == "optional image":
        image.OC = hidden_layer(pdf)
    elif how == "optional section":
        resources.Properties, content = Dictionary(Layer=hidden_layer(pdf)), f"/OC /Layer BDC {DRAW} EMC"
    page.Contents = pdf.make_stream(content.encode())


PARTLY = ["clip", "shaped clip", "form's box", "soft mask", "stencil", "covered"]


@pytest.mark.parametrize("dewarp", ["off", "always"])
@pytest.mark.parametrize("how", [*PARTLY, "transparent", "optional image", "optional section"])
def test_hidden_words_are_neither_shown_nor_searchable(tmp_path, how, dewarp):
    with pikepdf.new() as pdf:
        hide(pdf, page_of(pdf, two_lines(), DRAW), how)
        pdf.save(source := tmp_path / "hidden.pdf")
    output = run(source, docrestore_dewarp=dewarp)
    assert ("harbour" in text(output), "884213" in text(output)) == (how in PARTLY, False)
    Image.fromarray(rendered(output)[0]).save(picture := tmp_path / "shown.png")
    read = subprocess.check_output(["tesseract", picture, "-"], text=True)
    assert ("harbour" in read, "884213" in read) == (how in PARTLY, False)


@pytest.mark.parametrize("how", ["clip", "crop box", "media box"])
def test_a_photo_is_flattened_from_the_part_that_its_page_shows(tmp_path, how):
    """The foot of the sheet is hidden, and has a black bar on it."""
    photo = Image.open(FIXTURES / "photo.jpg").convert("L")
    width, height = photo.size
    ImageDraw.Draw(photo).rectangle((0.35 * width, 0.72 * height, 0.65 * width, 0.78 * height), 0)
    with pikepdf.new() as pdf:
        clip = "0 240 600 560 re W n " * (how == "clip")
        page = page_of(pdf, np.asarray(photo), f"{clip}600 0 0 800 0 0 cm /Scan Do", (600, 800))
        if how != "clip":
            page.obj["/CropBox" if how == "crop box" else "/MediaBox"] = Array([0, 240, 600, 800])
        assert content_of(page).images[0].window == (0, 0, width, round(0.7 * height))
        pdf.save(source := tmp_path / "photo.pdf")
    output = without_ocr(source, docrestore_dewarp="always", docrestore_color="keep")
    assert record(output)["pages"][0]["geometry"]["photo_pixels"] == [width, round(0.7 * height)]


def test_convert_keeps_each_files_hidden_layers_hidden(tmp_path):
    sources = [tmp_path / "listed.pdf", tmp_path / "by default.pdf"]
    for source, base_state in zip(sources, (Name.ON, Name.OFF), strict=True):
        with pikepdf.new() as pdf:
            page_of(pdf, two_lines(), DRAW).Resources.XObject.Scan.OC = hidden_layer(pdf, base_state)
            pdf.save(source)
    output = tmp_path / "out.pdf"
    assert command("ocrmypdf_docrestore.cli", "convert", *sources, "-o", output).returncode == 0
    assert not text(output).strip()
    for viewer in ("pdfium", "poppler"):
        assert [page.min() for page in rendered(output, viewer, 72)] == [255, 255]


def test_the_report_does_not_picture_what_the_page_hides(scan):
    with pikepdf.open(scan, allow_overwriting_input=True) as pdf:
        pdf.pages[0].contents_add(b"0 0 312 90 re f")
        pdf.save()
    run(scan, docrestore_report=(report := scan.with_name("report.html")))
    assert "restored: " in report.read_text()
    assert report.read_text().count("data:image/webp") == 2  # the page as it shows, before and after
