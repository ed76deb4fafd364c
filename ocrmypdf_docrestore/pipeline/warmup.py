"""Load the compiled kernels while the host waits for Tesseract, and not afterwards."""

import atexit
import gc
import threading
from importlib import import_module

SHARED_WITH_HOST = ("ocrmypdf_docrestore.pdf.fonts", "unittest")
"""These bring the packages that the host also imports during OCR. Two threads that enter such a package by
different modules can deadlock, so they are loaded before the thread starts."""

_started: list[threading.Thread] = []


def start() -> None:
    if not _started:
        for name in SHARED_WITH_HOST:
            import_module(name)
        _started.append(threading.Thread(target=run, name="docrestore-warmup"))
        _started[0].start()


def wait() -> None:
    """Call this before importing the second stage: two threads must not import numba at once."""
    for thread in _started:
        thread.join()


def run() -> None:
    """Load the second stage, compiling what is not cached.

    numba brings a great many objects that live for good. Looking them over for garbage, now and again
    at exit, would be half of what a one-page job waits for.
    """
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        import_module("ocrmypdf_docrestore.pipeline.compress")
        _use_every_kernel()
    finally:
        gc.set_threshold(*usual)
    atexit.register(gc.freeze)


def _use_every_kernel() -> None:
    """Restore and code a small drawn page."""
    import cv2
    import numpy as np

    from ocrmypdf_docrestore import jbig2, restore
    from ocrmypdf_docrestore.glyphs import Page, cut_apart
    from ocrmypdf_docrestore.glyphs.census import common_shapes
    from ocrmypdf_docrestore.guard import check_page
    from ocrmypdf_docrestore.guard.labels import IN_LANGUAGE, Spelling
    from ocrmypdf_docrestore.jbig2.adaptive import best_pixels
    from ocrmypdf_docrestore.layers.smoothing import smoothed
    from ocrmypdf_docrestore.symbols import encode

    page = np.zeros((300, 800), np.uint8)
    for line in range(1, 6):
        cv2.putText(
            page, "prepare these pages again " * 2, (20, 48 * line), cv2.FONT_HERSHEY_SIMPLEX, 1, 255, 2
        )
    noisy = cv2.blur(page, (3, 3)) + np.random.default_rng(0).normal(0, 12, page.shape) > 128
    [sheet] = cut_apart([Page.of(noisy.view(np.uint8), 300)])
    [plan] = restore.make_plans([sheet], [Spelling.blank(sheet.glyphs.size, IN_LANGUAGE)])
    common_shapes([sheet.glyphs], [sheet.glyphs], 2)
    jbig2.page_stream(sheet.ink())
    best_pixels(noisy[:60, :60].view(np.uint8))
    grey = 255 - page
    check_page(grey, grey, 300)
    smoothed(noisy.view(np.uint8), page)
    encode([restore.restore(sheet, plan)], plan.entries)
