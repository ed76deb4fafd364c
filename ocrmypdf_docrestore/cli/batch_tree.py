"""Which files a batch takes, and where each one's output goes."""

import os
import re
import shutil
import unicodedata
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

from ocrmypdf_docrestore.files import PARTIAL_SUFFIX

SUFFIXES = re.compile(r"\.(pdf|tiff?|jpe?g|jfif|mpo|png|hei[cf]|avif|webp|bmp|gif|jp2|p[bgp]m)", re.I)


def pairs(
    source: Path, target: Path, ignored: Callable[[Path], None], unreadable: Callable[[OSError], None]
) -> Iterator[tuple[Path, Path]]:
    """Yield each input with its output. A PDF keeps its name and a picture gains .pdf."""
    for name, folders, files in os.walk(source, onerror=unreadable):
        folder = Path(name)
        folders[:] = sorted(one for one in folders if not one.startswith(".") and folder / one != target)
        for link in filter(Path.is_symlink, (folder / one for one in folders)):
            ignored(link)
        taken = {_folded(one) for one in folders}
        for path in sorted((folder / one for one in files if not one.startswith(".")), key=_pdfs_first):
            if not SUFFIXES.fullmatch(path.suffix):
                ignored(path)
                continue
            output = next(one for one in _names(path) if _folded(one) not in taken)
            taken.add(_folded(output))
            yield path, target / folder.relative_to(source) / output


def remove_partials(target: Path) -> None:
    """Delete what killed workers left behind."""
    for partial in list(target.rglob(f".*{PARTIAL_SUFFIX}")):
        shutil.rmtree(partial, ignore_errors=True)


def _pdfs_first(path: Path) -> tuple[bool, str]:
    return path.suffix.lower() != ".pdf", path.name


def _names(path: Path) -> Iterator[str]:
    stem, suffix = (path.stem, path.suffix) if path.suffix.lower() == ".pdf" else (path.name, ".pdf")
    return (f"{stem}.{number}{suffix}" if number > 1 else stem + suffix for number in count(1))


def _folded(name: str) -> str:
    """Return a key that is equal for names that some file system takes for the same."""
    return unicodedata.normalize("NFC", name).casefold()
