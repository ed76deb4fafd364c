"""Compare what is not an image: visible text, annotations, fields, links, attachments and bookmarks."""

import itertools
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from ocrmypdf_docrestore.audit.documents import Place, SeenPage, Text, turned, word_of
from ocrmypdf_docrestore.audit.verdict import PageVerdict, View
from ocrmypdf_docrestore.imaging.resampling import shrunk
from ocrmypdf_docrestore.pdf.extras import Extra

SAME_PLACE = 3
"""Points by which saving a file, or choosing another font, may move a character or an annotation."""
QUOTED = 80
"""Characters of the user's text that a message repeats."""


def quoted(text: str) -> str:
    """Return text from a file as it may be shown in a message: short, and without control characters."""
    shown = "".join(letter if letter.isprintable() else " " for letter in text)
    return f"“{shown[:QUOTED]}{'…' * (len(shown) > QUOTED)}”"


def compare_text(
    verdict: PageVerdict, source: SeenPage, results: list[SeenPage], turns: int | None, view: View
) -> None:
    """Fail each run of visible characters that only one of the pages has in that place."""
    new = [replace(one, place=turned(one.place, turns or 0)) for page in results for one in page.visible]
    if source.visible and not new:  # as --force-ocr does; the gate has compared the picture
        verdict.notes.append("its text has become a picture")
        return
    for here, there, what in ((source.visible, new, "is lost"), (new, source.visible, "is added")):
        for run in _unmatched(here, there, view.points):
            verdict.fail(f"the text {quoted(run.text)} {what}", view, run.place)


def _unmatched(here: list[Text], there: list[Text], points: tuple[float, float]) -> list[Text]:
    """Return the runs of characters of `here` that `there` does not have in their place."""

    def keys(letters: list[Text]) -> np.ndarray:
        places = np.array([one.place for one in letters]).reshape(-1, 2, 2).mean(axis=1) * points
        return np.column_stack([places, [2 * SAME_PLACE * ord(one.text[0]) for one in letters]])

    found = KDTree(keys(there)).query(keys(here))[0] < SAME_PLACE if here and there else [False] * len(here)
    runs = itertools.groupby(zip(here, found, strict=True), lambda pair: pair[1])
    return [word_of([letter for letter, _ in run]) for matched, run in runs if not matched]


@dataclass(frozen=True)
class Annotations:
    """Those of one page and its result. Links can be compared only once all the pages have been paired."""

    old: list[tuple[Extra, Place]]
    new: list[tuple[Extra, Place]]
    view: View

    @classmethod
    def of(cls, source: SeenPage, results: list[SeenPage], turns: int | None, view: View) -> "Annotations":
        new = [(extra, turned(place, turns or 0)) for page in results for extra, place in page.annotations]
        side = 800 if source.annotations or new else 1  # these are kept for every page of the file
        return cls(
            source.annotations,
            new,
            replace(view, before=shrunk(view.before, side), after=shrunk(view.after, side)),
        )

    def compare(self, verdict: PageVerdict, origins: dict[int, int]) -> None:
        """Fail those that only one page has. `origins` gives the original's page for each of the result's."""
        added = [(_traced_back(extra, origins), place) for extra, place in self.new]
        for extra, place in self.old:
            for index, (other, there) in enumerate(added):
                moved = np.abs(np.subtract(place, there) * (self.view.points * 2)).max()
                if moved < SAME_PLACE and other == replace(extra, rectangle=None):
                    del added[index]
                    break
            else:
                verdict.fail(f"{_named(extra)} is lost or changed", self.view, place)
        for extra, place in added:
            verdict.fail(f"{_named(extra)} is not in the original", self.view, place)


def changed_extras(old: list[Extra], new: list[Extra], origins: dict[int, int]) -> list[str]:
    """Return a sentence for each field, attachment or bookmark that only one of the files has."""
    # Ghostscript has a bookmark that leads nowhere lead to the first page.
    aimless = {
        replace(one, leads_to=0): one for one in old if one.kind == "bookmark" and one.leads_to is None
    }
    traced = (_traced_back(extra, origins) for extra in new)
    before, after = Counter(old), Counter(one if one in old else aimless.get(one, one) for one in traced)
    lost = [f"{_named(extra)} is lost or changed" for extra in before - after]
    return lost + [f"{_named(extra)} is not in the original" for extra in after - before]


def _traced_back(extra: Extra, origins: dict[int, int]) -> Extra:
    page = None if extra.leads_to is None else origins.get(extra.leads_to, -1)
    return replace(extra, leads_to=page, rectangle=None)


def _named(extra: Extra) -> str:
    target = "" if extra.leads_to is None else f" to page {extra.leads_to + 1}"
    return f"the {extra.kind}{f' {quoted(extra.says)}' * bool(extra.says)}{target}"
