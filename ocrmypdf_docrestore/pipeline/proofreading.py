"""Read a page's layers against their source, and say which words they do not keep."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

import cv2

from ocrmypdf_docrestore.guard import Box, Difference, Reading, Word, compare
from ocrmypdf_docrestore.guard.reading import CONFIDENT
from ocrmypdf_docrestore.layers import Layering, Scan, render_for_reading
from ocrmypdf_docrestore.pipeline.witness import Witness

SURE = 85
"""Tesseract's confidence in a word that counts as read. It gives clean print 90 or more, and formulae or
another alphabet up to about this. A number counts from `CONFIDENT`, since no context would correct it."""
RULE_LIKE = "|[](){}!/\\_;:"
"""What Tesseract makes of a table's rule beside a word, differently each time."""
MAX_CHANGED_SHARE = 0.12
"""Of the page's characters. If more lie in changed words, the stencil is likely wrong in unread ones too."""
MIN_CHANGED_WORDS = 5
"""Tesseract changes its mind about a few words on any page, so fewer say nothing about the stencil."""
MAX_CONFIDENCE_DROP = 2.0
"""Points of Tesseract's mean confidence. A good stencil costs up to one, a clogged one about five."""
CHANGE_POINTS = 40
"""What a changed word counts as having lost, since Tesseract is often just as sure of the wrong reading."""
LEGIBLE, MIN_CHARACTERS = 60, 200
"""Below this mean confidence, or with fewer characters, that mean is noise."""
CLEAR_SHARE = 0.9
"""Of the characters read confidently. On such a page Tesseract does not take a number for letters."""
WORD_MARGIN = 1
"""Pixels. Tesseract's box leaves out a word's blurred edge."""
FINE_ENOUGH = 1.55
"""A source is read as it is, as the host has done, unless its stencil is more than this many times finer.
Tesseract is sure of as many words at 200 dpi as in the same page enlarged to 300."""


@dataclass(frozen=True)
class ReadLayers:
    """Layers and their reading."""

    layering: Layering
    dpi: float
    reading: Reading


@dataclass(frozen=True)
class Proofreader:
    """The source's reading, with boxes at the stencil's size. They go out in the source's pixels."""

    witness: Witness
    before: Reading
    dpi: float
    scale: float

    @classmethod
    def of(cls, scan: Scan, layering: Layering, witness: Witness) -> "Proofreader":
        rows, columns = layering.sharpest_shape
        scale = rows / len(scan.grey)
        if scale <= FINE_ENOUGH:
            before = witness.read(scan.grey, scan.dpi).scaled(scale)
        else:
            before = witness.read(cv2.resize(scan.grey, (columns, rows)), scan.dpi * scale)
        return cls(witness, before, scan.dpi * scale, scale)

    def plain_words(self) -> list[Box]:
        """The words without a digit: those read confidently, or all if nearly all were."""
        is_clear = self.before.confident_characters >= CLEAR_SHARE * self.before.characters
        words = (word for word in self.before.words if is_clear or word.confidence >= CONFIDENT)
        return [self._box(word) for word in words if not any(map(str.isdigit, word.text))]

    def read(self, layering: Layering) -> ReadLayers:
        reading = self.witness.read(render_for_reading(layering), self.dpi, like=self.before)
        return ReadLayers(layering, self.dpi, reading)

    def is_less_sure(self, after: Reading) -> bool:
        """Whether tracing made legible print harder to read, which harms unconfirmed words too."""
        before = self.before
        if before.characters < MIN_CHARACTERS:
            return self.changed_share(after) > MAX_CHANGED_SHARE
        if _mean_confidence(before.words) < LEGIBLE:
            return False
        # A formula that is split differently moves the mean, so the words that read the same must agree.
        changed = {w for d in compare(before, after).differences for w in d.words_before + d.words_after}
        drop = min(
            _mean_confidence(before.words, without) - _mean_confidence(after.words, without)
            for without in ((), changed)
        )
        return drop + CHANGE_POINTS * len(self._lost(after)) / len(before.words) > MAX_CONFIDENCE_DROP

    def changed_words(self, after: Reading) -> list[Box]:
        """The words that read differently in the layers."""
        return [self._box(word) for word in self._lost(after)]

    def changed_share(self, after: Reading) -> float:
        """Of the page's characters, those in changed words; 0 if the words are too few to tell."""
        words = self._lost(after)
        characters = sum(len(word.text) for word in words) if len(words) >= MIN_CHANGED_WORDS else 0
        return characters / max(self.before.characters, 1)

    def _lost(self, after: Reading) -> list[Word]:
        return [word for place in compare(self.before, after).differences for word in _lost_words(place)]

    def _box(self, word: Word) -> Box:
        left, top, right, bottom = (round(edge / self.scale) for edge in word.box)
        return left - WORD_MARGIN, top - WORD_MARGIN, right + WORD_MARGIN, bottom + WORD_MARGIN


def _mean_confidence(words: Sequence[Word], without: Container[Word] = ()) -> float:
    words = [word for word in words if word not in without]
    return sum(word.confidence * len(word.text) for word in words) / max(sum(len(w.text) for w in words), 1)


def _lost_words(difference: Difference) -> list[Word]:
    """The confidently read words that changed in more than spacing and the rules beside them."""
    before, after = (
        [_core(word) for word in side] for side in (difference.words_before, difference.words_after)
    )
    if "".join(before) == "".join(after):
        return []
    return [word for word in difference.words_before if _is_sure(word) and _core(word) not in ("", *after)]


def _core(word: Word) -> str:
    text = word.text.replace("‘T", "T")  # Tesseract often takes the serif of a T for a quotation mark
    return text.strip(RULE_LIKE).removesuffix(",")  # a rule's stub reads as a comma


def _is_sure(word: Word) -> bool:
    is_number = any(map(str.isdigit, word.text)) and not any(map(str.isalpha, word.text))
    return word.confidence >= (CONFIDENT if is_number else SURE)
