"""The ways to map a photo to flat pages, the simplest that explains the page first."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from ocrmypdf_docrestore.dewarp import books, checks, lines
from ocrmypdf_docrestore.dewarp.images import box
from ocrmypdf_docrestore.dewarp.ink import Ink
from ocrmypdf_docrestore.dewarp.proportions import is_detailed, page_size
from ocrmypdf_docrestore.dewarp.sheets import Finder, Sheet
from ocrmypdf_docrestore.dewarp.spacing import evenly_spaced
from ocrmypdf_docrestore.dewarp.straighten import level_plane, straighten
from ocrmypdf_docrestore.dewarp.triage import Survey
from ocrmypdf_docrestore.dewarp.warp import CORNERS, FRAME, Warp, lattice, pixel_centres
from ocrmypdf_docrestore.dewarp.writing import shows_writing
from ocrmypdf_docrestore.imaging.paper import fill_in
from ocrmypdf_docrestore.imaging.resampling import shape_of, size_of, stretch

FLAT_BEND = 0.012  # share of the page; the network finds up to this much bend in a sheet that has none
SLOPE_NOISE = 0.006  # straightening lowers the mean slope of any text by this much, by following its letters
NO_GAIN, CLEAR_GAIN = 0.94, 0.6  # shares of the mean slope on a plane that another map leaves
CLEARANCE = 0.015  # share of the page that is kept around writing at its edge
MOST_ROOM = 0.1  # the same around writing far outside, whose own paper should come with it
FARTHEST = 1.5  # pages beyond the sheet; perspective makes what is farther too large to show


@dataclass(frozen=True)
class PageMap:
    warp: Warp
    ink: Ink
    sheet: Sheet | None = None  # None where the page is the whole photo
    beside: Warp | None = None  # for a further piece of paper, the main sheet, which gives it its scale
    window: tuple[float, float, float, float] = (0, 0, 1, 1)  # what the page shows of the map's unit square

    def shows_writing(self, *, expected: bool = False) -> bool:
        return shows_writing(self.ink.drawn(self.warp), on_sheet=self.sheet is not None, expected=expected)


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


def _without_charts(photo: np.ndarray, ink: Ink, page: Warp) -> np.ndarray | None:
    """The photo without the page's sloping lines, if it has any. The networks would bend them level."""
    sloping = lines.sloping(ink.drawn(page))
    if not sloping.any():
        return None
    places = pixel_centres(*ink.size)
    x, y = (page(places)[sloping.T if ink.sideways else sloping] * size_of(photo)).astype(int).T
    hidden, width = np.zeros(photo.shape[:2], np.uint8), ink.glyph * max(photo.shape)
    hidden[y.clip(0, len(photo) - 1), x.clip(0, photo.shape[1] - 1)] = 1
    cv2.dilate(hidden, box(width), dst=hidden)
    return cv2.copyTo(stretch(fill_in(photo, 1 - hidden, 4), shape_of(photo)), hidden, photo.copy())


def _straightened(page: PageMap) -> Warp:
    return page.warp if page.warp.folds() else straighten(page.ink, page.warp)


def _checked(page: PageMap, warp: Warp) -> PageMap:
    """The page with a map that holds its print, unless that folds or is worse than merely cropping."""
    assert page.sheet is not None
    checks.require_unfolded(warp)
    checks.require_straighter(page.ink, warp, _around(FRAME, np.clip(page.warp.grid(9), 0, 1)))
    return replace(page, warp=checks.holding_all_ink(page.ink, warp, page.sheet))


def _lies_flat(page: PageMap, straightened: Warp) -> bool:
    """Whether a plane, which bends nothing, explains the page as well as any other map does."""
    if np.percentile(np.abs(page.warp.bend), 95) >= FLAT_BEND or page.warp.folds():
        return False
    on_plane, predicted, straight = (
        lines.crookedness(lines.lettering(page.ink.drawn(warp)))
        for warp in (level_plane(page.ink, page.warp), page.warp, straightened)
    )
    if on_plane < straight + SLOPE_NOISE:
        return True
    if lines.orderliness(lines.lettering(page.ink.drawn(straightened))) < lines.PRINTED:
        return predicted > NO_GAIN * on_plane  # Handwriting wanders on flat paper too.
    return predicted > on_plane and straight > CLEAR_GAIN * on_plane


class Mapper:
    """Makes and checks the maps of one photo. Each method raises `checks.Rejected` or returns the pages."""

    def __init__(self, finder: Finder, survey: Survey, sheet: Sheet | None, pieces: list[np.ndarray]) -> None:
        """`pieces` are masks of the other paper in the photo."""
        self.finder, self.survey, self.sheet, self.pieces = finder, survey, sheet, pieces
        self.photo_size = size_of(finder.photo)

    def methods(self) -> dict[str, Callable[[], list[PageMap]]]:
        if not self._predicted:
            return {"lines": self.lines}
        network = self.finder.model.name
        bent = {f"{network} and lines": self.network_and_lines, network: self.network}
        is_small = not is_detailed(page_size(self._predicted[0].warp, self.photo_size))
        is_flat = is_small or all(map(_lies_flat, self._predicted, self._straight))
        return ({} if is_flat else bent) | {"perspective": self.plane, "lines": self.lines}

    @cached_property
    def _straight(self) -> list[Warp]:
        return [_straightened(page) for page in self._predicted]

    @cached_property
    def _predicted(self) -> list[PageMap]:
        pages = [self._refined(leaf) for leaf in books.leaves(self.sheet)] if self.sheet else []
        return list(filter(None, pages)) if all(pages) else []

    def _refined(self, guess: Warp) -> PageMap | None:
        sheet = self.finder.refine(guess)
        if sheet.warp.plane().folds():
            return None
        ink = Ink.of(self.finder.photo, sheet.warp, page_size(sheet.warp, self.photo_size))
        if (photo := _without_charts(self.finder.photo, ink, sheet.warp)) is not None:
            sheet = Finder(photo, self.finder.model).refine(guess)
        return PageMap(sheet.warp, ink, sheet)

    @cached_property
    def _others(self) -> list[PageMap]:
        """The further sheets that are written on. One that fails a check is left to widen a page instead."""
        pages = []
        for sheet in filter(None, map(self.finder.within, self.pieces)):
            if (page := self._refined(sheet.warp)) and page.shows_writing():
                is_flat = np.percentile(np.abs(page.warp.bend), 95) < FLAT_BEND  # it has too few lines to say
                warp = level_plane(page.ink, page.warp) if is_flat else _straightened(page)
                with suppress(checks.Rejected):
                    pages.append(replace(_checked(page, warp), beside=self._predicted[0].warp))
        return pages

    def _pages(self, warps: list[Warp]) -> list[PageMap]:
        pages = list(map(_checked, self._predicted, warps))
        if len(pages) > 1 and books.starts_at_far_side([page.ink.drawn(page.warp) for page in pages]):
            pages.reverse()
        pages += self._others
        checks.require_most_text(pages[0].ink, [page.warp for page in pages])
        return pages

    def network_and_lines(self) -> list[PageMap]:
        for warp in self._straight:
            checks.require_unfolded(warp)
        return self._pages([evenly_spaced(warp, self.photo_size) for warp in self._straight])

    def network(self) -> list[PageMap]:
        return self._pages([page.warp for page in self._predicted])

    def plane(self) -> list[PageMap]:
        return self._pages([level_plane(page.ink, page.warp) for page in self._predicted])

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
