"""Restore one sheet with Tesseract as a witness, and take back whatever it reads differently."""

import cv2
import numpy as np

from ocrmypdf_docrestore import restore
from ocrmypdf_docrestore.audit import previews
from ocrmypdf_docrestore.audit.record import Event, RolledBack
from ocrmypdf_docrestore.glyphs import Page
from ocrmypdf_docrestore.guard import Comparison, Reading, ReadingError, compare
from ocrmypdf_docrestore.guard.reading import CONFIDENT
from ocrmypdf_docrestore.pipeline.doubts import left_alone_on_error
from ocrmypdf_docrestore.pipeline.sheets import Opened
from ocrmypdf_docrestore.restore import Plan

CER_LIMIT = 0.25
"""Harmless restoration moves Tesseract's reading of print by a few per cent, and of tables by up to a
fifth, as its layout analysis tips. Past this the two readings no longer vouch for each other."""


def restore_guarded(opened: Opened, sheet: Page, plan: Plan) -> Page:
    """The restored sheet; or `sheet` itself, with the reason recorded."""
    reasons = opened.task.record.reasons
    with left_alone_on_error(reasons, "not restored"):
        try:
            return _guarded(opened, sheet, restore.restore(sheet, plan))
        except ReadingError as error:
            reasons.append(f"not restored: the guard could not check it: {error}")
    return sheet


def _guarded(opened: Opened, sheet: Page, restored: Page) -> Page:
    record, events = opened.task.record, opened.task.page.events
    scan, proposed = sheet.scan.unpack(), restored.ink()
    if np.array_equal(scan, proposed):
        return sheet
    before, comparison = _readings(opened, scan, proposed, sheet.dpi)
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


def _readings(
    opened: Opened, scan: np.ndarray, proposed: np.ndarray, dpi: float
) -> tuple[Reading, Comparison]:
    """The page as it reads with the scanned ink, and how it differs with the proposed ink."""
    layers = opened.layered.read if opened.layered else None
    before = layers.reading if layers else opened.witness.read(_grey(scan), dpi)
    if not before.words:
        raise ReadingError("Tesseract finds no words")
    grey, dpi = (layers.with_ink(scan, proposed), layers.dpi) if layers else (_grey(proposed), dpi)
    return before, compare(before, opened.witness.read(grey, dpi, like=before))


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
