"""The prior says what a bitmap costs in bits, given its dictionary entry or given nothing.

Each pixel is Bernoulli, conditioned on its JBIG2 context. The parameters φ are counts with a
Beta(2, 2) prior, so the prior's -log is close to the size of the file.
"""

from typing import NamedTuple

import numpy as np

from ocrmypdf_docrestore.compiled import kernel
from ocrmypdf_docrestore.glyphs.shapes import Pairs
from ocrmypdf_docrestore.jbig2 import adaptive, mq, script
from ocrmypdf_docrestore.jbig2.bitmaps import Bitmaps, view
from ocrmypdf_docrestore.jbig2.mq import REFINEMENT_CONTEXTS, REPEAT_SHIFT
from ocrmypdf_docrestore.jbig2.refinement import TEMPLATES, put_refinement
from ocrmypdf_docrestore.workers import in_parts

SAMPLE = 3000
"""At most this many bitmaps are counted, since more would not change φ."""
TEMPLATE = 1
"""This refinement template has 1,024 contexts: four earlier pixels of the glyph and six of its entry."""


class Prior(NamedTuple):
    bits: np.ndarray
    """float32, indexed by a decision: its context times 2, plus the pixel."""
    taps: np.ndarray
    """(n, 4): the pixels of a context, as (dy, dx, whether it is the entry's, its weight in a decision)."""
    base: int
    """The first decision of this kind."""


def _taps(own: list[tuple[int, int]], entry: list[tuple[int, int]], mask: int) -> np.ndarray:
    pixels = [(*place, 0) for place in own] + [(*place, 1) for place in entry]
    return np.array([(*pixel, 2 << bit) for bit, pixel in enumerate(reversed(pixels)) if mask >> bit & 1])


_GENERIC_TAPS = _taps([*map(tuple, adaptive.NOMINAL[::-1]), *adaptive.FIXED], [], -1)
_REFINEMENT_TAPS = _taps(
    [(-1, -1), (-1, 0), (-1, 1), (0, -1)],
    [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1)],
    TEMPLATES[TEMPLATE],
)


def learn_conditional(glyphs: Bitmaps, entries: Bitmaps, pairs: Pairs) -> Prior:
    glyph, entry, corners = pairs.take(_sample(len(pairs.glyphs)))
    steps = script.steps(
        len(glyph), (script.REFINED_BITMAP, True, glyph, entry, corners[:, 0], corners[:, 1])
    )
    bits = _fitted(script.decisions(steps, glyphs, entries, 0, TEMPLATE))
    return Prior(bits, _REFINEMENT_TAPS, 2 * REFINEMENT_CONTEXTS)


def learn_generic(glyphs: Bitmaps) -> Prior:
    return Prior(_fitted(_generic_decisions(glyphs)), _GENERIC_TAPS, 0)


def generic_rate(glyphs: Bitmaps, outlines: np.ndarray) -> float:
    """Return what these glyphs cost with no entry, in bits for each pixel of outline."""
    return 8 * len(mq.encode(_generic_decisions(glyphs))) / max(outlines[_sample(glyphs.size)].sum(), 1)


def conditional_bits(glyphs: Bitmaps, entries: Bitmaps, pairs: Pairs, prior: Prior) -> np.ndarray:
    bits, largest = np.zeros(len(pairs.glyphs)), glyphs.shapes.prod(axis=1).max(initial=0)

    def count(part: slice) -> None:
        scratch = np.empty(largest, np.int32)
        _conditional_bits(
            glyphs, entries, pairs.take(part), prior.bits, TEMPLATES[TEMPLATE], scratch, bits[part]
        )

    in_parts(len(bits), count)
    return bits


def _sample(count: int) -> np.ndarray:
    return np.arange(0, count, count // SAMPLE + 1)


def _generic_decisions(glyphs: Bitmaps) -> np.ndarray:
    sample = glyphs.take(_sample(glyphs.size))
    bitmaps = sample.reframed(np.ones((sample.size, 2)), sample.shapes + 2)
    steps = script.steps(bitmaps.size, (script.GENERIC_BITMAP, True, np.arange(bitmaps.size)))
    return script.decisions(steps, bitmaps, bitmaps, 0, 0)


def _fitted(decisions: np.ndarray) -> np.ndarray:
    repeats, kinds = np.divmod(decisions, 1 << REPEAT_SHIFT)
    counts = np.bincount(kinds, repeats + 1, minlength=4 * REFINEMENT_CONTEXTS).reshape(-1, 2) + 1
    return np.log2(counts.sum(axis=1, keepdims=True) / counts).astype(np.float32).ravel()


@kernel
def _conditional_bits(
    glyphs: Bitmaps,
    entries: Bitmaps,
    pairs: Pairs,
    table: np.ndarray,
    template: int,
    scratch: np.ndarray,
    bits: np.ndarray,
) -> None:
    for index in range(len(bits)):
        glyph, entry = view(glyphs, pairs.glyphs[index]), view(entries, pairs.entries[index])
        top, left = pairs.corners[index, 0], pairs.corners[index, 1]
        total = np.float32(0)
        for at in range(put_refinement(scratch, 0 * index, glyph, entry, top, left, template)):
            total += table[np.uintp(scratch[at])]
        bits[index] = total
