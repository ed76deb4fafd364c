"""PDFium as a second opinion: a decoder and renderer that this project did not write."""

import io
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pikepdf
import pypdfium2

from ocrmypdf_docrestore.host import pdfium_lock
from ocrmypdf_docrestore.refusal import RefusalError

INSET = 0.02
"""Pixels. PDFium rounds an image's edges outwards, so the least error would stretch and blur it."""


class ImageError(RefusalError):
    """Why an image cannot be used."""


def as_document(pdf: pikepdf.Pdf, images: list[pikepdf.Stream]) -> bytes:
    """Save the empty `pdf` with one page for each of its `images`."""
    for image in images:
        page = pdf.add_blank_page()
        page.Resources = pikepdf.Dictionary(XObject=pikepdf.Dictionary(Image=image))
        page.Contents = pdf.make_stream(b"/Image Do")
    saved = io.BytesIO()
    pdf.save(saved, compress_streams=False, stream_decode_level=pikepdf.StreamDecodeLevel.none)
    return saved.getvalue()


@contextmanager
def _opened(source: bytes | Path) -> Iterator[pypdfium2.PdfDocument]:
    with pdfium_lock():
        document = pypdfium2.PdfDocument(source)
    try:
        yield document
    finally:
        with pdfium_lock():
            document.close()


def black_pixels(source: bytes) -> Iterator[np.ndarray]:
    """Yield for each page of `as_document` a mask that is 1 where its one-bit grey image is black."""
    try:
        with _opened(source) as document:
            for number in range(len(document)):
                with pdfium_lock(), closing(document[number]) as page:
                    bitmap = next(page.get_objects()).get_bitmap()
                    black = (bitmap.to_numpy().reshape(bitmap.height, bitmap.width, -1)[..., 0] == 0).view(
                        np.uint8
                    )
                    del bitmap  # while the lock is held
                yield black
    except pypdfium2.PdfiumError as error:
        raise ImageError(f"PDFium cannot decode it: {error}") from error


def texts(source: bytes | Path, numbers: Iterable[int]) -> list[str]:
    """Return the text of these pages as a viewer extracts it."""
    found = []
    with _opened(source) as document:
        for number in numbers:
            with pdfium_lock(), closing(document[number]) as page, closing(page.get_textpage()) as text:
                found.append(text.get_text_range())
    return found


def render(source: bytes | Path, number: int, dpi: float) -> np.ndarray:
    """Draw one page as RGB, as a viewer shows it."""
    with _opened(source) as document, pdfium_lock(), closing(document[number]) as page:
        return page.render(scale=dpi / 72, rev_byteorder=True).to_numpy()[..., :3].copy()


def render_to_fit(source: bytes | Path, number: int, long_side: int) -> np.ndarray:
    with _opened(source) as document, pdfium_lock():
        points = max(document.get_page_size(number))
    return render(source, number, 72 * long_side / points)
