"""List the whole-glyph moves that a dictionary may choose from.

A move is offered where the glyph is a typical member of the entry's class, no rival class explains it nearly
as well, and the bound would let it arrive. The judge has the last word on each move that is chosen.
"""

import numpy as np

from ocrmypdf_docrestore.compiled import kernel, leaf
from ocrmypdf_docrestore.glyphs.classes import Classes
from ocrmypdf_docrestore.glyphs.packed import Packed, difference, popcount, window
from ocrmypdf_docrestore.glyphs.search import aligned
from ocrmypdf_docrestore.glyphs.shapes import Pairs, Shapes
from ocrmypdf_docrestore.glyphs.templates import PHASES, STEPS, Templates, misfit
from ocrmypdf_docrestore.jbig2.bitmaps import view
from ocrmypdf_docrestore.symbols.dictionary import Dictionary
from ocrmypdf_docrestore.workers import in_parts

NEARLY_AS_WELL = 1.5
"""A rival matters when its total misfit is within this factor of the best."""
GOOD_ENOUGH = 8.0
"""Another class of the same shape will do when its total misfit is within this factor of the best."""
SLACK = 0.1
"""This is added to both, since a misfit can be 0. It is about one pixel that is well on the wrong side."""
PARTIAL_BITS, STUCK_BITS = 20.0, 7.0
"""A move that the bound stops short still costs the first, and the second for each pixel left behind."""
CHANGE_BITS = 0.04
"""Each changed pixel costs this, so that of entries that cost the same, the nearest to the scan is kept."""
MOST_STUCK = 8
"""With more pixels left behind, the entry is hardly better than any other."""
RESIZE = 0.5
"""A move may change the spread of the ink by this many pixels, at a radius of 1."""


def admitted(classes: Classes, names: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `classes.candidates` with -1 for each that is ruled out, and the glyphs that rivals contend for.

    `names` and `labels` are the characters that the classes and the glyphs were read as, or 0.
    """
    best = classes.totals.min(axis=1, keepdims=True)
    typical = (classes.peaks <= classes.limits[:, None]) & (classes.totals <= GOOD_ENOUGH * best + SLACK)
    typical &= typical[:, :1]
    gaps = np.zeros(typical.shape)
    columns = classes.candidates, classes.places, typical, gaps
    in_parts(len(gaps), lambda part: _gaps(classes.templates, *(column[part] for column in columns)))
    rivals = gaps > classes.limits[:, None]
    contested = (rivals & (classes.totals <= NEARLY_AS_WELL * best + SLACK)).any(axis=1)
    named = np.append(names, 0)[classes.candidates]
    misnamed = (named > 0) & (labels[:, None] > 0) & (named != labels[:, None])
    return np.where(typical & ~rivals & ~misnamed & ~contested[:, None], classes.candidates, -1), contested


@kernel
def _gaps(
    templates: Templates, candidates: np.ndarray, places: np.ndarray, wanted: np.ndarray, gaps: np.ndarray
) -> None:
    """Measure how untypical of a glyph's best class each other class is, rendered in the glyph's place."""
    for glyph in range(len(candidates)):
        for rank in range(1, candidates.shape[1]):
            if wanted[glyph, rank]:
                y, x = places[glyph, rank, 0], places[glyph, rank, 1]
                other = view(
                    templates.renderings, candidates[glyph, rank] * PHASES + y % STEPS * STEPS + x % STEPS
                )
                y, x = places[glyph, 0, 0] - y + y % STEPS, places[glyph, 0, 1] - x + x % STEPS
                gaps[glyph, rank] = misfit(other, view(templates.fields, candidates[glyph, 0]), y, x)[0]


def nearest(pool: Shapes, moves: tuple[Pairs, np.ndarray], learned: Dictionary) -> Pairs:
    """Return a second choice for each moved glyph: the entry in use that changes it least, or -1.

    The judge often accepts this one where it refuses the cheapest.
    """
    numbers = np.full(pool.size, -1)
    numbers[learned.sources] = np.arange(len(learned.sources))
    pairs, bits = moves
    usable = np.flatnonzero((numbers[pairs.entries] >= 0) & learned.moved[pairs.glyphs])
    pairs = pairs.take(usable[np.argsort(bits[usable], kind="stable")]).first_of_each()
    pairs = pairs.take(numbers[pairs.entries] != learned.pairs.entries[pairs.glyphs])
    result = Pairs.unpaired(len(learned.moved))
    result.entries[pairs.glyphs], result.corners[pairs.glyphs] = numbers[pairs.entries], pairs.corners
    return result


def offered(
    glyphs: Shapes, admitted: np.ndarray, pool: Shapes, owners: np.ndarray, radius: int
) -> tuple[Pairs, np.ndarray]:
    """Return each move onto an entry of an `admitted` class, and the bits that the glyph then costs."""
    starts = np.searchsorted(owners, np.arange(admitted.max(initial=0) + 2))
    longest = glyphs.sizes.max(initial=0) + pool.sizes.max(initial=0)

    def of_part(part: slice) -> tuple[Pairs, np.ndarray]:
        own, classes = glyphs.take(part), admitted[part]
        room = np.diff(starts)[classes[classes >= 0]].sum()
        pairs, bits = Pairs.unpaired(room), np.empty(room)
        rows = np.zeros((2, longest + 8), np.uint64)
        count = _moves(own, classes, pool, starts, radius, rows, pairs, bits)
        pairs.glyphs[:count] += part.start
        return pairs.take(np.arange(count)), bits[:count].copy()

    pairs, bits = zip(*in_parts(glyphs.size, of_part), strict=True)
    return Pairs.joined(pairs), np.concatenate(bits)


@kernel
def _moves(
    glyphs: Shapes,
    admitted: np.ndarray,
    pool: Shapes,
    starts: np.ndarray,
    radius: int,
    rows: np.ndarray,
    pairs: Pairs,
    bits: np.ndarray,
) -> int:
    count, was, now = 0, rows[0], rows[1]
    for glyph in range(len(admitted)):
        for own in admitted[glyph]:
            for entry in range(starts[own], starts[own + 1] if own >= 0 else 0):
                taller = abs(glyphs.spreads[glyph, 0] - pool.spreads[entry, 0])
                if max(taller, abs(glyphs.spreads[glyph, 1] - pool.spreads[entry, 1])) > RESIZE * radius:
                    continue
                corner = aligned(glyphs.centres, glyph, pool.centres, entry)
                changed = difference(glyphs.packed, glyph, pool.packed, entry, *corner)
                pixels = stuck_pixels(glyphs.packed, glyph, pool.packed, entry, *corner, radius, was, now)
                pixels += abs(glyphs.euler_numbers[glyph] - pool.euler_numbers[entry])
                if pixels <= MOST_STUCK:
                    pairs.glyphs[count], pairs.entries[count] = glyph, entry
                    bits[count] = CHANGE_BITS * changed + (
                        PARTIAL_BITS + STUCK_BITS * pixels if pixels else 0
                    )
                    pairs.corners[count, 0], pairs.corners[count, 1] = corner
                    count += 1
    return count


@leaf
def stuck_pixels(
    glyphs: Packed,
    glyph: int,
    entries: Packed,
    entry: int,
    top: int,
    left: int,
    radius: int,
    old: np.ndarray,
    new: np.ndarray,
) -> int:
    """Forecast, 64 pixels at a time, how many pixels the bound would keep from moving onto an entry.

    The entry's corner is at (top, left) in the glyph. `old` and `new` are scratch, a word for each row.
    """
    upper, first = min(top, 0) - radius, min(left, 0) - radius
    height = max(glyphs.frames[glyph, 1], top + entries.frames[entry, 1]) + radius - upper
    last = max(glyphs.frames[glyph, 2], left + entries.frames[entry, 2])
    inner = ~np.uint64(0) >> np.uint64(2 * radius) << np.uint64(radius)
    stuck = 0
    for column in range(first, last - radius, 64 - 2 * radius):
        window(glyphs, glyph, -upper, -column, old, height)
        window(entries, entry, top - upper, left - column, new, height)
        for y in range(radius, height - radius):
            added, removed = new[y] & ~old[y] & inner, old[y] & ~new[y] & inner
            if not added | removed:
                continue
            old_ink = old_paper = new_ink = new_paper = np.uint64(0)
            all_added, all_removed = added, removed
            for near in range(y - radius, y + radius + 1):
                was, now = old[np.uintp(near)], new[np.uintp(near)]
                old_ink, old_paper = old_ink | was, old_paper | ~was
                new_ink, new_paper = new_ink | now, new_paper | ~now
                if near > y:
                    all_added, all_removed = all_added & now & ~was, all_removed & was & ~now
            for _ in range(radius):
                old_ink, old_paper = _widened(old_ink), _widened(old_paper)
                new_ink, new_paper = _widened(new_ink), _widened(new_paper)
                all_added &= all_added >> np.uint64(1)
                all_removed &= all_removed >> np.uint64(1)
            far = added & ~(old_ink & new_paper) | removed & ~(old_paper & new_ink)
            stuck += popcount(far | all_added | all_removed)
    return stuck


@kernel
def _widened(word: np.uint64) -> np.uint64:
    return word | word << np.uint64(1) | word >> np.uint64(1)
