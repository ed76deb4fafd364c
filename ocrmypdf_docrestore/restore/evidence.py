"""Which classes each glyph may be moved into.

The bound on change is not enough: I and l, or h and b in small type, differ by less. A move also
needs the glyph to be a typical draw from the class, with no rival that explains it nearly as well.
"""

import numpy as np

from ocrmypdf_docrestore.compiled import kernel
from ocrmypdf_docrestore.glyphs.classes import Classes
from ocrmypdf_docrestore.glyphs.shapes import Shapes
from ocrmypdf_docrestore.glyphs.templates import PHASES, STEPS, Templates, misfit
from ocrmypdf_docrestore.jbig2.bitmaps import view
from ocrmypdf_docrestore.restore.caution import FREE, FROZEN, scales_of
from ocrmypdf_docrestore.workers import in_parts

NEARLY_AS_WELL = 1.5
"""A rival matters when its total misfit is within this factor of the best."""
GOOD_ENOUGH = 3.0
"""Another class of the same shape will do when its total misfit is within this factor of the best."""
SLACK = 0.1
"""Added to both, since a misfit can be 0: about one pixel that is well on the wrong side."""
MIXED = 2.0
"""Times the median misfit. A pure class has a mean of about 1.2, and one of S and 5 together 2.5."""
MIXABLE = 27
"""The scale, in pixels, from which look-alikes differ by too much to share a class."""
MOSTLY_MARKED = 0.8
"""A glyph without the dot or accent that this share of its class has is another character."""


def shared_caution(
    freedom: np.ndarray, marked: np.ndarray, copies: np.ndarray, classes: Classes
) -> np.ndarray:
    """No glyph is freer than most of its class, so that noise cannot lift one out of a rule."""
    homes = classes.candidates[:, 0] + 1

    def share(values: np.ndarray) -> np.ndarray:
        return (np.bincount(homes, values * copies) / np.bincount(homes, copies).clip(1))[homes]

    usual = sum(share(freedom > degree) >= 0.5 for degree in range(FREE))
    return np.where(~marked & (share(marked) > MOSTLY_MARKED), FROZEN, np.minimum(freedom, usual))


def in_mixed_class(glyphs: Shapes, surroundings: np.ndarray, classes: Classes) -> np.ndarray:
    """Two rare look-alikes can share a class whose mean lies between them, so that all of both seem typical.

    Such a class fits its members worse, all along their outlines, than the document's classes do.
    """
    members = classes.members
    misfits = (classes.totals[:, 0] / glyphs.outlines)[members >= 0]
    homes, count = members[members >= 0], len(classes.sizes) + 1
    means = np.bincount(homes, misfits, count) / np.bincount(homes, minlength=count).clip(1)
    usual = np.median(misfits) if len(misfits) else 0.0
    return (means[classes.candidates[:, 0]] > MIXED * usual) & (scales_of(glyphs, surroundings) < MIXABLE)


def admitted(classes: Classes, freedom: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`classes.candidates` with -1 for each that is ruled out, and the glyphs that rivals contend for."""
    best = classes.totals.min(axis=1, keepdims=True)
    typical = (classes.peaks <= classes.limits[:, None]) & (classes.totals <= GOOD_ENOUGH * best + SLACK)
    typical &= (freedom > FROZEN)[:, None] & typical[:, :1]
    gaps = np.zeros(typical.shape)
    columns = classes.candidates, classes.places, typical, gaps
    in_parts(len(gaps), lambda part: _gaps(classes.templates, *(column[part] for column in columns)))
    rivals = gaps > classes.limits[:, None]
    contested = (rivals & (classes.totals <= NEARLY_AS_WELL * best + SLACK)).any(axis=1)
    return np.where(typical & ~rivals & ~contested[:, None], classes.candidates, -1), contested


@kernel
def _gaps(
    templates: Templates, candidates: np.ndarray, places: np.ndarray, wanted: np.ndarray, gaps: np.ndarray
) -> None:
    """How untypical of a glyph's best class each other class is, rendered in the glyph's place."""
    for glyph in range(len(candidates)):
        for rank in range(1, candidates.shape[1]):
            if wanted[glyph, rank]:
                y, x = places[glyph, rank, 0], places[glyph, rank, 1]
                other = view(
                    templates.renderings, candidates[glyph, rank] * PHASES + y % STEPS * STEPS + x % STEPS
                )
                y, x = places[glyph, 0, 0] - y + y % STEPS, places[glyph, 0, 1] - x + x % STEPS
                gaps[glyph, rank] = misfit(other, view(templates.fields, candidates[glyph, 0]), y, x)[0]
