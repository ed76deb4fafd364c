"""A file as `verify` sees it: each page's images, and how the page looks."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pikepdf

from ocrmypdf_docrestore import jbig2
from ocrmypdf_docrestore.pdf import pdfium
from ocrmypdf_docrestore.pdf.content import Placement, content_of
from ocrmypdf_docrestore.pdf.pdfium import ImageError
from ocrmypdf_docrestore.pdf.photos import as_pdf
from ocrmypdf_docrestore.pdf.reading import Detached, coded_data, is_one_bit, jbig2_data, two_valued

MOST_RENDERED = 5000
"""Pixels along a page's longer side."""


@dataclass(frozen=True)
class SeenImage:
    shape: tuple[int, int]
    dpi: float
    one_bit: bool
    data: bytes
    """As stored, and for JBIG2, whose data alone does not determine its pixels, empty."""
    detached: Detached | None

    def ink(self) -> np.ndarray | None:
        """None unless it has two colours."""
        if self.detached is None:
            return None
        bilevel = self.detached.bilevel() if self.one_bit else two_valued(self.detached.pixels())
        return bilevel.ink if bilevel else None


@dataclass(frozen=True)
class SeenPage:
    document: "Document"
    number: int
    points: tuple[float, float]
    """Width and height, before the page is turned."""
    rotation: int
    images: list[SeenImage]
    symbol_coding: bool

    def rendered(self, dpi: float) -> np.ndarray:
        """RGB, and not turned, since --rotate-pages may turn a page."""
        shown = pdfium.render(
            self.document.source, self.number, min(dpi, 72 * MOST_RENDERED / max(self.points))
        )
        return np.ascontiguousarray(np.rot90(shown, self.rotation // 90))


class Document:
    def __init__(self, path: Path) -> None:
        self.source = as_pdf(path, dpi=None, keep_pixels=True)
        self._pdf = pikepdf.open(io.BytesIO(self.source) if isinstance(self.source, bytes) else path)

    def __len__(self) -> int:
        return len(self._pdf.pages)

    def close(self) -> None:
        self._pdf.close()

    def page(self, number: int) -> SeenPage:
        """Call this from one thread. What it returns may be used from any."""
        page = self._pdf.pages[number]
        content = content_of(page)
        symbols = any(jbig2.uses_symbols(jbig2_data(placed.image) or b"") for placed in content.images)
        points, rotation = (content.box.width, content.box.height), int(page.obj.get("/Rotate", 0))
        return SeenPage(self, number, points, rotation, [_seen(placed) for placed in content.images], symbols)


def _seen(placement: Placement) -> SeenImage:
    image = placement.image
    try:
        detached = Detached.of(image)
    except ImageError:
        detached = None
    data = b"" if jbig2_data(image) else coded_data(image)
    return SeenImage(
        (int(image.Height), int(image.Width)), min(placement.dpi), is_one_bit(image), data, detached
    )
