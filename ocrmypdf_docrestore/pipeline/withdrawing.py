"""Take out of a flat page's hidden text the words that the page, as it is stored, surely contradicts.

OCR misreads a clear number on one photo in ten. On a scan, `verify` can repeat such a mistake. The picture
that was read of a photo is gone by then, and a search should not find a sum that is not on the page.
"""

from contextlib import closing
from pathlib import Path

import pikepdf

from ocrmypdf_docrestore.audit.documents import Document, Place, turned
from ocrmypdf_docrestore.audit.wording import misread_words
from ocrmypdf_docrestore.guard import Reader
from ocrmypdf_docrestore.pdf.content import content_of
from ocrmypdf_docrestore.pdf.textlayer import withdraw
from ocrmypdf_docrestore.workers import each


def withdraw_misread_words(
    pdf: pikepdf.Pdf, numbers: list[int], reader: Reader, work_folder: Path
) -> list[int]:
    """Check these pages, and return those from which words were taken out."""
    pdf.save(
        draft := work_folder / "docrestore-draft.pdf", stream_decode_level=pikepdf.StreamDecodeLevel.none
    )
    with closing(Document(draft)) as document:
        document.draw_without([one for same in document.profiles().values() for one in same])
        found = list(each(lambda page: misread_words(page, reader), map(document.page, numbers)))
    return [
        number
        for number, places in zip(numbers, found, strict=True)
        if places and withdraw(pdf.pages[number], [_box(pdf.pages[number], place) for place in places])
    ]


def _box(page: pikepdf.Page, place: Place) -> pikepdf.Rectangle:
    left, top, right, bottom = turned(place, -int(page.obj.get("/Rotate", 0)) // 90)
    box = content_of(page).box
    llx, urx = (box.llx + box.width * share for share in (left, right))
    lly, ury = (box.ury - box.height * share for share in (bottom, top))
    return pikepdf.Rectangle(llx, lly, urx, ury)
