"""A page with all that lies on and around it, before any bending: notes, other leaves, a cover, fingers."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from ocrmypdf_docrestore.dewarp.warp import CORNERS
from ocrmypdf_docrestore.imaging.resampling import reduce
from ocrmypdf_docrestore.training import pages, textures
from ocrmypdf_docrestore.training.lettering import Lettering

REACH = 0.35  # share of the page that a canvas shows beyond each of its edges
CANVAS_SIDE = 1088  # pixels, which leaves 640 for the page: a little finer than a network's view
PAGE_AREA = 680 * 680  # pixels at which a page is typeset

Window = tuple[float, float, float, float]  # left, top, right and bottom, as shares of the sheet
WHOLE: Window = (0, 0, 1, 1)
LOOSE = (  # A style, how often it is drawn, and the range of its width over its height.
    (pages.INVOICE, 0.3, (0.68, 0.8)),
    (pages.MAGAZINE, 0.2, (0.62, 0.85)),
    (pages.BOOK, 0.1, (0.6, 0.8)),
    (pages.FORM, 0.13, (0.68, 0.8)),
    (pages.NOTEBOOK, 0.08, (0.6, 0.85)),
    (pages.POSTER, 0.06, (0.4, 1)),
    (pages.RECEIPT, 0.07, (0.2, 0.7)),
    (pages.CARD, 0.05, (1.4, 1.8)),
    (pages.MUSIC, 0.01, (0.68, 0.8)),
)
BOUND = (pages.BOOK, pages.BOOK, pages.BOOK, pages.MAGAZINE, pages.MAGAZINE, pages.NOTEBOOK, pages.FORM)
BOOK_SHARE = 0.22


@dataclass(frozen=True)
class Sheet:
    """A loose sheet or an open book."""

    aspect: float  # width over height
    bound: bool = False
    window: Window = WHOLE  # the page that is wanted; the rest is a book's facing page

    @property
    def page_aspect(self) -> float:
        return self.aspect * (self.window[2] - self.window[0])


class Canvas:
    """A square image of the wanted page and its surroundings. Places are in the page's unit square.

    Its five channels are red, green and blue, multiplied by the cover; the cover; and the paper that a
    flattened page must keep.
    """

    def __init__(self, aspect: float, side: int = CANVAS_SIDE) -> None:
        self.aspect, self.side = aspect, side
        self.colour, self.kept = np.zeros((side, side, 4), np.uint8), np.zeros((side, side), np.uint8)

    def _pixels(self, places: np.ndarray) -> np.ndarray:
        return ((places + REACH) / (1 + 2 * REACH) * self.side - 0.5).astype(np.float32)

    def paste(self, image: np.ndarray, corners: np.ndarray, *, kept: bool | None) -> None:
        """Lay RGB or premultiplied RGBA bytes on top; None leaves the kept paper as it is."""
        ends = self._pixels(corners)
        (left, top), (right, bottom) = np.clip([ends.min(0) - 1, ends.max(0) + 3], 0, self.side).astype(int)
        if right <= left or bottom <= top:
            return
        source = (CORNERS * image.shape[1::-1] - 0.5).astype(np.float32)
        placement = cv2.getPerspectiveTransform(source, (ends - (left, top)).astype(np.float32))
        image = cv2.cvtColor(image, cv2.COLOR_RGB2RGBA) if image.shape[2] == 3 else image
        layer = cv2.warpPerspective(image, placement, (right - left, bottom - top))
        area, cover = np.s_[top:bottom, left:right], cv2.extractChannel(layer, 3)
        under = cv2.multiply(self.colour[area], cv2.merge([255 - cover] * 4), scale=1 / 255)
        self.colour[area] = cv2.add(under, layer)
        if kept is not None:
            self.kept[area] = (cv2.max if kept else cv2.subtract)(self.kept[area], cover)

    def turned(self, centre: np.ndarray, size: np.ndarray, angle: float) -> np.ndarray:
        """The corners of a rectangle whose size is given in page heights."""
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        return centre + (CORNERS - 0.5) * size @ turn / (self.aspect, 1)

    def channels(self, reduction: int = 1) -> np.ndarray:
        return np.stack([*cv2.split(reduce(self.colour, reduction)), reduce(self.kept, reduction)])


def _rectangle(left: float, top: float, right: float, bottom: float) -> np.ndarray:
    return CORNERS * (right - left, bottom - top) + (left, top)


def _size(aspect: float, area: float = PAGE_AREA) -> textures.Size:
    return int((area * aspect) ** 0.5), int((area / aspect) ** 0.5)


def _edge_point(rng: Generator) -> np.ndarray:
    return rng.permutation([float(rng.integers(2)), rng.uniform(0.1, 0.9)])


def _with_edge(rng: Generator, page: np.ndarray) -> np.ndarray:
    """Paper that lies on other paper shows a thin shadow along its edge."""
    page[[0, -1]] = page[[0, -1]] * rng.uniform(0.6, 0.95)
    page[:, [0, -1]] = page[:, [0, -1]] * rng.uniform(0.6, 0.95)
    return page


def _add_note(rng: Generator, lettering: Lettering, canvas: Canvas) -> None:
    size = rng.uniform(0.09, 0.3) * rng.uniform(0.7, 1.3, 2) * canvas.aspect**0.5
    paper = pages.WHITE - rng.permutation([0, rng.uniform(0, 0.2), 0.5]) * (rng.random() < 0.7)
    style = pages.Style({"notes": 3, "prose": 1, "gap": 2}, (0.07, 0.13), 0)
    note = pages.make_page(rng, lettering, _size(size[0] / size[1], 170**2), paper.astype(np.float32), style)
    centre = _edge_point(rng) + rng.uniform(-0.4, 0.4, 2) * size / (canvas.aspect, 1)
    canvas.paste(_with_edge(rng, note), canvas.turned(centre, size, rng.normal(0, 0.12)), kept=True)


def _add_fingers(rng: Generator, canvas: Canvas) -> None:
    cover = np.zeros((160, 160), np.float32)
    for finger in range(rng.choice([1, 1, 2, 4])):
        x = 80 + (finger + 1) // 2 * 24 * (-1) ** finger
        cv2.line(cover, (x, int(rng.integers(14, 30))), (80 + (x - 80) // 2, 160), (1,), 22, cv2.LINE_AA)
    cv2.ellipse(cover, ((90, 150), (110, 170), 0), (1,), -1)
    tone = rng.uniform(0.35, 0.9) * np.array([1, 0.7, 0.58])
    skin = textures.tinted((0.4 + 0.6 * cv2.blur(cover, (15, 15))) * cover, tone)
    tip, size = _edge_point(rng), rng.uniform(0.4, 0.6) * canvas.aspect**0.5
    angle = np.arctan2(*(tip - 0.5)[::-1]) + rng.normal(0, 0.3)
    centre = tip + 0.3 * size * np.array([np.cos(angle) / canvas.aspect, np.sin(angle)])
    hand = cv2.convertScaleAbs(np.dstack([skin, cover]), alpha=255)
    canvas.paste(hand, canvas.turned(centre, np.full(2, size), angle - np.pi / 2), kept=None)


def _book(rng: Generator, lettering: Lettering) -> tuple[Sheet, Canvas]:
    window = (WHOLE, (0, 0, 0.5, 1), (0.5, 0, 1, 1))[rng.choice(3, p=[0.4, 0.3, 0.3])]
    sheet = Sheet(2 * rng.uniform(0.6, 0.8), True, window)
    canvas, paper = Canvas(sheet.page_aspect), pages.paper_colour(rng)

    def paste(image: np.ndarray, part: Window, kept: bool) -> None:
        corners = (_rectangle(*part) - window[:2]) / (window[2] - window[0], 1)
        canvas.paste(image, corners, kept=kept)

    (left, right), lip = rng.uniform(0, 0.045, 2), rng.uniform(-0.01, 0.025)
    cover = cv2.convertScaleAbs(textures.fabric(rng, (300, 300)), alpha=255)
    paste(cover, (-left - lip, -lip, 1 + right + lip, 1 + lip), False)
    leaves = textures.tinted(np.tile(rng.uniform(0.6, 1, 500).astype(np.float32), (300, 1)), paper)
    paste(cv2.convertScaleAbs(leaves, alpha=rng.uniform(190, 255)), (-left, 0.004, 1 + right, 0.996), False)
    style, size = (
        BOUND[rng.integers(len(BOUND))],
        _size(sheet.aspect / 2, PAGE_AREA / (1 + (window == WHOLE))),
    )
    for start in (0, 0.5):
        page = pages.make_page(rng, lettering, size, paper, style)
        paste(_with_edge(rng, page), (start, 0, start + 0.5, 1), window[0] <= start < window[2])
    return sheet, canvas


def _loose(rng: Generator, lettering: Lettering) -> tuple[Sheet, Canvas]:
    style, _, aspects = LOOSE[rng.choice(len(LOOSE), p=[share for _, share, _ in LOOSE])]
    aspect = rng.uniform(*aspects) ** (-1 if style is not pages.RECEIPT and rng.random() < 0.1 else 1)
    canvas, paper = Canvas(aspect), pages.paper_colour(rng)
    page = pages.make_page(rng, lettering, _size(aspect), paper, style)
    if rng.random() < 0.1:  # A folder, a clipboard or a tray lies under the sheet.
        mat = cv2.convertScaleAbs(textures.fabric(rng, (400, 400)), alpha=255)
        size = (1 + rng.uniform(0.05, 0.55, 2)) * (aspect, 1)
        canvas.paste(mat, canvas.turned(rng.normal(0.5, 0.03, 2), size, rng.normal(0, 0.04)), kept=False)
    if rng.random() < 0.08:  # It tops a pile.
        under = pages.make_page(rng, lettering, _size(aspect, PAGE_AREA / 2), paper, style)
        corners = canvas.turned(rng.normal(0.5, 0.04, 2), np.array([aspect, 1]), rng.normal(0, 0.06))
        canvas.paste(under, corners, kept=True)
        _with_edge(rng, page)
    if style is pages.CARD and rng.random() < 0.5:
        radius, cover = 24, np.zeros(page.shape[:2], np.uint8)
        cv2.rectangle(
            cover, (radius, radius), np.subtract(cover.shape[::-1], radius).tolist(), (1,), 2 * radius
        )
        cover[radius:-radius, radius:-radius] = 1
        page = cv2.cvtColor(page, cv2.COLOR_RGB2RGBA) * cover[..., None]
    canvas.paste(page, CORNERS, kept=True)
    return Sheet(aspect), canvas


def random_canvas(rng: Generator, lettering: Lettering) -> tuple[Sheet, Canvas]:
    sheet, canvas = (_book if rng.random() < BOOK_SHARE else _loose)(rng, lettering)
    for _ in range(rng.choice(3, p=[0.8, 0.16, 0.04])):
        _add_note(rng, lettering, canvas)
    if rng.random() < 0.1:
        _add_fingers(rng, canvas)
    return sheet, canvas
