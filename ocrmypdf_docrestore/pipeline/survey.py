"""List a document's images, and decide what may be done to each."""

from dataclasses import dataclass

import pikepdf

from ocrmypdf_docrestore.audit.record import ImageRecord, PageRecord
from ocrmypdf_docrestore.host import Job
from ocrmypdf_docrestore.pdf.content import Content, Placement, content_of
from ocrmypdf_docrestore.pdf.reading import filters, is_one_bit, stored_bytes
from ocrmypdf_docrestore.pipeline.doubts import left_alone_on_error
from ocrmypdf_docrestore.pipeline.state import State

SCAN_SHARE = 0.5
"""An image that covers less of its page is a figure, not a scan."""
SQUARE_ENOUGH = 1.15
"""Between the two resolutions. The restorer's evidence assumes square pixels; a fax's are twice as tall."""
LARGE_INLINE = 2048
"""Bytes. A smaller inline image would not repay an object of its own."""


@dataclass(frozen=True)
class Task:
    image: pikepdf.Stream
    page: PageRecord
    record: ImageRecord
    lossy_source: bool
    """JPEG or JPEG 2000, which is never two-valued."""
    layerable: bool
    settled: bool
    """Whether it may already differ from its scan."""
    keep_pixels: str
    """Why it may not be restored, if so."""
    most_bytes: int
    """What it takes now; or for a flattened page, what its photo would have."""


def survey(job: Job, state: State, pdf: pikepdf.Pdf, pages: list[PageRecord]) -> list[Task]:
    tasks: dict[tuple[int, int], Task] = {}
    unselected = set()

    def selects(number: int) -> bool:
        return job.selects(pages[number].source_page - 1)

    for number, page in enumerate(pdf.pages):
        with left_alone_on_error(pages[number].reasons, "left as it is"):
            content = content_of(page)
            if content.inline_images and selects(number):
                page.externalize_inline_images(LARGE_INLINE)
                content = content_of(page)
            for placement in content.images:
                key = placement.image.objgen
                if not selects(number):
                    unselected.add(key)
                elif key in tasks:  # the coarsest use sets the bound
                    tasks[key].record.dpi = min(tasks[key].record.dpi, round(min(placement.dpi), 1))
                else:
                    tasks[key] = _task(job, state, pages[number], content, placement)
    for key, task in tasks.items():
        task.page.images.append(task.record)
        if key in unselected:
            task.record.reasons.append("left as it is: a page outside --pages shows the same image")
    return [task for key, task in tasks.items() if key not in unselected]


def _task(job: Job, state: State, page: PageRecord, content: Content, placement: Placement) -> Task:
    image, dpi, size = placement.image, placement.dpi, stored_bytes(placement.image)
    record = ImageRecord(
        width=int(image.Width),
        height=int(image.Height),
        dpi=round(min(dpi), 1),
        bytes_before=size,
        bytes_after=size,
    )
    settled, keep_pixels = page.source_page in state.settled, ""
    if state.earlier:
        keep_pixels = "the file has been through docrestore before"
    elif settled:
        keep_pixels = "its JBIG2 is symbol-coded or lossy already, and changes must not add up"
    elif max(dpi) > SQUARE_ENOUGH * min(dpi):
        keep_pixels = "its pixels are not square"
    scan = not is_one_bit(image) and job.settings.color != "keep" and content.share(placement) >= SCAN_SHARE
    objection = keep_pixels or "the page has other images too" * (len(content.images) > 1)
    if scan and objection:
        record.reasons.append(f"not layered: {objection}")
    lossy = bool({"/DCTDecode", "/JPXDecode"} & set(filters(image)))
    most_bytes = min(size, state.allowances[page.number - 1] or size)
    return Task(image, page, record, lossy, scan and not objection, settled, keep_pixels, most_bytes)
