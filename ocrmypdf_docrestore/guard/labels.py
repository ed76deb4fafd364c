"""Match the glyphs of a page to the characters that Tesseract read there."""

import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np

from ocrmypdf_docrestore.guard.reading import CONFIDENT, Reading

UNWITNESSED, ON_LEGIBLE_PAGE, READ, IN_LANGUAGE = range(4)
"""How well Tesseract knows a glyph. It may be no witness at all; have read the page but not this word; have
read the word confidently; or have read the glyph as a small letter in a word of the page's language."""
KNOWN_WORD, FEWEST_LETTERS = 90, 3
"""From this confidence and this many small letters, Tesseract knows a word. Nine in ten of the small letters
of prose are in such words, and one in a hundred of those of random strings."""
MAIN_PIECE = 0.6
"""A glyph with this share of its character's ink stands for the character, as the stem of an i does."""
IN_PIECES = 'ij:;!?=%"“”ы'
"""The plain characters that are printed in several pieces."""


@dataclass(frozen=True)
class Spelling:
    """For each glyph of a page, its place in the page's reading."""

    words: np.ndarray
    """The number of its word, or -1."""
    characters: np.ndarray
    """The code point of the character that it is part of, or 0 if its word is doubtful or not matched."""
    labels: np.ndarray
    """For the main piece of a character, its code point, less any accent that stands apart. Otherwise 0."""
    standings: np.ndarray
    """From `UNWITNESSED` to `IN_LANGUAGE`."""

    @classmethod
    def blank(cls, count: int, standing: int = UNWITNESSED) -> "Spelling":
        return cls(*(np.full(count, start) for start in (-1, 0, 0, standing)))


def spell(reading: Reading, boxes: np.ndarray, areas: np.ndarray) -> Spelling:
    """Label the glyphs that lie in `boxes` (left, top, right, bottom) and have `areas` pixels of ink.

    A word is matched if its glyphs fall into as many columns as it has characters. Touching or broken
    letters change that count, and leave the word without labels.
    """
    spelling = Spelling.blank(len(boxes), ON_LEGIBLE_PAGE)
    x, y = np.ascontiguousarray((boxes[:, :2] + boxes[:, 2:]).T / 2)
    spans = boxes[:, [[0, 2], [1, 3], [2, 0], [3, 1]][reading.turns]] * (1 if reading.turns < 2 else -1)
    is_prose = _is_prose(reading)
    for number, word in enumerate(reading.words):
        left, top, right, bottom = word.box
        own = np.flatnonzero((x >= left) & (x < right) & (y >= top) & (y < bottom) & (spelling.words < 0))
        spelling.words[own] = number
        if word.confidence < CONFIDENT:
            continue
        known = is_prose and sum(map(str.islower, word.text)) > 1 and not any(map(str.isdigit, word.text))
        columns = _columns(own[np.argsort(spans[own, 0])].tolist(), spans)
        if len(columns) > len(word.text):  # The stems of a broken и are those of a broken п.
            continue
        if len(columns) < len(word.text):
            standings = [_standing(character, known) for character in word.text]
            spelling.standings[own] = min(standings)
            for column in columns[1:-1] if min(standings) else ():  # past a capital and a comma
                spelling.standings[column] = min(standings[1:-1] or standings)
            continue
        backwards = unicodedata.bidirectional(word.text[0]) in ("R", "AL")
        for character, column in zip(word.text[::-1] if backwards else word.text, columns, strict=True):
            ink = sum(areas[glyph] for glyph in column)
            letter = unicodedata.normalize("NFD", character)[0] if len(column) > 1 else character
            for glyph in column:
                spelling.characters[glyph] = ord(character)
                if areas[glyph] >= MAIN_PIECE * ink:
                    spelling.labels[glyph], spelling.standings[glyph] = ord(letter), _standing(letter, known)
                else:  # A piece that the character does not explain may be an accent that was overlooked.
                    spelling.standings[glyph] = READ if character in IN_PIECES else UNWITNESSED
    if not reading.is_legible:
        spelling.standings[:] = UNWITNESSED
    return spelling


def _is_prose(reading: Reading) -> bool:
    """Say whether most small letters are in words that Tesseract knows, so that the page has a language."""
    words = [(sum(map(str.islower, word.text)), word.confidence) for word in reading.words]
    known = sum(count for count, confidence in words if count >= FEWEST_LETTERS and confidence >= KNOWN_WORD)
    return 2 * known > sum(count for count, _ in words)


def _standing(character: str, in_known_word: bool) -> int:
    if not is_plain(ord(character)):
        return UNWITNESSED
    return IN_LANGUAGE if in_known_word and character.islower() else READ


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
