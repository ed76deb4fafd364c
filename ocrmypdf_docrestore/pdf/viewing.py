"""What a viewer makes of a page: its picture, and the characters that can be found on it."""

import ctypes
import unicodedata
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pypdfium2
from pypdfium2 import raw

from ocrmypdf_docrestore.host import pdfium_lock
from ocrmypdf_docrestore.pdf.pdfium import INSET


@dataclass(frozen=True)
class Character:
    text: str
    box: tuple[float, float, float, float]
    """Left, bottom, right and top, in the page's own coordinates."""
    hidden: bool
    embedded: bool
    """Whether the file holds its font. Otherwise each program draws it in a font of its choice."""


@contextmanager
def _page(source: bytes | Path, number: int) -> Iterator[pypdfium2.PdfPage]:
    with pdfium_lock(), closing(pypdfium2.PdfDocument(source)) as document, closing(document[number]) as page:
        yield page


def drawn(source: bytes | Path, number: int, size: tuple[int, int]) -> np.ndarray:
    """Return the page with its annotations as RGB, turned as it is shown and stretched to exactly `size`."""
    with _page(source, number) as page:
        bitmap = pypdfium2.PdfBitmap.new_native(*size, raw.FPDFBitmap_BGR, rev_byteorder=True)
        with closing(bitmap):
            bitmap.fill_rect((255, 255, 255, 255), 0, 0, *size)
            flags = raw.FPDF_ANNOT | raw.FPDF_REVERSE_BYTE_ORDER
            across, down = (np.array(size) - 2 * INSET) / page.get_size()
            matrix, clip = raw.FS_MATRIX(across, 0, 0, down, INSET, INSET), raw.FS_RECTF(0, 0, *size)
            raw.FPDF_RenderPageBitmapWithMatrix(bitmap, page, matrix, clip, flags)
            return bitmap.to_numpy().copy()


def characters(source: bytes | Path, number: int) -> list[Character]:
    """Return the page's characters in reading order, with white space between words."""
    found = []
    with _page(source, number) as page, closing(page.get_textpage()) as text:
        for index in range(text.count_chars()):
            code, owner = raw.FPDFText_GetUnicode(text, index), raw.FPDFText_GetTextObject(text, index)
            if not owner or raw.FPDFText_IsGenerated(text, index) or not 32 < code < 0x110000:
                found.append(Character(" ", (0, 0, 0, 0), True, True))
                continue
            box = raw.FS_RECTF()
            raw.FPDFText_GetLooseCharBox(text, index, ctypes.byref(box))
            found.append(
                Character(
                    unicodedata.normalize("NFKC", chr(code)).encode(errors="replace").decode(),
                    (box.left, box.bottom, box.right, box.top),
                    raw.FPDFTextObj_GetTextRenderMode(owner) == raw.FPDF_TEXTRENDERMODE_INVISIBLE,
                    raw.FPDFFont_GetIsEmbedded(raw.FPDFTextObj_GetFont(owner)) == 1,
                )
            )
    return found
