"""Layer a grey or colour page, check the result against it, and spend more bytes or give up."""

from dataclasses import dataclass

import numpy as np

from ocrmypdf_docrestore.guard import ReadingError
from ocrmypdf_docrestore.layers import (
    Judge,
    Layering,
    Plan,
    Scan,
    Separation,
    black_and_white,
    ink_alone,
    render,
)
from ocrmypdf_docrestore.pipeline.proofreading import (
    MAX_CHANGED_SHARE,
    MIN_CHARACTERS,
    Proofreader,
    ReadLayers,
)
from ocrmypdf_docrestore.pipeline.witness import Witness

MAX_ROUNDS = 8
"""Of mending. Three or four settle a page; one that still fails after this many is no page for layers."""
MIN_SIDE = 32
"""Pixels. A smaller image holds no line of text."""


class _KeepError(Exception):
    """The reason why the image stays as it is."""


@dataclass(frozen=True)
class Layered:
    layering: Layering
    read: ReadLayers | None = None
    """The layers before any word was mended. A blank page is not read."""


def layer(pixels: np.ndarray, dpi: float, *, bilevel: bool, witness: Witness) -> Layered | str:
    """The checked layers of a uint8 grey or RGB page, or the reason why it is to be kept as it is."""
    if min(pixels.shape[:2]) < MIN_SIDE:
        return "the image is too small to layer"
    scan = Scan.of(pixels, dpi)
    try:
        return _forced_to_one_bit(scan, witness) if bilevel else _layered(scan, witness)
    except ReadingError as error:
        return f"the OCR guard could not check the layers: {error}"
    except _KeepError as reason:
        return str(reason)


def _layered(scan: Scan, witness: Witness) -> Layered:
    separation, judge = Separation.of(scan), Judge(scan.grid, scan.grid_dpi)
    if separation.untraceable:
        raise _KeepError("the print is too small or blurred to trace safely")
    layering, plan = _mend(separation, separation.cheapest_plan(), judge)
    if not (layering.stencils or layering.marks or layering.pictures):
        return Layered(layering)
    proofreader = Proofreader.of(scan, layering, witness)
    plain = ink_alone(separation, plan, layering, proofreader.plain_words())
    read = proofreader.read(plain or layering)
    if proofreader.before.characters >= MIN_CHARACTERS:  # a few lines of handwriting read anyhow
        _require_most_words(proofreader, read)
    boxes = proofreader.changed_words(read.reading)
    if proofreader.is_less_sure(read.reading):
        layering, plan = _mend(separation, plan.keeping(boxes, scan.factor).untraced(), judge)
    elif boxes:
        layering, plan = _mend(separation, plan.keeping(boxes, scan.factor), judge)
    elif plain:
        return Layered(plain, read)
    return Layered(separation.finish(layering, plan), read)


def _forced_to_one_bit(scan: Scan, witness: Witness) -> Layered:
    layering = black_and_white(scan)
    proofreader = Proofreader.of(scan, layering, witness)
    read = proofreader.read(layering)
    _require_most_words(proofreader, read)  # there is no layer to mend single words in
    return Layered(layering, read)


def _require_most_words(proofreader: Proofreader, read: ReadLayers) -> None:
    if (share := proofreader.changed_share(read.reading)) > MAX_CHANGED_SHARE:
        raise _KeepError(f"{share:.0%} of the text reads differently in the layers")


def _mend(separation: Separation, plan: Plan, judge: Judge) -> tuple[Layering, Plan]:
    """Spend more on the parts whose rendering differs from the source, until none does."""
    for _ in range(MAX_ROUNDS):
        layering = separation.build(plan)
        wrong = judge.faults(render(layering, separation.scan.factor))
        if not wrong:
            return layering, plan
        dearer = plan.mended(wrong)
        if dearer is None:
            break
        plan = dearer
    raise _KeepError("a mark would fade or change colour in the layers")
