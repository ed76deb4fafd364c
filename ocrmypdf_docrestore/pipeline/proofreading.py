"""Read a page's words in its layers, crop by crop, and say which of them the layers do not keep."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from ocrmypdf_docrestore.guard import Box, Reader, Reading, Word
from ocrmypdf_docrestore.guard.labels import is_plain
from ocrmypdf_docrestore.guard.reading import CONFIDENT, LEGIBLE_SHARE
from ocrmypdf_docrestore.imaging.boxes import padded, scaled, window
from ocrmypdf_docrestore.layers import Layering, Scan, at_stencil_size, render_for_reading
from ocrmypdf_docrestore.pipeline.witness import Witness

SURE = 85
"""Tesseract's confidence in a word that counts as read. It gives clean print 90 or more, and formulae or
another alphabet up to about this. A number counts from `CONFIDENT`, since no context would correct it."""
RULE_LIKE = "|[](){}!/\\_;:"
"""What Tesseract makes of a table's rule beside a word, differently each time."""
CLEAR_SHARE = 0.9
"""On a page with this share of its characters read confidently, Tesseract takes no number for letters."""
WORD_MARGIN, BORDER = 2, 8
"""Pixels around a word's box are cut out with it, since Tesseract leaves out its blurred edge. Then come
pixels of paper."""
FINE_ENOUGH = 1.55
"""A source is read as it is, as the host has done, unless its stencil is more than this many times finer.
Tesseract is sure of as many words at 200 dpi as in the same page enlarged to 300."""


@dataclass(frozen=True)
class Proofreader:
    """The source in grey at its stencil's size, and its reading."""

    reader: Reader
    source: np.ndarray
    reading: Reading
    dpi: float
    scale: float
    """The stencil's pixels to one of the source's."""
    _before: dict[Word, str] = field(default_factory=dict, repr=False)
    """What the source's own crop reads as, for the words that were in doubt."""

    @classmethod
    def of(cls, scan: Scan, witness: Witness) -> "Proofreader":
        """Take the host's reading of the page, or else read it."""
        source = at_stencil_size(scan.grey, scan.dpi, cv2.INTER_CUBIC)
        scale = len(source) / len(scan.grey)
        if scale <= FINE_ENOUGH:
            reading = witness.find_words(scan.grey, scan.dpi).scaled(scale)
        else:
            reading = witness.find_words(source, scan.dpi * scale, afresh=True)
        return cls(witness.reader, source, reading, scan.dpi * scale, scale)

    @property
    def is_witness(self) -> bool:
        """Whether Tesseract is sure of most of the page, in characters that it does not mix up."""
        words = (word.text for word in self.reading.words if word.confidence >= CONFIDENT)
        known = sum(len(text) for text in words if all(is_plain(ord(character)) for character in text))
        return known > LEGIBLE_SHARE * self.reading.characters

    def vouched_words(self) -> list[Box]:
        """Return the boxes of the words in which the language would give a changed letter away.

        Tesseract is a weak witness for digits and single letters: it reads a B among figures as 8.
        """
        words = (word for word in self.sure_words() if len(word.text) > 1 and _is_spelled(word.text))
        return list(map(self.box_of, words)) if self.is_witness else []

    def plain_words(self) -> list[Box]:
        """Return the boxes of words without a digit: those read confidently, or all if nearly all were."""
        is_clear = self.reading.confident_characters >= CLEAR_SHARE * self.reading.characters
        words = (word for word in self.reading.words if is_clear or word.confidence >= CONFIDENT)
        return [self.box_of(word) for word in words if not any(map(str.isdigit, word.text))]

    def sure_words(self) -> list[Word]:
        """Return the words that Tesseract is sure enough of to hold the layers to them."""
        return [word for word in self.reading.words if _is_sure(word) and _core(word.text)]

    def misread(self, layering: Layering, words: Sequence[Word]) -> list[Word]:
        """Return the words that read neither as at first, nor as the same crop of the source does."""
        if not words:
            return []
        texts = zip(words, self._read(render_for_reading(layering), words), strict=True)
        doubtful = {word: text for word, text in texts if text != _core(word.text)}
        unread = [word for word in doubtful if word not in self._before]
        self._before.update(zip(unread, self._read(self.source, unread), strict=True))
        return [word for word, text in doubtful.items() if text != self._before[word]]

    def box_of(self, word: Word) -> Box:
        """Return a word's box in the source's pixels."""
        return scaled(padded(word.box, WORD_MARGIN), 1 / self.scale)

    def _read(self, page: np.ndarray, words: Sequence[Word]) -> list[str]:
        crops = (np.rot90(page[window(padded(word.box, WORD_MARGIN))], self.reading.turns) for word in words)
        framed = [np.pad(crop, BORDER, constant_values=np.percentile(crop, 90)) for crop in crops]
        return list(map(_core, self.reader.read_words(framed, self.dpi)))


def _core(text: str) -> str:
    text = text.replace("‘T", "T")  # Tesseract often takes the serif of a T for a quotation mark
    return text.strip(RULE_LIKE).removesuffix(",")  # a rule's stub reads as a comma


def _is_spelled(text: str) -> bool:
    return all(is_plain(ord(character)) and not character.isdigit() for character in text)


def _is_sure(word: Word) -> bool:
    is_number = any(map(str.isdigit, word.text)) and not any(map(str.isalpha, word.text))
    return word.confidence >= (CONFIDENT if is_number else SURE)
