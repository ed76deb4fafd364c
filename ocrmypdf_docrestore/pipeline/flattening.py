"""Before OCR: replace each photo by the boldest flattening of it that the gate passes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pikepdf
from ocrmypdf.pdfinfo import PdfInfo

from ocrmypdf_docrestore.audit.record import Geometry
from ocrmypdf_docrestore.host import Job, private_copy
from ocrmypdf_docrestore.imaging.boxes import Box
from ocrmypdf_docrestore.imaging.patching import in_plain_light
from ocrmypdf_docrestore.options import Settings
from ocrmypdf_docrestore.pdf.content import content_of
from ocrmypdf_docrestore.pdf.pages import Picture, ShownImage, replace_page
from ocrmypdf_docrestore.pdf.photos import names_an_exposure
from ocrmypdf_docrestore.pdf.reading import (
    base_space,
    coded_data,
    filters,
    is_one_bit,
    jbig2_data,
    stored_bytes,
)
from ocrmypdf_docrestore.pipeline.outcome import Kept, attempt
from ocrmypdf_docrestore.pipeline.state import SUMMARY_KEY, MappedPhoto, PreparedPage, Request, State
from ocrmypdf_docrestore.pipeline.steps import Steps
from ocrmypdf_docrestore.refusal import RefusalError
from ocrmypdf_docrestore.workers import each, threads

if TYPE_CHECKING:
    from ocrmypdf_docrestore.dewarp import FlatPage
    from ocrmypdf_docrestore.guard import Fault

QUALITY = 92
"""The JPEG quality of a flat page, which OCR reads and layering starts from."""
FILLS_PAGE = 0.5
"""The least share of its page that a photo covers. Apps that put a photo on an A4 page leave margins."""
MENDING_ROUNDS = 2
"""A mended region's rim can fail in turn. A proposal that needs more gives way to the next."""
MOST_MENDED = 8
"""Faults, or about a word. A map's boldest light that wipes out more has likely wiped out fainter marks as
well, which the gate cannot see on a photo. It is not mended, and gives way to the gentler light."""


@dataclass(frozen=True)
class _Photo:
    """A page that is one picture, which may turn out to be a photo."""

    image: ShownImage
    dpi: float
    camera: bool
    stored_bytes: int


@dataclass(frozen=True)
class _Flattened:
    """The checked pages that take a photo's place, with the map of each."""

    photo: _Photo
    pictures: list[Picture]
    grids: list[np.ndarray]
    method: str
    reasons: list[str]
    """They say why bolder proposals were turned down."""


def flatten_pages(job: Job, request: Request, pdfinfo: PdfInfo, steps: Steps) -> None:
    """Swap the photos in the host's copy of the input for flat pages, and save the job's state."""
    origin = private_copy(pdfinfo)
    replacement, pages = origin.with_name("docrestore-flat.pdf"), list[PreparedPage]()
    with pikepdf.open(origin) as pdf, threads(job.workers):
        summary = str(pdf.trailer.get("/Info", pikepdf.Dictionary()).get(SUMMARY_KEY, ""))
        earlier = summary if "mode restore;" in summary else ""
        wanted = job.settings.dewarp != "off" and not job.only_strips_text and not earlier

        def flattened(photo: _Photo | Kept | None) -> _Flattened | Kept | None:
            is_photo = isinstance(photo, _Photo)
            return attempt("not flattened", _flatten, photo, job.settings, steps) if is_photo else photo  # type: ignore[return-value]

        for source, result in enumerate(list(each(flattened, _photos(job, pdf, wanted))), 1):
            if isinstance(result, _Flattened):
                for offset, grid in enumerate(result.grids):
                    MappedPhoto(result.photo.image, grid).save(origin.parent, len(pages) + offset)
                image = content_of(pdf.pages[len(pages)]).images[0].image
                space = pikepdf.Name.DeviceGray if is_one_bit(image) else base_space(image)
                replace_page(pdf, len(pages), result.pictures, space)
                pages += _flat_pages(source, result)
            else:
                lossy = attempt("taken for lossy", _has_lossy_jbig2, pdf.pages[len(pages)])
                reasons = [result.reason] if result else []
                pages.append(PreparedPage(source_page=source, lossy_jbig2=bool(lossy), reasons=reasons))
        state = State(request=request, earlier_summary=earlier, pages=pages)
        if state.has_flat_pages:
            pdf.save(replacement)
    state.save(origin.parent)
    if state.has_flat_pages:
        job.replace_pages(pdfinfo, replacement, [page.source_page - 1 for page in pages])


def _flatten(photo: _Photo, settings: Settings, steps: Steps) -> _Flattened:
    """Put each proposal to the gate, mend it where it fails, and go on to the next if that does not help."""
    from ocrmypdf_docrestore.dewarp import load_model

    pixels, turned_down, methods = photo.image.pixels(), list[str](), set[str]()
    how = {"always": settings.dewarp == "always", "even_light": settings.light == "auto"}
    for proposal in steps.flatten(
        pixels, load_model(settings.model), camera=photo.camera, dpi=photo.dpi, **how
    ):
        reasons = list(dict.fromkeys([*turned_down, *proposal.reasons]))
        if not proposal.pages:
            raise RefusalError("; ".join(reasons))
        is_boldest = settings.light == "auto" and proposal.method not in methods
        most_faults, methods = MOST_MENDED if is_boldest else math.inf, {*methods, proposal.method}
        pictures, faults = _checked(pixels, proposal.pages, most_faults)
        for _ in range(MENDING_ROUNDS):
            if proposal.widened and (left_out := [one.box for one in faults if one.kind == "outside"]):
                proposal = proposal.widened(left_out)
                pictures, faults = _checked(pixels, proposal.pages, most_faults)
        if not faults:
            return _Flattened(
                photo, pictures, [page.grid for page in proposal.pages], proposal.method, reasons
            )
        turned_down.append(f"{proposal.method}: {faults[0].reason}")
    raise RefusalError("; ".join(dict.fromkeys(turned_down)))


def _checked(
    photo: np.ndarray, pages: Sequence["FlatPage"], most_faults: float
) -> tuple[list[Picture], list["Fault"]]:
    """Return the pages as they would be stored, mended if need be, and the faults that they still have."""
    from ocrmypdf_docrestore.guard import check_flattening

    pictures, boxes = list[Picture](), [list[Box]() for _ in pages]
    for _ in range(1 + MENDING_ROUNDS):
        pictures = [
            Picture.of(
                in_plain_light(photo, page.pixels, page.grid, page.dpi, own) if own else page.pixels,
                page.dpi,
                QUALITY,
            )
            for page, own in zip(pages, boxes, strict=True)
        ]
        stored = [replace(page, pixels=one.pixels()) for page, one in zip(pages, pictures, strict=True)]
        faults = check_flattening(photo, stored)
        if not faults or any(fault.kind in ("outside", "folded") for fault in faults):  # the map is to blame
            break
        if len(faults) > most_faults:
            break
        for fault in faults:
            boxes[fault.page or 0].append(fault.box)
    return pictures, faults


def _photos(job: Job, pdf: pikepdf.Pdf, wanted: bool) -> Iterator[_Photo | Kept | None]:
    """Yield for each page its picture, or why that must stay, or None if the page is not a picture."""
    with job.progress("Flattening", len(pdf.pages) * wanted, "page") as bar:
        for number, page in enumerate(pdf.pages):
            yield attempt("not flattened", _photo, job, page) if wanted and job.selects(number) else None
            bar.update()


def _photo(job: Job, page: pikepdf.Page) -> _Photo | None:
    content = content_of(page)
    if len(content.images) != 1 or content.share(content.images[0]) < FILLS_PAGE:
        return None
    [placement] = content.images
    if is_one_bit(placement.image) and job.settings.dewarp != "always":
        return None
    if _has_lossy_jbig2(page):
        return None
    if content.visible_text or content.drawing or (content.hidden_text and not job.redoes_ocr):
        raise RefusalError("the page has text or drawings, which would no longer lie on the image")
    if content.annotations or "/StructParents" in page.obj:
        raise RefusalError("the page has annotations or tags, which would no longer lie on the image")
    camera = "/DCTDecode" in filters(placement.image) and names_an_exposure(coded_data(placement.image))
    return _Photo(ShownImage.of(page, placement), min(placement.dpi), camera, stored_bytes(placement.image))


def _has_lossy_jbig2(page: pikepdf.Page) -> bool:
    """Tell whether the page has JBIG2 that may already differ from its scan, whoever wrote it."""
    if not (streams := [data for one in content_of(page).images if (data := jbig2_data(one.image))]):
        return False
    from ocrmypdf_docrestore.jbig2 import may_be_lossy

    return any(map(may_be_lossy, streams))


def _flat_pages(source: int, result: _Flattened) -> Iterator[PreparedPage]:
    for picture in result.pictures:
        height, width = (round(72 * side / picture.dpi, 2) for side in picture.shape[:2])
        geometry = Geometry(
            method=result.method,
            photo_pixels=result.photo.image.size,
            page_points=(width, height),
            photo_bytes=result.photo.stored_bytes // len(result.pictures),
        )
        yield PreparedPage(source_page=source, geometry=geometry, reasons=result.reasons)
