"""What the commands tell the user in one line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class UsageError(Exception):
    """The command cannot do what was asked; the message says why."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in any complaint about it."""
    import pikepdf

    from ocrmypdf_docrestore.pdf.photos import PictureError

    try:
        yield
    except pikepdf.PasswordError:
        raise UsageError(f"{path} is encrypted; remove the password first, as with qpdf --decrypt") from None
    except PictureError as error:
        raise UsageError(f"{path}: {error}") from None
    except pikepdf.PdfError:
        raise UsageError(f"{path} is neither a PDF nor a picture that can be read") from None
