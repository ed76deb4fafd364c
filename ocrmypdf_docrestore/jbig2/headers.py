"""Read the segment headers of a page's stream, whichever encoder wrote it (T.88 7.2)."""

import struct
from collections.abc import Iterator

SYMBOL_DICTIONARY = 0
TEXT_REGION = 6
LAST_SYMBOLIC = 23
"""Up to here, segments are dictionaries of symbols or halftone patterns, or regions drawn from them."""
GENERIC_REGION = 38
PAGE_INFORMATION = 48
_PAGE_FLAGS = 16
"""The flags lie at this byte of a page information segment. Bit 0 says that the page is lossless."""


def segments(stream: bytes) -> Iterator[tuple[int, int, int]]:
    """List the type of each segment, and where its data starts and ends."""
    at = 0
    while at + 11 <= len(stream):
        number, flags, references = struct.unpack_from(">IBB", stream, at)
        count, at = references >> 5, at + 6
        if count == 7:  # the long form
            count = int.from_bytes(stream[at - 1 : at + 3]) & 0x1FFFFFFF
            at += 3 + (count + 8) // 8
        at += count * (1 if number <= 256 else 2 if number <= 65536 else 4) + (4 if flags & 64 else 1)
        start, at = at + 4, at + 4 + int.from_bytes(stream[at : at + 4])
        yield flags & 63, start, at


def uses_symbols(stream: bytes) -> bool:
    return any(kind <= LAST_SYMBOLIC for kind, _, _ in segments(stream))


def may_be_lossy(stream: bytes) -> bool:
    """Say whether the stream may differ from the scan that it was made from.

    Symbols may, whoever coded them. Generic coding is exact, although few encoders say so. Ours always does
    if it can, and is known by stating no resolution, no stripes and no other flag.
    """
    tails = [stream[at - 8 : at + 3] for at in _page_flags(stream)]
    return uses_symbols(stream) or not tails or not all(map(any, tails))


def claiming_lossless(stream: bytes) -> bytes:
    [at] = _page_flags(stream)
    return stream[:at] + bytes([stream[at] | 1]) + stream[at + 1 :]


def _page_flags(stream: bytes) -> list[int]:
    return [start + _PAGE_FLAGS for kind, start, _ in segments(stream) if kind == PAGE_INFORMATION]
