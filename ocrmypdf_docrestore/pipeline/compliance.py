"""The codings that `generic` and `g4` forbid are removed from the whole file, or the job fails."""

from pathlib import Path

import numpy as np
import pikepdf
from ocrmypdf.exceptions import InputFileError

from ocrmypdf_docrestore import jbig2
from ocrmypdf_docrestore.options import Mode
from ocrmypdf_docrestore.pdf.codings import Jbig2Image, jbig2_images, recode
from ocrmypdf_docrestore.pdf.reading import all_images, is_one_bit
from ocrmypdf_docrestore.pdf.writing import Coded, g4, shield
from ocrmypdf_docrestore.refusal import RefusalError

_FORBIDDEN = {"generic": "symbol-coded JBIG2", "g4": "JBIG2"}


def remove_forbidden(pdf: pikepdf.Pdf, mode: Mode) -> None:
    """Recode, pixel for pixel, each image whose coding the mode forbids."""
    found = forbidden_images(pdf, mode)
    try:
        recode(pdf, found, g4 if mode == "g4" else _generic)
    except RefusalError as error:
        raise _failure(mode, f"an image cannot be recoded: {error}") from error
    if mode == "g4":  # with jbig2enc installed, the stock optimiser would make JBIG2 of them
        for image in filter(is_one_bit, all_images(pdf)):
            shield(image)


def require_none_forbidden(result: Path, mode: Mode) -> None:
    """Look at the file as it was saved."""
    with pikepdf.open(result) as pdf:
        if forbidden_images(pdf, mode):
            raise _failure(mode, "the saved file still has some")


def forbidden_images(pdf: pikepdf.Pdf, mode: Mode) -> list[Jbig2Image]:
    return [one for one in jbig2_images(pdf) if mode == "g4" or one.symbolic] if mode in _FORBIDDEN else []


def _generic(ink: np.ndarray) -> Coded:
    """The stream does not claim to be lossless, since the symbols that it replaces may not have been."""
    return Coded(jbig2.page_stream(ink), ink.shape)


def _failure(mode: Mode, reason: str) -> InputFileError:
    return InputFileError(f"--docrestore-mode {mode} allows no {_FORBIDDEN[mode]}, and {reason}")
