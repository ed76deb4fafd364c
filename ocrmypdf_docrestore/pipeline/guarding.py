"""Restore one sheet with Tesseract as a witness, and take back whatever it reads differently."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ocrmypdf_docrestore import restore
from ocrmypdf_docrestore.audit import previews
from ocrmypdf_docrestore.audit.record import Event, RolledBack
from ocrmypdf_docrestore.guard import Comparison, Reader, Reading, ReadingError, compare, parse_hocr
from ocrmypdf_docrestore.guard.reading import CONFIDENT
from ocrmypdf_docrestore.pipeline.doubts import left_alone_on_error
from ocrmypdf_docrestore.pipeline.sheets import Opened
from ocrmypdf_docrestore.restore import Page, Plan

CER_LIMIT = 0.25
"""Harmless restoration moves Tesseract's reading of print by a few per cent, and of tables by up to a
fifth, as its layout analysis tips. Past this the two readings no longer vouch for each other."""


@dataclass(frozen=True)
class Witness:
    reader: Reader
    hosts: tuple[Path, Path] | None
    """The image that the host read for this page, and its hOCR."""

    def first_reading(self, grey: np.ndarray, dpi: float) -> Reading:
        """The host's own reading serves, if it saw these very pixels."""
        seen = cv2.imread(str(self.hosts[0]), cv2.IMREAD_GRAYSCALE) if self.hosts else None
        for turns in range(4 if seen is not None else 0):
            if self.hosts and seen is not None and np.array_equal(np.rot90(grey, turns), seen):
                known = parse_hocr(self.hosts[1].read_bytes(), grey.shape, turns)
                return self.reader.read(grey, dpi, known=known if known.words else None)
        return self.reader.read(grey, dpi)


def restore_guarded(opened: Opened, sheet: Page, plan: Plan, witness: Witness) -> Page:
    """The restored sheet; or `sheet` itself, with the reason recorded."""
    reasons = opened.task.record.reasons
    with left_alone_on_error(reasons, "not restored"):
        try:
            return _guarded(opened, sheet, restore.restore(sheet, plan), witness)
        except ReadingError as error:
            reasons.append(f"not restored: the guard could not check it: {error}")
    return sheet


def _guarded(opened: Opened, sheet: Page, restored: Page, witness: Witness) -> Page:
    record, events = opened.task.record, opened.task.page.events
    scan, proposed = sheet.scan.unpack(), restored.ink()
    if np.array_equal(scan, proposed):
        return sheet
    before = witness.first_reading(_grey(scan), sheet.dpi)
    if not before.words:
        raise ReadingError("Tesseract finds no words")
    comparison = compare(before, witness.reader.read(_grey(proposed), sheet.dpi, like=before))
    record.cer, record.unread_ink = round(comparison.cer, 4), round(_unread_share(scan, before), 4)
    passed = comparison.cer <= CER_LIMIT
    detail = f"read before and after restoration: CER {comparison.cer:.2%}, limit {CER_LIMIT:.0%}"
    events.append(
        Event(
            eventType="validation",
            eventDetail=detail,
            eventOutcome="success" if passed else "failure",
            linkingAgentIdentifier="tesseract",
        )
    )
    if not passed:
        record.reasons.append(f"not restored: more than {CER_LIMIT:.0%} of the text would read differently")
        return sheet
    boxes = np.array([box for place in comparison.differences for box in place.boxes], np.int64)
    restored = restored.rolled_back(boxes.reshape(-1, 4)[:, [1, 0, 3, 2]])
    result = restored.ink()
    record.pixels_changed += cv2.countNonZero(scan ^ result)
    record.rolled_back += [
        RolledBack(before=d.before, after=d.after, box=d.box) for d in comparison.differences
    ]
    if opened.preview:
        _illustrate(opened.preview, sheet, proposed, result, comparison)
    opened.restored = True
    return restored


def _grey(ink: np.ndarray) -> np.ndarray:
    return ink - np.uint8(1)  # ink becomes 0, and paper wraps round to 255


def _unread_share(ink: np.ndarray, reading: Reading) -> float:
    unread = ink.copy()
    for word in reading.words:
        if word.confidence >= CONFIDENT:
            left, top, right, bottom = word.box
            unread[top:bottom, left:right] = 0
    return cv2.countNonZero(unread) / cv2.countNonZero(ink)


def _illustrate(
    preview: previews.Preview, sheet: Page, proposed: np.ndarray, result: np.ndarray, comparison: Comparison
) -> None:
    scan = sheet.scan.unpack()
    boxes = np.hstack([sheet.corners, sheet.corners + sheet.glyphs.shapes])[:, [1, 0, 3, 2]]
    surest = sorted(comparison.differences, key=lambda place: -place.confidence)[: previews.CROPS]
    preview.changes = previews.change_map(scan, result)
    preview.glyphs = previews.most_changed(scan, result, boxes)
    preview.words = [
        previews.crop(scan, proposed, d.box, f"read “{d.before}”, then “{d.after}”") for d in surest
    ]
