"""Sort a document's glyphs into classes, and measure its noise on the large ones."""

from dataclasses import dataclass

import numpy as np

from ocrmypdf_docrestore.compiled import kernel
from ocrmypdf_docrestore.glyphs.search import leaders, nearest
from ocrmypdf_docrestore.glyphs.shapes import Shapes, measure, trimmed
from ocrmypdf_docrestore.glyphs.templates import MARGIN, PHASES, STEPS, Templates, average, locate, misfit
from ocrmypdf_docrestore.jbig2.bitmaps import view
from ocrmypdf_docrestore.workers import in_parts

SEED_TOLERANCES = (0.45, 0.35)
"""In each round, a glyph joins a class if at most this many pixels differ for each pixel of its outline. A
shift of half a pixel alone gives 0.25."""
CANDIDATES = 3
"""This many classes are tried for each glyph."""
LARGE_CLASS = 12
"""With this many members a class's mean is steady, and their misfit is the scanner's noise."""
NOISE_FACTOR = 6.0
"""A glyph is typical of a class up to this many times the document's median misfit."""
MISFIT_FOR_SIZE = 0.12
"""However noisy the document, the limit is at most this for each pixel of the glyph's longer side."""
FEWEST_VOTES = 4
"""Tesseract may misread a shape once or twice. This many members that it read alike are one character."""

_LABELS = 0x110000
"""Labels are code points, and so are smaller than this."""


@dataclass(frozen=True)
class Classes:
    templates: Templates
    sizes: np.ndarray
    candidates: np.ndarray
    """(glyphs, CANDIDATES): the classes that explain each glyph best, best first; or -1."""
    places: np.ndarray
    """(glyphs, CANDIDATES, 2): the glyph's corner in each of their templates."""
    peaks: np.ndarray
    totals: np.ndarray
    """(glyphs, CANDIDATES): the two figures of `misfit`."""
    limits: np.ndarray
    """For each glyph, the largest peak that is put down to noise."""

    @property
    def members(self) -> np.ndarray:
        """Return each glyph's class, or -1 if it is typical of none."""
        return np.where(self.peaks[:, 0] <= self.limits, self.candidates[:, 0], -1)


def classify(glyphs: Shapes, labels: np.ndarray | None = None) -> Classes:
    """Alternate between averaging classes and choosing them. Glyphs that none explains seed new ones.

    `labels` has the character that each glyph was read as, or 0. A class that holds several is split.
    """
    members, places = np.full(glyphs.size, -1), np.zeros((glyphs.size, 2), np.int64)
    shapes = np.zeros((0, 2), np.int64)
    for tolerance in SEED_TOLERANCES:
        orphans = glyphs.take(members < 0)
        first, seeds = np.unique(leaders(orphans, tolerance), return_inverse=True)
        places[members < 0] = np.rint(STEPS * (orphans.centres[first][seeds] + MARGIN - orphans.centres))
        members[members < 0] = len(shapes) + seeds
        shapes = np.concatenate([shapes, orphans.bitmaps.shapes[first] + 2 * MARGIN + 1])
        if labels is not None:
            members, shapes = _split(members, labels, shapes)
        sizes = np.bincount(members, minlength=len(shapes))
        kept = sizes > 1
        members, shapes = np.where(kept, np.cumsum(kept) - 1, -1)[members], shapes[kept]
        classes = _choose(glyphs, average(glyphs.bitmaps, members, places, shapes), sizes[kept], members)
        members, places = classes.members, classes.places[:, 0].copy()
    return classes


def class_labels(members: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """Return the commonest label of each of `count` classes, or 0 if it has fewer than `FEWEST_VOTES`."""
    voting = (members >= 0) & (labels > 0)
    pairs, votes = np.unique(members[voting] * _LABELS + labels[voting], return_counts=True)
    pairs = pairs[np.argsort(votes, kind="stable")][np.sort(votes) >= FEWEST_VOTES]
    names = np.zeros(count, np.int64)
    names[pairs // _LABELS] = pairs % _LABELS  # the last to be written has the most votes
    return names


def _split(members: np.ndarray, labels: np.ndarray, shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give a new class to each set of members that have one label, where their class has another."""
    names = class_labels(members, labels, len(shapes))[members]
    others = np.flatnonzero((labels > 0) & (names > 0) & (labels != names))
    pairs, sets, votes = np.unique(members[others] * _LABELS + labels[others], False, True, True)
    large, members = votes >= FEWEST_VOTES, members.copy()
    members[others[large[sets]]] = (len(shapes) + np.cumsum(large) - 1)[sets[large[sets]]]
    return members, np.concatenate([shapes, shapes[pairs[large] // _LABELS]])


def _choose(glyphs: Shapes, templates: Templates, sizes: np.ndarray, members: np.ndarray) -> Classes:
    faces, cut = trimmed(templates.renderings.take(np.arange(len(sizes)) * PHASES))
    pool = measure(faces)
    candidates = nearest(glyphs, pool, CANDIDATES, shortlist=8)
    places, fits = np.zeros((*candidates.shape, 2), np.int64), np.full((*candidates.shape, 2), np.inf)
    centres = pool.centres + cut
    in_parts(
        glyphs.size,
        lambda part: _fit(glyphs.take(part), templates, centres, candidates[part], places[part], fits[part]),
    )
    # A member helped to shape its own class, and fits it better than a stranger would.
    size = np.append(sizes, 2)[candidates]
    fits *= np.where(candidates == members[:, None], size / (size - 1), 1)[..., None] ** np.array([1, 2])
    ranking = np.arange(glyphs.size)[:, None], np.argsort(fits[..., 1] * (1 + 1 / size), kind="stable")
    peaks, totals = fits[ranking][..., 0], fits[ranking][..., 1]
    sample = peaks[size[ranking][:, 0] >= LARGE_CLASS, 0]
    noise = np.median(sample) if len(sample) else 0.0
    limits = np.minimum(NOISE_FACTOR * noise, MISFIT_FOR_SIZE * glyphs.sizes)
    return Classes(templates, sizes, candidates[ranking], places[ranking], peaks, totals, limits)


@kernel
def _fit(
    glyphs: Shapes,
    templates: Templates,
    centres: np.ndarray,
    candidates: np.ndarray,
    places: np.ndarray,
    fits: np.ndarray,
) -> None:
    for index in range(len(candidates)):
        fewest = glyphs.outlines[index]
        for rank in range(candidates.shape[1]):
            own = candidates[index, rank]
            if own < 0:
                break
            y = round(STEPS * (centres[own, 0] - glyphs.centres[index, 0]))
            x = round(STEPS * (centres[own, 1] - glyphs.centres[index, 1]))
            y, x, pixels = locate(glyphs.packed, index, templates.packed, own, y, x)
            if pixels <= fewest + glyphs.outlines[index] // 5:  # else it is out of the race
                fewest = min(fewest, pixels)
                places[index, rank, 0], places[index, rank, 1] = y, x
                peak, total = misfit(view(glyphs.bitmaps, index), view(templates.fields, own), y, x)
                fits[index, rank, 0], fits[index, rank, 1] = peak, total
