"""From a photo to flat, evenly lit pages."""

from dataclasses import dataclass

import cv2
import numpy as np

from ocrmypdf_docrestore.dewarp import triage
from ocrmypdf_docrestore.dewarp.checks import Rejected
from ocrmypdf_docrestore.dewarp.images import scaled_size, shrunk, size_of, whiten
from ocrmypdf_docrestore.dewarp.light import even_light
from ocrmypdf_docrestore.dewarp.maps import Mapper, PageMap
from ocrmypdf_docrestore.dewarp.model import Model
from ocrmypdf_docrestore.dewarp.proportions import page_size, paper_inches
from ocrmypdf_docrestore.dewarp.sheets import Finder
from ocrmypdf_docrestore.dewarp.warp import pixel_centres

WORKING_SIDE = 2048  # pixels; everything but the final sampling reads a copy of at most this size
SMALLEST_SIDE = 100  # pixels; a smaller image holds nothing legible
MOST_ELONGATED = 12  # times as long as wide; a longer image is a strip of a scan
LARGEST_SIDE = 32766  # pixels; the most that OpenCV can sample from
DPI_RANGE = (240, 300)  # OCR and binarisation need the first; more than the second adds only bytes
LONGEST_PAGE = 6000  # pixels, which bounds the memory that a long till roll takes


@dataclass(frozen=True)
class FlatPage:
    pixels: np.ndarray  # bytes, with the photo's channels
    dpi: float


@dataclass(frozen=True)
class Flattening:
    """No pages means that the image is best left as it is, and `reasons` says why."""

    pages: tuple[FlatPage, ...]
    method: str
    reasons: tuple[str, ...]  # also names each map that was rejected


def _untouched(*reasons: str) -> Flattening:
    return Flattening((), "untouched", reasons)


def develop(photo: np.ndarray, page: PageMap) -> FlatPage:
    """Sample the photo once through the page's map, and even the light."""
    seen = page_size(page.warp, size_of(photo))
    inches = paper_inches(seen)
    native = max(seen) / max(inches)
    dpi = min(round(float(np.clip(native, *DPI_RANGE))), int(LONGEST_PAGE / max(inches)))
    size = (round(inches[0] * dpi), round(inches[1] * dpi))
    if native > 2 * dpi:  # sampling would skip pixels
        photo = shrunk(photo, max(size_of(photo)) * 1.5 * dpi / native)
    pixels = page.warp.sample(photo, size, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
    points = page.warp(pixel_centres(*scaled_size(size, 400)))
    beyond = np.abs(points - 0.5).max(axis=2) > 0.5
    if not page.ink.light_on_dark:
        off_sheet = np.zeros(beyond.shape, np.float32)
        if page.sheet:
            off_sheet[~beyond] = 1 - page.sheet.chance(points)[~beyond]
        pixels = even_light(pixels, page.ink.glyph, off_sheet)
    whiten(pixels, beyond)
    return FlatPage(pixels, float(dpi))


def _shows_writing(page: PageMap) -> bool:
    return triage.shows_writing(page.ink.drawn(page.warp), on_sheet=page.sheet is not None)


def flatten(photo: np.ndarray, model: Model, *, always: bool) -> Flattening:
    """Flatten an RGB or grey photo. Unless `always`, flat scans and photos of no document are left alone."""
    if photo.dtype != np.uint8 or photo.ndim < 2 or photo.shape[2:] not in ((), (3,)):
        raise ValueError(f"expected height × width (× 3) bytes, not {photo.dtype} {photo.shape}")
    short, long = sorted(size_of(photo))
    if short < SMALLEST_SIDE or long > min(MOST_ELONGATED * short, LARGEST_SIDE):
        return _untouched("the image is too small, narrow or large to be a photo of a page")
    working = shrunk(photo, WORKING_SIDE)
    survey = triage.Survey.of(working)
    maybe_scan = not always and not survey.is_askew
    if maybe_scan and triage.fills_with_white(working):
        return _untouched("it is a flat scan")
    finder = Finder(working, model)
    sheet = finder.locate()
    if maybe_scan and not (sheet and triage.lies_on_desk(working, sheet, survey)):
        return _untouched("it is a flat scan" if sheet else "no document was found")

    reasons: list[str] = []
    for method, make in Mapper(finder, survey, sheet).methods().items():
        try:
            pages = make()
        except Rejected as rejection:
            reasons.append(f"{method}: {rejection}")
            continue
        if not always and not any(map(_shows_writing, pages)):
            return _untouched(*reasons, "no document was found")
        return Flattening(tuple(develop(photo, page) for page in pages), method, tuple(reasons))
    return _untouched(*reasons)
