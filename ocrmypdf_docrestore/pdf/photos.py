"""Photos and scans, as people save them, into a PDF with one page for each."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import img2pdf
import numpy as np
import pikepdf
import pillow_heif
from PIL import Image, ImageCms, ImageOps, ImageSequence
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

CREDIBLE_DPI = 96
"""Cameras and screenshots claim this or less."""
SHEET_INCHES = 11.7
"""A picture with no credible resolution is taken to be as long as an A4 sheet."""
QUALITY = 95
"""For a lossy photo that has to be decoded and saved again."""
_UNMIRRORED = (0, 1, 3, 6, 8)
_LOSSY = ("JPEG", "MPO", "HEIF", "AVIF", "WEBP")
_PAGED = ("TIFF", "HEIF", "AVIF", "GIF", "WEBP", "PNG", "MPO", "DCX")
"""The formats whose frames are pictures. Those of others are layers or sizes of one picture."""
_PREVIEW_OR_MASK = 0b101
"""In a TIFF frame's NewSubfileType."""
_JP2_SIGNATURE = b"\0\0\0\x0cjP  "
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")


class PictureError(Exception):
    """A picture file is damaged, or of a kind whose look is not defined."""


def is_picture(file: IO[bytes]) -> bool:
    pillow_heif.register_heif_opener()
    try:
        Image.open(file)
    except (OSError, Image.DecompressionBombError):
        return False
    finally:
        file.seek(0)
    return True


def names_an_exposure(jpeg: bytes) -> bool:
    """Tell whether a JPEG file says that a camera took it."""
    try:
        return Tag.ExposureTime in _exposure(Image.open(io.BytesIO(jpeg)))
    except (OSError, Image.DecompressionBombError):
        return False


def _exposure(image: Image.Image) -> dict[int, Any]:
    """Return the one item of a camera's metadata that is kept, as it helps to tell a photo from a scan."""
    return {tag: time for tag, time in image.getexif().get_ifd(IFD.Exif).items() if tag == Tag.ExposureTime}


def _exif(image: Image.Image) -> Image.Exif:
    exif = Image.Exif()
    if exposure := _exposure(image):
        exif[IFD.Exif] = exposure
    return exif


def as_pdf(path: Path, dpi: float | None, keep_pixels: bool) -> bytes | Path:
    """Convert a picture to PDF, or return the path of a file that is no picture."""
    with path.open("rb") as file:
        return pictures_to_pdf(file.read(), dpi, keep_pixels) if is_picture(file) else path


def pictures_to_pdf(data: bytes, dpi: float | None, keep_pixels: bool) -> bytes:
    """Make upright, opaque pages without the camera's metadata. `keep_pixels` forbids saving with loss."""

    def layout(width: int, height: int, own: tuple[float, float]) -> tuple[float, float, float, float]:
        guess = max(max(width, height) / SHEET_INCHES, CREDIBLE_DPI)
        across, down = (dpi, dpi) if dpi else own if max(own) > CREDIBLE_DPI else (guess, guess)
        return (72 * width / across, 72 * height / down) * 2

    try:
        pages = list(_pages(data, keep_pixels))
        return img2pdf.convert(
            pages, layout_fun=layout, engine=img2pdf.Engine.pikepdf, rotation=img2pdf.Rotation.ifvalid
        )
    except Exception as error:  # the decoders' errors share no narrower base
        raise PictureError(f"the image cannot be read: {error}") from error


def _pages(data: bytes, keep_pixels: bool) -> Iterator[bytes]:
    """Yield for each page a file that img2pdf embeds as it is. Each is decoded, to find any damage."""
    with Image.open(io.BytesIO(data)) as image:
        for number in _page_frames(image):
            if image.format in _PAGED:
                image.seek(number)
            orientation = image.getexif().get(Tag.Orientation, 1)
            if image.format in ("JPEG", "MPO") and image.mode in ("L", "RGB") and orientation in _UNMIRRORED:
                image.load()
                jpeg = _bare_jpeg(data[getattr(image, "offset", 0) :], orientation, image)
                yield jpeg if _is_flawless(jpeg) else _saved_again(image, lossy=not keep_pixels, deep=False)
            elif _is_plain(image, data, keep_pixels) and orientation == 1:
                image.load()
                yield data
            else:
                yield _saved_again(image, image.format in _LOSSY and not keep_pixels, deep=keep_pixels)


def _page_frames(image: Any) -> list[int]:
    """Return the numbers of the frames that are pages, and not previews, masks, depth maps or gain maps."""
    if image.format not in _PAGED:
        return [0]
    numbers, (short, long), bands = [], sorted(image.size), len(image.getbands())
    for number, frame in enumerate(ImageSequence.Iterator(image)):
        if image.format == "TIFF":
            auxiliary = image.tag_v2.get(Tag.NewSubfileType, 0) & _PREVIEW_OR_MASK
        elif image.format == "MPO" and number:  # phones give depth and gain maps no type of their own
            same_view = abs(min(frame.size) * long / (max(frame.size) * short) - 1) < 0.02
            poorer = max(frame.size) < long or len(frame.getbands()) < bands
            kind = image.mpinfo[0xB002][number]["Attribute"]["MPType"]
            auxiliary = "Thumbnail" in kind or (same_view and poorer)
        else:  # libheif does not count thumbnails and depth maps as frames
            auxiliary = False
        if not auxiliary:
            numbers.append(number)
    return numbers or [0]


def _is_plain(image: Any, data: bytes, keep_pixels: bool) -> bool:
    """Tell whether the file is a PNG or a JPEG 2000 of one opaque picture that a PDF can hold as it is."""
    if image.format == "JPEG2000":
        return image.mode in ("L", "RGB") and data.startswith(_JP2_SIGNATURE)
    if image.format != "PNG" or image.n_frames > 1 or image.has_transparency_data:
        return False
    depth, interlaced = data[24], data[28]
    return depth <= 8 or (keep_pixels and not interlaced)


def _is_flawless(jpeg: bytes) -> bool:
    """Tell whether qpdf decodes it. Pillow overlooks flaws for which the host would call the PDF invalid."""
    with pikepdf.new() as scratch:
        try:
            scratch.make_stream(jpeg, Filter=pikepdf.Name.DCTDecode).read_bytes(pikepdf.StreamDecodeLevel.all)
        except (pikepdf.PdfError, pikepdf.DataDecodingError, RuntimeError):
            return False
        return not scratch.get_warnings()


def _bare_jpeg(data: bytes, orientation: int, image: Image.Image) -> bytes:
    """Copy the first picture in `data`, with no metadata but its profile, orientation and exposure time."""
    exif, dpi = _exif(image), image.info.get("dpi")
    exif[Tag.Orientation] = orientation
    if dpi:
        exif[Tag.XResolution], exif[Tag.YResolution], exif[Tag.ResolutionUnit] = dpi[0], dpi[1], 2
    block = exif.tobytes()
    kept, at = [data[:2], b"\xff\xe1" + (len(block) + 2).to_bytes(2) + block], 2
    while (marker := _MARKER.search(data, at)) and marker[0] != b"\xff\xd9":
        kind, start = marker[0][1], marker.start()
        end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        needed = kind < 0xE0 or data[start + 4 : end].startswith((b"JFIF", b"ICC_PROFILE", b"Adobe"))
        kept += [data[at:start], data[start:end] * needed]
        at = end
    return b"".join([*kept, data[at : marker.end() if marker else None]])


def _saved_again(frame: Image.Image, lossy: bool, deep: bool) -> bytes:
    """Save the frame upright and opaque, as grey or RGB. Grey keeps more than 8 bits only if `deep`."""
    dpi, profile = frame.info.get("dpi"), frame.info.get("icc_profile")
    if dpi and frame.getexif().get(Tag.Orientation, 1) >= 5:
        dpi = dpi[::-1]
    tags, exif = dict(getattr(frame, "tag_v2", {})), _exif(frame) if lossy else None
    _refuse_misread_planes(tags)
    image = ImageOps.exif_transpose(frame)
    if image.mode[0] in "IF":
        image = _full_range_grey(image, tags, np.uint16 if deep else np.uint8)
    elif image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA")).convert(
            "L" if image.mode in ("1", "L", "LA") else "RGB"
        )
    elif image.mode == "CMYK" and profile:
        srgb = ImageCms.createProfile("sRGB")
        image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
        profile = None
    elif image.mode not in ("1", "L", "P", "RGB"):
        image, profile = image.convert("RGB"), None
    saved, image.info = io.BytesIO(), {}
    how: dict[str, Any] = {"format": "JPEG", "quality": QUALITY, "exif": exif} if lossy else {"format": "PNG"}
    if image.mode == "1":  # which img2pdf codes as Group 4
        how, profile = {"format": "TIFF"}, None
    image.save(saved, icc_profile=profile, **how, **({"dpi": dpi} if dpi else {}))
    return saved.getvalue()


def _refuse_misread_planes(tags: dict[int, Any]) -> None:
    """Pillow takes any uncompressed TIFF with a plane for each channel to have 8 bits, with 0 as black."""
    in_raw_planes = tags.get(Tag.PlanarConfiguration) == 2 and tags.get(Tag.Compression, 1) == 1
    deep = max(tags.get(Tag.BitsPerSample, (1,))) > 8
    if in_raw_planes and (deep or tags.get(Tag.PhotometricInterpretation) == 0):
        raise PictureError("its channels lie in planes of an unsupported kind; save it as PNG")


def _full_range_grey(image: Image.Image, tags: dict[int, Any], kind: type[np.unsignedinteger]) -> Image.Image:
    """Scale grey of more than 8 bits, which Pillow hands over as it is stored, to the range of `kind`."""
    bits, is_float = tags.get(Tag.BitsPerSample, (16,))[0], image.mode == "F"
    samples = np.asarray(image)
    light = samples.astype(np.float32) / (1 if is_float else 2**bits - 1)
    is_defined = is_float or (bits <= 16 and tags.get(Tag.SampleFormat, (1,))[0] == 1)
    if not (is_defined and light.min() >= 0 and light.max() <= 1):
        raise PictureError("nothing says which of its values are black and white; save it with 8 or 16 bits")
    if tags.get(Tag.PhotometricInterpretation) == 0:
        light = 1 - light
    if "transparency" in image.info:
        light[samples == image.info["transparency"]] = 1
    return Image.fromarray((light * np.iinfo(kind).max).round().astype(kind))
