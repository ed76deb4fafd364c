"""Check a result against its original from the two files alone, believing nothing that the job wrote."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2

from ocrmypdf_docrestore.audit import appearance, contents, wording
from ocrmypdf_docrestore.audit.documents import WHOLE, Document, Place, SeenPage
from ocrmypdf_docrestore.audit.verdict import PageVerdict, Verdict
from ocrmypdf_docrestore.guard import Reader
from ocrmypdf_docrestore.guard.bound import breaches, radius_for
from ocrmypdf_docrestore.refusal import RefusalError
from ocrmypdf_docrestore.workers import each

LEAST_DPI = 72
"""A page that is too large to be drawn this finely, or as finely as its images, cannot be checked."""
SAME_SLANT = 0.01
"""Degrees by which saving a page may turn an image."""


@dataclass(frozen=True)
class _Pair:
    source: SeenPage
    results: list[SeenPage]
    turns: int | None
    """The quarter turns that lay the result on the original, or None if that takes a map."""
    deskewed: SeenPage | None = None
    """The result as it is shown, if `results` holds it turned back to lie as the original does."""


def verify(original: Document, result: Document, reader: Reader, mode: str | None = None) -> Verdict:
    """Compare two files. The result is held to `mode`, or else to the one in which it says it was written."""
    mode = mode or result.stated_mode()
    _ignore_shared_profiles(original, result)
    checked = list(each(lambda pair: _check(pair, reader, mode), _pairs(original, result)))
    pages = [verdict for verdict, _ in checked]
    origins = {number - 1: page.original - 1 for page in pages for number in page.result}
    for verdict, annotations in checked:
        annotations.compare(verdict, origins)
    problems = contents.changed_extras(original.extras(), result.extras(), origins)
    if len(pages) != len(original) or len(origins) != len(result):
        problems.insert(0, f"the original has {len(original)} pages and the result {len(result)}")
    coded = result.jbig2()
    symbolic = any(image.symbolic for image in coded)
    if forbidden := _forbidden(mode, bool(coded), symbolic):
        problems.append(f"the file {forbidden}")
    return Verdict(
        not (problems or any(page.problems for page in pages)), problems, pages, bool(coded), symbolic
    )


def _ignore_shared_profiles(original: Document, result: Document) -> None:
    """PDFium applies a profile to a large image in steps of five levels, which makes marks out of grain."""
    ours, theirs = original.profiles(), result.profiles()
    for document, profiles in ((original, ours), (result, theirs)):
        document.draw_without([one for data in ours.keys() & theirs.keys() for one in profiles[data]])


def _pairs(original: Document, result: Document) -> Iterator[_Pair]:
    """Pair the pages off in order. A photo of an open book, or of several sheets, may have become several."""
    at = 0
    for number in range(len(original)):
        if at == len(result):
            return
        source, results = original.page(number), [result.page(at)]
        deskewed, at = _turned_back(result, source, results[0]), at + 1
        if deskewed:
            yield deskewed
            continue
        turns = appearance.turns_between(source, results[0])
        while turns is None and len(result) - at >= len(original) - number:
            if not appearance.continues(source, results, following := result.page(at)):
                break
            results.append(following)
            at += 1
        yield _Pair(source, results, turns)


def _turned_back(result: Document, source: SeenPage, shown: SeenPage) -> _Pair | None:
    """Undo the turn of a page whose images lie askew, if that puts its marks where the original's are."""
    degrees = appearance.slant_between(source, shown)
    if abs(degrees) < SAME_SLANT or shown.annotations:
        return None
    level = result.turned_page(shown.number, -degrees, source.points)
    turns = appearance.turns_between(source, level)
    return None if turns is None else _Pair(source, [level], turns, shown)


def _check(pair: _Pair, reader: Reader, mode: str) -> tuple[PageVerdict, contents.Annotations]:
    source, results = pair.source, pair.results
    verdict = PageVerdict(source.number + 1, [page.number + 1 for page in results])
    verdict.jbig2 = any(page.jbig2 for page in results)
    verdict.symbol_coding = any(page.symbol_coding for page in results)
    if pair.deskewed:
        verdict.notes.append("it is deskewed, and was turned back to be compared")
        appearance.check_corners(verdict, source, pair.deskewed)
    if pair.turns is None:
        verdict.pixels = "flattened"
        views = appearance.through_maps(verdict, source, results)
    else:
        problems = _compare_images(verdict, source, results[0])
        views = [appearance.in_place(verdict, source, results[0], pair.turns)]
        for what, place in problems:
            verdict.fail(what, views[0], place)
    if views[0].dpi < min([LEAST_DPI, *(0.9 * image.dpi for image in source.images + results[0].images)]):
        verdict.fail("the page is too large to be checked", views[0])
    if forbidden := _forbidden(mode, verdict.jbig2, verdict.symbol_coding):
        verdict.fail(f"the page {forbidden}", views[0])
    contents.compare_text(verdict, source, results, pair.turns, views[0])
    for page, view in zip(results, views, strict=True):
        wording.check(verdict, wording.Readings(reader, view), source, page, pair.turns)
    return verdict, contents.Annotations.of(source, results, pair.turns, views[0])


def _forbidden(mode: str, jbig2: bool, symbolic: bool) -> str:
    """Return a clause that names the coding which `mode` forbids, or nothing."""
    coding = {"g4": "JBIG2" * jbig2, "generic": "JBIG2 symbols" * symbolic}.get(mode)
    return f"has {coding}, which mode {mode} forbids" if coding else ""


def _compare_images(verdict: PageVerdict, source: SeenPage, result: SeenPage) -> list[tuple[str, Place]]:
    """Compare image with image, where the result has the same ones, and return what is wrong and where."""
    if [image.shape for image in source.images] != [image.shape for image in result.images]:
        verdict.pixels = "recoded"
        if not source.images or not all(image.one_bit for image in source.images):
            return []
        verdict.pixels = "beyond the bound"
        return [("its one-bit images are not those of the original, in number or in size", WHOLE)]
    problems, changed, recoded = [], 0, False
    for old, new in zip(source.images, result.images, strict=True):
        if old.data and old.data == new.data:
            continue
        try:
            before, after = (old.ink(), new.ink()) if new.one_bit else (None, None)
        except RefusalError as error:
            problems.append((f"an image cannot be compared: {error}", old.place))
            continue
        if before is None or after is None:
            recoded = True
            continue
        after = after ^ 1 if (before != after).mean() > 0.5 else after  # which colour is ink; rendering tells
        if count := cv2.countNonZero(before ^ after):
            changed += count
            if len(boxes := breaches(before, after, radius_for(min(old.dpis)))):
                verdict.pixels = "beyond the bound"
                problems.append(("pixels changed beyond the bound", old.place_of(*boxes[0])))
    verdict.pixels_changed = None if recoded else changed
    if verdict.pixels == "identical" and (recoded or changed):
        verdict.pixels = "recoded" if recoded else "within the bound"
    return problems
