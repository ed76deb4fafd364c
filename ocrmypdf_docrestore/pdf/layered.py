"""Turn an image XObject, in place, into a form that paints layers over the same unit square.

Everything here is PDF/A-1: fills, clipping paths, JPEG, stencil masks and explicit masks.
"""

import math
from collections.abc import Sequence

import pikepdf
from pikepdf import Array, Dictionary, Name

from ocrmypdf_docrestore.layers import Colour, Layering, Patches, Raster
from ocrmypdf_docrestore.pdf.pdfium import INSET
from ocrmypdf_docrestore.pdf.writing import shield

_KEPT_KEYS = ("/Metadata", "/OC", "/StructParent")
"""Entries that tie the image to the rest of the document and mean the same on a form."""


def install_layers(
    pdf: pikepdf.Pdf, image: pikepdf.Stream, layering: Layering, stencils: Sequence[pikepdf.Stream]
) -> None:
    """Make `image` show `layering`. `stencils` holds one /ImageMask stream for each of `all_stencils`."""
    page = _LayeredImage(pdf, image, layering.shape)
    if layering.is_ink_alone:
        page.replace_by_ink(stencils[0])
        return
    page.cover(layering.paper)
    if layering.marks:
        page.patch(layering.marks)
    for stream, stencil in zip(stencils, layering.all_stencils, strict=True):
        page.cover(stencil.paint, stream)
    for patches in layering.patches:
        page.patch(patches)
    page.replace()


class _LayeredImage:
    """Collects layers from the bottom up. The image is untouched until `replace`."""

    def __init__(self, pdf: pikepdf.Pdf, image: pikepdf.Stream, shape: tuple[int, int]) -> None:
        self._pdf, self._image, self._shape = pdf, image, shape
        space = image.ColorSpace
        self._space = space[1] if isinstance(space, Array) and space[0] == Name.Indexed else space
        self._objects = Dictionary()
        self._operators: list[str] = []

    def cover(self, paint: Colour | Raster, stencil: pikepdf.Stream | None = None) -> None:
        """Paint the whole square, or the part of it where `stencil` has ink."""
        if isinstance(paint, Raster):
            layer = self._raster(paint)
            if stencil is not None:
                layer.Mask = stencil
            self._operators.append(self._draw(layer))
        else:
            colour = " ".join(f"{value / 255:.4g}" for value in paint)
            shape = "0 0 1 1 re f" if stencil is None else self._draw(stencil)
            self._operators.append(f"{self._space_name()} cs {colour} scn {shape}")

    def patch(self, patches: Patches) -> None:
        """Paint the image over its box, where it shows only through its windows."""
        rows, columns = self._shape
        unit = math.gcd(*(edge for window in patches.windows for edge in window))
        windows = ([edge // unit for edge in window] for window in patches.windows)
        clip = "\n".join(f"{x} {y} {right - x} {bottom - y} re" for x, y, right, bottom in windows)
        insets = INSET, INSET, -INSET, -INSET
        left, top, right, bottom = ((edge + by) / unit for edge, by in zip(patches.box, insets, strict=True))
        self._operators.append(
            f"q {unit / columns:.10f} 0 0 {-unit / rows:.10f} 0 1 cm\n{clip} W n\n{right - left:.6f} 0 0 "
            f"{top - bottom:.6f} {left:.6f} {bottom:.6f} cm {self._draw(self._raster(patches.image))} Q"
        )

    def replace(self) -> None:
        resources = Dictionary(XObject=self._objects)
        if not isinstance(self._space, Name):
            resources.ColorSpace = Dictionary(Source=self._space)
        _strip(self._image)
        self._image.write("\n".join(self._operators).encode())
        self._image.Subtype = Name.Form
        self._image.BBox = Array([0, 0, 1, 1])
        self._image.Resources = resources

    def replace_by_ink(self, stencil: pikepdf.Stream) -> None:
        """Make the image a plain one-bit one: black where `stencil` has ink, white elsewhere."""
        is_grey_profile = isinstance(self._space, Array) and self._space[0] == Name.ICCBased
        is_grey_profile = is_grey_profile and self._space[1].N == 1
        _strip(self._image)
        data = stencil.read_raw_bytes()
        self._image.write(data, filter=stencil.get("/Filter"), decode_parms=stencil.get("/DecodeParms"))  # type: ignore[arg-type]
        self._image.Subtype = Name.Image
        self._image.Width, self._image.Height = stencil.Width, stencil.Height
        self._image.BitsPerComponent = 1
        self._image.ColorSpace = self._space if is_grey_profile else Name.DeviceGray
        if "/Decode" in stencil:  # a stencil paints the samples that decode to 0, which is black
            self._image.Decode = stencil.Decode

    def _space_name(self) -> str:
        return str(self._space) if isinstance(self._space, Name) else "/Source"

    def _raster(self, raster: Raster) -> pikepdf.Stream:
        if not isinstance(self._space, Name) and not self._space.is_indirect:
            self._space = self._pdf.make_indirect(self._space)
        layer = self._pdf.make_stream(
            raster.deflated,
            Type=Name.XObject,
            Subtype=Name.Image,
            Height=raster.shape[0],
            Width=raster.shape[1],
            BitsPerComponent=8,
            ColorSpace=self._space,
            Filter=Name.FlateDecode if raster.exact else Array([Name.FlateDecode, Name.DCTDecode]),
        )
        shield(layer)  # recompressed at -O2 or -O3, it would no longer be what was checked
        if "/Intent" in self._image:
            layer.Intent = self._image.Intent
        return layer

    def _draw(self, layer: pikepdf.Stream) -> str:
        name = f"/L{len(self._objects)}"
        self._objects[name] = layer
        return f"{name} Do"


def _strip(image: pikepdf.Stream) -> None:
    for key in set(image.keys()) - {"/Length", *_KEPT_KEYS}:
        del image[key]
    image.Type = Name.XObject
