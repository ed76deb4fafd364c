"""Turn a dictionary and its glyphs into the symbols and instances of the JBIG2 writer."""

import numpy as np

from ocrmypdf_docrestore.glyphs.search import nearest_earlier
from ocrmypdf_docrestore.glyphs.shapes import Pairs, measure, near_pairs
from ocrmypdf_docrestore.jbig2 import Bitmaps, Instances, Symbols
from ocrmypdf_docrestore.symbols import entropy, typeset

LEFTMOST, RIGHTMOST = -5, 1
"""A reference may start at these columns of what is refined from it. Beyond them, PDFBox's JBIG2 plugin
3.0.3 loses its place in the stream."""
PARENT_BITS = 14
"""A refined entry spends this much on its parent's ID and offset."""
SPECK = 3
"""An entry of up to this many pixels across is dust. It lies anywhere, and among letters it would spoil the
statistics of their positions."""
TIER = 8
"""Entries whose uses are within this factor are ordered by size."""


def is_speck(bitmaps: Bitmaps) -> np.ndarray:
    return bitmaps.shapes.max(axis=1) <= SPECK


def lay_out(
    glyphs: Bitmaps, corners: np.ndarray, pages: np.ndarray, entries: Bitmaps, pairs: Pairs, exact: np.ndarray
) -> tuple[Symbols, Instances]:
    """Make an instance for each glyph, which lies at `corners` on its page and is paired with an entry."""
    origins = corners + pairs.corners
    boxes = np.hstack([origins, origins + entries.shapes[pairs.entries]])
    letters = ~is_speck(entries)[pairs.entries]
    left, below, right = typeset.margins(
        pages[letters], pairs.entries[letters], boxes[letters], entries.size
    ).T
    np.maximum.at(left, pairs.entries, pairs.corners[:, 1] - RIGHTMOST)
    insets = np.column_stack([np.ones_like(left), left])
    framed = entries.reframed(insets, entries.shapes + np.column_stack([1 + below, left + right]))
    symbols, ids = _family_tree(entries, framed, insets, np.bincount(pairs.entries, minlength=entries.size))

    # A refined instance keeps its symbol's frame where it fits, so that its size and offset are all 0.
    origins = origins - insets[pairs.entries]
    starts = np.minimum(origins, corners)
    ends = np.maximum(origins + framed.shapes[pairs.entries], corners + glyphs.shapes)
    refined = glyphs.reframed(corners - starts, np.where(exact[:, None], 0, ends - starts))
    return symbols, Instances(ids[pairs.entries], starts, refined, origins - starts)


def _family_tree(
    entries: Bitmaps, framed: Bitmaps, insets: np.ndarray, uses: np.ndarray
) -> tuple[Symbols, np.ndarray]:
    """Order the entries, and refine each from an earlier one where that is cheaper. Also gives their IDs."""
    # Entries of like frequency lie together, which the ID coder learns quickly.
    tiers = -(np.log(uses) / np.log(TIER)).astype(np.int64)
    order = np.lexsort((framed.shapes[:, 1], framed.shapes[:, 0], tiers))
    shapes = measure(entries.take(order))
    pairs = near_pairs(shapes, shapes, nearest_earlier(shapes, 5, shortlist=12))
    prior = entropy.learn_conditional(shapes.bitmaps, shapes.bitmaps, pairs.first_of_each())
    bits = entropy.conditional_bits(shapes.bitmaps, shapes.bitmaps, pairs, prior) + PARENT_BITS
    alone = entropy.generic_rate(shapes.bitmaps, shapes.outlines) * shapes.outlines[pairs.glyphs]
    lefts = pairs.corners[:, 1] + insets[order[pairs.glyphs], 1] - insets[order[pairs.entries], 1]
    paying = np.flatnonzero((bits < alone) & (lefts >= LEFTMOST) & (lefts <= RIGHTMOST))
    pairs = pairs.take(paying[np.argsort(bits[paying], kind="stable")])
    child, parent, corners = pairs.first_of_each()
    child, parent = order[child], order[parent]

    parents, parent_corners = np.full(entries.size, -1), np.zeros((entries.size, 2), np.int64)
    parents[child], parent_corners[child] = parent, corners + insets[child] - insets[parent]
    order = order[np.argsort(parents[order] >= 0, kind="stable")]
    ids = np.argsort(order)
    return Symbols(framed.take(order), np.append(ids, -1)[parents[order]], parent_corners[order]), ids
