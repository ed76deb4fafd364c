"""Flat pages to photograph: prose, columns, invoices, tables, receipts and pictures."""

import cv2
import numpy as np
from numpy.random import Generator

from ocrmypdf_docrestore.training import textures
from ocrmypdf_docrestore.training.lettering import STRIP_HEIGHT, STRIP_WIDTH, strips


class Typesetter:
    """Draws on one page. Lengths are pixels; each block returns the height at which the next may start."""

    def __init__(self, rng: Generator, size: textures.Size, paper: np.ndarray) -> None:
        self.rng = rng
        self.page = textures.tinted(np.ones(size[::-1], np.float32), paper)
        self.paper = paper
        self.ink = np.full(3, rng.uniform(0, 0.3) if paper.mean() > 0.4 else 0.9, np.float32)
        self.accent = textures.colour(rng, rng.random())
        self.em = max(size) * float(np.exp(rng.uniform(np.log(0.0095), np.log(0.026))))
        self.em *= 1.7 if rng.random() < 0.08 else 1  # a small page, or a close-up
        self.leading = rng.uniform(1.0, 1.5)
        self.font = int(rng.integers(len(strips())))
        self._scaled: dict[tuple[int, int], np.ndarray] = {}

    def paint(self, x: float, y: float, cover: np.ndarray, ink: np.ndarray) -> None:
        area = self.page[max(int(y), 0) :, max(int(x), 0) :][: cover.shape[0], : cover.shape[1]]
        area += (ink - area) * cover[: area.shape[0], : area.shape[1], None]

    def box(self, x: float, y: float, width: float, height: float, ink: np.ndarray, cover: float = 1) -> None:
        self.paint(x, y, np.full((max(int(height), 1), max(int(width), 1)), cover, np.float32), ink)

    def line(self, x: float, y: float, width: float, scale: float = 1, ink: np.ndarray | None = None) -> None:
        height = max(round(self.em * scale), 3)
        key = (self.font if scale == 1 else (self.font + height) % len(strips()), height)
        if key not in self._scaled:
            size = (STRIP_WIDTH * height // STRIP_HEIGHT, height)
            self._scaled[key] = cv2.resize(strips()[key[0]], size, interpolation=cv2.INTER_AREA) / np.float32(
                255
            )
        strip, length = self._scaled[key], max(int(width), 1)
        start = self.rng.integers(max(strip.shape[1] - length, 1))
        self.paint(x, y, strip[:, start : start + length], self.ink if ink is None else ink)

    def prose(self, x: float, y: float, width: float, bottom: float) -> float:
        rng = self.rng
        ragged, count = (0, 0, 0.15, 0.5)[self.font % 4], rng.integers(2, 16)
        for number in range(count):
            if y + self.em > bottom:
                break
            indent = self.em * 1.5 * (number == 0)
            share = rng.uniform(0.2, 1) if number == count - 1 else 1 - ragged * rng.random()
            self.line(x + indent, y, width * share - indent)
            y += self.em * self.leading
        return y + self.em * rng.integers(2)

    def heading(self, x: float, y: float, width: float, bottom: float) -> float:
        rng = self.rng
        scale, length = rng.uniform(1.2, 4), width * rng.uniform(0.25, 1)
        ink = self.accent if rng.random() < 0.4 else None
        self.line(x + (width - length) * rng.choice([0, 0, 0.5, 1]), y, length, scale, ink)
        return y + self.em * (scale + rng.uniform(0.2, 1.5))

    def figure(self, x: float, y: float, width: float, bottom: float) -> float:
        area = self.page[
            int(y) : int(min(y + width * self.rng.uniform(0.3, 1.1), bottom)), int(x) : int(x + width)
        ]
        if min(area.shape[:2]) > 8:
            if self.rng.random() < 0.8:
                area[:] = textures.picture(self.rng, (area.shape[1], area.shape[0]))
            else:
                textures.scatter(self.rng, area, 6, 0.6)
        return y + len(area) + self.em

    def addresses(self, x: float, y: float, width: float, bottom: float) -> float:
        rng = self.rng
        rows = int(rng.integers(2, 7))
        for start in rng.permutation([0, 0, 0.38, 0.7])[: rng.integers(1, 3)]:
            for row in range(rows):
                self.line(x + start * width, y + row * self.em * self.leading, width * rng.uniform(0.08, 0.3))
        return y + rows * self.em * self.leading + self.em * rng.uniform(1, 4)

    def table(self, x: float, y: float, width: float, bottom: float) -> float:
        rng = self.rng
        pitch = self.em * rng.uniform(1.3, 2.6)
        rows = min(int(rng.integers(2, 18)), int((bottom - y) // pitch))
        filled = rows if rng.random() < 0.5 else rng.integers(1, 6)
        shares = np.cumsum(rng.uniform(1, 3, rng.integers(2, 7)) ** 2)
        edges = x + width * np.append(0, shares / shares[-1])
        ruled, boxed, banded, barred = rng.random(4) < (0.55, 0.3, 0.2, 0.6)
        faint, right = rng.uniform(0.1, 0.8), rng.random() < 0.5
        for row in range(rows):
            top, is_bar = y + row * pitch, barred and row == 0
            if is_bar or (banded and row % 2):
                self.box(x, top, width, pitch, self.accent, 1 if is_bar else 0.15)
            if ruled:
                self.box(x, top + pitch, width, 1, self.ink, faint)
            for left, room in zip(edges, np.diff(edges) * (row <= filled), strict=False):
                if length := room * rng.uniform(0.3, 0.8):
                    start = left + (room - length - 2 if right and left > x else 2)
                    self.line(start, top + (pitch - self.em) / 2, length, 1, self.paper if is_bar else None)
        for edge in edges if boxed else ():
            self.box(edge, y, 1, rows * pitch, self.ink, faint)
        return y + max(rows, 0) * pitch + self.em * rng.uniform(1, 3)

    def total(self, x: float, y: float, width: float, bottom: float) -> float:
        share = self.rng.choice([0.3, 0.4, 1])
        height = self.em * self.rng.choice([0.2, 2, 3])
        self.box(x + width * (1 - share), y, width * share, height, self.accent)
        if height > self.em:
            self.line(x + width * (1.03 - share), y + self.em / 3, width * 0.2, 1.4, self.paper)
        return y + height + self.em * 2

    def gap(self, x: float, y: float, width: float, bottom: float) -> float:
        return y + len(self.page) * self.rng.uniform(0.02, 0.2)


BLOCKS = (
    Typesetter.prose,
    Typesetter.heading,
    Typesetter.figure,
    Typesetter.addresses,
    Typesetter.table,
    Typesetter.total,
    Typesetter.gap,
)
# How often each block appears.
BOOK = (0.82, 0.08, 0.04, 0.01, 0.03, 0, 0.02)
MAGAZINE = (0.66, 0.14, 0.13, 0.01, 0.02, 0.02, 0.02)
INVOICE = (0.03, 0.14, 0.01, 0.27, 0.27, 0.12, 0.16)
POSTER = (0.15, 0.4, 0.3, 0.05, 0, 0.05, 0.05)
STYLES = (BOOK, MAGAZINE, INVOICE, POSTER)


def paper_colour(rng: Generator) -> np.ndarray:
    if rng.random() < 0.06:
        return textures.colour(rng)
    return (rng.uniform(0.82, 0.95) * (1 - rng.random() ** 4 * np.array([0, 0.12, 0.35]))).astype(np.float32)


def make_page(rng: Generator, size: textures.Size, paper: np.ndarray, *, bound: bool = False) -> np.ndarray:
    """A page of (width, height) pixels as float RGB; `bound` favours the layouts of books."""
    width, height = size
    style = STYLES[rng.choice(4, p=(0.7, 0.2, 0.08, 0.02) if bound else (0.16, 0.3, 0.46, 0.08))]
    setter = Typesetter(rng, size, paper)
    left, right = width * np.clip(rng.uniform(0.04, 0.14) + rng.normal(0, 0.015, 2), 0.02, 1)
    y, bottom = height * rng.uniform(0.03, 0.12), height * (1 - rng.uniform(0.04, 0.12))
    if style is INVOICE:
        bottom *= rng.uniform(0.65, 1)
    if rng.random() < 0.03:  # ruled or squared paper
        step, faint = int(rng.integers(8, 22)), rng.uniform(0.4, 0.9)
        setter.page[::step] *= faint
        setter.page[:, :: rng.choice([step, width])] *= faint
    if style is not BOOK and rng.random() < 0.07:  # a decorated side
        left = width * rng.uniform(0.12, 0.3)
        textures.scatter(rng, setter.page[:, : int(left * 0.9)], 12, 0.5)
    if style is not BOOK and rng.random() < 0.22:  # ink that runs to the edge of the sheet
        depth = rng.uniform(0.05, 0.35 if style is not POSTER else 1)
        if rng.random() < 0.5:
            y = setter.figure(0, 0, width, height * depth) * (depth < 0.5)
        else:
            setter.box(
                0, rng.integers(2) * height * (1 - depth / 2), width, height * depth / 2 + 1, setter.accent
            )
    while y < bottom - 2 * setter.em:
        columns = rng.choice([1, 2, 2, 3, 3]) if style is MAGAZINE else 1
        end = min(bottom, y + height * rng.uniform(0.25, 1.5))
        pitch = (width - left - right + 1.5 * setter.em) / columns
        reached = y
        for column in range(columns):
            top = y
            while top < end - setter.em:
                block = BLOCKS[rng.choice(len(BLOCKS), p=style)]
                top = block(setter, left + column * pitch, top, pitch - 1.5 * setter.em, end) + 1
            reached = max(reached, top)
        y = reached + setter.em
    return setter.page
