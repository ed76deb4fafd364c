"""Match the glyphs of a page to the characters that Tesseract read there."""

import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np

from ocrmypdf_docrestore.guard.reading import CONFIDENT, Reading

UNREAD = -1
"""The label of a glyph that is in no confidently read word, or is part of a character that is not plain."""
MAIN_PIECE = 0.6
"""A glyph with this share of its character's ink stands for the character, as the stem of an i does."""


@dataclass(frozen=True)
class Spelling:
    """For each glyph of a page, its place in the page's reading."""

    words: np.ndarray
    """The number of its word, or -1."""
    characters: np.ndarray
    """The code point of the character that it is part of, or 0 if its word is doubtful or not matched."""
    labels: np.ndarray
    """For the main piece of a character, its code point, less any accent that stands apart.
    Any other glyph has 0 or `UNREAD`."""


def spell(reading: Reading, boxes: np.ndarray, areas: np.ndarray) -> Spelling:
    """Label the glyphs that lie in `boxes` (left, top, right, bottom) and have `areas` pixels of ink.

    A word is matched if its glyphs fall into as many columns as it has characters. Touching or broken
    letters change that count, and leave the word without labels.
    """
    spelling = Spelling(*(np.full(len(boxes), start) for start in (-1, 0, UNREAD)))
    x, y = np.ascontiguousarray((boxes[:, :2] + boxes[:, 2:]).T / 2)
    spans = boxes[:, [[0, 2], [1, 3], [2, 0], [3, 1]][reading.turns]] * (1 if reading.turns < 2 else -1)
    for number, word in enumerate(reading.words):
        left, top, right, bottom = word.box
        own = np.flatnonzero((x >= left) & (x < right) & (y >= top) & (y < bottom) & (spelling.words < 0))
        spelling.words[own] = number
        if word.confidence < CONFIDENT:
            continue
        spelling.labels[own] = 0 if all(map(is_plain, map(ord, word.text))) else UNREAD
        columns = _columns(own[np.argsort(spans[own, 0])].tolist(), spans)
        if len(columns) != len(word.text):
            continue
        backwards = unicodedata.bidirectional(word.text[0]) in ("R", "AL")
        for character, column in zip(word.text[::-1] if backwards else word.text, columns, strict=True):
            ink = sum(areas[glyph] for glyph in column)
            letter = unicodedata.normalize("NFD", character)[0] if len(column) > 1 else character
            for glyph in column:
                spelling.characters[glyph] = ord(character)
                spelling.labels[glyph] = 0 if is_plain(ord(character)) else UNREAD
                if areas[glyph] >= MAIN_PIECE * ink:
                    spelling.labels[glyph] = ord(letter)
    return spelling


def is_plain(code: Any) -> Any:
    """Say whether a code point, or each of an array, is ASCII, punctuation or a Greek or Cyrillic letter.

    Tesseract is a witness for these. It takes one accent for another, and reads 干 as 千 from the context.
    """
    return (code < 0x80) | (code >= 0x391) & (code <= 0x44F) | (code >= 0x2010) & (code <= 0x2027)


def _columns(glyphs: list[int], spans: np.ndarray) -> list[list[int]]:
    """Group glyphs, which are in reading order, where half of the narrower lies over or under the other."""
    columns: list[list[int]] = []
    first = last = 0
    for glyph, (start, end) in zip(glyphs, spans[glyphs].tolist(), strict=True):
        if columns and 2 * (min(end, last) - start) >= min(end - start, last - first):
            columns[-1].append(glyph)
            last = max(last, end)
        else:
            columns.append([glyph])
            first, last = start, end
    return columns
