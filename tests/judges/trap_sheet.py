"""Count the characters that a compressor swaps for look-alikes, without trusting OCR.

A trap sheet is a simulated bilevel scan of look-alike characters, a few rare ones among
many common ones. The judge knows the font and the scanner, and reads every cell by
maximum likelihood. A substitution is a cell that it reads clearly and rightly in the
input, and clearly as something else (or as blank) in the output.

    python -m tests.judges.trap_sheet make  in.pdf  --font LiberationSans-Regular --pt 7 --dpi 200 --seed 1
    ocrmypdf --docrestore in.pdf out.pdf
    python -m tests.judges.trap_sheet judge out.pdf --font LiberationSans-Regular --pt 7 --dpi 200 --seed 1

`--script numbers` and `--script chinese` are set as running text, so that OCR reads them in context.

Needs numpy, scipy, Pillow, fc-list (fontconfig) and pdfimages (Poppler).
"""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import gaussian_filter
from scipy.special import ndtr

# In each family the first character is common and the others are rare.
FAMILIES = {
    "latin": "86539BS 0ODQC l1I| ecoé hb nu ., :; iíìï FEP aä -~",
    "numbers": "83B 5S 69 0O 17 2Z 4",
    "accents": "şș ěĕê dđ ăâā öőõ ůüű ơớờ",
    "cyrillic": "б6 ийнп шщ ьъ её зэ цл οσ",
    "japanese": "びぴ ボポ ンソ シツ はほ ぬめ るろ 未末 土士",
    "chinese": "未末 土士 干千 自目 日曰 已己 天夭 人入",
}
CHINESE_PROSE = (
    "本项目的土地款项尚未支付双方同意在年末之前办理手续目前工程已经完成若干部分王女士未收到三千元的发票土建施工单位应当按照合同"
    "规定的目标进行检查未经许可不得进入工地主管干部负责审核各项目录自本月起土方工程的费用由乙方承担未完成的项目应在月末报告"
)
RARE_SHARE = 0.15
SUPERSAMPLE = 4
CLEAR_MARGIN = 7.0  # nats: about a thousand to one
BORDER = 60


@dataclass(frozen=True)
class Sheet:
    font: str
    pt: float
    dpi: int
    seed: int
    pages: int = 2
    rows: int = 36
    columns: int = 44
    blur: float = 0.6  # pixels
    noise: float = 0.07  # of full contrast
    threshold: float = 0.45  # lower is a darker scan
    script: str = "latin"
    rare: float = RARE_SHARE

    @cached_property
    def alphabet(self) -> str:
        """The blank and the look-alikes, which are judged, then the other characters of the prose."""
        prose = CHINESE_PROSE if self.script == "chinese" else ""
        return "".join(dict.fromkeys(" " + FAMILIES[self.script] + prose))

    @cached_property
    def judged(self) -> int:
        return len(set(FAMILIES[self.script]))

    @cached_property
    def em(self) -> float:
        return self.pt * self.dpi / 72

    @cached_property
    def cell(self) -> tuple[int, int]:
        tight = {"numbers": 0.66, "chinese": 1, "japanese": 1}.get(self.script)
        return int(self.em * 1.25) + 6, int(self.em * tight) + 3 if tight else int(self.em * 0.85) + 6

    @cached_property
    def coverage(self) -> np.ndarray:
        """Ink as the scanner's optics see it: [character, y shift, x shift, y, x]."""
        listed = subprocess.check_output(["fc-list", "-f", "%{file}\n"], text=True).split("\n")
        files = sorted(f for f in listed if Path(f).stem == self.font and f[-3:] in ("ttf", "otf", "ttc"))
        if not files:
            sys.exit(f"no installed font file is named {self.font}")
        k, (h, w) = SUPERSAMPLE, self.cell
        font = ImageFont.truetype(files[0], self.em * k)
        shifts = range(-2 * k, 2 * k + 1)
        out = np.empty((len(self.alphabet), len(shifts), len(shifts), h, w), np.float32)
        for c, char in enumerate(self.alphabet):
            big = Image.new("L", (w * k, h * k))
            ImageDraw.Draw(big).text((w * k // 2, (3 + self.em * 0.95) * k), char, 255, font, "ms")
            seen = gaussian_filter(np.asarray(big) / 255, self.blur * k)
            for i, dy in enumerate(shifts):
                for j, dx in enumerate(shifts):
                    out[c, i, j] = np.roll(seen, (dy, dx), (0, 1))[::k, ::k]
        return out

    def scan(self) -> tuple[np.ndarray, np.ndarray]:
        """The true character of every cell, and the scanned cells."""
        rng = np.random.default_rng(self.seed)
        count = self.pages * self.rows * self.columns
        families = FAMILIES[self.script].split()
        drawn = [families[i] for i in rng.integers(len(families), size=count)]
        chars = [rng.choice(list(f[1:] or f)) if rng.random() < self.rare else f[0] for f in drawn]
        if self.script == "numbers":
            chars = [" " if index % 7 == 6 else char for index, char in enumerate(chars)]
        elif self.script == "chinese":
            chars = [CHINESE_PROSE[index % len(CHINESE_PROSE)] for index in range(count)]
        truth = np.array([self.alphabet.index(c) for c in chars])
        dy, dx = 3 * SUPERSAMPLE // 2 + rng.integers(SUPERSAMPLE, size=(2, count))
        grey = self.coverage[truth, dy, dx]
        return truth, grey + rng.normal(0, self.noise, grey.shape) > self.threshold

    def to_pages(self, cells: np.ndarray) -> list[np.ndarray]:
        h, w = self.cell
        grids = cells.reshape(self.pages, self.rows, self.columns, h, w).swapaxes(2, 3)
        return [np.pad(g.reshape(self.rows * h, self.columns * w), BORDER) for g in grids]

    def to_cells(self, pages: list[np.ndarray]) -> np.ndarray:
        h, w = self.cell
        grids = np.array(pages)[:, BORDER:-BORDER, BORDER:-BORDER]
        grids = grids.reshape(self.pages, self.rows, h, self.columns, w)
        return grids.swapaxes(2, 3).reshape(-1, h, w)

    def read(self, cells: np.ndarray) -> np.ndarray:
        """Log-likelihood of each character for each cell, at its best shift."""
        ink = cells.reshape(len(cells), -1).astype(np.float32)
        scores = []
        for shifted in self.coverage[: self.judged]:
            p = ndtr((shifted.reshape(-1, ink.shape[1]) - self.threshold) / self.noise).clip(0.002, 0.998)
            scores.append((ink @ np.log(p / (1 - p)).T + np.log(1 - p).sum(1)).max(1))
        return np.array(scores).T

    def substitutions(self, pages: list[np.ndarray]) -> tuple[list[str], int]:
        """The swaps in `pages`, such as '6>8', and how many cells were clear in the input."""
        truth, scanned = self.scan()
        chosen = (truth > 0) & (truth < self.judged)
        truth, scanned, result = truth[chosen], scanned[chosen], self.to_cells(pages)[chosen]

        def lead(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            scores, each = self.read(cells), np.arange(len(truth))
            right = scores[each, truth].copy()
            scores[each, truth] = -np.inf
            return right - scores.max(1), scores.argmax(1)

        clear = lead(scanned)[0] > CLEAR_MARGIN
        after, rival = lead(result)
        swapped = np.flatnonzero(clear & (after < -CLEAR_MARGIN))
        return [f"{self.alphabet[truth[i]]}>{self.alphabet[rival[i]]}" for i in swapped], int(clear.sum())


def write_pdf(sheet: Sheet, path: Path) -> None:
    first, *rest = (Image.fromarray(~page) for page in sheet.to_pages(sheet.scan()[1]))
    first.save(path, save_all=True, append_images=rest, resolution=sheet.dpi)


def ink_of(pdf: Path) -> list[np.ndarray]:
    """Every image of the PDF as Poppler decodes it, True where there is ink."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["pdfimages", pdf, f"{folder}/p"], check=True)
        dark = [np.asarray(Image.open(f).convert("L")) < 128 for f in sorted(Path(folder).iterdir())]
    return [page if page.mean() < 0.5 else ~page for page in dark]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("verb", choices=["make", "judge"])
    parser.add_argument("pdf", type=Path)
    parser.add_argument("--font", default="LiberationSans-Regular", help="a font file's stem")
    parser.add_argument("--pt", type=float, default=7)
    parser.add_argument("--dpi", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--blur", type=float, default=0.6)
    parser.add_argument("--noise", type=float, default=0.07)
    parser.add_argument("--threshold", type=float, default=0.45)
    parser.add_argument("--script", choices=FAMILIES, default="latin")
    parser.add_argument("--rare", type=float, default=RARE_SHARE)
    parser.add_argument("--pages", type=int, default=2)
    args = parser.parse_args()
    sheet = Sheet(**{name: value for name, value in vars(args).items() if name not in ("verb", "pdf")})
    if args.verb == "make":
        write_pdf(sheet, args.pdf)
        return 0
    swaps, clear = sheet.substitutions(ink_of(args.pdf))
    print(f"{len(swaps)} substitutions in {clear} clear characters", *sorted(set(swaps)))
    return 1 if swaps else 0


if __name__ == "__main__":
    sys.exit(main())
