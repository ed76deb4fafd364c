"""Flat pages to photograph: their layouts, their backgrounds, and what people add to them."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from ocrmypdf_docrestore.training import textures
from ocrmypdf_docrestore.training.lettering import Lettering
from ocrmypdf_docrestore.training.typesetter import Typesetter

WHITE = 0.97  # of full scale: white paper, with room above it so that evening the light clips nothing


@dataclass(frozen=True)
class Style:
    blocks: dict[str, float]  # how often each of the typesetter's blocks appears
    em: tuple[float, float]  # the range of a line's height, as shares of the root of the page's area
    decorated: float  # the chance of each kind of background
    columns: tuple[int, ...] = (1,)
    ruled: float = 0.01  # the chance of ruled or squared paper


BOOK = Style({"prose": 40, "heading": 3, "figure": 2, "table": 2, "chart": 1, "gap": 1}, (0.015, 0.04), 0.01)
MAGAZINE = Style(
    {"prose": 33, "heading": 6, "figure": 7, "table": 1, "panel": 3, "chart": 1, "gap": 1},
    (0.011, 0.024),
    0.1,
    (1, 2, 2, 3, 3),
)
INVOICE = Style(
    {"prose": 1, "heading": 5, "figure": 0.5, "addresses": 9, "table": 9, "panel": 4, "code": 0.5, "gap": 5},
    (0.011, 0.024),
    0.05,
)
FORM = Style(
    {
        "prose": 4,
        "heading": 2,
        "form": 6,
        "table": 3,
        "panel": 2,
        "chart": 2,
        "figure": 2,
        "notes": 1,
        "gap": 2,
    },
    (0.013, 0.026),
    0.08,
)
POSTER = Style(
    {"prose": 3, "heading": 8, "figure": 5, "addresses": 1, "panel": 2, "gap": 1}, (0.02, 0.04), 0.4
)
NOTEBOOK = Style({"notes": 12, "chart": 1, "table": 1, "gap": 3}, (0.014, 0.035), 0, (1, 1, 2), ruled=0.65)
MUSIC = Style({"stave": 10, "heading": 1}, (0.014, 0.024), 0)
RECEIPT = Style({"addresses": 2, "table": 3, "prose": 3, "heading": 1, "code": 1}, (0.022, 0.05), 0.01)
CARD = Style({"addresses": 5, "heading": 2, "figure": 2, "code": 0.5, "gap": 2}, (0.045, 0.08), 0.4)


def paper_colour(rng: Generator) -> np.ndarray:
    """Mostly white; else cream, pastel stock, or any colour."""
    kind = rng.random()
    if kind < 0.03:
        return textures.colour(rng)
    if kind < 0.1:
        return (WHITE - rng.permutation([0, rng.uniform(0, 0.3), rng.uniform(0.15, 0.5)])).astype(np.float32)
    return (WHITE * (1 - (kind < 0.25) * rng.random() * np.array([0.06, 0.13, 0.33]))).astype(np.float32)


def _ruling(rng: Generator, setter: Typesetter) -> None:
    height, width = setter.page.shape[:2]
    step, ink, faint = setter.em * rng.uniform(0.9, 2.4), textures.colour(rng), rng.uniform(0.08, 0.6)
    for y in np.arange(rng.choice([0, 0.1]) * height, height, step):
        setter.box(0, y, width, 1, ink, faint)
    for x in np.arange(0, width, step) if rng.random() < 0.4 else [width * rng.uniform(0.08, 0.2)]:
        setter.box(x, 0, 1, height, ink, faint)
    for y in np.arange(10, height, rng.choice([22, 22, height / 2.5])) if rng.random() < 0.4 else ():
        cv2.circle(setter.page, (width // 30, int(y)), 6, (rng.uniform(0.1, 0.3),) * 3, -1, cv2.LINE_AA)


def _shape(rng: Generator, setter: Typesetter, ink: np.ndarray, depth: float) -> None:
    """A disc, a polygon or a band of flat or graded colour, which may run off the sheet."""
    size = np.array(setter.page.shape[1::-1])
    cover = np.zeros(size[::-1], np.uint8)
    centre, extent = rng.random(2) * size, rng.uniform(0.1, 0.8, 2) * size
    if rng.random() < 0.35:
        extent[rng.integers(2)] = 2 * size.max()
    box = (centre.tolist(), extent.tolist(), 0.0 if rng.random() < 0.6 else rng.uniform(0, 180))
    if rng.random() < 0.45:
        cv2.ellipse(cover, box, (255,), -1, cv2.LINE_AA)
    else:
        cv2.fillConvexPoly(cover, cv2.boxPoints(box).astype(np.int32), (255,), cv2.LINE_AA)
    grade = np.clip(1 + 0.4 * (rng.random() < 0.25) * textures.noise(rng, tuple(size), 0), 0, 1)
    setter.paint(0, 0, cover * grade * np.float32(depth / 255), ink)


def _border(rng: Generator, setter: Typesetter) -> None:
    """A printed surround, as on a certificate or a leaflet. It looks much like a desk."""
    height, width = setter.page.shape[:2]
    depth = int(min(width, height) * rng.uniform(0.02, 0.14)) + 1
    inner = setter.page[depth:-depth, depth:-depth].copy()
    surround = textures.fabric(rng, (width, height)) if rng.random() < 0.5 else textures.colour(rng, 0.8)
    setter.page[:] = np.minimum(surround, WHITE)
    setter.page[depth:-depth, depth:-depth] = inner
    for y in (0.25 * depth, height - 0.8 * depth) if rng.random() < 0.6 else ():
        setter.line(width * 0.2, y, width * rng.uniform(0.2, 0.6), 0.5 * depth / setter.em, setter.paper)


def _slanted_words(rng: Generator, setter: Typesetter, height: float, ink: np.ndarray, depth: float) -> None:
    """A watermark or a stamp."""
    words = setter.words(height * rng.uniform(2, 5), height, rng.choice(setter.lettering.figures))
    if rng.random() < 0.3:
        cv2.rectangle(words, (1, 1), (words.shape[1] - 2, words.shape[0] - 2), (1,), 2)
    side = words.shape[1] + 4
    turn = cv2.getRotationMatrix2D((side / 2, height / 2), float(rng.choice([0, rng.normal(0, 30)])), 1)
    turn[1, 2] += (side - height) / 2
    x, y = rng.uniform(0.15, 0.85, 2) * setter.page.shape[1::-1] - side / 2
    setter.paint(x, y, cv2.warpAffine(words, turn, (side, side)) * np.float32(depth), ink)


def _set_blocks(rng: Generator, setter: Typesetter, style: Style) -> None:
    height, width = setter.page.shape[:2]
    names, weights = list(style.blocks), np.array(list(style.blocks.values()))
    left, right = width * np.clip(rng.uniform(0.04, 0.14) + rng.normal(0, 0.015, 2), 0.01, 1)
    y, bottom = height * rng.uniform(0.02, 0.12), height * (1 - rng.uniform(0.03, 0.12))
    if style is not BOOK and rng.random() < 0.35:
        bottom *= rng.uniform(0.55, 1)
    if rng.random() < 2 * style.decorated:  # A picture runs to the edges of the sheet.
        depth = rng.uniform(0.1, 1 if style.decorated > 0.2 else 0.45)
        setter.page[: int(height * depth)] = WHITE * textures.picture(rng, (width, int(height * depth)))
        y += height * depth * (depth < 0.5)
    while y < bottom - 2 * setter.em:
        columns, end = rng.choice(style.columns), min(bottom, y + height * rng.uniform(0.25, 1.5))
        pitch = (width - left - right + 1.5 * setter.em) / columns
        reached = y
        for column in range(columns):
            top = y
            while top < end - setter.em:
                block = getattr(setter, rng.choice(names, p=weights / weights.sum()))
                top = block(left + column * pitch, top, pitch - 1.5 * setter.em, end) + 1
            reached = max(reached, top)
        y = reached + setter.em


def _additions(rng: Generator, setter: Typesetter) -> None:
    """Running heads at the very edge, stamps, faded print, pencil notes and highlighter."""
    size, em = np.array(setter.page.shape[1::-1]), setter.em
    for top in (rng.uniform(0, 0.04) * size[1], rng.uniform(0.96, 1) * size[1] - em):
        if rng.random() < 0.3:
            setter.line(rng.random() * size[0], top, rng.uniform(0.03, 0.4) * size[0])
    for _ in range(rng.poisson(0.5)):
        _slanted_words(rng, setter, em * rng.uniform(1, 4), textures.colour(rng, 0.9), rng.uniform(0.05, 0.8))
    for x, y in rng.random((rng.poisson(0.7), 2)) * size * 0.9:
        faded = setter.paper * (1 - rng.uniform(0.04, 0.3) * rng.uniform(0.3, 1, 3))
        setter.line(x, y, rng.uniform(0.1, 0.4) * size[0], rng.uniform(0.8, 2), faded)
    for x, y in rng.random((rng.poisson(0.4), 2)) * size * 0.9:
        setter.scribble(x, y, rng.uniform(0.1, 0.4) * size[0], em * rng.uniform(1.3, 3), rng.normal(0, 0.15))
    for x, y in (rng.random((rng.choice([0, 3], p=[0.88, 0.12]), 2)) * size * 0.9).astype(int):
        dye = rng.permutation([1, rng.uniform(0.7, 1), rng.uniform(0.3, 0.75)]).astype(np.float32)
        setter.page[y : y + int(em * 1.4), x : x + int(size[0] * rng.uniform(0.1, 0.7))] *= dye


def make_page(
    rng: Generator, lettering: Lettering, size: textures.Size, paper: np.ndarray, style: Style
) -> np.ndarray:
    """The colours of a page of (width, height) pixels in even white light, as RGB bytes."""
    em = np.sqrt(np.prod(size)) * np.exp(rng.uniform(*np.log(style.em)))
    setter = Typesetter(rng, lettering, size, paper, em)
    if rng.random() < style.ruled:
        _ruling(rng, setter)
    for _ in range(rng.poisson(2 * style.decorated + 0.05)):
        _shape(rng, setter, textures.colour(rng), np.exp(rng.uniform(np.log(0.04), 0)))
    for _ in range(rng.poisson(0.4)):  # Only its sharp edge tells a grey tint from a shadow.
        _shape(rng, setter, textures.colour(rng, 0.3) * 0.6, rng.uniform(0.06, 0.5))
    if rng.random() < 0.2:
        height = min(size) * rng.uniform(0.07, 0.3)
        _slanted_words(rng, setter, height, textures.colour(rng) * 0.6, np.exp(rng.uniform(-3.4, -1.2)))
    _set_blocks(rng, setter, style)
    if rng.random() < style.decorated * 0.6:
        _border(rng, setter)
    _additions(rng, setter)
    page = setter.page
    if rng.random() < 0.15:  # The print on the back shows through.
        page *= 1 - rng.uniform(0.02, 0.12) * (1 - cv2.blur(cv2.flip(page, 1), (3, 3)) / paper).clip(0, 1)
    if paper[0] > paper[2] + 0.05 and rng.random() < 0.5:  # Old paper is stained.
        stains = np.maximum(textures.clouds(rng, size, rng.uniform(0.6, 0.9)), 0) * rng.uniform(0.01, 0.06)
        page *= 1 - textures.tinted(stains, np.array([0.6, 1, 1.6]))
    return cv2.convertScaleAbs(np.maximum(page, 0), alpha=255)
