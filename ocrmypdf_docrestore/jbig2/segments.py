"""Assemble whole streams, in the embedded form that PDF uses (T.88 7.2, 7.4 and Annex D.3)."""

import struct
from collections.abc import Sequence

import cv2
import numpy as np

from ocrmypdf_docrestore.jbig2.dictionary import Symbols, dictionaries
from ocrmypdf_docrestore.jbig2.generic import generic_region
from ocrmypdf_docrestore.jbig2.headers import GENERIC_REGION, PAGE_INFORMATION, SYMBOL_DICTIONARY, TEXT_REGION
from ocrmypdf_docrestore.jbig2.text import Instances, text_regions

MOST_IN_REGION = 40_000_000
"""A generic region has at most this many pixels, A4 at 600 dpi, since coding takes up to 4 bytes for
each."""


def globals_stream(symbols: Symbols) -> bytes:
    """Return the stream with the dictionaries that a group of pages shares."""
    return b"".join(
        _segment(number, SYMBOL_DICTIONARY, data, refers_to=range(number), page=0)
        for number, data in enumerate(dictionaries(symbols))
    )


def page_stream(
    rest: np.ndarray, instances: Sequence[Instances] = (), symbols: Symbols | None = None
) -> bytes:
    """Code one page as sets of `instances` of the shared `symbols`, with all other ink, `rest`, generic."""
    height, width = rest.shape
    shared = range(0)
    regions: list[tuple[int, bytes]] = []
    if symbols is not None:
        shared = range((symbols.roots > 0) + (symbols.bitmaps.size > symbols.roots))
        whole = _region(0, 0, width, height)
        regions += [
            (TEXT_REGION, whole + data) for part in instances for data in text_regions(part, symbols.bitmaps)
        ]
    left, top, ink_width, ink_height = cv2.boundingRect(rest)
    if ink_width or not regions:  # some viewers want one region even on a blank page
        ink = rest[top : top + max(ink_height, 1), left : left + max(ink_width, 1)]
        rows = max(MOST_IN_REGION // ink.shape[1], 1)
        for start in range(0, len(ink), rows):
            band = ink[start : start + rows]
            place = _region(left, top + start, band.shape[1], len(band))
            regions.append((GENERIC_REGION, place + generic_region(band)))
    information = struct.pack(">IIIIBH", width, height, 0, 0, 0, 0)
    return b"".join(
        _segment(number, kind, data, refers_to=shared if kind == TEXT_REGION else range(0), page=1)
        for number, (kind, data) in enumerate([(PAGE_INFORMATION, information), *regions], len(shared))
    )


def _region(left: int, top: int, width: int, height: int) -> bytes:
    return struct.pack(">IIIIB", width, height, left, top, 0)


def _segment(number: int, kind: int, data: bytes, refers_to: range, page: int) -> bytes:
    retained = (2 << len(refers_to)) - 2 | (kind == SYMBOL_DICTIONARY)
    references = b"".join(other.to_bytes(1 if number <= 256 else 2) for other in refers_to)
    header = struct.pack(">IBB", number, kind, len(refers_to) << 5 | retained) + references
    return header + struct.pack(">BI", page, len(data)) + data
