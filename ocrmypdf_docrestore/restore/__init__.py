"""MBIR-DL (Guo, Lu, Allebach and Bouman, 2017), with whole-glyph moves and a bound on change."""

from ocrmypdf_docrestore.restore.restoration import Plan, make_plans, restore

__all__ = ["Plan", "make_plans", "restore"]
