"""MBIR-DL: learn a dictionary from a group of pages, then restore each page by it.

The dictionary only proposes. Each change is made on the page, within the bound, and is taken back unless
the judge is sure that the glyph is still the same character.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ocrmypdf_docrestore.glyphs.census import Census
from ocrmypdf_docrestore.glyphs.classes import class_labels, classify
from ocrmypdf_docrestore.glyphs.page import PackedInk, Page
from ocrmypdf_docrestore.glyphs.shapes import Pairs, differing, trimmed
from ocrmypdf_docrestore.guard.labels import UNREAD, is_plain
from ocrmypdf_docrestore.jbig2.bitmaps import Bitmaps
from ocrmypdf_docrestore.restore import judge, limits, moves
from ocrmypdf_docrestore.restore.canvas import Canvas, move, put_back
from ocrmypdf_docrestore.restore.descent import descend
from ocrmypdf_docrestore.restore.judge import Changes, Evidence
from ocrmypdf_docrestore.restore.straightening import straighten
from ocrmypdf_docrestore.symbols import dictionary, entropy
from ocrmypdf_docrestore.symbols.entropy import Prior


@dataclass(frozen=True)
class Attempt:
    """One way to change some glyphs of a page. It is tried on those that earlier attempts left as scanned."""

    pairs: Pairs
    prior: Prior | None
    """With a prior, the glyphs lose scattered pixels by descent. Without, they move onto their entries."""
    classes: np.ndarray
    """For each pair, the class by which the judge sees the change."""
    thresholds: np.ndarray
    """For each pair, the log-odds that the judge must give."""


@dataclass(frozen=True)
class Plan:
    """What the dictionary proposes for the glyphs of one page."""

    entries: Bitmaps
    attempts: tuple[Attempt, ...]
    evidence: Evidence
    noise: float


def make_plans(pages: Sequence[Page], labels: Sequence[np.ndarray] | None = None) -> list[Plan]:
    """Learn one dictionary from all the pages, and return a plan for each.

    `labels` has, for each glyph of each page, what `guard.labels.spell` makes of the first reading.
    """
    labels = labels or [np.full(page.glyphs.size, UNREAD) for page in pages]
    census = Census.of([page.glyphs for page in pages])
    glyphs, copies, read_as = census.glyphs, census.copies, census.largest(labels)
    classes = classify(glyphs, read_as)
    names = class_labels(classes.members, read_as, len(classes.sizes))
    freedom = limits.freedom(pages, census, classes)
    # Tesseract's errors follow the scan's among digits, capitals and accents, but it knows a small letter.
    known = (read_as >= ord("a")) & (read_as <= ord("z")) & (read_as == np.append(names, 0)[classes.members])
    freed = known & (freedom > limits.FROZEN) & (freedom < limits.FREE)
    allowed = np.where(freed, limits.FREE, freedom)
    admitted, contested = moves.admitted(classes, names, read_as, allowed)
    pool, owners = dictionary.candidates(glyphs, copies, classes)
    offered = moves.offered(glyphs, admitted, allowed, pool, owners, min(page.radius for page in pages))
    learned = dictionary.choose(glyphs, copies, pool, offered)
    nearest = moves.nearest(pool, offered, learned)

    evidence, homes = judge.gather(glyphs, classes, classes.members < 0)
    names = np.pad(names, (0, len(evidence.sizes) - len(names)))
    noise = judge.noise_levels(glyphs, evidence, homes)
    generic = entropy.learn_generic(glyphs.bitmaps)
    owners, has_entry = np.append(owners[learned.sources], -1), learned.pairs.entries >= 0
    noisy = (freedom == limits.FREE) & ~contested & ~learned.exact
    proposals = [
        (learned.moved, learned.pairs, None, owners[learned.pairs.entries]),
        (nearest.entries >= 0, nearest, None, owners[nearest.entries]),
        (noisy & has_entry, learned.pairs, learned.prior, homes),
        (noisy & ~has_entry, learned.pairs, generic, homes),
    ]
    plans = []
    for kinds, own_labels in zip(census.kinds, labels, strict=True):
        levels = noise[kinds][~np.isnan(noise[kinds])]
        attempts, level = [], float(np.median(levels)) if len(levels) else 0.0
        for wanted, pairs, prior, seen_as in proposals:
            chosen = np.flatnonzero(wanted[kinds])
            own_classes = seen_as[kinds[chosen]]
            thresholds = _thresholds(own_labels[chosen], names[own_classes], freed[kinds[chosen]], level)
            attempts.append(
                Attempt(pairs.take(kinds[chosen])._replace(glyphs=chosen), prior, own_classes, thresholds)
            )
        plans.append(Plan(learned.entries, tuple(attempts), evidence, level))
    return plans


def _thresholds(labels: np.ndarray, names: np.ndarray, freed: np.ndarray, noise: float) -> np.ndarray:
    """A confident reading is a second witness, and a label that contradicts the class is a veto."""
    named = (labels > 0) & (names > 0)
    unwitnessed = (labels == UNREAD) | ~is_plain(labels) | (freed & ~named) | (noise > judge.CLEAN)
    return np.select(
        [named & (labels != names), unwitnessed, freed, named],
        [np.inf, judge.SURE_ALONE, judge.SURE_PAST_LIMITS, judge.SURE_WITH_LABEL],
        judge.SURE_IN_WORD,
    )


def restore(page: Page, plan: Plan) -> Page:
    """Return the page as its plan has it, as far as the judge and the bound on change allow."""
    radius = page.radius
    canvas = Canvas.of(page.scan.unpack(), radius)
    scanned = page.glyphs.reframed(np.full(page.corners.shape, radius), page.glyphs.shapes + 2 * radius)
    glyphs, corners = scanned.copy(), page.corners - radius
    changes, done = Changes(canvas.original, scanned, glyphs, corners, radius), np.zeros(glyphs.size, bool)
    for attempt in plan.attempts:
        tried = np.flatnonzero(~done[attempt.pairs.glyphs] & np.isfinite(attempt.thresholds))
        pairs = attempt.pairs.take(tried).shifted(radius)
        if attempt.prior:
            descend(canvas, glyphs, corners, plan.entries, pairs, attempt.prior, True)
        else:
            for _ in range(2):  # a neighbour's move may have made room
                move(canvas, glyphs, corners, plan.entries, pairs)
        done[pairs.glyphs] = True
        tried = tried[differing(scanned.take(pairs.glyphs), glyphs.take(pairs.glyphs))]
        chosen = attempt.pairs.glyphs[tried]
        odds = judge.odds(changes, chosen, plan.evidence, attempt.classes[tried], plan.noise)
        done[chosen] = odds > attempt.thresholds[tried]
        put_back(canvas, glyphs, corners, scanned, chosen[~done[chosen]])
    rest = page.rest.unpack()
    straighten(canvas, rest, page.parts.texture, page.parts.cell)
    glyphs, cut = trimmed(glyphs)
    return replace(page, glyphs=glyphs, corners=corners + cut, rest=PackedInk.of(rest)).within_bound()
