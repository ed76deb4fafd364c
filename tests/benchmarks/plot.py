"""Size against substitutions, beside the lossy symbol coders. Draws docs/images/size-and-swaps.png.

python -m tests.benchmarks.plot SHARED RESTORED LOSSLESS [--jbig2 PATH]

RESTORED and LOSSLESS are folders with the print set's outputs. Our restorer runs without its guard.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image

from ocrmypdf_docrestore.glyphs import Page, cut_apart
from ocrmypdf_docrestore.symbols import encode
from tests.benchmarks.bilevel import image_bytes
from tests.benchmarks.common import PRINT_SET, geometric_mean, inks, peers, restored
from tests.decoders import jbig2dec

SHEETS = [
    (font, pt, dpi)
    for font in ("LiberationSans-Regular", "LiberationSerif-Regular", "DejaVuSansMono")
    for pt, dpi in ((7, 200), (10, 200), (7, 300), (10, 300))
]
SEED = 2027


def through_peer(name, pages, dpi, jbig2):
    with tempfile.TemporaryDirectory() as place:
        folder, files = Path(place), [f"{number}.pbm" for number in range(len(pages))]
        how = {"cwd": folder, "check": True, "capture_output": True}
        for file, ink in zip(files, pages, strict=True):
            Image.fromarray(ink == 0).save(folder / file)
        if name == "minidjvu --lossy":
            subprocess.run(["minidjvu", "--lossy", "-d", str(dpi), *files, "out.djvu"], **how)
            subprocess.run(["ddjvu", "-format=tiff", "out.djvu", "out.tif"], **how)
            return list(inks(folder / "out.tif"))
        subprocess.run([jbig2, "-s", "-p", *files], **how)
        shared = (folder / "output.sym").read_bytes()
        return [jbig2dec(page.read_bytes(), shared) for page in sorted(folder.glob("output.0*"))]


def through(name, pages, dpi, jbig2):
    """The pages as they decode after that coder."""
    if not name.startswith("docrestore"):
        return through_peer(name, pages, dpi, jbig2)
    if name == "docrestore":
        coded = encode(*restored(pages, dpi))
    else:
        coded = encode(cut_apart([Page.of(ink, dpi) for ink in pages]))
    return [jbig2dec(page, coded.shared) for page in coded.pages]


def draw(points, clear):
    figure, axes = plt.subplots(figsize=(6.4, 3.6), layout="constrained")
    for name, (ratio, swaps) in points.items():
        print(f"{name}: {ratio:.2f} times smaller; {swaps} swapped in {clear}")
        colour, offset = ("tab:blue", 8) if "docrestore" in name else ("tab:red", -15)
        axes.scatter(ratio, swaps, color=colour, zorder=2)
        axes.annotate(
            f"{name}: {swaps}", (ratio, swaps), (0, offset), textcoords="offset points", ha="center"
        )
    axes.set(xlabel="times smaller than OCRmyPDF's best, on the print set", xlim=(1, 4.2))
    axes.set(ylabel=f"characters swapped, of {clear:,}")
    axes.margins(y=0.15)
    axes.grid(alpha=0.3)
    figure.savefig("docs/images/size-and-swaps.png", dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("shared", "restored", "lossless"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--jbig2", default="jbig2", help="jbig2enc's program")
    arguments = parser.parse_args()
    sys.path.append(str(arguments.shared / "tools"))
    from trap_sheet import Sheet

    table = peers(arguments.shared)
    sizes = {
        "docrestore": [image_bytes(arguments.restored / f"{name}.pdf") for name in PRINT_SET],
        "docrestore, lossless": [image_bytes(arguments.lossless / f"{name}.pdf") for name in PRINT_SET],
        "jbig2 -s": [int(table[name]["jbig2enc_lossy"]) for name in PRINT_SET],
        "minidjvu --lossy": [int(table[name]["minidjvu_lossy"]) for name in PRINT_SET],
    }
    swaps, clear = dict.fromkeys(sizes, 0), 0
    for sheet in (Sheet(*kind, SEED) for kind in SHEETS):
        pages = [page.view(np.uint8) for page in sheet.to_pages(sheet.scan()[1])]
        for name in sizes:
            found, count = sheet.substitutions(through(name, pages, sheet.dpi, arguments.jbig2))
            swaps[name] += len(found)
        clear += count
    generic = np.array([int(table[name]["jbig2enc_generic"]) for name in PRINT_SET])
    draw({name: (geometric_mean(generic / own), swaps[name]) for name, own in sizes.items()}, clear)


if __name__ == "__main__":
    main()
