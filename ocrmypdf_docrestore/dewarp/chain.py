"""From a photo to flat, evenly lit pages."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import cv2
import numpy as np

from ocrmypdf_docrestore.dewarp import triage
from ocrmypdf_docrestore.dewarp.checks import Rejected
from ocrmypdf_docrestore.dewarp.images import whiten
from ocrmypdf_docrestore.dewarp.light import Light
from ocrmypdf_docrestore.dewarp.maps import Mapper, PageMap, holding
from ocrmypdf_docrestore.dewarp.model import Model
from ocrmypdf_docrestore.dewarp.proportions import is_detailed, page_size, paper_inches
from ocrmypdf_docrestore.dewarp.sheets import Finder
from ocrmypdf_docrestore.dewarp.views import Source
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
    sheet = paper_inches(seen, page_size(page.beside, size_of(photo)) if page.beside else None)
    native = max(seen) / max(sheet)
    inches = np.multiply(sheet, np.subtract(page.window[2:], page.window[:2]))
    dpi = min(round(float(np.clip(native, *DPI_RANGE))), int(LONGEST_PAGE / max(inches)))
    size = (round(inches[0] * dpi), round(inches[1] * dpi))
    if native > 2 * dpi:  # sampling would skip pixels
        photo = shrunk(photo, max(size_of(photo)) * 1.5 * dpi / native)
    warp = page.warp.window(*page.window)
    grid, points = warp.grid(MAP_POINTS), warp(pixel_centres(*scaled_size(size, 400)))
    pixels, beyond = sampled(photo, grid, size, cv2.INTER_CUBIC), np.abs(points - 0.5).max(axis=2) > 0.5
    glyph = page.ink.glyph * max(sheet) / max(inches)
    if relight and not page.ink.light_on_dark:
        light = Light.on(photo, warp, pixels, glyph)
        pixels = light.even() if relight == "even" and is_detailed(seen) else light.broad()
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
    glance = triage.Glance.of(working)
    no_document, may_be_scan = glance.chances[Source.NO_DOCUMENT], not (always or camera)
    if not always and no_document > triage.NO_DOCUMENT:
        yield _untouched("no document was found")
        return
    if may_be_scan and not glance.is_photo(dpi, curved=True, converging=True):  # whatever its shape
        yield _untouched("it is a flat scan")
        return
    survey, finder = triage.Survey.of(working), Finder(working, model)
    sheet = finder.locate(glance.paper)
    converging = sheet is not None and triage.converges(sheet.warp, size_of(working))
    if may_be_scan and not glance.is_photo(dpi, curved=survey.bend > triage.CURVED, converging=converging):
        yield _untouched("it is a flat scan")
        return

    pieces, expected = glance.pieces_beside(sheet.warp) if sheet else [], no_document < triage.SURE_DOCUMENT
    reasons: list[str] = []
    lights: list[Relight | None] = ["even", "broad"] if even_light else [None]
    for method, make in Mapper(finder, survey, sheet, pieces).methods().items():
        try:
            pages = make()
        except Rejected as rejection:
            reasons.append(f"{method}: {rejection}")
            continue
        if not always and not any(page.shows_writing(expected=expected) for page in pages):
            yield _untouched(*reasons, "no document was found")
            return
        for relight in lights:
            yield _flattening(photo, pages, relight, Flattening((), method, tuple(reasons)))
    yield _untouched(*reasons)
