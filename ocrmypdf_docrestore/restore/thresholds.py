"""How sure the judge must be. That depends on the other witness, Tesseract, and on the size of the glyph.

The judge is trained on the hardest look-alikes, with a swap weighed twelve times, so log-odds of 0 are far
better than an even chance. docs/judge.md says how these figures were chosen.
"""

import numpy as np

from ocrmypdf_docrestore.guard.labels import IN_LANGUAGE, ON_LEGIBLE_PAGE, READ, Spelling, is_plain

SURE_ALONE = 10.0
"""The log-odds that a small glyph needs when the judge is the only witness."""
SURE_WHEN_READ = 3.0
"""The same for a plain character on a page that Tesseract can read. It is a weak witness for digits and
capitals, and reads an S among figures as 5."""
LEAST = -2.0
"""No glyph needs less. A small letter in a word of the language needs this from about the length `SMALL`, and
more below it, where strokes break and и looks like н."""
SMALL = {1: 20, 2: 28}
"""For each radius of the bound, the bulk up to which the bound lets one character become another."""
RELIEF, MOST_RELIEF = 0.5, 8.0
"""Each pixel of bulk beyond that lowers the threshold by the first, and all together by the second."""
RINGS = [ord(ring) for ring in "0O\N{GREEK CAPITAL LETTER OMICRON}\N{CYRILLIC CAPITAL LETTER O}"]
"""In some faces these differ only by a pixel of width at any usual size, so bulk gives them no relief."""


def needed(spelling: Spelling, names: np.ndarray, shapes: np.ndarray, radius: int) -> np.ndarray:
    """Return the log-odds for glyphs of these (height, width) whose classes were read as `names`, or 0.

    A glyph's bulk is its longer side, but at most twice the shorter: l and I stay alike however tall.
    """
    labels, standings = spelling.labels, spelling.standings
    read_elsewhere = (standings == ON_LEGIBLE_PAGE) & (names > 0) & is_plain(names)
    when_small = np.where((standings >= READ) | read_elsewhere, SURE_WHEN_READ, SURE_ALONE)
    bulk = np.minimum(shapes.max(axis=1), 2 * shapes.min(axis=1))
    relief = (RELIEF * (bulk - SMALL[radius])).clip(0, MOST_RELIEF)
    relief[np.isin(labels, RINGS) | np.isin(names, RINGS)] = 0
    in_language = np.where(
        standings == IN_LANGUAGE, LEAST + RELIEF * (SMALL[radius] - 1 - shapes.max(axis=1)), np.inf
    )
    contrary = (labels > 0) & (names > 0) & (labels != names)
    return np.where(contrary, np.inf, np.minimum(when_small - relief, in_language).clip(LEAST))
