"""Lines of meaningless words in the installed fonts, drawn once and reused for every page."""

import subprocess
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

STRIP_HEIGHT = 24  # pixels for one line, ascenders and descenders included
STRIP_WIDTH = 4000  # pixels; longer than any line on a page
LATIN = "eeeeeetttttaaaaooooiiiinnnnssssrrrhhhlldddccuummffppggwybvk"
# Language for fontconfig, its letters, the longest word, and how many fonts to take.
SCRIPTS = (
    ("en", LATIN, 9, 48),
    ("en", LATIN.upper() + "0123456789" * 4 + ".,$", 7, 12),
    ("ru", "оооееааииннттссррввллккммддппуяыьгзбчйхжш", 11, 5),
    ("ar", "ابتثجحخدذرزسشصضطعغفقكلمنهوي", 7, 2),
    ("hi", "कखगचजटडतदनपबमयरलवशसह", 6, 2),
    ("zh-cn", "".join(map(chr, range(0x4E00, 0x6000, 7))), 30, 4),
)


def fonts_for(language: str) -> list[str]:
    listing = subprocess.run(
        ["fc-list", "--format=%{file}\n", f":lang={language}"], capture_output=True, text=True, check=True
    )
    return sorted({path for path in listing.stdout.splitlines() if path.endswith((".ttf", ".otf", ".ttc"))})


@cache
def strips() -> list[np.ndarray]:
    """One long line of ink coverage (0..255) for each chosen font."""
    rng = np.random.default_rng(0)
    drawn = []
    for language, letters, longest, count in SCRIPTS:
        for path in rng.permutation(fonts_for(language))[:count]:
            words = ("".join(rng.choice(list(letters), rng.integers(1, longest + 1))) for _ in range(150))
            strip = Image.new("L", (STRIP_WIDTH, STRIP_HEIGHT))
            font = ImageFont.truetype(str(path), STRIP_HEIGHT - 2)
            ImageDraw.Draw(strip).text((0, STRIP_HEIGHT - 6), " ".join(words)[:620], 255, font, "ls")
            drawn.append(np.asarray(strip))
    if not drawn:
        raise RuntimeError("fontconfig lists no fonts; install fonts-liberation")
    return drawn
