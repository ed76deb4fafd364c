"""Code a group of pages exactly as they are, with one shared dictionary where that pays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocrmypdf_docrestore import jbig2
from ocrmypdf_docrestore.glyphs.census import Census
from ocrmypdf_docrestore.glyphs.classes import classify
from ocrmypdf_docrestore.glyphs.page import Page
from ocrmypdf_docrestore.jbig2.bitmaps import Bitmaps, paint
from ocrmypdf_docrestore.jbig2.dictionary import MOST_SYMBOLS
from ocrmypdf_docrestore.jbig2.headers import TEXT_REGION, segments
from ocrmypdf_docrestore.symbols import dictionary, entropy
from ocrmypdf_docrestore.symbols.dictionary import Dictionary
from ocrmypdf_docrestore.symbols.layout import is_speck, lay_out
from ocrmypdf_docrestore.workers import each

MANY_SPECKS = 100
"""This many specks on a page repay a text region of their own."""
CLEAR_GAIN = 0.6
"""Symbols that take under this share of the estimated generic code are not compared with the real one."""
GLOBALS_OVERHEAD = 100
"""A PDF spends this many bytes on holding one more stream and referring to it."""


@dataclass(frozen=True)
class CodedGroup:
    shared: bytes
    """The globals stream; empty if no page needs it."""
    pages: list[bytes]

    @property
    def size(self) -> int:
        return len(self.shared) + sum(map(len, self.pages))


def encode(pages: Sequence[Page], entries: Bitmaps | None = None) -> CodedGroup:
    """Code the pages. `entries` is the dictionary that they were restored by, if they were."""
    census = Census.of([page.glyphs for page in pages])
    glyphs, copies = census.glyphs, census.copies
    if entries is None:
        pool = dictionary.candidates(glyphs, copies, classify(glyphs))[0]
        learned = dictionary.choose(glyphs, copies, pool)
    else:
        learned = dictionary.choose(
            glyphs, copies, dictionary.pool_of(entries, glyphs.bitmaps.take(copies > 1))
        )
    learned = dictionary.improved(glyphs, copies, learned)
    symbolic = with_dictionary(pages, census, learned) if 0 < learned.entries.size <= MOST_SYMBOLS else None
    if symbolic and _is_clear_gain(symbolic, census):
        return symbolic
    generic = CodedGroup(b"", list(each(lambda page: jbig2.page_stream(page.ink()), pages)))
    if not symbolic:
        return generic
    best = CodedGroup(
        symbolic.shared, [min(both, key=len) for both in zip(generic.pages, symbolic.pages, strict=True)]
    )
    return best if best.size + GLOBALS_OVERHEAD < generic.size else generic


def _is_clear_gain(symbolic: CodedGroup, census: Census) -> bool:
    """Say whether the symbols take so much less than a sample's generic code that none need be tried."""
    glyphs = census.glyphs
    generic_bits = entropy.generic_rate(glyphs.bitmaps, glyphs.outlines) * (glyphs.outlines @ census.copies)
    regions = (
        end - start for page in symbolic.pages for kind, start, end in segments(page) if kind == TEXT_REGION
    )
    return bool(8 * (len(symbolic.shared) + GLOBALS_OVERHEAD + sum(regions)) < CLEAR_GAIN * generic_bits)


def with_dictionary(pages: Sequence[Page], census: Census, learned: Dictionary) -> CodedGroup:
    kinds = np.concatenate(census.kinds)
    placed = learned.pairs.entries[kinds] >= 0
    corners = np.concatenate([page.corners for page in pages])[placed]
    numbers = np.repeat(np.arange(len(pages)), [page.glyphs.size for page in pages])[placed]
    kinds = kinds[placed]
    symbols, instances = lay_out(
        census.glyphs.bitmaps.take(kinds),
        corners,
        numbers,
        learned.entries,
        learned.pairs.take(kinds),
        learned.exact[kinds],
    )

    specks = is_speck(learned.entries)[learned.pairs.entries[kinds]]
    # An entry's margins can overhang the page, and Poppler draws such an instance wrongly.
    ends = instances.corners + instances.shapes(symbols.bitmaps)
    limits = np.array([page.shape for page in pages])[numbers]
    inside = ((instances.corners >= 0) & (ends <= limits)).all(axis=1)

    def stream(number: int) -> bytes:
        page, alone = pages[number], learned.pairs.entries[census.kinds[number]] < 0
        alone[~alone] = ~inside[numbers == number]
        rest = page.rest.unpack()
        paint(page.glyphs.take(alone), page.corners[alone], rest)
        own = inside & (numbers == number)
        parts = [own & ~specks, own & specks] if (own & specks).sum() >= MANY_SPECKS else [own]
        return jbig2.page_stream(rest, [instances.take(part) for part in parts], symbols)

    return CodedGroup(jbig2.globals_stream(symbols), list(each(stream, range(len(pages)))))
