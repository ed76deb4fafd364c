"""Every use of OCRmyPDF's internals, and every difference between its versions."""

import argparse
import logging
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import IO, Any

import ocrmypdf
import pikepdf
from ocrmypdf import Executor, OcrOptions, PdfContext, _pipeline, cli
from ocrmypdf._progressbar import ProgressBar, RichProgressBar
from ocrmypdf.builtin_plugins import concurrency, optimize
from ocrmypdf.exceptions import BadArgsError, ExitCode, ExitCodeException
from ocrmypdf.helpers import available_cpu_count
from ocrmypdf.pdfinfo import PdfInfo
from pydantic import ValidationError

from ocrmypdf_docrestore.options import OptionError, Settings, settings_from

log = logging.getLogger("ocrmypdf.docrestore")
"""Under the host's logger, so that its verbosity and its handlers apply."""

DEFAULT_TIMEOUT = 180.0
"""Seconds. The host takes 0 to mean that it should not OCR; the guard must read all the same."""
_INCIDENTAL = {
    "input_file",
    "output_file",
    "sidecar",
    "jobs",
    "use_threads",
    "progress_bar",
    "quiet",
    "verbose",
    "keep_temporary_files",
}
_TESSERACT_TUNING = (
    "tesseract_config",
    "tesseract_pagesegmode",
    "tesseract_oem",
    "tesseract_thresholding",
    "user_words",
    "user_patterns",
)


class JobError(Exception):
    def __init__(self, message: str, exit_code: int) -> None:
        super().__init__(message)
        self.exit_code = int(exit_code)


@cache
def _parser() -> argparse.ArgumentParser:
    parser = cli.get_parser()
    ocrmypdf.api.setup_plugin_infrastructure().add_options(parser=parser)
    parser.prog, parser.usage = "docrestore", argparse.SUPPRESS
    return parser


def parse_arguments(arguments: list[str]) -> tuple[list[str], argparse.Namespace]:
    """Split a command line into any number of file names, in order, and OCRmyPDF's options."""
    parsed, names = _parser().parse_known_args(["-", "-", *arguments])
    if unknown := [name for name in takewhile("--".__ne__, names) if name.startswith("-")]:
        _parser().error(f"unknown option {unknown[0]}; see ocrmypdf --help")
    return [name for name in names if name != "--"], parsed


def configure_logging(job: "Job") -> None:
    job.options.progress_bar &= sys.stderr.isatty() and not job.options.quiet
    verbosity = ocrmypdf.Verbosity(-1 if job.options.quiet else job.options.verbose)
    ocrmypdf.configure_logging(verbosity, manage_root_logger=True)


@contextmanager
def quietly() -> Iterator[None]:
    """For jobs whose record and outcome say all that their log would."""
    logger = logging.getLogger("ocrmypdf")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


def pdfium_lock() -> threading.Lock:
    """PDFium is not thread-safe, and other jobs in this process may be rasterising."""
    from ocrmypdf.builtin_plugins.pypdfium import _pdfium_lock

    return _pdfium_lock


@dataclass(frozen=True)
class Job:
    """One run of OCRmyPDF that asked for the plugin."""

    options: OcrOptions
    settings: Settings

    @classmethod
    def of(cls, options: OcrOptions) -> "Job | None":
        try:
            settings = settings_from(options.extra_attrs, os.environ)
        except OptionError as error:
            raise BadArgsError(str(error)) from None
        return cls(options, settings) if settings else None

    @classmethod
    def for_files(cls, arguments: argparse.Namespace, source: Path | IO[bytes], target: Path | str) -> "Job":
        """A job of our own, with the options from `parse_arguments`."""
        files = {"input_file": source, "output_file": target, "docrestore": True}
        try:
            options = cli.namespace_to_options(argparse.Namespace(**vars(arguments) | files))
            return cls(options, settings_from(options.extra_attrs, os.environ) or Settings())
        except (ValueError, BadArgsError) as error:
            problem = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
            raise JobError(str(problem), ExitCode.bad_args) from None

    def run(self) -> None:
        stderr = sys.stderr
        try:
            exit_code = ocrmypdf.ocr(self.options)
        except ExitCodeException as error:
            message = " ".join(str(error).split()) or type(error).__doc__ or type(error).__name__
            raise JobError(message.splitlines()[0], error.exit_code) from error
        finally:
            sys.stderr = stderr  # pikepdf 10.21 leaves its own in place
        if exit_code != ExitCode.ok:
            raise JobError(f"OCRmyPDF ended with {ExitCode(exit_code).name}", exit_code)

    def description(self) -> dict[str, str]:
        """The options that bear on the result. Ask before the job starts, since the host rewrites some."""
        own = self.settings.model_dump(exclude={"report"}, exclude_none=True)
        given = self.options.model_dump(exclude=_INCIDENTAL, exclude_defaults=True, mode="json")
        defaults = vars(_parser().parse_args(["-", "-"]))
        hosts = {name: value for name, value in given.items() if value != defaults.get(name)}
        described = {f"docrestore_{name}": value for name, value in own.items()} | hosts
        described["languages"] = "+".join(self.languages)
        return {name: str(value) for name, value in described.items()}

    @property
    def notes(self) -> dict[str, Any]:
        """What one hook leaves for a later one. It travels to worker processes as JSON."""
        return self.options.extra_attrs.setdefault("_docrestore_notes", {})

    @property
    def workers(self) -> int:
        return self.options.jobs or available_cpu_count()

    @property
    def languages(self) -> tuple[str, ...]:
        return tuple(self.options.languages)

    @property
    def timeout(self) -> float:
        return self.options.tesseract_timeout or DEFAULT_TIMEOUT

    @property
    def redoes_ocr(self) -> bool:
        return self.options.redo_ocr or self.options.force_ocr

    @property
    def only_strips_text(self) -> bool:
        return self.options.mode.value == "strip"

    @property
    def rasters_are_only_read(self) -> bool:
        """Whether a page's raster is for OCR alone, and the user has not chosen who makes it."""
        return self.options.lossless_reconstruction and self.options.rasterizer == "auto"

    @property
    def output_name(self) -> str:
        target = self.options.output_file
        return Path(target).name if isinstance(target, str | Path) and target != "-" else "stream"

    def selects(self, page: int) -> bool:
        """Whether --pages includes this one, counted from 0."""
        return not isinstance(self.options.pages, set) or page in self.options.pages

    def progress(self, description: str, total: int, unit: str) -> ProgressBar:
        """The host's bar. Before optimisation no hook is told of another plugin's, so it is the stock one."""
        bar: type[RichProgressBar] = concurrency.get_progressbar_class()
        return bar(
            total=total, desc=description, unit=unit, disable=not (self.options.progress_bar and total)
        )  # type: ignore[call-arg]

    def input(self) -> Path | IO[bytes]:
        source = self.options.input_file
        if source == "-":
            return sys.stdin.buffer
        return Path(os.fsdecode(source)) if isinstance(source, str | bytes | os.PathLike) else source  # type: ignore[return-value]

    def replace_input(self, stream: IO[bytes], converted: bool) -> None:
        """Have the host read `stream`. If it was `converted` to PDF, --image-dpi has been applied."""
        self.options.input_file = stream  # type: ignore[assignment]
        if converted:
            self.options.image_dpi = None

    def replace_pages(self, pdfinfo: PdfInfo, replacement: Path, sources: Sequence[int]) -> None:
        """Swap the host's private copy of the input. Page n of `replacement` came from page `sources[n]`."""
        if isinstance(self.options.pages, set):
            self.options.pages = {page for page, source in enumerate(sources) if self.selects(source)}
        origin = private_copy(pdfinfo)
        replacement.replace(origin)
        fresh = PdfInfo(origin, detailed_analysis=self.options.redo_ocr, check_pages=self.options.pages)
        pdfinfo.pages[:] = fresh.pages


def private_copy(pdfinfo: PdfInfo) -> Path:
    """The input as the host keeps it in its work folder. Never the user's own file."""
    origin = Path(pdfinfo.filename)
    if origin.is_symlink() or origin.name != "origin.pdf":
        raise RuntimeError(f"{origin} is not in OCRmyPDF's work folder")
    return origin


@dataclass(frozen=True)
class Optimizer:
    """The host at its last step."""

    context: PdfContext
    executor: Executor
    linearize: bool

    @property
    def work_folder(self) -> Path:
        return self.context.work_folder

    def run(self, source: Path, target: Path) -> Path:
        """The stock optimiser. It leaves alone JBIG2, and any image that has a /Decode array."""
        return optimize.optimize_pdf(source, target, self.context, self.executor, self.linearize)[0]

    def save_and_run(self, pdf: pikepdf.Pdf, target: Path) -> Path:
        options, saved = self.context.options, target.with_suffix(".docrestore.pdf")
        if options.optimize == 0:  # then it only makes a link, so this save is the last
            kind = options.extra_attrs.get("_actual_output_type", options.output_type)
            settings: dict[str, Any] = _pipeline.get_pdf_save_settings(kind) | {"linearize": self.linearize}
            pdf.save(saved, **settings)
        else:
            pdf.save(saved, object_stream_mode=pikepdf.ObjectStreamMode.disable)
        return self.run(saved, target)

    def text_layers(self, pdf: pikepdf.Pdf) -> Iterator[pikepdf.Stream]:
        """The forms that hold the text which this job recognised."""
        for number, page in enumerate(pdf.pages, 1):
            if (self.work_folder / f"{number:06d}_ocr_hocr.hocr").exists():
                forms = page.obj.get("/Resources", pikepdf.Dictionary()).get("/XObject", pikepdf.Dictionary())
                yield from (form for name, form in forms.items() if name.startswith("/OCR-"))  # type: ignore[misc]

    def reading(self, page: int) -> tuple[Path, Path] | None:
        """The image that the host gave Tesseract for this page and its hOCR, if read as the guard reads."""
        options = self.context.options
        image, hocr = (self.work_folder / f"{page + 1:06d}_{name}" for name in ("ocr.png", "ocr_hocr.hocr"))
        engine = type(self.context.plugin_manager.get_ocr_engine(options=options)).__name__
        tuned = any(getattr(options, name) not in (None, [], 0) for name in _TESSERACT_TUNING)
        return (image, hocr) if engine == "TesseractOcrEngine" and not tuned and hocr.exists() else None
