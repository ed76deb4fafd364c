"""Build the audit record from what the stages returned, and tell the user."""

import subprocess
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

import pypdfium2

from ocrmypdf_docrestore.audit import html
from ocrmypdf_docrestore.audit.digests import digest
from ocrmypdf_docrestore.audit.previews import LONG_SIDE, Preview, thumbnail
from ocrmypdf_docrestore.audit.record import Event, ImageRecord, PageRecord, Record, RolledBack, Totals
from ocrmypdf_docrestore.files import replacing
from ocrmypdf_docrestore.host import Job, log, tesseract_program
from ocrmypdf_docrestore.pdf.pdfium import render_to_fit
from ocrmypdf_docrestore.pipeline.outcome import Kept
from ocrmypdf_docrestore.pipeline.restoring import Restoration
from ocrmypdf_docrestore.pipeline.state import MappedPhoto, State
from ocrmypdf_docrestore.pipeline.storing import Stored
from ocrmypdf_docrestore.pipeline.survey import Task


@dataclass(frozen=True)
class Result:
    """What became of one image. Unless something was `stored`, it is as it came."""

    task: Task
    kept: tuple[Kept, ...] = ()
    restoration: Restoration | None = None
    decodes: bool | None = None
    """It is None if no stream was made for PDFium to decode."""
    stored: Stored | None = None

    @classmethod
    def of(
        cls, task: Task, restored: Restoration | Kept | None, decodes: bool | None, stored: Stored | Kept
    ) -> "Result":
        kept = tuple(outcome for outcome in (restored, stored) if isinstance(outcome, Kept))
        if isinstance(stored, Kept):
            return cls(task, kept, decodes=decodes)
        return cls(task, kept, restored if isinstance(restored, Restoration) else None, decodes, stored)

    def undone(self, why: Kept) -> "Result":
        return Result(self.task, (*self.kept, why)) if self.stored else self


def page_records(state: State, unreadable: dict[int, Kept], results: list[Result]) -> list[PageRecord]:
    """Describe each page of the output."""
    by_page: dict[int, list[Result]] = {}
    for result in results:
        by_page.setdefault(result.task.page, []).append(result)
    records = []
    for number, page in enumerate(state.pages):
        own, geometry = by_page.get(number, []), page.geometry
        moved = [_gate_event("its photo"), _change(f"flattened: {geometry.method}")] if geometry else []
        moved += [_change(f"deskewed: turned by {page.turn}° anticlockwise")] if page.turn else []
        records.append(
            PageRecord(
                number=number + 1,
                source_page=page.source_page,
                geometry=geometry,
                images=[_image_record(result) for result in own],
                reasons=[*page.reasons, unreadable[number].reason] if number in unreadable else page.reasons,
                events=moved + [event for result in own for event in _events(result)],
            )
        )
    return records


def summary(mode: str, pages: list[PageRecord]) -> str:
    """Return the line that the PDF itself carries."""
    return f"mode {mode}; {Totals.of(pages)}"


def report(
    job: Job, state: State, pages: list[PageRecord], results: list[Result], source: Path, output: Path
) -> None:
    """Log what was done, and write the record if it is wanted. `source` lies in the host's work folder."""
    _log_reasons(pages)
    log.info("docrestore: %s", Totals.of(pages))
    if not (place := job.settings.report):
        return
    record = Record(
        inputs=state.request.inputs,
        output=digest(job.output_name, output),
        software=_software(job, state),
        options=state.request.options,
        totals=Totals.of(pages),
        events=[
            Event(eventType="message digest calculation", eventDetail="SHA-256 of input, output and streams")
        ],
        pages=pages,
    )
    if place.is_dir():  # servers name every input alike
        place /= f"{Path(record.inputs[0].name).stem[:60]}.{record.inputs[0].sha256[:16]}.json"
    if job.settings.wants_pictures:
        text = html.render(record, _previews(pages, results, source, output))
    else:
        text = record.model_dump_json(indent=1)
    with replacing(place) as partial:
        partial.write_text(text, encoding="utf-8")


def _image_record(result: Result) -> ImageRecord:
    task, stored, restoration = result.task, result.stored, result.restoration
    words = [
        RolledBack(before=word.before, after=word.after, box=word.box)
        if task.in_plain_view
        else RolledBack(before="", after="", box=word.box)
        for word in (restoration.rolled_back if restoration else ())
    ]
    return ImageRecord(
        width=task.size[0],
        height=task.size[1],
        dpi=task.dpi,
        layering=stored.layering if stored else "none",
        coding=stored.coding if stored else "unchanged",
        pixels_changed=restoration.pixels_changed if restoration else 0,
        cer=round(restoration.cer, 4) if restoration else None,
        rolled_back=words,
        unread_ink=round(restoration.unread_ink, 4) if restoration else None,
        decode_check="not needed" if result.decodes is None else "passed" if result.decodes else "failed",
        bytes_before=task.stored_bytes,
        bytes_after=stored.size if stored else task.stored_bytes,
        streams=stored.streams if stored else [],
        reasons=[kept.reason for kept in result.kept],
    )


def _events(result: Result) -> list[Event]:
    """List the checks, then the changes that they allowed, then the coding."""
    stored, restoration, checks, changes = result.stored, result.restoration, [], []
    if stored and stored.layering != "none":
        changes.append(_change(f"layered: {stored.layering}"))
    if restoration:
        detail = restoration.detail
        checks.append(Event(eventType="validation", eventDetail=detail, linkingAgentIdentifier="tesseract"))
        changes.append(_change(f"restored: {restoration.pixels_changed} pixels changed"))
    if changes:
        checks.append(_gate_event("the image as it came"))
    if result.decodes is not None:
        checks.append(
            Event(
                eventType="validation",
                eventDetail="decoded and compared with the intended bitmap",
                eventOutcome="success" if result.decodes else "failure",
                linkingAgentIdentifier="pdfium",
            )
        )
    if stored:
        detail = f"{stored.coding}: {result.task.stored_bytes} to {stored.size} bytes"
        changes.append(Event(eventType="compression", eventDetail=detail))
    return checks + changes


def _gate_event(original: str) -> Event:
    return Event(eventType="validation", eventDetail=f"marks, print and tones compared with {original}")


def _change(detail: str) -> Event:
    return Event(eventType="modification", eventDetail=detail)


def _log_reasons(pages: list[PageRecord]) -> None:
    """Log one line for each reason, with the pages that it applies to."""
    affected: dict[str, list[int]] = {}
    for page in pages:
        for reason in dict.fromkeys(page.reasons + [why for image in page.images for why in image.reasons]):
            affected.setdefault(reason, []).append(page.number)
    for reason, numbers in affected.items():
        more = f" and {len(numbers) - 8} more" if len(numbers) > 8 else ""
        listed = ", ".join(map(str, numbers[:8])) + more
        log.info("docrestore: %s %s: %s", "pages" if len(numbers) > 1 else "page", listed, reason)


def _previews(
    pages: list[PageRecord], results: list[Result], source: Path, output: Path
) -> dict[int, Preview]:
    """Return pictures of the most changed pages, by number from 1. A page's first restored image serves."""
    restored = {one.task.page: one.restoration.preview for one in reversed(results) if one.restoration}
    pictures = {}
    for page in html.illustrated(pages):
        index = page.number - 1
        if page.geometry:
            before = MappedPhoto.load(source.parent, index).photo.pixels()
        else:
            before = render_to_fit(source, index, LONG_SIDE)
        after = render_to_fit(output, index, LONG_SIDE)
        details = restored.get(index) or Preview()
        pictures[page.number] = replace(details, before=thumbnail(before), after=thumbnail(after))
    return pictures


def _software(job: Job, state: State) -> dict[str, str]:
    software = {name: version(name) for name in ("ocrmypdf-docrestore", "ocrmypdf", "pikepdf")}
    software["pdfium"] = str(pypdfium2.PDFIUM_INFO)
    with suppress(OSError, IndexError):
        answer = subprocess.run(
            [tesseract_program(), "--version"], capture_output=True, text=True, check=False
        )
        software["tesseract"] = answer.stdout.split()[1]
    if state.has_flat_pages:
        from ocrmypdf_docrestore.dewarp import load_model

        weights = load_model(job.settings.model).path
        software["model"] = f"{weights.stem} {digest(weights.name, weights).sha256}"
    return software
