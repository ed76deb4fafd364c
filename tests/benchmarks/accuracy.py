"""Tesseract's CER against the true text, before and after a job.

python -m tests.benchmarks.accuracy SCAN.tif RESULT.pdf

The truth is SCAN.txt, with form feeds between pages.
"""

import sys
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from ocrmypdf_docrestore.guard import Reader
from tests.benchmarks.common import dpi_of, inks
from tests.decoders import poppler


def main(source, result):
    truths = [" ".join(page.split()) for page in source.with_suffix(".txt").read_text().split("\f")]
    for title, pages in (("before", inks(source)), ("after", poppler(result))):
        readings = (Reader().read(255 - 255 * ink, dpi_of(source)) for ink in pages)
        texts = (" ".join(word.text for word in reading.words) for reading in readings)
        edits = sum(map(Levenshtein.distance, truths, texts))
        print(f"{title}: {edits} edits, CER {edits / sum(map(len, truths)):.3%}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
