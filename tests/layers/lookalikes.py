"""A grey sheet of look-alike characters, and a judge that reads it by least squares and not by OCR."""

import io
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import gaussian_filter

FAMILIES = ("86539B", "0OQC", "ecoé", "hb", "nu", ".,", ":;", "1lií", "FEP", "-~")
ALPHABET = " " + "".join(FAMILIES)
FINE = 4  # samples to a pixel
PAPER, INK = 245, 25
CLEARLY = 0.75  # a reading is clear if its squared error is under this share of the next one's


@dataclass(frozen=True)
class Sheet:
    font: str
    pt: float
    dpi: int
    quality: int | None  # of JPEG
    rows: int = 14
    columns: int = 30

    @cached_property
    def cell(self):
        em = self.pt * self.dpi / 72
        return round(1.3 * em) + 6, round(0.9 * em) + 6

    def _views(self, char, weight):
        """The character as scanned at 81 offsets of up to a pixel."""
        rows, columns = (side * FINE for side in self.cell)
        font = ImageFont.truetype(f"{self.font}.ttf", self.pt * self.dpi / 72 * FINE)
        canvas = Image.new("L", (columns, rows))
        ImageDraw.Draw(canvas).text((columns / 2, rows * 0.7), char, 255, font, "ms", stroke_width=weight)
        seen = gaussian_filter(np.asarray(canvas, np.float32) / 255, 0.65 * FINE)
        offsets = range(-FINE, FINE + 1)
        return [np.roll(seen, (y, x), (0, 1))[::FINE, ::FINE].ravel() for y in offsets for x in offsets]

    @cached_property
    def templates(self):
        """[character, view, pixel]. The later views are bolder, so that weight alone is no substitution."""
        return np.array([[view for w in (0, 1, 2) for view in self._views(char, w)] for char in ALPHABET])

    @cached_property
    def truth(self):
        """The first of each family is common and the others are rare."""
        rng = np.random.default_rng(5)
        families = rng.choice(FAMILIES, self.rows * self.columns)
        return np.array([ALPHABET.index(f[rng.integers(len(f)) * (rng.random() < 0.3)]) for f in families])

    @cached_property
    def pixels(self):
        rng = np.random.default_rng(6)
        y, x = rng.integers(FINE // 2, FINE // 2 + FINE, (2, len(self.truth)))
        cells = self.templates[self.truth, y * (2 * FINE + 1) + x].reshape(
            self.rows, self.columns, *self.cell
        )
        ink = cells.swapaxes(1, 2).reshape(self.rows * self.cell[0], -1)
        grey = PAPER - (PAPER - INK) * ink + rng.normal(0, 4, ink.shape)
        image = Image.fromarray(grey.round().clip(0, 255).astype(np.uint8))
        if self.quality is None:
            return np.array(image)
        file = io.BytesIO()
        image.save(file, "JPEG", quality=self.quality)
        return np.array(Image.open(file))

    def _errors(self, page):
        """For each cell: the squared error of its true character, that of the best other, and which."""
        ink = (np.median(page) - page.astype(np.float32)) / (PAPER - INK)
        cells = ink.reshape(self.rows, self.cell[0], self.columns, -1).swapaxes(1, 2)
        cells = cells.reshape(len(self.truth), -1).astype(np.float32)
        errors = []
        for views in self.templates:
            overlap, energy = cells @ views.T, (views**2).sum(axis=1)
            gain = (overlap / np.maximum(energy, 1e-6)).clip(0.5, 2)
            errors.append((gain**2 * energy - 2 * gain * overlap).min(axis=1) + (cells**2).sum(axis=1))
        errors, each = np.array(errors).T, np.arange(len(cells))
        own = errors[each, self.truth].copy()
        errors[each, self.truth] = np.inf
        return own, errors.min(axis=1), errors.argmin(axis=1)

    def substitutions(self, page):
        """The cells that are clear here and clearly something else on `page`; and how many are clear."""
        own, other, _ = self._errors(self.pixels)
        clear = own < CLEARLY * other
        own, other, rival = self._errors(page)
        swapped = np.flatnonzero(clear & (other < CLEARLY * own))
        return [f"{ALPHABET[self.truth[i]]}>{ALPHABET[rival[i]]}" for i in swapped], int(clear.sum())
