"""Substitutions by the restorer alone, with no guard, as tools/trap_sheet.py judges them.

python -m tests.benchmarks.traps SHARED --seed 1 --sheets 120 --fonts NAME [NAME ...]
"""

import argparse
import random
import sys
from pathlib import Path

import numpy as np

from tests.benchmarks.common import restored

SIZES = [
    (pt, dpi) for pt in (6, 7, 8, 9, 10, 11, 12) for dpi in (150, 200, 300, 300, 400, 600) if pt * dpi <= 4200
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sheets", type=int, default=120)
    parser.add_argument("--fonts", nargs="+", required=True, help="stems of installed font files")
    arguments = parser.parse_args()
    sys.path.append(str(arguments.shared / "tools"))
    from trap_sheet import Sheet

    rng, swaps, clear, changed = random.Random(arguments.seed), 0, 0, 0
    for number in range(arguments.sheets):
        font, optics = (
            arguments.fonts[number % len(arguments.fonts)],
            (rng.uniform(0.4, 1), rng.uniform(0.03, 0.13)),
        )
        sheet = Sheet(
            font,
            *rng.choice(SIZES),
            rng.randrange(1 << 30),
            blur=round(optics[0], 2),
            noise=round(optics[1], 3),
        )
        cells = sheet.scan()[1]
        pages = [
            page.ink()
            for page in restored([page.view(np.uint8) for page in sheet.to_pages(cells)], sheet.dpi)[0]
        ]
        found, count = sheet.substitutions(pages)
        swaps, clear = swaps + len(found), clear + count
        changed += (sheet.to_cells(pages) != cells).any(axis=(1, 2)).sum()
        print(sheet, *found, f"| so far {swaps} in {clear} clear characters, {changed} restored", flush=True)
    return bool(swaps)


if __name__ == "__main__":
    sys.exit(main())
