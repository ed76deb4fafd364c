"""Store the invisible text that OCRmyPDF writes in fewer bytes.

It gives each word a position and a stretch to five digits, which cannot be compressed. Here each word
follows on from the last, and every number is the roundest that keeps both ends of the word in place.
The characters, their order and their fonts stay as they are.
"""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, zip_longest
from operator import attrgetter
from typing import Any

import deflate
import pikepdf
from pikepdf import Array, Name, Stream

SIZE = 10
_POINTS = SIZE / 100_000
"""For a thousandth of the size, at a stretch of one per cent."""
TOLERANCE = 0.19
"""Points, for either end of a word. Rounding a line's origin and slope adds at most 0.06."""
_JUMP_STEPS = (100, 50, 20, 10, 1)
"""Thousandths of the font size."""
_STRETCH_STEPS = (10, 5, 2, 1, 0.5, 0.1, 0.01)
"""Per cent."""


class _UnfamiliarError(Exception):
    """The stream does something that the host's renderer is not known to."""


@dataclass(frozen=True)
class _State:
    """What the content stream has set when it shows a word."""

    matrix: tuple[float, ...] = ()
    left: float = 0.0
    baseline: float = 0.0
    font: str = ""
    size: float = 0.0
    stretch: float = 100.0
    invisible: bool = False
    codes: bytes = b""


def compact(form: Stream) -> None:
    """Rewrite the form if it is a plain text layer and that makes it smaller."""
    try:
        widths = {
            name: _widths(font) for name, font in form.Resources.get("/Font", pikepdf.Dictionary()).items()
        }
        data = bytes(deflate.zlib_compress(b"".join(_written(_words(form), widths)), 12))
    except (_UnfamiliarError, ZeroDivisionError):
        return
    if len(data) < len(zlib.compress(form.read_bytes())):
        form.write(data, filter=Name.FlateDecode)


def _widths(font: pikepdf.Object) -> dict[int, float]:
    """In thousandths of the size, by code; -1 gives the default."""
    if font.get("/Encoding") != Name("/Identity-H"):
        raise _UnfamiliarError
    face = font.DescendantFonts[0]
    widths, items = {-1: float(face.get("/DW", 1000))}, iter(face.get("/W", Array()))
    for first in items:
        following = next(items)
        run = following if isinstance(following, Array) else [next(items)] * (int(following) - int(first) + 1)
        widths.update(enumerate(map(float, run), int(first)))
    return widths


def _words(form: Stream) -> Iterator[_State]:
    """Expects invisible words, each placed by its own Td, under at most one cm."""
    state, saved, placed = _State(), [], False
    for instruction in pikepdf.parse_content_stream(form):
        operands: list[Any] = list(instruction.operands)
        match str(instruction.operator), *operands:
            case ("J" | "w", _) | ("ET",):
                pass
            case ("q",):
                saved.append(state)
            case ("Q",) if saved:
                state = saved.pop()
            case "cm", *matrix if not state.matrix:
                state = replace(state, matrix=tuple(map(float, matrix)))
            case ("BT",):
                state = replace(state, left=0.0, baseline=0.0)
            case "Tr", mode:
                state = replace(state, invisible=mode == 3)
            case "Td", across, up:
                state = replace(state, left=state.left + float(across), baseline=state.baseline + float(up))
                placed = True
            case "Tf", name, size:
                state = replace(state, font=str(name), size=float(size))
            case "Tz", stretch:
                state = replace(state, stretch=float(stretch))
            case "Tj", _ if placed and state.invisible and min(state.size, state.stretch) > 0:
                yield replace(state, codes=bytes(operands[0]))
                placed = False
            case _:
                raise _UnfamiliarError


def _written(words: Iterator[_State], widths: dict[str, dict[int, float]]) -> Iterator[bytes]:
    """All text is set at one size, and each line's matrix gives its height. So a word that comes again
    has the same stretch, whatever line it is in."""
    yield b"BT 3 Tr\n"
    font = ""
    for (outer, baseline, size), group in groupby(words, attrgetter("matrix", "baseline", "size")):
        line, (a, b, c, d, x, y) = list(group), outer or (1, 0, 0, 1, 0, 0)
        if abs(a * d - b * c - 1) > 0.01:
            raise _UnfamiliarError
        unit, height = max(abs(a), abs(b)), size / SIZE
        origin = x + a * line[0].left + c * baseline, y + b * line[0].left + d * baseline
        matrix = _numbers(4, a / unit, b / unit), _numbers(2, c * height, d * height), _numbers(1, *origin)
        yield b"%s %s %s Tm" % matrix
        pen = unit * line[0].left
        for word, following in zip_longest(line, line[1:]):
            if font != word.font:
                font = word.font
                yield b"%s %d Tf" % (font.encode(), SIZE)
            table = widths[font]
            codes = (int.from_bytes(word.codes[at : at + 2]) for at in range(0, len(word.codes), 2))
            natural = sum(table.get(code, table[-1]) for code in codes)
            right = unit * (word.left + natural * word.size * word.stretch / 100_000)
            stretch = _roundest((right - pen) / (natural * _POINTS), natural * _POINTS, _STRETCH_STEPS)
            pen += natural * _POINTS * stretch
            gap = unit * following.left - pen if following else 0
            jump = _roundest(-gap / (stretch * _POINTS), stretch * _POINTS, _JUMP_STEPS)
            pen -= jump * stretch * _POINTS
            escaped = word.codes.replace(b"\\", b"\\\\").replace(b"(", b"\\(").replace(b")", b"\\)")
            yield b" %s Tz[(%s)%s]TJ" % (
                _numbers(2, stretch),
                escaped.replace(b"\r", b"\\r"),
                b"%d" % jump if jump else b"",
            )
        yield b" "
    yield b"ET"


def _roundest(value: float, points_for_one: float, steps: tuple[float, ...]) -> float:
    """The multiple of the largest step that is within the tolerance of `value`."""
    for step in steps:
        if abs(round(value / step) * step - value) * points_for_one <= TOLERANCE:
            return round(value / step) * step
    raise _UnfamiliarError


def _numbers(decimals: int, *values: float) -> bytes:
    return b" ".join((b"%.*f" % (decimals, value + 0.0)).rstrip(b"0").rstrip(b".") for value in values)
