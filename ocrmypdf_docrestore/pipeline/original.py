"""A grey or colour page as it came, which the gate compares with whatever is proposed in its place."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ocrmypdf_docrestore.guard import (
    Code,
    Fault,
    MappedPage,
    check_codes,
    check_flattening,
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

    @cached_property
    def codes(self) -> list[Code]:
        """The barcodes that decode on the page."""
        return find_codes(self.pixels, self.dpi)

    def faults_of(self, drawn: np.ndarray) -> list[Fault]:
        """Return where `drawn`, the page as it would be stored, fails the gate.

        Two changes that each pass can fail together, so a flattened page is also held against its photo.
        """
        faults = check_page(self.pixels, drawn, self.dpi, colour=self.colour)
        faults += check_codes(self.codes, drawn)
        if faults or self.photo is None:
            return faults
        photo, grid = self.photo
        faults = check_flattening(photo, [MappedPage(drawn, self.dpi, grid)], colour=self.colour)
        return [fault for fault in faults if fault.page == 0]  # what lies outside was settled with the map
