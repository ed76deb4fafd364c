"""A grey or colour page as it came, which the gate compares with whatever is proposed in its place."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ocrmypdf_docrestore.guard import (
    Code,
    Fault,
    MappedPage,
    Rounds,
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

    def faults_of(self, drawn: np.ndarray) -> list[Fault]:
        """Return where `drawn`, the page as it would be stored, fails the gate.

        Two changes that each pass can fail together, so a flattened page is also held against its photo.
        """
        faults = self._against_page.faults_of(drawn) + check_codes(self.codes, drawn)
        return faults if faults or self.photo is None else self._against_photo.faults_of(drawn)

    @cached_property
    def _against_page(self) -> Rounds:
        pixels, dpi, colour = self.pixels, self.dpi, self.colour
        return Rounds(lambda drawn, watched: check_page(pixels, drawn, dpi, colour=colour, watched=watched))

    @cached_property
    def _against_photo(self) -> Rounds:
        assert self.photo is not None
        photo, grid = self.photo
        unfolded = UnfoldedPhoto.of(photo, [MappedPage(self.pixels, self.dpi, grid)], colour=self.colour)
        on_page = replace(unfolded, outside=[])  # what lies outside was settled with the map
        return Rounds(lambda drawn, watched: on_page.faults_of([drawn], watched))
