"""Parse the command line. Each command is imported only when it runs."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from ocrmypdf_docrestore.cli.errors import UsageError

PASSED_ON = (
    "Any other option goes to OCRmyPDF, such as -l deu or --docrestore-mode lossless: see ocrmypdf --help."
)


def parser() -> argparse.ArgumentParser:
    main = argparse.ArgumentParser(prog="docrestore", description="Companion to `ocrmypdf --docrestore`.")
    main.add_argument("--version", action="version", version=version("ocrmypdf-docrestore"))
    commands = main.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, **more: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False, **more)  # type: ignore[arg-type]

    convert = command(
        "convert",
        "Turn photos and scans, in the order given, into one searchable PDF/A.",
        usage="docrestore convert FILE [FILE ...] -o OUT.pdf [options]",
        epilog=PASSED_ON,
    )
    convert.add_argument("-o", "--output", required=True, metavar="OUT.pdf", help="the PDF to write")

    verify = command(
        "verify",
        "Check a result against its original, from the two files alone.",
        epilog="Exit status: 0 if it passes, 1 if not, 2 if it could not be checked.",
    )
    verify.add_argument("original", help="the PDF or picture that was the input")
    verify.add_argument("result", help="the PDF that was written")
    verify.add_argument("-l", "--language", default="eng", help="Tesseract's languages, such as eng+deu")
    verify.add_argument("--json", action="store_true", help="print JSON in place of the table")
    verify.add_argument(
        "--pictures", type=Path, metavar="FOLDER", help="write a picture of each failure beside the original"
    )
    verify.add_argument(
        "--mode", choices=["generic", "g4"], help="fail on any coding that this --docrestore-mode forbids"
    )

    batch = command(
        "batch",
        "Process a folder tree. Run it again to resume.",
        usage="docrestore batch IN OUT [--scheduler ADDRESS] [options]",
        epilog=f"--jobs is the number of files at once; by default, one for each core. {PASSED_ON}",
    )
    batch.add_argument(
        "--scheduler", metavar="ADDRESS", help="a Dask cluster that sees IN and OUT at the same paths"
    )

    command("prepare", "Compile for this machine now, so that the first job need not.")
    return main


def main(argv: Sequence[str] | None = None) -> int:
    arguments, rest = parser().parse_known_args(argv)
    try:
        from ocrmypdf_docrestore import host

        if not host.SUPPORTED:
            raise UsageError(host.REFUSAL)
        if rest and arguments.command in ("verify", "prepare"):
            raise UsageError(f"unknown arguments: {' '.join(rest)}; see --help")
        return import_module(f"ocrmypdf_docrestore.cli.{arguments.command}").run(arguments, rest)
    except (UsageError, OSError) as error:
        print(f"docrestore {arguments.command}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"docrestore {arguments.command}: interrupted", file=sys.stderr)
        return 130


if __name__ == "__main__":
    sys.exit(main())
