"""Generated pages, as a scanner would deliver them. Run this module to remake fixtures/scan.pdf."""

from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import gaussian_filter

FIXTURES = Path(__file__).parents[1] / "fixtures"
FINE = 4
"""Pages are drawn this much finer than they are scanned, so that letters meet the grid at every phase."""
WORDS = """the harbour board ordered that seven barges should carry grain between northern ports during
autumn and each master must keep an honest account of cargo weather wages and repairs for the
annual audit""".split()  # noqa: SIM905


def prose(lines, seed=0, words=7):
    rng = np.random.default_rng(seed)
    return [" ".join([*rng.choice(WORDS, words), str(rng.integers(1000, 9999))]) for _ in range(lines)]


@cache
def font(name, em):
    return ImageFont.truetype(f"{name}.ttf", em * FINE)


def coverage(lines, em=46, face="LiberationSerif-Regular", width=1300):
    """The share of each pixel that ink covers, through the scanner's optics."""
    pitch = round(1.4 * em)
    page = Image.new("L", (width * FINE, (len(lines) + 2) * pitch * FINE))
    for number, line in enumerate(lines, 1):
        ImageDraw.Draw(page).text((em * FINE, number * (pitch * FINE + 1)), line, 255, font(face, em))
    return gaussian_filter(np.asarray(page.reduce(FINE), np.float32) / 255, 0.55)


def scanned(covered, seed=0, noise=0.08):
    return (covered + np.random.default_rng(seed).normal(0, noise, covered.shape) > 0.45).astype(np.uint8)


@cache
def text_page(seed=0, lines=10):
    """Ink of a 300 dpi page of prose. It is shared between tests, so copy it before changing it."""
    return scanned(coverage(prose(lines, seed)), seed)


def colour_page(seed=0, lines=10):
    """The same on cream paper, with a red stamp below the text."""
    covered = np.pad(coverage(prose(lines, seed)), ((0, 260), (0, 0)))[..., None]
    page = Image.fromarray((np.array([246, 240, 222]) * (1 - 0.88 * covered)).astype(np.uint8))
    ImageDraw.Draw(page).ellipse(
        (800, page.height - 260, 1100, page.height - 40), outline=(200, 40, 50), width=9
    )
    grain = np.random.default_rng(seed).normal(0, 2, (page.height, page.width, 1))
    return Image.fromarray((np.asarray(page) + grain).clip(0, 255).astype(np.uint8))


def askew(page, degrees):
    """Turn a page's coverage, or a colour page, anticlockwise, as a careless feeder does."""
    if isinstance(page, np.ndarray):
        return np.asarray(Image.fromarray(page).rotate(degrees, Image.Resampling.BICUBIC, expand=True))
    return page.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=page.getpixel((0, 0)))


def save_scan(path, pages, dpi=300):
    """A PDF or a TIFF, by its name, of Group 4 pages."""
    first, *rest = (Image.fromarray(page == 0) for page in pages)
    how = {"resolution": dpi} if path.suffix == ".pdf" else {"dpi": (dpi, dpi), "compression": "group4"}
    first.save(path, save_all=True, append_images=rest, **how)
    return path


if __name__ == "__main__":
    save_scan(FIXTURES / "scan.pdf", [scanned(coverage(prose(48, n, 16), width=2480), n) for n in range(3)])
