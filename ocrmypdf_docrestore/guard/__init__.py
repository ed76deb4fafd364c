"""Decide whether a changed page may be stored: by its marks (the gate) and by its words (Tesseract)."""

from ocrmypdf_docrestore.guard.codes import Code, find_codes
from ocrmypdf_docrestore.guard.comparison import Comparison, Difference, compare
from ocrmypdf_docrestore.guard.gate import (
    Fault,
    MappedPage,
    UnfoldedPhoto,
    check_codes,
    check_flattening,
    check_page,
)
from ocrmypdf_docrestore.guard.reader import Reader, ReadingError
from ocrmypdf_docrestore.guard.reading import Box, Reading, Word, parse_hocr
from ocrmypdf_docrestore.guard.rounds import Rounds

__all__ = [
    "Box",
    "Code",
    "Comparison",
    "Difference",
    "Fault",
    "MappedPage",
    "Reader",
    "Reading",
    "ReadingError",
    "Rounds",
    "UnfoldedPhoto",
    "Word",
    "check_codes",
    "check_flattening",
    "check_page",
    "compare",
    "find_codes",
    "parse_hocr",
]
