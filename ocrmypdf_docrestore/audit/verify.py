"""Check a result against its original from the two files alone, believing nothing the encoder wrote."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import cv2
import numpy as np

from ocrmypdf_docrestore.audit import marks, wording
from ocrmypdf_docrestore.audit.documents import Document, SeenPage
from ocrmypdf_docrestore.guard import Box, Reader
from ocrmypdf_docrestore.guard.bound import breaches, radius_for
from ocrmypdf_docrestore.pdf.pdfium import ImageError, render_to_fit
from ocrmypdf_docrestore.workers import each

READING_SIDE = 2600
"""Pixels along the longer side at which a photo and its flat page are read."""
FEWEST_WORDS = 8
"""With fewer read in a photo, its words cannot tell whether a page is the same one."""
FOUND_AGAIN = 0.5
"""The share of a photo's words that its flat page must have. Some of them were misread in the photo."""
FLATTENED_LIMITS = (
    "a flattened page has no pixel in its old place, so bounded change, lost marks and CER cannot be "
    "checked; only that the words which are legible in the photo are on the page"
)


@dataclass
class PageVerdict:
    original: int
    result: list[int]
    """Page numbers, from 1. An open book becomes two."""
    pixels: Literal["identical", "within the bound", "beyond the bound", "recoded", "flattened"] = "identical"
    pixels_changed: int | None = None
    lost_marks: int | None = None
    cer: float | None = None
    words_found: float | None = None
    symbol_coding: bool = False
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class Verdict:
    passed: bool
    problems: list[str]
    pages: list[PageVerdict]


def verify(original: Document, result: Document, reader: Reader) -> Verdict:
    pages = list(each(lambda pair: _check(pair[0], pair[1], reader), _pairs(original, result, reader)))
    counts_agree = len(pages) == len(original) and sum(len(page.result) for page in pages) == len(result)
    problems = (
        [] if counts_agree else [f"the original has {len(original)} pages and the result {len(result)}"]
    )
    return Verdict(counts_agree and not any(page.problems for page in pages), problems, pages)


def _pairs(original: Document, result: Document, reader: Reader) -> Iterator[tuple[SeenPage, list[SeenPage]]]:
    """Pages pair off in order, but that a photo of an open book may have become two."""
    at = 0
    for number in range(len(original)):
        if at == len(result):
            return
        source, results = original.page(number), [result.page(at)]
        if len(result) - at > len(original) - number and _is_flattened(source, results[0]):
            following = result.page(at + 1)
            unfound = _words(source, reader) - _words(results[0], reader)
            if (
                number + 1 == len(original)
                or (unfound & _words(following, reader)).total() > 0.4 * unfound.total()
            ):
                results.append(following)
        at += len(results)
        yield source, results


def _check(source: SeenPage, results: list[SeenPage], reader: Reader) -> PageVerdict:
    verdict = PageVerdict(source.number + 1, [page.number + 1 for page in results])
    verdict.symbol_coding = any(page.symbol_coding for page in results)
    try:
        if _is_flattened(source, results[0]):
            _check_flattened(verdict, source, results, reader)
        else:
            _check_images(verdict, source, results[0], reader)
            _check_appearance(verdict, source, results[0], reader)
    except ImageError as error:
        verdict.problems.append(f"an image cannot be compared: {error}")
    return verdict


def _is_flattened(source: SeenPage, result: SeenPage) -> bool:
    """A page that was one picture, and whose proportions have changed."""
    (width, height), (new_width, new_height) = source.points, result.points
    same_pixels = [image.shape for image in source.images] == [image.shape for image in result.images]
    return (
        len(source.images) == 1
        and not same_pixels
        and abs(width * new_height / (height * new_width) - 1) > 0.001
    )


def _check_images(verdict: PageVerdict, source: SeenPage, result: SeenPage, reader: Reader) -> None:
    """Image against image, where the result has the same ones."""
    if [image.shape for image in source.images] != [image.shape for image in result.images]:
        verdict.pixels = "recoded"
        if source.images and all(image.one_bit for image in source.images):
            verdict.pixels = "beyond the bound"
            verdict.problems.append("its one-bit images are not those of the original, in number or in size")
        return
    changed, recoded = 0, False
    for old, new in zip(source.images, result.images, strict=True):
        if old.data and old.data == new.data:
            continue
        before, after = (old.ink(), new.ink()) if new.one_bit else (None, None)
        if before is None or after is None:
            recoded = True
            continue
        after = after ^ 1 if (before != after).mean() > 0.5 else after  # which colour is ink; rendering tells
        if count := cv2.countNonZero(before ^ after):
            changed += count
            if len(places := breaches(before, after, radius_for(old.dpi))):
                top, left = places[0, :2]
                verdict.problems.append(f"pixels changed beyond the bound, first at x {left}, y {top}")
            _check_wording(verdict, (255 - 255 * before, 255 - 255 * after), old.dpi, reader)
    beyond = any("beyond the bound" in problem for problem in verdict.problems)
    verdict.pixels_changed = None if recoded else changed
    if beyond or recoded or changed:
        verdict.pixels = "beyond the bound" if beyond else "recoded" if recoded else "within the bound"


def _check_appearance(verdict: PageVerdict, source: SeenPage, result: SeenPage, reader: Reader) -> None:
    """Rendering against rendering, which also covers placement, colours, drawings and annotations."""
    after = result.rendered(marks.DPI)
    before = source.rendered(72 * len(after) / source.points[1])
    before = cv2.resize(before, after.shape[1::-1]) if before.shape != after.shape else before
    dpi = 72 * len(after) / result.points[1]
    verdict.lost_marks = 0
    if np.array_equal(before, after):
        return
    if lost := marks.lost(before, after):
        verdict.lost_marks = len(lost)
        verdict.problems.append(_places(lost, "lost", dpi))
    if darker := marks.gained(before, after, marks.KEPT_SHARE):
        if added := marks.gained(before, after, marks.TRACE_SHARE):
            verdict.problems.append(_places(added, "added", dpi))
        else:
            verdict.notes.append(_places(darker, "much darker than in the original", dpi))
    if verdict.pixels == "recoded":
        greys = cv2.cvtColor(before, cv2.COLOR_RGB2GRAY), cv2.cvtColor(after, cv2.COLOR_RGB2GRAY)
        _check_wording(verdict, greys, dpi, reader)


def _check_wording(
    verdict: PageVerdict, pages: tuple[np.ndarray, np.ndarray], dpi: float, reader: Reader
) -> None:
    cer, numbers = wording.changed_numbers(reader, pages, dpi)
    verdict.cer = round(max(cer, verdict.cer or 0), 4)
    verdict.problems += [f"“{place.before}” now reads “{place.after}”" for place in numbers]


def _check_flattened(verdict: PageVerdict, source: SeenPage, results: list[SeenPage], reader: Reader) -> None:
    verdict.pixels = "flattened"
    verdict.notes.append(FLATTENED_LIMITS)
    wanted = _words(source, reader)
    if wanted.total() < FEWEST_WORDS:
        verdict.notes.append("too few words are legible in the photo even for that: look at this page")
        return
    found = sum((_words(page, reader) for page in results), Counter[str]())
    verdict.words_found = round((wanted & found).total() / wanted.total(), 3)
    if verdict.words_found < FOUND_AGAIN:
        verdict.problems.append(f"only {verdict.words_found:.0%} of the photo's words are on the page")


def _words(page: SeenPage, reader: Reader) -> Counter[str]:
    grey = cv2.cvtColor(render_to_fit(page.document.source, page.number, READING_SIDE), cv2.COLOR_RGB2GRAY)
    return wording.vocabulary(reader.read(grey, 240))


def _places(boxes: list[Box], what: str, dpi: float) -> str:
    left, top = (round(25.4 * edge / dpi) for edge in boxes[0][:2])
    place = f"{left} mm from the left and {top} mm from the top"
    return f"{len(boxes)} mark{'s' * (len(boxes) > 1)} {what}, first {place}"
