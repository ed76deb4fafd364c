"""The headline figures on generated documents, beside whichever peers are installed.

python -m tests.benchmarks.headline [--seed N] [--pages N]

It needs no corpus. The peers are jbig2enc's `jbig2`, `minidjvu`, and archive-pdf-tools' `recode_pdf`.
"""

import argparse
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image

from ocrmypdf_docrestore import jbig2
from ocrmypdf_docrestore.training import examples
from tests.benchmarks import traps
from tests.benchmarks.bilevel import image_bytes
from tests.benchmarks.common import PROGRAMS, timed
from tests.judges import mark_sheet, score_photos
from tests.scans import colour_page, coverage, prose, save_scan, scanned

QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def job(source, name, *options):
    """Return the output and the seconds that it took."""
    output = source.with_name(f"{name}.pdf")
    return output, timed(PROGRAMS / "ocrmypdf", "-q", *options, source, output).seconds


def both_jobs(source):
    (plain, base), (ours, seconds) = job(source, "plain"), job(source, "ours", "--docrestore")
    ratio = plain.stat().st_size / ours.stat().st_size
    print(f"  the file is {ratio:.1f} times smaller than OCRmyPDF's, in {seconds / base:.2f} times the time")
    return ours


def one_bit(folder, seed, count):
    print(f"{count} one-bit pages")
    pages = [scanned(coverage(prose(48, seed + n, 11), width=2400), seed + n) for n in range(count)]
    sizes = {"ours": image_bytes(both_jobs(save_scan(folder / "print.pdf", pages)))}
    files = [folder / f"{number}.pbm" for number in range(count)]
    for file, ink in zip(files, pages, strict=True):
        Image.fromarray(ink == 0).save(file)
    if shutil.which("jbig2"):
        timed("jbig2", "-s", "-p", "-b", folder / "peer", *files, **QUIET)
        sizes["jbig2 -s"] = sum(file.stat().st_size for file in folder.glob("peer.*"))
    if shutil.which("minidjvu"):
        timed("minidjvu", "--lossy", *(file.name for file in files), "peer.djvu", cwd=folder, **QUIET)
        sizes["minidjvu --lossy"] = (folder / "peer.djvu").stat().st_size
    generic = sum(len(jbig2.page_stream(ink)) for ink in pages)
    for name, size in sizes.items():
        print(f"  {name}: the images are {generic / size:.1f} times smaller than generic JBIG2")


def colour(folder, seed):
    print("A colour scan with a stamp")
    colour_page(seed, 40).save(source := folder / "colour.jpg", quality=85, dpi=(300, 300))
    ours = both_jobs(source)
    if shutil.which("recode_pdf"):
        timed("tesseract", source, folder / "words", "hocr", **QUIET)
        how = ["--dpi", "300", "-J", "pillow", "--bg-downsample", "3", "--mask-compression", "jbig2"]
        peer = folder / "recoded.pdf"
        timed("recode_pdf", "-I", source, "-T", folder / "words.hocr", *how, "-o", peer, **QUIET)
        print(f"  and {peer.stat().st_size / ours.stat().st_size:.1f} times smaller than archive-pdf-tools'")


def photo(folder, seed):
    print("A photo of a folded letter")
    Image.fromarray(examples.folded_letter(seed).pixels).save(source := folder / "photo.jpg", quality=85)
    truth = Counter(re.findall(r"\w{2,}", " ".join(examples.HARBOUR)))
    for name, options in (("untouched", ["--image-dpi", "200"]), ("flattened", ["--docrestore"])):
        job(source, name, *options)
        seen = Counter(re.findall(r"\w{2,}", score_photos.read(score_photos.load(folder, name))))
        print(f"  {name}: Tesseract misses {(truth - seen).total() / truth.total():.0%} of the words")


def safety(folder, seed):
    """Return the number of marks lost and characters swapped."""
    harm = 0
    for kind in ("scan", "lid", "photo"):
        scene, source = mark_sheet.Scene(kind, seed), folder / f"{kind}.jpg"
        source.write_bytes(scene.jpeg())
        lost = scene.lost(mark_sheet.pages_of(job(source, kind, "--docrestore")[0]))
        print(f"Mark sheet, {kind}: {len(lost)} of {len(scene.marks)} marks lost", *lost)
        harm += len(lost)
    sheet = traps.Sheet("LiberationSans-Regular", 7, 200, seed)
    swaps, clear = sheet.substitutions(traps.through_flag(sheet, "eng", grey=False)[0])
    print(f"Trap sheet: {len(swaps)} of {clear} characters swapped", *np.unique(swaps))
    return harm + len(swaps)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--pages", type=int, default=6, help="of the one-bit document")
    arguments = parser.parse_args()
    timed(PROGRAMS / "docrestore", "prepare", **QUIET)
    with tempfile.TemporaryDirectory() as name:
        one_bit(folder := Path(name), arguments.seed, arguments.pages)
        colour(folder, arguments.seed)
        photo(folder, arguments.seed)
        return bool(safety(folder, arguments.seed))


if __name__ == "__main__":
    raise SystemExit(main())
