"""What a page paints, and where."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pikepdf
from pikepdf import Array, Dictionary, Matrix, Name, Rectangle, Stream

MOST_NESTING = 12
"""Forms within forms. Deeper ones are not looked into."""
_TEXT = {"Tj", "TJ", "'", '"'}
_DRAWING = {"S", "s", "f", "F", "f*", "B", "B*", "b", "b*", "sh"}
_PATH = {"m", "l", "c", "v", "y", "re"}
_FILL_COLOUR = {"g", "rg", "k", "cs", "sc", "scn"}
_STATE = {"q", "Q", "cm", "gs", "Tr", "W", "W*", "n", "BMC", "BDC", "EMC"}
_OPERATORS = " ".join({"Do", "BI", "ID", "EI"} | _TEXT | _DRAWING | _PATH | _FILL_COLOUR | _STATE)
_INVISIBLE = 3
_NEUTRAL_SETTINGS = {
    "/ca": (1,),
    "/SMask": (Name("/None"),),
    "/BM": (Name.Normal, Name.Compatible),
    "/TR": (Name.Identity,),
    "/TR2": (Name.Identity, Name.Default),
}
"""The graphics state's entries that change how an image looks, with the values at which they do not."""


@dataclass(frozen=True)
class Placement:
    """One use of an image on a page."""

    image: Stream
    matrix: Matrix
    """From the image's unit square to the page, in points."""
    clip: Rectangle | None
    """What the page's boxes and the clipping paths leave visible, or None if that is no upright rectangle."""
    optional: bool = False
    """Whether it is in a layer that a viewer may switch off."""
    blended: bool = False
    """Whether it is painted other than opaquely and in its own colours."""
    order: int = 0
    """The number of visible things that the page paints before it."""

    @property
    def dpi(self) -> tuple[float, float]:
        a, b, c, d, _, _ = self.matrix.shorthand
        width, height = int(self.image.Width), int(self.image.Height)
        return 72 * width / max(math.hypot(a, b), 1e-6), 72 * height / max(math.hypot(c, d), 1e-6)

    @property
    def box(self) -> Rectangle:
        return self.matrix.transform(Rectangle(0, 0, 1, 1))

    @property
    def window(self) -> tuple[int, int, int, int] | None:
        """The left, top, right and bottom of the pixels that the page shows, each just as it is stored.

        It is None if no such box exists: the image is masked, blended, optional, or clipped to another shape.
        """
        masked = "/Mask" in self.image or "/SMask" in self.image
        if self.clip is None or self.optional or self.blended or masked or not _area(self.box):
            return None
        width, height = int(self.image.Width), int(self.image.Height)
        shown = _shared(self.box, self.clip)
        if not _is_upright(self.matrix):
            return (0, 0, width, height) if shown == self.box else None
        part = (self.matrix.inverse() @ Matrix(width, 0, 0, -height, 0, height)).transform(shown)
        left, top, right, bottom = (round(edge) for edge in (part.llx, part.lly, part.urx, part.ury))
        return (left, top, right, bottom) if left < right and top < bottom else None

    @property
    def wholly_shown(self) -> bool:
        return self.window == (0, 0, int(self.image.Width), int(self.image.Height))


@dataclass
class Content:
    """What one page paints."""

    box: Rectangle
    """The visible part of the page, in points."""
    images: list[Placement] = field(default_factory=list)
    """Explicit masks follow their images."""
    visible_text: bool = False
    hidden_text: bool = False
    drawing: bool = False
    """Paths, shadings or inline images."""
    inline_images: bool = False
    annotations: bool = False
    paints: int = 0
    """The number of visible things that it paints."""

    def share(self, placement: Placement) -> float:
        """Return how much of the visible page the image covers."""
        return _area(_shared(placement.box, placement.clip or self.box)) / max(_area(self.box), 1e-6)

    def shows_plainly(self, placement: Placement) -> bool:
        """Tell whether all of the image is certain to be seen, with nothing that could cover any of it."""
        own = _corners(placement.box)
        sides = np.minimum(self._boxes[:, 1], own[1]) - np.maximum(self._boxes[:, 0], own[0])
        overlapped = (sides.clip(0).prod(axis=1) > 1).sum() > 1  # It overlaps itself.
        return placement.wholly_shown and not (
            overlapped or self.visible_text or self.drawing or self.annotations
        )

    @cached_property
    def _boxes(self) -> np.ndarray:
        return np.array([_corners(placement.box) for placement in self.images])


@dataclass(frozen=True)
class _State:
    """The part of the graphics state that decides what is seen of an image or of text."""

    matrix: Matrix
    clip: Rectangle | None
    text_mode: int = 0
    optional: bool = False
    blended: bool = False
    fills_black: bool = True

    def clipped(self, path: list) -> "_State":
        box = _rectangle(path, self.matrix)
        return replace(self, clip=_shared(self.clip, box) if self.clip and box else None)


def content_of(page: pikepdf.Page) -> Content:
    unit = float(page.obj.get("/UserUnit", 1))
    scale = Matrix().scaled(unit, unit)
    boxes = (scale.transform(Rectangle(*map(float, box))) for box in (page.cropbox, page.mediabox))
    content = Content(_shared(*boxes), annotations=bool(len(page.obj.get("/Annots", ()))))
    _walk(page.obj, page.obj.get("/Resources", Dictionary()), _State(scale, content.box), content, ())
    return content


def _walk(
    owner: pikepdf.Object, resources: pikepdf.Object, state: _State, content: Content, forms: tuple
) -> None:
    """Add what `owner` paints to `content`. `forms` names the forms that it lies within."""
    saved: list[_State] = []
    path: list = []
    marks: list[bool] = []  # for each open marked-content sequence, whether it is optional
    clips = False
    for instruction in pikepdf.parse_content_stream(owner, _OPERATORS):
        operator, operands = str(instruction.operator), instruction.operands
        if operator in _TEXT:
            content.hidden_text |= state.text_mode == _INVISIBLE
            content.visible_text |= state.text_mode != _INVISIBLE
            content.paints += state.text_mode != _INVISIBLE
        elif operator in _PATH:
            path.append((operator, operands))
        elif operator in ("W", "W*"):
            clips = True
        elif operator in _DRAWING or operator == "n":
            content.drawing |= operator != "n"
            content.paints += operator != "n"
            state, path, clips = state.clipped(path) if clips else state, [], False
        elif operator == "INLINE IMAGE":
            content.drawing = content.inline_images = True
            content.paints += 1
        elif operator == "q":
            saved.append(state)
        elif operator == "Q" and saved:
            state = saved.pop()
        elif operator == "cm":
            state = replace(state, matrix=Matrix(*map(float, operands)) @ state.matrix)
        elif operator == "Tr":
            state = replace(state, text_mode=int(operands[0]))
        elif operator in _FILL_COLOUR:
            state = replace(state, fills_black=operator in ("g", "rg") and not any(map(float, operands)))
        elif operator == "gs":
            settings = resources.get("/ExtGState", Dictionary()).get(str(operands[0]), Dictionary())
            if any(settings.get(key, usual[0]) not in usual for key, usual in _NEUTRAL_SETTINGS.items()):
                state = replace(state, blended=True)
        elif operator in ("BMC", "BDC"):
            marks.append(operands[0] == Name.OC)
        elif operator == "EMC" and marks:
            marks.pop()
        elif operator == "Do":
            painted = resources.get("/XObject", Dictionary()).get(str(operands[0]))
            if isinstance(painted, Stream):
                optional = state.optional or any(marks) or "/OC" in painted
                _paint(painted, resources, replace(state, optional=optional), content, forms)


def _paint(painted: Stream, resources: pikepdf.Object, state: _State, content: Content, forms: tuple) -> None:
    if painted.get("/Subtype") == Name.Image:
        blended = state.blended or not _shows_its_samples(painted, state)
        for layer in (painted, painted.get("/Mask")):
            if isinstance(layer, Stream):
                content.images.append(
                    Placement(layer, state.matrix, state.clip, state.optional, blended, content.paints)
                )
        content.paints += 1
    elif len(forms) < MOST_NESTING and painted.objgen not in forms:
        if "/Matrix" in painted:
            state = replace(state, matrix=Matrix(*map(float, painted.Matrix)) @ state.matrix)
        if isinstance(painted.get("/BBox"), Array):
            left, bottom, right, top = map(float, painted.BBox)
            state = state.clipped([("re", (left, bottom, right - left, top - bottom))])
        _walk(painted, painted.get("/Resources", resources), state, content, (*forms, painted.objgen))
    else:
        content.drawing = True
        content.paints += 1


def _shows_its_samples(image: Stream, state: _State) -> bool:
    """Tell whether samples that differ look different, as they do not in a white stencil on white paper."""
    if image.get("/ImageMask", False):
        return state.fills_black
    space, decode = image.get("/ColorSpace"), [float(end) for end in image.get("/Decode", Array())]
    if image.get("/BitsPerComponent") == 1 and isinstance(space, Array) and space[0] == Name.Indexed:
        palette = space[3].read_bytes() if isinstance(space[3], Stream) else bytes(space[3])
        return palette[: len(palette) // 2] != palette[len(palette) // 2 :]
    return all(low != high for low, high in zip(decode[::2], decode[1::2], strict=False))


def _rectangle(path: list, matrix: Matrix) -> Rectangle | None:
    """Return the box on the page that a path of (operator, operands) outlines, if it is an upright one."""
    operators = "".join(operator for operator, _ in path)
    if operators == "re":
        x, y, width, height = map(float, path[0][1])
        corners = [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
    elif operators in ("mlll", "mllll"):
        corners = [(float(x), float(y)) for _, (x, y) in path]
    else:
        return None
    points = np.array([matrix.transform(corner) for corner in corners])
    following, (low, high) = np.roll(points, -1, axis=0), (points.min(axis=0), points.max(axis=0))
    enclosed = abs((points[:, 0] * following[:, 1] - points[:, 1] * following[:, 0]).sum()) / 2
    return Rectangle(*low, *high) if math.isclose(enclosed, np.prod(high - low), rel_tol=1e-6) else None


def _is_upright(matrix: Matrix) -> bool:
    a, b, c, d, _, _ = map(abs, matrix.shorthand)
    return min(a + d, b + c) <= 1e-6 * max(a + d, b + c)


def _shared(one: Rectangle, other: Rectangle) -> Rectangle:
    left, bottom = max(one.llx, other.llx), max(one.lly, other.lly)
    return Rectangle(left, bottom, max(min(one.urx, other.urx), left), max(min(one.ury, other.ury), bottom))


def _corners(box: Rectangle) -> tuple[tuple[float, float], tuple[float, float]]:
    return box.lower_left, box.upper_right


def _area(box: Rectangle) -> float:
    return box.width * box.height
