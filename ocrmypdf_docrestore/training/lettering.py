"""One long line of words in each of many fonts, drawn once and cut up for every page."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

LINE_HEIGHT = 40  # pixels, ascenders and descenders included
LINE_WIDTH = 3600  # pixels; longer than any line on a page
HANDWRITTEN = re.compile(
    "Dancing|Kristi|Breip|dkg|Humor|Comic|Kaushan|Leckerli|Rufscript|Steve|Delphine|Z003"
)
MOST_FONTS = 80  # of each kind of Latin lettering
OTHER_SCRIPTS = (  # The language for fontconfig, its letters, and the longest word.
    ("ru", "оооееааииннттссррввллккммддппуяыьгзбчйхжш", 11),
    ("ar", "ابتثجحخدذرزسشصضطعغفقكلمنهوي", 7),
    ("hi", "कखगचजटडतदनपबमयरलवशसह", 6),
    ("zh-cn", "".join(map(chr, range(0x4E00, 0x6000, 7))), 30),
)
FONTS_PER_SCRIPT = 5


@dataclass(frozen=True)
class Lettering:
    """Each field is a stack of lines of ink coverage, from 0 to 255."""

    prose: np.ndarray
    figures: np.ndarray  # capitals, amounts and dates
    handwriting: np.ndarray

    @classmethod
    def cached(cls, path: Path) -> "Lettering":
        """Read the lines from a file, which is first drawn from the installed fonts if it is missing."""
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                np.savez_compressed(file, **vars(draw_lettering()))
        with np.load(path) as saved:
            return cls(**saved)


def _fonts(rng: Generator, language: str) -> list[str]:
    listing = subprocess.check_output(["fc-list", "--format=%{file}\n", f":lang={language}"], text=True)
    paths = sorted({path for path in listing.splitlines() if path.endswith((".ttf", ".otf", ".ttc"))})
    return rng.permutation(paths).tolist()


def _line(font: str, words: list[str]) -> np.ndarray:
    line = Image.new("L", (LINE_WIDTH, LINE_HEIGHT))
    face = ImageFont.truetype(font, LINE_HEIGHT * 0.9)
    ImageDraw.Draw(line).text((0, LINE_HEIGHT * 0.76), " ".join(words)[:400], 255, face, "ls")
    return np.asarray(line) // 17 * 17  # Sixteen levels look the same and make a far smaller file.


def draw_lettering(most_fonts: int = MOST_FONTS) -> Lettering:
    """Set English words, taken at random from Python's own manual, and made-up words of other scripts."""
    rng = np.random.default_rng(0)
    english = np.array(re.findall(r"[A-Za-z]{1,12}[,.]?", topics["specialnames"]))
    latin = _fonts(rng, "en")
    if not latin:
        raise RuntimeError("fontconfig lists no fonts; install fonts-liberation")

    def words() -> list[str]:
        return rng.choice(english, 120).tolist()

    def amounts() -> list[str]:
        return [word.upper() if rng.random() < 0.5 else f"{10 ** rng.uniform(0, 5):,.2f}" for word in words()]

    written = [font for font in latin if HANDWRITTEN.search(font)]
    printed = [font for font in latin if font not in written]
    upright = [font for font in printed if not re.search("Italic|Oblique|Thin|Hair", font)]
    prose = [_line(font, words()) for font in upright[:most_fonts] + printed[: most_fonts // 6]]
    for language, letters, longest in OTHER_SCRIPTS:
        for font in _fonts(rng, language)[:FONTS_PER_SCRIPT]:
            lengths = rng.integers(1, longest + 1, 120)
            prose.append(_line(font, ["".join(rng.choice(list(letters), length)) for length in lengths]))
    return Lettering(
        np.stack(prose),
        np.stack([_line(font, amounts()) for font in upright[-most_fonts // 2 :]]),
        np.stack([_line(font, words()) for font in (written or printed)[:most_fonts]]),
    )
