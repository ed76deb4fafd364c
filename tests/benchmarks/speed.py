"""Timings. Run on an idle machine.

python -m tests.benchmarks.speed SHARED coders [--jbig2 PATH]   one core each, beside jbig2enc and minidjvu
python -m tests.benchmarks.speed SHARED jobs FILE [FILE ...]    each door, beside plain ocrmypdf
python -m tests.benchmarks.speed SHARED fixed                   what a job costs before its first page
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from ocrmypdf_docrestore import jbig2
from ocrmypdf_docrestore.pipeline import warmup
from ocrmypdf_docrestore.symbols import encode
from tests.benchmarks.common import PRINT_SET, PROGRAMS, dpi_of, inks, restored, timed
from tests.scans import save_scan, text_page

OCRMYPDF, DOCRESTORE = PROGRAMS / "ocrmypdf", PROGRAMS / "docrestore"
API = "import ocrmypdf, sys; ocrmypdf.ocr(*sys.argv[1:], docrestore=True, progress_bar=False)"


def core_seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def coders(arguments, folder):
    cv2.setNumThreads(1)
    warmup.run()
    quiet = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    rows = []
    print(f"{'core seconds a page':26} generic jbig2 -p | restore jbig2 -s minidjvu")
    for name in arguments.files or PRINT_SET:
        source = arguments.shared / f"corpus/bilevel/{name}.tif"
        pages, dpi = list(inks(source))[: arguments.pages], dpi_of(source)
        files = [f"{number:03}.pbm" for number in range(len(pages))]
        for file, ink in zip(files, pages, strict=True):
            cv2.imwrite(str(folder / file), 255 - 255 * ink)
        row = [
            sum(core_seconds(jbig2.page_stream, ink) for ink in pages),
            sum(timed(arguments.jbig2, "-p", file, **quiet).core_seconds for file in files),
            core_seconds(lambda *given: encode(*restored(*given)), pages, dpi),
            timed(arguments.jbig2, "-s", "-p", *files, **quiet).core_seconds,
            timed("minidjvu", "--lossy", *files, "out.djvu", **quiet).core_seconds,
        ]
        rows.append([len(pages), *row])
        print(
            "{:26} {:7.3f} {:8.3f} | {:7.2f} {:8.2f} {:8.2f}".format(name, *np.divide(row, len(pages))),
            flush=True,
        )
    count, *sums = np.sum(rows, axis=0)
    print("{:26} {:7.3f} {:8.3f} | {:7.2f} {:8.2f} {:8.2f}".format("all", *np.divide(sums, count)))


def jobs(arguments, folder):
    output = folder / "out.pdf"
    for source in map(Path, arguments.files):
        (batch := folder / "in").mkdir()
        shutil.copy(source, batch)
        doors = {
            "lossless": [OCRMYPDF, "-q", "--docrestore-mode", "lossless", source, output],
            "flag": [OCRMYPDF, "-q", "--docrestore", source, output],
            "verify": [DOCRESTORE, "verify", source, output],
            "api": [sys.executable, "-c", API, source, output],
            "convert": [DOCRESTORE, "convert", "-q", source, "-o", output],
            "batch": [DOCRESTORE, "batch", "-q", batch, batch / "out"],
        }
        photo = ["--image-dpi", "300"] * (source.suffix == ".jpg")
        plain = timed(OCRMYPDF, "-q", *photo, source, output).seconds
        silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        ratios = (
            f"{door} {timed(*doors[door], **silent).seconds / plain:.2f}x"
            for door in arguments.doors or doors
        )
        print(f"{source.name}: plain {plain:.1f} s;", *ratios, flush=True)
        shutil.rmtree(batch)


def fixed(_, folder):
    def least(*command):
        return min(
            timed(*command, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL).seconds for _ in range(3)
        )

    load = "import ocrmypdf, argparse, time; t = time.perf_counter(); import ocrmypdf_docrestore.plugin as p"
    load += "; p.add_options(argparse.ArgumentParser()); print(round(1000 * (time.perf_counter() - t), 1))"
    print(
        "unused, added to every run:",
        subprocess.check_output([sys.executable, "-c", load], text=True).strip(),
        "ms",
    )
    job = [save_scan(folder / "in.pdf", [text_page()]), folder / "out.pdf"]
    print(f"added to a ten-line page: {least(OCRMYPDF, '--docrestore', *job) - least(OCRMYPDF, *job):.2f} s")
    package = Path(jbig2.__file__).parents[1]  # What is compiled beside it would be read in any case.
    shutil.copytree(package, folder / package.name, ignore=shutil.ignore_patterns("__pycache__"))
    cold = timed(
        DOCRESTORE, "prepare", env=os.environ | {"PYTHONPATH": str(folder)}, stdout=subprocess.DEVNULL
    )
    print(f"first compilation: {cold.seconds:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("what", choices=["coders", "jobs", "fixed"])
    parser.add_argument("files", nargs="*")
    parser.add_argument("--jbig2", default="jbig2", help="jbig2enc's program")
    parser.add_argument("--pages", type=int, help="for coders: only so many of each document")
    parser.add_argument("--doors", nargs="+", help="for jobs: only these")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        globals()[arguments.what](arguments, Path(folder))


if __name__ == "__main__":
    main()
