"""A reading lists the words that Tesseract saw on one image."""

import re
from dataclasses import dataclass, replace
from itertools import compress
from xml.etree import ElementTree

import numpy as np

from ocrmypdf_docrestore.imaging.boxes import Box

CONFIDENT = 70
"""A word counts as read from this confidence, of 100. Tesseract rarely reaches it on junk or turned text."""

LEGIBLE_SHARE = 0.6
"""With fewer of its characters read confidently, a page is in another script, or lies on its side."""

_WORD_TITLE = re.compile(r"bbox (-?\d+) (-?\d+) (-?\d+) (-?\d+).*x_wconf (-?\d+)")


@dataclass(frozen=True)
class Word:
    text: str
    box: Box
    confidence: int


@dataclass(frozen=True)
class Reading:
    words: tuple[Word, ...]
    turns: int = 0
    """Quarter turns, anticlockwise, that the image was given before it was read."""

    @property
    def characters(self) -> int:
        return sum(len(word.text) for word in self.words)

    @property
    def confident_characters(self) -> int:
        return sum(len(word.text) for word in self.words if word.confidence >= CONFIDENT)

    @property
    def is_legible(self) -> bool:
        return self.confident_characters > LEGIBLE_SHARE * self.characters

    def scaled(self, factor: float) -> "Reading":
        """Return the reading with boxes for the same image at `factor` times the size."""
        return self._with_boxes(np.rint(factor * self._boxes))

    def within(self, box: Box) -> "Reading":
        """Return the words whose centres lie in `box`, with boxes for that part of the image."""
        centres = (self._boxes[:, :2] + self._boxes[:, 2:]) / 2
        inside = ((centres >= box[:2]) & (centres < box[2:])).all(axis=1)
        part = replace(self, words=tuple(compress(self.words, inside)))
        return part._with_boxes(np.clip(part._boxes, box[:2] * 2, box[2:] * 2) - box[:2] * 2)

    def turned_back(self, turns: int, shape: tuple[int, ...]) -> "Reading":
        """Given the reading of `np.rot90(image, turns)`, return it with boxes in the image, of `shape`."""
        left, top, right, bottom = self._boxes.T
        for turn in reversed(range(turns)):
            width = shape[1 - turn % 2]
            left, top, right, bottom = width - bottom, left, width - top, right
        return replace(self._with_boxes(np.column_stack([left, top, right, bottom])), turns=turns)

    @property
    def _boxes(self) -> np.ndarray:
        return np.array([word.box for word in self.words], np.int64).reshape(-1, 4)

    def _with_boxes(self, boxes: np.ndarray) -> "Reading":
        pairs = zip(self.words, boxes.astype(np.int64).tolist(), strict=True)
        return replace(self, words=tuple(Word(word.text, tuple(box), word.confidence) for word, box in pairs))


def parse_hocr(hocr: bytes) -> Reading:
    words = []
    for element in ElementTree.fromstring(hocr).iterfind(".//*[@class='ocrx_word']"):
        text = "".join(element.itertext()).strip()
        title = _WORD_TITLE.search(element.get("title", ""))
        if text and title:
            left, top, right, bottom, confidence = map(int, title.groups())
            words.append(Word(text, (left, top, right, bottom), confidence))
    return Reading(tuple(words))
