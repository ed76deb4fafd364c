"""What the benchmarks of one-bit documents share."""

import csv
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence

from ocrmypdf_docrestore import restore
from ocrmypdf_docrestore.glyphs import Page, cut_apart
from ocrmypdf_docrestore.guard.labels import READ, Spelling

PRINT_SET = [
    "journal-cacm-aho",
    "journal-ieee-sift",
    "journal-law-kimble",
    "laser-tex-lynch",
    "patent-us5231876",
    "tables-brown-72p",
    "tables-millard-600dpi",
    "tables-wyandotte-200dpi",
    "typewritten-actors",
]
PROGRAMS = Path(sys.executable).parent


def peers(folder="bilevel"):
    """The bytes that other programs need for each file of a folder of the corpus."""
    with (Path(__file__).with_name("peers") / f"{folder}.tsv").open() as table:
        return {Path(row["file"]).stem: row for row in csv.DictReader(table, delimiter="\t")}


def inks(path):
    with Image.open(path) as tiff:
        for frame in ImageSequence.Iterator(tiff):
            yield (np.asarray(frame.convert("L")) < 128).view(np.uint8)


def dpi_of(path):
    with Image.open(path) as tiff:
        return float(min(tiff.info["dpi"]))


def restored(pages, dpi):
    """Restored pages and their dictionary, with no guard, as if all glyphs lay in confidently read words."""
    sheets = cut_apart([Page.of(ink, dpi) for ink in pages])
    plans = restore.make_plans(sheets, [Spelling.blank(sheet.glyphs.size, READ) for sheet in sheets])
    return list(map(restore.restore, sheets, plans)), plans[0].entries


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(list(values)))))


@dataclass(frozen=True)
class Cost:
    seconds: float
    core_seconds: float
    megabytes: float
    """Of the largest process."""


def timed(*command, **how):
    start = time.perf_counter()
    with subprocess.Popen(command, **how) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command} ended with status {os.waitstatus_to_exitcode(status)}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
