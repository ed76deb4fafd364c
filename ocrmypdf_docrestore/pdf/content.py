"""What a page paints, and where."""

import math
from dataclasses import dataclass, field

import pikepdf
from pikepdf import Dictionary, Matrix, Name, Rectangle, Stream

MOST_NESTING = 12
"""Forms within forms. Deeper ones are not looked into."""
_TEXT = {"Tj", "TJ", "'", '"'}
_DRAWING = {"S", "s", "f", "F", "f*", "B", "B*", "b", "b*", "sh"}
_OPERATORS = " ".join({"q", "Q", "cm", "Do", "Tr", "BI", "ID", "EI"} | _TEXT | _DRAWING)
_INVISIBLE = 3


@dataclass(frozen=True)
class Placement:
    image: Stream
    matrix: Matrix
    """From the image's unit square to the page, in points."""

    @property
    def dpi(self) -> tuple[float, float]:
        a, b, c, d, _, _ = self.matrix.shorthand
        width, height = int(self.image.Width), int(self.image.Height)
        return 72 * width / max(math.hypot(a, b), 1e-6), 72 * height / max(math.hypot(c, d), 1e-6)

    @property
    def box(self) -> Rectangle:
        return self.matrix.transform(Rectangle(0, 0, 1, 1))


@dataclass
class Content:
    box: Rectangle
    """The visible part of the page, in points."""
    images: list[Placement] = field(default_factory=list)
    """Explicit masks follow their images."""
    visible_text: bool = False
    hidden_text: bool = False
    drawing: bool = False
    """Paths, shadings or inline images."""
    inline_images: bool = False

    def share(self, placement: Placement) -> float:
        """How much of the visible page the image covers."""
        return _shared_area(placement.box, self.box) / max(self.box.width * self.box.height, 1e-6)

    def shown(self, placement: Placement) -> float:
        """How much of the image lies on the visible page."""
        box = placement.box
        return _shared_area(box, self.box) / max(box.width * box.height, 1e-6)


def content_of(page: pikepdf.Page) -> Content:
    unit = float(page.obj.get("/UserUnit", 1))
    scale = Matrix().scaled(unit, unit)
    left, bottom, right, top = (float(edge) for edge in page.cropbox)
    content = Content(scale.transform(Rectangle(left, bottom, right, top)))
    _walk(page.obj, page.obj.get("/Resources", Dictionary()), scale, 0, content, ())
    return content


def _walk(
    owner: pikepdf.Object,
    resources: pikepdf.Object,
    matrix: Matrix,
    text_mode: int,
    content: Content,
    path: tuple,
) -> None:
    saved = []
    for instruction in pikepdf.parse_content_stream(owner, _OPERATORS):
        operator, operands = str(instruction.operator), instruction.operands
        if operator in _TEXT:
            content.hidden_text |= text_mode == _INVISIBLE
            content.visible_text |= text_mode != _INVISIBLE
        elif operator in _DRAWING or operator == "INLINE IMAGE":
            content.drawing = True
            content.inline_images |= operator not in _DRAWING
        elif operator == "q":
            saved.append((matrix, text_mode))
        elif operator == "Q" and saved:
            matrix, text_mode = saved.pop()
        elif operator == "cm":
            matrix = Matrix(*map(float, operands)) @ matrix
        elif operator == "Tr":
            text_mode = int(operands[0])
        elif operator == "Do":
            painted = resources.get("/XObject", Dictionary()).get(str(operands[0]))
            if not isinstance(painted, Stream):
                continue
            if painted.get("/Subtype") == Name.Image:
                layers = (painted, painted.get("/Mask"))
                content.images += [Placement(layer, matrix) for layer in layers if isinstance(layer, Stream)]
            elif len(path) < MOST_NESTING and painted.objgen not in path:
                inner = Matrix(*map(float, painted.Matrix)) @ matrix if "/Matrix" in painted else matrix
                own = painted.get("/Resources", resources)
                _walk(painted, own, inner, text_mode, content, (*path, painted.objgen))
            else:
                content.drawing = True


def _shared_area(one: Rectangle, other: Rectangle) -> float:
    width = min(one.urx, other.urx) - max(one.llx, other.llx)
    return max(width, 0) * max(min(one.ury, other.ury) - max(one.lly, other.lly), 0)
