"""Code text regions, which place symbols on a page as they are or refined (T.88 6.4 and 7.4.3)."""

import struct
from dataclasses import dataclass

import numpy as np

from ocrmypdf_docrestore.jbig2 import integers, mq, refinement, script
from ocrmypdf_docrestore.jbig2.bitmaps import Bitmaps

MOST_INSTANCES = 10_000
"""Every viewer decodes a region with this many instances."""


@dataclass(frozen=True)
class Instances:
    symbols: np.ndarray
    corners: np.ndarray
    """(n, 2): the top and left of each instance on the page."""
    refined: Bitmaps
    """Each instance's own bitmap; an empty one where the symbol is used as it is."""
    symbol_corners: np.ndarray
    """(n, 2): the top and left of the symbol within a refined instance."""

    def shapes(self, symbols: Bitmaps) -> np.ndarray:
        return np.where(self.refined.shapes > 0, self.refined.shapes, symbols.shapes[self.symbols])

    def take(self, chosen: np.ndarray) -> "Instances":
        return Instances(
            self.symbols[chosen], self.corners[chosen], self.refined.take(chosen), self.symbol_corners[chosen]
        )


def text_regions(instances: Instances, symbols: Bitmaps) -> list[bytes]:
    """Return what follows the region information in each segment that these instances need."""
    downward = np.argsort(instances.corners[:, 0], kind="stable")
    parts = np.array_split(downward, -(-len(downward) // MOST_INSTANCES)) if len(downward) else []
    return [_text_region(instances.take(part), symbols) for part in parts]


def _text_region(instances: Instances, symbols: Bitmaps) -> bytes:
    """Try each strip height on the positions alone, then each template, and keep the shortest."""
    bits = integers.id_bits(symbols.size)

    def encode(steps: np.ndarray, template: int) -> bytes:
        return mq.encode(script.decisions(steps, instances.refined, symbols, bits, template))

    trials = [_placement(instances, symbols, log_strip) for log_strip in range(4)]
    sizes = [len(encode(script.steps(len(order), *columns), 0)) for order, columns in trials]
    log_strip = int(np.argmin(sizes))
    order, (*position, close) = trials[log_strip]
    refines = bool(instances.refined.shapes.any())
    start = script.steps(1, (integers.STRIP_STEP, True, 0))
    body = script.steps(len(order), *position, *_identity(instances, symbols, order, refines), close)
    return min(
        (
            struct.pack(">H", refines << 1 | log_strip << 2 | template << 15)
            + refinement.NOMINAL_AT_PIXELS[template] * refines
            + struct.pack(">I", len(order))
            + encode(np.concatenate([start, body]), template)
            for template in range(1 + refines)
        ),
        key=len,
    )


def _placement(
    instances: Instances, symbols: Bitmaps, log_strip: int
) -> tuple[np.ndarray, list[script.Column]]:
    """Return the coding order, by strips of bottom-left corners, and the steps that say where each lies."""
    shapes = instances.shapes(symbols)
    bottoms = instances.corners[:, 0] + shapes[:, 0] - 1
    order = np.lexsort((instances.corners[:, 1], bottoms >> log_strip))
    bottoms, lefts, widths = bottoms[order], instances.corners[order, 1], shapes[order, 1]
    strip_steps = np.diff(bottoms >> log_strip, prepend=0)
    opens = strip_steps != 0
    opens[0] = True
    first_lefts = np.zeros_like(lefts)
    first_lefts[opens] = np.diff(lefts[opens], prepend=0)
    return order, [
        (integers.STRIP_STEP, opens, strip_steps),
        (integers.FIRST_LEFT, opens, first_lefts),
        (integers.GAP, ~opens, lefts - np.roll(lefts + widths - 1, 1)),
        (integers.ROW_IN_STRIP, log_strip > 0, bottoms % (1 << log_strip)),
        (integers.GAP, np.roll(opens, -1), integers.END),
    ]


def _identity(
    instances: Instances, symbols: Bitmaps, order: np.ndarray, refines: bool
) -> list[script.Column]:
    """Return the steps that say what each instance looks like."""
    ids, own, corners = (
        instances.symbols[order],
        instances.refined.shapes[order],
        instances.symbol_corners[order],
    )
    refined = own[:, 0] > 0
    growth = own - symbols.shapes[ids]
    shifts = corners - growth // 2
    return [
        (integers.SYMBOL_ID, True, ids),
        (integers.IS_REFINED, refines, refined),
        (integers.WIDER, refined, growth[:, 1]),
        (integers.TALLER, refined, growth[:, 0]),
        (integers.SHIFT_X, refined, shifts[:, 1]),
        (integers.SHIFT_Y, refined, shifts[:, 0]),
        (script.REFINED_BITMAP, refined, order, ids, corners[:, 0], corners[:, 1]),
    ]
