"""A page's pixels, and the grids on which it is examined."""

from dataclasses import dataclass

import cv2
import numpy as np

from ocrmypdf_docrestore.imaging.resampling import Shape, as_grey, reduce, shape_of

# dpi. The grid is the page reduced by a whole factor to no less than this: enough to see a full stop.
GRID_DPI = 120
# Grid pixels. Regions are made of square cells, each of them one JPEG block on the grid.
CELL = 8

# Inches. The shorter side of the median glyph, from 7 pt type to 13 pt. Outside this range the stated
# resolution is not believed: cameras write 72 dpi, and untagged images get whatever the user guessed.
GLYPH_SIDE = (0.028, 0.085)
# Fewer blots than this, or smaller ones (in pixels), say nothing about the size of the type.
MIN_GLYPHS, MIN_GLYPH_AREA = 50, 12
# If more of the area than this is dark, the blots are paper grain or a picture.
MAX_INK_SHARE = 0.35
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
        grey = as_grey(pixels)
        glyph = glyph_side(cv2.threshold(middle_of(grey), 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1])
        dpi = _apparent_dpi(glyph, stated_dpi) if glyph else stated_dpi
        factor = max(1, int(dpi // GRID_DPI))
        return cls(pixels, grey, stated_dpi, dpi, factor, reduce(pixels, factor))

    @property
    def shape(self) -> Shape:
        return shape_of(self.pixels)

    @property
    def grid_dpi(self) -> float:
        return self.dpi / self.factor


def middle_of(image: np.ndarray) -> np.ndarray:
    """Return a part that is likely to hold text and none of the sheet's surround."""
    rows, columns = image.shape
    return image[rows // 5 : rows - rows // 3, columns // 5 : columns - columns // 5]


def glyph_side(blots: np.ndarray) -> float | None:
    """Return the shorter side of the median one of the 0/1 `blots`, in pixels, if they look like text."""
    stats = cv2.connectedComponentsWithStats(blots)[2][1:]
    glyphs = stats[stats[:, cv2.CC_STAT_AREA] >= MIN_GLYPH_AREA]
    if len(glyphs) < MIN_GLYPHS or blots.mean() > MAX_INK_SHARE:
        return None
    # Weighing by ink keeps specks from outvoting letters; the cap does the same for rules and pictures.
    areas = glyphs[:, cv2.CC_STAT_AREA]
    sides = glyphs[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].min(axis=1)
    weights = np.minimum(areas, np.percentile(areas, 75))
    return float(np.percentile(sides, 50, weights=weights, method="inverted_cdf"))


def _apparent_dpi(side: float, stated: float) -> float:
    lowest, highest = min(side / GLYPH_SIDE[1], MAX_RAISED_DPI), max(side / GLYPH_SIDE[0], stated / 2)
    return min(max(stated, lowest), highest)
