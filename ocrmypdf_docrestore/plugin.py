"""The hooks that OCRmyPDF calls. It loads this module on every run, so the rest is imported late."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from ocrmypdf import hookimpl

from ocrmypdf_docrestore import host
from ocrmypdf_docrestore.options import add_arguments

if TYPE_CHECKING:
    from argparse import ArgumentParser
    from collections.abc import Callable, Sequence

    from ocrmypdf import Executor, PdfContext
    from ocrmypdf.helpers import Resolution
    from ocrmypdf.pdfinfo import PdfInfo


def _hook_if_supported(function: Callable) -> Callable:
    """A host refuses to start if a hook asks for an argument that it does not have."""
    return hookimpl(tryfirst=True)(function) if host.SUPPORTED else function


@hookimpl
def add_options(parser: ArgumentParser) -> None:
    add_arguments(parser)


@hookimpl
def check_options(options: host.Options) -> None:
    if settings := host.requested(options):
        from ocrmypdf_docrestore.pipeline.intake import admit

        admit(host.Job(options, settings))


@_hook_if_supported
def validate(pdfinfo: PdfInfo, options: host.Options) -> None:
    if job := host.Job.of(options):
        from ocrmypdf_docrestore.pipeline import steps, warmup
        from ocrmypdf_docrestore.pipeline.deskewing import deskew_pages
        from ocrmypdf_docrestore.pipeline.flattening import flatten_pages
        from ocrmypdf_docrestore.pipeline.intake import take_request

        warmup.wait()  # for another job's, since the gate imports numba too
        origin = host.private_copy(pdfinfo)
        flatten_pages(job, take_request(job, origin), pdfinfo, steps.chosen())
        if job.deskews:
            deskew_pages(job, pdfinfo)
        job.note_use_of_rasters(origin.parent)
        has_images = any(page and page.images for page in pdfinfo.pages)
        if job.settings.uses_symbols and has_images and options.use_threads:  # no fork while it loads
            warmup.start()


@_hook_if_supported
def rasterize_pdf_page(
    input_file: Path,
    output_file: Path,
    raster_device: str,
    raster_dpi: Resolution,
    pageno: int,
    rotation: int | None,
) -> Path | None:
    if raster_device.startswith("png") and host.rasters_are_only_read(Path(input_file)):
        from ocrmypdf_docrestore.pipeline.raster import rasterize

        return rasterize(input_file, pageno - 1, raster_dpi.x, rotation or 0, output_file)
    return None


@_hook_if_supported
def generate_pdfa(
    pdf_pages: list[Path],
    pdfmark: Path,
    output_file: Path,
    context: PdfContext,
    pdf_version: str,
    pdfa_part: str,
    progressbar_class: type | None,
    stop_on_soft_error: bool,
) -> Path | None:
    arguments = dict(locals())
    if job := host.Job.of(context.options):
        from ocrmypdf_docrestore.pipeline.archiving import spare_annotations
        from ocrmypdf_docrestore.pipeline.outcome import attempt
        from ocrmypdf_docrestore.pipeline.state import State

        attempt("annotations left as they are", spare_annotations, pdf_pages[0])
        state = State.load(context.work_folder)
        if job.settings.keeps_pixels or (state and state.has_flat_pages):  # which have passed the gate
            return host.convert_without_loss(**arguments)
    return None


@_hook_if_supported
def optimize_pdf(
    input_pdf: Path, output_pdf: Path, context: PdfContext, executor: Executor, linearize: bool
) -> tuple[Path, Sequence[str]] | None:
    if job := host.Job.of(context.options):
        from ocrmypdf_docrestore.pipeline import steps, warmup
        from ocrmypdf_docrestore.pipeline.state import State

        job.restore_options()
        if state := State.load(context.work_folder):
            warmup.wait()
            from ocrmypdf_docrestore.pipeline.compress import compress

            optimizer = host.Optimizer(context, executor, linearize, job.settings.keeps_pixels)
            return compress(job, state, optimizer, steps.chosen(), input_pdf, output_pdf), []
    return None
