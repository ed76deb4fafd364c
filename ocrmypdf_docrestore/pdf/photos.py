"""Photos and scans, as people save them, into a PDF with one page for each."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import img2pdf
import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps, ImageSequence

CREDIBLE_DPI = 96
"""Cameras and screenshots claim this or less."""
SHEET_INCHES = 11.7
"""A picture with no credible resolution is taken to be as long as an A4 sheet."""
QUALITY = 95
"""For a lossy photo that has to be decoded and saved again."""
_ORIENTATION = 0x0112
_UNMIRRORED = (0, 1, 3, 6, 8)
_LOSSY = ("JPEG", "MPO", "HEIF", "AVIF", "WEBP")
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")


class PictureError(Exception):
    """A picture file is damaged."""


def is_picture(file: IO[bytes]) -> bool:
    pillow_heif.register_heif_opener()
    try:
        Image.open(file)
    except (OSError, Image.DecompressionBombError):
        return False
    finally:
        file.seek(0)
    return True


def blank_document() -> bytes:
    saved = io.BytesIO()
    Image.new("1", (8, 8), 1).save(saved, "PDF")
    return saved.getvalue()


def as_pdf(path: Path, dpi: float | None, keep_pixels: bool) -> bytes | Path:
    """A picture converted, or the path of anything else."""
    with path.open("rb") as file:
        return pictures_to_pdf(file.read(), dpi, keep_pixels) if is_picture(file) else path


def pictures_to_pdf(data: bytes, dpi: float | None, keep_pixels: bool) -> bytes:
    """Upright, opaque, and without the camera's metadata. `keep_pixels` forbids saving with loss."""

    def layout(width: int, height: int, own: tuple[float, float]) -> tuple[float, float, float, float]:
        guess = max(max(width, height) / SHEET_INCHES, CREDIBLE_DPI)
        across, down = (dpi, dpi) if dpi else own if max(own) > CREDIBLE_DPI else (guess, guess)
        return (72 * width / across, 72 * height / down) * 2

    try:
        pages = list(_pages(data, keep_pixels))
        return img2pdf.convert(
            pages, layout_fun=layout, engine=img2pdf.Engine.pikepdf, rotation=img2pdf.Rotation.ifvalid
        )
    except (OSError, ValueError, EOFError, SyntaxError, img2pdf.ImageOpenError) as error:
        raise PictureError(f"the image cannot be read: {error}") from error


def _pages(data: bytes, keep_pixels: bool) -> Iterator[bytes]:
    with Image.open(io.BytesIO(data)) as image:
        orientation = image.getexif().get(_ORIENTATION, 1)
        if image.format in ("JPEG", "MPO") and image.mode in ("L", "RGB") and orientation in _UNMIRRORED:
            yield _bare_jpeg(data, orientation, image.info.get("dpi"))
        elif image.format in ("TIFF", "PNG") and all(map(_is_plain, ImageSequence.Iterator(image))):
            yield data
        else:  # the other frames of a photo are previews, depth maps or motion
            image.seek(0)
            for frame in ImageSequence.Iterator(image) if image.format == "TIFF" else [image]:
                yield _saved_again(frame, lossy=image.format in _LOSSY and not keep_pixels)


def _is_plain(frame: Image.Image) -> bool:
    upright = frame.getexif().get(_ORIENTATION, 1) == 1
    deep = any(";16" in str(tile.args) for tile in getattr(frame, "tile", []))
    return frame.mode in ("1", "L", "RGB") and upright and not deep and not frame.has_transparency_data


def _bare_jpeg(data: bytes, orientation: int, dpi: tuple[float, float] | None) -> bytes:
    """The first picture in the file, not recompressed, with no metadata but its profile and orientation."""
    exif = Image.Exif()
    exif[_ORIENTATION] = orientation
    if dpi:
        exif[0x011A], exif[0x011B], exif[0x0128] = *dpi, 2
    block = exif.tobytes()
    kept, at = [data[:2], b"\xff\xe1" + (len(block) + 2).to_bytes(2) + block], 2
    while (marker := _MARKER.search(data, at)) and marker[0] != b"\xff\xd9":
        kind, start = marker[0][1], marker.start()
        end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        needed = kind < 0xE0 or data[start + 4 : end].startswith((b"JFIF", b"ICC_PROFILE", b"Adobe"))
        kept += [data[at:start], data[start:end] * needed]
        at = end
    return b"".join([*kept, data[at : marker.end() if marker else None]])


def _saved_again(frame: Image.Image, lossy: bool) -> bytes:
    dpi, profile = frame.info.get("dpi"), frame.info.get("icc_profile")
    if dpi and frame.getexif().get(_ORIENTATION, 1) >= 5:
        dpi = dpi[::-1]
    image = ImageOps.exif_transpose(frame)
    if image.mode.startswith("I"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    elif image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA")).convert(
            "L" if "L" in image.mode else "RGB"
        )
    elif image.mode == "CMYK" and profile:
        srgb = ImageCms.createProfile("sRGB")
        image, profile = (
            ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image,
            None,
        )
    elif image.mode not in ("1", "L", "RGB"):
        image = image.convert("RGB")
    saved, image.info = io.BytesIO(), {}
    how = {"format": "JPEG", "quality": QUALITY} if lossy else {"format": "PNG", "compress_level": 3}
    image.save(saved, icc_profile=profile, **how, **({"dpi": dpi} if dpi else {}))  # type: ignore[arg-type]
    return saved.getvalue()
