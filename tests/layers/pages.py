"""Generated scans: ink is laid on paper at three times the size, then blurred, sampled and compressed."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np
import zxingcpp
from PIL import Image, ImageDraw, ImageFont

from ocrmypdf_docrestore.guard import Reading, Word
from ocrmypdf_docrestore.layers import Layering
from ocrmypdf_docrestore.pipeline.layering import layer
from ocrmypdf_docrestore.pipeline.original import Original
from ocrmypdf_docrestore.pipeline.witness import Witness

OVERSAMPLE = 3
BLACK = (25, 25, 25)
LINES = (
    "The harbour board met on 14 March and approved the accounts.",
    "Dredging cost 3,860.50 in the first quarter and 6,938.05 after it.",
    "Seven vessels paid their dues late, and one paid nothing at all.",
    "The clerk will write to every owner before the summer recess.",
    "Repairs to the northern breakwater begin when funds allow.",
    "Members thanked the retiring pilot for 38 years of service.",
)


class Page:
    """A sheet to draw on. Positions are in inches, and inks multiply as real ones do."""

    def __init__(self, width=5.0, height=3.0, dpi=300, paper=(250, 250, 250)):
        self.dpi, self.unit = dpi, dpi * OVERSAMPLE
        self.size = round(width * dpi), round(height * dpi)
        self.light = np.full((*self.size[::-1], 3), paper, np.float32)

    @contextmanager
    def ink(self, colour) -> Iterator[ImageDraw.ImageDraw]:
        """Whatever is drawn with fill 255, in units of 1/`self.unit` inch, is printed in `colour`."""
        mask = Image.new("L", tuple(side * OVERSAMPLE for side in self.size))
        yield ImageDraw.Draw(mask)
        cover = np.asarray(mask.reduce(OVERSAMPLE), np.float32)[..., None] / 255
        self.light *= 1 - cover * (1 - np.array(colour, np.float32) / 255)

    def font(self, pt, name="LiberationSerif-Regular"):
        return ImageFont.truetype(f"{name}.ttf", pt / 72 * self.unit)

    def at(self, *inches):
        return [value * self.unit for value in inches]

    def text(self, lines=LINES, x=0.3, y=0.2, pt=10, colour=BLACK, font="LiberationSerif-Regular"):
        with self.ink(colour) as draw:
            for row, line in enumerate(lines):
                draw.text(self.at(x, y + row * pt * 1.4 / 72), line, 255, self.font(pt, font))
        return self

    def box(self, box, colour):
        with self.ink(colour) as draw:
            draw.rectangle(self.at(*box), 255)
        return self

    def scribble(self, box, colour, width=0.012):
        left, top, right, bottom = box
        turn = np.linspace(0, 1, 400)
        xs = left + (right - left) * (0.05 + 0.9 * turn + 0.04 * np.sin(50 * turn))
        ys = top + (bottom - top) * (0.5 + 0.4 * np.cos(50 * turn) * np.cos(4 * turn))
        with self.ink(colour) as draw:
            draw.line(self.at(*np.c_[xs, ys].ravel()), 255, round(width * self.unit), "curve")
        return self

    def seal(self, box, colour):
        """A ring and a word, unevenly inked."""
        clean = self.light.copy()
        left, top, right, bottom = self.at(*box)
        with self.ink(colour) as draw:
            draw.ellipse((left, top, right, bottom), outline=255, width=round(0.03 * self.unit))
            draw.text(
                ((left + right) / 2, (top + bottom) / 2), "PAID", 255, self.font(16, "DejaVuSans"), "mm"
            )
        pressure = 0.25 + 0.75 * smooth_noise(self.size, 25, seed=2)[..., :1]
        self.light = clean + (self.light - clean) * pressure
        return self

    def tint(self, box, lines=85, share=0.2):
        """Print a screen of dots, with this many lines to the inch."""
        area = self.light[self.within(box)]
        y, x = np.indices(area.shape[:2]) * (np.sqrt(2) * np.pi * lines / self.dpi)
        area *= 1 - share * (1 + np.cos(x + y) / 2 + np.cos(x - y) / 2)[..., None]
        return self

    def photograph(self, box):
        area = self.light[self.within(box)]
        size = area.shape[1::-1]
        area[:] = 190 * smooth_noise(size, 90, seed=3) + 50 * smooth_noise(size, 6, seed=4)[..., :1]
        return self

    def within(self, box):
        left, top, right, bottom = (round(value * self.dpi) for value in box)
        return np.s_[top:bottom, left:right]

    def scan(self, blur=0.7, noise=2.5, quality=75, grey=False) -> np.ndarray:
        light = cv2.GaussianBlur(self.light, (0, 0), blur)
        light += np.random.default_rng(1).normal(0, noise, (*light.shape[:2], 1)).astype(np.float32)
        image = Image.fromarray(light.round().clip(0, 255).astype(np.uint8)).convert("L" if grey else "RGB")
        if quality is None:
            return np.array(image)
        file = io.BytesIO()
        image.save(file, "JPEG", quality=quality)
        return np.array(Image.open(file))


def smooth_noise(size, scale, seed) -> np.ndarray:
    """Three channels of 0 to 1 that vary over `scale` pixels."""
    coarse = np.random.default_rng(seed).random((size[1] // scale + 2, size[0] // scale + 2, 3), np.float32)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC).clip(0, 1)


def barcode(text, kind, module) -> np.ndarray:
    """A code in grey, with this many pixels to a module."""
    code = zxingcpp.create_barcode(text, getattr(zxingcpp.BarcodeFormat, kind))
    large = np.array(zxingcpp.write_barcode_to_image(code)).repeat(10, axis=0).repeat(10, axis=1)
    return cv2.resize(large, None, fx=module / 10, fy=module / 10, interpolation=cv2.INTER_AREA)


PROSE = Word("legible", (0, 0, 9000, 9000), 90)
"""It stands for all the words of a page that are read without any trouble."""


class ScriptedReader:
    """Reads every page as `reading`, and gives the words of each run the next of `texts`, or else no text.

    A crop that is more than 200 pixels tall is `PROSE`.
    """

    def __init__(self, reading: Reading | None = None, *texts: str):
        self.reading, self.texts = reading or Reading((PROSE,)), list(texts)

    def read(self, grey, dpi, like=None, known=None) -> Reading:
        return self.reading

    def read_words(self, crops, dpi) -> list[str]:
        text = self.texts.pop(0) if self.texts and crops else ""
        return [PROSE.text if len(crop) > 200 else text for crop in crops]


def layered(pixels, dpi=300, *, bilevel=False, reader=None) -> Layering:
    """The layers of a page that must get some. Without a `reader`, only the pixels are checked."""
    return layer(Original(pixels, dpi, colour=not bilevel), Witness(reader or ScriptedReader()))
