"""`docrestore prepare`: compile the kernels and cache them."""

import argparse

from ocrmypdf_docrestore.pipeline import warmup


def run(*_: argparse.Namespace | list[str]) -> int:
    print("Compiling, unless that has been done; it can take half a minute.")
    warmup.run()
    print("Ready.")
    return 0
