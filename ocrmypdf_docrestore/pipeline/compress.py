"""After OCR: the story of each image, from the host's file to the stored stream and the record."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import pikepdf

from ocrmypdf_docrestore.glyphs import cut_apart
from ocrmypdf_docrestore.host import Job, Optimizer, tesseract_program
from ocrmypdf_docrestore.pdf.hints import leave_map
from ocrmypdf_docrestore.pdf.reading import Detached, all_coded_data
from ocrmypdf_docrestore.pdf.textlayer import compact_checked
from ocrmypdf_docrestore.pdf.writing import Writer, end_masks_explicitly, shield
from ocrmypdf_docrestore.pipeline import compliance
from ocrmypdf_docrestore.pipeline.archiving import warn_of_losses
from ocrmypdf_docrestore.pipeline.opening import Opened, Source, open_image
from ocrmypdf_docrestore.pipeline.outcome import Kept, attempt
from ocrmypdf_docrestore.pipeline.reporting import Result, page_records, report, summary
from ocrmypdf_docrestore.pipeline.restoring import Outcome, Restoration, restore_group
from ocrmypdf_docrestore.pipeline.state import SUMMARY_KEY, MappedPhoto, State
from ocrmypdf_docrestore.pipeline.steps import Steps
from ocrmypdf_docrestore.pipeline.storing import code, store
from ocrmypdf_docrestore.pipeline.survey import Task, survey
from ocrmypdf_docrestore.pipeline.witness import Witness
from ocrmypdf_docrestore.workers import each, threads

GROUP_WEIGHT = 520_000_000
"""About 85,000 glyphs at 300 dpi. It bounds memory, and the dictionary that viewers decode for each page."""


def compress(job: Job, state: State, optimizer: Optimizer, steps: Steps, source: Path, target: Path) -> Path:
    """Turn the host's searchable file into the job's output, and return where that lies."""
    mode = job.settings.mode
    with pikepdf.open(_with_compact_text(source, state, optimizer)) as pdf, threads(job.workers):
        # Prepare: list the images, and what may be done to each.
        may_grow = state.has_flat_pages or mode == "g4" or bool(compliance.forbidden_images(pdf, mode))
        tasks, unreadable = survey(job, state, pdf)
        # Propose and check: layers page by page, and restored glyphs group by group. Store what passes.
        results = _stored(_opened(job, state, optimizer, steps, tasks), tasks, job, steps, Writer(pdf))
        _shield_flat_pages(results)
        _leave_maps(pdf, state, optimizer.work_folder)
        compliance.remove_forbidden(pdf, mode)
        end_masks_explicitly(pdf)
        pages = page_records(_without_misreadings(pdf, job, state, optimizer, steps), unreadable, results)
        pdf.docinfo[SUMMARY_KEY] = state.earlier_summary or summary(mode, pages)
        output = optimizer.save_and_run(pdf, target)
    # Check the file as it was saved.
    if objection := _objection(optimizer, source, output, results, may_grow):
        target.unlink()
        gentle = replace(optimizer, keeps_pixels=optimizer.keeps_pixels or state.has_flat_pages)
        output = gentle.run(source, target)
        results = [result.undone(Kept(f"left to OCRmyPDF: {objection}")) for result in results]
        pages = page_records(state, unreadable, results)
    compliance.require_none_forbidden(output, mode)
    # Report.
    if optimizer.ghostscript_input:
        attempt("not compared with Ghostscript's input", warn_of_losses, optimizer.ghostscript_input, output)
    report(job, state, pages, results, source, output)
    return output


def _with_compact_text(source: Path, state: State, optimizer: Optimizer) -> Path:
    recognised = [number for number in range(len(state.pages)) if optimizer.recognised(number)]
    compacted = attempt("text left as it is", compact_checked, source, recognised)
    return source if isinstance(compacted, Kept) else compacted


def _opened(
    job: Job, state: State, optimizer: Optimizer, steps: Steps, tasks: list[Task]
) -> Iterator[Opened | Result]:
    """Yield each image opened and layered, or its result if its story ends here."""
    reader = steps.reader(job.languages, job.timeout, tesseract_program())

    def detached(task: Task) -> Source | Result:
        if not task.selected:
            return Result(task, (Kept("left as it is: a page outside --pages shows the same image"),))
        if task.is_tone_scan and task.keep_whole and task.is_lossy:
            return Result(task, (Kept(f"not layered: {task.keep_whole}"),))
        if task.is_lossy and not task.is_tone_scan:
            return Result(task)
        detach = task.composite.detached if task.composite else partial(Detached.of, task.image)
        if isinstance(image := attempt("left as it is", detach), Kept):
            return Result(task, (image,))
        photos = optimizer.work_folder if task.flattened and not job.redraws_pages else None
        # The host read a deskewed page as it is shown, so its words lie elsewhere than in the image.
        reading = None if state.pages[task.page].turn else optimizer.reading(task.page)
        return Source(task, image, Witness(reader, reading), job.settings, photos)

    def opened(source: Source | Result) -> Opened | Result:
        if isinstance(source, Result):
            return source
        image = attempt("left as it is", open_image, source, steps)
        return image if isinstance(image, Opened) else Result(source.task, (image,) if image else ())

    return each(opened, map(detached, tasks))  # pikepdf is used on this thread alone


def _stored(
    images: Iterable[Opened | Result], tasks: list[Task], job: Job, steps: Steps, writer: Writer
) -> list[Result]:
    """Gather the opened images into groups that share a dictionary, and restore and store each group."""
    results, group, weight = list[Result](), list[Opened](), 0
    places = {task.image.objgen: place for place, task in enumerate(tasks)}
    with job.progress("Restoring", len(tasks), "image") as bar:
        for number, image in enumerate(images, 1):
            if isinstance(image, Opened):
                group.append(image)
                weight += image.weight
            else:
                results.append(image)
            if weight >= GROUP_WEIGHT or number == len(tasks):
                done = attempt("left as it is", _restore_and_store, group, job, steps, writer, bar.update)
                results += (
                    [Result(one.source.task, (done,)) for one in group] if isinstance(done, Kept) else done
                )
                group, weight = [], 0
                bar.update(completed=number)
    return sorted(results, key=lambda result: places[result.task.image.objgen])


def _restore_and_store(
    images: list[Opened], job: Job, steps: Steps, writer: Writer, tick: Callable[[], None]
) -> list[Result]:
    mode, inked = job.settings.mode, [image for image in images if image.sheet]
    sheets = [image.sheet for image in inked if image.sheet]
    sheets = cut_apart(sheets) if sheets and job.settings.uses_symbols else sheets
    outcomes: list[Outcome] = [None] * len(sheets)
    entries = None
    if mode == "restore":
        sheets, outcomes, entries = restore_group(inked, sheets, steps, tick)
    exact = [
        not (isinstance(outcome, Restoration) or image.layering or image.source.task.lossy_jbig2)
        for image, outcome in zip(inked, outcomes, strict=True)
    ]
    of_sheets, results = zip(code(sheets, exact, entries, mode), outcomes, strict=True), []
    for image in images:
        sheet, outcome = next(of_sheets) if image.sheet else (None, None)
        stored = attempt("left as it is", store, writer, image, sheet, mode)
        results.append(Result.of(image.source.task, outcome, sheet.decodes if sheet else None, stored))
    return results


def _shield_flat_pages(results: list[Result]) -> None:
    """A flat page that stays a JPEG has passed the gate as it is, so the optimiser may not save it again."""
    for result in results:
        if result.task.flattened and not result.stored:
            shield(result.task.image)


def _leave_maps(pdf: pikepdf.Pdf, state: State, work_folder: Path) -> None:
    """Give `verify` a hint for each flat page. This comes after Ghostscript, which would drop it."""
    for number, page in enumerate(state.pages):
        if page.geometry:
            leave_map(pdf, number, MappedPhoto.load(work_folder, number).grid)


def _without_misreadings(
    pdf: pikepdf.Pdf, job: Job, state: State, optimizer: Optimizer, steps: Steps
) -> State:
    """Check the text that Tesseract gave the flat pages, and return the state with what came of that."""
    numbers = [
        number for number, page in enumerate(state.pages) if page.geometry and optimizer.reading(number)
    ]
    if not numbers:
        return state
    from ocrmypdf_docrestore.pipeline.withdrawing import withdraw_misread_words

    reader = steps.reader(job.languages, job.timeout, tesseract_program())
    found = attempt("text not checked", withdraw_misread_words, pdf, numbers, reader, optimizer.work_folder)
    reason = (
        found.reason if isinstance(found, Kept) else "words that OCR misread were left out of the hidden text"
    )
    pages = list(state.pages)
    for number in numbers if isinstance(found, Kept) else found:
        pages[number] = pages[number].model_copy(update={"reasons": [*pages[number].reasons, reason]})
    return state.model_copy(update={"pages": pages})


def _objection(
    optimizer: Optimizer, source: Path, output: Path, results: list[Result], may_grow: bool
) -> str:
    """Return why the saved file must give way to the one that the host would have written alone, if so."""
    written = {stream.sha256 for result in results if result.stored for stream in result.stored.streams}
    with pikepdf.open(output) as pdf:
        if written and written - {hashlib.sha256(data).hexdigest() for data in all_coded_data(pdf)}:
            return "a stream that was checked is not in the saved file"
    if not may_grow:
        plain = optimizer.run(source, output.with_suffix(".plain.pdf"))
        if plain.stat().st_size < output.stat().st_size:
            return "the file would be no smaller"
    return ""
