"""A file as `verify` sees it: how each page looks, its images, its text, and what lies on it.

A *place* is the left, top, right and bottom of something, as shares of its page as it is shown.
"""

import io
import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pikepdf

from ocrmypdf_docrestore.pdf import viewing
from ocrmypdf_docrestore.pdf.codings import Jbig2Image, jbig2_images, jbig2_on_page
from ocrmypdf_docrestore.pdf.content import Placement, content_of
from ocrmypdf_docrestore.pdf.extras import Extra, Extras
from ocrmypdf_docrestore.pdf.hints import map_of
from ocrmypdf_docrestore.pdf.pages import turn_page
from ocrmypdf_docrestore.pdf.photos import as_pdf
from ocrmypdf_docrestore.pdf.reading import Detached, coded_data, is_one_bit, jbig2_data, two_valued
from ocrmypdf_docrestore.refusal import RefusalError

Place = tuple[float, float, float, float]
WHOLE: Place = (0, 0, 1, 1)

DRAWING_DPI = 200
"""Text and drawings are rendered at least this finely."""
MOST_DPI, MOST_PIXELS = 600, 80_000_000
NEARLY_SQUARE = 0.005
"""An image whose pixels are square to within this share is drawn pixel for pixel."""


def turned(place: Place, turns: int) -> Place:
    """Return where `place` lies once its page has been turned clockwise by this many quarters."""
    for _ in range(turns % 4):
        left, top, right, bottom = place
        place = 1 - bottom, left, 1 - top, right
    return place


@dataclass(frozen=True)
class SeenImage:
    shape: tuple[int, int]
    dpis: tuple[float, float]
    place: Place
    """Of the part that the page shows."""
    place_of: Callable[[int, int, int, int], Place]
    """Gives the place of the pixels within a top, left, bottom and right."""
    plain: bool
    """Whether the page shows a rectangle of it, with no mask or blending."""
    one_bit: bool
    data: bytes
    """As stored. It is empty for JBIG2, whose data alone does not determine its pixels."""
    detached: Detached | None
    slant: float
    """The degrees by which it lies anticlockwise on its page."""

    @property
    def dpi(self) -> float:
        return max(self.dpis)

    def ink(self) -> np.ndarray | None:
        """Return the image with 1 for its rarer colour, or None unless it has two colours."""
        if self.detached is None:
            return None
        bilevel = self.detached.bilevel() if self.one_bit else two_valued(self.detached.pixels())
        return bilevel.ink if bilevel else None


@dataclass(frozen=True)
class Text:
    """A character or a word."""

    text: str
    place: Place
    embedded: bool = True


@dataclass(frozen=True)
class SeenPage:
    source: tuple[bytes | Path, int]
    """A file that holds it, and its number there."""
    number: int
    points: tuple[float, float]
    """Width and height, as it is shown."""
    images: list[SeenImage]
    only_images: bool
    visible: list[Text]
    """Character by character."""
    hidden: list[Text]
    """Word by word."""
    annotations: list[tuple[Extra, Place]]
    jbig2: bool
    symbol_coding: bool
    hint: np.ndarray | None
    """The map that the page says it was flattened through."""

    @property
    def size(self) -> tuple[int, int]:
        """The pixels across and down that show all that the page has."""
        areas = [math.prod(image.shape) for image in self.images]
        dpi = max(
            (image.dpi for image, area in zip(self.images, areas, strict=True) if 20 * area > max(areas)),
            default=0,
        )
        dpi = dpi if self.only_images and dpi else min(max(dpi, DRAWING_DPI), MOST_DPI)
        scale = min(dpi / 72, math.sqrt(MOST_PIXELS / math.prod(self.points)))
        size = max(round(self.points[0] * scale), 1), max(round(self.points[1] * scale), 1)
        # A scan whose pixels are not quite square is still drawn pixel for pixel.
        whole = (image for image in self.images if np.allclose(image.place, WHOLE, atol=0.2 / max(size)))
        own = (shape for image in whole for shape in (image.shape[::-1], image.shape))
        return next((shape for shape in own if np.allclose(shape, size, rtol=NEARLY_SQUARE)), size)

    @property
    def slant(self) -> float:
        """The slant of its largest image."""
        return max(self.images, key=lambda image: math.prod(image.shape)).slant if self.images else 0

    def drawn(self, size: tuple[int, int] | None = None, turns: int = 0) -> np.ndarray:
        """Return a picture of `size`, turned clockwise by `turns` quarters, and grey if it has no colour."""
        width, height = size or self.size
        pixels = viewing.drawn(*self.source, (height, width) if turns % 2 else (width, height))
        red, green, blue = pixels.transpose(2, 0, 1)
        grey = np.array_equal(red, green) and np.array_equal(red, blue)
        return np.ascontiguousarray(np.rot90(red if grey else pixels, -turns))


class Document:
    """A PDF, or a picture file as the plugin would take it in."""

    def __init__(self, path: Path) -> None:
        self._source = as_pdf(path, dpi=None, keep_pixels=True)
        self._pdf = pikepdf.open(io.BytesIO(self._source) if isinstance(self._source, bytes) else path)
        self._extras = Extras(self._pdf)

    def __len__(self) -> int:
        return len(self._pdf.pages)

    def close(self) -> None:
        self._pdf.close()

    def extras(self) -> list[Extra]:
        return self._extras.of_document()

    def jbig2(self) -> list[Jbig2Image]:
        return jbig2_images(self._pdf)

    def profiles(self) -> dict[bytes, list[pikepdf.Stream]]:
        """Return the ICC profiles of its images, by their contents."""
        found: dict[bytes, list[pikepdf.Stream]] = {}
        for one in self._pdf.objects:
            space = one.get("/ColorSpace") if isinstance(one, pikepdf.Stream) else None
            is_icc = isinstance(space, pikepdf.Array) and len(space) == 2 and space[0] == "/ICCBased"
            if space is not None and is_icc and isinstance(profile := space[1], pikepdf.Stream):
                found.setdefault(profile.read_bytes(), []).append(profile)
        return found

    def draw_without(self, profiles: list[pikepdf.Stream]) -> None:
        """Have the colours of these profiles drawn as they are stored."""
        if profiles:
            for profile in profiles:
                profile.write(b"")
            self._pdf.save(saved := io.BytesIO(), stream_decode_level=pikepdf.StreamDecodeLevel.none)
            self._source = saved.getvalue()

    def stated_mode(self) -> str:
        """Return the mode in which the file says that it was written, if it does."""
        summary = str(self._pdf.trailer.get("/Info", pikepdf.Dictionary()).get("/DocRestore", ""))
        return summary.removeprefix("mode ").partition(";")[0]

    def page(self, number: int) -> SeenPage:
        """Call this from one thread. What it returns may be used from any."""
        return self._seen_page(self._pdf.pages[number], (self._source, number), number)

    def turned_page(self, number: int, degrees: float, points: tuple[float, float]) -> SeenPage:
        """Return a page that has no annotations turned anticlockwise, and cut to this size."""
        with pikepdf.new() as copy:
            copy.pages.append(self._pdf.pages[number])
            if isinstance(layers := self._pdf.Root.get("/OCProperties"), pikepdf.Dictionary):
                copy.Root.OCProperties = copy.copy_foreign(self._pdf.make_indirect(layers))
            turn_page(copy, copy.pages[0], degrees, points)
            copy.save(saved := io.BytesIO())
            return self._seen_page(copy.pages[0], (saved.getvalue(), 0), number)

    def _seen_page(self, page: pikepdf.Page, source: tuple[bytes | Path, int], number: int) -> SeenPage:
        content, coded = content_of(page), jbig2_on_page(page)
        box, turns = content.box, int(page.obj.get("/Rotate", 0)) // 90
        width, height = max(box.width, 1e-3), max(box.height, 1e-3)

        def placed(edges: tuple[float, ...], unit: float = float(page.obj.get("/UserUnit", 1))) -> Place:
            left, right = sorted((unit * edge - box.llx) / width for edge in edges[::2])
            top, bottom = sorted((box.ury - unit * edge) / height for edge in edges[1::2])
            return turned((left, top, right, bottom), turns)

        letters = viewing.characters(*source)
        visible = [
            Text(one.text, placed(one.box), one.embedded)
            for one in letters
            if not (one.hidden or one.text.isspace())
        ]
        runs = itertools.groupby(letters, lambda one: one.hidden and not one.text.isspace())
        hidden = [
            word_of([Text(one.text, placed(one.box)) for one in run]) for is_word, run in runs if is_word
        ]
        annotations = [
            (one, placed(one.rectangle) if one.rectangle else WHOLE) for one in self._extras.on_page(page)
        ]
        return SeenPage(
            source,
            number,
            (height, width) if turns % 2 else (width, height),
            [_seen(one, lambda edges: placed(edges, 1)) for one in content.images],
            not (content.visible_text or content.drawing or annotations),
            visible,
            hidden,
            annotations,
            bool(coded),
            any(image.symbolic for image in coded),
            map_of(page),
        )


def word_of(letters: list[Text]) -> Text:
    """Join characters into one text, in the place that holds them all."""
    lefts, tops, rights, bottoms = zip(*(one.place for one in letters), strict=True)
    return Text("".join(one.text for one in letters), (min(lefts), min(tops), max(rights), max(bottoms)))


def _shown_part(placement: Placement) -> tuple[float, ...]:
    box, clip = placement.box, placement.clip or placement.box
    return max(box.llx, clip.llx), max(box.lly, clip.lly), min(box.urx, clip.urx), min(box.ury, clip.ury)


def _seen(placement: Placement, placed: Callable[[tuple[float, ...]], Place]) -> SeenImage:
    image = placement.image
    try:
        detached = Detached.of(image)
    except RefusalError:
        detached = None
    data = b"" if jbig2_data(image) else coded_data(image)
    shape = int(image.Height), int(image.Width)
    matrix = placement.matrix

    def place_of(top: int, left: int, bottom: int, right: int) -> Place:
        corners = (left / shape[1], 1 - top / shape[0]), (right / shape[1], 1 - bottom / shape[0])
        return placed((*matrix.transform(corners[0]), *matrix.transform(corners[1])))

    place, plain = placed(_shown_part(placement)), placement.window is not None
    slant = math.degrees(math.atan2(matrix.b, matrix.a))
    return SeenImage(shape, placement.dpi, place, place_of, plain, is_one_bit(image), data, detached, slant)
