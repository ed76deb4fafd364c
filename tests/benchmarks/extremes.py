"""Pages at and past the limits, each under a cap on memory and time.

python -m tests.benchmarks.extremes [NAME ...]

Each page has an old text layer, so the host passes over it and what is measured is the plugin's.
"""

import io
import json
import resource
import sys
import tempfile
import zlib
from pathlib import Path

import cv2
import numpy as np
import pikepdf
from PIL import Image

from tests.benchmarks.common import PROGRAMS, timed
from tests.scans import text_page

MOST_BYTES, MOST_SECONDS = 4 << 30, 300


def save(path, images, shape, **kind):
    """One page at 300 dpi, of (samples, width, height, left, bottom) that are deflated as they are."""
    with pikepdf.new() as pdf:
        page = pdf.add_blank_page(page_size=(shape[1] * 0.24, shape[0] * 0.24))
        page.Resources, painting = pikepdf.Dictionary(XObject=pikepdf.Dictionary()), io.StringIO()
        painting.write("0.24 0 0 0.24 0 0 cm BT /F 1 Tf 3 Tr (old OCR) Tj ET\n")
        font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Courier"}
        page.Resources.Font = {"/F": {key: pikepdf.Name(name) for key, name in font.items()}}
        for number, (samples, width, height, left, bottom) in enumerate(images):
            image = pdf.make_stream(b"", Subtype=pikepdf.Name.Image, Width=width, Height=height, **kind)
            image.write(zlib.compress(samples, 1), filter=pikepdf.Name.FlateDecode)
            page.Resources.XObject[f"/I{number}"] = image
            painting.write(f"q {width} 0 0 {height} {left} {bottom} cm /I{number} Do Q\n")
        page.Contents = pdf.make_stream(painting.getvalue().encode())
        pdf.save(path)


def whole(path, pixels, bits=1):
    samples = np.packbits(pixels == 0, axis=1) if bits == 1 else pixels
    space = pikepdf.Name.DeviceGray if pixels.ndim == 2 else pikepdf.Name.DeviceRGB
    save(path, [(samples, *pixels.shape[1::-1], 0, 0)], pixels.shape, BitsPerComponent=bits, ColorSpace=space)


def random(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def halftone(side):
    y, x = np.ogrid[:side, :side]
    screen = np.cos(np.float32(0.62) * (x + y)) + np.cos(np.float32(0.62) * (x - y))
    return screen > cv2.resize(random(side // 200, side // 200), (side, side)) / np.float32(70) - 1.8


def drawing(rows, columns):
    ink, rng = np.zeros((rows, columns), np.uint8), np.random.default_rng(0)
    for x0, x1, y0, y1 in rng.integers(0, [columns, columns, rows, rows], (1500, 4)).tolist():
        cv2.line(ink, (x0, y0), (x1, [y0, y1][x0 % 2]), 1, 1 + y0 % 2)
    ink[-1000:, -1500:] = 0
    ink[-900 : -900 + len(text_page()), -1400:-100] = text_page()
    return ink


def small_print(side):
    return np.tile(text_page()[60:-60, 40:1100], (side // 600, side // 1000))


def stencils(path):
    ink = np.tile(text_page()[:720, :1280], (5, 2))
    tiles = (
        (np.packbits(ink[y : y + 40, x : x + 40] == 0, axis=1), 40, 40, x, len(ink) - y - 40)
        for y in range(0, len(ink), 40)
        for x in range(0, ink.shape[1], 40)
    )
    save(path, tiles, ink.shape, ImageMask=True)


def dithered(side):
    return ~np.asarray(Image.fromarray(cv2.resize(random(15, 15), (side, side))).convert("1"))


CASES = {
    "noise 3000": lambda path: whole(path, random(3000, 3000) > 127),
    "noise 6000": lambda path: whole(path, random(6000, 6000) > 127),
    "dust 3000": lambda path: whole(path, random(3000, 3000) < 1),
    "dust 6000": lambda path: whole(path, random(6000, 6000) < 1),
    "halftone 3000": lambda path: whole(path, halftone(3000)),
    "halftone 6000": lambda path: whole(path, halftone(6000)),
    "dither 3000": lambda path: whole(path, dithered(3000)),
    "dither 6000": lambda path: whole(path, dithered(6000)),
    "colour noise 2000": lambda path: whole(path, random(2000, 2000, 3), 8),
    "colour noise 4000": lambda path: whole(path, random(4000, 4000, 3), 8),
    "drawing 15000 x 10000": lambda path: whole(path, drawing(10_000, 15_000)),
    "5760 stencils": stencils,
    "dither at the limit on pixels": lambda path: whole(path, dithered(15_800)),
    "past the limit on glyphs": lambda path: whole(path, small_print(12_000)),
    "past the limit on pixels": lambda path: whole(path, np.zeros((16_000, 16_000), bool)),
    "past the limit on grey pixels": lambda path: whole(path, np.zeros((9000, 9000), np.uint8), 8),
}


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))


def main():
    with tempfile.TemporaryDirectory() as folder:
        source, output, record = (Path(folder, name) for name in ("in.pdf", "out.pdf", "record.json"))
        if sys.argv[1:2] == ["--make"]:
            return CASES[sys.argv[2]](sys.argv[3])
        for name in sys.argv[1:] or CASES:
            # In a process of its own, since a child's peak memory starts from its parent's.
            timed(sys.executable, "-m", __spec__.name, "--make", name, source)
            options = ["-q", "--skip-text", "--output-type", "pdf", "--docrestore-report", record]
            cost = timed(PROGRAMS / "ocrmypdf", *options, source, output, preexec_fn=cap)
            [page] = json.loads(record.read_text())["pages"]
            outcomes = {one for image in page["images"] for one in [image["coding"], *image["reasons"]]}
            print(
                f"{name:30} {cost.seconds:5.1f} s {cost.megabytes:5.0f} MB",
                f"{source.stat().st_size / output.stat().st_size:5.2f}x smaller:",
                "; ".join([*sorted(outcomes), *page["reasons"]]),
                flush=True,
            )


if __name__ == "__main__":
    main()
