"""Assemble a job's audit record and write it where the user asked."""

import subprocess
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import pypdfium2

from ocrmypdf_docrestore.audit import html
from ocrmypdf_docrestore.audit.digests import digest
from ocrmypdf_docrestore.audit.previews import LONG_SIDE, Preview, thumbnail
from ocrmypdf_docrestore.audit.record import Event, PageRecord, Record, Totals
from ocrmypdf_docrestore.files import replacing
from ocrmypdf_docrestore.host import Job
from ocrmypdf_docrestore.pdf.pdfium import render_to_fit
from ocrmypdf_docrestore.pipeline.flatten import photo_preview
from ocrmypdf_docrestore.pipeline.state import Request


def write_report(
    job: Job,
    request: Request,
    place: Path,
    source: Path,
    result: Path,
    pages: list[PageRecord],
    previews: dict[int, Preview],
) -> None:
    """`source` is the file that was compressed, in the host's work folder."""
    record = Record(
        inputs=request.inputs,
        output=digest(job.output_name, result),
        software=_software(job, pages),
        options=request.options,
        totals=Totals.of(pages),
        events=[
            Event(eventType="message digest calculation", eventDetail="SHA-256 of input, output and streams")
        ],
        pages=pages,
    )
    if place.is_dir():  # servers name every input alike
        place /= f"{Path(record.inputs[0].name).stem[:60]}.{record.inputs[0].sha256[:16]}.json"
    if job.settings.wants_pictures:
        pictures = {}
        for page in html.illustrated(pages):
            preview = pictures[page.number] = previews.get(page.number, Preview())
            photo = photo_preview(source.parent, page.number)
            before = photo.read_bytes() if photo.exists() else None
            preview.before = before or thumbnail(render_to_fit(source, page.number - 1, LONG_SIDE))
            preview.after = thumbnail(render_to_fit(result, page.number - 1, LONG_SIDE))
        text = html.render(record, pictures)
    else:
        text = record.model_dump_json(indent=1)
    with replacing(place) as partial:
        partial.write_text(text, encoding="utf-8")


def _software(job: Job, pages: list[PageRecord]) -> dict[str, str]:
    software = {name: version(name) for name in ("ocrmypdf-docrestore", "ocrmypdf", "pikepdf")}
    software["pdfium"] = str(pypdfium2.PDFIUM_INFO)
    with suppress(OSError, IndexError):
        answer = subprocess.run(["tesseract", "--version"], capture_output=True, text=True, check=False)
        software["tesseract"] = answer.stdout.split()[1]
    if any(page.geometry for page in pages):
        from ocrmypdf_docrestore.dewarp import load_model

        weights = load_model(job.settings.model).path
        software["model"] = f"{weights.stem} {digest(weights.name, weights).sha256}"
    return software
