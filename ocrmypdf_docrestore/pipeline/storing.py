"""Code a group's sheets, have PDFium decode them, and put them in the document where they are smaller."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pikepdf

from ocrmypdf_docrestore import jbig2, symbols
from ocrmypdf_docrestore.audit.digests import digest
from ocrmypdf_docrestore.audit.record import Coding, Digest, LayeringKind
from ocrmypdf_docrestore.glyphs import Page
from ocrmypdf_docrestore.options import Mode
from ocrmypdf_docrestore.pdf.layered import install_layers
from ocrmypdf_docrestore.pdf.pdfium import ImageError
from ocrmypdf_docrestore.pdf.reading import coded_data, jbig2_data, jpeg_layers
from ocrmypdf_docrestore.pdf.writing import Coded, Writer, decoded, g4
from ocrmypdf_docrestore.pipeline.opening import Opened
from ocrmypdf_docrestore.refusal import RefusalError
from ocrmypdf_docrestore.workers import each


@dataclass(frozen=True)
class CodedSheet:
    stream: Coded
    size: int
    """Its bytes, with its share of the group's dictionary."""
    decodes: bool
    """Whether PDFium decodes it to exactly the sheet."""


@dataclass(frozen=True)
class Stored:
    """What was written in an image's place, for the record."""

    layering: LayeringKind
    coding: Coding
    size: int
    streams: list[Digest]


def code(
    sheets: list[Page], exact: list[bool], entries: jbig2.Bitmaps | None, mode: Mode
) -> list[CodedSheet]:
    """Code the sheets together, starting from the dictionary `entries` if there is one.

    The stream of a sheet that is `exact` says that it is the scan, so that a later job may restore it.
    """
    if mode == "g4" or not sheets:
        streams = list(each(lambda sheet: g4(sheet.ink()), sheets))
    else:
        if mode == "generic":
            shared, pages = b"", list(each(lambda sheet: jbig2.page_stream(sheet.ink()), sheets))
        else:
            group = symbols.encode(sheets, entries)
            shared, pages = group.shared, group.pages
        streams = [
            Coded(
                jbig2.claiming_lossless(data) if is_exact else data,
                sheet.shape,
                shared=shared if jbig2.uses_symbols(data) else b"",
            )
            for sheet, data, is_exact in zip(sheets, pages, exact, strict=True)
        ]
    users = max(sum(len(stream.data) for stream in streams if stream.shared), 1)
    return [
        CodedSheet(stream, len(stream.data) + len(stream.shared) * len(stream.data) // users, decodes)
        for stream, decodes in zip(streams, _decode_checks(sheets, streams), strict=True)
    ]


def store(writer: Writer, image: Opened, sheet: CodedSheet | None, mode: Mode) -> Stored:
    """Write the coded sheet, with its layers if it has any, in the image's place; or raise RefusalError."""
    task, layering = image.source.task, image.layering
    rules = layering.rules if layering else None
    ruled = (
        code([Page.whole(rules.ink, rules.dpi)], [False], None, "g4" if mode == "g4" else "generic")
        if rules
        else []
    )
    sheets = [*ruled, sheet] if sheet else ruled
    size = sum(one.size for one in sheets) + (layering.colour_bytes if layering else 0)
    if not all(one.decodes for one in sheets):
        raise RefusalError("PDFium does not decode the new stream to the intended pixels")
    if size >= task.stored_bytes and (layering or not _must_recode(task.image, mode)):
        raise RefusalError(f"{'its layers' if layering else 'coded again, it'} would be no smaller")
    kind: LayeringKind = "none"
    streams = [one for coded in reversed(sheets) for one in _digests(coded.stream)]
    if layering:
        install_layers(writer.pdf, task.image, layering, [writer.stencil(one.stream) for one in sheets])
        kind = "ink alone" if layering.is_ink_alone else "ink over colour"
        streams += [digest("jpeg", coded_data(layer)) for layer in jpeg_layers(task.image)]
    elif sheet and image.meaning:
        writer.replace(task.image, sheet.stream, image.meaning.ink_is_one, image.meaning.palette)
    if task.composite:
        task.composite.install()
    return Stored(kind, _coding(sheet.stream) if sheet else "jpeg", size, streams)


def _must_recode(image: pikepdf.Stream, mode: Mode) -> bool:
    """These two modes are chosen to obey a rule, which outranks size."""
    return mode == "g4" or (mode == "generic" and jbig2.uses_symbols(jbig2_data(image) or b""))


def _decode_checks(sheets: Sequence[Page], streams: Sequence[Coded]) -> list[bool]:
    """Tell for each stream whether it decodes to its sheet. After one that PDFium refuses, the rest go on."""
    passed: list[bool] = []
    while len(passed) < len(sheets):
        try:
            for ink in decoded(streams[len(passed) :]):
                passed.append(np.array_equal(ink, sheets[len(passed)].ink()))
        except ImageError:
            passed.append(False)
    return passed


def _coding(stream: Coded) -> Coding:
    return "g4" if stream.is_g4 else "jbig2 symbols" if stream.shared else "jbig2 generic"


def _digests(stream: Coded) -> list[Digest]:
    own = digest("g4" if stream.is_g4 else "jbig2", stream.data)
    return [own, digest("jbig2 globals", stream.shared)] if stream.shared else [own]
