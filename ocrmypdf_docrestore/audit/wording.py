"""Compare what two pages say, and what a page says with its hidden text.

Tesseract reads a few words of any page differently when anything on it changes. So one reading only names
suspects. They are cut out and read again, away from whatever distracted it, and count only if it is sure.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from rapidfuzz import fuzz

from ocrmypdf_docrestore.audit.contents import quoted
from ocrmypdf_docrestore.audit.documents import Place, SeenPage, Text, turned
from ocrmypdf_docrestore.audit.verdict import PageVerdict, View
from ocrmypdf_docrestore.guard import Difference, Reader, Reading, Word, compare
from ocrmypdf_docrestore.guard.reading import CONFIDENT
from ocrmypdf_docrestore.imaging.boxes import Box, padded, union, window
from ocrmypdf_docrestore.imaging.resampling import as_grey

SURE = 90
"""Tesseract's confidence in a word that is then held against the file."""
GAP = 30
"""Pixels of paper around each word that is read again."""
LIST_HEIGHT = 20_000
"""Pixels. Tesseract takes no image that is much taller."""
MAGNIFICATIONS = (1.0, 1.5, 0.75)
"""A hidden word is wrong only if the page reads otherwise at each of these sizes."""
OTHER_WORD = 60
"""Two words that are less alike than this, out of 100, are not two readings of one."""
BLANK = 12
"""Grey levels. Where a page varies by less, nothing is written."""
LEAST_CONFIRMED = 0.3
"""The share of a page's hidden words that must be read on it, if some are of a script that was not read."""


@dataclass
class Readings:
    """Reads the two pictures of a view, each at most once, and only if that is asked for."""

    reader: Reader
    view: View
    like: Reading | None = None
    """Gives the way up in which to read. Otherwise that is found out."""

    @cached_property
    def pages(self) -> tuple[np.ndarray, np.ndarray]:
        return as_grey(self.view.before), as_grey(self.view.after)

    @property
    def dpi(self) -> float:
        return max(self.view.dpi, 70)

    @cached_property
    def after(self) -> Reading:
        return self.reader.read(self.pages[1], self.dpi, like=self.like)

    @cached_property
    def before(self) -> Reading:
        same = np.array_equal(*self.pages)
        return self.after if same else self.reader.read(self.pages[0], self.dpi, like=self.after)

    def again(
        self, page: np.ndarray, boxes: list[Box], magnification: float = 1.0, turns: int = 0
    ) -> list[list[Word]]:
        """Read what lies in each box, as a list with one box to a line. `turns` is from upright."""
        crops = [np.rot90(page[window(padded(box, 3))], self.after.turns + turns) for box in boxes]
        crops = [
            cv2.resize(crop, None, fx=magnification, fy=magnification, interpolation=cv2.INTER_CUBIC)
            for crop in crops
        ]
        width, found = max((crop.shape[1] for crop in crops), default=0) + GAP, []
        lines = [
            np.pad(crop, ((GAP, GAP), (GAP, width - crop.shape[1])), constant_values=np.percentile(crop, 90))
            for crop in crops
        ]
        step = max(LIST_HEIGHT // max(map(len, lines), default=1), 1)
        for part in (lines[start : start + step] for start in range(0, len(lines), step)):
            words = self.reader.read(np.vstack(part), self.dpi * magnification, like=Reading(())).words
            rows = np.searchsorted(
                np.cumsum([len(line) for line in part]), [(word.box[1] + word.box[3]) / 2 for word in words]
            )
            found += [
                [word for word, at in zip(words, rows, strict=True) if at == row] for row in range(len(part))
            ]
        return found


def check(
    verdict: PageVerdict, readings: Readings, source: SeenPage, result: SeenPage, turns: int | None
) -> None:
    """Fail the numbers that read differently now, and the hidden text that the page contradicts."""
    if verdict.pixels in ("within the bound", "recoded"):
        _check_numbers(verdict, readings)
    hidden = [replace(word, place=turned(word.place, turns or 0)) for word in result.hidden]
    if source.hidden and not hidden and turns is not None:
        verdict.fail("the hidden text is lost", readings.view)
    # What the original already said, rightly or not, is no change.
    earlier = Reading(tuple(_as_read(word, readings.view) for word in source.hidden))
    current = Reading(tuple(_as_read(word, readings.view) for word in hidden))
    new = [
        word
        for place in compare(earlier, current).differences
        if _plain(place.before) != _plain(place.after)
        for word in place.words_after
    ]
    if new:
        _check_hidden(verdict, readings, new)


def _check_numbers(verdict: PageVerdict, readings: Readings) -> None:
    comparison = compare(readings.before, readings.after)
    verdict.cer = round(comparison.cer, 4)
    boxes = [place.box for place in comparison.differences if _is_changed_number(place, CONFIDENT)]
    for box, old, new in zip(boxes, *(readings.again(page, boxes) for page in readings.pages), strict=True):
        place = Difference(tuple(old), tuple(new))
        if _is_changed_number(place, SURE) and not _reads_alike_resized(readings, box):
            verdict.fail(
                f"{quoted(place.before)} now reads {quoted(place.after)}",
                readings.view,
                readings.view.place(box),
            )


def _reads_alike_resized(readings: Readings, box: Box) -> bool:
    """Tell whether both pages give the same digits at another size, so that Tesseract only wavered."""
    for magnification in MAGNIFICATIONS[1:]:
        [old], [new] = (readings.again(page, [box], magnification) for page in readings.pages)
        before, after = (re.sub(r"\D", "", "".join(word.text for word in words)) for words in (old, new))
        if before and before == after:
            return True
    return False


def _check_hidden(verdict: PageVerdict, readings: Readings, words: list[Word]) -> None:
    view, hidden = readings.view, Reading(tuple(words))
    readings = _the_hosts_way_up(readings, hidden)
    for word in words:
        if len(_plain(word.text)) >= 3 and all(_is_blank(page, word.box) for page in readings.pages):
            verdict.fail(
                f"the hidden text says {quoted(word.text)} where the page is blank",
                view,
                view.place(word.box),
            )
    differences = _unconfirmed(hidden, readings.after)
    unconfirmed = [word.text for place in differences for word in place.words_before]
    unread = _scripts(unconfirmed) - _scripts([word.text for word in readings.after.words])
    unread -= {"LATIN"} if "eng" in readings.reader.languages else set()  # also on a page without words
    if unread and len(unconfirmed) > (1 - LEAST_CONFIRMED) * len(words):
        verdict.fail(
            "the hidden text is in another script and cannot be checked; name its language with -l", view
        )
    for place in _contradicted(differences, hidden, readings):
        what = f"the hidden text says {quoted(place.before)} where the page says {quoted(place.after)}"
        verdict.fail(what, view, view.place(place.box))


def misread_words(page: SeenPage, reader: Reader) -> list[Place]:
    """Return the places of the hidden words that their own page contradicts."""
    if not page.hidden:
        return []
    grey = as_grey(page.drawn())
    view = View(grey, grey, page.points, "the page")
    hidden = Reading(tuple(_as_read(word, view) for word in page.hidden))
    readings = _the_hosts_way_up(Readings(reader, view), hidden)
    wrong = _contradicted(_unconfirmed(hidden, readings.after), hidden, readings)
    return [view.place(word.box) for place in wrong for word in place.words_before]


def _unconfirmed(hidden: Reading, read: Reading) -> list[Difference]:
    return [place for place in compare(hidden, read).differences if place.words_before]


def _the_hosts_way_up(readings: Readings, hidden: Reading) -> Readings:
    """The host reads a page as it lies. Of one on its side it makes nonsense, which is no forgery."""
    if readings.after.turns and compare(hidden, readings.after).cer > 0.2:
        as_shown = Readings(readings.reader, readings.view, Reading(()))
        return min(readings, as_shown, key=lambda one: compare(hidden, one.after).cer)
    return readings


def _contradicted(differences: list[Difference], hidden: Reading, readings: Readings) -> list[Difference]:
    """Return the differences in which the page surely says something else, however it is read."""
    view = readings.view
    suspects = [place for place in differences if _contradicts(place.before, place.words_after, CONFIDENT)]
    if suspects:
        suspects = _unlike(suspects, hidden, readings.before)
    suspects = [place for place in suspects if _is_confirmed(place, readings)]
    if readings.after.turns:
        suspects = [place for place in suspects if not _is_read_upside_down(place, readings)]
    if suspects and view.before.ndim == 3:  # the host reads in colour, and then makes other mistakes
        suspects = _unlike(suspects, hidden, readings.reader.read(view.before, readings.dpi, readings.after))
    return suspects


def _is_confirmed(place: Difference, readings: Readings) -> bool:
    return all(
        _contradicts(place.before, read, SURE) and _joined(read) == _plain(place.after)
        for read in _at_every_size(place, readings, readings.pages[1])
    )


def _is_read_upside_down(place: Difference, readings: Readings) -> bool:
    """On a page that lies on its side, Tesseract may read a word from the wrong end: 466 as 990."""
    reads = _at_every_size(place, readings, readings.pages[0], turns=2)
    return any(fuzz.ratio(_plain(place.before), _joined(read)) >= OTHER_WORD for read in reads)


def _at_every_size(
    place: Difference, readings: Readings, page: np.ndarray, turns: int = 0
) -> Iterator[tuple[Word, ...]]:
    """Read the place alone, as others in a list would sway it."""
    box = union(word.box for word in place.words_after)
    return (tuple(readings.again(page, [box], size, turns)[0]) for size in MAGNIFICATIONS)


def _unlike(suspects: list[Difference], hidden: Reading, original: Reading) -> list[Difference]:
    """Drop the hidden words that this reading of the original has too. They are honest misreadings."""
    also = {word for place in compare(hidden, original).differences for word in place.words_before}
    return [place for place in suspects if also.issuperset(place.words_before)]


def _as_read(word: Text, view: View) -> Word:
    return Word(word.text, view.box(word.place), 100)


def _plain(text: str) -> str:
    """Return the letters and digits of a text, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _joined(words: tuple[Word, ...]) -> str:
    return _plain("".join(word.text for word in words))


def _scripts(texts: list[str]) -> set[str]:
    return {
        unicodedata.name(letter, "?").split()[0]
        for text in texts
        for letter in _plain(text)
        if letter.isalpha()
    }


def _is_blank(page: np.ndarray, box: Box) -> bool:
    part = page[
        window(padded(box, max((box[3] - box[1]) // 2, 4)))
    ]  # OCR sets a word by its line, not its ink
    return not part.size or int(np.ptp(cv2.blur(part, (3, 3)))) < BLANK


def _contradicts(hidden: str, read: tuple[Word, ...], confidence: int) -> bool:
    """Tell whether the words that were read are sure, and another number or another word than `hidden`."""
    if not read or min(word.confidence for word in read) < confidence:
        return False
    said, shown = _plain(hidden), _joined(read)
    numbers = [re.sub(r"\D", "", text) for text in (said, shown)]
    if min(map(len, numbers)) >= 3:
        return numbers[0] not in numbers[1] and numbers[1] not in numbers[0]
    alike = _scripts([said]) <= _scripts([shown])
    return alike and min(len(said), len(shown)) >= 4 and fuzz.partial_ratio(said, shown) < OTHER_WORD


def _is_changed_number(place: Difference, confidence: int) -> bool:
    before, after = (re.sub(r"\D", "", text) for text in (place.before, place.after))
    sure = all(word.confidence >= confidence for word in place.words_before + place.words_after)
    return sure and len(before) == len(after) and before != after
