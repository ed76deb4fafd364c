"""Split an open book into its pages, and put them in reading order."""

import numpy as np

from ocrmypdf_docrestore.dewarp import lines
from ocrmypdf_docrestore.dewarp.lines import GLYPH
from ocrmypdf_docrestore.dewarp.sheets import Sheet
from ocrmypdf_docrestore.dewarp.views import Subject
from ocrmypdf_docrestore.dewarp.warp import Warp

SHORT_LINE = 0.2  # share of the text's width that a paragraph's last line leaves empty; more than an indent
FEWEST_SHORT_LINES = 3  # to overrule left-to-right order
SHORT_LINE_EXCESS = 2.5  # times as many as point the usual way


def leaves(sheet: Sheet) -> list[Warp]:
    """A rough map of each page: left before right, or upper before lower."""
    subject = sheet.subject.argmax()
    if subject == Subject.SIDE_BY_SIDE:
        return [sheet.warp.window(0, 0, 0.5, 1), sheet.warp.window(0.5, 0, 1, 1)]
    if subject == Subject.ONE_ABOVE_OTHER:
        return [sheet.warp.window(0, 0, 1, 0.5), sheet.warp.window(0, 0.5, 1, 1)]
    return [sheet.warp]


def starts_at_far_side(pages: list[np.ndarray]) -> bool:
    """Whether pages of ink, with their lines running across, are read from the right.

    A paragraph's short last line clings to the side where reading starts, and the first page lies on that
    side too. That holds for Arabic as for English, and for a book photographed upside down. Handwritten
    lines end anywhere, and say nothing.
    """
    from_left = from_right = 0
    for found in (lines.text_lines(page) for page in pages if lines.orderliness(page) > lines.PRINTED):
        if len(found):
            before = found[:, 0] - np.percentile(found[:, 0], 20)
            after = np.percentile(found[:, 1], 80) - found[:, 1]
            short = SHORT_LINE * np.ptp(found[:, :2])
            alone = (np.abs(found[:, None, 2] - found[:, 2]) < GLYPH).sum(axis=1) == 1
            at_left, at_right = np.abs(before) < GLYPH, np.abs(after) < GLYPH
            full = int(np.sum(at_left & at_right))  # A paragraph has one at least, and a table has none.
            from_left += min(int(np.sum(alone & at_left & (after > short))), full)
            from_right += min(int(np.sum(alone & at_right & (before > short))), full)
    return from_right >= max(FEWEST_SHORT_LINES, SHORT_LINE_EXCESS * from_left)
