"""A page's pixels, and the grids on which it is examined."""

from dataclasses import dataclass

import cv2
import numpy as np

from ocrmypdf_docrestore.layers.arrays import Shape, luma, reduce, shape_of

# dpi. The grid is the page reduced by a whole factor to no less than this: enough to see a full stop.
GRID_DPI = 120
# Grid pixels. Regions are made of square cells, each of them one JPEG block on the grid.
CELL = 8

# Inches. The shorter side of the median glyph, from 7 pt type to 13 pt. Outside this range the stated
# resolution is not believed: cameras write 72 dpi, and untagged images get whatever the user guessed.
GLYPH_SIDE = (0.028, 0.075)
# Fewer blots than this, or smaller ones (in pixels), say nothing about the size of the type.
MIN_GLYPHS, MIN_GLYPH_AREA = 50, 12
# If more of the area than this is dark, the blots are paper grain or a picture.
MAX_INK_SHARE = 0.25
# dpi. Large handwriting is no reason to treat a page as finer than an ordinary scan.
MAX_RAISED_DPI = 300


@dataclass(frozen=True, eq=False)
class Scan:
    pixels: np.ndarray  # uint8, H×W or H×W×3
    grey: np.ndarray  # uint8, H×W
    stated_dpi: float
    dpi: float  # what the size of the type suggests; every length in inches goes by this
    factor: int  # pixels to a grid pixel
    grid: np.ndarray  # `pixels` reduced by `factor`

    @classmethod
    def of(cls, pixels: np.ndarray, stated_dpi: float) -> "Scan":
        pixels = np.ascontiguousarray(pixels)
        grey = luma(pixels)
        dpi = _apparent_dpi(grey, stated_dpi)
        factor = max(1, int(dpi // GRID_DPI))
        return cls(pixels, grey, stated_dpi, dpi, factor, reduce(pixels, factor))

    @property
    def shape(self) -> Shape:
        return shape_of(self.pixels)

    @property
    def grid_dpi(self) -> float:
        return self.dpi / self.factor


def _apparent_dpi(grey: np.ndarray, stated: float) -> float:
    rows, columns = grey.shape
    middle = grey[rows // 5 : rows - rows // 3, columns // 5 : columns - columns // 5]
    blots = cv2.threshold(middle, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    stats = cv2.connectedComponentsWithStats(blots)[2][1:]
    glyphs = stats[stats[:, cv2.CC_STAT_AREA] >= MIN_GLYPH_AREA]
    if len(glyphs) < MIN_GLYPHS or blots.mean() > MAX_INK_SHARE:
        return stated
    side = float(np.median(glyphs[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].min(axis=1)))
    lowest, highest = min(side / GLYPH_SIDE[1], MAX_RAISED_DPI), max(side / GLYPH_SIDE[0], stated / 2)
    return min(max(stated, lowest), highest)
