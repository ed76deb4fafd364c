"""Around Ghostscript, which makes PDF/A by dropping whatever does not conform, with or without the plugin."""

from collections import Counter
from pathlib import Path

import pikepdf

from ocrmypdf_docrestore.host import log
from ocrmypdf_docrestore.pdf.extras import Extras, make_printable


def spare_annotations(source: Path) -> None:
    """Make the links and notes in Ghostscript's input conform, where they lack only the flag Print."""
    with pikepdf.open(source) as pdf:
        if not make_printable(pdf):
            return
        pdf.save(spared := source.with_suffix(".printable.pdf"))
    spared.replace(source)


def warn_of_losses(before: Path, after: Path) -> None:
    """Name the kinds of things that Ghostscript dropped. Their contents stay out of the log."""
    if lost := _kinds(before) - _kinds(after):
        listed = ", ".join(f"{count} {kind}{'s' * (count > 1)}" for kind, count in lost.items())
        log.warning("docrestore: Ghostscript dropped %s to make PDF/A; --output-type pdf keeps them", listed)


def _kinds(path: Path) -> Counter[str]:
    with pikepdf.open(path) as pdf:
        extras = Extras(pdf)
        on_pages = [one for page in pdf.pages for one in extras.on_page(page) if one.kind != "field"]
        return Counter(one.kind for one in on_pages + extras.of_document())
