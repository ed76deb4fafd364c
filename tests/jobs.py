"""Running OCRmyPDF, and looking into what it wrote."""

import json
import subprocess
import sys

import ocrmypdf
import pikepdf

from ocrmypdf_docrestore.pdf.content import content_of


def run(source, name="out.pdf", **options):
    """With the plugin, unless `docrestore=False`. Beside the output lies its record."""
    target, stderr = source.with_name(name), sys.stderr
    defaults = {"docrestore": True, "docrestore_report": target.with_suffix(".json"), "progress_bar": False}
    try:
        assert ocrmypdf.ocr(source, target, **defaults | {"output_type": "pdf"} | options) == 0
    finally:
        sys.stderr = stderr
    return target


def without_ocr(source, name="out.pdf", **options):
    return run(source, name, ocr_engine="none", **options)


def command(*arguments, **how):
    return subprocess.run(
        [sys.executable, "-m", *map(str, arguments)], capture_output=True, check=False, **how
    )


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


def text(path):
    return subprocess.check_output(["pdftotext", path, "-"], text=True)
