"""The modes that keep pixels keep them all, and leave no forbidden coding anywhere in the file."""

import logging
import subprocess

import numpy as np
import pikepdf
import pytest
from ocrmypdf.exceptions import InputFileError
from pikepdf import Dictionary, Name
from PIL import Image

from ocrmypdf_docrestore import jbig2
from ocrmypdf_docrestore.glyphs import Page, cut_apart
from ocrmypdf_docrestore.pdf.codings import jbig2_images, jbig2_on_page
from ocrmypdf_docrestore.pdf.reading import all_images
from ocrmypdf_docrestore.symbols import encode
from tests.decoders import rendered
from tests.jobs import run, without_ocr
from tests.scans import colour_page, text_page

SIZE = "312 0 0 184.32 0 0 cm"


def extracted(path):
    subprocess.run(["pdfimages", "-png", path, path.with_suffix("")], check=True)
    return [np.asarray(Image.open(file)) for file in sorted(path.parent.glob(f"{path.stem}-*.png"))]


@pytest.mark.parametrize(
    ("mode", "kind", "options"),
    [
        ("lossless", "RGB.png", {}),
        ("generic", "L.png", {}),
        ("g4", "RGB.png", {"optimize": 3, "pdfa_image_compression": "jpeg"}),
        ("lossless", "RGB.jpg", {"optimize": 2}),
    ],
    ids=str,
)
@pytest.mark.hosts
def test_every_pixel_survives_ghostscript_and_the_optimiser(
    tmp_path, monkeypatch, caplog, mode, kind, options
):
    colour_page(lines=2).convert(kind.split(".")[0]).save(picture := tmp_path / kind, dpi=(300, 300))
    source = without_ocr(picture, "plain.pdf", docrestore=False, optimize=0)
    monkeypatch.setattr("ocrmypdf._pipeline.speculative_pdfa_conversion", lambda *_: 1 / 0, raising=False)
    with caplog.at_level(logging.DEBUG, "ocrmypdf"):
        output = without_ocr(source, docrestore_mode=mode, output_type="pdfa", **options)
    assert "-sDEVICE=pdfwrite" in caplog.text
    assert np.array_equal(extracted(output), extracted(source))


def with_symbols_in(place, path, damaged=False):
    """Save a page whose only JBIG2 is symbol-coded and lies in `place`."""
    ink = text_page()
    coded = encode(cut_apart([Page.of(ink, 300)]), None)
    data = coded.shared + coded.pages[0]
    assert jbig2.uses_symbols(data)
    data = data[: len(coded.shared) // 2] if damaged else data
    pdf, (height, width) = pikepdf.new(), ink.shape
    page = pdf.add_blank_page(page_size=(312, 184.32))
    image = pdf.make_stream(data, Subtype=Name.Image, Width=width, Height=height, Filter=Name.JBIG2Decode)
    image.BitsPerComponent, image.ColorSpace = 1, Name.DeviceGray
    resources, draw = Dictionary(XObject=Dictionary(Im=image)), f"{SIZE} /Im Do".encode()
    if "inline" in place:
        header = f"{SIZE} BI /W {width} /H {height} /BPC 1 /CS /G /F /JBIG2Decode ID "
        resources, draw = Dictionary(), header.encode() + data + b" EI"
    holder = pdf.make_stream(draw, BBox=page.MediaBox, Resources=resources)
    if place in ("/SMask", "/Mask"):
        if place == "/Mask":
            del image.ColorSpace
            image.ImageMask = True
        tint = pdf.make_stream(bytes(64), Subtype=Name.Image, Width=8, Height=8, BitsPerComponent=8)
        tint.ColorSpace, tint[place], resources.XObject.Im = Name.DeviceGray, image, tint
    elif "annotation" in place:
        holder.Subtype, resources, draw = Name.Form, Dictionary(), b""
        stamp = Dictionary(Subtype=Name.Stamp, Rect=page.MediaBox, F=4, AP=Dictionary(N=holder))
        page.Annots = [pdf.make_indirect(stamp)]
    elif "pattern" in place:
        holder.PatternType = holder.PaintType = holder.TilingType = 1
        holder.XStep, holder.YStep = 312, 185
        resources, draw = Dictionary(Pattern=Dictionary(P=holder)), b"/Pattern cs /P scn 0 0 312 184 re f"
    page.Resources, page.Contents = resources, pdf.make_stream(draw)
    pdf.save(path)
    return path


@pytest.mark.parametrize("mode", ["generic", "g4"])
@pytest.mark.parametrize(
    "place", ["/SMask", "/Mask", "annotation", "pattern", "inline", "inline in a pattern"]
)
def test_forbidden_coding_is_removed_wherever_it_lies(tmp_path, place, mode):
    source = with_symbols_in(place, tmp_path / "symbols.pdf")
    with pikepdf.open(source) as pdf:
        assert [one.symbolic for one in jbig2_images(pdf) + jbig2_on_page(pdf.pages[0])] == [True, True]
    output = run(source, docrestore_mode=mode, tesseract_timeout=0)
    with pikepdf.open(output) as pdf:
        assert [one.symbolic for one in jbig2_images(pdf)] in ([], [False] * (mode == "generic"))
    if mode == "g4":
        subprocess.run(["mutool", "clean", "-dii", output, plain := tmp_path / "plain.pdf"], check=True)
        assert b"JBIG2" not in plain.read_bytes()
    before, after = (rendered(file, "poppler")[0] for file in (source, output))
    assert before.std() > 20
    assert np.array_equal(before, after)


def test_the_job_fails_if_a_forbidden_coding_cannot_be_removed(tmp_path):
    source = with_symbols_in("pattern", tmp_path / "symbols.pdf", damaged=True)
    with pytest.raises(InputFileError, match="g4 allows no JBIG2"):
        run(source, docrestore_mode="g4", tesseract_timeout=0)
    assert not (tmp_path / "out.pdf").exists()


def test_old_ghostscript_draws_the_ink_wherever_its_stream_lies(tmp_path):
    """Before 10.03 it drops a bare JBIG2 mask that starts a multiple of 2,048 bytes from the file's end."""
    colour_page(lines=3).save(source := tmp_path / "scan.png", dpi=(300, 300))
    with pikepdf.open(run(source)) as pdf:
        [stream] = [image.Mask.read_raw_bytes() for image in all_images(pdf) if "/Mask" in image]
        pdf.save(again := tmp_path / "saved again.pdf")
    data = again.read_bytes()
    critical = (data.index(stream) - len(data)) % 2048
    for padding in (critical + 2047, critical, critical + 1):
        again.write_bytes(data + b"\n" * padding)
        assert (rendered(again, "ghostscript", 150)[0][:130] < 100).mean() > 0.02
