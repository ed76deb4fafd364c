"""What a layered page is made of."""

from dataclasses import dataclass

import numpy as np

from ocrmypdf_docrestore.imaging.boxes import Box
from ocrmypdf_docrestore.imaging.resampling import Shape, shape_of

Colour = tuple[int, ...]
"""One or three values, 0 to 255, in the image's own colour space."""

OBJECT_BYTES, WINDOW_BYTES = 400, 12
"""The most that a stream's dictionary and operators take, and one deflated rectangle of a clipping path."""


@dataclass(frozen=True)
class Raster:
    """A coded grey or RGB image."""

    deflated: bytes
    """A JPEG file inside zlib, which makes its blank areas almost free; or the samples, if it is `exact`."""
    shape: Shape
    exact: bool = False


@dataclass(frozen=True, eq=False)
class Stencil:
    """A one-bit mask over the whole image, at a resolution of its own, and what is painted through it."""

    ink: np.ndarray
    dpi: float
    paint: Colour | Raster


@dataclass(frozen=True)
class Patches:
    """One image that shows only through some windows. Boxes are in the source's pixels."""

    image: Raster
    box: Box
    """It may overhang the source's right and bottom edges."""
    windows: tuple[Box, ...]


@dataclass(frozen=True, eq=False)
class Layering:
    """A page as layers. From the bottom up, they are paper, marks, rules, ink and patches."""

    shape: Shape
    """The source's rows and columns."""
    paper: Colour | Raster
    stencils: tuple[Stencil, ...] = ()
    """The stencil of the ink, or none where the page has no ink that can be traced."""
    marks: Patches | None = None
    """What no stencil draws and is too fine for the paper: pencil, highlighter, photographs."""
    rules: Stencil | None = None
    patches: tuple[Patches, ...] = ()
    """Parts of the source as it is, ink included."""

    @property
    def all_stencils(self) -> tuple[Stencil, ...]:
        """The rules and the ink, in the order in which they are painted."""
        return (self.rules, *self.stencils) if self.rules else self.stencils

    @property
    def is_ink_alone(self) -> bool:
        """Whether this is black on white and nothing else."""
        paints = [self.paper, *(stencil.paint for stencil in self.stencils)]
        levels = [set(paint) if isinstance(paint, tuple) else None for paint in paints]
        return levels == [{255}, {0}] and not (self.marks or self.rules or self.patches)

    @property
    def sharpest_shape(self) -> Shape:
        """The shape of the stencil, or of the source if there is none."""
        return shape_of(self.stencils[0].ink) if self.stencils else self.shape

    @property
    def colour_bytes(self) -> int:
        """The size of all but the stencils, with an allowance for the objects that hold it."""
        patches = [layer for layer in (self.marks, *self.patches) if layer]
        paints = self.paper, *(stencil.paint for stencil in self.all_stencils)
        images = [paint for paint in paints if isinstance(paint, Raster)]
        images += [layer.image for layer in patches]
        return (
            (0 if self.is_ink_alone else OBJECT_BYTES * (1 + bool(self.rules)))
            + sum(len(image.deflated) + OBJECT_BYTES for image in images)
            + sum(len(layer.windows) * WINDOW_BYTES for layer in patches)
        )
