"""Put a page of the result beside its original, and ask the gate about them."""

from dataclasses import dataclass

import cv2
import numpy as np

from ocrmypdf_docrestore.audit import registration
from ocrmypdf_docrestore.audit.documents import SeenPage
from ocrmypdf_docrestore.audit.verdict import PageVerdict, View
from ocrmypdf_docrestore.guard import Fault, MappedPage, check_codes, check_flattening, check_page, find_codes
from ocrmypdf_docrestore.imaging.boxes import Box, boxes_of, mask_of, padded, polygon, scaled, union, window
from ocrmypdf_docrestore.imaging.resampling import as_grey, outline, sampled, scaled_size, shrunk, size_of

SLACK = 1.2
"""A viewer resamples what the job checked, so the gate's limits are this much wider here."""
FINER_IN_BOUND = ("changed", "faded", "smeared", "merged", "weight")
"""For these faults, the bound on a one-bit image is the finer test."""
SAME_PROPORTIONS = 0.002
"""The share by which saving a page may change its proportions."""
SAME_PLACE = (0.97, 0.6)
"""Pages whose small copies correlate this well have their marks in the same places: if the pages differ in
size, as a flat page does from its photo, and if they do not."""
RIM = 0.005
"""Of the page's longer side. PDFium places a turned image only so closely."""
MOST_SHARED = 0.5
"""Two pages of one photo share less than this of the area of the second."""


def turns_between(source: SeenPage, result: SeenPage) -> int | None:
    """Return the clockwise quarter turns that lay `result` on `source`, or None if its marks have moved."""
    size, (width, height) = scaled_size(source.points, 800), result.points
    shapes = [source.points[0] / source.points[1] * ratio for ratio in (height / width, width / height)]
    possible = [turns for turns in range(4) if abs(shapes[turns % 2] - 1) < SAME_PROPORTIONS]
    if not possible:
        return None
    before, scores = source.drawn(size), {}
    for turns in possible:
        scores[turns] = registration.likeness(before, result.drawn(size, turns))
        if scores[turns] > 0.95:
            break
    best = max(scores, key=lambda turns: scores[turns])
    same_size = np.allclose(sorted(source.points), sorted(result.points), atol=0.5)
    if scores[best] > SAME_PLACE[same_size]:
        return best
    # A page that is blank, or that is more than a picture, cannot have been flattened.
    return None if source.images and _has_marks(before) else possible[0]


def slant_between(source: SeenPage, result: SeenPage) -> float:
    """Return the degrees by which the result's images are turned anticlockwise, quarter turns aside."""
    return (result.slant - source.slant + 45) % 90 - 45


def check_corners(verdict: PageVerdict, source: SeenPage, result: SeenPage) -> None:
    """Fail a deskewed page unless it is white where it has grown beyond the original."""
    after = as_grey(result.drawn())
    width, height = size_of(after)
    sides = np.array(sorted(source.points, reverse=width > height)) * height / result.points[1]
    sides += 2 * RIM * max(width, height)
    turn = cv2.getRotationMatrix2D(sides / 2, slant_between(source, result), 1)
    turn[:, 2] += ((width, height) - sides) / 2
    sheet = cv2.warpAffine(np.ones(sides[::-1].round().astype(int), np.uint8), turn, (width, height))
    before = np.where(sheet, after, np.uint8(255))
    view = View(before, after, result.points, f"page {result.number + 1} of the result")
    if (added := cv2.absdiff(before, after)).any():
        left, top, across, down = cv2.boundingRect(added)
        verdict.fail("a mark is added", view, view.place((left, top, left + across, top + down)))


def continues(source: SeenPage, results: list[SeenPage], following: SeenPage) -> bool:
    """Tell whether `following` shows a part of the photo that the pages before it do not."""
    photo, covered = _photo(source), np.zeros((200, 200), np.uint8)
    for page in results:
        covered |= _area(registration.rough_map(photo, page.drawn()))
    pixels = following.drawn()
    area = _area(registration.rough_map(photo, pixels))
    return (area & covered).sum() < MOST_SHARED * area.sum() or not _has_marks(pixels)


def in_place(verdict: PageVerdict, source: SeenPage, result: SeenPage, turns: int) -> View:
    """Compare a page whose marks lie where the original's do."""
    before, after = source.drawn(), result.drawn(source.size, turns)
    name = f"page {source.number + 1} of the original"
    view, verdict.lost_marks = View(before, after, source.points, name), 0
    if np.array_equal(before, after):
        return view
    moved = View(registration.aligned(before, after), after, source.points, name)
    faults = check_page(moved.before, after, view.dpi, slack=SLACK)
    faults += check_codes(find_codes(moved.before, view.dpi), after, resampled=True)
    if verdict.pixels == "within the bound" and result.only_images and _laid_out_alike(source, result):
        faults = [fault for fault in faults if fault.kind not in FINER_IN_BOUND]
    substituted = mask_of((moved.box(one.place) for one in source.visible if not one.embedded), after.shape)
    _report(verdict, moved, [fault for fault in faults if not _is_other_font(fault.box, moved, substituted)])
    return view


def through_maps(verdict: PageVerdict, source: SeenPage, results: list[SeenPage]) -> list[View]:
    """Compare flattened, turned or cropped pages with their original, through maps that are found here."""
    photo = _photo(source)
    pages = [_Flat(page, page.drawn()) for page in results]
    searches = [registration.maps(photo, page.pixels, page.seen.hint) for page in pages]
    for page, search in zip(pages, searches, strict=True):
        page.grid = next(search, None)
    mapped = [(page, search) for page, search in zip(pages, searches, strict=True) if page.grid is not None]
    for page in pages:
        if page.grid is None and (not mapped or _has_marks(page.pixels)):
            verdict.fail(
                f"page {page.seen.number + 1} of the result is not found in the original", page.view(photo)
            )
    faults = _faults(photo, [page for page, _ in mapped])
    # Any map will do as proof, so a page fails only under the best that can be found.
    for number, (page, search) in enumerate(mapped):
        while (
            any(fault.page in (number, None) for fault in faults) and (grid := next(search, None)) is not None
        ):
            earlier, page.grid = page.grid, grid
            if (again := _faults(photo, [page for page, _ in mapped])) == faults:
                break
            if _weight(again) <= _weight(faults):
                faults = again
            else:
                page.grid = earlier
    views, verdict.lost_marks = [page.view(photo) for page in pages], 0
    for number, (page, _) in enumerate(mapped):
        _report(verdict, views[pages.index(page)], [fault for fault in faults if fault.page == number])
    if outside := [fault for fault in faults if fault.page is None]:
        kept = np.bitwise_or.reduce([_area(page.grid, size_of(photo)) for page, _ in mapped])
        points = tuple(np.multiply(size_of(photo), source.points[1] / source.size[1]))
        name = f"the picture on page {source.number + 1} of the original"
        _report(verdict, View(photo, cv2.copyTo(photo, kept), points, name), outside)
    return views


@dataclass(eq=False)
class _Flat:
    seen: SeenPage
    pixels: np.ndarray
    grid: np.ndarray | None = None

    def view(self, photo: np.ndarray) -> View:
        grid = registration.identity(2) if self.grid is None else self.grid
        before = sampled(shrunk(photo, 2 * max(size_of(self.pixels))), grid, size_of(self.pixels))
        return View(before, self.pixels, self.seen.points, f"page {self.seen.number + 1} of the result")


def _faults(photo: np.ndarray, pages: list[_Flat]) -> list[Fault]:
    mapped = [MappedPage(page.pixels, 0, page.grid) for page in pages if page.grid is not None]
    return check_flattening(photo, mapped, slack=SLACK) if mapped else []


def _weight(faults: list[Fault]) -> tuple[bool, int]:
    return any(fault.kind == "folded" for fault in faults), len(faults)


def _photo(source: SeenPage) -> np.ndarray:
    """Return what the page shows of its picture, without the margin that an app may have put around it."""
    pixels = source.drawn()
    if not (source.only_images and source.images):
        return pixels
    left, top, right, bottom = union(scaled(image.place, *size_of(pixels)) for image in source.images)
    # Where the picture ends within the page, its outermost pixels are blended with the margin.
    width, height = size_of(pixels)
    box = (
        left + 2 * (left > 1),
        top + 2 * (top > 1),
        right - 2 * (right < width - 1),
        bottom - 2 * (bottom < height - 1),
    )
    return np.ascontiguousarray(pixels[window(box)]) if pixels[window(box)].size else pixels


def _area(grid: np.ndarray | None, size: tuple[int, int] = (200, 200)) -> np.ndarray:
    """Return a mask of the part of the photo that a map covers."""
    return np.zeros(size[::-1], np.uint8) if grid is None else polygon(outline(grid) * size, size[::-1])


def _has_marks(pixels: np.ndarray) -> bool:
    grey = as_grey(pixels)
    return bool(check_page(grey, np.full_like(grey, np.median(grey[::8, ::8])), len(grey) / 11, colour=False))


def _laid_out_alike(source: SeenPage, result: SeenPage) -> bool:
    """Tell whether each image shows as much of itself as before, with no part clipped or masked."""
    old, new = (
        [(one.place[2] - one.place[0]) * (one.place[3] - one.place[1]) for one in page.images]
        for page in (source, result)
    )
    return np.allclose(old, new, atol=0.002) and all(image.plain for image in result.images)


def _is_other_font(box: Box, view: View, substituted: np.ndarray) -> bool:
    """Tell whether a fault lies in text whose font is not embedded, and has about as much ink as before."""
    if not substituted[window(box)].any():
        return False
    old, new = (255 - as_grey(image[window(padded(box, 4))]).mean() for image in (view.before, view.after))
    return bool(old / 2 < new < 2 * old)


def _report(verdict: PageVerdict, view: View, faults: list[Fault]) -> None:
    """Record one failure for each group of faults that lie together."""
    scale = 200 / max(size_of(view.after))
    small = [scaled(fault.box, scale) for fault in faults]
    for group in boxes_of(mask_of((padded(box, 1) for box in small), (203, 203))):
        inside = [fault for fault, box in zip(faults, small, strict=True) if union([box, group]) == group]
        verdict.lost_marks = (verdict.lost_marks or 0) + any(
            fault.kind in ("lost", "faded", "code", "outside") for fault in inside
        )
        reasons = " and ".join(dict.fromkeys(fault.reason for fault in inside))
        verdict.fail(reasons, view, view.place(union(fault.box for fault in inside)))
