"""Check one rendering of a page after another, looking again only where they differ."""

import cv2
import numpy as np

from ocrmypdf_docrestore.layers.arrays import enlarge, luma, shape_of, touching
from ocrmypdf_docrestore.layers.fidelity import Faults, detail_limit, faults

# Grid pixels: the side of a tile, and the margin that is judged with it, which no filter reaches across.
TILE, MARGIN = 96, 24


class Judge:
    """Gives the faults that `faults` would find in each rendering of `source`, a grid of `dpi`."""

    def __init__(self, source: np.ndarray, dpi: float) -> None:
        self._source, self._dpi = source, dpi
        self._last: tuple[np.ndarray, Faults, float] | None = None

    def faults(self, rendered: np.ndarray) -> Faults:
        if self._last is None:
            limit = detail_limit(self._source, rendered)
            found = faults(self._source, rendered, self._dpi, limit)
        else:
            earlier, known, limit = self._last
            found = self._again(rendered, earlier, known, limit)
        self._last = rendered, found, limit
        return found

    def _again(self, rendered: np.ndarray, earlier: np.ndarray, known: Faults, limit: float) -> Faults:
        changed = luma(cv2.compare(rendered, earlier, cv2.CMP_NE))
        near = cv2.dilate(touching(changed, MARGIN), np.ones((3, 3), np.uint8))
        tiles = touching(near, TILE // MARGIN)
        if tiles.sum() * (TILE + 2 * MARGIN) ** 2 >= changed.size:
            return faults(self._source, rendered, self._dpi, limit)
        stale = enlarge(tiles, TILE, shape_of(changed))
        fine, broad = known.fine & ~stale, known.broad & ~stale
        if tiles.any():
            corners = np.argwhere(tiles) * TILE
            found = faults(_strip(self._source, corners), _strip(rendered, corners), self._dpi, limit)
            _put_back(found.fine, corners, fine)
            _put_back(found.broad, corners, broad)
        return Faults(fine, broad)


def _strip(image: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """The tiles at `corners` with their margins, side by side."""
    side = TILE + 2 * MARGIN
    padded = cv2.copyMakeBorder(image, MARGIN, side, MARGIN, side, cv2.BORDER_REFLECT_101)
    return np.hstack([padded[y : y + side, x : x + side] for y, x in corners])


def _put_back(strip: np.ndarray, corners: np.ndarray, mask: np.ndarray) -> None:
    for (y, x), tile in zip(corners, np.hsplit(strip, len(corners)), strict=True):
        place = mask[y : y + TILE, x : x + TILE]
        place[:] = tile[MARGIN:, MARGIN:][: place.shape[0], : place.shape[1]]
