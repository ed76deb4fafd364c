"""From a photo to flat, evenly lit pages."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import cv2
import numpy as np

from ocrmypdf_docrestore.dewarp import light, triage
from ocrmypdf_docrestore.dewarp.checks import Rejected
from ocrmypdf_docrestore.dewarp.images import whiten
from ocrmypdf_docrestore.dewarp.maps import Mapper, PageMap, holding
from ocrmypdf_docrestore.dewarp.model import Model
from ocrmypdf_docrestore.dewarp.proportions import page_size, paper_inches
from ocrmypdf_docrestore.dewarp.sheets import Finder
from ocrmypdf_docrestore.dewarp.warp import pixel_centres
from ocrmypdf_docrestore.imaging.boxes import Box
from ocrmypdf_docrestore.imaging.resampling import sampled, scaled_size, shrunk, size_of

WORKING_SIDE = 2048  # pixels; everything but the final sampling reads a copy of at most this size
SMALLEST_SIDE = 100  # pixels; a smaller image holds nothing legible
MOST_ELONGATED = 12  # times as long as wide; a longer image is a strip of a scan
LARGEST_SIDE = 32766  # pixels; the most that OpenCV can sample from
DPI_RANGE = (240, 300)  # OCR and binarisation need the first; more than the second adds only bytes
MAP_POINTS = 129  # a side
LONGEST_PAGE = 6000  # pixels, which bounds the memory that a long till roll takes

Relight = Literal["even", "broad"]


@dataclass(frozen=True)
class FlatPage:
    pixels: np.ndarray  # bytes, with the photo's channels
    dpi: float
    grid: np.ndarray  # the backward map


@dataclass(frozen=True)
class Flattening:
    """No pages means that the image is best left as it is, and `reasons` says why."""

    pages: tuple[FlatPage, ...]
    method: str
    reasons: tuple[str, ...]  # also names each map that was rejected
    widened: Callable[[list[Box]], "Flattening"] | None = field(default=None, compare=False)
    """It makes the same pages again, reaching out to hold these boxes of the photo's pixels."""


def _untouched(*reasons: str) -> Flattening:
    return Flattening((), "untouched", reasons)


def _develop(photo: np.ndarray, page: PageMap, relight: Relight | None) -> FlatPage:
    """Sample the photo once, through the very grid that the page carries as its map, and even the light."""
    seen = page_size(page.warp, size_of(photo))
    native = max(seen) / max(paper_inches(seen))
    inches = np.multiply(paper_inches(seen), np.subtract(page.window[2:], page.window[:2]))
    dpi = min(round(float(np.clip(native, *DPI_RANGE))), int(LONGEST_PAGE / max(inches)))
    size = (round(inches[0] * dpi), round(inches[1] * dpi))
    if native > 2 * dpi:  # sampling would skip pixels
        photo = shrunk(photo, max(size_of(photo)) * 1.5 * dpi / native)
    warp = page.warp.window(*page.window)
    grid, points = warp.grid(MAP_POINTS), warp(pixel_centres(*scaled_size(size, 400)))
    pixels, beyond = sampled(photo, grid, size, cv2.INTER_CUBIC), np.abs(points - 0.5).max(axis=2) > 0.5
    glyph = page.ink.glyph * max(paper_inches(seen)) / max(inches)
    if relight == "even" and not page.ink.light_on_dark:
        pixels = light.even_light(pixels, glyph)
    elif relight == "broad" and not page.ink.light_on_dark:
        off_sheet = np.zeros(beyond.shape, np.float32)
        if page.sheet:
            off_sheet[~beyond] = 1 - page.sheet.chance(points)[~beyond]
        pixels = light.broad_light(pixels, glyph, off_sheet)
    whiten(pixels, beyond)
    return FlatPage(pixels, float(dpi), grid)


def _flattening(
    photo: np.ndarray,
    pages: list[PageMap],
    relight: Relight | None,
    plain: Flattening,
    left_out: list[Box] | None = None,
) -> Flattening:
    """Fill in the pages of `plain`. The list of maps is widened in place, for later proposals too."""
    if left_out:
        pages[:] = holding(pages, np.array(left_out, np.float32).reshape(-1, 2, 2) / size_of(photo))
    developed = tuple(_develop(photo, page, relight) for page in pages)
    return replace(plain, pages=developed, widened=partial(_flattening, photo, pages, relight, plain))


def _shows_writing(page: PageMap) -> bool:
    return triage.shows_writing(page.ink.drawn(page.warp), on_sheet=page.sheet is not None)


def flatten(photo: np.ndarray, model: Model, *, always: bool) -> Flattening:
    """The first of the `proposals`."""
    return next(proposals(photo, model, always=always))


def proposals(
    photo: np.ndarray,
    model: Model,
    *,
    always: bool,
    even_light: bool = True,
    camera: bool = False,
    dpi: float | None = None,
) -> Iterator[Flattening]:
    """Ever gentler flattenings of an RGB or grey photo. The last has no pages, and says why.

    Unless `always`, flat scans and photos of no document are left alone. `camera` says that the file has the
    tags of an exposure, and `dpi` is the resolution at which it is shown.
    """
    if photo.dtype != np.uint8 or photo.ndim < 2 or photo.shape[2:] not in ((), (3,)):
        raise ValueError(f"expected height × width (× 3) bytes, not {photo.dtype} {photo.shape}")
    short, long = sorted(size_of(photo))
    if short < SMALLEST_SIDE or long > min(MOST_ELONGATED * short, LARGEST_SIDE):
        yield _untouched("the image is too small, narrow or large to be a photo of a page")
        return
    working = shrunk(photo, WORKING_SIDE)
    survey = triage.Survey.of(working)
    maybe_scan = not always and not camera and not survey.is_askew
    if maybe_scan and (triage.is_scanner_resolution(dpi) or triage.fills_with_white(working)):
        yield _untouched("it is a flat scan")
        return
    finder = Finder(working, model)
    sheet = finder.locate()
    if maybe_scan and not (
        sheet and (triage.lies_on_desk(working, sheet, survey) or triage.converges(sheet, size_of(working)))
    ):
        yield _untouched("it is a flat scan" if sheet else "no document was found")
        return

    reasons: list[str] = []
    lights: list[Relight | None] = ["even", "broad"] if even_light else [None]
    for method, make in Mapper(finder, survey, sheet).methods().items():
        try:
            pages = make()
        except Rejected as rejection:
            reasons.append(f"{method}: {rejection}")
            continue
        if not always and not any(map(_shows_writing, pages)):
            yield _untouched(*reasons, "no document was found")
            return
        for relight in lights:
            yield _flattening(photo, pages, relight, Flattening((), method, tuple(reasons)))
    yield _untouched(*reasons)
