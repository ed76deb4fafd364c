"""A scan is layered as its page shows it, however it is stored."""

import zlib

import cv2
import numpy as np
import pikepdf
import pytest
from pikepdf import Dictionary, Name

from ocrmypdf_docrestore.pdf.pdfium import render
from tests.jobs import first_image, without_ocr
from tests.layers.pages import LINES, Page

DPI = 200
WIDTH, HEIGHT = 1000, 320


@pytest.fixture(scope="module")
def pixels():
    return Page(height=1.6, dpi=DPI).text().text(LINES[:1], y=1.38, colour=(200, 30, 30)).scan()


def image(pdf, samples, space=Name.DeviceRGB, **entries):
    (height, width), bits = samples.shape[:2], 8 * samples.itemsize
    return pdf.make_stream(
        zlib.compress(samples.tobytes()),
        Subtype=Name.Image,
        Filter=Name.FlateDecode,
        Width=width,
        Height=height,
        BitsPerComponent=bits,
        ColorSpace=space,
        **entries,
    )


def strips(pdf, pixels):
    return [(image(pdf, pixels[top : top + 64]), 0, top) for top in range(0, HEIGHT, 64)]


def soft_mask(pdf, pixels):
    alpha = np.full((HEIGHT, WIDTH), 255, np.uint8)
    alpha[75:110] = 0  # hides a line
    return [(image(pdf, pixels, SMask=image(pdf, alpha, Name.DeviceGray)), 0, 0)]


STORED = {
    "strips": strips,
    "strips from the bottom up": lambda pdf, pixels: strips(pdf, pixels)[::-1],
    "a logo on top": lambda pdf, pixels: [
        (image(pdf, pixels), 0, 0),
        (image(pdf, pixels[:40, :90] // 2), 880, 20),
    ],
    "a soft mask": soft_mask,
    "CMYK": lambda pdf, pixels: [
        (image(pdf, np.dstack([~pixels, 0 * pixels[..., 0]]), Name.DeviceCMYK), 0, 0)
    ],
    "16 bits": lambda pdf, pixels: [(image(pdf, (pixels * np.uint16(257)).astype(">u2")), 0, 0)],
    "a Decode array": lambda pdf, pixels: [(image(pdf, ~pixels, Decode=[1, 0] * 3), 0, 0)],
}


def saved(pdf, parts, path, between=""):
    page = pdf.add_blank_page(page_size=(72 * WIDTH / DPI, 72 * HEIGHT / DPI))
    page.Resources = Dictionary(XObject=Dictionary({f"/I{n}": part[0] for n, part in enumerate(parts)}))
    drawn = (
        f"q {one.Width} 0 0 {one.Height} {left} {HEIGHT - top - one.Height} cm /I{number} Do Q "
        for number, (one, left, top) in enumerate(parts)
    )
    page.Contents = pdf.make_stream(f"{72 / DPI} 0 0 {72 / DPI} 0 0 cm {between.join(drawn)}".encode())
    pdf.save(path)
    return path


def largest_difference(source, output):
    one, other = (cv2.GaussianBlur(render(file, 0, DPI), (0, 0), 5).astype(int) for file in (source, output))
    return np.abs(one - other).max()


@pytest.mark.parametrize("how", STORED)
def test_it_is_layered_and_looks_the_same(pixels, how, tmp_path):
    pdf = pikepdf.new()
    source = saved(pdf, STORED[how](pdf, pixels), tmp_path / "scan.pdf")
    output = without_ocr(source, output_type="pdf", docrestore_dewarp="off")
    assert first_image(output)["layering"] == "ink over colour"
    assert output.stat().st_size < source.stat().st_size / 5
    assert largest_difference(source, output) < 30


def test_what_a_later_strip_covers_stays_covered(pixels, tmp_path):
    pdf = pikepdf.new()
    source = saved(pdf, strips(pdf, pixels), tmp_path / "scan.pdf", between="900 10 60 30 re f ")
    assert largest_difference(source, without_ocr(source, output_type="pdf", docrestore_dewarp="off")) < 30
