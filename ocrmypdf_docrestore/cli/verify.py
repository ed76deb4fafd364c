"""`docrestore verify`: a table for people, or JSON for programs."""

import argparse
import dataclasses
import json
from contextlib import closing
from pathlib import Path

import pikepdf
import pypdfium2
from ocrmypdf.helpers import available_cpu_count
from rich import box
from rich.console import Console
from rich.table import Table

from ocrmypdf_docrestore.audit.documents import Document
from ocrmypdf_docrestore.audit.verdict import PageVerdict, Verdict
from ocrmypdf_docrestore.audit.verify import verify
from ocrmypdf_docrestore.cli.errors import UsageError, reading
from ocrmypdf_docrestore.guard import Reader, ReadingError
from ocrmypdf_docrestore.host import tesseract_program
from ocrmypdf_docrestore.workers import threads


def run(arguments: argparse.Namespace, _: list[str]) -> int:
    reader = Reader(tuple(arguments.language.split("+")), program=tesseract_program())
    with _opened(arguments.original) as original, _opened(arguments.result) as result:
        try:
            with threads(available_cpu_count()):
                verdict = verify(original, result, reader, arguments.mode)
        except ReadingError as error:
            raise UsageError(
                f"{error}; verify needs Tesseract with the languages {arguments.language}"
            ) from None
        except (pikepdf.PdfError, pypdfium2.PdfiumError) as error:
            raise UsageError(f"a page is too damaged to be checked: {error}") from None
    found = dataclasses.asdict(verdict)
    for page in found["pages"]:
        for number, failure in enumerate(page["failures"], 1):
            name = f"page-{page['original']}-failure-{number}.png"
            failure["picture"] = _saved(failure["picture"], arguments.pictures, name)
    if arguments.json:
        print(json.dumps(found, indent=1))
    else:
        _show(verdict, arguments.pictures)
    return 0 if verdict.passed else 1


def _opened(name: str) -> closing[Document]:
    with reading(Path(name)):
        return closing(Document(Path(name)))


def _saved(picture: bytes, folder: Path | None, name: str) -> str | None:
    """Write a failure's picture, if pictures were asked for, and return its path."""
    if folder is None:
        return None
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(picture)
    return str(folder / name)


def _show(verdict: Verdict, pictures: Path | None) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    table = Table("Page", "Pixels", "Changed", "Lost marks", "CER", "JBIG2", "Verdict", box=box.SIMPLE_HEAD)
    for page in verdict.pages:
        table.add_row(*_cells(page), style="red" if page.problems else None)
    console.print(table)
    for note in dict.fromkeys(note for page in verdict.pages for note in page.notes):
        numbers = ", ".join(str(page.original) for page in verdict.pages if note in page.notes)
        console.print(f"Page {numbers}: {note}.")
    for page in verdict.pages:
        for problem in page.problems:
            console.print(f"Page {page.original}: {problem}.", style="red")
    for problem in verdict.problems:
        console.print(f"{problem[0].upper()}{problem[1:]}.", style="red")
    if any(page.failures for page in verdict.pages):
        hint = "Add --pictures FOLDER to see each failure beside the original."
        console.print(f"Each failure is shown beside the original in {pictures}." if pictures else hint)
    console.print(
        "Passed." if verdict.passed else "FAILED.", style="bold green" if verdict.passed else "bold red"
    )


def _cells(page: PageVerdict) -> list[str]:
    moved = "" if page.result == [page.original] else f" → {', '.join(map(str, page.result))}"
    return [
        f"{page.original}{moved}",
        page.pixels,
        "–" if page.pixels_changed is None else f"{page.pixels_changed:,}",
        "–" if page.lost_marks is None else str(page.lost_marks),
        "–" if page.cer is None else f"{page.cer:.1%}",
        "symbols" if page.symbol_coding else "generic" if page.jbig2 else "none",
        "FAILED" if page.problems else "ok",
    ]
