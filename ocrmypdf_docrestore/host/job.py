"""A run of OCRmyPDF as the hooks see it."""

import logging
import os
import sys
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from ocrmypdf._progressbar import ProgressBar, RichProgressBar
from ocrmypdf.builtin_plugins import concurrency
from ocrmypdf.helpers import available_cpu_count
from ocrmypdf.pdfinfo import PageInfo, PdfInfo

from ocrmypdf_docrestore.host.arguments import parser
from ocrmypdf_docrestore.host.versions import BEFORE_17, Options, requested
from ocrmypdf_docrestore.options import SWITCH, Settings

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
    "lossless_reconstruction",
}
_ONLY_READ = "docrestore-rasters-are-only-read"
"""A file in the work folder. Before 17, the hook that rasterises is not given the options."""
_overrides: ContextVar[tuple[tuple[Options, str, Any, Any], ...]] = ContextVar("overrides", default=())
"""The options, the name, and the old and the new value of each."""


@dataclass(frozen=True)
class Job:
    """One run of OCRmyPDF that asked for the plugin."""

    options: Options
    settings: Settings

    @classmethod
    def of(cls, options: Options) -> "Job | None":
        settings = requested(options)
        return cls(options, settings) if settings else None

    def description(self) -> dict[str, str]:
        """Return the options that bear on the result. Ask before the job starts: the host rewrites some."""
        own = self.settings.model_dump(exclude={"report"}, exclude_none=True)
        if (
            own["light"] == "auto"
        ):  # records of version 1 may lack it, and a batch compares its options with them
            del own["light"]
        if BEFORE_17:
            given = {
                name: value
                for name, value in vars(self.options).items()
                if name not in _INCIDENTAL and not name.startswith(SWITCH)
            }
        else:
            given = self.options.model_dump(exclude=_INCIDENTAL, exclude_defaults=True, mode="json")
        defaults = vars(parser().parse_args(["-", "-"]))
        hosts = {name: value for name, value in given.items() if value != defaults.get(name)}
        described = {f"docrestore_{name}": value for name, value in own.items()} | hosts
        described["languages"] = "+".join(self.languages)
        return {name: str(value) for name, value in described.items()}

    def override(self, **values: Any) -> None:
        """Change some of the host's options until `restore_options`. The caller may use them again."""
        for name, value in values.items():
            _overrides.set((*_overrides.get(), (self.options, name, getattr(self.options, name), value)))
            setattr(self.options, name, value)

    def restore_options(self) -> None:
        """Undo this thread's overrides, except where the caller has since set another value."""
        for options, name, old, new in reversed(_overrides.get()):
            if getattr(options, name) == new:
                setattr(options, name, old)
        _overrides.set(())

    def stop_deskewing(self) -> None:
        """Keep the host from redrawing every page for --deskew."""
        self.override(deskew=False)
        if BEFORE_17:  # later versions work this out whenever it is needed
            self.override(lossless_reconstruction=not self.redraws_pages)

    def note_use_of_rasters(self, work_folder: Path) -> None:
        """Leave the answer to `rasters_are_only_read` where the host's threads and processes find it."""
        if not self.redraws_pages and (BEFORE_17 or self.options.rasterizer == "auto"):
            (work_folder / _ONLY_READ).touch()

    @property
    def workers(self) -> int:
        return self.options.jobs or available_cpu_count()

    @property
    def languages(self) -> tuple[str, ...]:
        return tuple(self.options.languages or ["eng"])

    @property
    def timeout(self) -> float:
        return self.options.tesseract_timeout or DEFAULT_TIMEOUT

    @property
    def redoes_ocr(self) -> bool:
        return self.options.redo_ocr or self.options.force_ocr

    @property
    def redraws_pages(self) -> bool:
        """Whether the host replaces each page by a raster of it, as for --clean-final and --force-ocr."""
        return bool(self.options.force_ocr or self.options.clean_final or self.options.remove_background)

    @property
    def deskews(self) -> bool:
        return self.options.deskew

    @property
    def only_strips_text(self) -> bool:
        return not BEFORE_17 and self.options.mode.value == "strip"

    @property
    def output_name(self) -> str:
        target = self.options.output_file
        return Path(target).name if isinstance(target, str | Path) and target != "-" else "stream"

    def selects(self, page: int) -> bool:
        """Tell whether --pages includes this one, counted from 0."""
        return not isinstance(self.options.pages, set) or page in self.options.pages

    def reads(self, page: PageInfo) -> bool:
        """Tell whether the host is going to OCR this page, and not pass over it."""
        return self.selects(page.pageno) and (self.redoes_ocr or not page.has_text)

    def progress(self, description: str, total: int, unit: str) -> ProgressBar:
        """Return the host's stock bar, since before optimisation no hook is told of another plugin's."""
        bar: type[RichProgressBar] = concurrency.get_progressbar_class()
        return bar(
            total=total, desc=description, unit=unit, disable=not (self.options.progress_bar and total)
        )  # type: ignore[call-arg]

    def input(self) -> Path | IO[bytes]:
        source = self.options.input_file
        if source == "-":
            return sys.stdin.buffer
        return Path(os.fsdecode(source)) if isinstance(source, str | bytes | os.PathLike) else source

    def replace_pages(self, pdfinfo: PdfInfo, replacement: Path, sources: Sequence[int]) -> None:
        """Swap the host's private copy of the input. Page n of `replacement` came from page `sources[n]`."""
        if isinstance(self.options.pages, set):
            self.override(pages={page for page, source in enumerate(sources) if self.selects(source)})
        origin = private_copy(pdfinfo)
        replacement.replace(origin)
        fresh = PdfInfo(origin, detailed_analysis=self.options.redo_ocr, check_pages=self.options.pages)
        pdfinfo.pages[:] = fresh.pages


def rasters_are_only_read(origin: Path) -> bool:
    """Tell whether the plugin is on, rasters are only for OCR, and the user chose no rasteriser."""
    return origin.with_name(_ONLY_READ).exists()


def private_copy(pdfinfo: PdfInfo) -> Path:
    """Return the host's copy of the input in its work folder, which is never the user's own file."""
    origin = Path(pdfinfo.filename)
    if origin.is_symlink() or origin.name != "origin.pdf":
        raise RuntimeError(f"{origin} is not in OCRmyPDF's work folder")
    return origin
