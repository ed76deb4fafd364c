"""Check coded sheets with PDFium, and put them in the document where they are smaller."""

from collections.abc import Sequence

import numpy as np
import pikepdf

from ocrmypdf_docrestore import jbig2
from ocrmypdf_docrestore.audit.digests import digest
from ocrmypdf_docrestore.audit.record import Event, ImageRecord
from ocrmypdf_docrestore.glyphs import Page
from ocrmypdf_docrestore.options import Settings
from ocrmypdf_docrestore.pdf.pdfium import ImageError
from ocrmypdf_docrestore.pdf.reading import coded_data, jbig2_data, jpeg_layers
from ocrmypdf_docrestore.pdf.writing import Coded, Writer, decoded, shield
from ocrmypdf_docrestore.pipeline.sheets import Opened


class Store:
    def __init__(self, pdf: pikepdf.Pdf, settings: Settings) -> None:
        self._pdf, self._mode, self._writer = pdf, settings.mode, Writer(pdf)

    def put(self, group: Sequence[Opened], sheets: Sequence[tuple[Page, Coded]]) -> None:
        """`sheets` are those of all the images of `group`, in order."""
        results = iter(zip((coded for _, coded in sheets), _decode_checks(sheets), strict=True))
        users = sum(len(coded.data) for _, coded in sheets if coded.shared)
        for image in group:
            own = [next(results) for _ in image.sheets]
            coded = [stream for stream, _ in own]
            size = sum(len(one.data) + len(one.shared) * len(one.data) // max(users, 1) for one in coded)
            size += image.layering.colour_bytes if image.layering else 0
            if own:
                _note_check(image, all(passed for _, passed in own))
            if image.task.record.decode_check == "failed":
                self.give_up(
                    image, "left as it is: PDFium does not decode the new stream to the intended pixels"
                )
            elif not (own or image.layering):
                continue
            elif size < image.task.most_bytes or self._must_recode(image):
                self._install(image, coded, size)
            elif image.layering:
                self.give_up(image, "not layered: the layers would be no smaller")
            else:
                self.give_up(image, "left as it is: recoding would not make it smaller")

    def give_up(self, image: Opened, reason: str) -> None:
        record = image.task.record
        record.reasons.append(reason)
        record.pixels_changed, record.rolled_back, image.preview = 0, [], None

    def _must_recode(self, image: Opened) -> bool:
        """These two modes are chosen to obey a rule, which outranks size."""
        if image.layering or self._mode not in ("generic", "g4"):
            return False
        return self._mode == "g4" or jbig2.uses_symbols(jbig2_data(image.task.image) or b"")

    def _install(self, image: Opened, coded: list[Coded], size: int) -> None:
        stream, record = image.task.image, image.task.record
        if image.meaning:
            self._writer.replace(stream, coded[0], image.meaning.ink_is_one, image.meaning.palette)
        elif image.layering:
            from ocrmypdf_docrestore.pipeline.installing import install

            install(self._pdf, stream, image.layering, [self._writer.stencil(one) for one in coded])
            record.layering = "ink alone" if image.layering.is_ink_alone else "ink over colour"
            for layer in jpeg_layers(stream):
                shield(layer)  # recompressed at -O2 or -O3, it would no longer be what was checked
                record.streams.append(digest("jpeg", coded_data(layer)))
        record.bytes_after, record.coding = size, _coding(coded)  # type: ignore[assignment]
        record.streams += [digest("g4" if one.is_g4 else "jbig2", one.data) for one in coded]
        record.streams += [
            digest("jbig2 globals", shared) for shared in {one.shared for one in coded} if shared
        ]
        image.task.page.events += _events(record)


def _decode_checks(sheets: Sequence[tuple[Page, Coded]]) -> list[bool]:
    """Whether each stream decodes to its sheet. After a stream that PDFium refuses, the rest go on."""
    passed: list[bool] = []
    while len(passed) < len(sheets):
        try:
            for ink in decoded([coded for _, coded in sheets[len(passed) :]]):
                passed.append(np.array_equal(ink, sheets[len(passed)][0].ink()))
        except ImageError:
            passed.append(False)
    return passed


def _note_check(image: Opened, passed: bool) -> None:
    image.task.record.decode_check = "passed" if passed else "failed"
    event = Event(
        eventType="validation",
        eventDetail="decoded and compared with the intended bitmap",
        eventOutcome="success" if passed else "failure",
        linkingAgentIdentifier="pdfium",
    )
    image.task.page.events.append(event)


def _coding(coded: list[Coded]) -> str:
    if not coded:
        return "jpeg"
    return (
        "g4" if coded[0].is_g4 else "jbig2 symbols" if any(one.shared for one in coded) else "jbig2 generic"
    )


def _events(record: ImageRecord) -> list[Event]:
    changes = [f"layered: {record.layering}"] * (record.layering != "none")
    changes += [f"restored: {record.pixels_changed} pixels changed"] * bool(record.pixels_changed)
    stored = f"{record.coding}: {record.bytes_before} to {record.bytes_after} bytes"
    modifications = [Event(eventType="modification", eventDetail=change) for change in changes]
    return [*modifications, Event(eventType="compression", eventDetail=stored)]
