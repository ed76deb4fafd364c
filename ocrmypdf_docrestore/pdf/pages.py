"""Replace a page that is one picture by one or two others."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pikepdf
from pikepdf import Array, Dictionary, Matrix, Name, Stream
from PIL import Image

_GEOMETRY = ("/CropBox", "/TrimBox", "/BleedBox", "/ArtBox", "/UserUnit", "/Thumb")


@dataclass(frozen=True)
class Picture:
    jpeg: bytes
    shape: tuple[int, ...]
    dpi: float

    @classmethod
    def of(cls, pixels: np.ndarray, dpi: float, quality: int) -> "Picture":
        saved = io.BytesIO()
        Image.fromarray(pixels).save(saved, "JPEG", quality=quality, optimize=quality < 90)
        return cls(saved.getvalue(), pixels.shape, dpi)

    def write_to(self, image: Stream) -> None:
        image.write(self.jpeg, filter=Name.DCTDecode)
        image.Height, image.Width, image.BitsPerComponent = self.shape[0], self.shape[1], 8


@dataclass(frozen=True)
class Orientation:
    """How an image's rows and columns lie on the displayed page."""

    transposed: bool
    upward: bool
    leftward: bool

    @classmethod
    def of(cls, page: pikepdf.Page, matrix: Matrix) -> "Orientation":
        a, b, c, d, _, _ = (matrix @ Matrix().rotated(-int(page.obj.get("/Rotate", 0)))).shorthand
        transposed = abs(b) > abs(a)
        return cls(True, b > 0, c > 0) if transposed else cls(False, d < 0, a < 0)

    def displayed(self, pixels: np.ndarray) -> np.ndarray:
        turned = pixels.swapaxes(0, 1) if self.transposed else pixels
        return np.ascontiguousarray(turned[:: -1 if self.upward else 1, :: -1 if self.leftward else 1])


def replace_page(pdf: pikepdf.Pdf, number: int, pictures: Sequence[Picture], space: pikepdf.Object) -> None:
    """The page's own object shows the first picture, so that bookmarks and links still lead to it."""
    for offset, picture in enumerate(pictures):
        if offset:
            pdf.pages.insert(number + offset, pikepdf.Page(pdf.make_indirect(Dictionary(Type=Name.Page))))
            _shift_labels(pdf, number + offset)
        page = pdf.pages[number + offset].obj
        image = pdf.make_stream(b"", Type=Name.XObject, Subtype=Name.Image, ColorSpace=space)
        picture.write_to(image)
        height, width = (round(72 * side / picture.dpi, 4) for side in picture.shape[:2])
        for key in set(_GEOMETRY) & set(page.keys()):
            del page[key]
        page.MediaBox, page.Rotate = Array([0, 0, width, height]), 0
        page.Resources = Dictionary(XObject=Dictionary(Im0=image))
        page.Contents = pdf.make_stream(f"q {width} 0 0 {height} 0 0 cm /Im0 Do Q".encode())


def _shift_labels(pdf: pikepdf.Pdf, inserted: int) -> None:
    if "/PageLabels" in pdf.Root:
        old, new = pikepdf.NumberTree(pdf.make_indirect(pdf.Root.PageLabels)), pikepdf.NumberTree.new(pdf)
        for start, style in old.items():
            new[start + (start >= inserted)] = style
        pdf.Root.PageLabels = new.obj
