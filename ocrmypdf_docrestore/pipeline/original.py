"""A grey or colour page as it came, which the gate compares with whatever is proposed in its place."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ocrmypdf_docrestore.guard import (
    Code,
    Fault,
    MappedPage,
    UnfoldedPhoto,
    check_codes,
    check_page,
    find_codes,
)


@dataclass(frozen=True)
class Original:
    pixels: np.ndarray
    dpi: float
    colour: bool = True
    """It is False if the user asked for black and white, so that tints may go."""
    photo: tuple[np.ndarray, np.ndarray] | None = None
    """For a flattened page, the pixels of its photo and the map into them."""
    known_codes: list[Code] | None = None
    """Its barcodes, if it has been searched before."""

    @cached_property
    def codes(self) -> list[Code]:
        """The barcodes that decode on the page."""
        return find_codes(self.pixels, self.dpi) if self.known_codes is None else self.known_codes

    @cached_property
    def _unfolded(self) -> UnfoldedPhoto | None:
        if self.photo is None:
            return None
        photo, grid = self.photo
        return UnfoldedPhoto.of(photo, [MappedPage(self.pixels, self.dpi, grid)], colour=self.colour)

    def faults_of(self, drawn: np.ndarray) -> list[Fault]:
        """Return where `drawn`, the page as it would be stored, fails the gate.

        Two changes that each pass can fail together, so a flattened page is also held against its photo.
        """
        faults = check_page(self.pixels, drawn, self.dpi, colour=self.colour)
        faults += check_codes(self.codes, drawn)
        if faults or self._unfolded is None:
            return faults
        faults = self._unfolded.faults_of([drawn])
        return [fault for fault in faults if fault.page == 0]  # what lies outside was settled with the map
