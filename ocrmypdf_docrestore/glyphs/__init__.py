"""Take one-bit pages apart into glyphs, compare their shapes and sort them into classes."""

from ocrmypdf_docrestore.glyphs.page import Page, cut_apart

__all__ = ["Page", "cut_apart"]
