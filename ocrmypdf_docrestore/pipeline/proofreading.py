"""Read a page's words in its layers, crop by crop, and say which of them the layers do not keep."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ocrmypdf_docrestore.guard import Box, Reader, Reading, Word
from ocrmypdf_docrestore.guard.reading import CONFIDENT
from ocrmypdf_docrestore.imaging.boxes import padded, scaled, window
from ocrmypdf_docrestore.layers import Layering, Scan, render_for_reading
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

    @classmethod
    def of(cls, scan: Scan, layering: Layering, witness: Witness) -> "Proofreader":
        """Take the host's reading of the page, or else read it."""
        rows, columns = layering.sharpest_shape
        scale = rows / len(scan.grey)
        source = cv2.resize(scan.grey, (columns, rows), interpolation=cv2.INTER_CUBIC)
        if scale <= FINE_ENOUGH:
            reading = witness.find_words(scan.grey, scan.dpi).scaled(scale)
        else:
            reading = witness.reader.read(source, scan.dpi * scale)
        return cls(witness.reader, source, reading, scan.dpi * scale, scale)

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
        before = zip(doubtful, self._read(self.source, list(doubtful)), strict=True)
        return [word for word, text in before if text != doubtful[word]]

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


def _is_sure(word: Word) -> bool:
    is_number = any(map(str.isdigit, word.text)) and not any(map(str.isalpha, word.text))
    return word.confidence >= (CONFIDENT if is_number else SURE)
