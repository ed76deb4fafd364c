"""What Tesseract saw on one image."""

import re
from dataclasses import dataclass, replace
from xml.etree import ElementTree

Box = tuple[int, int, int, int]
"""Left, top, right, bottom in pixels; right and bottom are exclusive."""

CONFIDENT = 70
"""Tesseract's word confidence, 0 to 100. It rarely gets this far on junk or on turned text."""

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

    def scaled(self, factor: float) -> "Reading":
        """With boxes for the same image at `factor` times the size."""
        words = (replace(word, box=tuple(round(factor * edge) for edge in word.box)) for word in self.words)  # type: ignore[arg-type]
        return replace(self, words=tuple(words))


def parse_hocr(hocr: bytes, shape: tuple[int, ...], turns: int = 0) -> Reading:
    """Parse the hOCR of `np.rot90(image, turns)`, giving boxes in the image itself, of `shape`."""
    words = []
    for element in ElementTree.fromstring(hocr).iterfind(".//*[@class='ocrx_word']"):
        text = "".join(element.itertext()).strip()
        title = _WORD_TITLE.search(element.get("title", ""))
        if text and title:
            left, top, right, bottom, confidence = map(int, title.groups())
            words.append(Word(text, (left, top, right, bottom), confidence))
    for turn in reversed(range(turns)):
        width = shape[1 - turn % 2]
        words = [replace(word, box=_turned_back(word.box, width)) for word in words]
    return Reading(tuple(words), turns)


def _turned_back(box: Box, width: int) -> Box:
    """Undo one anticlockwise quarter turn of an image that was `width` wide."""
    left, top, right, bottom = box
    return width - bottom, left, width - top, right
