"""What the plugin shares with the host: PDFium and Tesseract."""

import os
import threading

from ocrmypdf_docrestore.host.versions import BEFORE_17

_own_lock = threading.Lock()


def pdfium_lock() -> threading.Lock:
    """PDFium is not thread-safe, and other jobs in this process may be rasterising."""
    if BEFORE_17:
        return _own_lock
    from ocrmypdf.builtin_plugins.pypdfium import _pdfium_lock

    return _pdfium_lock


def tesseract_program() -> str:
    """Return the Tesseract that the host runs. On Windows it also looks in the registry and Program Files."""
    if os.name != "nt":
        return "tesseract"
    from ocrmypdf.subprocess._windows import fix_windows_args

    return fix_windows_args("tesseract", ["tesseract"], os.environ)[0]
