"""Count swapped characters on sheets of look-alikes, as `tests.judges.trap_sheet` reads them.

python -m tests.benchmarks.traps --seed 1 --characters 1000000 [--fonts calibration]
python -m tests.benchmarks.traps --seed 1 --characters 100000 --flag
python -m tests.benchmarks.traps --seed 1 --as-read --scripts latin numbers cyrillic

Without --flag the restorer runs alone: no Tesseract, so no labels and no guard. With it, the sheets take
turns at the right language and plain English, and at one bit and grey JPEG.
"""

import argparse
import random
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import fields, replace
from functools import cache, cached_property
from pathlib import Path

import img2pdf
import numpy as np
import pypdfium2
from PIL import Image
from scipy.special import ndtr

from ocrmypdf_docrestore import restore
from ocrmypdf_docrestore.glyphs import Page, cut_apart
from ocrmypdf_docrestore.guard.labels import READ, UNWITNESSED, Spelling
from tests.benchmarks.common import PROGRAMS
from tests.judges import trap_sheet

LANGUAGES = {
    "latin": "eng",
    "numbers": "eng",
    "accents": "ron+ces+vie",
    "cyrillic": "rus",
    "japanese": "jpn",
    "chinese": "chi_sim",
}
FONTS = {
    "calibration": """LiberationSans-Regular LiberationSerif-Regular LiberationMono-Regular
        LiberationSans-Bold LiberationSerif-Italic LiberationSansNarrow-Regular Caladea-Regular
        Cantarell-Regular Cantarell-Bold PTF55F PTS55F ipaexg ipaexm uming gbsn00lp""",
    "measurement": """Carlito-Regular Carlito-Bold Carlito-Italic Lato-Regular DejaVuSans DejaVuSerif
        DejaVuSansMono DejaVuSerif-Italic DejaVuSansCondensed-Bold LinLibertine_R LinBiolinum_R Inter-Regular
        Vollkorn-Regular Go-Regular Go-Mono Hack-Regular wqy-zenhei wqy-microhei DroidSansFallbackFull
        BIZUDGothic-Regular BIZUDMincho-Regular""",
}
"""The judge was trained on neither. Only the first was used to choose its thresholds."""
CASES = [
    {
        "script": "chinese",
        "font": "wqy-zenhei",
        "pt": 10,
        "dpi": 200,
        "seed": 102,
        "blur": 0.8,
        "noise": 0.08,
    },
    {"script": "chinese", "font": "DroidSansFallbackFull", "pt": 12, "dpi": 200, "seed": 102}
    | {"blur": 0.9, "noise": 0.09},
    {"script": "numbers", "font": "Carlito-Regular", "pt": 11, "dpi": 200, "seed": 2, "blur": 1.05}
    | {"noise": 0.1, "threshold": 0.3, "rare": 0.05},
    {"script": "accents", "font": "Carlito-Regular", "pt": 8, "dpi": 300, "seed": 1, "blur": 1}
    | {"noise": 0.1, "threshold": 0.3, "rare": 0.08},
]
"""Sheets on which rules written by hand let swaps through."""
SIZES = [(pt, dpi) for pt in range(6, 15) for dpi in (150, 200, 300, 400, 600)]
PAPER, INK = 245, 25


class Sheet(trap_sheet.Sheet):
    """It gives the same leads in less time."""

    @cached_property
    def weights(self):
        """A pixel whose chance is the same for every character and shift adds the same to each score."""
        coverage = self.coverage[: self.judged].reshape(-1, self.cell[0] * self.cell[1])
        useful = ndtr((coverage.max(axis=0) - self.threshold) / self.noise) > 0.002
        chance = ndtr((coverage[:, useful] - self.threshold) / self.noise).clip(0.002, 0.998)
        return useful, np.log(chance / (1 - chance)).T, np.log(1 - chance).sum(axis=1)

    @cached_property
    def known(self):
        return {}

    def read(self, cells):
        useful, weights, blank = self.weights
        ink = cells.reshape(len(cells), -1)[:, useful]
        keys = [row.tobytes() for row in np.packbits(ink, axis=1)]
        new = [index for index, key in enumerate(keys) if key not in self.known]
        scores = (ink[new].astype(np.float32) @ weights + blank).reshape(len(new), self.judged, 289)
        self.known.update(zip((keys[index] for index in new), scores.max(axis=2), strict=True))
        return np.array([self.known[key] for key in keys])

    @cached_property
    def scanned(self):
        return super().scan()

    def scan(self):
        return self.scanned


@cache
def characters_of(font):
    listing = subprocess.check_output(["fc-list", "-f", "%{file}\t%{charset}\n"], text=True).splitlines()
    charset = min(line for line in listing if Path(line.split("\t")[0]).stem == font).split("\t")[1]
    spans = [[int(end, 16) for end in span.split("-")] for span in charset.split()]
    return {chr(code) for span in spans for code in range(span[0], span[-1] + 1)}


def random_sheets(fonts, seed, pages, scripts=tuple(LANGUAGES)):
    """Take the scripts in turn. Small type, where swaps are likeliest, is drawn more often."""
    rng = random.Random(seed)
    while True:
        for script in scripts:
            needed = set(trap_sheet.FAMILIES[script] + trap_sheet.CHINESE_PROSE * (script == "chinese"))
            yield Sheet(
                rng.choice([font for font in fonts if needed - {" "} <= characters_of(font)]),
                *rng.choices(SIZES, [1 / max(pt * dpi, 2400) ** 2 for pt, dpi in SIZES])[0],
                rng.randrange(1 << 30),
                pages,
                blur=round(rng.uniform(0.4, 1.1), 2),
                noise=round(rng.uniform(0.03, 0.12), 3),
                threshold=round(rng.uniform(0.3, 0.55), 2),
                script=script,
                rare=round(rng.uniform(0.01, 0.1), 3),
            )


def at_threshold(plan, threshold):
    """The plan with one threshold for every change, or as it is for None."""
    if threshold is None:
        return plan
    attempts = (replace(one, thresholds=np.full(len(one.thresholds), threshold)) for one in plan.attempts)
    return replace(plan, attempts=tuple(attempts))


def alone(sheet, thresholds, standing=UNWITNESSED):
    """Yield the restored pages for each threshold."""
    pages = cut_apart([Page.of(ink.view(np.uint8), sheet.dpi) for ink in sheet.to_pages(sheet.scan()[1])])
    plans = restore.make_plans(pages, [Spelling.blank(page.glyphs.size, standing) for page in pages])
    for threshold in thresholds:
        pairs = zip(pages, plans, strict=True)
        yield [restore.restore(page, at_threshold(plan, threshold)).ink() > 0 for page, plan in pairs]


def through_flag(sheet, language, grey):
    """Return the pages as the output of a whole job shows them, and how they were stored."""
    with tempfile.TemporaryDirectory() as folder:
        source, output, record = (Path(folder, name) for name in ("in.pdf", "out.pdf", "record.json"))
        write_grey(sheet, source) if grey else trap_sheet.write_pdf(sheet, source)
        job = [PROGRAMS / "ocrmypdf", "-q", "-j1", "-l", language, "--docrestore-report", record]
        subprocess.run([*job, source, output], check=True)
        stored = "layered" if '"ink ' in record.read_text() else "not layered"
        if not grey:
            return trap_sheet.ink_of(output), ""
        height, width = sheet.to_pages(sheet.scan()[1])[0].shape
        drawn = (page.render(3 * sheet.dpi / 72, grayscale=True) for page in pypdfium2.PdfDocument(output))
        greys = (one.to_pil().resize((width, height), Image.Resampling.BOX) for one in drawn)
        return [darkness(np.asarray(image)) > sheet.threshold for image in greys], stored


def write_grey(sheet, path):
    """Write the sheet as grey JPEG pages, and make what those show its scan."""
    truth, rng = sheet.scan()[0], np.random.default_rng(sheet.seed)
    cells = sheet.coverage[truth, *(6 + rng.integers(4, size=(2, len(truth))))]
    files = [path.with_name(f"{number}.jpg") for number in range(sheet.pages)]
    for file, page in zip(files, sheet.to_pages(cells), strict=True):
        levels = PAPER - (PAPER - INK) * (page + rng.normal(0, sheet.noise / 3, page.shape))
        Image.fromarray(levels.clip(0, 255).astype(np.uint8)).save(file, quality=80, dpi=(sheet.dpi,) * 2)
    path.write_bytes(img2pdf.convert(files))
    shown = [darkness(np.asarray(Image.open(file))) > sheet.threshold for file in files]
    vars(sheet)["scanned"] = truth, sheet.to_cells(shown)


def darkness(levels):
    return (PAPER - levels.astype(np.float32)) / (PAPER - INK)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--characters", type=int, default=100_000, help="stop after this many clear ones")
    parser.add_argument("--fonts", choices=FONTS, default="measurement")
    parser.add_argument("--pages", type=int, default=2)
    parser.add_argument(
        "--cases", action="store_true", help="start with four sheets that are known to be hard"
    )
    parser.add_argument("--scripts", nargs="+", choices=LANGUAGES, default=list(LANGUAGES))
    parser.add_argument("--as-read", action="store_true", help="as if Tesseract had vouched for every glyph")
    parser.add_argument("--flag", action="store_true")
    parser.add_argument("--grey", action="store_true", help="with --flag: only grey sheets")
    parser.add_argument(
        "--thresholds", type=float, nargs="+", default=[None], help="in place of the product's"
    )
    arguments = parser.parse_args()
    sheets = random_sheets(FONTS[arguments.fonts].split(), arguments.seed, arguments.pages, arguments.scripts)
    cases = [Sheet(**case, pages=1) for case in CASES] * arguments.cases * (1 + arguments.flag)
    swaps, changed, clear, number = Counter(), Counter(), Counter(), 0
    while cases or clear.total() < arguments.characters:
        if cases:
            english, grey, sheet = len(cases) > len(CASES), False, cases.pop(0)
        else:
            english, grey, sheet = number // 6 % 2, arguments.grey or number // 12 % 3 == 1, next(sheets)
            number += 1
        if arguments.flag:
            language = "eng" if english else LANGUAGES[sheet.script]
            sheet = replace(sheet, threshold=0.5) if grey else sheet  # layering finds its own threshold
            pages, stored = through_flag(sheet, language, grey)
            results = {f"{'grey, ' * grey}{stored}" if grey else "one bit": pages}
            print(language, stored, end=" ")
        else:
            restored = alone(sheet, arguments.thresholds, READ if arguments.as_read else UNWITNESSED)
            results = dict(zip(arguments.thresholds, restored, strict=True))
        print(*(getattr(sheet, field.name) for field in fields(sheet)), end=" ")
        for name, pages in results.items():
            found, count = sheet.substitutions(pages)
            swaps[name] += len(found)
            changed[name] += int((sheet.to_cells(pages) != sheet.scan()[1]).any(axis=(1, 2)).sum())
            print(f"SWAPPED at {name}: {dict(Counter(found))} " * bool(found), end="")
        clear[name if arguments.flag else sheet.script] += count
        print(f"| {clear.total()} clear", flush=True)
    print(f"clear characters: {clear.total()} {dict(clear)}\nswaps: {dict(swaps)}\nchanged: {dict(changed)}")
    return bool(swaps.total())


if __name__ == "__main__":
    sys.exit(main())
