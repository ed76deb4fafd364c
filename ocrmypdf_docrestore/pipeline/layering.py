"""Layer a grey or colour page, check the result against it, and spend more bytes or give up."""

from collections.abc import Sequence

import numpy as np
import pikepdf

from ocrmypdf_docrestore.guard import Box, Difference, Reader, ReadingError, compare
from ocrmypdf_docrestore.guard.reading import CONFIDENT
from ocrmypdf_docrestore.layers import (
    Colour,
    Jpeg,
    Layering,
    Plan,
    Scan,
    Separation,
    black_and_white,
    faults,
    render,
)
from ocrmypdf_docrestore.pdf.layered import LayeredImage, Raster

MAX_ROUNDS = 8
"""Of mending. Three or four settle a page; one that still fails after this many is no page for layers."""
MAX_CHANGED_SHARE = 0.2
"""Of the confidently read characters. If more lie in changed words, the stencil is wrong in unread ones too."""
MIN_CHANGED_WORDS = 5
"""Tesseract changes its mind about a few words on any page, so fewer say nothing about the stencil."""
MIN_SIDE = 32
"""Pixels. A smaller image holds no line of text."""


class _KeepError(Exception):
    """The reason why the image stays as it is."""


def layer(pixels: np.ndarray, dpi: float, *, bilevel: bool, reader: Reader) -> Layering | str:
    """The checked layers of a uint8 grey or RGB page, or the reason why it is to be kept as it is."""
    if min(pixels.shape[:2]) < MIN_SIDE:
        return "the image is too small to layer"
    scan = Scan.of(pixels, dpi)
    try:
        if bilevel:
            layering = black_and_white(scan)
            _changed_words(scan, layering, reader)
            return layering
        separation = Separation.of(scan)
        layering, plan = mend(separation, separation.cheapest_plan())
        if boxes := _changed_words(scan, layering, reader):
            layering, plan = mend(separation, plan.keeping(boxes, scan.factor))
    except ReadingError as error:
        return f"the OCR guard could not check the layers: {error}"
    except _KeepError as reason:
        return str(reason)
    return layering


def mend(separation: Separation, plan: Plan) -> tuple[Layering, Plan]:
    """Spend more on the parts whose rendering differs from the source, until none does."""
    scan = separation.scan
    for _ in range(MAX_ROUNDS):
        layering = separation.build(plan)
        wrong = faults(scan.grid, render(layering, scan.factor))
        if not wrong.any():
            return separation.finish(layering, plan), plan
        dearer = plan.mended(wrong)
        if dearer is None:
            break
        plan = dearer
    raise _KeepError("a mark would fade or change colour in the layers")


def _changed_words(scan: Scan, layering: Layering, reader: Reader) -> list[Box]:
    """Where a word reads differently in the layers. Gives up if that is so of much of the page."""
    if not layering.stencils:
        return []
    before = reader.read(scan.grey, scan.dpi)
    after = reader.read(render(layering, grey=True), scan.dpi, like=before)
    changed = [difference for difference in compare(before, after).differences if _matters(difference)]
    words = [word for change in changed for word in change.words_before if word.confidence >= CONFIDENT]
    share = sum(len(word.text) for word in words) / max(before.confident_characters, 1)
    if share > MAX_CHANGED_SHARE and len(words) >= MIN_CHANGED_WORDS:
        raise _KeepError(f"{share:.0%} of the text reads differently in the layers")
    return [box for change in changed for box in change.boxes]


def _matters(difference: Difference) -> bool:
    """Whether a confidently read word changed, in more than its spacing."""
    after = difference.after.replace(" ", "")
    if difference.before.replace(" ", "") == after:
        return False
    same = {word.text for word in difference.words_after}
    return any(word.confidence >= CONFIDENT and word.text not in same for word in difference.words_before)


def install(
    pdf: pikepdf.Pdf, image: pikepdf.Stream, layering: Layering, stencils: Sequence[pikepdf.Stream]
) -> None:
    """Make `image` show `layering`. `stencils` holds one /ImageMask stream for each of its stencils."""
    if len(stencils) != len(layering.stencils):
        raise ValueError(f"{len(layering.stencils)} stencils were made but {len(stencils)} were coded")
    page = LayeredImage(pdf, image, layering.shape)
    if layering.is_ink_alone:
        page.replace_by_ink(stencils[0])
        return
    page.cover(_paint(layering.paper))
    if marks := layering.marks:
        page.patch(_raster(marks.image), marks.box, marks.windows)
    for stencil in stencils:
        page.cover(_paint(layering.ink), stencil)
    if pictures := layering.pictures:
        page.patch(_raster(pictures.image), pictures.box, pictures.windows)
    page.replace()


def _raster(image: Jpeg) -> Raster:
    return Raster(image.deflated, image.shape)


def _paint(layer: Colour | Jpeg) -> Colour | Raster:
    return _raster(layer) if isinstance(layer, Jpeg) else layer
