"""List a document's images, and decide what may be done to each."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import zip_longest

import pikepdf

from ocrmypdf_docrestore.host import Job
from ocrmypdf_docrestore.pdf.content import Content, Placement, content_of
from ocrmypdf_docrestore.pdf.reading import filters, is_one_bit, stored_bytes
from ocrmypdf_docrestore.pdf.scans import Composite
from ocrmypdf_docrestore.pipeline.outcome import Kept, attempt
from ocrmypdf_docrestore.pipeline.state import State

SCAN_SHARE = 0.5
"""An image that covers less of its page is a figure, not a scan."""
OVERLAY_SHARE = 0.25
"""Other images that cover less of the page are logos or stamps. More are layers that a copier has made."""
SQUARE_ENOUGH = 1.15
"""The ratio of the two resolutions. The restorer assumes square pixels, and a fax's are twice as tall."""
LARGE_INLINE = 2048
"""Bytes. A smaller inline image would not repay an object of its own."""


@dataclass(frozen=True)
class Task:
    """One image of the document, as it came from OCR."""

    image: pikepdf.Stream
    page: int
    """The first page that shows it, from 0."""
    size: tuple[int, int]
    dpi: float
    """The lowest at which any page shows it, since that sets the bound on change."""
    stored_bytes: int
    selected: bool
    """Whether every page that shows it is within --pages."""
    flattened: bool
    is_lossy: bool
    """Whether it is JPEG or JPEG 2000, which never has only two colours."""
    lossy_jbig2: bool
    is_tone_scan: bool
    """Whether it is a grey or colour picture of a whole page, and the user wants those layered."""
    keep_pixels: str
    """Why its pixels may not change, if so."""
    keep_whole: str
    """Why it may not become layers, if so."""
    in_plain_view: bool
    """Whether nothing hides any part of it. Only then may the report quote it."""
    composite: Composite | None = None
    """The images that this one stands for, if the scan is not stored as one plain image."""


def survey(job: Job, state: State, pdf: pikepdf.Pdf) -> tuple[list[Task], dict[int, Kept]]:
    """Return a task for each image on the selected pages, and by number the pages that cannot be read."""
    uses: dict[tuple[int, int], list[Task]] = {}
    unreadable = {}
    contents = [attempt("left as it is", _content, job, state, *page) for page in enumerate(pdf.pages)]
    counts = Counter(
        one.image.objgen for page in contents if isinstance(page, Content) for one in page.images
    )
    for number, content in enumerate(contents):
        found = (
            attempt("left as it is", _tasks_of_page, job, state, pdf, number, content, counts)
            if isinstance(content, Content)
            else content
        )
        if isinstance(found, Kept):
            unreadable[number] = found
            continue
        for task in found:
            uses.setdefault(task.image.objgen, []).append(task)
    return [_merged(tasks) for tasks in uses.values() if any(task.selected for task in tasks)], unreadable


def _merged(uses: list[Task]) -> Task:
    return replace(
        next(use for use in uses if use.selected),
        dpi=min(use.dpi for use in uses),
        selected=all(use.selected for use in uses),
    )


def _selected(job: Job, state: State, number: int) -> bool:
    return job.selects(state.pages[number].source_page - 1)


def _content(job: Job, state: State, number: int, page: pikepdf.Page) -> Content:
    content = content_of(page)
    if content.inline_images and _selected(job, state, number):
        page.externalize_inline_images(LARGE_INLINE)
        content = content_of(page)
    return content


def _tasks_of_page(
    job: Job, state: State, pdf: pikepdf.Pdf, number: int, content: Content, counts: Counter[tuple[int, int]]
) -> list[Task]:
    selected, prepared = _selected(job, state, number), state.pages[number]
    layers_wanted = job.settings.color != "keep"
    composite = Composite.of(pdf, content, counts) if layers_wanted and selected else None
    if composite and content.share(composite.whole) >= SCAN_SHARE:
        content = replace(content, images=[composite.whole, *content.images[len(composite.parts) :]])
    else:
        composite = None
    covered = sum(map(content.share, content.images))
    ink_dpi = max((min(one.dpi) for one in content.images if is_one_bit(one.image)), default=0)
    return [
        Task(
            image=(image := placement.image),
            page=number,
            size=(int(image.Width), int(image.Height)),
            dpi=round(min(placement.dpi), 1),
            stored_bytes=sum(stored_bytes(one.image) for one in (parts.own if parts else [placement])),
            selected=selected,
            flattened=prepared.geometry is not None,
            is_lossy=bool({"/DCTDecode", "/JPXDecode"} & set(filters(image))),
            lossy_jbig2=prepared.lossy_jbig2,
            is_tone_scan=layers_wanted and not is_one_bit(image) and content.share(placement) >= SCAN_SHARE,
            keep_pixels=(keep_pixels := _why_keep_pixels(state, number, placement)),
            keep_whole=keep_pixels or _why_keep_whole(placement, covered - content.share(placement), ink_dpi),
            in_plain_view=content.shows_plainly(placement),
            composite=parts,
        )
        for placement, parts in zip_longest(content.images, [composite] if composite else [])
    ]


def _why_keep_pixels(state: State, number: int, placement: Placement) -> str:
    if state.earlier_summary:
        return "the file has been through docrestore before"
    if state.pages[number].lossy_jbig2:
        return "its JBIG2 is symbol-coded or lossy already, and changes must not add up"
    if max(placement.dpi) > SQUARE_ENOUGH * min(placement.dpi):
        return "its pixels are not square"
    return ""


def _why_keep_whole(placement: Placement, others_share: float, ink_dpi: float) -> str:
    """`others_share` of the page has other images. The finest one-bit image on it has `ink_dpi`."""
    if ink_dpi > SQUARE_ENOUGH * max(placement.dpi) or others_share > OVERLAY_SHARE:
        return "the page is in layers already"
    if placement.blended:
        return "it is blended with the page, which its layers would be one by one"
    return ""
