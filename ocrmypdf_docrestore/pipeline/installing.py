"""Put a page's layers in the place of its image."""

from collections.abc import Sequence

import pikepdf

from ocrmypdf_docrestore.layers import Colour, Jpeg, Layering
from ocrmypdf_docrestore.pdf.layered import LayeredImage, Raster


def install(
    pdf: pikepdf.Pdf, image: pikepdf.Stream, layering: Layering, stencils: Sequence[pikepdf.Stream]
) -> None:
    """Make `image` show `layering`. `stencils` holds one /ImageMask stream for each of its stencils."""
    if len(stencils) != len(layering.stencils):
        raise ValueError(f"{len(layering.stencils)} stencils were made but {len(stencils)} were coded")
    page = LayeredImage(pdf, image, layering.shape)
    if layering.is_ink_alone:
        page.replace_by_ink(stencils[0])
        return
    page.cover(_paint(layering.paper))
    if marks := layering.marks:
        page.patch(_raster(marks.image), marks.box, marks.windows)
    for stencil in stencils:
        page.cover(_paint(layering.ink), stencil)
    if pictures := layering.pictures:
        page.patch(_raster(pictures.image), pictures.box, pictures.windows)
    page.replace()


def _raster(image: Jpeg) -> Raster:
    return Raster(image.deflated, image.shape)


def _paint(layer: Colour | Jpeg) -> Colour | Raster:
    return _raster(layer) if isinstance(layer, Jpeg) else layer
