"""The ways to map a photo to flat pages, from the most capable to the simplest."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ocrmypdf_docrestore.dewarp import books, checks
from ocrmypdf_docrestore.dewarp.images import size_of
from ocrmypdf_docrestore.dewarp.ink import Ink
from ocrmypdf_docrestore.dewarp.proportions import page_size
from ocrmypdf_docrestore.dewarp.sheets import Finder, Sheet
from ocrmypdf_docrestore.dewarp.spacing import evenly_spaced
from ocrmypdf_docrestore.dewarp.straighten import straighten
from ocrmypdf_docrestore.dewarp.triage import Survey
from ocrmypdf_docrestore.dewarp.warp import CORNERS, FRAME, Warp, lattice


@dataclass(frozen=True)
class PageMap:
    warp: Warp
    ink: Ink
    sheet: Sheet | None = None  # None where the page is the whole photo


def _around(page: Warp, points: np.ndarray) -> Warp:
    """The window of a map that just holds a 2-D array of photo points."""
    places = page.inverse(points).reshape(-1, 2)
    return page.window(*places.min(axis=0), *places.max(axis=0))


class Mapper:
    """Makes and checks the maps of one photo. Each method raises `checks.Rejected` or returns the pages."""

    def __init__(self, finder: Finder, survey: Survey, sheet: Sheet | None) -> None:
        self.finder, self.survey, self.sheet = finder, survey, sheet
        self.photo_size = size_of(finder.photo)

    def methods(self) -> dict[str, Callable[[], list[PageMap]]]:
        network = self.finder.model.name
        with_network = {
            f"{network} and lines": self.network_and_lines,
            network: self.network,
            "perspective": self.plane,
        }
        return (with_network if self.sheet else {}) | {"lines": self.lines}

    @cached_property
    def _predicted(self) -> list[PageMap]:
        pages = []
        for leaf in books.leaves(self.sheet) if self.sheet else ():
            sheet = self.finder.refine(leaf)
            checks.require_unfolded(sheet.warp.plane())
            ink = Ink.of(self.finder.photo, sheet.warp, page_size(sheet.warp, self.photo_size))
            pages.append(PageMap(sheet.warp, ink, sheet))
        return pages

    def _checked(self, choose: Callable[[PageMap], Warp]) -> list[PageMap]:
        pages = []
        for page in self._predicted:
            assert page.sheet is not None
            warp = choose(page)
            checks.require_unfolded(warp)
            checks.require_straighter(page.ink, warp, self._upright_box(page.warp))
            pages.append(replace(page, warp=checks.holding_all_ink(page.ink, warp, page.sheet)))
        checks.require_most_text(pages[0].ink, [page.warp for page in pages])
        if len(pages) > 1 and books.starts_at_far_side([page.ink.drawn(page.warp) for page in pages]):
            pages.reverse()
        return pages

    @staticmethod
    def _upright_box(page: Warp) -> Warp:
        """The part of the photo that holds the page, merely cropped."""
        return _around(FRAME, np.clip(page.grid(9), 0, 1))

    def _straightened(self, page: PageMap) -> Warp:
        warp = straighten(page.ink, page.warp)
        checks.require_unfolded(warp)
        return evenly_spaced(warp, self.photo_size)

    def network_and_lines(self) -> list[PageMap]:
        return self._checked(self._straightened)

    def network(self) -> list[PageMap]:
        return self._checked(lambda page: page.warp)

    def plane(self) -> list[PageMap]:
        return self._checked(lambda page: page.warp.plane())

    def lines(self) -> list[PageMap]:
        """Turn and straighten the whole photo, cropping nothing."""
        ink = self.survey.ink
        angle = np.arctan(-self.survey.slope if ink.sideways else self.survey.slope)
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        turned = _around(
            Warp.onto((CORNERS - 0.5) * self.photo_size @ turn / self.photo_size + 0.5), CORNERS[None]
        )
        warp = straighten(ink, turned)
        checks.require_unfolded(warp)
        checks.require_straighter(ink, warp, FRAME)
        return [PageMap(_around(warp, lattice(17)), ink)]
