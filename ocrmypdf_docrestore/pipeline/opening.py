"""Get from an image to the one-bit sheet that stands for it: its own pixels, or the stencil of its layers."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ocrmypdf_docrestore.glyphs import Page
from ocrmypdf_docrestore.guard import Code
from ocrmypdf_docrestore.layers import Layering
from ocrmypdf_docrestore.options import Settings
from ocrmypdf_docrestore.pdf.reading import Bilevel, Detached, two_valued
from ocrmypdf_docrestore.pipeline.layering import layer, within
from ocrmypdf_docrestore.pipeline.original import Original
from ocrmypdf_docrestore.pipeline.outcome import Kept, attempt
from ocrmypdf_docrestore.pipeline.state import MappedPhoto
from ocrmypdf_docrestore.pipeline.steps import Steps
from ocrmypdf_docrestore.pipeline.survey import Task
from ocrmypdf_docrestore.pipeline.witness import Witness

LONGEST_SHEET = 17.0
"""Inches. A colour page that claims more at a screen's resolution is a photo with a meaningless dpi."""
SCREEN_DPI = 100


@dataclass(frozen=True)
class Source:
    """What is needed to look at an image on any thread, now and again later, without holding its pixels."""

    task: Task
    image: Detached
    witness: Witness
    settings: Settings
    photos: Path | None
    """The folder with its photo, if it is a flattened page that the host has not redrawn since."""

    def original(self, pixels: np.ndarray | None = None) -> Original:
        """Return the grey or colour image for the gate. `pixels` spares decoding it again."""
        pixels, dpi = self.image.pixels() if pixels is None else pixels, self.task.dpi
        dpi = dpi if dpi >= SCREEN_DPI else max(dpi, max(pixels.shape) / LONGEST_SHEET)
        mapped = MappedPhoto.load(self.photos, self.task.page) if self.photos else None
        photo = (mapped.photo.pixels(), mapped.grid) if mapped else None
        return Original(pixels, dpi, self.settings.color != "bilevel", photo)


@dataclass(frozen=True)
class Opened:
    """An image that is ready to be restored and coded."""

    source: Source
    sheet: Page | None
    """It is None for layers that have no ink."""
    meaning: Bilevel | None = None
    """For an image that is its own sheet, this says what the sheet's two values stand for."""
    layering: Layering | None = None
    codes: list[Code] | None = None
    """The barcodes of a layered image."""

    @property
    def weight(self) -> int:
        """Roughly the bytes of memory that it takes while its group is worked on."""
        stencils = self.layering.stencils if self.layering else ()
        held = len(self.source.image.document) + sum(2 * stencil.ink.size for stencil in stencils)
        if not (sheet := self.sheet):
            return held
        return held + 3500 * sheet.glyphs.size + 5 * len(sheet.glyphs.pixels) + 2 * sheet.scan.rows.size


def open_image(source: Source, steps: Steps) -> Opened | Kept | None:
    """Return None for a figure or a photograph, which is the host's to compress."""
    task, image = source.task, source.image
    take_apart = Page.of if source.settings.uses_symbols else Page.whole
    pixels = None if image.one_bit else image.pixels()
    if bilevel := image.bilevel() if pixels is None else two_valued(pixels):
        meaning = replace(bilevel, ink=np.zeros((0, 0), np.uint8))
        return Opened(source, take_apart(bilevel.ink, task.dpi), meaning)
    if not task.is_tone_scan:
        return None
    if task.keep_whole:
        return Kept(f"not layered: {task.keep_whole}")
    original = source.original(pixels)
    layering = attempt("not layered", layer, original, source.witness, within(task.stored_bytes, steps.layer))
    if isinstance(layering, Kept):
        return layering
    sheets = (take_apart(stencil.ink, stencil.dpi) for stencil in layering.stencils)
    return Opened(source, next(sheets, None), layering=layering, codes=original.codes)
