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
from ocrmypdf_docrestore.guard.labels import Spelling
from ocrmypdf_docrestore.jbig2.bitmaps import Bitmaps
from ocrmypdf_docrestore.restore import judge, moves, thresholds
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


def make_plans(pages: Sequence[Page], spellings: Sequence[Spelling] | None = None) -> list[Plan]:
    """Learn one dictionary from all the pages, and return a plan for each.

    `spellings` has the first reading of each page. Without it, the judge is the only witness.
    """
    spellings = spellings or [Spelling.blank(page.glyphs.size) for page in pages]
    census = Census.of([page.glyphs for page in pages])
    glyphs, copies = census.glyphs, census.copies
    read_as = census.largest([spelling.labels for spelling in spellings])
    classes = classify(glyphs, read_as)
    names = class_labels(classes.members, read_as, len(classes.sizes))
    admitted, contested = moves.admitted(classes, names, read_as)
    pool, owners = dictionary.candidates(glyphs, copies, classes)
    offered = moves.offered(glyphs, admitted, pool, owners, min(page.radius for page in pages))
    learned = dictionary.choose(glyphs, copies, pool, offered)
    nearest = moves.nearest(pool, offered, learned)

    evidence, homes = judge.gather(glyphs, classes, classes.members < 0)
    names = np.pad(names, (0, len(evidence.sizes) + 1 - len(names)))
    noise = judge.noise_levels(glyphs, evidence, homes)
    generic = entropy.learn_generic(glyphs.bitmaps)
    owners, entries = np.append(owners[learned.sources], -1), learned.pairs.entries
    # An entry that one glyph uses is that glyph, noise and all.
    shared = (entries >= 0) & (np.bincount(entries + 1, copies)[entries + 1] > 1)
    proposals = [
        (learned.moved & shared, learned.pairs, None, owners[entries]),
        (nearest.entries >= 0, nearest, None, owners[nearest.entries]),
        (~contested & shared & ~learned.exact, learned.pairs, learned.prior, homes),
        (~shared, learned.pairs, generic, homes),
    ]
    plans = []
    for page, kinds, spelling in zip(pages, census.kinds, spellings, strict=True):
        levels = noise[kinds][~np.isnan(noise[kinds])]
        attempts, level = [], float(np.median(levels)) if len(levels) else 0.0
        for wanted, pairs, prior, seen_as in proposals:
            chosen, own = np.flatnonzero(wanted[kinds]), seen_as[kinds]
            needed = thresholds.needed(spelling, names[own], page.glyphs.shapes, page.radius)
            own_pairs = pairs.take(kinds[chosen])._replace(glyphs=chosen)
            attempts.append(Attempt(own_pairs, prior, own[chosen], needed[chosen]))
        plans.append(Plan(learned.entries, tuple(attempts), evidence, level))
    return plans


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
            targets = plan.entries.take(pairs.entries).reframed(pairs.corners, glyphs.shapes[pairs.glyphs])
            for _ in range(2):  # a neighbour's move may have made room
                move(canvas, glyphs.take(pairs.glyphs), corners[pairs.glyphs], targets)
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
