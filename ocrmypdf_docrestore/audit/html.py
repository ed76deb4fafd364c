"""The record as one page that needs nothing but a browser."""

import base64

import jinja2

from ocrmypdf_docrestore.audit.previews import Preview
from ocrmypdf_docrestore.audit.record import PageRecord, Record

MOST_ILLUSTRATED = 150
"""Pages with pictures, at about 150 kB each. Every page has its row."""


def illustrated(pages: list[PageRecord]) -> list[PageRecord]:
    """Return the pages that changed most: flattened ones first, then by words rolled back and by pixels."""

    def change(page: PageRecord) -> tuple[bool, bool, int, int]:
        return (
            page.geometry is not None,
            any(image.layering != "none" for image in page.images),
            sum(len(image.rolled_back) for image in page.images),
            sum(image.pixels_changed for image in page.images),
        )

    return sorted((page for page in pages if any(change(page))), key=change, reverse=True)[:MOST_ILLUSTRATED]


def render(record: Record, previews: dict[int, Preview]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ocrmypdf_docrestore.audit", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["webp"] = lambda data: "data:image/webp;base64," + base64.b64encode(data).decode()
    environment.filters["grouped"] = "{:,}".format
    environment.filters["percent"] = "{:.1%}".format
    template = environment.get_template("report.html")
    return template.render(record=record, previews=previews, data=record.model_dump(mode="json"))
