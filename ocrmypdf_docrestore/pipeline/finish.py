"""The end of a job: compress, let the host optimise, check what it saved, and report."""

import hashlib
from pathlib import Path

import pikepdf

from ocrmypdf_docrestore.audit.record import ImageRecord, PageRecord, Totals
from ocrmypdf_docrestore.host import Job, Optimizer, log
from ocrmypdf_docrestore.pdf.reading import all_coded_data
from ocrmypdf_docrestore.pdf.textlayer import compact
from ocrmypdf_docrestore.pdf.writing import end_masks_explicitly
from ocrmypdf_docrestore.pipeline import history
from ocrmypdf_docrestore.pipeline.allowance import shrink_flat_page
from ocrmypdf_docrestore.pipeline.compliance import forbidden_images, remove_forbidden, require_none_forbidden
from ocrmypdf_docrestore.pipeline.compress import compress
from ocrmypdf_docrestore.pipeline.doubts import left_alone_on_error, log_reasons
from ocrmypdf_docrestore.pipeline.state import State


def finish(job: Job, state: State, optimizer: Optimizer, source: Path, target: Path) -> Path:
    pages = state.pages
    with pikepdf.open(source) as pdf:
        obeys_a_rule = job.settings.mode == "g4" or bool(forbidden_images(pdf, job.settings.mode))
        previews = compress(job, state, optimizer, pdf, pages)
        for page in pages:
            with left_alone_on_error(page.reasons, "larger than its photo"):
                shrink_flat_page(pdf, page, state.allowances[page.number - 1] or 0)
        for number in filter(optimizer.recognised, range(len(pages))):
            with left_alone_on_error([], "text left as it is"):
                compact(pdf.pages[number])
        remove_forbidden(pdf, job.settings.mode)
        end_masks_explicitly(pdf)
        pdf.docinfo[history.SUMMARY_KEY] = state.earlier or history.summary(job.settings, Totals.of(pages))
        result = optimizer.save_and_run(pdf, target)
    if objection := _objection(optimizer, source, result, pages, obeys_a_rule):
        target.unlink()
        result, previews = optimizer.run(source, target), {}
        pages = [_untouched(page, objection) for page in pages]
    require_none_forbidden(result, job.settings.mode)
    log_reasons(pages)
    log.info("docrestore: %s", Totals.of(pages))
    if job.settings.report:
        from ocrmypdf_docrestore.pipeline.reporting import write_report

        write_report(job, state.request, job.settings.report, source, result, pages, previews)
    return result


def _objection(
    optimizer: Optimizer, source: Path, result: Path, pages: list[PageRecord], obeys_a_rule: bool
) -> str:
    """Why the file as saved must give way to the one that the host would have written alone, if so."""
    written = {stream.sha256 for page in pages for image in page.images for stream in image.streams}
    with pikepdf.open(result) as pdf:
        if written and written - {hashlib.sha256(data).hexdigest() for data in all_coded_data(pdf)}:
            return "a stream that was checked is not in the saved file"
    if not obeys_a_rule and not any(page.geometry for page in pages):
        plain = optimizer.run(source, result.with_suffix(".plain.pdf"))
        if plain.stat().st_size < result.stat().st_size:
            return "the file would be no smaller"
    return ""


def _untouched(page: PageRecord, objection: str) -> PageRecord:
    for index, image in enumerate(page.images):
        if image.coding != "unchanged":
            kept = image.model_dump(include={"width", "height", "dpi", "bytes_before"})
            reasons = [*image.reasons, f"left to OCRmyPDF: {objection}"]
            page.images[index] = ImageRecord(**kept, bytes_after=image.bytes_before, reasons=reasons)
    page.events = page.events[:1] if page.geometry else []
    return page
