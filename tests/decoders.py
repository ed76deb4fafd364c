"""Other people's decoders and viewers, as judges of what we write."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pypdfium2
from PIL import Image


def jbig2dec(page, shared=b""):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "globals").write_bytes(shared)
        (folder / "page").write_bytes(page)
        streams = ["globals", "page"] if shared else ["page"]
        subprocess.run(["jbig2dec", "-q", "-e", "-t", "pbm", "-o", "out", *streams], cwd=folder, check=True)
        return (~np.asarray(Image.open(folder / "out"))).astype(np.uint8)


def _read_folder(folder, pattern):
    return [np.asarray(Image.open(file).convert("L")) for file in sorted(Path(folder).glob(pattern))]


def poppler(pdf):
    """Each image of a PDF: 1 where it is black."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["pdfimages", pdf, f"{folder}/image"], check=True)
        return [(grey < 128).astype(np.uint8) for grey in _read_folder(folder, "*")]


def rendered(pdf, viewer="pdfium", dpi=300):
    """Each page of a PDF, in grey, as that viewer draws it."""
    if viewer == "pdfium":
        with pypdfium2.PdfDocument(pdf) as document:
            return [np.array(page.render(dpi / 72).to_pil().convert("L")) for page in document]
    with tempfile.TemporaryDirectory() as folder:
        pages = f"{folder}/%04d.pgm"
        command = {
            "poppler": ["pdftoppm", "-gray", "-r", str(dpi), pdf, f"{folder}/page"],
            "mupdf": ["mutool", "draw", "-q", "-r", str(dpi), "-o", pages, pdf],
            "ghostscript": ["gs", "-q", "-sDEVICE=pgmraw", f"-r{dpi}", "-o", pages, pdf],
        }[viewer]
        subprocess.run(command, check=True, capture_output=True)
        return _read_folder(folder, "*.pgm")
