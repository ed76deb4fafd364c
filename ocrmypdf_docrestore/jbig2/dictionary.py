"""Code symbol dictionaries (T.88 6.5 and 7.4.2)."""

import struct
from dataclasses import dataclass

import numpy as np

from ocrmypdf_docrestore.jbig2 import adaptive, integers, mq, refinement, script
from ocrmypdf_docrestore.jbig2.bitmaps import Bitmaps

MOST_SYMBOLS = 65_535
"""Every viewer lets a region refer to this many symbols."""


@dataclass(frozen=True)
class Symbols:
    """The bitmaps are in the order of their IDs. Runs of one height, in order of width, are cheapest."""

    bitmaps: Bitmaps
    parents: np.ndarray
    """The earlier symbol that each is refined from. The first symbols have none: -1."""
    parent_corners: np.ndarray
    """(n, 2): the top and left of the parent within the symbol."""

    def __post_init__(self) -> None:
        if self.bitmaps.size > MOST_SYMBOLS or not self.bitmaps.shapes.all():
            raise ValueError(f"there must be at most {MOST_SYMBOLS} symbols, none of them empty")
        if (self.parents >= np.arange(self.bitmaps.size)).any() or (self.parents[: self.roots] >= 0).any():
            raise ValueError("symbols without a parent come first, and a parent before its children")

    @property
    def roots(self) -> int:
        return int((self.parents < 0).sum())


def dictionaries(symbols: Symbols) -> list[bytes]:
    """Return the data of one segment for the roots, and of one that refers to it for the rest, if any."""
    roots, count = symbols.roots, symbols.bitmaps.size
    segments = [_dictionary(symbols, 0, roots, 0)] if roots else []
    if count > roots:
        segments.append(min((_dictionary(symbols, roots, count, template) for template in (0, 1)), key=len))
    return segments


def _dictionary(symbols: Symbols, first: int, last: int, template: int) -> bytes:
    refined = first > 0
    ids = np.arange(first, last)
    heights, widths = symbols.bitmaps.shapes[ids].T
    parents, (tops, lefts) = symbols.parents[ids], symbols.parent_corners[ids].T
    height_steps = np.diff(heights, prepend=0)
    opens = height_steps != 0
    body = script.steps(
        len(ids),
        (integers.HEIGHT_STEP, opens, height_steps),
        (integers.WIDTH_STEP, True, np.where(opens, widths, np.diff(widths, prepend=0))),
        (script.GENERIC_BITMAP, not refined, ids),
        (integers.PART_COUNT, refined, 1),
        (integers.SYMBOL_ID, refined, parents),
        (integers.SHIFT_X, refined, lefts),
        (integers.SHIFT_Y, refined, tops),
        (script.REFINED_BITMAP, refined, ids, parents, tops, lefts),
        (integers.WIDTH_STEP, np.roll(opens, -1), integers.END),
    )
    exports = script.steps(2, (integers.EXPORT_RUN, True, np.array([first, len(ids)])))
    header = struct.pack(">H", refined << 1 | template << 12) + adaptive.written(adaptive.NOMINAL)
    header += refinement.NOMINAL_AT_PIXELS[template] * refined + struct.pack(">II", len(ids), len(ids))
    both = np.concatenate([body, exports])
    bits = integers.id_bits(last)
    return header + mq.encode(script.decisions(both, symbols.bitmaps, symbols.bitmaps, bits, template))
