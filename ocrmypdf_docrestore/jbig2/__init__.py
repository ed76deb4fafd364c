"""Write the part of JBIG2 (ITU-T T.88) that every viewer decodes."""

from ocrmypdf_docrestore.jbig2.bitmaps import Bitmaps
from ocrmypdf_docrestore.jbig2.dictionary import Symbols
from ocrmypdf_docrestore.jbig2.headers import claiming_lossless, may_be_lossy, uses_symbols
from ocrmypdf_docrestore.jbig2.segments import globals_stream, page_stream
from ocrmypdf_docrestore.jbig2.text import Instances

__all__ = [
    "Bitmaps",
    "Instances",
    "Symbols",
    "claiming_lossless",
    "globals_stream",
    "may_be_lossy",
    "page_stream",
    "uses_symbols",
]
