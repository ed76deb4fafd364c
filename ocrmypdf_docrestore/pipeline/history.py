"""What has been done to a document before, so that restoration never compounds."""

import pikepdf

from ocrmypdf_docrestore.audit.record import Totals
from ocrmypdf_docrestore.options import Settings
from ocrmypdf_docrestore.pdf.content import Content
from ocrmypdf_docrestore.pdf.reading import jbig2_data

SUMMARY_KEY = "/DocRestore"
"""In DocInfo: a key of our own there keeps PDF/A valid, which a namespace of our own in XMP does not."""


def summary(settings: Settings, totals: Totals) -> str:
    return f"mode {settings.mode}; {totals}"


def earlier_summary(pdf: pikepdf.Pdf) -> str:
    """The summary left by a job that was free to change pixels, if this is its output."""
    found = str(pdf.trailer.get("/Info", pikepdf.Dictionary()).get(SUMMARY_KEY, ""))
    return found if "mode restore;" in found else ""


def is_settled(content: Content) -> bool:
    """Whether the page has JBIG2 that may already differ from its scan, whoever wrote it."""
    streams = [data for placement in content.images if (data := jbig2_data(placement.image)) is not None]
    if not streams:
        return False
    from ocrmypdf_docrestore.jbig2 import claims_lossless, uses_symbols

    return any(uses_symbols(data) or not claims_lossless(data) for data in streams)
