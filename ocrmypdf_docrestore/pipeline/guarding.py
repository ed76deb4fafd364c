"""Restore a group's sheets with Tesseract as a witness, and take back whatever it reads differently."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ocrmypdf_docrestore import restore
from ocrmypdf_docrestore.glyphs import Page
from ocrmypdf_docrestore.guard import Difference, Reading, ReadingError, compare
from ocrmypdf_docrestore.guard.reading import CONFIDENT
from ocrmypdf_docrestore.jbig2 import Bitmaps
from ocrmypdf_docrestore.pipeline.witness import Witness
from ocrmypdf_docrestore.workers import each

CER_LIMIT = 0.25
"""Harmless restoration moves Tesseract's reading of print by a few per cent, and of tables by up to a
fifth, as its layout analysis tips. Past this the two readings no longer vouch for each other."""


@dataclass(frozen=True)
class Restored:
    sheet: Page
    proposed: Page
    cer: float
    unread_ink: float
    rolled_back: Sequence[Difference]
    detail: str


@dataclass(frozen=True)
class RestoredGroup:
    results: list[Restored | str]
    entries: Bitmaps | None


def restore_guarded(
    sheets: Sequence[Page],
    witnesses: Sequence[Witness | None],
    restorer: Callable[..., Page] = restore.restore,
) -> RestoredGroup:
    """Restore each sheet that has a witness. A string is the reason why a sheet keeps its pixels."""
    plans = restore.make_plans(list(sheets))

    def one(index: int) -> Restored | str:
        sheet, witness = sheets[index], witnesses[index]
        return _guarded(sheet, restorer(sheet, plans[index]), witness) if witness else ""

    results = list(each(one, range(len(sheets))))
    changed = [isinstance(result, Restored) for result in results]
    mostly = np.average(changed, weights=[sheet.glyphs.size for sheet in sheets]) > 0.5
    return RestoredGroup(results, plans[0].entries if mostly else None)


def _guarded(sheet: Page, proposed: Page, witness: Witness) -> Restored | str:
    scan, ink = sheet.scan.unpack(), proposed.ink()
    if np.array_equal(scan, ink):
        return ""
    try:
        before = witness.read(_grey(scan), sheet.dpi)
        if not before.words:
            raise ReadingError("Tesseract finds no words")
        comparison = compare(before, witness.read(_grey(ink), sheet.dpi, like=before))
    except ReadingError as error:
        return f"the guard could not check it: {error}"
    if comparison.cer > CER_LIMIT:
        return f"more than {CER_LIMIT:.0%} of the text would read differently"
    boxes = np.array([box for place in comparison.differences for box in place.boxes], np.int64)
    restored = proposed.rolled_back(boxes.reshape(-1, 4)[:, [1, 0, 3, 2]])
    detail = f"read before and after restoration: CER {comparison.cer:.2%}, limit {CER_LIMIT:.0%}"
    return Restored(
        restored, proposed, comparison.cer, _unread_share(scan, before), comparison.differences, detail
    )


def _grey(ink: np.ndarray) -> np.ndarray:
    return ink - np.uint8(1)  # ink becomes 0, and paper wraps round to 255


def _unread_share(ink: np.ndarray, reading: Reading) -> float:
    unread = ink.copy()
    for word in reading.words:
        if word.confidence >= CONFIDENT:
            left, top, right, bottom = word.box
            unread[top:bottom, left:right] = 0
    return cv2.countNonZero(unread) / cv2.countNonZero(ink)
