"""Store the invisible text that OCRmyPDF writes in fewer bytes.

It gives each word a position and a stretch to five digits, which cannot be compressed. Here each word
follows on from the last, and every number is the roundest that keeps both ends of the word in place.
The characters, their order and their measures stay as they are.
"""

import math
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import deflate
import pikepdf
from pikepdf import Dictionary, Matrix, Name, Stream

from ocrmypdf_docrestore.pdf import pdfium
from ocrmypdf_docrestore.pdf.fonts import drop_outlines
from ocrmypdf_docrestore.pdf.words import UnfamiliarError, Word, invisible_words

SIZE = 10
_POINTS = SIZE / 100_000
"""For a thousandth of the size, at a stretch of one per cent."""
TOLERANCE = 0.19
"""Points, for either end of a word. Rounding a line's origin and slope adds at most 0.04."""
NARROW_GAP, FINE_TOLERANCE = 0.2, 0.01
"""Of the text's height, and points. Extractors go by the gap to tell whether two words are one, and draw
that line at a tenth to a sixth of the height. A gap that could be rounded across it is kept as it is."""
SAME_LINE = 0.005
"""Points by which the corners of a word may lie off those of the line that it joins."""
_JUMP_STEPS = (100, 50, 20, 10, 1, 0.1)
"""Thousandths of the font size."""
_STRETCH_STEPS = (10, 5, 2, 1, 0.5, 0.1, 0.01, 0.001)
"""Per cent."""
X_HEIGHT = 0.5
"""Of the size."""

Choice = Callable[[Word, Matrix], bool]
"""Says whether a word stays, given the matrix from its stream to the page."""


def compact_checked(source: Path, numbers: Sequence[int]) -> Path:
    """Return a copy of `source` with these pages compacted, except any whose words would then differ."""
    target, before = source.with_suffix(".compact.pdf"), pdfium.texts(source, numbers)
    expected = {number: text.split() for number, text in zip(numbers, before, strict=True)}
    while expected:
        with pikepdf.open(source) as pdf:
            for number in expected:
                compact(pdf.pages[number])
            for font in _unseen_fonts(pdf.pages[number] for number in numbers):
                drop_outlines(font)
            pdf.save(target, stream_decode_level=pikepdf.StreamDecodeLevel.none)
        after = zip(expected, pdfium.texts(target, expected), strict=True)
        same = {number: expected[number] for number, text in after if text.split() == expected[number]}
        if same == expected:
            return target
        expected = same
    return source


def compact(page: pikepdf.Page) -> None:
    """Rewrite the recognised text of the page, where it is plain and that makes it smaller."""
    for stream, content in _rewritten_streams(page, lambda *_: True):
        data = bytes(deflate.zlib_compress(content, 10))
        if len(data) < len(zlib.compress(stream.read_bytes())):
            stream.write(data, filter=Name.FlateDecode)


def withdraw(page: pikepdf.Page, boxes: Sequence[pikepdf.Rectangle]) -> int:
    """Take out the recognised words whose middles lie in these boxes on the page, and count them."""
    withdrawn = []

    def stays(word: Word, matrix: Matrix) -> bool:
        x, y = (Matrix(*word.matrix) @ matrix).transform(((word.natural - word.blank) / 2000, X_HEIGHT / 2))
        if is_inside := any(box.llx <= x <= box.urx and box.lly <= y <= box.ury for box in boxes):
            withdrawn.append(word)
        return not is_inside

    for stream, content in _rewritten_streams(page, stays):
        stream.write(bytes(deflate.zlib_compress(content, 10)), filter=Name.FlateDecode)
    return len(withdrawn)


def _rewritten_streams(page: pikepdf.Page, stays: Choice) -> list[tuple[pikepdf.Object, bytes]]:
    """Return each stream that holds plain recognised text, with its new content."""
    instructions: list[Any] = pikepdf.parse_content_stream(page)
    if not _text_forms(page):
        parts = list(_with_blocks_rewritten(instructions, page.Resources, stays))
        is_changed = len(parts) > 1 and isinstance(page.obj.get("/Contents"), Stream)
        return [(page.obj.Contents, b"\n".join(parts))] if is_changed else []
    found = []
    for instruction, matrix in zip(instructions, _matrices(instructions), strict=True):
        if str(instruction.operator) == "Do" and str(name := instruction.operands[0]).startswith("/OCR-"):
            form = page.Resources.XObject[name]
            inner = Matrix(*map(float, form.get("/Matrix", Matrix().shorthand))) @ matrix
            resources = form.get("/Resources", Dictionary())
            if text := _rewritten(pikepdf.parse_content_stream(form), resources, inner, stays):
                found.append((form, text))
    return found


def _text_forms(page: pikepdf.Page) -> list[pikepdf.Object]:
    forms = page.Resources.get("/XObject", Dictionary())
    return [form for name, form in forms.items() if name.startswith("/OCR-")]


def _unseen_fonts(pages: Iterable[pikepdf.Page]) -> list[pikepdf.Object]:
    """Return the fonts that the host has set these pages' recognised text in, if all of that is invisible."""
    found: dict[tuple[int, int], pikepdf.Object] = {}
    for form in (form for page in pages for form in _text_forms(page)):
        fonts = form.get("/Resources", Dictionary()).get("/Font", Dictionary())
        modes = {int(one.operands[0]) for one in pikepdf.parse_content_stream(form, "Tr")}
        if len(fonts) and modes != {3}:
            return []
        found |= {font.objgen: font for _, font in fonts.items()}
    return [font for font in found.values() if str(font.get("/BaseFont")).startswith("/MPDF")]


def _matrices(instructions: Iterable[Any]) -> Iterator[Matrix]:
    """Yield the matrix that holds after each instruction."""
    matrices = [Matrix()]
    for instruction in instructions:
        match str(instruction.operator):
            case "q":
                matrices.append(matrices[-1])
            case "Q" if len(matrices) > 1:
                matrices.pop()
            case "cm":
                matrices[-1] = Matrix(*map(float, instruction.operands)) @ matrices[-1]
        yield matrices[-1]


def _with_blocks_rewritten(
    instructions: list[Any], resources: pikepdf.Object, stays: Choice
) -> Iterator[bytes]:
    """Ghostscript moves the text into the page, each block of it between a q and a Q of its own."""
    operators = [*(str(instruction.operator) for instruction in instructions), ""]
    inherits, in_block, copied, start = False, False, 0, 0
    for index, matrix in enumerate(_matrices(instructions)):
        # Ghostscript has no use for these in recognised text. A block that was rewritten sets a stretch.
        if operators[index] in ("Tc", "Tw", "Ts") or (operators[index] == "Tz" and not in_block):
            inherits = True
        elif operators[index] == "BT":
            start, in_block = index, True
        elif operators[index] == "ET":
            inherits, in_block = inherits or operators[index + 1] != "Q", False
            in_points = abs(math.hypot(matrix.a, matrix.b) - 1) < 0.01
            block = instructions[start : index + 1]
            if in_points and not inherits and (text := _rewritten(block, resources, matrix, stays)):
                yield from (pikepdf.unparse_content_stream(instructions[copied:start]), text)
                copied = index + 1
    yield pikepdf.unparse_content_stream(instructions[copied:])


def _rewritten(
    instructions: Iterable[Any], resources: pikepdf.Object, matrix: Matrix, stays: Choice
) -> bytes | None:
    try:
        words = list(invisible_words(instructions, resources.get("/Font", Dictionary())))
        return b"".join(_written(word for word in words if stays(word, matrix)))
    except (UnfamiliarError, ZeroDivisionError):
        return None


def _lines(words: Iterable[Word]) -> Iterator[list[Word]]:
    """Yield runs of words of one height on one baseline."""
    line: list[Word] = []
    for word in words:
        if line and not _continues(line[0], word):
            yield line
            line = []
        line.append(word)
    if line:
        yield line


def _continues(first: Word, word: Word) -> bool:
    (a, b, c, d, x, y), (along_x, along_y, up_x, up_y, left, bottom) = first.matrix, word.matrix
    ends = ((left + ems * along_x, bottom + ems * along_y) for ems in (0, word.natural / 1000))
    off = [((end_y - y) * a - (end_x - x) * b) / math.hypot(a, b) for end_x, end_y in ends]
    return a * along_x + b * along_y > 0 and max(map(abs, [*off, up_x - c, up_y - d])) <= SAME_LINE


def _written(words: Iterable[Word]) -> Iterator[bytes]:
    """All text is set at one size, and each line's matrix gives its height. So a word that comes again
    has the same stretch, whatever line it is in."""
    yield b"BT 3 Tr\n"
    font = ""
    for line in _lines(words):
        a, b, c, d, x, y = line[0].matrix
        a, b, unit = a / max(abs(a), abs(b)), b / max(abs(a), abs(b)), max(abs(a), abs(b)) / math.hypot(a, b)
        yield b"%s %s %s Tm" % (_numbers(4, a, b), _numbers(3, c / SIZE, d / SIZE), _numbers(2, x, y))
        lefts = [unit**2 * ((word.matrix[4] - x) * a + (word.matrix[5] - y) * b) for word in line]
        pen = 0.0
        for word, left, following in zip_longest(line, lefts, lefts[1:]):
            if font != word.font:
                font = word.font
                yield b"%s %d Tf" % (Name(font).unparse(), SIZE)
            unstretched = word.natural * _POINTS
            right, tolerance = left + unit * word.width, TOLERANCE
            ink_ends = right - unit * word.width * word.blank / word.natural
            if following is not None and following - ink_ends < NARROW_GAP * math.hypot(c, d) + TOLERANCE:
                tolerance = FINE_TOLERANCE
            stretch = _roundest((right - pen) / unstretched, tolerance / unstretched, _STRETCH_STEPS)
            pen += unstretched * stretch
            gap = 0 if following is None else following - pen
            jump = _roundest(-gap / (stretch * _POINTS), tolerance / (stretch * _POINTS), _JUMP_STEPS)
            pen -= jump * stretch * _POINTS
            escaped = word.codes.replace(b"\\", b"\\\\").replace(b"(", b"\\(").replace(b")", b"\\)")
            yield b" %s Tz[(%s)%s]TJ" % (
                _numbers(3, stretch),
                escaped.replace(b"\r", b"\\r"),
                _numbers(1, jump) if jump else b"",
            )
        yield b" "
    yield b"ET"


def _roundest(value: float, tolerance: float, steps: tuple[float, ...]) -> float:
    """Return the multiple of the largest step that is within `tolerance` of `value`."""
    for step in steps:
        if abs(round(value / step) * step - value) <= tolerance:
            return round(value / step) * step
    raise UnfamiliarError


def _numbers(decimals: int, *values: float) -> bytes:
    return b" ".join((b"%.*f" % (decimals, value + 0.0)).rstrip(b"0").rstrip(b".") for value in values)
