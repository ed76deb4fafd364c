"""Before OCR: do the work of --deskew by turning pages with a matrix, where the host would redraw them."""

from pathlib import Path

import pikepdf
from ocrmypdf.pdfinfo import PdfInfo

from ocrmypdf_docrestore.host import Job, private_copy
from ocrmypdf_docrestore.imaging.skew import skew_degrees
from ocrmypdf_docrestore.pdf.pages import turn_page
from ocrmypdf_docrestore.pdf.pdfium import render_to_fit
from ocrmypdf_docrestore.pipeline.outcome import Kept, attempt
from ocrmypdf_docrestore.pipeline.state import State
from ocrmypdf_docrestore.refusal import RefusalError
from ocrmypdf_docrestore.workers import each, threads

LEAST_DEGREES = 0.1
"""Below this, a line across an A4 page drops by less than a point, and the page keeps its size."""
LONG_SIDE = 2200
"""Pixels in which a page is measured: about 190 dpi for A4."""


def deskew_pages(job: Job, pdfinfo: PdfInfo) -> None:
    """Turn the scans that the host is going to read, and add their angles to the job's state."""
    job.stop_deskewing()
    origin = private_copy(pdfinfo)
    state = State.load(origin.parent)
    assert state
    replacement, pages = origin.with_name("docrestore-straight.pdf"), list(state.pages)
    numbers = [
        number
        for number, page in enumerate(pdfinfo.pages)
        if page and page.images and job.reads(page) and not pages[number].geometry
    ]
    with (
        pikepdf.open(origin) as pdf,
        threads(job.workers),
        job.progress("Deskewing", len(numbers), "page") as bar,
    ):
        angles = each(lambda number: attempt("not deskewed", _angle, origin, number), numbers)
        for number, angle in zip(numbers, angles, strict=True):
            if isinstance(angle, float) and angle:
                angle = attempt("not deskewed", _turn, pdf, pdf.pages[number], angle)
            page = pages[number]
            change = (
                {"reasons": [*page.reasons, angle.reason]} if isinstance(angle, Kept) else {"turn": angle}
            )
            pages[number] = page.model_copy(update=change)
            bar.update()
        if any_turned := any(page.turn for page in pages):
            pdf.save(replacement)
    state.model_copy(update={"pages": pages}).save(origin.parent)
    if any_turned:
        job.replace_pages(pdfinfo, replacement, range(len(pages)))


def _angle(source: Path, number: int) -> float:
    degrees = skew_degrees(render_to_fit(source, number, LONG_SIDE))
    return degrees if abs(degrees) >= LEAST_DEGREES else 0.0


def _turn(pdf: pikepdf.Pdf, page: pikepdf.Page, degrees: float) -> float:
    if len(page.obj.get("/Annots", ())) or "/StructParents" in page.obj or "/VP" in page.obj:
        raise RefusalError("the page has annotations, tags or measures, which would not turn with it")
    turn_page(pdf, page, degrees)
    return degrees
