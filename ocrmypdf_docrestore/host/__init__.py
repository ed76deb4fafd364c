"""Every use of OCRmyPDF's internals, and every difference between its versions."""

from ocrmypdf_docrestore.host.versions import REFUSAL, SUPPORTED, Options, requested

if SUPPORTED:  # another version may lack what these import, and must still run without the plugin
    from ocrmypdf_docrestore.host.arguments import parse_arguments
    from ocrmypdf_docrestore.host.job import Job, log, private_copy, rasters_are_only_read
    from ocrmypdf_docrestore.host.optimizer import Optimizer, convert_without_loss
    from ocrmypdf_docrestore.host.programs import pdfium_lock, tesseract_program
    from ocrmypdf_docrestore.host.running import JobError, configure_logging, job_for_files, quietly, run

__all__ = [
    "REFUSAL",
    "SUPPORTED",
    "Job",
    "JobError",
    "Optimizer",
    "Options",
    "configure_logging",
    "convert_without_loss",
    "job_for_files",
    "log",
    "parse_arguments",
    "pdfium_lock",
    "private_copy",
    "quietly",
    "rasters_are_only_read",
    "requested",
    "run",
    "tesseract_program",
]
