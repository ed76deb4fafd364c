"""MBIR-DL (Guo, Lu, Allebach and Bouman, 2017), with whole-glyph moves and a bound on change."""

from ocrmypdf_docrestore.restore.bound import breaches, radius_for
from ocrmypdf_docrestore.restore.coding import CodedGroup, encode
from ocrmypdf_docrestore.restore.page import PackedInk, Page
from ocrmypdf_docrestore.restore.restoration import Plan, cut_apart, make_plans, restore

__all__ = [
    "CodedGroup",
    "PackedInk",
    "Page",
    "Plan",
    "breaches",
    "cut_apart",
    "encode",
    "make_plans",
    "radius_for",
    "restore",
]
