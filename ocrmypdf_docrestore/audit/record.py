"""The audit record. docs/record.schema.json is made from these classes, descriptions included."""

from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

LayeringKind = Literal["none", "ink alone", "ink over colour"]
Coding = Literal["unchanged", "jbig2 symbols", "jbig2 generic", "g4", "jpeg"]


class _Model(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, extra="forbid")


class Event(_Model):
    """One step, with the names of the PREMIS data dictionary and its vocabulary of event types."""

    eventType: Literal["modification", "compression", "validation", "message digest calculation"]
    eventDateTime: datetime = Field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    eventDetail: str
    eventOutcome: Literal["success", "failure"] = "success"
    linkingAgentIdentifier: str = "ocrmypdf-docrestore"
    """A key of the record's `software`."""


class Digest(_Model):
    name: str
    bytes: int
    sha256: str


class RolledBack(_Model):
    """Words that Tesseract read differently after restoration. They have their scanned pixels."""

    before: str
    after: str
    box: tuple[int, int, int, int]
    """Left, top, right and bottom in the pixels of the one-bit image."""


class ImageRecord(_Model):
    width: int
    height: int
    dpi: float
    layering: LayeringKind = "none"
    coding: Coding = "unchanged"
    pixels_changed: int = 0
    """By restoration, in the one-bit image or the stencil."""
    cer: float | None = None
    """The edits in the words that read differently after restoration, for each character of the page."""
    rolled_back: list[RolledBack] = []
    unread_ink: float | None = None
    """The share of the ink that is in no confidently read word, for which the guard cannot vouch."""
    decode_check: Literal["passed", "failed", "not needed"] = "not needed"
    bytes_before: int
    bytes_after: int
    """With this image's share of a dictionary that several use."""
    streams: list[Digest] = []
    """The coded data written, named by what each is, without any outer Flate."""
    reasons: list[str] = []
    """Why anything was left alone."""


class Geometry(_Model):
    method: str
    photo_pixels: tuple[int, int]
    """Width and height."""
    page_points: tuple[float, float]
    photo_bytes: int
    """This page's share of the photo."""


class PageRecord(_Model):
    number: int
    """In the output, from 1."""
    source_page: int
    """In the input. The two halves of an open book share one."""
    geometry: Geometry | None = None
    """Present if the page was flattened."""
    images: list[ImageRecord] = []
    """An image that several pages show is listed on the first."""
    reasons: list[str] = []
    events: list[Event] = []


class Totals(_Model):
    pages: int
    flattened: int
    layered: int
    restored: int
    words_rolled_back: int
    bytes_before: int
    bytes_after: int
    """Of the images."""

    @classmethod
    def of(cls, pages: list[PageRecord]) -> "Totals":
        images = [image for page in pages for image in page.images]
        return cls(
            pages=len(pages),
            flattened=sum(page.geometry is not None for page in pages),
            layered=sum(any(image.layering != "none" for image in page.images) for page in pages),
            restored=sum(any(image.pixels_changed for image in page.images) for page in pages),
            words_rolled_back=sum(len(image.rolled_back) for image in images),
            bytes_before=sum(
                page.geometry.photo_bytes
                if page.geometry
                else sum(image.bytes_before for image in page.images)
                for page in pages
            ),
            bytes_after=sum(image.bytes_after for image in images),
        )

    def __str__(self) -> str:
        return (
            f"{self.pages} page{'s' * (self.pages != 1)}: "
            f"{self.flattened} flattened, {self.layered} layered, {self.restored} restored; "
            f"images {self.bytes_before:,} to {self.bytes_after:,} bytes; "
            f"{self.words_rolled_back} word{'s' * (self.words_rolled_back != 1)} rolled back"
        )


class Record(_Model):
    """What ocrmypdf-docrestore did to one document."""

    version: Literal[1] = 1
    inputs: list[Digest]
    """Several only for `docrestore convert`."""
    output: Digest
    software: dict[str, str]
    """Versions; for the network, its name and SHA-256."""
    options: dict[str, str]
    """The plugin's, and those of OCRmyPDF that bear on the result and are not at their defaults."""
    totals: Totals
    events: list[Event]
    pages: list[PageRecord]
