"""The word guard: find the restored words that no longer read as they did, without reading pages again.

The first reading labels each glyph, and so each dictionary entry has the labels of the glyphs that it draws.
A word whose entries spell what was read there is vouched for. The other changed words are read again as
crops, with enough more that every entry has been read in its restored form.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from ocrmypdf_docrestore.guard.comparison import Difference
from ocrmypdf_docrestore.guard.labels import Spelling
from ocrmypdf_docrestore.guard.reader import Reader
from ocrmypdf_docrestore.guard.reading import Reading, Word
from ocrmypdf_docrestore.imaging.boxes import Box, padded, union, window
from ocrmypdf_docrestore.workers import each

FEWEST_VOTES, AGREEMENT = 4, 0.9
"""An entry spells a character if this many of its glyphs, and this share of them, were read as that."""
READINGS = (1, 3)
"""Words that are read for each entry: first for all, then for those that the first round did not confirm."""
CROPS_IN_RUN = 400
"""Starting Tesseract costs as much as reading 35 words."""
BORDER = 8
"""Pixels of paper around a crop."""


@dataclass(frozen=True)
class ChangedPage:
    """A page before and after restoration. Its arrays have a row for each glyph."""

    before: Callable[[], np.ndarray]
    after: Callable[[], np.ndarray]
    """These draw the page in uint8 grey, because a group of pages is too large to hold drawn."""
    dpi: float
    reading: Reading
    spelling: Spelling
    boxes: np.ndarray
    """The left, top, right and bottom of each glyph, as scanned and as restored together."""
    changed: np.ndarray
    entries: np.ndarray
    """The number of the common shape that the glyph now has, the same on all pages, or -1."""
    other_words: frozenset[int] = frozenset()
    """The words in whose box some ink changed that is in no glyph."""


@dataclass(frozen=True)
class Verdict:
    differences: tuple[Difference, ...]
    """The words that read differently."""
    boxes: tuple[Box, ...]
    """What is to get its scanned pixels back: those words, and each glyph of an entry that failed."""
    cer: float
    """The edits in those words, for each character of the page's reading."""
    words_read: int


class _Place(NamedTuple):
    page: int
    word: int


def check_words(pages: Sequence[ChangedPage], reader: Reader) -> list[Verdict]:
    """Return a verdict for each of a group of pages that share their entries."""
    glyphs = _changed_glyphs(pages)
    entries = {place: set(pages[place.page].entries[own].tolist()) - {-1} for place, own in glyphs.items()}
    places_of = defaultdict(list)
    for place, own in entries.items():
        for entry in own:
            places_of[entry].append(place)
    spelled = _spelled(pages)
    wanted = {
        place
        for place, own in glyphs.items()
        if place.word in pages[place.page].other_words or not spelled[place.page][own].all()
    }
    texts: dict[_Place, tuple[str, str]] = {}
    balance: Counter[int] = Counter()
    blamed: set[int] = set()
    for count in READINGS:
        unconfirmed = {entry: places for entry, places in places_of.items() if balance[entry] <= 0}
        wanted = _covering(unconfirmed, entries, wanted, set(texts), count)
        for place, (before, after) in _read_again(pages, sorted(wanted), reader).items():
            texts[place] = before, after
            if before == after:
                balance.update(entries[place] if before else ())
            else:
                suspects = _suspects(pages[place.page], glyphs[place], before, after)
                balance.subtract(suspects)
                blamed |= suspects
        wanted = set()
    failed = [entry for entry in blamed if balance[entry] <= 0]
    return [_verdict(page, _on_page(texts, number), failed) for number, page in enumerate(pages)]


def reread(
    reader: Reader, before: np.ndarray, after: np.ndarray, words: Sequence[Word], dpi: float, turns: int = 0
) -> list[Difference]:
    """Read the same crops of two grey images of one size, in one run, and return the words that differ."""
    crops = [_crop(image, word.box, turns) for word in words for image in (before, after)]
    texts = reader.read_words(crops, dpi)
    pairs = zip(words, texts[::2], texts[1::2], strict=True)
    return [_difference(word, word.box, old, new) for word, old, new in pairs if old != new]


def _changed_glyphs(pages: Sequence[ChangedPage]) -> dict[_Place, list[int]]:
    """List the glyphs that changed in each word that changed."""
    glyphs: dict[_Place, list[int]] = {}
    for number, page in enumerate(pages):
        glyphs |= {_Place(number, word): [] for word in sorted(page.other_words)}
        chosen = np.flatnonzero(page.changed & (page.spelling.words >= 0))
        for glyph, word in zip(chosen.tolist(), page.spelling.words[chosen].tolist(), strict=True):
            glyphs.setdefault(_Place(number, word), []).append(glyph)
    return glyphs


def _spelled(pages: Sequence[ChangedPage]) -> list[np.ndarray]:
    """Say for each glyph whether its entry spells the character that it was read as.

    One dot serves i, j and the colon, so a lesser piece only has to be common in its character.
    """
    entries = np.concatenate([page.entries for page in pages])
    labels = np.concatenate([page.spelling.labels for page in pages])
    characters = np.concatenate([page.spelling.characters for page in pages])
    names = np.where(labels > 0, labels, -characters)
    _, sets, votes = np.unique(entries << 32 | names & 0xFFFFFFFF, return_inverse=True, return_counts=True)
    labelled = np.bincount(entries + 1, labels > 0)[entries + 1]
    agreed = (votes[sets] >= FEWEST_VOTES) & ((labels == 0) | (votes[sets] >= AGREEMENT * labelled))
    spelled = agreed & (entries >= 0) & (characters > 0)
    return np.split(spelled, np.cumsum([len(page.entries) for page in pages])[:-1])


def _covering(
    places_of: dict[int, list[_Place]],
    entries: dict[_Place, set[int]],
    chosen: set[_Place],
    read: set[_Place],
    count: int,
) -> set[_Place]:
    """Add unread words to those `chosen` until each entry is in `count` of them, the rarest entry first."""
    chosen = set(chosen)
    covered = Counter(entry for place in chosen for entry in entries[place])
    for entry in sorted(places_of, key=lambda entry: len(places_of[entry])):
        if covered[entry] < count:
            unread = [place for place in places_of[entry] if place not in read and place not in chosen]
            unread.sort(key=lambda place: -sum(not covered[other] for other in entries[place]))
            for place in unread[: count - covered[entry]]:
                chosen.add(place)
                covered.update(entries[place])
    return chosen


def _read_again(
    pages: Sequence[ChangedPage], places: list[_Place], reader: Reader
) -> dict[_Place, tuple[str, str]]:
    """Return each word's text before and after.

    Most restored crops give the text of the first reading, which settles them. For the others the same
    crop of the scan is read, so that only the pixels differ between the two texts.
    """
    after = _read_crops(pages, places, reader, lambda page: page.after())
    doubtful = [place for place in places if after[place] != pages[place.page].reading.words[place.word].text]
    before = after | _read_crops(pages, doubtful, reader, lambda page: page.before())
    return {place: (before[place], after[place]) for place in places}


def _read_crops(
    pages: Sequence[ChangedPage],
    places: list[_Place],
    reader: Reader,
    draw: Callable[[ChangedPage], np.ndarray],
) -> dict[_Place, str]:
    """Read the words at `places`, which are in order of page."""
    crops: list[np.ndarray] = []
    for number in dict.fromkeys(place.page for place in places):
        page = pages[number]
        image, words = draw(page), (place.word for place in places if place.page == number)
        crops += [_crop(image, _box_of(page, word), page.reading.turns) for word in words]
    runs = (crops[start : start + CROPS_IN_RUN] for start in range(0, len(crops), CROPS_IN_RUN))
    texts = each(partial(reader.read_words, dpi=pages[0].dpi), runs)
    return dict(zip(places, (text for run in texts for text in run), strict=True))


def _box_of(page: ChangedPage, word: int) -> Box:
    """Tesseract's box can cut through a glyph, so it is widened to hold the word's glyphs whole."""
    return union([page.reading.words[word].box, *page.boxes[page.spelling.words == word].tolist()])


def _crop(image: np.ndarray, box: Box, turns: int) -> np.ndarray:
    return np.pad(np.rot90(image[window(padded(box, 1))], turns), BORDER, constant_values=255)


def _suspects(page: ChangedPage, glyphs: Iterable[int], before: str, after: str) -> set[int]:
    """Return the entries of a word that draw a character that it lost, or one that is not known."""
    lost = {0, *map(ord, Counter(before) - Counter(after))}
    return {int(page.entries[glyph]) for glyph in glyphs if page.spelling.characters[glyph] in lost} - {-1}


def _on_page(texts: dict[_Place, tuple[str, str]], number: int) -> dict[int, tuple[str, str]]:
    return {place.word: texts[place] for place in sorted(texts) if place.page == number}


def _verdict(page: ChangedPage, texts: dict[int, tuple[str, str]], failed: list[int]) -> Verdict:
    differences = tuple(
        _difference(page.reading.words[word], _box_of(page, word), before, after)
        for word, (before, after) in texts.items()
        if before != after
    )
    glyphs = page.boxes[page.changed & np.isin(page.entries, failed)].tolist()
    edits = sum(Levenshtein.distance(place.before, place.after) for place in differences)
    boxes = *(place.box for place in differences), *map(tuple, glyphs)
    return Verdict(differences, boxes, edits / max(page.reading.characters, 1), len(texts))


def _difference(word: Word, box: Box, before: str, after: str) -> Difference:
    return Difference((Word(before, box, word.confidence),), (Word(after, box, word.confidence),))
