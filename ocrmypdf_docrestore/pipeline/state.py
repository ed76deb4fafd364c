"""What the hook before OCR leaves for the one after. It lies in the work folder, and so ends with the job."""

import pickle
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from ocrmypdf_docrestore.audit.record import Digest, Geometry
from ocrmypdf_docrestore.pdf.pages import ShownImage

_FILE = "docrestore-state.json"
SUMMARY_KEY = "/DocRestore"
"""In DocInfo, for later jobs. A key of our own there keeps PDF/A valid, which a namespace in XMP does not."""


class Request(BaseModel, frozen=True):
    """What the user asked for, noted before the host or the plugin has rewritten any of it."""

    options: dict[str, str] = {}
    inputs: list[Digest] = []


class PreparedPage(BaseModel, frozen=True):
    """One page as OCR gets it."""

    source_page: int
    """Its number in the input, from 1."""
    lossy_jbig2: bool = False
    """Whether it came with JBIG2 that may already differ from its scan. Ghostscript would hide that."""
    geometry: Geometry | None = None
    """It is present if the page was flattened."""
    turn: float = 0
    """The degrees by which --deskew turned its content anticlockwise."""
    reasons: list[str] = []


class State(BaseModel, frozen=True):
    """The job as it stands when OCR starts."""

    request: Request
    earlier_summary: str
    """It is empty unless the input is the output of a job that was free to change pixels."""
    pages: list[PreparedPage]

    @property
    def has_flat_pages(self) -> bool:
        return any(page.geometry for page in self.pages)

    def save(self, work_folder: Path) -> None:
        (work_folder / _FILE).write_text(self.model_dump_json(), encoding="utf-8")

    @classmethod
    def load(cls, work_folder: Path) -> "State | None":
        """Return None for a job that the host did not validate, as in its hOCR API."""
        file = work_folder / _FILE
        return cls.model_validate_json(file.read_bytes()) if file.exists() else None


@dataclass(frozen=True)
class MappedPhoto:
    """The photo that a flat page was made of, and the map between them, kept for the gate's last look."""

    photo: ShownImage
    grid: np.ndarray

    def save(self, work_folder: Path, number: int) -> None:
        (work_folder / f"{number + 1:06d}_docrestore_photo").write_bytes(pickle.dumps(self))

    @staticmethod
    def load(work_folder: Path, number: int) -> "MappedPhoto":
        return pickle.loads((work_folder / f"{number + 1:06d}_docrestore_photo").read_bytes())
