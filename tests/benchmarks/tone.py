"""Measure layered pages: python -m tests.benchmarks.tone SHARED OUT [sizes ink speed ...]

SHARED is the folder that holds corpus/. Results are written to OUT and reused from there.
"""

import argparse
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import geometric_mean, mean, median

import cv2
import img2pdf
import numpy as np
import pikepdf
from PIL import Image

from ocrmypdf_docrestore.guard import Reader, Reading, Word
from ocrmypdf_docrestore.layers import Scan, Separation
from ocrmypdf_docrestore.layers.render import coverage_of
from tests.benchmarks.common import peers
from tests.layers.lookalikes import Sheet
from tests.layers.pages import LINES, Page, ScriptedReader, layered

# (font, points, dpi, JPEG quality)
GENERATED = [
    ("LiberationSans-Regular", 7, 200, None),
    ("LiberationSerif-Regular", 7, 200, 50),
    ("LiberationSerif-Regular", 9, 200, 50),
    ("LiberationSerif-Regular", 9, 150, 60),
    ("LiberationSerif-Regular", 12, 150, 60),
    ("LiberationMono-Regular", 8, 200, 75),
    ("DejaVuSans", 6, 300, 30),
    ("LiberationSerif-Regular", 10, 300, 75),
]


def restored(source: Path, result: Path, *flags: str) -> Path:
    if not result.exists():
        result.parent.mkdir(parents=True, exist_ok=True)
        command = [sys.executable, "-m", "ocrmypdf", "-q", "-j1", "--docrestore", *flags, source, result]
        subprocess.run(command, check=True)
    return result


def poppler(pdf: Path, dpi: int, page: int = 1) -> np.ndarray:
    return _decoded(["pdftoppm", "-r", str(dpi), "-f", str(page), "-l", str(page), pdf])


def _decoded(command: list) -> np.ndarray:
    data = subprocess.run(command, capture_output=True, check=True).stdout
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)


def sizes(shared: Path, out: Path) -> None:
    """Whole files with a text layer, against archive-pdf-tools."""
    for folder in (shared / "corpus/office", shared / "corpus/tone"):
        ratios = []
        for row in peers(folder.name).values():
            has_text = subprocess.check_output(["pdftotext", folder / row["file"], "-"]).strip()
            flags = ["--redo-ocr"] * bool(has_text) + ["-l", "rus"] * row["file"].startswith("cyrillic")
            size = restored(folder / row["file"], out / row["file"], *flags).stat().st_size
            ratios.append(int(row["archive_pdf_tools"]) / size)
            print(f"{row['file']:36} {size:8} bytes  {ratios[-1]:.2f}x", flush=True)
        print(f"{folder.name}, geometric mean: {geometric_mean(ratios):.2f}x")


def _sauvola(grey: np.ndarray, window: int, k: float) -> np.ndarray:
    values = grey.astype(np.float32)
    average = cv2.blur(values, (window, window))
    deviation = np.sqrt(np.maximum(cv2.blur(values**2, (window, window)) - average**2, 0))
    return values < average * (1 + k * (deviation / 128 - 1))


def ink(shared: Path, out: Path) -> None:
    """The stencil's mean F-measure on DIBCO, beside Otsu's and Sauvola's at several settings."""
    scores: dict[str, list[float]] = {}
    for path in sorted((shared / "corpus/dibco").glob("*.png")):
        scan = Scan.of(np.array(Image.open(path).convert("RGB")), 300)
        truth = np.array(Image.open(path.with_name(f"{path.stem}-gt.tif")).convert("L")) < 128
        masks = {
            "ours": coverage_of(Separation.of(scan).ink.ink, scan.shape, 1) > 127,
            "Otsu": cv2.threshold(scan.grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1] > 0,
        } | {f"Sauvola {w}, {k}": _sauvola(scan.grey, w, k) for w in (25, 51, 101) for k in (0.2, 0.3, 0.4)}
        for name, mask in masks.items():
            scores.setdefault(name, []).append(200 * (mask & truth).sum() / (mask.sum() + truth.sum()))
    for name, values in scores.items():
        print(f"{name:18} {mean(values):.1f}  ", *(f"{value:.0f}" for value in values))


def speed(shared: Path, out: Path) -> None:
    """Seconds of one core to layer a 300 dpi page and mend one changed word, Tesseract's own time aside."""
    cv2.setNumThreads(1)
    folder, seconds = shared / "corpus/tone", []
    images = [
        Image.open(path) for name in ("magazine*", "notes*", "book-1784*") for path in folder.glob(name)
    ]
    for name in ("chinese*", "cyrillic*", "journal*"):
        with pikepdf.open(next(folder.glob(name))) as pdf:
            for page in pdf.pages:
                largest = max(page.get_images().values(), key=lambda image: image.Width)
                images.append(pikepdf.PdfImage(largest).as_pil_image())
    for image in images:
        pixels = np.array(image)
        reader = ScriptedReader(Reading((Word("word", (700, 700, 850, 745), 95),)), "ward", "word")
        start = time.process_time()
        layered(pixels, reader=reader)
        seconds.append(time.process_time() - start)
    print(f"{len(seconds)} pages: median {median(seconds):.2f} s, slowest {max(seconds):.2f} s")


def _through_ocrmypdf(pixels: np.ndarray, dpi: int, stem: Path) -> tuple[Path, Path]:
    source = stem.with_suffix(".in.pdf")
    layout = img2pdf.get_fixed_dpi_layout_fun((dpi, dpi))
    source.write_bytes(img2pdf.convert(cv2.imencode(".png", pixels)[1].tobytes(), layout_fun=layout))
    return source, restored(source, stem.with_suffix(".pdf"), "--docrestore-dewarp", "off")


def _is_traced(pdf: Path) -> bool:
    return b"jbig2" in subprocess.check_output(["pdfimages", "-list", pdf])


def words(shared: Path, out: Path) -> None:
    """Words of a known text that Tesseract misses in Poppler's rendering of the source and of the result."""
    rng, totals = np.random.default_rng(0), np.zeros(3, int)
    for index, (font, pt, dpi, quality) in enumerate(GENERATED):
        lines = [" ".join(rng.choice(" ".join(LINES).split(), 10)) for _ in range(20)]
        page = Page(6.4, max(4.4, 0.42 * pt), dpi, paper=(240, 240, 240)).text(lines, pt=pt, font=font)
        pair = _through_ocrmypdf(page.scan(quality=quality, grey=True), dpi, out / f"words-{index}")
        truth = Counter(" ".join(lines).split())
        readings = (Reader().read(poppler(pdf, 300)[..., 0], 300) for pdf in pair)
        missed = [(truth - Counter(word.text for word in reading.words)).total() for reading in readings]
        totals += (truth.total(), *missed)
        print(font, pt, dpi, quality, "missed", *missed, "traced" if _is_traced(pair[1]) else "kept")
    print("of {} words, {} missed in the sources and {} in the results".format(*totals))


def lookalikes(shared: Path, out: Path) -> None:
    """Substitutions on grey and JPEG-compressed sheets, glyph restoration included."""
    for index, settings in enumerate(GENERATED):
        sheet = Sheet(*settings, rows=24, columns=40)
        _, result = _through_ocrmypdf(sheet.pixels, sheet.dpi, out / f"lookalikes-{index}")
        shown = poppler(result, 4 * sheet.dpi)[: 4 * sheet.pixels.shape[0], : 4 * sheet.pixels.shape[1], 0]
        swaps, clear = sheet.substitutions(
            cv2.resize(shown, sheet.pixels.shape[::-1], interpolation=cv2.INTER_AREA)
        )
        print(*settings, f"{len(swaps)} of {clear}", *swaps, "traced" if _is_traced(result) else "kept")


def main() -> None:
    parts = {part.__name__: part for part in (sizes, ink, speed, words, lookalikes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("parts", nargs="*", metavar="part", help=f"of {', '.join(parts)}; default: all")
    args = parser.parse_args()
    if unknown := set(args.parts) - parts.keys():
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    args.out.mkdir(parents=True, exist_ok=True)
    for name in args.parts or parts:
        print(f"\n{name}: {parts[name].__doc__}", flush=True)
        parts[name](args.shared, args.out)


if __name__ == "__main__":
    main()
