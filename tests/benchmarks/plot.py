"""Size against substitutions, beside the lossy symbol coders. Draws docs/images/size-and-swaps.png.

python -m tests.benchmarks.plot SHARED [--jbig2 PATH]

Our restorer runs with one threshold for every glyph, and without Tesseract: this is the judge alone. Sizes
are of the same few pages of each document of the print set.
"""

import argparse
import subprocess
import tempfile
from collections import Counter, defaultdict
from itertools import islice
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image

from ocrmypdf_docrestore import restore
from ocrmypdf_docrestore.glyphs import Page, cut_apart
from ocrmypdf_docrestore.jbig2 import page_stream
from ocrmypdf_docrestore.symbols import encode
from tests.benchmarks.common import PRINT_SET, dpi_of, geometric_mean, inks
from tests.benchmarks.traps import Sheet, at_threshold
from tests.decoders import jbig2dec

SHEETS = [
    (font, pt, dpi)
    for font in ("Carlito-Regular", "DejaVuSerif", "DejaVuSansMono")
    for pt, dpi in ((7, 200), (10, 200), (7, 300), (10, 300))
]
SEED = 2027
THRESHOLDS = (-2, 0, 2, 3, 6)
PAGES = slice(3, 6)


def through_peer(name, pages, dpi, jbig2):
    with tempfile.TemporaryDirectory() as place:
        folder, files = Path(place), [f"{number}.pbm" for number in range(len(pages))]
        how = {"cwd": folder, "check": True, "capture_output": True}
        for file, ink in zip(files, pages, strict=True):
            Image.fromarray(ink == 0).save(folder / file)
        if name == "minidjvu --lossy":
            subprocess.run(["minidjvu", "--lossy", "-d", str(dpi), *files, "out.djvu"], **how)
            subprocess.run(["ddjvu", "-format=tiff", "out.djvu", "out.tif"], **how)
            return list(inks(folder / "out.tif")), (folder / "out.djvu").stat().st_size
        subprocess.run([jbig2, "-s", "-p", *files], **how)
        shared = (folder / "output.sym").read_bytes()
        streams = [page.read_bytes() for page in sorted(folder.glob("output.0*"))]
        return [jbig2dec(stream, shared) for stream in streams], len(shared) + sum(map(len, streams))


def through_each(pages, dpi, jbig2):
    """Yield each coder's name, the pages as they decode after it, and its bytes."""
    for name in ("jbig2 -s", "minidjvu --lossy"):
        yield name, *through_peer(name, pages, dpi, jbig2)
    sheets = cut_apart([Page.of(ink, dpi) for ink in pages])
    plans = restore.make_plans(sheets)
    for threshold in THRESHOLDS:
        new = list(map(restore.restore, sheets, (at_threshold(plan, threshold) for plan in plans)))
        yield threshold, [page.ink() for page in new], encode(new, plans[0].entries).size


def draw(points, clear):
    figure, axes = plt.subplots(figsize=(6.4, 3.6), layout="constrained")
    axes.plot(
        *zip(*(points[one] for one in THRESHOLDS), strict=True), "o-", label="ours, by the judge's threshold"
    )
    for name, (ratio, swaps) in points.items():
        print(f"{name}: {ratio:.2f} times smaller; {swaps} swapped in {clear}")
        if name not in THRESHOLDS:
            axes.scatter(ratio, swaps, color="tab:red", zorder=2)
        axes.annotate(name, (ratio, swaps), (0, 7), textcoords="offset points", ha="center")
    axes.set(xlabel="times smaller than generic JBIG2", ylabel=f"characters swapped, of {clear:,}")
    axes.set_yscale("symlog", linthresh=1)
    axes.margins(x=0.1, y=0.15)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig("docs/images/size-and-swaps.png", dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--jbig2", default="jbig2", help="jbig2enc's program")
    arguments = parser.parse_args()
    ratios, swaps, clear = defaultdict(list), Counter(), 0
    for source in (arguments.shared / f"corpus/bilevel/{name}.tif" for name in PRINT_SET):
        pages = list(islice(inks(source), PAGES.start, PAGES.stop))
        generic = sum(len(page_stream(ink)) for ink in pages)
        for name, _, size in through_each(pages, dpi_of(source), arguments.jbig2):
            ratios[name].append(generic / size)
    for sheet in (Sheet(*kind, SEED) for kind in SHEETS):
        pages = [page.view(np.uint8) for page in sheet.to_pages(sheet.scan()[1])]
        for name, decoded, _ in through_each(pages, sheet.dpi, arguments.jbig2):
            found, count = sheet.substitutions([page > 0 for page in decoded])
            swaps[name] += len(found)
        clear += count
    draw({name: (geometric_mean(own), swaps[name]) for name, own in ratios.items()}, clear)


if __name__ == "__main__":
    main()
