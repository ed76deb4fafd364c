"""Get from an image to the one-bit sheets that stand for it."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from ocrmypdf_docrestore.audit.previews import Preview
from ocrmypdf_docrestore.glyphs import Page
from ocrmypdf_docrestore.options import Settings
from ocrmypdf_docrestore.pdf.reading import Bilevel, Detached, two_valued
from ocrmypdf_docrestore.pipeline.doubts import left_alone_on_error
from ocrmypdf_docrestore.pipeline.survey import Task
from ocrmypdf_docrestore.pipeline.witness import Witness

if TYPE_CHECKING:
    from ocrmypdf_docrestore.layers import Layering
    from ocrmypdf_docrestore.pipeline.layering import Layered

LONGEST_SHEET = 17.0
"""Inches. A colour page that claims more at a screen's resolution is a photo with a meaningless dpi."""
SCREEN_DPI = 100


@dataclass
class Opened:
    """An image on its way through the second stage. With no sheets and no layering it stays as it is."""

    task: Task
    witness: Witness
    sheets: list[Page] = field(default_factory=list)
    meaning: Bilevel | None = None
    """For an image that is its one sheet: what the sheet's two values stand for."""
    layered: "Layered | None" = None
    restored: bool = False
    preview: Preview | None = None

    @property
    def layering(self) -> "Layering | None":
        return self.layered.layering if self.layered else None

    @property
    def weight(self) -> int:
        """Roughly the bytes of memory that it takes while its group is worked on."""
        stencils = self.layering.stencils if self.layering else ()
        glyphs = sum(3500 * sheet.glyphs.size + 5 * len(sheet.glyphs.pixels) for sheet in self.sheets)
        return (
            glyphs
            + sum(2 * sheet.scan.rows.size for sheet in self.sheets)
            + sum(2 * one.ink.size for one in stencils)
        )


def open_image(task: Task, image: Detached, settings: Settings, witness: Witness) -> Opened:
    opened = Opened(task, witness, preview=Preview() if settings.wants_pictures else None)
    with left_alone_on_error(task.record.reasons, "left as it is"):
        pixels = None if image.one_bit else image.pixels()
        bilevel = image.bilevel() if pixels is None else two_valued(pixels)
        if bilevel:
            opened.sheets = [_sheet(bilevel.ink, task.record.dpi, settings)]
            opened.meaning = replace(bilevel, ink=np.zeros((0, 0), np.uint8))
        elif pixels is not None and task.layerable:
            _layer(opened, pixels, settings)
    return opened


def _layer(opened: Opened, pixels: np.ndarray, settings: Settings) -> None:
    from ocrmypdf_docrestore.pipeline.layering import layer

    record = opened.task.record
    dpi = record.dpi if record.dpi >= SCREEN_DPI else max(record.dpi, max(pixels.shape) / LONGEST_SHEET)
    layered = layer(pixels, dpi, bilevel=settings.color == "bilevel", witness=opened.witness)
    if isinstance(layered, str):
        record.reasons.append(f"not layered: {layered}")
        return
    opened.sheets = [_sheet(stencil.ink, stencil.dpi, settings) for stencil in layered.layering.stencils]
    opened.layered = layered


def _sheet(ink: np.ndarray, dpi: float, settings: Settings) -> Page:
    return Page.of(ink, dpi) if settings.uses_symbols else Page.whole(ink, dpi)
