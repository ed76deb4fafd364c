"""Give OCR the scan's own pixels, where a page is nothing but its scan.

The host's rasteriser resamples the image slightly. Without that step OCR starts sooner, and its
reading can serve the guard as the one made before restoration.
"""

from pathlib import Path

import numpy as np
import pikepdf
from PIL import Image

from ocrmypdf_docrestore.host import Job
from ocrmypdf_docrestore.pdf.content import content_of
from ocrmypdf_docrestore.pdf.pages import Orientation
from ocrmypdf_docrestore.pdf.reading import Detached
from ocrmypdf_docrestore.pipeline.doubts import left_alone_on_error

SLACK = 1.5
"""Pixels by which the image may miss the page's edges, and the size that the host expects."""


def rasterize(job: Job, source: Path, number: int, dpi: float, degrees: int, target: Path) -> Path | None:
    """Write page `number`, turned anticlockwise, as a PNG; or return None to leave it to the host."""
    if not job.rasters_are_only_read:
        return None
    with left_alone_on_error([], "left to the host"), pikepdf.open(source) as pdf:
        page = pdf.pages[number]
        content = content_of(page)
        if not content.is_one_image or not content.images[0].wholly_shown:
            return None
        [placement] = content.images
        a, b, c, d, _, _ = placement.matrix.shorthand
        edges = np.array([list(map(float, box)) for box in (page.mediabox, placement.box.as_array())])
        sides = np.array([int(placement.image.Width), int(placement.image.Height)])
        misses = [*(edges[0] - edges[1]) * dpi / 72, *(sides * dpi / placement.dpi - sides)]
        if max(map(abs, misses)) > SLACK or ((a or d) and (b or c)):
            return None
        image = Detached.of(placement.image)
        stored = image.bilevel(checked=False).ink == 0 if image.one_bit else image.pixels()
        shown = np.rot90(Orientation.of(page, placement.matrix).displayed(stored), degrees // 90)
        Image.fromarray(shown).save(target, "PNG", dpi=(dpi, dpi), compress_level=int(image.one_bit))
        return target
    return None
