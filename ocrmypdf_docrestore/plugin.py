"""The hooks that OCRmyPDF calls. It loads this module on every run, so the rest is imported late."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ocrmypdf import hookimpl

if TYPE_CHECKING:
    from argparse import ArgumentParser
    from collections.abc import Sequence
    from pathlib import Path

    from ocrmypdf import Executor, OcrOptions, PdfContext
    from ocrmypdf.helpers import Resolution
    from ocrmypdf.pdfinfo import PdfInfo


@hookimpl
def add_options(parser: ArgumentParser) -> None:
    from ocrmypdf_docrestore.options import add_arguments

    add_arguments(parser)


@hookimpl
def check_options(options: OcrOptions) -> None:
    from ocrmypdf_docrestore.host import Job

    if job := Job.of(options):
        from ocrmypdf_docrestore.pipeline.intake import admit

        admit(job)


@hookimpl
def validate(pdfinfo: PdfInfo, options: OcrOptions) -> None:
    from ocrmypdf_docrestore.host import Job, private_copy

    if job := Job.of(options):
        from ocrmypdf_docrestore.pipeline import steps, warmup
        from ocrmypdf_docrestore.pipeline.flattening import flatten_pages
        from ocrmypdf_docrestore.pipeline.intake import take_request

        warmup.wait()  # for another job's, since the gate imports numba too
        flatten_pages(job, take_request(job, private_copy(pdfinfo)), pdfinfo, steps.chosen())
        has_images = any(page and page.images for page in pdfinfo.pages)
        if job.settings.uses_symbols and has_images and options.use_threads:  # no fork while it loads
            warmup.start()


@hookimpl(tryfirst=True)
def rasterize_pdf_page(
    input_file: Path,
    output_file: Path,
    raster_device: str,
    raster_dpi: Resolution,
    pageno: int,
    rotation: int | None,
    options: OcrOptions | None,
) -> Path | None:
    from ocrmypdf_docrestore.host import Job

    if options and raster_device.startswith("png") and (job := Job.of(options)):
        from ocrmypdf_docrestore.pipeline.raster import rasterize

        return rasterize(job, input_file, pageno - 1, raster_dpi.x, rotation or 0, output_file)
    return None


@hookimpl(tryfirst=True)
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
    from ocrmypdf_docrestore.host import Job, convert_without_loss

    if job := Job.of(context.options):
        from ocrmypdf_docrestore.pipeline.state import State

        state = State.load(context.work_folder)
        if job.settings.keeps_pixels or (state and state.has_flat_pages):  # which have passed the gate
            return convert_without_loss(**arguments)
    return None


@hookimpl(tryfirst=True)
def optimize_pdf(
    input_pdf: Path, output_pdf: Path, context: PdfContext, executor: Executor, linearize: bool
) -> tuple[Path, Sequence[str]] | None:
    from ocrmypdf_docrestore.host import Job, Optimizer

    if job := Job.of(context.options):
        from ocrmypdf_docrestore.pipeline import steps, warmup
        from ocrmypdf_docrestore.pipeline.state import State

        job.restore_options()
        if state := State.load(context.work_folder):
            warmup.wait()
            from ocrmypdf_docrestore.pipeline.compress import compress

            optimizer = Optimizer(context, executor, linearize, job.settings.keeps_pixels)
            return compress(job, state, optimizer, steps.chosen(), input_pdf, output_pdf), []
    return None
