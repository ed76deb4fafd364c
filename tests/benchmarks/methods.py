"""The paper's comparison, built from the product's parts: four of its methods, and ours.

python -m tests.benchmarks.methods SHARED [PICTURE.png]
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ocrmypdf_docrestore.glyphs import Page
from ocrmypdf_docrestore.glyphs.census import Census
from ocrmypdf_docrestore.glyphs.search import leaders, nearest_earlier
from ocrmypdf_docrestore.glyphs.shapes import Pairs, differences, near_pairs
from ocrmypdf_docrestore.jbig2.bitmaps import paste, view
from ocrmypdf_docrestore.restore.canvas import Canvas
from ocrmypdf_docrestore.restore.descent import descend
from ocrmypdf_docrestore.symbols import dictionary, encode
from ocrmypdf_docrestore.symbols.coding import with_dictionary
from ocrmypdf_docrestore.symbols.entropy import Prior
from tests.benchmarks.common import PRINT_SET, dpi_of, geometric_mean, inks, restored
from tests.scans import prose

VARIANCES = (0.10, 0.12, 0.14, 0.16)
WXOR_LIMIT = 0.27
"""The paper's, for each pixel of the glyph's box."""
XOR_TOLERANCE = 0.2
"""For the clustering that agglomeration starts from."""
ROUNDS = 3


def taken_apart(ink, dpi):
    page = Page.of(ink, dpi)
    return page, Census.of([page.glyphs])


def weighted_xor(glyphs, one, other):
    """Each differing pixel counts once for every differing pixel in its 3 x 3 window."""
    glyph = np.pad(view(glyphs.bitmaps, one), 4)
    entry = np.zeros_like(glyph)
    paste(
        view(glyphs.bitmaps, other),
        entry,
        *np.rint(glyphs.centres[one] - glyphs.centres[other]).astype(int) + 4,
    )
    wrong = glyph ^ entry
    return (cv2.boxFilter(wrong, -1, (3, 3), normalize=False) * wrong).sum() / glyphs.bitmaps.shapes[
        one
    ].prod()


def wxor_lossless(ink, dpi):
    page, census = taken_apart(ink, dpi)
    glyphs, heads = census.glyphs, np.arange(census.glyphs.size)
    for one, earlier in enumerate(nearest_earlier(glyphs, 4, 16)):
        scores = [(weighted_xor(glyphs, one, head), head) for head in set(heads[earlier[earlier >= 0]])]
        heads[one] = min([(WXOR_LIMIT, one), *scores])[1]
    first, clusters = np.unique(heads, return_inverse=True)
    entries = glyphs.take(first)
    pairs = near_pairs(glyphs, entries, clusters[:, None])
    learned = dictionary.Dictionary(
        entries.bitmaps, pairs, differences(glyphs, entries, pairs) == 0, None, None, None
    )
    return ink, with_dictionary([page], census, learned).size


def agglomerated(census):
    return dictionary.choose(
        census.glyphs, census.copies, census.glyphs.take(np.unique(leaders(census.glyphs, XOR_TOLERANCE)))
    )


def cee_lossless(ink, dpi):
    page, census = taken_apart(ink, dpi)
    return ink, with_dictionary([page], census, agglomerated(census)).size


def descended(scan, page, entries, pairs, prior):
    canvas = Canvas.of(scan, 1)._replace(ink=page.ink())
    glyphs = page.glyphs.reframed(np.ones_like(page.corners), page.glyphs.shapes + 2)
    descend(canvas, glyphs, page.corners - 1, entries, pairs.shifted(1), prior, False)
    return canvas.ink


def mbir_mrf(ink, dpi):
    """An 8-neighbour field is a table over the four neighbours that come earlier."""
    taps = np.array([(-1, -1, 0, 16), (-1, 0, 0, 8), (-1, 1, 0, 4), (0, -1, 0, 2)])
    unlike = (np.arange(32)[:, None] >> np.arange(1, 5) & 1) != (np.arange(32)[:, None] & 1)
    prior = Prior((unlike @ np.array([1.4, 0.7, 1.4, 0.7])).astype(np.float32), taps, 0)
    page = Page.of(ink, dpi)
    return cee_lossless(descended(ink, page, page.glyphs, Pairs.unpaired(page.glyphs.size), prior), dpi)


def mbir_dl(scan, dpi):
    ink = scan
    for _ in range(ROUNDS):
        page, census = taken_apart(ink, dpi)
        learned = agglomerated(census)
        pairs = learned.pairs.take(census.kinds[0])._replace(glyphs=np.arange(page.glyphs.size))
        ink = descended(scan, page, learned.entries, pairs.take(pairs.entries >= 0), learned.prior)
    return cee_lossless(ink, dpi)


def ours(ink, dpi):
    pages, entries = restored([ink], dpi)
    return pages[0].ink(), encode(pages, entries).size


METHODS = {
    "WXOR-Lossless": wxor_lossless,
    "CEE-Lossless": cee_lossless,
    "MBIR-MRF": mbir_mrf,
    "MBIR-DL": mbir_dl,
    "ours": ours,
}


def clean_page(face, em):
    """As a PDF viewer would render it: every copy of a letter is the same bitmap."""
    page, font = (
        Image.new("1", (2550, 3300)),
        ImageFont.truetype(f"{face}.ttf", em, layout_engine=ImageFont.Layout.BASIC),
    )
    for number, line in enumerate(prose(3000 * 10 // (13 * em), em, 660 // em)):
        ImageDraw.Draw(page).text((150, 150 + number * (13 * em // 10)), line, 1, font)
    return np.asarray(page).astype(np.uint8)


def noisy(clean, variance, rng):
    weights = np.exp(-(np.mgrid[-1:2, -1:2] ** 2).sum(axis=0) / (2 * variance))
    return (rng.random(clean.shape) < cv2.filter2D(clean, cv2.CV_64F, weights / weights.sum())).view(np.uint8)


def main(shared, picture=None):
    rng, removed, synthetic, real = np.random.default_rng(0), [], [], []
    for face, em in (("LiberationSerif-Regular", 46), ("LiberationSans-Regular", 42)):
        clean = clean_page(face, em)
        for variance in VARIANCES:
            scan = noisy(clean, variance, rng)
            results = [method(scan, 300) for method in METHODS.values()]
            removed.append([1 - (ink != clean).sum() / (scan != clean).sum() for ink, _ in results])
            synthetic.append([results[1][1] / size for _, size in results])
            print(face, variance, np.round(removed[-1], 3), np.round(synthetic[-1], 2), flush=True)
    if picture:
        strips = [np.pad(ink[150:204, 150:560], 2) for ink in (clean, scan, *(ink for ink, _ in results[2:]))]
        rows = Image.fromarray(
            np.pad(
                255 - 255 * np.kron(np.vstack(strips), np.ones((2, 2), np.uint8)),
                ((0, 0), (130, 0)),
                constant_values=255,
            )
        )
        for number, title in enumerate(["clean", "noisy", *list(METHODS)[2:]]):
            ImageDraw.Draw(rows).text((8, 116 * number + 45), title, 0, font_size=20)
        rows.save(picture, optimize=True)
    for name in PRINT_SET:
        source = Path(shared) / f"corpus/bilevel/{name}.tif"
        ink = next(ink for number, ink in enumerate(inks(source)) if number == 5)
        sizes = [method(ink, dpi_of(source))[1] for method in METHODS.values()]
        real.append([sizes[1] / size for size in sizes])
    print("method          wrong pixels removed   smaller than CEE-Lossless: synthetic, real")
    for column, method in enumerate(METHODS):
        ratios = (geometric_mean(row[column] for row in table) for table in (synthetic, real))
        print("{:15} {:20.1%} {:38.2f} {:5.2f}".format(method, np.mean(removed, axis=0)[column], *ratios))


if __name__ == "__main__":
    main(*sys.argv[1:])
