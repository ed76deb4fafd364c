"""Before the host looks at the input: let in the pictures that it would refuse or get wrong."""

import io
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from ocrmypdf.exceptions import BadArgsError, InputFileError
from PIL import Image

from ocrmypdf_docrestore.audit.digests import digest
from ocrmypdf_docrestore.host import Job, log
from ocrmypdf_docrestore.pdf.photos import PictureError, is_picture, pictures_to_pdf
from ocrmypdf_docrestore.pipeline.state import Request

SPOOL_BYTES = 2**24
"""A longer stream is held on disk."""


@dataclass(frozen=True)
class _Unreadable:
    message: str
    stand_in: tempfile.TemporaryDirectory


_admitted: ContextVar[Request | _Unreadable | None] = ContextVar("admitted", default=None)
"""The work folder does not exist yet when `admit` runs. The host calls the next hook on the same thread."""
_known: ContextVar[Request | None] = ContextVar("known", default=None)


@contextmanager
def on_behalf_of(request: Request) -> Iterator[None]:
    """Have the job that runs inside record this request, and not the one that it sees."""
    token = _known.set(request)
    try:
        yield
    finally:
        _known.reset(token)


def admit(job: Job) -> None:
    """Note the request, and give the host a PDF in the place of a picture."""
    _admitted.set(None)
    job.restore_options()  # if they were last used for a job that failed
    if job.settings.model is not None:
        _check_model(job.settings.model)
    if job.settings.keeps_pixels and job.redraws_pages:
        log.warning("docrestore: the pixels that are kept are those of the pages as OCRmyPDF redraws them")
    options, source = job.description() if job.settings.report else {}, job.input()
    if isinstance(source, Path) and not source.is_file():
        return  # the host says what is wrong
    name = source.name if isinstance(source, Path) else "stream"
    if not isinstance(source, Path):  # it can be read only once, and the host reads it after us
        spool = tempfile.SpooledTemporaryFile(SPOOL_BYTES)  # noqa: SIM115 - it lasts until the options are restored
        shutil.copyfileobj(source, spool)
        spool.seek(0)
        job.override(input_file=(source := spool))
    with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
        _admitted.set(_known.get() or Request(options=options, inputs=[digest(name, file)]))
        if is_picture(file):
            try:
                pdf = pictures_to_pdf(file.read(), job.options.image_dpi, job.settings.keeps_pixels)
            except PictureError as error:
                _refuse_later(job, f"{name}: {error}")
            else:
                job.override(input_file=io.BytesIO(pdf), image_dpi=None)


def _refuse_later(job: Job, message: str) -> None:
    """Give the host a blank page for now: it shows a traceback for an input error raised this early."""
    folder = tempfile.TemporaryDirectory()  # it lasts until the job is refused
    Image.new("1", (8, 8), 1).save(blank := Path(folder.name, "blank.pdf"))
    _admitted.set(_Unreadable(message, folder))
    job.override(input_file=blank, image_dpi=None)


def take_request(job: Job, origin: Path) -> Request:
    """Collect what `admit` noted, now that the host has read the input; or refuse an unreadable picture.

    `origin` is the host's copy of the input, which has to serve if `admit` could not read the input itself.
    """
    admitted = _admitted.get()
    _admitted.set(None)
    job.restore_options()
    if isinstance(admitted, _Unreadable):
        admitted.stand_in.cleanup()
        raise InputFileError(admitted.message)
    return admitted or Request(inputs=[digest(origin.name, origin)])


def _check_model(name: str) -> None:
    from ocrmypdf_docrestore.dewarp import ModelError, load_model

    try:
        load_model(name)
    except ModelError as error:
        raise BadArgsError(f"--docrestore-model: {error}") from error
