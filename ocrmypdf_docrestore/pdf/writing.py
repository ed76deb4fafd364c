"""Put coded ink into a PDF's images."""

import io
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pikepdf
from pikepdf import Array, Dictionary, Name, Stream
from PIL import Image

from ocrmypdf_docrestore.pdf import pdfium
from ocrmypdf_docrestore.pdf.reading import all_images, base_space, channels, is_indexed


@dataclass(frozen=True)
class Coded:
    """A one-bit image whose ink decodes to sample 0."""

    data: bytes
    shape: tuple[int, int]
    is_g4: bool = False
    shared: bytes = b""
    """The JBIG2 globals that it needs."""


def g4(ink: np.ndarray) -> Coded:
    saved = io.BytesIO()
    Image.fromarray(ink.view(bool)).save(saved, "TIFF", compression="group4", tiffinfo={278: len(ink)})
    with Image.open(saved) as tiff:
        [start], [length] = tiff.tag_v2[273], tiff.tag_v2[279]  # type: ignore[attr-defined]
    return Coded(saved.getvalue()[start : start + length], ink.shape, is_g4=True)


def decoded(images: Sequence[Coded]) -> Iterator[np.ndarray]:
    """Yield the ink that PDFium finds in each."""
    with pikepdf.new() as scratch:
        writer = Writer(scratch)
        streams = [writer.stencil(image) for image in images]
        for stream in streams:
            del stream.ImageMask
            stream.ColorSpace = Name.DeviceGray
        return pdfium.black_pixels(pdfium.as_document(scratch, streams))


class Writer:
    """Writes images into one PDF, each globals stream once."""

    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self.pdf = pdf
        self._shared: dict[bytes, Stream] = {}

    def stencil(self, coded: Coded) -> Stream:
        height, width = coded.shape
        image = self.pdf.make_stream(b"", Type=Name.XObject, Subtype=Name.Image, Width=width, Height=height)
        image.ImageMask = True
        self.replace(image, coded)
        return image

    def replace(self, image: Stream, coded: Coded, ink_is_one: bool = False, palette: bytes = b"") -> None:
        """Change how the image is stored and not how it looks. See `reading.Bilevel` for the arguments."""
        if palette:
            space = base_space(image)
            plain = palette == b"\0\xff"
            image.ColorSpace = space if plain else Array([Name.Indexed, space, 1, pikepdf.String(palette)])
            image.Decode = Array([0, 1])
        if ink_is_one:
            _swap_meanings(image)
        image.BitsPerComponent = 1
        if coded.is_g4:
            parameters = Dictionary(K=-1, Rows=coded.shape[0], Columns=coded.shape[1])
            image.write(coded.data, filter=Name.CCITTFaxDecode, decode_parms=parameters)
            shield(image)
            return
        if coded.shared and coded.shared not in self._shared:
            self._shared[coded.shared] = self.pdf.make_stream(coded.shared)
        needs = Dictionary(JBIG2Globals=self._shared[coded.shared]) if coded.shared else None
        image.write(coded.data, filter=Name.JBIG2Decode, decode_parms=needs)
        if image.get("/Decode") == Array([0, 1]):
            del image.Decode


def end_masks_explicitly(pdf: pikepdf.Pdf) -> None:
    """Wrap in Flate each JBIG2 stream that is another image's mask.

    JBIG2 in a PDF has no end marker. Ghostscript before 10.03 reads such a mask on to the end of the
    file, and drops it if that distance is a multiple of 2,048 bytes. Flate data ends by itself,
    wherever a later save moves it.
    """
    for mask in [image.get(key) for image in all_images(pdf) for key in ("/Mask", "/SMask")]:
        if isinstance(mask, Stream) and mask.get("/Filter") == Name.JBIG2Decode:
            needs = mask.get("/DecodeParms")
            mask.write(
                zlib.compress(mask.read_raw_bytes()), filter=Array([Name.FlateDecode, Name.JBIG2Decode])
            )
            if isinstance(needs, Dictionary):
                mask.DecodeParms = Array([None, needs])


def shield(image: Stream) -> None:
    """Keep OCRmyPDF's optimiser from recoding the image: it skips any that has a /Decode array."""
    if "/Decode" not in image:
        image.Decode = Array([0, 1] * max(channels(image.get("/ColorSpace")), 1))


def _swap_meanings(image: Stream) -> None:
    first, second = image.get("/Decode", Array([0, 1]))
    space = image.get("/ColorSpace")
    if space is not None and is_indexed(space) and (first, second) == (0, 1) and space[2] == 1:
        colours = space[3].read_bytes() if isinstance(space[3], Stream) else bytes(space[3])
        if len(colours) in (2, 6, 8):  # more viewers follow a palette than a /Decode array on one
            half = len(colours) // 2
            image.ColorSpace = Array(
                [Name.Indexed, space[1], 1, pikepdf.String(colours[half:] + colours[:half])]
            )
            return
    image.Decode = Array([second, first])
