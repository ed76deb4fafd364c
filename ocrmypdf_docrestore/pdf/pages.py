"""Whole pages: turn one, replace a picture by one or two others, and join documents."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pikepdf
from pikepdf import Array, Dictionary, Matrix, Name
from PIL import Image

from ocrmypdf_docrestore.imaging.boxes import Box, window
from ocrmypdf_docrestore.pdf.content import Placement, content_of
from ocrmypdf_docrestore.pdf.pdfium import ImageError
from ocrmypdf_docrestore.pdf.reading import Detached

_GEOMETRY = {"/CropBox", "/TrimBox", "/BleedBox", "/ArtBox", "/Thumb"}


@dataclass(frozen=True)
class Picture:
    """A page as a JPEG file."""

    jpeg: bytes
    shape: tuple[int, ...]
    dpi: float

    @classmethod
    def of(cls, pixels: np.ndarray, dpi: float, quality: int) -> "Picture":
        saved = io.BytesIO()
        Image.fromarray(pixels).save(saved, "JPEG", quality=quality, optimize=True)
        return cls(saved.getvalue(), pixels.shape, dpi)

    def pixels(self) -> np.ndarray:
        return np.asarray(Image.open(io.BytesIO(self.jpeg)))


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


@dataclass(frozen=True)
class ShownImage:
    """The part of an image that its page shows, the way up that it is shown. Any thread may decode it."""

    image: Detached
    window: Box
    orientation: Orientation

    @classmethod
    def of(cls, page: pikepdf.Page, placement: Placement) -> "ShownImage":
        if placement.window is None:
            raise ImageError(
                "its image is masked, blended, clipped to a shape, or in a layer that can be hidden"
            )
        return cls(Detached.of(placement.image), placement.window, Orientation.of(page, placement.matrix))

    @property
    def size(self) -> tuple[int, int]:
        left, top, right, bottom = self.window
        return (bottom - top, right - left) if self.orientation.transposed else (right - left, bottom - top)

    def pixels(self) -> np.ndarray:
        """Return it in grey or RGB. The rarer colour of a one-bit image is drawn black."""
        stored = 255 - 255 * self.image.bilevel().ink if self.image.one_bit else self.image.pixels()
        return self.orientation.displayed(stored[window(self.window)])


def turn_page(pdf: pikepdf.Pdf, page: pikepdf.Page, degrees: float, sides: Sequence[float] = ()) -> None:
    """Turn what the page shows anticlockwise, on a page that grows to hold its corners.

    The content moves into a form: that clips what the page's box hid, and takes patterns along.
    With `sides`, in points and in any order, the page is cut to that size around its centre instead.
    """
    unit = float(page.obj.get("/UserUnit", 1))
    box = Matrix().scaled(1 / unit, 1 / unit).transform(content_of(page).box)
    turn = Matrix().translated(-box.llx - box.width / 2, -box.lly - box.height / 2) @ Matrix().rotated(
        degrees
    )
    width, height = (
        float(math.ceil(side)) for side in (turn.transform(box).width, turn.transform(box).height)
    )
    if sides:
        width, height = sorted((side / unit for side in sides), reverse=box.width > box.height)
    turn @= Matrix().translated(width / 2, height / 2)
    matrix = " ".join(f"{value:.8f}" for value in turn.shorthand)
    page.contents_coalesce()
    form = pdf.make_stream(page.Contents.read_bytes(), Type=Name.XObject, Subtype=Name.Form)
    form.BBox, form.Resources = box.as_array(), page.obj.get("/Resources", Dictionary())
    for key in _GEOMETRY & set(page.obj.keys()):
        del page[key]
    page.MediaBox, page.Resources = Array([0, 0, width, height]), Dictionary(XObject=Dictionary(Scan=form))
    page.Contents = pdf.make_stream(f"q {matrix} cm /Scan Do Q".encode())


def replace_page(pdf: pikepdf.Pdf, number: int, pictures: Sequence[Picture], space: pikepdf.Object) -> None:
    """Put the pictures in a page's place. Its own object shows the first, so that links still lead to it."""
    for offset, picture in enumerate(pictures):
        if offset:
            pdf.pages.insert(number + offset, pikepdf.Page(pdf.make_indirect(Dictionary(Type=Name.Page))))
            _shift_labels(pdf, number + offset)
        page = pdf.pages[number + offset].obj
        image = pdf.make_stream(picture.jpeg, Type=Name.XObject, Subtype=Name.Image, Filter=Name.DCTDecode)
        (image.Height, image.Width), image.BitsPerComponent, image.ColorSpace = picture.shape[:2], 8, space
        height, width = (round(72 * side / picture.dpi, 4) for side in picture.shape[:2])
        for key in {*_GEOMETRY, "/UserUnit"} & set(page.keys()):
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


def append_document(target: pikepdf.Pdf, source: pikepdf.Pdf) -> None:
    """Append the pages of `source`, with its optional content shown or hidden as it is there."""
    target.pages.extend(source.pages)
    if not isinstance(source.Root.get("/OCProperties"), Dictionary):
        return
    added = target.copy_foreign(source.make_indirect(source.Root.OCProperties))
    if "/OCProperties" not in target.Root:
        target.Root.OCProperties = Dictionary(OCGs=Array(), D=Dictionary(Name="Default"))
    merged, groups, default = (
        target.Root.OCProperties,
        added.get("/OCGs", Array()),
        added.get("/D", Dictionary()),
    )
    merged.OCGs.extend(groups)
    if default.get("/BaseState") == Name.OFF:  # the joined file has one base state, which is ON
        shown = {group.objgen for group in default.get("/ON", Array())}
        default.OFF = Array(
            [*default.get("/OFF", Array()), *(one for one in groups if one.objgen not in shown)]
        )
    for key in {"/OFF", "/AS", "/Order", "/RBGroups", "/Locked"} & set(default.keys()):
        merged.D[key] = Array([*merged.D.get(key, Array()), *default[key]])
    if (intent := default.get("/Intent")) is not None:
        intents = intent if isinstance(intent, Array) else [intent]
        merged.D.Intent = Array([*merged.D.get("/Intent", Array([Name.View])), *intents])
