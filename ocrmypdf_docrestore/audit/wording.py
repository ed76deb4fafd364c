"""Compare what two pages say."""

import re
from collections import Counter

import numpy as np

from ocrmypdf_docrestore.guard import Difference, Reader, Reading, compare
from ocrmypdf_docrestore.guard.reading import CONFIDENT

SURE = 90
"""Tesseract's confidence, on both pages, in a number that it then counts as changed."""
GAP = 30
"""Pixels of paper around each word that is read again."""


def changed_numbers(
    reader: Reader, pages: tuple[np.ndarray, np.ndarray], dpi: float
) -> tuple[float, list[Difference]]:
    """The CER between two grey pages of one size, and the numbers that differ even at a second reading.

    Tesseract reads a few words of any page differently when anything on it changes. Those words are cut
    out of both pages and read again side by side, away from whatever distracted it.
    """
    before = reader.read(pages[0], dpi)
    comparison = compare(before, reader.read(pages[1], dpi, like=before))
    suspects = [place for place in comparison.differences if _is_changed_number(place, CONFIDENT)]
    if not suspects:
        return comparison.cer, []
    first, second = (
        reader.read(_word_list(page, suspects, before.turns), dpi, like=Reading(())) for page in pages
    )
    return comparison.cer, [
        place for place in compare(first, second).differences if _is_changed_number(place, SURE)
    ]


def vocabulary(reading: Reading) -> Counter[str]:
    """The confidently read words that are long enough not to be read by chance."""
    sure = " ".join(word.text for word in reading.words if word.confidence >= CONFIDENT)
    return Counter(re.findall(r"\w{3,}", sure.lower()))


def _is_changed_number(place: Difference, confidence: int) -> bool:
    before, after = (re.sub(r"\D", "", text) for text in (place.before, place.after))
    sure = all(word.confidence >= confidence for word in place.words_before + place.words_after)
    return sure and len(before) == len(after) and before != after


def _word_list(page: np.ndarray, places: list[Difference], turns: int) -> np.ndarray:
    boxes = (place.box for place in places)
    crops = [
        np.rot90(page[max(t - 2, 0) : b + 2, max(left - 2, 0) : r + 2], turns) for left, t, r, b in boxes
    ]
    width = max(crop.shape[1] for crop in crops) + GAP
    return np.vstack(
        [np.pad(crop, ((GAP, GAP), (GAP, width - crop.shape[1])), constant_values=255) for crop in crops]
    )
