"""Every use of OCRmyPDF's internals, and every difference between its versions."""

from ocrmypdf_docrestore.host.arguments import parse_arguments
from ocrmypdf_docrestore.host.job import Job, log, pdfium_lock, private_copy
from ocrmypdf_docrestore.host.optimizer import Optimizer, convert_without_loss
from ocrmypdf_docrestore.host.running import JobError, configure_logging, job_for_files, quietly, run

__all__ = [
    "Job",
    "JobError",
    "Optimizer",
    "configure_logging",
    "convert_without_loss",
    "job_for_files",
    "log",
    "parse_arguments",
    "pdfium_lock",
    "private_copy",
    "quietly",
    "run",
]
