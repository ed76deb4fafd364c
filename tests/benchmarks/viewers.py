"""What other viewers make of our files.

python -m tests.benchmarks.viewers pixels FILE.pdf ... [--pdfjs FOLDER ...] [--pdfbox CLASS_PATH]
python -m tests.benchmarks.viewers looks FILE.pdf ... [--inputs FOLDER] [--pages N] [--keep FOLDER] [the same]

pixels: whether each decodes every JBIG2 image as PDFium does.
looks: how far each one's drawing of a page is from PDFium's drawing of the file of that name in --inputs, or
of the page itself where there is none or the page was flattened.
"""

import argparse
import hashlib
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np
import pikepdf
from PIL import Image

from ocrmypdf_docrestore.pdf import pdfium
from ocrmypdf_docrestore.pdf.reading import filters

HERE = Path(__file__).parent
DPI, SQUARE = 75, 16
"""Pages are compared by the mean colours of squares of 5 mm."""


def commands(pdf, out, arguments, dpi):
    """Each writes a picture for each page. Without `dpi`, that is the page's one image."""
    drawn, resolution, kind = ([str(dpi)], str(dpi), "ppm") if dpi else ([], "72", "pbm")
    yield (
        "Poppler",
        ["pdftoppm", "-cropbox", "-r", resolution, pdf, out / "p"] if dpi else ["pdfimages", pdf, out / "p"],
    )
    yield "MuPDF", ["mutool", "draw", "-r", resolution, "-o", out / f"%04d.{kind}", pdf]
    # Ghostscript does not smooth what it shrinks, so it draws larger.
    large = [f"-r{3 * dpi}", "-dUseCropBox"] if dpi else ["-r72"]
    yield "Ghostscript", ["gs", f"-sDEVICE={kind}raw", *large, "-o", out / "%04d", pdf]
    for library in arguments.pdfjs:
        yield library.name, ["node", HERE / "pdfjs.mjs", library.resolve(), pdf, out, *drawn]
    if arguments.pdfbox:
        yield "PDFBox", ["java", "-cp", arguments.pdfbox, HERE / "PdfBox.java", pdf, out, *drawn]


def pictures(pdf, arguments, dpi=None):
    with tempfile.TemporaryDirectory() as folder:
        for viewer, command in commands(pdf, Path(folder), arguments, dpi):
            subprocess.run(command, check=True, capture_output=True)
            files = sorted(Path(folder).iterdir())
            yield viewer, map(Image.open, files)
            for file in files:
                file.unlink()


def jbig2_pages(sources, target):
    """A page for each JBIG2 image, with as many points as it has pixels, so drawing it is decoding it."""
    names = []
    with pikepdf.new() as pdf, ExitStack() as stack:
        for source in sources:
            for item in stack.enter_context(pikepdf.open(source)).objects:
                if isinstance(item, pikepdf.Stream) and "/JBIG2Decode" in filters(item):
                    image, page = pdf.copy_foreign(item), pdf.add_blank_page()
                    for key in {"/ImageMask", "/Decode", "/Mask", "/SMask"} & set(image.keys()):
                        del image[key]
                    image.ColorSpace, image.BitsPerComponent = pikepdf.Name.DeviceGray, 1
                    page.MediaBox = [0, 0, image.Width, image.Height]
                    page.Resources = pikepdf.Dictionary(XObject=pikepdf.Dictionary(Image=image))
                    page.Contents = pdf.make_stream(
                        f"{image.Width} 0 0 {image.Height} 0 0 cm /Image Do".encode()
                    )
                    names.append(source.stem)
        pdf.save(target)
    return names


def pixels(arguments, pdf):
    def digest(black):
        return black.shape, hashlib.sha256(np.packbits(black)).digest()

    names, failed = jbig2_pages(arguments.files, pdf), False
    wanted = list(map(digest, pdfium.black_pixels(pdf.read_bytes())))
    for viewer, found in pictures(pdf, arguments):
        pairs = zip(names, wanted, found, strict=True)
        wrong = [name for name, want, image in pairs if want != digest(np.asarray(image.convert("L")) < 128)]
        print(f"{viewer}: {len(names) - len(wrong)} of {len(names)} images the same", *wrong, flush=True)
        failed |= bool(wrong)
    return failed


def references(source, arguments, count):
    original = arguments.inputs / source.name if arguments.inputs else source
    with pikepdf.open(source) as pdf:
        flattened = (
            "; " in (summary := str(pdf.docinfo.get("/DocRestore", ""))) and " 0 flattened" not in summary
        )
    return [
        pdfium.render(source if flattened or not original.exists() else original, n, DPI)
        for n in range(count)
    ]


def distance(wanted, found):
    """In levels of 255, in the worst square."""
    size = [max(side // SQUARE, 1) for side in wanted.shape[1::-1]]
    means = (cv2.resize(one, size, interpolation=cv2.INTER_AREA) for one in (wanted, found))
    return int(cv2.absdiff(*means).max())


def looks(arguments, joined):
    names, wanted = [], []
    with pikepdf.new() as pdf, ExitStack() as stack:
        for source in arguments.files:
            pages = stack.enter_context(pikepdf.open(source)).pages[: arguments.pages]
            pdf.pages.extend(pages)
            names += [f"{source.stem}-{number}" for number in range(1, len(pages) + 1)]
            wanted += references(source, arguments, len(pages))
        pdf.save(joined)

    def report(viewer, found):
        rows = []
        for name, want, image in zip(names, wanted, found, strict=True):
            image = np.asarray(image.convert("RGB").resize(want.shape[1::-1], Image.Resampling.BOX))
            rows = sorted([*rows, (distance(want, image), name, want, image)], key=lambda row: -row[0])
            rows[6:] = [row[:2] for row in rows[6:]]
        worst = (f"{name} {levels}" for levels, name, *_ in rows[:6])
        print(f"{viewer}: {len(rows)} pages, median {rows[len(rows) // 2][0]}; worst:", *worst, flush=True)
        for _, name, *pair in rows[: 6 if arguments.keep else 0]:
            Image.fromarray(np.hstack(pair)).save(arguments.keep / f"{viewer} {name}.jpg")

    report("PDFium", (Image.fromarray(pdfium.render(joined, number, DPI)) for number in range(len(names))))
    for viewer, found in pictures(joined, arguments, DPI):
        report(viewer, found)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["pixels", "looks"])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--inputs", type=Path, help="such as the outputs of OCRmyPDF without the plugin")
    parser.add_argument("--pages", type=int, help="only the first so many of each")
    parser.add_argument("--keep", type=Path, help="a folder for pictures of the worst pages")
    parser.add_argument("--pdfjs", nargs="+", type=Path, default=[], help="folders of the package pdfjs-dist")
    parser.add_argument("--pdfbox", help="a class path with PDFBox 2 and its JBIG2 plugin")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        return globals()[arguments.what](arguments, Path(folder, "pages.pdf"))


if __name__ == "__main__":
    sys.exit(main())
