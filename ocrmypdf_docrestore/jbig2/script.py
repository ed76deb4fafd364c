"""Build the body of a dictionary or text region, first as a table of steps and then as decisions.

A step is a row (kind, value, reference, top, left). Its kind is a field of `integers`, or one
of the two below, whose value is the number of a bitmap. Callers build whole columns of steps
with NumPy, and one kernel turns them into decisions.
"""

import numpy as np

from ocrmypdf_docrestore.compiled import kernel
from ocrmypdf_docrestore.jbig2.adaptive import NOMINAL
from ocrmypdf_docrestore.jbig2.bitmaps import Bitmaps, view
from ocrmypdf_docrestore.jbig2.generic import put_generic
from ocrmypdf_docrestore.jbig2.integers import LONGEST_INTEGER, SYMBOL_ID, put_integer, put_symbol_id
from ocrmypdf_docrestore.jbig2.refinement import TEMPLATES, put_refinement

GENERIC_BITMAP = 14
REFINED_BITMAP = 15

Column = tuple[int, np.ndarray | bool, *tuple[np.ndarray | int, ...]]
"""A column has a kind of step, the items that have such a step, and the rest of their rows."""


def steps(count: int, *columns: Column) -> np.ndarray:
    """Return the steps of each of `count` items in turn."""
    table = np.zeros((count, len(columns), 5), np.int64)
    present = np.zeros((count, len(columns)), bool)
    for place, (kind, where, *values) in enumerate(columns):
        present[:, place] = where
        for index, value in enumerate([kind, *values]):
            table[:, place, index] = value
    return table[present]


def decisions(
    script: np.ndarray, bitmaps: Bitmaps, references: Bitmaps, id_bits: int, template: int
) -> np.ndarray:
    pixels = bitmaps.shapes[script[script[:, 0] >= GENERIC_BITMAP, 1]].prod(axis=1).sum()
    out = np.empty(len(script) * LONGEST_INTEGER + pixels, np.int32)
    return out[: _put(out, script, bitmaps, references, id_bits, TEMPLATES[template])]


@kernel
def _put(
    out: np.ndarray, script: np.ndarray, bitmaps: Bitmaps, references: Bitmaps, id_bits: int, template: int
) -> int:
    at = len(out) * 0  # not a literal, which would compile each callee twice
    adaptive = NOMINAL.copy()
    for step in range(len(script)):
        kind, value = script[step, 0], script[step, 1]
        if kind == GENERIC_BITMAP:
            at = put_generic(out, at, view(bitmaps, value), adaptive)
        elif kind == REFINED_BITMAP:
            reference, top, left = view(references, script[step, 2]), script[step, 3], script[step, 4]
            at = put_refinement(out, at, view(bitmaps, value), reference, top, left, template)
        elif kind == SYMBOL_ID:
            at = put_symbol_id(out, at, value, id_bits)
        else:
            at = put_integer(out, at, kind, value)
    return at
