"""Cut touching letters apart, where the pieces are shapes that the document often has alone.

No pixel changes: the pieces are placed side by side again, and still touch.
"""

import numpy as np

from ocrmypdf_docrestore.compiled import kernel
from ocrmypdf_docrestore.glyphs.search import leaders, nearest
from ocrmypdf_docrestore.glyphs.shapes import Shapes, differences, measure, near_pairs, trimmed
from ocrmypdf_docrestore.glyphs.templates import majority
from ocrmypdf_docrestore.jbig2.bitmaps import Bitmaps, view

TOLERANCE = 0.5
"""This is the tolerance of `search.leaders` for the rough clusters that say which shapes are common."""
COMMON = 8
"""A shape that occurs this often pays for its own entry."""
WIDE = 1.4
"""Two letters are at least this many times as wide as the usual one."""
NECK = 0.22
"""Letters are parted in a column that has ink in at most this share of the glyph's height."""
MOST_CUTS = 12
"""At most this many columns are tried in one glyph."""
PIECE_BITS, DIFFERENCE_BITS, OUTLINE_BITS = 20.0, 1.5, 0.8
"""These are the rough costs of an ID with its position, of a pixel that differs from a common shape, and of
a pixel of outline that has no such shape."""


def find_cuts(glyphs: Shapes, copies: np.ndarray) -> dict[int, list[int]]:
    """Return, for each glyph that is worth cutting, the columns at which its pieces start and its width."""
    first, clusters = np.unique(leaders(glyphs, TOLERANCE), return_inverse=True)
    counts = np.bincount(clusters, copies)
    if not (counts >= COMMON).any():
        return {}
    corners = np.rint(glyphs.centres[first][clusters] - glyphs.centres).astype(np.int64)
    faces = majority(glyphs.bitmaps, clusters, corners, glyphs.bitmaps.shapes[first])
    common = measure(trimmed(faces.take(counts >= COMMON))[0])
    heights, widths = glyphs.bitmaps.shapes.T
    usual = np.median(widths[counts[clusters] >= COMMON])
    suspects = np.flatnonzero(
        (counts[clusters] < COMMON) & (widths >= WIDE * usual) & (widths >= 0.8 * heights)
    )

    spans = np.empty((len(suspects) * (MOST_CUTS + 2) ** 2 // 2, 3), np.int64)
    spans = spans[: _spans(glyphs.bitmaps, suspects, round(usual / 3) + 1, round(2.3 * usual), spans)]
    bits = _bits(measure(pieces(glyphs.bitmaps, spans)[0]), common)
    routes: dict[int, dict[int, tuple[float, list[int]]]] = {}
    for (glyph, start, end), cost in zip(spans.tolist(), bits.tolist(), strict=True):
        best = routes.setdefault(glyph, {0: (0.0, [0])})
        if start in best and best[start][0] + cost < best.get(end, (np.inf,))[0]:
            best[end] = best[start][0] + cost, [*best[start][1], end]
    whole = PIECE_BITS + OUTLINE_BITS * glyphs.outlines * (1 + 1 / counts[clusters]) / 2
    ends = {glyph: best[widths[glyph]] for glyph, best in routes.items() if widths[glyph] in best}
    return {glyph: columns for glyph, (cost, columns) in ends.items() if cost < whole[glyph]}


def pieces(glyphs: Bitmaps, spans: np.ndarray) -> tuple[Bitmaps, np.ndarray]:
    """Return the ink of each (glyph, first column, end column), and its top and left within the glyph."""
    numbers, starts, ends = spans.T
    offsets = np.column_stack([0 * starts, starts])
    slabs = glyphs.take(numbers).reframed(
        -offsets, np.column_stack([glyphs.shapes[numbers, 0], ends - starts])
    )
    tight, cut = trimmed(slabs)
    return tight, offsets + cut


def _bits(shapes: Shapes, common: Shapes) -> np.ndarray:
    pairs = near_pairs(shapes, common, nearest(shapes, common, 1, shortlist=3))
    bits = OUTLINE_BITS * shapes.outlines
    bits[pairs.glyphs] = np.minimum(bits[pairs.glyphs], DIFFERENCE_BITS * differences(shapes, common, pairs))
    return PIECE_BITS + bits


@kernel
def _spans(glyphs: Bitmaps, suspects: np.ndarray, narrowest: int, widest: int, spans: np.ndarray) -> int:
    """List each stretch between two necks that could be a letter, in order of its end."""
    count, necks = 0, np.zeros(MOST_CUTS + 2, np.int64)
    for glyph in suspects:
        bitmap = view(glyphs, glyph)
        height, width = bitmap.shape
        ink, found = np.zeros(width, np.int64), 1
        for y in range(height):
            for x in range(width):
                ink[x] += bitmap[y, x]
        for x in range(narrowest, width - narrowest):
            thinnest = ink[x] <= min(ink[x - 1], ink[x + 1], NECK * height)
            if thinnest and x - necks[found - 1] >= 2 and found <= MOST_CUTS:
                necks[found] = x
                found += 1
        necks[found] = width
        for end in range(1, found + 1 if found > 1 else 0):
            for start in range(end):
                if narrowest <= necks[end] - necks[start] <= min(widest, width - 1):
                    spans[count, 0], spans[count, 1], spans[count, 2] = glyph, necks[start], necks[end]
                    count += 1
    return count
