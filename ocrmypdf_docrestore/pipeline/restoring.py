"""Have a group's sheets restored, and give back the scanned pixels wherever they fail a check."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ocrmypdf_docrestore.audit import previews
from ocrmypdf_docrestore.glyphs import Page
from ocrmypdf_docrestore.guard import Difference, Fault, Rounds, check_page
from ocrmypdf_docrestore.imaging.boxes import padded, scaled
from ocrmypdf_docrestore.jbig2 import Bitmaps
from ocrmypdf_docrestore.layers import render
from ocrmypdf_docrestore.pipeline.guarding import Restored, RestoredGroup, restore_guarded
from ocrmypdf_docrestore.pipeline.opening import Opened
from ocrmypdf_docrestore.pipeline.outcome import Kept, attempt
from ocrmypdf_docrestore.pipeline.steps import Steps
from ocrmypdf_docrestore.refusal import RefusalError
from ocrmypdf_docrestore.workers import each

FEWEST_GLYPHS = 30
"""An image with fewer would save less than a run of Tesseract is worth, and keeps its pixels."""
MENDING_MARGINS = (8, 20, 40)
"""Pixels around each fault that get the scan back, round after round. The gate judges by surroundings too."""


@dataclass(frozen=True)
class Restoration:
    """What restoring did to a sheet, for the record."""

    pixels_changed: int
    cer: float
    unread_ink: float
    rolled_back: Sequence[Difference]
    detail: str
    """The word guard's account of its check."""
    preview: previews.Preview | None


Outcome = Restoration | Kept | None
"""None means that there was nothing to change."""


def restore_group(
    images: list[Opened], sheets: list[Page], steps: Steps, tick: Callable[[], None]
) -> tuple[list[Page], list[Outcome], Bitmaps | None]:
    """Return the images' sheets as they are to be stored, what became of each, and their dictionary."""
    objections = list(map(_why_not_restore, images, sheets))
    witnesses = [None if why else image.source.witness for image, why in zip(images, objections, strict=True)]
    group = (
        attempt("not restored", restore_guarded, sheets, witnesses, steps.restore) if any(witnesses) else None
    )

    def checked(index: int) -> tuple[Page, Outcome]:
        sheet = sheets[index]
        if objections[index] or group is None:
            return sheet, Kept(f"not restored: {objections[index]}")
        if isinstance(group, Kept):
            return sheet, group
        if isinstance(proposal := group.results[index], str):
            return sheet, Kept(f"not restored: {proposal}") if proposal else None
        done = attempt("not restored", _checked, images[index], sheet, proposal)
        return (sheet, done) if isinstance(done, Kept) else done

    restored, outcomes = [], []
    for sheet, outcome in each(checked, range(len(sheets))):
        restored.append(sheet)
        outcomes.append(outcome)
        tick()
    return restored, outcomes, group.entries if isinstance(group, RestoredGroup) else None


def _why_not_restore(image: Opened, sheet: Page) -> str:
    """Return the reason why the sheet must keep its pixels, or an empty string."""
    if objection := image.source.task.keep_pixels or sheet.parts.past_limit:
        return objection
    return "it has too few glyphs" if sheet.glyphs.size < FEWEST_GLYPHS else ""


def _checked(image: Opened, sheet: Page, proposal: Restored) -> tuple[Page, Restoration]:
    """Hold a sheet whose words have been vouched for to the bound and the gate, or raise RefusalError."""
    restored = _mended(proposal.sheet.within_bound(), _gate(image, sheet))
    scan, ink, preview = sheet.scan.unpack(), restored.ink(), None
    if image.source.settings.wants_pictures and image.source.task.in_plain_view:
        boxes = np.hstack([sheet.corners, sheet.corners + sheet.glyphs.shapes])[:, [1, 0, 3, 2]]
        preview = previews.of_restoration(scan, proposal.proposed.ink(), ink, boxes, proposal.rolled_back)
    words = proposal.cer, proposal.unread_ink, proposal.rolled_back, proposal.detail
    return restored, Restoration(cv2.countNonZero(scan ^ ink), *words, preview)


def _mended(sheet: Page, faults_of: Callable[[np.ndarray], list[Fault]]) -> Page:
    faults = faults_of(sheet.ink())
    for margin in MENDING_MARGINS:
        if faults:
            boxes = np.array([padded(fault.box, margin) for fault in faults], np.int64)
            sheet = sheet.rolled_back(boxes[:, [1, 0, 3, 2]])
            faults = faults_of(sheet.ink())
    if faults:
        raise RefusalError(faults[0].reason)
    return sheet


def _gate(image: Opened, sheet: Page) -> Callable[[np.ndarray], list[Fault]]:
    """Return a function from new ink for the sheet to the page's faults, in the sheet's pixels."""
    if not (layering := image.layering) or image.source.settings.color == "bilevel":
        scan = sheet.scan.unpack() - np.uint8(1)  # ink becomes 0, and paper wraps round to 255
        rounds = Rounds(lambda drawn, watched: check_page(scan, drawn, sheet.dpi, watched=watched))
        return lambda ink: rounds.faults_of(ink - np.uint8(1))
    original = replace(image.source.original(), known_codes=image.codes)
    scale = sheet.shape[0] / layering.shape[0]

    def faults_of(ink: np.ndarray) -> list[Fault]:
        drawn = render(replace(layering, stencils=(replace(layering.stencils[0], ink=ink),)))
        return [replace(fault, box=scaled(fault.box, scale)) for fault in original.faults_of(drawn)]

    return faults_of
