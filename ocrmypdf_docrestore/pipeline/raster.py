"""Give OCR the scan's own pixels, where a page is nothing but its scan.

The host's rasteriser resamples the image slightly. Without that step OCR starts sooner, and its
reading can serve the guard as the one made before restoration. A scan in layers or strips is drawn as
`verify` draws it, which can then repeat OCR's honest mistakes and tell them from forgeries.
"""

from pathlib import Path

import numpy as np
import pikepdf
from PIL import Image

from ocrmypdf_docrestore.pdf import viewing
from ocrmypdf_docrestore.pdf.content import Content, content_of
from ocrmypdf_docrestore.pdf.pages import Orientation
from ocrmypdf_docrestore.pdf.reading import Detached
from ocrmypdf_docrestore.pipeline.outcome import Kept, attempt
from ocrmypdf_docrestore.refusal import RefusalError

SLACK = 1.5
"""Pixels by which the image may miss the page's edges, and the size that the host expects."""


def rasterize(source: Path, number: int, dpi: float, degrees: int, target: Path) -> Path | None:
    """Write page `number`, turned anticlockwise, as a PNG; or return None to leave it to the host."""
    if isinstance(pixels := attempt("left to OCRmyPDF's rasteriser", _own_pixels, source, number, dpi), Kept):
        return None
    image = Image.fromarray(np.rot90(pixels, degrees // 90))
    image.save(target, "PNG", dpi=(dpi, dpi), compress_level=int(image.mode == "1"))
    return target


def _is_whole_scan(page: pikepdf.Page, content: Content) -> bool:
    """Tell whether the page has nothing but images, and shows all that the host would draw of it."""
    is_cropped = content.box != pikepdf.Rectangle(page.mediabox)
    return not (is_cropped or content.visible_text or content.drawing or content.annotations)


def _own_pixels(source: Path, number: int, dpi: float) -> np.ndarray:
    with pikepdf.open(source) as pdf:
        page = pdf.pages[number]
        content = content_of(page)
        if len(content.images) > 1 and _is_whole_scan(page, content):
            sides = np.array([content.box.width, content.box.height]) * dpi / 72
            width, height = sides[:: -1 if int(page.obj.get("/Rotate", 0)) % 180 else 1].round().astype(int)
            pixels = viewing.drawn(source, number, (int(width), int(height)))
            return pixels if (pixels[..., :2] != pixels[..., 1:]).any() else pixels[..., 0]
        if len(content.images) != 1 or not content.shows_plainly(placement := content.images[0]):
            raise RefusalError("the page is not one image in plain view")
        a, b, c, d, _, _ = placement.matrix.shorthand
        edges = np.array([list(map(float, box)) for box in (page.mediabox, placement.box.as_array())])
        sides = np.array([int(placement.image.Width), int(placement.image.Height)])
        misses = [*(edges[0] - edges[1]) * dpi / 72, *(sides * dpi / placement.dpi - sides)]
        if max(map(abs, misses)) > SLACK or ((a or d) and (b or c)):
            raise RefusalError("the image does not fill the page pixel for pixel")
        image = Detached.of(placement.image)
        stored = image.bilevel(checked=False).ink == 0 if image.one_bit else image.pixels()
        return Orientation.of(page, placement.matrix).displayed(stored)
