"""`docrestore convert`: many photos or scans into one PDF."""

import argparse
import io
from contextlib import ExitStack
from pathlib import Path

import pikepdf

from ocrmypdf_docrestore import host
from ocrmypdf_docrestore.audit.digests import digest
from ocrmypdf_docrestore.cli.errors import UsageError, reading
from ocrmypdf_docrestore.pdf.pages import append_document
from ocrmypdf_docrestore.pdf.photos import as_pdf
from ocrmypdf_docrestore.pipeline.intake import on_behalf_of
from ocrmypdf_docrestore.pipeline.state import Request

_NOT_CARRIED = {
    "/Outlines": "bookmarks",
    "/AcroForm": "a form",
    "/Names": "attachments or named links",
    "/StructTreeRoot": "tags",
}


def run(arguments: argparse.Namespace, rest: list[str]) -> int:
    names, parsed = host.parse_arguments(rest)
    paths, target = [Path(name) for name in names], Path(arguments.output)
    if not paths:
        raise UsageError("name at least one photo or scan")
    if target.exists() and any(path.exists() and target.samefile(path) for path in paths):
        raise UsageError(f"{target} is one of the inputs; choose another output")
    try:
        job = host.job_for_files(parsed, io.BytesIO(), arguments.output)
    except host.JobError as error:
        raise UsageError(str(error)) from None
    joined = _joined(paths, job)
    request = Request(options=job.description(), inputs=[digest(path.name, path) for path in paths])
    job.options.input_file, job.options.image_dpi = joined, None
    host.configure_logging(job)
    try:
        with on_behalf_of(request):
            host.run(job)
    except host.JobError as error:
        host.log.error("%s", error)
        return error.exit_code
    return 0


def _joined(paths: list[Path], job: host.Job) -> io.BytesIO:
    with ExitStack() as stack:
        joined, saved = stack.enter_context(pikepdf.new()), io.BytesIO()
        for path in paths:
            with reading(path):
                source = as_pdf(path, job.options.image_dpi, job.settings.keeps_pixels)
                pdf = stack.enter_context(
                    pikepdf.open(io.BytesIO(source) if isinstance(source, bytes) else source)
                )
            if lost := [
                what
                for key, what in _NOT_CARRIED.items()
                if set(pdf.Root.get(key, {}).keys()) - {"/Type", "/Count"}
            ]:
                raise UsageError(
                    f"{path} has {lost[0]}, which joining would lose; run ocrmypdf --docrestore on it"
                )
            append_document(joined, pdf)
        joined.save(saved)
    saved.seek(0)
    return saved
