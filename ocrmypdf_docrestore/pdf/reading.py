"""Decode a PDF's images into arrays. Polarity is settled here: ink is 1, and is the rarer colour."""

import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np
import pikepdf
from pikepdf import Array, Name, Stream

from ocrmypdf_docrestore.pdf import pdfium, viewing
from ocrmypdf_docrestore.pdf.pdfium import ImageError

MOST_ONE_BIT_PIXELS = 250_000_000
"""A0 at 400 dpi. Past this an image is passed over without being decoded."""
MOST_TONE_PIXELS = 80_000_000
"""A3 at 600 dpi, or the largest phone photos."""
_GREY_OR_RGB = ("/DeviceGray", "/DeviceRGB", "/CalGray", "/CalRGB")
_UNSUPPORTED = (NotImplementedError, pikepdf.DependencyError, pikepdf.UnsupportedImageTypeError)
_CODECS = ("/JBIG2Decode", "/CCITTFaxDecode", "/DCTDecode", "/JPXDecode")
_MEANING = ("/ColorSpace", "/Decode", "/ImageMask", "/Mask", "/SMask", "/Metadata", "/OC", "/Alternates")


class UnsupportedCodingError(ImageError):
    """The image may be sound, but is stored in a way that pikepdf does not read."""


@dataclass(frozen=True)
class Bilevel:
    ink: np.ndarray
    ink_is_one: bool = False
    """Whether ink is the image's sample 1, so that the samples' meanings must swap when it is written."""
    palette: bytes = b""
    """The ink's and the paper's colour, for an image that was not stored with one bit."""


def filters(image: Stream) -> list[str]:
    names = image.get("/Filter", Array())
    return [str(name) for name in (names if isinstance(names, Array) else [names])]


def is_one_bit(image: Stream) -> bool:
    one_channel = channels(image.get("/ColorSpace")) == 1 or is_indexed(image.get("/ColorSpace"))
    by_kind = bool(image.get("/ImageMask", False)) or "/JBIG2Decode" in filters(image)
    return by_kind or (image.get("/BitsPerComponent") == 1 and one_channel)


def is_indexed(space: pikepdf.Object | None) -> bool:
    return isinstance(space, Array) and space[0] == Name.Indexed


def base_space(image: Stream) -> pikepdf.Object:
    return image.ColorSpace[1] if is_indexed(image.ColorSpace) else image.ColorSpace


def coded_data(stream: Stream) -> bytes:
    """Return a stream's data as its image codec takes it, without any Flate or the like around it."""
    outer = [name for name in filters(stream) if name not in _CODECS]
    if not outer:
        return stream.read_raw_bytes()
    with pikepdf.new() as scratch:
        return scratch.make_stream(stream.read_raw_bytes(), Filter=Array(map(Name, outer))).read_bytes(
            pikepdf.StreamDecodeLevel.specialized
        )


def all_images(pdf: pikepdf.Pdf) -> list[Stream]:
    return [item for item in pdf.objects if isinstance(item, Stream) and item.get("/Subtype") == Name.Image]


def all_coded_data(pdf: pikepdf.Pdf) -> Iterator[bytes]:
    """Yield the coded data of every image in the file that has a codec, and of JBIG2 globals."""
    for item in pdf.objects:
        if isinstance(item, Stream) and set(filters(item)) & set(_CODECS):
            with suppress(pikepdf.PdfError):
                yield coded_data(item)
                yield jbig2_globals(item)


def jbig2_globals(image: Stream) -> bytes:
    """Return the segments that the image shares with others, which may be none."""
    parameters = image.get("/DecodeParms")
    last = parameters[-1] if isinstance(parameters, Array) and len(parameters) else parameters
    shared = last.get("/JBIG2Globals") if isinstance(last, pikepdf.Dictionary) else None
    return shared.read_bytes() if isinstance(shared, Stream) else b""


def jbig2_data(image: Stream) -> bytes | None:
    return coded_data(image) if "/JBIG2Decode" in filters(image) else None


def jpeg_layers(form: Stream) -> list[Stream]:
    images = form.get("/Resources", pikepdf.Dictionary()).get("/XObject", pikepdf.Dictionary())
    return [image for _, image in sorted(images.items()) if "/DCTDecode" in filters(image)]  # type: ignore[arg-type, misc]


def stored_bytes(image: Stream) -> int:
    return len(image.read_raw_bytes())


@dataclass(frozen=True)
class Detached:
    """An image in a document of its own, so that any thread may decode it."""

    document: bytes
    one_bit: bool
    colour_keyed: bool
    drawn: tuple[int, ...] | None = None
    """If the document's page as a whole is the image, this is the shape to draw it in."""

    @classmethod
    def of(cls, image: Stream) -> "Detached":
        one_bit, pixels = is_one_bit(image), int(image.Width) * int(image.Height)
        limit = MOST_ONE_BIT_PIXELS if one_bit else MOST_TONE_PIXELS
        if not 0 < pixels <= limit:
            raise ImageError(f"it has {pixels:,} pixels, and the limit is {limit:,}")
        if not one_bit and (objection := why_not_plain(image)):
            raise ImageError(objection)
        with pikepdf.new() as scratch:
            copy = scratch.copy_foreign(image)
            if one_bit:  # only the samples matter, not what they stand for
                for key in set(_MEANING) & set(copy.keys()):
                    del copy[key]
                copy.ColorSpace, copy.BitsPerComponent = Name.DeviceGray, 1
            return cls(pdfium.as_document(scratch, [copy]), one_bit, isinstance(image.get("/Mask"), Array))  # type: ignore[list-item]

    def bilevel(self, *, checked: bool = True) -> Bilevel:
        """Damaged data decodes differently in each viewer, so if `checked`, two decoders must agree on it."""
        [black] = pdfium.black_pixels(self.document)
        try:
            if checked and not np.array_equal(self.pixels() == 0, black.view(bool)):
                raise ImageError("two decoders read it differently, so it may be damaged")
        except UnsupportedCodingError:
            pass  # a coding that only PDFium reads
        ink_is_one = 2 * cv2.countNonZero(black) > black.size and not self.colour_keyed
        return Bilevel(black ^ 1 if ink_is_one else black, ink_is_one)

    def pixels(self) -> np.ndarray:
        """Decode the image as grey or RGB, in its own colour space."""
        if self.drawn:
            pixels = viewing.drawn(self.document, 0, (self.drawn[1], self.drawn[0]))
            return pixels if len(self.drawn) == 3 else np.ascontiguousarray(pixels[..., 0])
        with pikepdf.open(io.BytesIO(self.document)) as scratch:
            stored = scratch.pages[0].Resources.XObject.Image
            try:
                image = pikepdf.PdfImage(stored).as_pil_image()  # type: ignore[arg-type]
                image.load()
            except _UNSUPPORTED as error:
                raise UnsupportedCodingError(f"pikepdf cannot decode it: {error}") from error
            except Exception as error:  # the decoders' errors share no narrower base
                raise ImageError(f"it is damaged: {error}") from error
            wanted = "L" if channels(base_space(stored)) == 1 else "RGB"  # type: ignore[arg-type]
            return np.asarray(image if image.mode == wanted else image.convert(wanted))


def two_valued(pixels: np.ndarray) -> Bilevel | None:
    """Return the same picture with one bit a pixel, if it has no more than two colours."""
    flat = pixels.reshape(pixels.shape[0] * pixels.shape[1], -1)
    if len(np.unique(flat[:: len(flat) // 5000 + 1], axis=0)) > 2:
        return None
    other = (flat != flat[0]).any(axis=1)
    first, second = flat[0], flat[other.argmax()]
    if (flat[other] != second).any():
        return None
    ink, colours = (~other, (first, second)) if other.mean() > 0.5 else (other, (second, first))
    return Bilevel(ink.reshape(pixels.shape[:2]).view(np.uint8), palette=b"".join(map(bytes, colours)))


def channels(space: pikepdf.Object | None) -> int:
    """Return 1 for grey, 3 for RGB, and 0 for anything else."""
    family = str(space[0] if isinstance(space, Array) else space)
    if isinstance(space, Array) and family == "/ICCBased":
        return {1: 1, 3: 3}.get(int(space[1].N), 0)
    return (3 if "RGB" in family else 1) if family in _GREY_OR_RGB else 0


def why_not_plain(image: Stream) -> str:
    """Return why the samples of a grey or colour image are not simply what it shows, if so."""
    if any(key in image for key in ("/Mask", "/SMask")) or int(image.get("/SMaskInData", 0)) > 0:
        return "it has a mask"
    if "/ColorSpace" not in image or not channels(base_space(image)):
        return "it is neither grey nor RGB"
    if int(image.get("/BitsPerComponent", 8)) > 8:
        return "it has more than 8 bits a sample"
    decode = [float(value) for value in image.get("/Decode", Array())]
    if decode != [0, 1] * (len(decode) // 2):
        return "its samples are remapped by a /Decode array"
    return ""
