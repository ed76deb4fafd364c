"""Writing a file so that it is either whole or absent."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL_SUFFIX = ".docrestore-partial"


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes `target`'s place if the block ends without an error."""
    partial = target.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    try:
        yield partial
        move_into_place(partial, target)
    finally:
        partial.unlink(missing_ok=True)


def move_into_place(finished: Path, target: Path) -> None:
    """Flush the file to disk and rename it, so that a power cut cannot leave the name without the data."""
    with finished.open("r+b") as file:
        os.fsync(file.fileno())
    finished.replace(target)
