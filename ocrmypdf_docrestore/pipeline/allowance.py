"""A flattened page may be no larger than its photo would have been without the plugin."""

import zlib

import cv2
import numpy as np
import pikepdf

from ocrmypdf_docrestore.audit.record import Event, PageRecord
from ocrmypdf_docrestore.host import Job
from ocrmypdf_docrestore.pdf.content import content_of
from ocrmypdf_docrestore.pdf.pages import Picture
from ocrmypdf_docrestore.pdf.reading import Detached

TEXT_BYTES = 16_000
"""A dense page's text and its font. In the photo, OCR may have found none."""
SHRINKING = ((85, 1), (70, 1), (55, 1), (55, 0.8), (50, 0.65), (50, 0.5), (40, 0.45))
"""Qualities and scales for a page that stays a JPEG. Beyond the last, small print would suffer."""
USUAL_QUALITY = 75
"""Of the JPEG that Ghostscript or the optimiser may make of a photo that was not one."""


def allowance(job: Job, pixels: np.ndarray, jpeg: bytes | None, stored: int) -> int:
    """The bytes for all the pages made from a photo, whose stream takes `stored`."""
    if jpeg is None or job.recompresses_at:
        recoded = Picture.of(pixels, 0, job.recompresses_at or USUAL_QUALITY).jpeg
        jpeg = min(jpeg or recoded, recoded, key=len)
    hosts = min(len(zlib.compress(jpeg)), stored)
    return max(hosts - TEXT_BYTES, hosts // 2)


def smallest_jpeg(pixels: np.ndarray) -> int:
    """The bytes below which a flat page cannot be shrunk. Layers that take fewer are the better choice."""
    return len(_shrunk(pixels, 0, *SHRINKING[-1]).jpeg)


def _shrunk(pixels: np.ndarray, dpi: float, quality: int, scale: float) -> Picture:
    smaller = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return Picture.of(smaller, scale * dpi, quality)


def shrink_flat_page(pdf: pikepdf.Pdf, page: PageRecord, allowed: int) -> None:
    """Save a flat page that was not layered as the best JPEG that fits."""
    if not page.geometry or len(page.images) != 1 or page.images[0].coding != "unchanged":
        return
    if (record := page.images[0]).bytes_before > allowed:
        image = content_of(pdf.pages[page.number - 1]).images[0].image
        pixels = Detached.of(image).pixels()
        for quality, scale in SHRINKING:
            if len((picture := _shrunk(pixels, record.dpi, quality, scale)).jpeg) <= allowed:
                break
        picture.write_to(image)
        record.coding, record.bytes_after = "jpeg", len(picture.jpeg)
        page.events.append(
            Event(eventType="compression", eventDetail=f"jpeg: quality {quality}, scale {scale}")
        )
