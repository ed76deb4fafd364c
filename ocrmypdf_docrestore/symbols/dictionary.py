"""Learn a dictionary for a set of glyphs, under the cost of coding them with it."""

from dataclasses import dataclass

import numpy as np

from ocrmypdf_docrestore.glyphs.classes import Classes
from ocrmypdf_docrestore.glyphs.search import nearest
from ocrmypdf_docrestore.glyphs.shapes import (
    Pairs,
    Shapes,
    differences,
    distinct,
    measure,
    near_pairs,
    trimmed,
)
from ocrmypdf_docrestore.glyphs.templates import PHASES, majority
from ocrmypdf_docrestore.jbig2.bitmaps import Bitmaps, join
from ocrmypdf_docrestore.symbols import entropy
from ocrmypdf_docrestore.symbols.agglomerate import agglomerate
from ocrmypdf_docrestore.symbols.entropy import Prior

# The bits that are not pixels, from the byte counts of real files.
POSITION_BITS = 7.0
REFINEMENT_BITS = 6.0
"""A refined instance spends this much on its flag, size and offset."""
ALONE_BITS = 25.0
"""A glyph with no entry spends this on its first pixels, whose contexts each page has to learn afresh."""
ENTRY_BITS = 30.0
"""An entry spends this on its size and parent, and on teaching each page's ID coder about it."""
ENTRY_SHARE = 0.55
"""An entry, refined from another, costs about this share of a glyph with no entry."""

ALL_PHASES_FROM = 6
"""A class with fewer members than this cannot pay for more than one rendering."""
BEST_MEMBERS = 3
"""This many real glyphs join a class's renderings, which may break a hairline that every scan has whole."""
COMMON_COPIES = 3
"""A bitmap that occurs more often is a candidate as it stands."""

MOST_OVERHANG = 4
"""A glyph may start this many pixels left of its entry, whose margin `layout` must widen to match."""
REFERENCES = 4
"""A glyph's bits are counted under this many entries, the nearest by XOR."""


@dataclass(frozen=True)
class Dictionary:
    entries: Bitmaps
    pairs: Pairs
    """One for each glyph, in order. Its entry is -1 if it has none."""
    exact: np.ndarray
    """For each glyph, whether it is its entry, pixel for pixel."""
    moved: np.ndarray
    """For each glyph, whether it is to be moved onto its entry."""
    prior: Prior
    sources: np.ndarray
    """For each entry, its number in the pool that it was chosen from."""


def candidates(glyphs: Shapes, copies: np.ndarray, classes: Classes) -> tuple[Shapes, np.ndarray]:
    """Return possible entries in order of class, and the class of each, or one past the last for none."""
    count = len(classes.sizes)
    large = np.repeat(classes.sizes >= ALL_PHASES_FROM, PHASES)
    renderings = np.flatnonzero(large | (np.arange(count * PHASES) % PHASES == 0))
    homes = np.where(classes.members < 0, count, classes.members)
    order = np.lexsort((classes.totals[:, 0], homes))
    ranks = np.arange(len(order)) - np.searchsorted(homes[order], homes[order])
    members = order[(ranks < BEST_MEMBERS) | (homes[order] == count) | (copies[order] > COMMON_COPIES)]
    faces = trimmed(classes.templates.renderings.take(renderings))[0]
    bitmaps = join([faces, glyphs.bitmaps.take(members).copy()])
    owners = np.concatenate([renderings // PHASES, homes[members]])
    kept = distinct(bitmaps)[0]
    kept = kept[bitmaps.shapes[kept, 0] > 0]
    kept = kept[np.argsort(owners[kept], kind="stable")]
    return measure(bitmaps.take(kept)), owners[kept]


def choose(
    glyphs: Shapes, copies: np.ndarray, pool: Shapes, moves: tuple[Pairs, np.ndarray] | None = None
) -> Dictionary:
    """Keep the part of `pool` that pays. Glyphs are refined, or take one of the `moves` at its bits."""
    offered, offered_bits = moves or (Pairs.unpaired(0), np.zeros(0))
    unmoved = np.bincount(offered.glyphs, minlength=glyphs.size) < REFERENCES
    found = np.full((glyphs.size, REFERENCES), -1)
    found[unmoved] = nearest(glyphs.take(unmoved), pool, REFERENCES, shortlist=16)
    pairs = near_pairs(glyphs, pool, found)
    pairs = pairs.take(pairs.corners[:, 1] <= MOST_OVERHANG)
    differ = differences(glyphs, pool, pairs) > 0
    prior = entropy.learn_conditional(glyphs.bitmaps, pool.bitmaps, pairs.take(differ).first_of_each())
    bits = differ * (entropy.conditional_bits(glyphs.bitmaps, pool.bitmaps, pairs, prior) + REFINEMENT_BITS)

    pairs = Pairs.joined([offered, pairs])
    rate = entropy.generic_rate(glyphs.bitmaps, glyphs.outlines)
    chosen = agglomerate(
        pairs,
        np.concatenate([offered_bits, bits]) + POSITION_BITS,
        copies,
        ALONE_BITS + rate * glyphs.outlines,
        ENTRY_BITS + ENTRY_SHARE * rate * pool.outlines,
    )
    paired, pairs = chosen >= 0, pairs.take(chosen[chosen >= 0])
    result, exact = Pairs.unpaired(glyphs.size), np.zeros(glyphs.size, bool)
    used, result.entries[paired] = np.unique(pairs.entries, return_inverse=True)
    result.corners[paired], exact[paired] = pairs.corners, differences(glyphs, pool, pairs) == 0
    return Dictionary(
        pool.bitmaps.take(used).copy(), result, exact, paired & (chosen < len(offered_bits)), prior, used
    )


def improved(glyphs: Shapes, copies: np.ndarray, dictionary: Dictionary) -> Dictionary:
    """Let each cluster vote on its entry's pixels, and choose again."""
    _, clusters, corners = dictionary.pairs
    voted = majority(glyphs.bitmaps, clusters, -corners, dictionary.entries.shapes)
    return choose(glyphs, copies, pool_of(voted, glyphs.bitmaps.take((clusters < 0) | (copies > 2))))


def pool_of(*parts: Bitmaps) -> Shapes:
    """Return the bitmaps as candidate entries: trimmed, with none blank and none twice."""
    tight = join([trimmed(part)[0] for part in parts])
    tight = tight.take(tight.shapes[:, 0] > 0)
    return measure(tight.take(distinct(tight)[0]))
