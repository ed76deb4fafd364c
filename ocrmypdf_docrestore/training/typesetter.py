"""The blocks that a page is set from: paragraphs, headings, tables, forms, charts, pictures and codes."""

import cv2
import numpy as np
from numpy.random import Generator

from ocrmypdf_docrestore.training import textures
from ocrmypdf_docrestore.training.lettering import LINE_HEIGHT, LINE_WIDTH, Lettering

PENS = np.array(
    [[0.15, 0.15, 0.55], [0.1, 0.1, 0.12], [0.55, 0.55, 0.57], [0.78, 0.78, 0.8], [0.7, 0.1, 0.1]]
)


class Typesetter:
    """Draws on one page of float RGB. Lengths are in pixels.

    Each block takes its top left corner, its width and the lowest that it may reach. It returns the height
    at which the next block may start.
    """

    def __init__(
        self, rng: Generator, lettering: Lettering, size: textures.Size, paper: np.ndarray, em: float
    ) -> None:
        self.rng, self.lettering, self.paper, self.em = rng, lettering, paper, em
        self.page = textures.tinted(np.ones(size[::-1], np.float32), paper)
        self.ink = np.full(3, rng.uniform(0.03, 0.35) if paper.mean() > 0.4 else 0.9, np.float32)
        if rng.random() < 0.1:
            self.ink = textures.colour(rng, 0.9)
        self.accent = textures.colour(rng, rng.random() ** 0.5)
        self.pen = PENS[rng.integers(len(PENS))] * paper
        self.leading = rng.uniform(1.0, 1.6)
        self.ragged = rng.choice([0, 0, 0.15, 0.5])
        self.body, self.figures, self.hand = (rng.choice(lines) for lines in vars(lettering).values())

    def paint(self, x: float, y: float, cover: np.ndarray, ink: np.ndarray) -> None:
        cover = cover[max(-int(y), 0) :, max(-int(x), 0) :]
        area = self.page[max(int(y), 0) :, max(int(x), 0) :][: cover.shape[0], : cover.shape[1]]
        area += (ink.astype(np.float32) - area) * cover[: area.shape[0], : area.shape[1], None]

    def box(self, x: float, y: float, width: float, height: float, ink: np.ndarray, cover: float = 1) -> None:
        self.paint(x, y, np.full((max(int(height), 1), max(int(width), 1)), cover, np.float32), ink)

    def outline(self, x: float, y: float, width: float, height: float, cover: float) -> None:
        for far in (0, 1):
            self.box(x, y + far * height, width, 1, self.ink, cover)
            self.box(x + far * width, y, 1, height, self.ink, cover)

    def words(self, width: float, height: float, font: np.ndarray) -> np.ndarray:
        """The ink coverage of a random stretch of a font's line, at this size."""
        size = (max(int(width), 1), max(round(height), 3))
        length = int(np.clip(size[0] * LINE_HEIGHT / size[1], 1, LINE_WIDTH))
        start = self.rng.integers(LINE_WIDTH - length + 1)
        cover = cv2.resize(font[:, start : start + length], size, interpolation=cv2.INTER_AREA)
        return cover / np.float32(255)

    def line(self, x: float, y: float, width: float, scale: float = 1, ink: np.ndarray | None = None) -> None:
        font = self.body if scale == 1 else self.any_font()
        self.paint(x, y, self.words(width, self.em * scale, font), self.ink if ink is None else ink)

    def any_font(self) -> np.ndarray:
        return self.rng.choice(self.lettering.prose if self.rng.random() < 0.6 else self.lettering.figures)

    def scribble(self, x: float, y: float, width: float, height: float, slope: float = 0) -> None:
        """A line of handwriting, which wanders and may slope although the paper is flat."""
        cover = self.words(width, height, self.hand)
        length = cover.shape[1]
        drift = slope * np.arange(length) + 0.06 * height * textures.noise(self.rng, (length, 1), 5)[0]
        rows = np.arange(len(cover) + int(np.ptp(drift)) + 1)[:, None] - (drift - drift.min())
        places = np.dstack(np.broadcast_arrays(np.arange(length), rows)).astype(np.float32)
        self.paint(x, y + drift.min(), cv2.remap(cover, places, None, cv2.INTER_LINEAR), self.pen)

    def prose(self, x: float, y: float, width: float, bottom: float) -> float:
        rng = self.rng
        count, indented = rng.integers(2, 16), rng.random() < 0.6
        for number in range(count):
            if y + self.em > bottom:
                break
            indent = self.em * 1.5 * (indented and number == 0)
            share = rng.uniform(0.2, 1) if number == count - 1 else 1 - self.ragged * rng.random()
            self.line(x + indent, y, width * share - indent)
            y += self.em * self.leading
        return y + self.em * rng.integers(2)

    def heading(self, x: float, y: float, width: float, bottom: float) -> float:
        rng = self.rng
        scale, length = 1.2 + 4 * rng.random() ** 2, width * rng.uniform(0.25, 1)
        ink = self.accent if rng.random() < 0.4 else None
        self.line(x + (width - length) * rng.choice([0, 0, 0.5, 1]), y, length, scale, ink)
        if rng.random() < 0.2:
            self.box(x, y + self.em * scale, width, rng.uniform(1, 4), self.accent)
        return y + self.em * (scale + rng.uniform(0.2, 1.5))

    def figure(self, x: float, y: float, width: float, bottom: float) -> float:
        rng = self.rng
        share = 1 if rng.random() < 0.6 else rng.uniform(0.15, 0.6)
        x, width = x + width * (1 - share) * rng.random(), width * share
        area = self.page[
            int(y) : int(min(y + width * rng.uniform(0.3, 1.2), bottom)), int(x) : int(x + width)
        ]
        if min(area.shape[:2]) > 8:
            picture = textures.picture(rng, (area.shape[1], area.shape[0]))
            if rng.random() < 0.25:  # A pale picture, whose gentle tones are most easily taken for shade.
                ground = 1 - textures.colour(rng) * rng.uniform(0, 0.4)
                picture = ground * (1 - rng.uniform(0.1, 0.5) * (1 - picture))
            area[:] = picture * np.maximum(self.paper, 0.8)
        return y + len(area) + self.em

    def addresses(self, x: float, y: float, width: float, bottom: float) -> float:
        rng = self.rng
        rows, pitch = int(rng.integers(2, 7)), self.em * self.leading
        for start in rng.permutation([0, 0, 0.38, 0.7, 1])[: rng.integers(1, 3)]:
            for row in range(rows):
                length = width * rng.uniform(0.08, 0.3)
                self.line(x + start * width - length * (start == 1), y + row * pitch, length)
        return y + rows * pitch + self.em * rng.uniform(1, 4)

    def table(self, x: float, y: float, width: float, bottom: float) -> float:
        rng = self.rng
        pitch = self.em * rng.uniform(1.2, 2.8)
        rows = min(int(rng.integers(2, 22)), int((bottom - y) // pitch))
        filled = rows if rng.random() < 0.5 else rng.integers(1, 6)
        shares = np.cumsum(rng.uniform(1, 3, rng.integers(2, 9)) ** 2)
        edges = x + width * np.append(0, shares / shares[-1])
        ruled, boxed, banded, barred, by_hand = rng.random(5) < (0.55, 0.35, 0.3, 0.55, 0.1)
        faint, tint, right = rng.uniform(0.1, 0.9), rng.uniform(0.05, 0.5), rng.random() < 0.6
        if rows > 0 and rng.random() < 0.12:
            self.box(edges[-2], y, edges[-1] - edges[-2], rows * pitch, self.accent, tint)
        for row in range(rows):
            top, is_bar = y + row * pitch, barred and row == 0
            if is_bar or (banded and row % 2):
                self.box(x, top, width, pitch, self.accent, 1 if is_bar else tint)
            if ruled:
                self.box(x, top + pitch, width, 1, self.ink, faint)
            for left, room in zip(edges, np.diff(edges) * (row <= filled), strict=False):
                if length := room * rng.uniform(0.3, 0.8):
                    start = left + (room - length - 2 if right and left > x else 2)
                    if by_hand and row:
                        self.scribble(start, top, length, pitch)
                    else:
                        cover = self.words(length, self.em, self.body if left == x else self.figures)
                        self.paint(
                            start, top + (pitch - self.em) / 2, cover, self.paper if is_bar else self.ink
                        )
        for edge in edges if boxed and rows > 0 else ():
            self.box(edge, y, 1, rows * pitch, self.ink, faint)
        return y + max(rows, 0) * pitch + self.em * rng.uniform(1, 3)

    def panel(self, x: float, y: float, width: float, bottom: float) -> float:
        """A bar or a box of any depth of colour, with dark or light words on it."""
        rng = self.rng
        share, rows = rng.choice([0.3, 0.4, 1]), rng.choice([0, 1, 1, 3, 7])
        x, width, height = x + width * (1 - share) * (rng.random() < 0.7), width * share, self.em * 1.5 * rows
        depth = min(rng.uniform(0.04, 1.5), 1)
        self.box(x, y, width, height + self.em * (1 if rows else 0.2), self.accent, depth)
        ink = self.paper if depth > rng.uniform(0.1, 0.7) else self.ink
        for row in range(rows):
            self.line(x + self.em, y + self.em * (0.7 + 1.5 * row), width * rng.uniform(0.2, 0.8), 1, ink)
        return y + height + self.em * 3

    def form(self, x: float, y: float, width: float, bottom: float) -> float:
        rng = self.rng
        height, faint, cells = (
            self.em * rng.uniform(1.6, 3),
            rng.uniform(0.06, 0.9),
            rng.choice([0, 1, 2, 10]),
        )
        for _ in range(rng.integers(1, 6)):
            self.line(x, y + self.em / 2, width * rng.uniform(0.1, 0.28))
            for cell in range(cells):
                self.outline(x + width * (0.3 + 0.7 * cell / cells), y, 0.63 * width / cells, height, faint)
            if not cells:
                self.box(x + 0.3 * width, y + height, 0.7 * width, 1, self.ink, faint)
            if rng.random() < 0.6:
                self.scribble(
                    x + 0.33 * width, y, width * rng.uniform(0.15, 0.6), height, rng.normal(0, 0.02)
                )
            y += height * 1.4
        return y + self.em

    def chart(self, x: float, y: float, width: float, bottom: float) -> float:
        """Axes with lines that slope or curve on purpose, or with bars."""
        rng = self.rng
        height = int(min(width * rng.uniform(0.2, 0.7), bottom - y))
        if height < 20 or width < 20:
            return bottom
        cover = np.zeros((height, int(width)), np.uint8)
        cv2.polylines(cover, [np.array([[0, 0], [0, height - 1], [int(width), height - 1]])], False, (255,))
        across = np.linspace(0, width, rng.choice([2, 2, 6, 40]))
        for _ in range(rng.integers(1, 4)):
            levels = height * (rng.uniform(0.2, 0.8) + 0.17 * textures.noise(rng, (len(across), 1), 2)[0])
            points = np.column_stack([across, levels]).astype(np.int32)
            cv2.polylines(cover, [points], False, (255,), int(rng.integers(1, 3)), cv2.LINE_AA)
        for left in np.arange(0.05, 0.9, 0.15) * width if rng.random() < 0.25 else ():
            level = height * rng.random()
            self.box(x + left, y + level, 0.1 * width, height - level, self.accent, rng.uniform(0.2, 1))
        self.paint(x, y, cover / np.float32(255), self.ink)
        return y + height + 2 * self.em

    def code(self, x: float, y: float, width: float, bottom: float) -> float:
        """A barcode or a square code."""
        height = int(self.em * self.rng.uniform(3, 8))
        cells, length = (
            ((25, 25), height) if self.rng.random() < 0.5 else ((1, 70), int(min(3 * height, width)))
        )
        pattern = self.rng.integers(0, 2, cells).astype(np.float32)
        cover = cv2.resize(pattern, (max(length, 1), height), interpolation=cv2.INTER_AREA)
        self.paint(x + (width - length) * self.rng.random(), y, cover, self.ink)
        return y + height + self.em

    def notes(self, x: float, y: float, width: float, bottom: float) -> float:
        rng = self.rng
        height, slope = self.em * rng.uniform(1.3, 2.4), rng.normal(0, 0.015)
        for _ in range(rng.integers(1, 9)):
            if y + height < bottom:
                indent = width * 0.3 * rng.random() ** 4
                self.scribble(x + indent, y, (width - indent) * rng.uniform(0.3, 1), height, slope)
                y += height * 1.15
        return y + self.em

    def stave(self, x: float, y: float, width: float, bottom: float) -> float:
        gap = self.em * 0.5
        for rule in range(5):
            self.box(x, y + rule * gap, width, 1, self.ink, 0.7)
        for left, step in self.rng.random((int(width / self.em / 1.5) + 1, 2)) * (width, 5 * gap):
            self.box(x + left, y + step, 1.2 * gap, gap, self.ink)
            self.box(x + left + gap, y + step - 3 * gap, 1, 3 * gap, self.ink)
        return y + 10 * gap

    def gap(self, x: float, y: float, width: float, bottom: float) -> float:
        return y + len(self.page) * self.rng.uniform(0.02, 0.2)
