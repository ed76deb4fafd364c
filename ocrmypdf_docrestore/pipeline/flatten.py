"""The first stage, before OCR: replace each photo of a page by the flat page."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pikepdf
from ocrmypdf.pdfinfo import PdfInfo

from ocrmypdf_docrestore.audit.previews import thumbnail
from ocrmypdf_docrestore.audit.record import Event, Geometry, PageRecord
from ocrmypdf_docrestore.host import Job, private_copy
from ocrmypdf_docrestore.pdf.content import Content, content_of
from ocrmypdf_docrestore.pdf.pages import Orientation, Picture, replace_page
from ocrmypdf_docrestore.pdf.pdfium import ImageError
from ocrmypdf_docrestore.pdf.reading import (
    Detached,
    base_space,
    coded_data,
    filters,
    is_one_bit,
    stored_bytes,
)
from ocrmypdf_docrestore.pipeline import history
from ocrmypdf_docrestore.pipeline.allowance import allowance, smallest_jpeg
from ocrmypdf_docrestore.pipeline.doubts import left_alone_on_error
from ocrmypdf_docrestore.pipeline.state import Request, State
from ocrmypdf_docrestore.workers import each, threads

QUALITY = 92
"""Of the flat page's JPEG, which OCR reads and layering starts from."""
FILLS_PAGE = 0.5
"""Apps that put a photo on an A4 page leave margins."""


@dataclass
class _Photo:
    number: int
    image: Detached
    window: tuple[int, int, int, int]
    orientation: Orientation
    space: pikepdf.Object
    stored: int
    jpeg: bytes | None
    allowance: int = 0
    pixels: tuple[int, int] = (0, 0)
    method: str = ""
    pictures: list[Picture] = field(default_factory=list)
    preview: bytes = b""


def flatten_pages(job: Job, request: Request, pdfinfo: PdfInfo) -> None:
    origin = private_copy(pdfinfo)
    replacement = origin.with_name("docrestore-flat.pdf")
    with pikepdf.open(origin) as pdf:
        sources = [PageRecord(number=page, source_page=page) for page in range(1, len(pdf.pages) + 1)]
        earlier, settled = history.earlier_summary(pdf), list[int]()
        with threads(job.workers):
            tried = each(
                lambda photo: _flattened(job, photo, sources), _photos(job, pdf, sources, earlier, settled)
            )
            flat = {photo.number: photo for photo in tried if photo.pictures}
        for number in reversed(flat):
            replace_page(pdf, number, flat[number].pictures, flat[number].space)
        if flat:
            pdf.save(replacement)
    records = [record for source in sources for record in _records(source, flat.get(source.number - 1))]
    allowances = []
    for number, record in enumerate(records, 1):
        record.number, photo = number, flat.get(record.source_page - 1)
        allowances.append(photo.allowance if photo else None)
        if photo and photo.preview:
            photo_preview(origin.parent, number).write_bytes(photo.preview)
    State(request=request, earlier=earlier, settled=settled, pages=records, allowances=allowances).save(
        origin.parent
    )
    if flat:
        job.replace_pages(pdfinfo, replacement, [record.source_page - 1 for record in records])


def photo_preview(work_folder: Path, number: int) -> Path:
    return work_folder / f"{number:06d}_docrestore_photo.webp"


def _photos(
    job: Job, pdf: pikepdf.Pdf, records: list[PageRecord], earlier: str, settled: list[int]
) -> Iterator[_Photo]:
    """The pages that could be photos. Also notes the settled ones, before Ghostscript can recode them."""
    wanted = job.settings.dewarp != "off" and not job.only_strips_text and not earlier
    with job.progress("Flattening", len(records) * wanted, "page") as bar:
        for number, page in enumerate(pdf.pages):
            bar.update()
            photo = None
            with left_alone_on_error(records[number].reasons, "not flattened"):
                content = content_of(page) if job.selects(number) else None
                if content and history.is_settled(content):
                    settled.append(number + 1)
                elif content and wanted:
                    photo = _photo(job, number, page, content)
            if photo:
                yield photo


def _photo(job: Job, number: int, page: pikepdf.Page, content: Content) -> _Photo | None:
    if len(content.images) != 1 or content.share(content.images[0]) < FILLS_PAGE:
        return None
    [placement] = content.images
    image, one_bit = placement.image, is_one_bit(placement.image)
    if one_bit and job.settings.dewarp != "always":
        return None
    if content.visible_text or content.drawing or (content.hidden_text and not job.redoes_ocr):
        raise ImageError("the page has text or drawings, which would no longer lie on the image")
    if content.annotations or "/StructParents" in page.obj:
        raise ImageError("the page has annotations or tags, which would no longer lie on the image")
    if placement.window is None:
        raise ImageError("its image is masked, blended, clipped to a shape, or in a layer that can be hidden")
    space = pikepdf.Name.DeviceGray if one_bit else base_space(image)
    jpeg = coded_data(image) if "/DCTDecode" in filters(image) else None
    orientation = Orientation.of(page, placement.matrix)
    return _Photo(number, Detached.of(image), placement.window, orientation, space, stored_bytes(image), jpeg)


def _flattened(job: Job, photo: _Photo, records: list[PageRecord]) -> _Photo:
    from ocrmypdf_docrestore.dewarp import flatten, load_model

    reasons = records[photo.number].reasons
    with left_alone_on_error(reasons, "not flattened"):
        stored = 255 - 255 * photo.image.bilevel().ink if photo.image.one_bit else photo.image.pixels()
        left, top, right, bottom = photo.window
        pixels = photo.orientation.displayed(stored[top:bottom, left:right])
        result = flatten(pixels, load_model(job.settings.model), always=job.settings.dewarp == "always")
        reasons += result.reasons if result.pages else [f"not flattened: {'; '.join(result.reasons)}"]
        photo.method, photo.pixels = result.method, (pixels.shape[1], pixels.shape[0])
        photo.preview = thumbnail(pixels) if job.settings.wants_pictures else b""
        if result.pages:
            share = allowance(job, pixels, photo.jpeg, photo.stored) // len(result.pages)
            photo.allowance = max(share, min(smallest_jpeg(page.pixels) for page in result.pages))
        photo.pictures = [Picture.of(page.pixels, page.dpi, QUALITY) for page in result.pages]
    return photo


def _records(source: PageRecord, photo: _Photo | None) -> Iterator[PageRecord]:
    if photo is None:
        yield source
        return
    for picture in photo.pictures:
        height, width = (round(72 * side / picture.dpi, 2) for side in picture.shape[:2])
        share = photo.stored // len(photo.pictures)
        geometry = Geometry(
            method=photo.method, photo_pixels=photo.pixels, page_points=(width, height), photo_bytes=share
        )
        event = Event(eventType="modification", eventDetail=f"flattened and evenly lit: {photo.method}")
        yield source.model_copy(update={"geometry": geometry, "events": [event]})
