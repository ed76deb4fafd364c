"""SHA-256 of files and streams."""

import hashlib
import io
import os
from pathlib import Path
from typing import IO

from ocrmypdf_docrestore.audit.record import Digest


def digest(name: str, source: bytes | Path | IO[bytes]) -> Digest:
    """Hash bytes or a file. An open file is read from its start, and left there."""
    if isinstance(source, bytes | Path):
        with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
            return digest(name, file)
    sha256 = hashlib.file_digest(source, "sha256").hexdigest()  # type: ignore[call-overload]
    size = source.seek(0, os.SEEK_END)
    source.seek(0)
    return Digest(name=printable(name), bytes=size, sha256=sha256)


def printable(name: str) -> str:
    """Return a file name, with any bytes that are not UTF-8 escaped."""
    return os.fsencode(name).decode(errors="backslashreplace")
