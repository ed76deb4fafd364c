"""Before the host looks at the input: let in the photos that it would refuse or get wrong."""

import io
import shutil
import tempfile
from contextlib import nullcontext
from pathlib import Path

from ocrmypdf.exceptions import BadArgsError, InputFileError

from ocrmypdf_docrestore.audit.digests import digest
from ocrmypdf_docrestore.host import Job
from ocrmypdf_docrestore.pdf.photos import PictureError, blank_document, is_picture, pictures_to_pdf


def admit(job: Job) -> None:
    if job.settings.model is not None:
        _check_model(job.settings.model)
    if job.settings.report and "options" not in job.notes:
        job.notes["options"] = job.description()
    source = job.input()
    if isinstance(source, Path) and not source.is_file():
        return  # the host says what is wrong
    name = source.name if isinstance(source, Path) else "stream"
    if not isinstance(source, Path):  # it can be read only once, and the host reads it after us
        spool = tempfile.TemporaryFile()  # noqa: SIM115 - it lasts as long as the options
        shutil.copyfileobj(source, spool)
        spool.seek(0)
        job.replace_input(source := spool, converted=False)
    with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
        if job.settings.report and "inputs" not in job.notes:
            job.notes["inputs"] = [digest(name, file).model_dump()]
        if is_picture(file):
            try:
                pdf = pictures_to_pdf(file.read(), job.options.image_dpi, job.settings.keeps_pixels)
            except PictureError as error:
                # The command line shows a traceback for an input error that is raised this early.
                pdf, job.notes["refusal"] = blank_document(), f"{name}: {error}"
            job.replace_input(io.BytesIO(pdf), converted=True)


def refuse_unreadable(job: Job) -> None:
    if "refusal" in job.notes:
        raise InputFileError(job.notes["refusal"])


def _check_model(name: str) -> None:
    from ocrmypdf_docrestore.dewarp import ModelError, load_model

    try:
        load_model(name)
    except ModelError as error:
        raise BadArgsError(f"--docrestore-model: {error}") from error
