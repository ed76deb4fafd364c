"""OCRmyPDF's command line, for commands that pass options on to it."""

import argparse
from functools import cache
from itertools import takewhile

import ocrmypdf
from ocrmypdf import cli

from ocrmypdf_docrestore.host.versions import BEFORE_17


@cache
def parser() -> argparse.ArgumentParser:
    hosts = cli.get_parser()
    if BEFORE_17:
        ocrmypdf.api.get_plugin_manager([]).hook.add_options(parser=hosts)  # type: ignore[attr-defined]
    else:
        ocrmypdf.api.setup_plugin_infrastructure().add_options(parser=hosts)
    hosts.prog, hosts.usage = "docrestore", argparse.SUPPRESS
    return hosts


def parse_arguments(arguments: list[str]) -> tuple[list[str], argparse.Namespace]:
    """Split a command line into any number of file names, in order, and OCRmyPDF's options."""
    parsed, names = parser().parse_known_args(["-", "-", *arguments])
    if unknown := [name for name in takewhile("--".__ne__, names) if name.startswith("-")]:
        parser().error(f"unknown option {unknown[0]}; see ocrmypdf --help")
    return [name for name in names if name != "--"], parsed
