"""What a layered page is made of."""

from dataclasses import dataclass

import numpy as np

from ocrmypdf_docrestore.imaging.boxes import Box
from ocrmypdf_docrestore.imaging.resampling import Shape, shape_of

Colour = tuple[int, ...]  # one or three values, 0 to 255, in the image's own colour space

# Upper estimates, so that a caller who compares sizes never makes a file larger.
OBJECT_BYTES = 400  # a stream's dictionary, its cross-reference entry and the operators that paint it
WINDOW_BYTES = 12  # one deflated rectangle of a clipping path


@dataclass(frozen=True, eq=False)
class Stencil:
    ink: np.ndarray  # uint8, 1 = ink; covers the whole image, at a resolution of its own
    dpi: float


@dataclass(frozen=True)
class Jpeg:
    deflated: bytes  # a baseline JPEG file inside zlib, which makes its blank areas almost free
    shape: Shape


@dataclass(frozen=True)
class Patches:
    """One image that shows only through some windows. Boxes are in the source's pixels."""

    image: Jpeg
    box: Box  # may overhang the source's right and bottom edges
    windows: tuple[Box, ...]


@dataclass(frozen=True, eq=False)
class Layering:
    """A page as layers, from the bottom up."""

    shape: Shape  # of the source
    paper: Colour | Jpeg
    marks: Patches | None  # what is too faint for the stencil and too fine for the paper
    stencils: tuple[Stencil, ...]  # empty where the page has no ink that can be traced
    ink: Colour | Jpeg  # painted through the stencils
    pictures: Patches | None  # the source as it is, ink included

    @property
    def is_ink_alone(self) -> bool:
        """Whether this is black on white and nothing else."""
        return (
            len(self.stencils) == 1
            and self.marks is None
            and self.pictures is None
            and isinstance(self.paper, tuple)
            and isinstance(self.ink, tuple)
            and (min(self.paper), max(self.ink)) == (255, 0)
        )

    @property
    def sharpest_shape(self) -> Shape:
        """Of the stencil, or of the source if there is none."""
        return shape_of(self.stencils[0].ink) if self.stencils else self.shape

    @property
    def colour_bytes(self) -> int:
        """The size of all but the stencils, with an allowance for the objects that hold it."""
        patches = [layer for layer in (self.marks, self.pictures) if layer]
        images = [layer for layer in (self.paper, self.ink) if isinstance(layer, Jpeg)]
        images += [layer.image for layer in patches]
        return (
            (0 if self.is_ink_alone else OBJECT_BYTES)
            + sum(len(image.deflated) + OBJECT_BYTES for image in images)
            + sum(len(layer.windows) * WINDOW_BYTES for layer in patches)
        )
