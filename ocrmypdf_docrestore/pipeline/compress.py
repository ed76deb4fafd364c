"""The second stage, after OCR: open each image, then restore, code, check and store them group by group."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pikepdf

from ocrmypdf_docrestore import jbig2, restore
from ocrmypdf_docrestore.audit.previews import Preview
from ocrmypdf_docrestore.audit.record import PageRecord
from ocrmypdf_docrestore.glyphs import Page, cut_apart
from ocrmypdf_docrestore.guard import Reader
from ocrmypdf_docrestore.host import Job, Optimizer
from ocrmypdf_docrestore.options import Mode
from ocrmypdf_docrestore.pdf.reading import Detached
from ocrmypdf_docrestore.pdf.writing import Coded, g4
from ocrmypdf_docrestore.pipeline.doubts import left_alone_on_error
from ocrmypdf_docrestore.pipeline.guarding import restore_guarded
from ocrmypdf_docrestore.pipeline.sheets import Opened, open_image
from ocrmypdf_docrestore.pipeline.state import State
from ocrmypdf_docrestore.pipeline.storing import Store
from ocrmypdf_docrestore.pipeline.survey import Task, survey
from ocrmypdf_docrestore.pipeline.witness import Witness
from ocrmypdf_docrestore.symbols import CodedGroup, encode
from ocrmypdf_docrestore.workers import each, threads

GROUP_WEIGHT = 800_000_000
"""About 130,000 glyphs at 300 dpi. It bounds memory, and the dictionary that viewers decode for each page."""
FEWEST_GLYPHS = 30
"""An image with fewer would save less than a run of Tesseract is worth, and keeps its pixels."""


def compress(
    job: Job, state: State, optimizer: Optimizer, pdf: pikepdf.Pdf, pages: list[PageRecord]
) -> dict[int, Preview]:
    """Recode the images of `pdf` and fill in the records. Returns pictures by page number, if wanted."""
    tasks = [task for task in survey(job, state, pdf, pages) if task.layerable or not task.lossy_source]
    reader, store = Reader(job.languages, job.timeout), Store(pdf, job.settings)
    previews: dict[int, Preview] = {}

    def opened(item: tuple[Task, Detached]) -> Opened:
        return open_image(*item, job.settings, Witness(reader, optimizer.reading(item[0].page.number - 1)))

    with threads(job.workers), job.progress("Restoring", len(tasks), "image") as bar:
        done = 0
        for group in _groups(each(opened, _detached(tasks))):
            failure: list[str] = []
            with left_alone_on_error(failure, "left as it is"):
                store.put(group, _code(group, job.settings.mode, bar.update))
            for image in group:
                if failure and image.task.record.coding == "unchanged":
                    store.give_up(image, failure[0])
                if image.preview and image.sheets:
                    previews.setdefault(image.task.page.number, image.preview)
            bar.update(completed=(done := done + len(group)))
            group.clear()  # or it would lie in memory beside the next
    return previews


def _detached(tasks: list[Task]) -> Iterator[tuple[Task, Detached]]:
    for task in tasks:
        image = None
        with left_alone_on_error(task.record.reasons, "left as it is"):
            image = Detached.of(task.image)
        if image:
            yield task, image


def _groups(images: Iterable[Opened]) -> Iterator[list[Opened]]:
    group, weight = [], 0
    for image in images:
        group.append(image)
        weight += image.weight
        if weight >= GROUP_WEIGHT:
            yield group
            group, weight = [], 0
    if group:
        yield group


def _code(group: list[Opened], mode: Mode, tick: Callable[[], None]) -> list[tuple[Page, Coded]]:
    """Each sheet of the group as it is meant to decode, and its stream."""
    owners = [image for image in group for _ in image.sheets]
    sheets, entries = [sheet for image in group for sheet in image.sheets], None
    if mode == "g4" or not sheets:
        return list(zip(sheets, each(lambda sheet: g4(sheet.ink()), sheets), strict=True))
    if mode == "generic":
        coded = CodedGroup(b"", list(each(lambda sheet: jbig2.page_stream(sheet.ink()), sheets)))
    else:
        sheets = cut_apart(sheets)
        if mode == "restore":
            sheets, entries = _restored(owners, sheets, tick)
        coded = encode(sheets, entries)
    return [
        (sheet, _labelled(owner, sheet, data, coded.shared))
        for owner, sheet, data in zip(owners, sheets, coded.pages, strict=True)
    ]


def _restored(
    owners: list[Opened], sheets: list[Page], tick: Callable[[], None]
) -> tuple[list[Page], jbig2.Bitmaps | None]:
    """Also gives the dictionary that they were restored by, unless most were not."""
    wanted = list(map(_may_restore, owners, sheets))
    if not any(wanted):
        return sheets, None
    plans = restore.make_plans(sheets)

    def one(index: int) -> Page:
        return restore_guarded(owners[index], sheets[index], plans[index]) if wanted[index] else sheets[index]

    results = []
    for sheet in each(one, range(len(sheets))):
        results.append(sheet)
        tick()
    changed = [new is not old for new, old in zip(results, sheets, strict=True)]
    mostly = np.average(changed, weights=[sheet.glyphs.size for sheet in sheets]) > 0.5
    return results, plans[0].entries if mostly else None


def _may_restore(owner: Opened, sheet: Page) -> bool:
    objection = owner.task.keep_pixels or sheet.parts.past_limit
    objection = objection or "it has too few glyphs" * (sheet.glyphs.size < FEWEST_GLYPHS)
    if objection:
        owner.task.record.reasons.append(f"not restored: {objection}")
    return not objection


def _labelled(owner: Opened, sheet: Page, data: bytes, shared: bytes) -> Coded:
    """The stream itself says whether it is the scan, so that no later job restores it again."""
    exact = not (owner.restored or owner.layering or owner.task.settled)
    data = jbig2.claiming_lossless(data) if exact else data
    return Coded(data, sheet.shape, shared=shared if jbig2.uses_symbols(data) else b"")
