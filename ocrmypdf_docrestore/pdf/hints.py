"""Keep a rough copy of a flat page's map in the page, for `verify` to start its search from.

It is 33 × 33 × 2 little-endian 16-bit integers: the differences, along both axes of the lattice, of (x, y) in
2048ths of the photo. It is only a hint. A false one can only make a page fail.

It stands in a marked-content point. For a key of our own in the page, the host's validator would not confirm
PDF/A, and the host would do all the work again with Ghostscript.
"""

import numpy as np
import pikepdf
from scipy.ndimage import zoom

KEY = "/DocRestoreMap"
POINTS, STEPS = 33, 2048


def leave_map(pdf: pikepdf.Pdf, number: int, grid: np.ndarray) -> None:
    """Store the map of page `number`."""
    rough = zoom(grid, (POINTS / grid.shape[0], POINTS / grid.shape[1], 1), order=1, mode="nearest")
    steps = np.diff(np.diff(np.round(rough * STEPS), axis=0, prepend=0), axis=1, prepend=0)
    point = [pikepdf.Name(KEY), pikepdf.Dictionary(Steps=pikepdf.String(steps.astype("<i2").tobytes()))]
    pdf.pages[number].contents_add(pikepdf.unparse_content_stream([(point, pikepdf.Operator("DP"))]))
    pdf.pages[number].contents_coalesce()


def map_of(page: pikepdf.Page) -> np.ndarray | None:
    """Return the stored map, or None if there is none or it is damaged."""
    try:
        points = (one.operands for one in pikepdf.parse_content_stream(page, "DP") if one.operands[0] == KEY)
        data = page.obj[KEY].read_bytes() if KEY in page.obj else bytes(next(points)[1]["/Steps"])
        steps = np.frombuffer(data, "<i2").reshape(POINTS, POINTS, 2)
    except (pikepdf.PdfError, ValueError, LookupError, AttributeError, TypeError, StopIteration):
        return None
    return steps.cumsum(axis=0).cumsum(axis=1) / STEPS
