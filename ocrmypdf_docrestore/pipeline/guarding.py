"""Restore a group of sheets under the word guard: label, restore, read again, and roll back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ocrmypdf_docrestore import restore
from ocrmypdf_docrestore.glyphs import Page
from ocrmypdf_docrestore.glyphs.census import common_shapes
from ocrmypdf_docrestore.glyphs.packed import pack
from ocrmypdf_docrestore.glyphs.shapes import differing
from ocrmypdf_docrestore.guard import Difference, Reading, ReadingError
from ocrmypdf_docrestore.guard.labels import Spelling, spell
from ocrmypdf_docrestore.guard.reading import CONFIDENT
from ocrmypdf_docrestore.guard.words import FEWEST_VOTES, ChangedPage, Verdict, check_words
from ocrmypdf_docrestore.imaging.boxes import window
from ocrmypdf_docrestore.jbig2.bitmaps import Bitmaps
from ocrmypdf_docrestore.pipeline.witness import Witness
from ocrmypdf_docrestore.restore import Plan
from ocrmypdf_docrestore.workers import each

CER_LIMIT = 0.25
"""Harmless restoration moves the reading of print by a per cent or two. Past this limit, the words that
read the same no longer vouch for the changes around them."""


@dataclass(frozen=True)
class Restored:
    sheet: Page
    proposed: Page
    """The sheet before anything was rolled back."""
    cer: float
    unread_ink: float
    """The share of the ink that is in no confidently read word."""
    rolled_back: tuple[Difference, ...]
    detail: str
    """What was read, as a sentence for the record."""


@dataclass(frozen=True)
class RestoredGroup:
    results: list[Restored | str]
    """For each sheet, its restoration or why it keeps its pixels. There is no reason if none changed."""
    entries: Bitmaps | None
    """The dictionary that the sheets were restored by, unless most of them were not."""


def restore_guarded(
    sheets: Sequence[Page],
    witnesses: Sequence[Witness | None],
    restorer: Callable[[Page, Plan], Page] | None = None,
) -> RestoredGroup:
    """Restore each sheet that has a witness. The others only help to learn the dictionary.

    Raises ReadingError if Tesseract fails on the words that are read again.
    """
    readings = list(each(lambda both: _first_reading(*both), zip(sheets, witnesses, strict=True)))
    results: list[Restored | str] = [reading if isinstance(reading, str) else "" for reading in readings]
    read = {number: reading for number, reading in enumerate(readings) if isinstance(reading, Reading)}
    if not read:
        return RestoredGroup(results, None)
    spellings = [
        spell(read.get(number, Reading(())), sheet.boxes, pack(sheet.glyphs).frames[:, 3])
        for number, sheet in enumerate(sheets)
    ]
    plans = restore.make_plans(sheets, spellings)
    proposals = list(each(lambda number: (restorer or restore.restore)(sheets[number], plans[number]), read))

    # The guard finds the entries in the restored pixels, so that it need not trust the plans.
    entries = common_shapes([sheets[n].glyphs for n in read], [new.glyphs for new in proposals], FEWEST_VOTES)
    pages = [
        _changed_page(sheets[number], new, read[number], spellings[number], own)
        for number, new, own in zip(read, proposals, entries, strict=True)
    ]
    verdicts = check_words(pages, next(witness.reader for witness in witnesses if witness))
    settled = each(lambda row: _settle(*row), zip(proposals, pages, verdicts, strict=True))
    for number, result in zip(read, settled, strict=True):
        results[number] = result
    counts = np.array([sheet.glyphs.size for sheet in sheets])
    mostly = 2 * counts[[isinstance(result, Restored) for result in results]].sum() > counts.sum()
    return RestoredGroup(results, plans[0].entries if mostly else None)


def _first_reading(sheet: Page, witness: Witness | None) -> Reading | str:
    try:
        return witness.find_words(_grey(sheet.scan.unpack()), sheet.dpi) if witness else ""
    except ReadingError as error:
        return f"the guard could not check it: {error}"


def _changed_page(
    old: Page, new: Page, reading: Reading, spelling: Spelling, entries: np.ndarray
) -> ChangedPage:
    boxes = np.hstack([np.minimum(old.boxes, new.boxes)[:, :2], np.maximum(old.boxes, new.boxes)[:, 2:]])
    changed = differing(old.glyphs, new.glyphs) | (old.corners != new.corners).any(axis=1)
    rest = np.unpackbits(old.rest.rows ^ new.rest.rows, axis=1)
    others = frozenset(number for number, word in enumerate(reading.words) if rest[window(word.box)].any())
    before, after = (lambda: _grey(old.scan.unpack())), (lambda: _grey(new.ink()))
    return ChangedPage(before, after, old.dpi, reading, spelling, boxes, changed, entries, others)


def _settle(proposed: Page, page: ChangedPage, verdict: Verdict) -> Restored | str:
    scan = proposed.scan.unpack()
    if np.array_equal(scan, proposed.ink()):
        return ""
    if verdict.cer > CER_LIMIT:
        return f"more than {CER_LIMIT:.0%} of the text would read differently"
    sheet = proposed.rolled_back(np.array(verdict.boxes, np.int64).reshape(-1, 4)[:, [1, 0, 3, 2]])
    detail = (
        f"{verdict.words_read} of {len(page.reading.words)} words read again after restoration, the other "
        f"changed words spelled by their dictionary entries: CER {verdict.cer:.2%}, limit {CER_LIMIT:.0%}"
    )
    unread = _unread_share(scan, page.reading)
    return Restored(sheet, proposed, round(verdict.cer, 4), round(unread, 4), verdict.differences, detail)


def _grey(ink: np.ndarray) -> np.ndarray:
    return ink - np.uint8(1)  # ink becomes 0, and paper wraps round to 255


def _unread_share(ink: np.ndarray, reading: Reading) -> float:
    unread = ink.copy()
    for word in reading.words:
        if word.confidence >= CONFIDENT:
            unread[window(word.box)] = 0
    return cv2.countNonZero(unread) / cv2.countNonZero(ink)
