"""Whether every viewer decodes the same pixels from PDFs of full-page one-bit images.

python -m tests.benchmarks.viewers FILE.pdf ... [--pages N] [--pdfjs FOLDER ...] [--pdfbox JAR]
"""

import argparse
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pikepdf
import pypdfium2
from PIL import Image

from tests.decoders import poppler

HERE = Path(__file__).parent


def last_pages(source, count, target):
    """Each page gets as many points as its image has pixels, so that drawing it is decoding it."""
    with pikepdf.open(source) as pdf:
        del pdf.pages[: max(len(pdf.pages) - count, 0)]
        for page in pdf.pages:
            [(name, image)] = page.images.items()
            page.MediaBox = page.CropBox = [0, 0, image.Width, image.Height]
            page.Resources = pikepdf.Dictionary(XObject=pikepdf.Dictionary({name: image}))
            page.Contents = pdf.make_stream(f"{image.Width} 0 0 {image.Height} 0 0 cm {name} Do".encode())
        pdf.save(target)
    return target


def written_by(command, out):
    out.mkdir()
    subprocess.run(command, check=True, capture_output=True)
    return [np.asarray(Image.open(file).convert("L")) < 128 for file in sorted(out.iterdir())]


def decodings(pdf, arguments, folder):
    with closing(pypdfium2.PdfDocument(pdf)) as document:
        yield "PDFium", [np.asarray(page.render(1, grayscale=True).to_pil()) < 128 for page in document]
    yield "MuPDF", written_by(["mutool", "draw", "-r", "72", "-o", folder / "m/%04d.pgm", pdf], folder / "m")
    yield (
        "Ghostscript",
        written_by(["gs", "-sDEVICE=pbmraw", "-r72", "-o", folder / "g/%04d.pbm", pdf], folder / "g"),
    )
    for library in arguments.pdfjs:
        out = folder / library.name
        yield library.name, written_by(["node", HERE / "pdfjs_images.mjs", library.resolve(), pdf, out], out)
    if arguments.pdfbox:
        out = folder / "p"
        yield (
            "PDFBox",
            written_by(["java", "-cp", arguments.pdfbox, HERE / "PdfBoxImages.java", pdf, out], out),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--pages", type=int, default=sys.maxsize, help="only the last so many of each")
    parser.add_argument("--pdfjs", nargs="+", type=Path, default=[], help="folders of the package pdfjs-dist")
    parser.add_argument("--pdfbox", help="a class path with PDFBox 2 and its JBIG2 plugin")
    arguments, failed = parser.parse_args(), False
    for source in arguments.files:
        with tempfile.TemporaryDirectory() as folder:
            pdf = last_pages(source, arguments.pages, Path(folder, "pages.pdf"))
            wanted = poppler(pdf)
            same = {
                name: len(found) == len(wanted) and all(map(np.array_equal, found, wanted))
                for name, found in decodings(pdf, arguments, Path(folder))
            }
        failed |= not all(same.values())
        print(f"{source.stem}: {len(wanted)} pages the same as in Poppler:", same, flush=True)
    return failed


if __name__ == "__main__":
    sys.exit(main())
