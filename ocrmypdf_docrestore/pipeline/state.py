"""What one hook of a job leaves for the next. It lies in the work folder, and so ends with the job."""

from pathlib import Path

from pydantic import BaseModel

from ocrmypdf_docrestore.audit.record import Digest, PageRecord

_FILE = "docrestore-state.json"


class Request(BaseModel, frozen=True):
    """What the user asked for, noted before the host or the plugin has rewritten any of it."""

    options: dict[str, str] = {}
    inputs: list[Digest] = []


class State(BaseModel, frozen=True):
    """The job as it stands when OCR starts."""

    request: Request
    earlier: str
    settled: list[int]
    pages: list[PageRecord]
    allowances: list[int | None]

    def save(self, work_folder: Path) -> None:
        (work_folder / _FILE).write_text(self.model_dump_json(), encoding="utf-8")

    @classmethod
    def load(cls, work_folder: Path) -> "State | None":
        """Return None for a job that the host did not validate, as in its hOCR API."""
        file = work_folder / _FILE
        return cls.model_validate_json(file.read_bytes()) if file.exists() else None
