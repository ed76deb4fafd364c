"""Other people's renderers show what ours does."""

import shutil
import subprocess

import cv2
import numpy as np
import pikepdf
import pypdfium2
import pytest
from pikepdf import Array, Dictionary, Name
from PIL import Image, ImageCms

from ocrmypdf_docrestore.layers import render
from ocrmypdf_docrestore.pdf.layered import install_layers
from tests.layers.pages import LINES, Page, layered

DPI = 300


def installed(layering, space, *, inverted=False):
    """A one-page PDF whose image has been replaced, and that image."""
    pdf, (rows, columns) = pikepdf.new(), layering.shape
    size = columns * 72 / DPI, rows * 72 / DPI
    image = pdf.make_stream(b"", Subtype=Name.Image, Width=columns, Height=rows, ColorSpace=space(pdf))
    image.StructParent = 7
    page = pdf.add_blank_page(page_size=size)
    page.Resources = Dictionary(XObject=Dictionary(Scan=image))
    page.Contents = pdf.make_stream(f"{size[0]} 0 0 {size[1]} 0 0 cm /Scan Do".encode())
    streams = [
        pdf.make_stream(
            np.packbits(stencil.ink if inverted else 1 - stencil.ink, axis=1).tobytes(),
            Subtype=Name.Image,
            ImageMask=True,
            Height=stencil.ink.shape[0],
            Width=stencil.ink.shape[1],
            Decode=[1, 0] if inverted else [0, 1],
        )
        for stencil in layering.all_stencils
    ]
    install_layers(pdf, image, layering, streams)
    return pdf, image


def srgb(pdf):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return Array([Name.ICCBased, pdf.make_stream(profile, N=3)])


def shown_by(viewer, pdf, folder):
    path, picture = folder / "page.pdf", folder / "page.ppm"
    pdf.save(path)
    if viewer == "pdfium":
        return np.array(pypdfium2.PdfDocument(path)[0].render(scale=DPI / 72).to_pil().convert("RGB"))
    if not shutil.which(viewer):
        pytest.skip(f"{viewer} is not installed")
    arguments = {"pdftoppm": ["-singlefile", path, folder / "page"], "mutool": ["-o", picture, path]}[viewer]
    subprocess.run([viewer, *["draw"] * (viewer == "mutool"), "-r", str(DPI), *arguments], check=True)
    return np.array(Image.open(picture))


def largest_difference(one, other):
    """Between means over a millimetre, since viewers resample and place edges each in their own way."""
    small = (cv2.resize(image, (125, 75), interpolation=cv2.INTER_AREA) for image in (one, other))
    one, other = (cv2.GaussianBlur(image, (0, 0), 1).reshape(75, 125, -1).astype(int) for image in small)
    return np.abs(one - other).max()


@pytest.fixture(scope="module")
def every_layer():
    page = Page(5.003, 3.003).text().text(LINES[:1], y=1.4, colour=(200, 30, 30))
    for y in np.arange(0.3, 1.6, 0.4):
        page.box((0.1, y + 0.06, 4.9, y + 0.068), (190, 190, 190))
    page.light *= np.linspace(0.9, 1, page.size[0])[:, None]
    layering = layered(page.scribble((3, 2, 4.9, 2.99), (200,) * 3).photograph((0.3, 1.8, 2, 2.8)).scan())
    assert layering.marks and layering.patches and layering.rules
    assert not isinstance(layering.paper, tuple) and not isinstance(layering.stencils[0].paint, tuple)
    return layering


@pytest.mark.parametrize("viewer", ["pdfium", "pdftoppm", "mutool"])
def test_viewers_show_every_layer(every_layer, viewer, tmp_path):
    pdf, _ = installed(every_layer, srgb)
    assert largest_difference(shown_by(viewer, pdf, tmp_path), render(every_layer)) < 25


@pytest.mark.parametrize("inverted", [False, True])
@pytest.mark.parametrize(("paper", "subtype"), [(250, Name.Image), (200, Name.Form)])
def test_plain_colours_and_ink_alone(paper, subtype, inverted, tmp_path):
    layering = layered(Page(paper=(paper,) * 3).text().scan(grey=True))
    pdf, image = installed(layering, lambda _: Name.DeviceGray, inverted=inverted)
    assert image.Subtype == subtype
    assert largest_difference(shown_by("pdfium", pdf, tmp_path), render(layering)) < 25


def test_the_profile_and_the_tag_stay_and_nothing_is_transparent(every_layer):
    pdf, form = installed(every_layer, srgb)
    assert set(form.keys()) - {"/Length"} == {"/Type", "/Subtype", "/BBox", "/Resources", "/StructParent"}
    layers = [layer for _, layer in form.Resources.XObject.items()]
    layers = [layer for layer in layers if "/ImageMask" not in layer]
    assert len(layers) >= 4
    assert {layer.ColorSpace[1].objgen for layer in layers} == {form.Resources.ColorSpace.Source[1].objgen}
    assert not any("/SMask" in layer for layer in layers)
    assert pdf.check_pdf_syntax() == []


def test_colour_bytes_is_no_less_than_what_is_written(every_layer, tmp_path):
    pdf, form = installed(every_layer, lambda _: Name.DeviceRGB)
    pdf.save(tmp_path / "with.pdf")
    form.write(b"")
    form.Resources = Dictionary(
        {
            name: one.get("/Mask", one)
            for name, one in form.Resources.XObject.items()
            if "/Mask" in one or "/ImageMask" in one
        }
    )
    pdf.save(tmp_path / "without.pdf")
    written = (tmp_path / "with.pdf").stat().st_size - (tmp_path / "without.pdf").stat().st_size
    assert written <= every_layer.colour_bytes < written + 2500
