"""The ways to map a photo to flat pages, the simplest that explains the page first."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ocrmypdf_docrestore.dewarp import books, checks, lines
from ocrmypdf_docrestore.dewarp.ink import Ink
from ocrmypdf_docrestore.dewarp.proportions import page_size
from ocrmypdf_docrestore.dewarp.sheets import Finder, Sheet
from ocrmypdf_docrestore.dewarp.spacing import evenly_spaced
from ocrmypdf_docrestore.dewarp.straighten import level_plane, straighten
from ocrmypdf_docrestore.dewarp.triage import Survey
from ocrmypdf_docrestore.dewarp.warp import CORNERS, FRAME, Warp, lattice
from ocrmypdf_docrestore.imaging.resampling import size_of

FLAT_BEND = 0.012  # share of the page; the network finds up to this much bend in a sheet that has none
SLOPE_NOISE = 0.006  # straightening lowers the mean slope of any text by this much, by following its letters
CLEARANCE = 0.015  # share of the page that is kept around writing at its edge
MOST_ROOM = 0.1  # the same around writing far outside, whose own paper should come with it
FARTHEST = 1.5  # pages beyond the sheet; perspective makes what is farther too large to show


@dataclass(frozen=True)
class PageMap:
    warp: Warp
    ink: Ink
    sheet: Sheet | None = None  # None where the page is the whole photo
    window: tuple[float, float, float, float] = (0, 0, 1, 1)  # what the page shows of the map's unit square


def holding(pages: list[PageMap], boxes: np.ndarray) -> list[PageMap]:
    """Widen the nearest page to hold each box, given as two opposite corners in the photo's unit square."""
    corners = np.concatenate([boxes, np.dstack([boxes[..., 0], boxes[:, ::-1, 1]])], axis=1).astype(
        np.float32
    )
    places = np.stack([page.warp.inverse(corners) for page in pages]).clip(-FARTHEST, 1 + FARTHEST)
    nearest = np.abs(places - 0.5).max(axis=(2, 3)).argmin(axis=0)
    widened = []
    for number, page in enumerate(pages):
        own = places[number, nearest == number].reshape(-1, 2)
        room = np.minimum(CLEARANCE + np.maximum(np.abs(own - 0.5) - 0.5, 0), MOST_ROOM)
        reach = np.concatenate([own - room, own + room, np.reshape(page.window, (2, 2))])
        (left, top), (right, bottom) = reach.min(axis=0).tolist(), reach.max(axis=0).tolist()
        widened.append(replace(page, window=(left, top, right, bottom)))
    return widened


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
        if not self._predicted:
            return {"lines": self.lines}
        network = self.finder.model.name
        bent = {f"{network} and lines": self.network_and_lines, network: self.network}
        return ({} if self._is_flat() else bent) | {"perspective": self.plane, "lines": self.lines}

    def _is_flat(self) -> bool:
        """Whether a plane, which bends nothing, leaves the text as straight as any other map does."""

        def slope(page: PageMap, warp: Warp) -> float:
            return lines.crookedness(lines.lettering(page.ink.drawn(warp)))

        return all(
            np.percentile(np.abs(page.warp.bend), 95) < FLAT_BEND
            and not page.warp.folds()
            and slope(page, level_plane(page.ink, page.warp)) < slope(page, straight) + SLOPE_NOISE
            for page, straight in zip(self._predicted, self._straight, strict=True)
        )

    @cached_property
    def _straight(self) -> list[Warp]:
        return [
            page.warp if page.warp.folds() else straighten(page.ink, page.warp) for page in self._predicted
        ]

    @cached_property
    def _predicted(self) -> list[PageMap]:
        pages = []
        for leaf in books.leaves(self.sheet) if self.sheet else ():
            sheet = self.finder.refine(leaf)
            if sheet.warp.plane().folds():
                return []
            ink = Ink.of(self.finder.photo, sheet.warp, page_size(sheet.warp, self.photo_size))
            pages.append(PageMap(sheet.warp, ink, sheet))
        return pages

    def _checked(self, warps: list[Warp]) -> list[PageMap]:
        pages = []
        for page, warp in zip(self._predicted, warps, strict=True):
            assert page.sheet is not None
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

    def network_and_lines(self) -> list[PageMap]:
        for warp in self._straight:
            checks.require_unfolded(warp)
        return self._checked([evenly_spaced(warp, self.photo_size) for warp in self._straight])

    def network(self) -> list[PageMap]:
        return self._checked([page.warp for page in self._predicted])

    def plane(self) -> list[PageMap]:
        return self._checked([level_plane(page.ink, page.warp) for page in self._predicted])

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
