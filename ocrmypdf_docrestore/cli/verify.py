"""`docrestore verify`: a table for people, or JSON for programs."""

import argparse
import dataclasses
import json
from contextlib import closing
from pathlib import Path

from ocrmypdf.helpers import available_cpu_count
from rich import box
from rich.console import Console
from rich.table import Table

from ocrmypdf_docrestore.audit.documents import Document
from ocrmypdf_docrestore.audit.verify import PageVerdict, Verdict, verify
from ocrmypdf_docrestore.cli.errors import UsageError, reading
from ocrmypdf_docrestore.guard import Reader, ReadingError
from ocrmypdf_docrestore.workers import threads


def run(arguments: argparse.Namespace, _: list[str]) -> int:
    reader = Reader(tuple(arguments.language.split("+")))
    with _opened(arguments.original) as original, _opened(arguments.result) as result:
        try:
            with threads(available_cpu_count()):
                verdict = verify(original, result, reader)
        except ReadingError as error:
            raise UsageError(
                f"{error}; verify needs Tesseract with the languages {arguments.language}"
            ) from None
    if arguments.json:
        print(json.dumps(dataclasses.asdict(verdict), indent=1))
    else:
        _show(verdict)
    return 0 if verdict.passed else 1


def _opened(name: str) -> closing[Document]:
    with reading(Path(name)):
        return closing(Document(Path(name)))


def _show(verdict: Verdict) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    table = Table("Page", "Pixels", "Changed", "Lost marks", "CER", "Symbols", "Verdict", box=box.SIMPLE_HEAD)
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
        console.print(f"{problem.capitalize()}.", style="red")
    console.print(
        "Passed." if verdict.passed else "FAILED.", style="bold green" if verdict.passed else "bold red"
    )


def _cells(page: PageVerdict) -> list[str]:
    moved = "" if page.result == [page.original] else f" → {', '.join(map(str, page.result))}"
    found = "" if page.words_found is None else f", {page.words_found:.0%} of words"
    return [
        f"{page.original}{moved}",
        page.pixels + found,
        "–" if page.pixels_changed is None else f"{page.pixels_changed:,}",
        "–" if page.lost_marks is None else str(page.lost_marks),
        "–" if page.cer is None else f"{page.cer:.1%}",
        "yes" if page.symbol_coding else "no",
        "FAILED" if page.problems else "partly checked" if page.pixels == "flattened" else "ok",
    ]
