"""Layer a grey or colour page, check the result against it, and spend more bytes or give up."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import pikepdf

from ocrmypdf_docrestore.guard import Box, Difference, Reader, Reading, ReadingError, Word, compare
from ocrmypdf_docrestore.guard.reading import CONFIDENT
from ocrmypdf_docrestore.layers import (
    Colour,
    Jpeg,
    Judge,
    Layering,
    Plan,
    Scan,
    Separation,
    black_and_white,
    ink_alone,
    render,
    render_for_reading,
)
from ocrmypdf_docrestore.pdf.layered import LayeredImage, Raster

MAX_ROUNDS = 8
"""Of mending. Three or four settle a page; one that still fails after this many is no page for layers."""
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
MIN_SIDE = 32
"""Pixels. A smaller image holds no line of text."""


class _KeepError(Exception):
    """The reason why the image stays as it is."""


def layer(pixels: np.ndarray, dpi: float, *, bilevel: bool, reader: Reader) -> Layering | str:
    """The checked layers of a uint8 grey or RGB page, or the reason why it is to be kept as it is."""
    if min(pixels.shape[:2]) < MIN_SIDE:
        return "the image is too small to layer"
    scan = Scan.of(pixels, dpi)
    try:
        return _forced_to_one_bit(scan, reader) if bilevel else _layered(scan, reader)
    except ReadingError as error:
        return f"the OCR guard could not check the layers: {error}"
    except _KeepError as reason:
        return str(reason)


def _layered(scan: Scan, reader: Reader) -> Layering:
    separation, judge = Separation.of(scan), Judge(scan.grid, scan.grid_dpi)
    if separation.untraceable:
        raise _KeepError("the print is too small or blurred to trace safely")
    layering, plan = _mend(separation, separation.cheapest_plan(), judge)
    if not (layering.stencils or layering.marks or layering.pictures):
        return layering  # blank
    witness = _Witness.of(scan, layering, reader)
    plain = ink_alone(separation, plan, layering, witness.plain_words())
    after = witness.read(plain or layering)
    boxes = witness.changed_words(after)
    if witness.is_less_sure(after):
        layering, plan = _mend(separation, plan.keeping(boxes, scan.factor).untraced(), judge)
    elif boxes:
        layering, plan = _mend(separation, plan.keeping(boxes, scan.factor), judge)
    elif plain:
        return plain
    return separation.finish(layering, plan)


def _forced_to_one_bit(scan: Scan, reader: Reader) -> Layering:
    layering = black_and_white(scan)
    witness = _Witness.of(scan, layering, reader)
    witness.changed_words(witness.read(layering))  # there is no layer to mend single words in
    return layering


def _mend(separation: Separation, plan: Plan, judge: Judge) -> tuple[Layering, Plan]:
    """Spend more on the parts whose rendering differs from the source, until none does."""
    for _ in range(MAX_ROUNDS):
        layering = separation.build(plan)
        wrong = judge.faults(render(layering, separation.scan.factor))
        if not wrong:
            return layering, plan
        dearer = plan.mended(wrong)
        if dearer is None:
            break
        plan = dearer
    raise _KeepError("a mark would fade or change colour in the layers")


@dataclass(frozen=True)
class _Witness:
    """Tesseract's reading of the source, made at the stencil's size. Boxes go out in the source's pixels."""

    reader: Reader
    before: Reading
    dpi: float
    scale: float

    @classmethod
    def of(cls, scan: Scan, layering: Layering, reader: Reader) -> "_Witness":
        rows, columns = layering.sharpest_shape
        scale = rows / len(scan.grey)
        before = reader.read(cv2.resize(scan.grey, (columns, rows)), scan.dpi * scale)
        return cls(reader, before, scan.dpi * scale, scale)

    def plain_words(self) -> list[Box]:
        """The words without a digit: those read confidently, or all if nearly all were."""
        is_clear = self.before.confident_characters >= CLEAR_SHARE * self.before.characters
        words = (word for word in self.before.words if is_clear or word.confidence >= CONFIDENT)
        return [self._box(word) for word in words if not any(map(str.isdigit, word.text))]

    def read(self, layering: Layering) -> Reading:
        return self.reader.read(render_for_reading(layering), self.dpi, like=self.before)

    def is_less_sure(self, after: Reading) -> bool:
        """Whether tracing made legible print harder to read, which harms unconfirmed words too."""
        before = self.before
        if before.characters < MIN_CHARACTERS or _mean_confidence(before.words) < LEGIBLE:
            return False
        # A formula that is split differently moves the mean, so the words that read the same must agree.
        changed = {w for d in compare(before, after).differences for w in d.words_before + d.words_after}
        drop = min(
            _mean_confidence(before.words, without) - _mean_confidence(after.words, without)
            for without in ((), changed)
        )
        return drop + CHANGE_POINTS * len(self._lost(after)) / len(before.words) > MAX_CONFIDENCE_DROP

    def changed_words(self, after: Reading) -> list[Box]:
        """The words that read differently in the layers. Gives up if that is so of much of the page."""
        words = self._lost(after)
        share = sum(len(word.text) for word in words) / max(self.before.characters, 1)
        if share > MAX_CHANGED_SHARE and len(words) >= MIN_CHANGED_WORDS:
            raise _KeepError(f"{share:.0%} of the text reads differently in the layers")
        return [self._box(word) for word in words]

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


def install(
    pdf: pikepdf.Pdf, image: pikepdf.Stream, layering: Layering, stencils: Sequence[pikepdf.Stream]
) -> None:
    """Make `image` show `layering`. `stencils` holds one /ImageMask stream for each of its stencils."""
    if len(stencils) != len(layering.stencils):
        raise ValueError(f"{len(layering.stencils)} stencils were made but {len(stencils)} were coded")
    page = LayeredImage(pdf, image, layering.shape)
    if layering.is_ink_alone:
        page.replace_by_ink(stencils[0])
        return
    page.cover(_paint(layering.paper))
    if marks := layering.marks:
        page.patch(_raster(marks.image), marks.box, marks.windows)
    for stencil in stencils:
        page.cover(_paint(layering.ink), stencil)
    if pictures := layering.pictures:
        page.patch(_raster(pictures.image), pictures.box, pictures.windows)
    page.replace()


def _raster(image: Jpeg) -> Raster:
    return Raster(image.deflated, image.shape)


def _paint(layer: Colour | Jpeg) -> Colour | Raster:
    return _raster(layer) if isinstance(layer, Jpeg) else layer
