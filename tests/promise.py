"""The bound on change, written from its wording with SciPy alone, as a judge of the product's own check."""

import numpy as np
from scipy import ndimage


def broken_clauses(before, after, radius=1):
    before, after = before.astype(bool), after.astype(bool)
    broken = set()
    for old, new in ((before, after), (~before, ~after)):
        gone = old & ~new
        if (gone & ~ndimage.maximum_filter(~old, 2 * radius + 1, mode="constant")).any():
            broken.add("new colour near in the original")
        if (gone & ~ndimage.maximum_filter(new, 2 * radius + 1, mode="constant")).any():
            broken.add("old colour near in the result")
        if ndimage.minimum_filter(gone, radius + 1, mode="constant").any():
            broken.add("square")
    before, after = np.pad(before, 1), np.pad(after, 1)
    for old, new, structure in ((before, after, np.ones((3, 3))), (~before, ~after, None)):
        one, other = _pieces(old, structure), _pieces(new, structure)
        pairs = np.unique((one.astype(np.int64) << 32 | other)[(one > 0) & (other > 0)])
        counts = {
            len(np.unique(side)) for side in (one[one > 0], other[other > 0], pairs >> 32, pairs & 0xFFFFFFFF)
        }
        if counts != {len(pairs)}:
            broken.add("topology")
    return broken


def _pieces(colour, structure):
    labels = ndimage.label(colour, structure)[0]
    return labels * (np.bincount(labels.ravel()) > 1)[labels]
