"""A grey or colour page as an ink stencil and light colour layers."""

from ocrmypdf_docrestore.layers.bilevel import black_and_white
from ocrmypdf_docrestore.layers.model import Colour, Jpeg, Layering, Patches, Stencil
from ocrmypdf_docrestore.layers.plain import ink_alone
from ocrmypdf_docrestore.layers.plan import Plan
from ocrmypdf_docrestore.layers.render import render, render_for_reading
from ocrmypdf_docrestore.layers.scan import Scan
from ocrmypdf_docrestore.layers.separation import Separation

__all__ = [
    "Colour",
    "Jpeg",
    "Layering",
    "Patches",
    "Plan",
    "Scan",
    "Separation",
    "Stencil",
    "black_and_white",
    "ink_alone",
    "render",
    "render_for_reading",
]
