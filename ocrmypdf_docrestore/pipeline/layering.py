"""Propose layers for a grey or colour page, and spend more bytes wherever they fail the gate or misread."""

from collections.abc import Callable

from ocrmypdf_docrestore.guard import Fault
from ocrmypdf_docrestore.layers import Layering, Plan, Scan, Separation, black_and_white, ink_alone, render
from ocrmypdf_docrestore.pipeline.original import Original
from ocrmypdf_docrestore.pipeline.proofreading import (
    MAX_CHANGED_SHARE,
    MIN_CHARACTERS,
    Proofreader,
    ReadLayers,
)
from ocrmypdf_docrestore.pipeline.witness import Witness
from ocrmypdf_docrestore.refusal import RefusalError

MENDING_ROUNDS = 8
"""Three or four settle a page. One that still fails after this many is no page for layers."""
MIN_SIDE = 32
"""Pixels. A smaller image holds no line of text."""

Propose = Callable[[Separation, Plan], Layering]


def layer(original: Original, witness: Witness, propose: Propose = Separation.build) -> Layering:
    """Return the cheapest layers that pass the gate and read as the page does, or raise RefusalError."""
    if min(original.pixels.shape[:2]) < MIN_SIDE:
        raise RefusalError("the image is too small to layer")
    scan = Scan.of(original.pixels, original.dpi)
    if not original.colour:
        return _in_one_bit(original, scan, witness)
    separation = Separation.of(scan)
    if separation.untraceable:
        raise RefusalError("the print is too small or blurred to trace safely")
    layering, plan = _mended(original, separation, separation.cheapest_plan(), propose)
    if not (layering.stencils or layering.marks or layering.pictures):
        return layering

    proofreader = Proofreader.of(scan, layering, witness)
    plain = ink_alone(separation, plan, layering, proofreader.plain_words())
    cheapest = plain if plain and not original.faults_of(render(plain)) else layering
    read = proofreader.read(cheapest)
    if proofreader.before.characters >= MIN_CHARACTERS:  # a few lines of handwriting read anyhow
        _require_most_words(proofreader, read)
    misread, less_sure = proofreader.changed_words(read.reading), proofreader.is_less_sure(read.reading)
    if not (misread or less_sure):
        return cheapest
    plan = plan.keeping(misread)
    return _mended(original, separation, plan.untraced() if less_sure else plan, propose)[0]


def _mended(
    original: Original, separation: Separation, plan: Plan, propose: Propose
) -> tuple[Layering, Plan]:
    """Return the first layers that pass, with their plan, spending more on each fault in turn."""
    for _ in range(MENDING_ROUNDS):
        layering = propose(separation, plan)
        faults = original.faults_of(render(layering))
        if not faults:
            return layering, plan
        traced_badly = [fault.box for fault in faults if fault.kind in ("changed", "added")]
        lost, tinted = ([fault.box for fault in faults if fault.kind == kind] for kind in ("lost", "tone"))
        if (dearer := plan.mended(lost, tinted, traced_badly)) is None:
            break
        plan = dearer
    raise _refusal(faults)


def _in_one_bit(original: Original, scan: Scan, witness: Witness) -> Layering:
    """Force the page to black and white, thresholding by itself each region whose print fails.

    That blackens faint marks and moves edges, as the user has asked. Only a lost stroke keeps the image.
    """
    layering = black_and_white(scan)
    if faults := [fault for fault in original.faults_of(render(layering)) if fault.kind != "added"]:
        layering = black_and_white(scan, [fault.box for fault in faults])
        if lost := [fault for fault in original.faults_of(render(layering)) if fault.kind == "lost"]:
            raise _refusal(lost)
    proofreader = Proofreader.of(scan, layering, witness)
    read = proofreader.read(layering)
    _require_most_words(proofreader, read)
    return layering


def _require_most_words(proofreader: Proofreader, read: ReadLayers) -> None:
    if (share := proofreader.changed_share(read.reading)) > MAX_CHANGED_SHARE:
        raise RefusalError(f"{share:.0%} of the text reads differently in the layers")


def _refusal(faults: list[Fault]) -> RefusalError:
    return RefusalError(f"in the layers, {faults[0].reason}")
