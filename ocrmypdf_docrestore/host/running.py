"""Start a run of OCRmyPDF from one of our own commands."""

import argparse
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import ocrmypdf
from ocrmypdf import cli
from ocrmypdf.exceptions import BadArgsError, ExitCode, ExitCodeException
from pydantic import ValidationError

from ocrmypdf_docrestore.host.job import Job
from ocrmypdf_docrestore.host.versions import BEFORE_17, Options, requested
from ocrmypdf_docrestore.options import Settings


class JobError(Exception):
    def __init__(self, message: str, exit_code: int) -> None:
        super().__init__(message)
        self.exit_code = int(exit_code)


def job_for_files(arguments: argparse.Namespace, source: Path | IO[bytes], target: Path | str) -> Job:
    """Return a job of our own, with the options from `parse_arguments`."""
    files = {"input_file": source, "output_file": os.fspath(target), "docrestore": True}
    try:
        given = argparse.Namespace(**vars(arguments) | files)
        options = given if BEFORE_17 else cli.namespace_to_options(given)
        return Job(options, requested(options) or Settings())
    except (ValueError, BadArgsError) as error:
        problem = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
        raise JobError(str(problem), ExitCode.bad_args) from None


def run(job: Job) -> None:
    stderr = sys.stderr
    try:
        exit_code = _run_namespace(job.options) if BEFORE_17 else ocrmypdf.ocr(job.options)
    except ExitCodeException as error:
        message = " ".join(str(error).split()) or type(error).__doc__ or type(error).__name__
        raise JobError(message.splitlines()[0], error.exit_code) from error
    finally:
        sys.stderr = stderr  # pikepdf 10.21 leaves its own in place
    if exit_code != ExitCode.ok:
        raise JobError(f"OCRmyPDF ended with {ExitCode(exit_code).name}", exit_code)


def _run_namespace(options: Options) -> ExitCode:
    """Do what `ocrmypdf.ocr` does before 17, when it takes keywords alone."""
    api: Any = ocrmypdf.api
    with api._api_lock:
        plugins = api.get_plugin_manager(options.plugins)
        try:
            api.check_options(options, plugins)
        except ValueError as error:
            raise BadArgsError(str(error)) from None
        return api.run_pipeline(options=options, plugin_manager=plugins)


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
