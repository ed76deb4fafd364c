"""Tell whether a flattened page bears writing. A plate or a wall can pass for paper, but bears none."""

import numpy as np
from scipy.spatial import KDTree

from ocrmypdf_docrestore.dewarp import lines
from ocrmypdf_docrestore.dewarp.ink import marks_of

ROW_STRICTNESS = 3  # a step up or down counts this many times a step along the line
LETTER_GAP = 1.1  # letter heights; a word space
LETTER_SPREAD = 0.5  # log of the ratio of heights, as between a and b
FEWEST_MARKS = 15  # three words
ROW_SHARE = 0.1  # of the marks; print has 0.25 to 0.85 of them in rows, and other subjects under 0.05
LOOSE_SHARE = 0.6  # of the ink; handwriting and music are small separate marks, and other subjects are not
LOOSE_ORDER = 0.18  # orderliness; a starry sky is small separate marks too, and has 0.1
RULED = (0.6, 300)  # orderliness, and stretches followed, of ruled or squared paper


def _letters_in_rows(marks: np.ndarray) -> int:
    """How many marks stand between two others of their size on one line."""
    left, top, width, height, _ = marks.T
    middle = top + height / 2
    starts, ends = (np.column_stack([x, middle * ROW_STRICTNESS]) for x in (left, left + width))
    in_row = np.ones(len(left), bool)
    for own, others in ((starts, ends), (ends, starts)):
        gap, other = KDTree(others).query(own, k=2)
        itself = other[:, 0] == np.arange(len(left))
        gap, other = np.where(itself, gap[:, 1], gap[:, 0]), np.where(itself, other[:, 1], other[:, 0])
        in_row &= (gap < LETTER_GAP * height) & (np.abs(np.log(height[other] / height)) < LETTER_SPREAD)
    return int(in_row.sum())


def shows_writing(ink: np.ndarray, *, on_sheet: bool, expected: bool = False) -> bool:
    """Whether flattened ink is print or, where a network saw a sheet, handwriting or ruling.

    Where a document is `expected`, any few words' worth of marks will do.
    """
    marks = marks_of(ink)
    if len(marks) >= FEWEST_MARKS:
        if (on_sheet and expected) or _letters_in_rows(marks) >= max(FEWEST_MARKS, ROW_SHARE * len(marks)):
            return True
        is_loose = marks[:, 4].sum() > LOOSE_SHARE * np.sum(ink > lines.MARK_LEVEL)
        if on_sheet and is_loose and lines.orderliness(ink) > LOOSE_ORDER:
            return True
    return on_sheet and lines.orderliness(ink) > RULED[0] and lines.along_lines(ink).evidence > RULED[1]
