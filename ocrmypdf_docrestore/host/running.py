"""Start a run of OCRmyPDF from one of our own commands."""

import argparse
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import ocrmypdf
from ocrmypdf import cli
from ocrmypdf.exceptions import BadArgsError, ExitCode, ExitCodeException
from pydantic import ValidationError

from ocrmypdf_docrestore.host.job import Job
from ocrmypdf_docrestore.options import Settings, settings_from


class JobError(Exception):
    def __init__(self, message: str, exit_code: int) -> None:
        super().__init__(message)
        self.exit_code = int(exit_code)


def job_for_files(arguments: argparse.Namespace, source: Path | IO[bytes], target: Path | str) -> Job:
    """Return a job of our own, with the options from `parse_arguments`."""
    files = {"input_file": source, "output_file": target, "docrestore": True}
    try:
        options = cli.namespace_to_options(argparse.Namespace(**vars(arguments) | files))
        return Job(options, settings_from(options.extra_attrs, os.environ) or Settings())
    except (ValueError, BadArgsError) as error:
        problem = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
        raise JobError(str(problem), ExitCode.bad_args) from None


def run(job: Job) -> None:
    stderr = sys.stderr
    try:
        exit_code = ocrmypdf.ocr(job.options)
    except ExitCodeException as error:
        message = " ".join(str(error).split()) or type(error).__doc__ or type(error).__name__
        raise JobError(message.splitlines()[0], error.exit_code) from error
    finally:
        sys.stderr = stderr  # pikepdf 10.21 leaves its own in place
    if exit_code != ExitCode.ok:
        raise JobError(f"OCRmyPDF ended with {ExitCode(exit_code).name}", exit_code)


def configure_logging(job: Job) -> None:
    job.options.progress_bar &= sys.stderr.isatty() and not job.options.quiet
    verbosity = ocrmypdf.Verbosity(-1 if job.options.quiet else job.options.verbose)
    ocrmypdf.configure_logging(verbosity, manage_root_logger=True)


@contextmanager
def quietly() -> Iterator[None]:
    """Silence a job whose record and outcome say all that its log would."""
    logger = logging.getLogger("ocrmypdf")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)
