"""Where a run of text operators puts its invisible words."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import pikepdf
from pikepdf import Array, Matrix, Name

_SPACE = 32
"""Its code in both programs' fonts."""


class UnfamiliarError(Exception):
    """The operators do something that neither OCRmyPDF nor Ghostscript is known to do to recognised text."""


@dataclass(frozen=True)
class Word:
    font: str
    codes: bytes
    natural: float
    """Its width in thousandths of the size, if it were not stretched."""
    blank: float
    """The part of that which is a space at its end."""
    matrix: tuple[float, ...]
    """From its em square to the page: the vectors along and up, and its origin."""

    @property
    def width(self) -> float:
        return self.natural / 1000 * math.hypot(*self.matrix[:2])


@dataclass(frozen=True)
class _State:
    matrix: Matrix
    font: str = ""
    size: float = 0.0
    stretch: float = 1.0
    leading: float = 0.0
    invisible: bool = False


def invisible_words(instructions: Iterable[Any], fonts: pikepdf.Object) -> Iterator[Word]:
    """Yield each word. The operators must set their own font and mode, and paint nothing else."""
    widths = cache(lambda name: _widths(fonts.get(name)))
    state, saved, line, pen = _State(Matrix()), [], Matrix(), 0.0
    for operator, *operands in _simplified(instructions):
        match operator, *operands:
            case ("J" | "w" | "rg", *_) | ("ET",):
                pass
            case ("q",):
                saved.append(state)
            case ("Q",) if saved:
                state = saved.pop()
            case "cm", *matrix:
                state = replace(state, matrix=Matrix(*map(float, matrix)) @ state.matrix)
            case "Tr", mode:
                state = replace(state, invisible=mode == 3)
            case "Tf", name, size:
                state = replace(state, font=str(name), size=float(size))
            case "Tz", stretch:
                state = replace(state, stretch=float(stretch) / 100)
            case "TL", leading:
                state = replace(state, leading=float(leading))
            case "Tm", *matrix:
                line, pen = Matrix(*map(float, matrix)), 0.0
            case "Td", across, up:
                line, pen = Matrix(1, 0, 0, 1, float(across), float(up)) @ line, 0.0
            case ("T*",):
                line, pen = Matrix(1, 0, 0, 1, 0, -state.leading) @ line, 0.0
            case "jump", back:
                pen -= float(back) / 1000 * state.size * state.stretch
            case "Tj", string if state.invisible and min(state.size, state.stretch) > 0:
                table, codes, em = widths(state.font), bytes(string), state.size * state.stretch
                numbers = (int.from_bytes(codes[at : at + 2]) for at in range(0, len(codes), 2))
                natural = sum(table.get(number, table[-1]) for number in numbers)
                blank = table.get(_SPACE, table[-1]) * codes.endswith(_SPACE.to_bytes(2))
                place = Matrix(em, 0, 0, state.size, pen, 0) @ line @ state.matrix
                yield Word(state.font, codes, natural, blank, place.shorthand)
                pen += natural / 1000 * em
            case _:
                raise UnfamiliarError


def _simplified(instructions: Iterable[Any]) -> Iterator[tuple[Any, ...]]:
    """Yield each operator with its operands, and those that abbreviate others spelt out."""
    for instruction in instructions:
        match str(instruction.operator), *instruction.operands:
            case ("BT",):
                yield "Tm", 1, 0, 0, 1, 0, 0
            case "'", string:
                yield from [("T*",), ("Tj", string)]
            case "TJ", items:
                yield from (("Tj" if isinstance(item, pikepdf.String) else "jump", item) for item in items)
            case other:
                yield other


def _widths(font: pikepdf.Object | None) -> dict[int, float]:
    """Return the font's widths by code, in thousandths of the size. The code -1 gives the default."""
    if font is None or font.get("/Encoding") != Name("/Identity-H"):
        raise UnfamiliarError
    face = font.DescendantFonts[0]
    widths, items = {-1: float(face.get("/DW", 1000))}, iter(face.get("/W", Array()))
    for first in items:
        following = next(items)
        run = following if isinstance(following, Array) else [next(items)] * (int(following) - int(first) + 1)
        widths.update(enumerate(map(float, run), int(first)))
    return widths
