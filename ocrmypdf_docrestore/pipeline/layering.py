"""Propose layers for a grey or colour page, and spend more bytes wherever they fail the gate or misread."""

from collections.abc import Callable
from functools import partial

from ocrmypdf_docrestore.guard import Fault
from ocrmypdf_docrestore.imaging.boxes import padded
from ocrmypdf_docrestore.layers import (
    FOR_MARKS,
    FOR_PRINT,
    Care,
    Layering,
    Plan,
    Scan,
    Separation,
    black_and_white,
    ink_alone,
    render,
)
from ocrmypdf_docrestore.pipeline.original import Original
from ocrmypdf_docrestore.pipeline.proofreading import Proofreader
from ocrmypdf_docrestore.pipeline.witness import Witness
from ocrmypdf_docrestore.refusal import RefusalError
from ocrmypdf_docrestore.workers import together

MENDING_ROUNDS = 10
"""Four lead from bare paper to the source's exact pixels, and most pages need two or three."""
CLOSE_ROUNDS = 3
"""After these, ever more around a fault gets its own pixels, since the gate also judges by surroundings."""
WORTHWHILE = 0.8
"""Colour layers of more than this share of the image's bytes only recode it, which is not worth a loss."""
MIN_SIDE = 32
"""Pixels. A smaller image holds no line of text."""

Propose = Callable[[Separation, Plan], Layering]


def within(image_bytes: int, propose: Propose) -> Propose:
    """Return `propose`, made to give up once the patches save too little, since mending only adds bytes."""

    def proposed(separation: Separation, plan: Plan) -> Layering:
        layering = propose(separation, plan)
        if layering.patches and layering.colour_bytes >= WORTHWHILE * image_bytes:
            raise RefusalError("its layers would be hardly any smaller")
        return layering

    return proposed


def layer(original: Original, witness: Witness, propose: Propose = Separation.build) -> Layering:
    """Return the cheapest layers that pass the gate and read as the page does, or raise RefusalError."""
    if min(original.pixels.shape[:2]) < MIN_SIDE:
        raise RefusalError("the image is too small to layer")
    scan = Scan.of(original.pixels, original.dpi)
    if not original.colour:
        return _in_one_bit(original, scan, witness)
    proofreader = Proofreader.of(scan, witness)
    # The search for barcodes takes about as long as the separation.
    [separation, _] = together(
        partial(Separation.of, scan, proofreader.vouched_words()), lambda: original.codes
    )
    assert isinstance(separation, Separation)
    plan = separation.cheapest_plan().given(
        (code.box for code in original.codes if code.is_delicate), Care.FINE
    )
    layering = propose(separation, plan)
    if faults := original.faults_of(render(layering)):
        plan = _mended_plan(plan, faults, 0)
        if not proofreader.is_witness:  # No reading would tell whether a better stencil is good enough.
            letters = (padded(fault.box, 4 * plan.side) for fault in faults if fault.kind == "changed")
            plan = plan.given(letters, Care.PIXELS)
        layering = propose(separation, plan)
    plain, plan = _ink_alone(original, separation, plan, layering, proofreader, propose)
    checked = plain or (None if faults else layering)
    layering = plain or layering
    # A word that reads differently gets a better stencil, and if that does not help, its own pixels.
    words = proofreader.sure_words() if layering.stencils else []
    while words := proofreader.misread(
        layering, [word for word in words if plan.traces(proofreader.box_of(word))]
    ):
        plan = plan.raised(map(proofreader.box_of, words), FOR_PRINT)
        layering = propose(separation, plan)
    return layering if layering is checked else _mended(original, separation, plan, layering, propose)


def _ink_alone(
    original: Original,
    separation: Separation,
    plan: Plan,
    layering: Layering,
    proofreader: Proofreader,
    propose: Propose,
) -> tuple[Layering | None, Plan]:
    """Return the page as black ink on white, if that passes the gate, and the plan for its stencil."""
    plain = ink_alone(separation, layering, proofreader.plain_words())
    if plain and (faults := original.faults_of(render(plain))):  # a closer stencil may do without the layers
        plan = plan.given((fault.box for fault in faults), Care.CLOSE)
        plain = ink_alone(separation, propose(separation, plan), proofreader.plain_words())
        plain = None if plain and original.faults_of(render(plain)) else plain
    return plain, plan


def _mended(
    original: Original, separation: Separation, plan: Plan, layering: Layering, propose: Propose
) -> Layering:
    """Return `layering`, which follows `plan`, or the first dearer one that passes."""
    for rounds in range(1, MENDING_ROUNDS):
        if not (faults := original.faults_of(render(layering))):
            return layering
        plan = _mended_plan(plan, faults, rounds)
        layering = propose(separation, plan)
    raise _refusal(faults)


def _mended_plan(plan: Plan, faults: list[Fault], rounds: int) -> Plan:
    mended, margin = plan, (rounds + 1 - CLOSE_ROUNDS) * plan.side
    # Where one stroke of a word has faded, its neighbours have too, some of them beyond the gate's notice.
    faded = [padded(fault.box, 2 * plan.side // 3) for fault in faults if fault.kind == "faded"]
    mended |= plan.given(faded, Care.CLOSE)
    # No stencil holds pale print, or one ink under another. The whole of such a character needs its pixels.
    for kind, cells in ("smeared", 1), ("merged", 2):
        letters = (padded(fault.box, cells * plan.side) for fault in faults if fault.kind == kind)
        mended |= plan.given(letters, Care.FINE)
    for is_faint, ladder in ((True, FOR_MARKS), (False, FOR_PRINT)):
        boxes = [fault.box for fault in faults if (fault.kind in ("lost", "tone", "code")) == is_faint]
        mended |= plan.raised(boxes, ladder)
        if margin > 0:
            mended |= plan.raised([padded(box, margin) for box in boxes], FOR_MARKS[1:])
    return mended


def _in_one_bit(original: Original, scan: Scan, witness: Witness) -> Layering:
    """Force the page to black and white, thresholding by itself each region whose print fails.

    That blackens faint marks and moves edges, as asked. Only a lost stroke or barcode keeps the image.
    """
    layering = black_and_white(scan)
    proofreader = Proofreader.of(scan, witness)
    boxes = [fault.box for fault in original.faults_of(render(layering)) if fault.kind != "added"]
    if boxes := boxes + list(
        map(proofreader.box_of, proofreader.misread(layering, proofreader.sure_words()))
    ):
        layering = black_and_white(scan, boxes)
        if lost := [
            fault for fault in original.faults_of(render(layering)) if fault.kind in ("lost", "code")
        ]:
            raise _refusal(lost)
    return layering


def _refusal(faults: list[Fault]) -> RefusalError:
    return RefusalError(f"in the layers, {faults[0].reason}")
