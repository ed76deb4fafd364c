"""Running OCRmyPDF, and looking into what it wrote."""

import json
import os
import subprocess
import sys

import numpy as np
import ocrmypdf
import pikepdf
import pypdfium2
import pytest

from ocrmypdf_docrestore.host.versions import BEFORE_17
from ocrmypdf_docrestore.pdf.content import content_of
from ocrmypdf_docrestore.pipeline.outcome import UNEXPECTED

NO_OCR = ["--tesseract-timeout", "0"] if BEFORE_17 else ["--ocr-engine", "none"]
needs_sound_ghostscript = pytest.mark.skipif(
    BEFORE_17
    and subprocess.check_output(["gs", "--version"]).startswith(b"10.00")
    and not os.environ.get("CI"),
    reason="OCRmyPDF 16 refuses --skip-text with Ghostscript 10.00",
)


def run(source, name="out.pdf", **options):
    """With the plugin, unless `docrestore=False`. Beside the output lies its record."""
    target, stderr = source.with_name(name), sys.stderr
    defaults = {"docrestore": True, "docrestore_report": target.with_suffix(".json"), "progress_bar": False}
    if options.get("docrestore") is False:  # which OCRmyPDF 16 does not pass on
        del defaults["docrestore_report"]
    try:
        assert ocrmypdf.ocr(source, target, **defaults | {"output_type": "pdf"} | options) == 0
    finally:
        sys.stderr = stderr
    return target


def without_ocr(source, name="out.pdf", **options):
    return run(source, name, **({"tesseract_timeout": 0} if BEFORE_17 else {"ocr_engine": "none"}) | options)


def command(*arguments, **how):
    done = subprocess.run(
        [sys.executable, "-m", *map(str, arguments)], capture_output=True, check=False, **how
    )
    assert UNEXPECTED not in str(done.stderr)
    return done


def record(output):
    return json.loads(output.with_suffix(".json").read_text())


def first_image(output, page=0):
    return record(output)["pages"][page]["images"][0]


def reasons(output):
    pages = record(output)["pages"]
    return " ".join(why for page in pages for part in [page, *page["images"]] for why in part["reasons"])


def streams(path):
    """For each page, the filter and the stored bytes of each image."""
    with pikepdf.open(path) as pdf:
        pages = ([placed.image for placed in content_of(page).images] for page in pdf.pages)
        return [[(str(image.get("/Filter")), image.read_raw_bytes()) for image in page] for page in pages]


def text(path, *options):
    return subprocess.check_output(["pdftotext", *options, path, "-"], text=True)


def character_boxes(path):
    """The text as PDFium extracts it, and the box of each letter and digit."""
    found, boxes = "", []
    with pypdfium2.PdfDocument(path) as pdf:
        for page in (page.get_textpage() for page in pdf):
            own = [chr(pypdfium2.raw.FPDFText_GetUnicode(page, n)) for n in range(page.count_chars())]
            found += "".join(own)
            boxes += [page.get_charbox(n, loose=True) for n, letter in enumerate(own) if letter.isalnum()]
    return found, np.array(boxes)
