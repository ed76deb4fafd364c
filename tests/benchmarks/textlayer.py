"""What compacting does to the text layer of files that OCRmyPDF wrote without the plugin.

python -m tests.benchmarks.textlayer FILE.pdf ...
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pikepdf
from rapidfuzz.distance import Levenshtein

from ocrmypdf_docrestore.pdf.textlayer import compact
from tests.benchmarks.common import geometric_mean
from tests.benchmarks.corpus import text_layer
from tests.jobs import character_boxes, text


def differing(old, new):
    return Levenshtein.distance(old.split(), new.split())


def main():
    shares = []
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "out.pdf")
        for source in map(Path, sys.argv[1:]):
            with pikepdf.open(source) as pdf:
                for page in pdf.pages:
                    compact(page)
                pdf.save(output)
            shares.append(text_layer(output) / text_layer(source))
            (old_text, old_boxes), (new_text, new_boxes) = character_boxes(source), character_boxes(output)
            moved = np.abs(new_boxes - old_boxes).max() if old_boxes.shape == new_boxes.shape else np.nan
            print(
                f"{source.stem:30} {shares[-1]:.2f} of its size; boxes moved {moved:.2f} pt;",
                f"of {len(old_text.split())} words, {differing(old_text, new_text)} differ in PDFium",
                f"and {differing(text(source, '-raw'), text(output, '-raw'))} in Poppler",
            )
    print(f"geometric mean {geometric_mean(shares):.2f}")


if __name__ == "__main__":
    main()
