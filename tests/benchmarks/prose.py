"""Count swapped letters in running text, where Tesseract knows the words and the judge is asked for least.

python -m tests.benchmarks.prose --seed 1 --characters 50000

A few letters are misprinted as their look-alikes. Tesseract's language model tends to correct those, and
the restorer must not.
"""

import argparse
import random
import sys
from collections import Counter
from functools import cached_property

import numpy as np

from tests.benchmarks import traps
from tests.judges.trap_sheet import BORDER

TEXTS = {
    "eng": """the holder shall notify the bank of each change in the balance before the end of the quarter
        and once the goods have been delivered the buyer becomes liable for all charges including those
        that could not be foreseen unless the contract says otherwise""",
    "rus": """покупатель обязан известить банк об изменении остатка до конца квартала и после получения
        товара несет все расходы если иное не указано в настоящем договоре а поставщик должен принять
        решение о замене только в письменном виде""",
}
LOOK_ALIKES = {"eng": "ec oc ce hb bh nu un il li ft tf ao", "rus": "ин ни пн шщ щш ьъ её зэ цп ос ес лп"}


class ProseSheet(traps.Sheet):
    """Its `script` is a language. Each cell is cut to the width of its letter."""

    @cached_property
    def alphabet(self):
        return " " + "".join(sorted(set("".join((TEXTS[self.script] + LOOK_ALIKES[self.script]).split()))))

    @cached_property
    def judged(self):
        return len(self.alphabet)

    @cached_property
    def cell(self):
        return int(self.em * 1.25) + 6, int(self.em) + 6

    @cached_property
    def scanned(self):
        rng, pairs = random.Random(self.seed), LOOK_ALIKES[self.script].split()
        text, words = "", TEXTS[self.script].split()
        for _ in range(self.pages * self.rows):
            start = rng.randrange(len(words))
            line = " ".join((words * 2)[start:])[: self.columns + 1].rpartition(" ")[0]
            text += line.ljust(self.columns)
        others = ([other for one, other in pairs if one == letter] for letter in text)
        letters = (
            rng.choice(own) if own and rng.random() < self.rare else letter
            for letter, own in zip(text, others, strict=True)
        )
        truth, noise = np.array(list(map(self.alphabet.index, letters))), np.random.default_rng(self.seed)
        grey = self.coverage[truth, *(6 + noise.integers(4, size=(2, len(truth))))]
        return truth, grey + noise.normal(0, self.noise, grey.shape) > self.threshold

    @cached_property
    def places(self):
        """For each cell its page, where it lies there, and its columns that are shown."""
        inked, (height, _) = self.coverage[:, 8, 6:10].max(axis=(1, 2)) > 0.25, self.cell
        spans = [
            (np.flatnonzero(one)[[0, -1]] + np.array([-1, 1])).clip(0, len(one))
            if one.any()
            else (0, int(self.em / 3))
            for one in inked
        ]
        places, left = [], 0
        for number, letter in enumerate(self.scanned[0]):
            (page, row), (start, end) = divmod(number // self.columns, self.rows), spans[letter]
            left, top = left if number % self.columns else BORDER, BORDER + row * height
            places.append((page, np.s_[top : top + height, left : left + end - start], np.s_[:, start:end]))
            left += end - start
        return places

    def to_pages(self, cells):
        size = 2 * BORDER + self.rows * self.cell[0], BORDER + max(area[1].stop for _, area, _ in self.places)
        pages = np.zeros((self.pages, *size), bool)
        for cell, (page, area, shown) in zip(cells, self.places, strict=True):
            pages[page][area] = cell[shown]
        return list(pages)

    def to_cells(self, pages):
        cells = self.scanned[1].copy()
        for cell, (page, area, shown) in zip(cells, self.places, strict=True):
            cell[shown] = pages[page][area]
        return cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--characters", type=int, default=50_000, help="stop after this many clear ones")
    parser.add_argument("--fonts", choices=traps.FONTS, default="measurement")
    arguments = parser.parse_args()
    swaps, clear, changed = Counter(), 0, 0
    for like in traps.random_sheets(
        traps.FONTS[arguments.fonts].split(), arguments.seed, 1, ("latin", "cyrillic")
    ):
        language = traps.LANGUAGES[like.script]
        sheet = ProseSheet(**vars(like) | {"script": language, "columns": 70})
        pages, _ = traps.through_flag(sheet, language, grey=False)
        found, count = sheet.substitutions(pages)
        swaps.update(found)
        clear, changed = (
            clear + count,
            changed + (sheet.to_cells(pages) != sheet.scanned[1]).any(axis=(1, 2)).sum(),
        )
        print(
            sheet,
            f"SWAPPED {dict(Counter(found))}" * bool(found),
            f"| {clear} clear, {changed} changed",
            flush=True,
        )
        if clear >= arguments.characters:
            break
    print(f"clear letters: {clear}\nswaps: {dict(swaps)}")
    return bool(swaps)


if __name__ == "__main__":
    sys.exit(main())
