"""Choose the dictionary that makes the entries and the glyphs together cheapest.

Every glyph starts at its cheapest entry. Then, smallest first, a cluster is merged into its
neighbours whenever the bits of its entry, and the shorter IDs, outweigh what its members lose.
"""

import numpy as np

from ocrmypdf_docrestore.compiled import kernel, leaf
from ocrmypdf_docrestore.glyphs.shapes import Pairs

PASSES = 4
"""Clusters are assigned and merged this many times. Later passes change almost nothing."""


def agglomerate(
    pairs: Pairs, bits: np.ndarray, copies: np.ndarray, alone_bits: np.ndarray, entry_bits: np.ndarray
) -> np.ndarray:
    """Return, for each glyph, the pair that it is coded by, or -1 if it is cheapest with no entry.

    `bits` is the cost of each pair, `copies` how often each glyph occurs.
    """
    order = np.argsort(pairs.glyphs, kind="stable")
    starts = np.searchsorted(pairs.glyphs[order], np.arange(len(copies) + 1))
    entries, bits = pairs.entries[order], bits[order].astype(np.float64)
    # To begin with, an entry is as popular as the glyphs for which it is about the best.
    least = np.full(len(copies), np.inf)
    np.minimum.at(least, pairs.glyphs[order], bits)
    near_best = bits <= least[pairs.glyphs[order]] + 0.1
    uses = np.bincount(entries, copies[pairs.glyphs[order]] * near_best, len(entry_bits)) + 0.5
    chosen = np.full(len(copies), -1)
    for _ in range(PASSES):
        _assign(starts, entries, bits, alone_bits, uses, float(copies.sum()), chosen)
        owners = np.append(entries, len(entry_bits))[chosen]
        uses = np.bincount(owners, copies, len(entry_bits) + 1)[:-1].astype(np.float64)
        _merge(
            starts,
            entries,
            bits,
            copies,
            alone_bits,
            entry_bits,
            np.argsort(uses, kind="stable"),
            uses,
            chosen,
        )
    return np.append(order, -1)[chosen]


@leaf
def _cheapest(
    first: int, last: int, entries: np.ndarray, bits: np.ndarray, prices: np.ndarray, alone: float
) -> tuple[int, float]:
    best, fewest = -1, alone
    for pair in range(first, last):
        if bits[pair] + prices[entries[pair]] < fewest:
            best, fewest = pair, bits[pair] + prices[entries[pair]]
    return best, fewest


@kernel
def _prices(uses: np.ndarray, total: float) -> np.ndarray:
    """Compute the bits of each entry's ID, which are infinite for one that is out of use."""
    prices = np.empty(len(uses))
    for entry in range(len(uses)):
        prices[entry] = np.log2(total / uses[entry])
    return prices


@kernel
def _assign(
    starts: np.ndarray,
    entries: np.ndarray,
    bits: np.ndarray,
    alone_bits: np.ndarray,
    uses: np.ndarray,
    total: float,
    chosen: np.ndarray,
) -> None:
    prices = _prices(uses, total)
    for glyph in range(len(chosen)):
        chosen[glyph] = _cheapest(starts[glyph], starts[glyph + 1], entries, bits, prices, alone_bits[glyph])[
            0
        ]


@kernel
def _merge(
    starts: np.ndarray,
    entries: np.ndarray,
    bits: np.ndarray,
    copies: np.ndarray,
    alone_bits: np.ndarray,
    entry_bits: np.ndarray,
    order: np.ndarray,
    uses: np.ndarray,
    chosen: np.ndarray,
) -> None:
    heads, following, total = np.full(len(uses), -1), np.full(len(chosen), -1), 0.0
    for glyph in range(len(chosen)):
        total += copies[glyph]
        if chosen[glyph] >= 0:
            following[glyph], heads[entries[chosen[glyph]]] = heads[entries[chosen[glyph]]], glyph
    prices, elsewhere = _prices(uses, total), np.empty(len(chosen), np.int64)
    for entry in order:
        price, prices[entry] = prices[entry], np.inf
        loss, glyph = 0.0, heads[entry]
        while glyph >= 0:
            elsewhere[glyph], cost = _cheapest(
                starts[glyph], starts[glyph + 1], entries, bits, prices, alone_bits[glyph]
            )
            # Joining another cluster also shortens the IDs of its members, by about a bit in all.
            loss += copies[glyph] * (cost - bits[chosen[glyph]] - price - 1)
            glyph = following[glyph]
        if loss >= entry_bits[entry]:
            prices[entry] = price
            continue
        uses[entry], glyph = 0, heads[entry]
        while glyph >= 0:
            chosen[glyph], after = elsewhere[glyph], following[glyph]
            if chosen[glyph] >= 0:
                home = entries[chosen[glyph]]
                following[glyph], heads[home] = heads[home], glyph
                uses[home] += copies[glyph]
                prices[home] = np.log2(total / uses[home])
            glyph = after
