"""The gate: compare a page as it came with the page as it will be stored.

It sees two pictures, and for a flattened page a map between them. It knows nothing of the step that made the
second one, so a bad guess in a step costs bytes and never content.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, Protocol

import cv2
import numpy as np

from ocrmypdf_docrestore.guard import marks, overprint, shapes, smears, strokes, tone
from ocrmypdf_docrestore.guard.codes import Code
from ocrmypdf_docrestore.guard.surroundings import Surroundings, survey
from ocrmypdf_docrestore.imaging.boxes import Box, boxes_of, mask_of, scaled, union
from ocrmypdf_docrestore.imaging.resampling import (
    as_grey,
    enlarge,
    outline,
    reduce,
    resized,
    sampled,
    scaled_size,
    shape_of,
    shrunk,
    size_of,
    square,
    touching,
)
from ocrmypdf_docrestore.workers import together

Kind = Literal[
    "lost", "added", "changed", "faded", "smeared", "merged", "weight", "tone", "code", "outside", "folded"
]
Findings = list[tuple[Kind, np.ndarray]]
"""Each is a mask, of any size, of where a page has a fault of that kind."""

REASONS: dict[Kind, str] = {
    "lost": "a mark is lost",
    "added": "a mark is added",
    "changed": "print has changed its shape",
    "faded": "a faded stroke, a point or a gap in print is lost",
    "smeared": "pale print is smeared",
    "merged": "print has merged with the ink over it",
    "weight": "a stroke has become darker or paler",
    "tone": "a tone or colour has changed",
    "code": "a barcode no longer decodes",
    "outside": "writing is left outside the page",
    "folded": "the page is folded over or mirrored",
}
PRINT_DPI = 200
"""The shapes of print are compared at this resolution at most, which resolves the tail of a small comma."""
LEAST_SIDE = 1400
"""Pixels. The shapes of no page are compared on fewer, since a file can claim any resolution."""
SHEET_AREA = 97
"""Square inches of A4. Nothing tells the true size of a photographed page, so it is taken to be this."""
RIM = 0.08
"""Inches. The shadow of a scanned sheet's edge lies this close to the border of the image."""
FLAT_RIM = 0.025
"""The share of a flat page's length, along its border, in which a fold or the sheet's edge may lie."""
TILE = 32
"""Pixels. A fault is reported in pieces no larger than this, so that mending a ring does not fill it."""

LOST = marks.Search(faintest=0.018, kept_share=0.7, scales=4)
LOST_IN_NEW_LIGHT = replace(LOST, scales=2, relit=True)
LOST_IN_ONE_BIT = replace(LOST, faintest=0.2, kept_share=0.35, scales=1)
ADDED = marks.Search(faintest=0.15, kept_share=0.35, scales=2, palest=0.3)
"""Tracing and tone curves make faint marks dark, so a mark is new only if the original has little of it."""
EVERYWHERE = np.ones((1, 1), np.uint8)


@dataclass(frozen=True)
class Fault:
    kind: Kind
    box: Box
    """In the pixels of the flat page numbered `page`, or else of the picture as it came."""
    page: int | None = None

    @property
    def reason(self) -> str:
        return REASONS[self.kind]


class Mapped(Protocol):
    """A flat page, and its backward map: a lattice of (x, y) in the photo's unit square, corners included."""

    @property
    def pixels(self) -> np.ndarray: ...
    @property
    def grid(self) -> np.ndarray: ...


@dataclass(frozen=True)
class MappedPage:
    pixels: np.ndarray
    dpi: float
    grid: np.ndarray


def check_page(
    before: np.ndarray,
    after: np.ndarray,
    dpi: float,
    *,
    colour: bool = True,
    slack: float = 1.0,
    watched: np.ndarray = EVERYWHERE,
) -> list[Fault]:
    """Compare two uint8 grey or RGB pictures of the same area, in the same light. `dpi` is the first one's.

    Without `colour`, the user has asked for black and white: tints and hues may go, and strokes may not.
    A `slack` above 1 widens the limits, for pictures that a viewer has resampled since they were checked.
    Outside the mask `watched`, which may have any size, the costly searches are left out.
    """
    side = max(size_of(before))
    size = scaled_size(size_of(before), min(side, max(side * PRINT_DPI / dpi, LEAST_SIDE)))
    old, new = (resized(image if colour else as_grey(image), size) for image in (before, after))
    dpi *= max(size) / side
    inside = _within(size, round(RIM * dpi))
    search = replace(LOST if colour else LOST_IN_ONE_BIT, slack=slack)
    # A one-bit image has no faded strokes and no tones, and the bound on change is the finer test of it.
    shaded = colour and cv2.hasNonZero(cv2.inRange(as_grey(before[::3, ::3]), np.array(1), np.array(254)))
    return _faults(
        _compare(old, new, dpi, inside, search, colour, watched, shaded), size_of(before), apart=True
    )


def check_codes(codes: Sequence[Code], after: np.ndarray, *, resampled: bool = False) -> list[Fault]:
    """Return a fault for each of a page's `codes` that decodes less well in `after`, which is of its size.

    If a viewer has `resampled` the pictures, a code must fail at two sizes, and at most of those that served.
    """
    return [Fault("code", code.box) for code in codes if not code.is_kept(after, resampled)]


def check_flattening(
    photo: np.ndarray, pages: Sequence[Mapped], *, colour: bool = True, slack: float = 1.0
) -> list[Fault]:
    """Compare a photo with the flat pages made of it. The light may change, and the desk may go."""
    unfolded = UnfoldedPhoto.of(photo, pages, colour=colour, slack=slack)
    return unfolded.faults_of([page.pixels for page in pages])


@dataclass(frozen=True)
class UnfoldedPhoto:
    """A photo as some maps lay it out, to be compared with any number of pages that have these maps."""

    outside: list[Fault]
    pages: list[Callable[[np.ndarray, np.ndarray], Findings]]

    @classmethod
    def of(
        cls, photo: np.ndarray, pages: Sequence[Mapped], *, colour: bool = True, slack: float = 1.0
    ) -> "UnfoldedPhoto":
        """Take the maps and the proportions of `pages`."""
        around = survey(photo, [outline(page.grid) for page in pages], slack**2)
        words = cv2.morphologyEx(around.left_out, cv2.MORPH_CLOSE, square(3))
        outside = [Fault("outside", scaled(box, len(photo) / len(words))) for box in boxes_of(words)]
        shown = photo if colour else as_grey(photo)
        return cls(outside, [_flat_page_check(shown, page, around, colour, slack) for page in pages])

    def faults_of(self, pictures: Sequence[np.ndarray], watched: np.ndarray = EVERYWHERE) -> list[Fault]:
        """Compare it with a picture of each page. `watched` is as for `check_page`."""
        return self.outside + [
            replace(fault, page=number)
            for number, (check, picture) in enumerate(zip(self.pages, pictures, strict=True))
            for fault in _faults(check(picture, watched), size_of(picture))
        ]


def _flat_page_check(
    photo: np.ndarray, page: Mapped, around: Surroundings, colour: bool, slack: float
) -> Callable[[np.ndarray, np.ndarray], Findings]:
    places = page.grid * size_of(photo)
    along, down = np.diff(places, axis=1)[:-1], np.diff(places, axis=0)[:, :-1]
    areas = along[..., 0] * down[..., 1] - along[..., 1] * down[..., 0]
    if not (areas > 0).all():  # a mirrored page is folded everywhere
        return lambda *_: [("folded", (~(areas > 0)).view(np.uint8))]
    # The comparison is as fine as the photo, however few pixels the page was given.
    width, height = size_of(page.pixels)
    inches = max(width, height) * np.sqrt(SHEET_AREA / (width * height))
    seen = inches * np.sqrt(np.median(areas) * areas.size / SHEET_AREA)
    side = np.clip(seen, LEAST_SIDE, PRINT_DPI * inches)
    size = scaled_size((width, height), side)
    old = sampled(shrunk(photo, max(shape_of(photo)) * 1.5 * side / seen), page.grid, size)
    small = scaled_size(size, side / shapes.CELL)
    sheet, writing = (
        sampled(np.pad(mask[3:-3, 3:-3], 3), page.grid, small) for mask in (around.sheet, around.writing)
    )
    # What may be cropped off may also be whitened along the page's border.
    inside = cv2.dilate(writing, square(2)) | (sheet & _within(small, round(FLAT_RIM * max(small))))
    search = replace(LOST_IN_NEW_LIGHT if colour else LOST_IN_ONE_BIT, relit=True, scales=2, slack=slack)
    return lambda new, watched: _compare(
        old, resized(new, size), side / inches, inside, search, colour, watched
    )


def _within(size: tuple[int, int], rim: int) -> np.ndarray:
    """Return a mask of this size that is 1 except along its border."""
    return mask_of([(rim, rim, size[0] - rim, size[1] - rim)], size[::-1])


def _compare(
    old: np.ndarray,
    new: np.ndarray,
    dpi: float,
    inside: np.ndarray,
    lost: marks.Search,
    colour: bool,
    watched: np.ndarray,
    shaded: bool = False,
) -> Findings:
    """Ask every question of two pictures of one size, within a mask of any size. The answers are masks.

    Pictures that are `shaded` have grey levels, in the same light, and so their strokes can be compared.
    """
    side = max(max(shape_of(old)) * marks.DPI / dpi, LEAST_SIDE * marks.DPI / PRINT_DPI)
    before, after = shrunk(old, side), shrunk(new, side)
    cells = reduce(before, marks.CELL), reduce(after, marks.CELL)
    counted, searched = (resized(mask, size_of(cells[0])) for mask in (inside, watched))

    def of_marks() -> Findings:
        ours, theirs = (marks.pyramid(one, max(lost.scales, 2)) for one in (before, after))
        added = replace(ADDED, relit=lost.relit, slack=lost.slack)
        return [
            ("lost", marks.missing(ours, theirs, lost, counted, searched, rim=not lost.relit)),
            ("added", marks.missing(theirs, ours, added, counted, searched, rim=True)),
        ]

    def of_tones() -> Findings:
        found: dict[Kind, np.ndarray] = {}
        if colour:
            areas = 0 if lost.relit else tone.changed_areas(before, after, marks.CELL, lost.slack)
            found["tone"] = tone.bleached_ink(*cells, lost.slack) | areas
        if shaded:
            found["faded"] = touching(strokes.missed_strokes(before, after, lost.slack**4), marks.CELL)
            found["smeared"] = smears.smeared_print(before, after, marks.CELL, lost.slack**2)
            found["weight"] = touching(strokes.changed_weight(before, after, lost.slack), marks.CELL)
        return [(kind, mask & counted) for kind, mask in found.items()]

    of_print = partial(_changed_print, old, new, dpi, inside, watched, lost.slack, shaded)
    missing, fine, toned = together(of_marks, of_print, of_tones)
    return [(kind, enlarge(mask, marks.CELL, shape_of(before))) for kind, mask in missing + toned] + fine


def _changed_print(
    old: np.ndarray,
    new: np.ndarray,
    dpi: float,
    inside: np.ndarray,
    watched: np.ndarray,
    slack: float,
    shaded: bool,
) -> Findings:
    """Ask the questions that need the pictures at their finest."""
    size = size_of(old[:: shapes.CELL, :: shapes.CELL])
    changed = shapes.changed_print(old, new, dpi, slack, resized(watched, size))
    changed &= cv2.erode(resized(inside, size), square(1), borderValue=(0,))
    changed = enlarge(changed, shapes.CELL, shape_of(old))
    if not shaded:
        return [("changed", changed)]
    return [
        ("changed", changed | (strokes.merged_lines(old, new, slack**2) & inside)),
        ("merged", overprint.merged_print(old, new, slack**2) & inside),
        ("weight", strokes.greyed_black(old, new, slack**2) & inside),
    ]


def _faults(found: Findings, size: tuple[int, int], *, apart: bool = False) -> list[Fault]:
    """Turn masks into boxes within an image of `size`: one to a tile, or to each part of it if `apart`."""
    faults = []
    for kind, mask in found:
        for y, x in np.argwhere(touching(mask, TILE)) * TILE if mask.any() else ():
            parts = boxes_of(mask[y : y + TILE, x : x + TILE])
            for part in parts if apart else [union(parts)]:
                left, top, right, bottom = scaled(
                    tuple(np.add(part, (x, y, x, y))), *np.divide(size, size_of(mask))
                )
                faults.append(Fault(kind, (left, top, min(right, size[0]), min(bottom, size[1]))))
    return faults
