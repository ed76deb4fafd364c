"""One file of a batch, on whichever process or machine takes it.

The audit record beside each output is also the batch's state: a file is finished when its record
names this input, these options and the output that lies there.
"""

import argparse
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from ocrmypdf_docrestore import host
from ocrmypdf_docrestore.audit.digests import digest, printable
from ocrmypdf_docrestore.audit.record import Record
from ocrmypdf_docrestore.files import PARTIAL_SUFFIX, move_into_place
from ocrmypdf_docrestore.pipeline.intake import on_behalf_of
from ocrmypdf_docrestore.pipeline.outcome import UNEXPECTED
from ocrmypdf_docrestore.pipeline.state import Request


@dataclass(frozen=True)
class Work:
    source: Path
    target: Path
    arguments: argparse.Namespace


@dataclass(frozen=True)
class Outcome:
    status: Literal["done", "already done", "failed"]
    message: str = ""
    """Why it failed; or for a file that is done, a warning."""
    bytes_before: int = 0
    bytes_after: int = 0


def record_of(target: Path) -> Path:
    return target.with_name(f"{target.name}.json")


def process(work: Work) -> Outcome:
    """Process one file. This never raises, because a bad file must not end the batch."""
    try:
        with host.quietly():
            return _process(work)
    except (host.JobError, OSError) as error:
        return Outcome("failed", str(error))
    except Exception as error:  # whatever a damaged file provokes in the host
        return Outcome("failed", f"{type(error).__name__}: {error}")


def _process(work: Work) -> Outcome:
    source, target = work.source, work.target
    record = _earlier_record(target)
    if target.exists() and (record is None or record.inputs[0].name != printable(source.name)):
        return Outcome("failed", f"{target} was not made from this file, and is kept; move it away")
    options = host.job_for_files(work.arguments, source, target).description()
    if record and _is_finished(work, record, options):
        return Outcome("already done", "", record.inputs[0].bytes, record.output.bytes)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(PARTIAL_SUFFIX, ".", target.parent) as folder:
        partial = Path(folder, target.name)
        arguments = argparse.Namespace(
            **vars(work.arguments) | {"docrestore_report": os.fspath(record_of(partial))}
        )
        with on_behalf_of(Request(options=options, inputs=[digest(source.name, source)])):
            host.run(host.job_for_files(arguments, source, partial))
        move_into_place(record_of(partial), record_of(target))  # first, so that no output lacks one
        move_into_place(partial, target)
    return Outcome("done", _errors_in(record_of(target)), source.stat().st_size, target.stat().st_size)


def _errors_in(record: Path) -> str:
    """Return the unexpected errors after which the job kept a page as it was."""
    pages = Record.model_validate_json(record.read_bytes()).pages
    reasons = (why for page in pages for why in sum((one.reasons for one in page.images), page.reasons))
    return "; ".join(dict.fromkeys(why for why in reasons if UNEXPECTED in why))


def _is_finished(work: Work, record: Record, options: dict[str, str]) -> bool:
    files = (record.inputs[0], work.source), (record.output, work.target)
    return record.options == options and all(
        path.exists() and digest(path.name, path) == was for was, path in files
    )


def _earlier_record(target: Path) -> Record | None:
    try:
        return Record.model_validate_json(record_of(target).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
