"""A grey or colour page as an ink stencil and light colour layers."""

from ocrmypdf_docrestore.layers.bilevel import black_and_white
from ocrmypdf_docrestore.layers.ink import at_stencil_size
from ocrmypdf_docrestore.layers.model import Colour, Layering, Patches, Raster, Stencil
from ocrmypdf_docrestore.layers.plain import ink_alone
from ocrmypdf_docrestore.layers.plan import FOR_MARKS, FOR_PRINT, Care, Plan
from ocrmypdf_docrestore.layers.render import render, render_for_reading
from ocrmypdf_docrestore.layers.scan import Scan
from ocrmypdf_docrestore.layers.separation import Separation

__all__ = [
    "FOR_MARKS",
    "FOR_PRINT",
    "Care",
    "Colour",
    "Layering",
    "Patches",
    "Plan",
    "Raster",
    "Scan",
    "Separation",
    "Stencil",
    "at_stencil_size",
    "black_and_white",
    "ink_alone",
    "render",
    "render_for_reading",
]
