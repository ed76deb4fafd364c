"""MBIR-DL: learn a dictionary from a group of pages, then restore each page by it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ocrmypdf_docrestore.glyphs.census import Census
from ocrmypdf_docrestore.glyphs.classes import classify
from ocrmypdf_docrestore.glyphs.page import PackedInk, Page
from ocrmypdf_docrestore.glyphs.shapes import Pairs, trimmed
from ocrmypdf_docrestore.jbig2.bitmaps import Bitmaps
from ocrmypdf_docrestore.restore import caution, evidence
from ocrmypdf_docrestore.restore.canvas import Canvas, move
from ocrmypdf_docrestore.restore.descent import descend
from ocrmypdf_docrestore.restore.moves import moves as offered
from ocrmypdf_docrestore.restore.straightening import straighten
from ocrmypdf_docrestore.symbols import dictionary, entropy
from ocrmypdf_docrestore.symbols.entropy import Prior


@dataclass(frozen=True)
class Plan:
    """What the dictionary says about the glyphs of one page."""

    entries: Bitmaps
    moves: Pairs
    descents: tuple[tuple[Pairs, Prior], ...]
    """Glyphs that only lose scattered noise, by the cost of coding them with an entry or without one."""


def make_plans(pages: Sequence[Page]) -> list[Plan]:
    census = Census.of([page.glyphs for page in pages])
    glyphs, copies = census.glyphs, census.copies
    classes = classify(glyphs)
    marked = census.mean([page.parts.marked for page in pages]) > 0
    surroundings = census.mean([page.parts.surroundings for page in pages])
    freedom = caution.freedom(glyphs, surroundings, marked)
    freedom = evidence.shared_caution(freedom, marked, copies, classes)
    mixed = evidence.in_mixed_class(glyphs, surroundings, classes)
    freedom[mixed] = np.minimum(freedom[mixed], caution.SMALL)
    admitted, contested = evidence.admitted(classes, freedom)
    pool, owners = dictionary.candidates(glyphs, copies, classes)
    radius = min(page.radius for page in pages)
    moves = offered(glyphs, admitted, freedom, pool, owners, radius)
    learned = dictionary.choose(glyphs, copies, pool, moves)

    generic = entropy.learn_generic(glyphs.bitmaps)
    noisy = (freedom == caution.FREE) & ~contested & ~learned.moved & ~learned.exact
    plans = []
    for kinds in census.kinds:
        pairs = learned.pairs.take(kinds)._replace(glyphs=np.arange(len(kinds)))
        with_entry, alone = (
            pairs.take(noisy[kinds] & which) for which in (pairs.entries >= 0, pairs.entries < 0)
        )
        descents = (with_entry, learned.prior), (alone, generic)
        plans.append(Plan(learned.entries, pairs.take(learned.moved[kinds]), descents))
    return plans


def restore(page: Page, plan: Plan) -> Page:
    """The page as its plan has it, as far as the bound on change allows."""
    radius = page.radius
    canvas = Canvas.of(page.scan.unpack(), radius)
    glyphs = page.glyphs.reframed(np.full(page.corners.shape, radius), page.glyphs.shapes + 2 * radius)
    corners = page.corners - radius
    for _ in range(2):  # a neighbour's move may have made room
        move(canvas, glyphs, corners, plan.entries, plan.moves.shifted(radius))
    for pairs, prior in plan.descents:
        descend(canvas, glyphs, corners, plan.entries, pairs.shifted(radius), prior, True)
    rest = page.rest.unpack()
    straighten(canvas, rest, page.parts.texture, page.parts.cell)
    glyphs, cut = trimmed(glyphs)
    return replace(page, glyphs=glyphs, corners=corners + cut, rest=PackedInk.of(rest)).within_bound()
