"""What `verify` finds."""

from dataclasses import dataclass, field
from typing import Literal

import cv2
import numpy as np

from ocrmypdf_docrestore.audit.documents import WHOLE, Place
from ocrmypdf_docrestore.imaging.boxes import Box, padded, scaled, window
from ocrmypdf_docrestore.imaging.resampling import as_rgb, shrunk, size_of

MOST_FAILURES = 20
"""Of one page. Further ones are only counted."""
PICTURE_SIDE = 1200
"""Pixels along the longer side of each half of a failure's picture, at most."""


@dataclass(frozen=True)
class View:
    """The same area of the original and of the result, at one size."""

    before: np.ndarray
    after: np.ndarray
    points: tuple[float, float]
    name: str
    """The page whose top left corner places are measured from, such as "page 2 of the result"."""

    @property
    def dpi(self) -> float:
        """The coarser of the two resolutions, as in a job, so that the gate samples a scan as it did then."""
        return 72 * float(np.divide(size_of(self.after), self.points).min())

    def box(self, place: Place) -> Box:
        return scaled(place, *size_of(self.after))

    def place(self, box: Box) -> Place:
        width, height = size_of(self.after)
        return box[0] / width, box[1] / height, box[2] / width, box[3] / height

    def picture(self, place: Place) -> bytes:
        """Return a PNG of the place and its surroundings, with the original left of the result."""
        box = self.box(tuple(np.clip(place, 0, 1)))
        around = padded(box, len(self.after) // 25 + 2)
        x, y = max(around[0], 0), max(around[1], 0)
        halves = []
        for image in (self.before, self.after):
            part = as_rgb(image[window(around)]).copy()
            left, top, right, bottom = padded(box, 3)
            cv2.rectangle(
                part, (left - x, top - y), (right - x, bottom - y), (255, 0, 0), 1 + max(part.shape) // 600
            )
            halves.append(np.pad(shrunk(part, PICTURE_SIDE), ((4, 4), (4, 4), (0, 0)), constant_values=128))
        return cv2.imencode(".png", np.hstack(halves)[..., ::-1])[1].tobytes()


@dataclass
class Failure:
    what: str
    on: str
    millimetres: tuple[int, ...]
    """Left, top, right and bottom, from the top left corner of the page named by `on`."""
    picture: bytes = field(repr=False)


@dataclass
class PageVerdict:
    original: int
    result: list[int]
    """Page numbers, from 1. An open book becomes two."""
    pixels: Literal["identical", "within the bound", "beyond the bound", "recoded", "flattened"] = "identical"
    pixels_changed: int | None = None
    lost_marks: int | None = None
    cer: float | None = None
    jbig2: bool = False
    symbol_coding: bool = False
    problems: list[str] = field(default_factory=list)
    """A sentence for each failure."""
    failures: list[Failure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def fail(self, what: str, view: View, place: Place = WHOLE) -> None:
        """Record a failure, with its place and its picture."""
        if len(self.failures) == MOST_FAILURES:
            self.problems[MOST_FAILURES:] = ["there are further failures"]
            return
        edges = tuple(round(edge * 25.4 / 72) for edge in np.multiply(place, view.points * 2))
        where = f", {edges[0]} mm from the left and {edges[1]} mm from the top of {view.name}"
        self.problems.append(what + where * (place != WHOLE))
        self.failures.append(Failure(what, view.name, edges, view.picture(place)))


@dataclass
class Verdict:
    passed: bool
    problems: list[str]
    """Those that belong to no page."""
    pages: list[PageVerdict]
    jbig2: bool
    symbol_coding: bool
    """Anywhere in the result, also where no page uses it."""
