"""Tesseract as a witness: read a page before and after a change, and say which words differ."""

from ocrmypdf_docrestore.guard.comparison import Comparison, Difference, compare
from ocrmypdf_docrestore.guard.reader import Reader, ReadingError
from ocrmypdf_docrestore.guard.reading import Box, Reading, Word, parse_hocr

__all__ = [
    "Box",
    "Comparison",
    "Difference",
    "Reader",
    "Reading",
    "ReadingError",
    "Word",
    "compare",
    "parse_hocr",
]
