"""Every file of the corpus through the flag, beside the same job without the plugin.

python -m tests.benchmarks.corpus SHARED OUT PATTERN ... [--lossless] [--verify] [options for ocrmypdf]

A pattern is such as 'tone/*', or 'print' for the print set. What OUT already holds is not made again.
Times mean something only on an idle machine.
"""

import argparse
import json
import subprocess
from dataclasses import asdict
from pathlib import Path

import pikepdf

from tests.benchmarks.common import PRINT_SET, PROGRAMS, Cost, geometric_mean, timed


def files(shared, pattern):
    patterns = [f"bilevel/{name}.tif" for name in PRINT_SET] if pattern == "print" else [pattern]
    found = sorted(path for one in patterns for path in (shared / "corpus").glob(one))
    return [path for path in found if path.suffix not in (".tsv", ".txt") and ".flat" not in path.name]


def language(source):
    return ["-l", "rus" if "cyrillic" in source.name or "_ru_" in source.name else "eng"]


def made(source, output, options, may_fail=False):
    if not (costs := output.with_suffix(".cost")).exists():
        output.parent.mkdir(parents=True, exist_ok=True)
        options = [*options, *language(source), *["--redo-ocr"] * (source.suffix == ".pdf")]
        try:
            cost = timed(PROGRAMS / "ocrmypdf", "-q", *options, source, output)
        except SystemExit:
            if may_fail:
                return None
            raise
        costs.write_text(json.dumps(asdict(cost)))
    return Cost(**json.loads(costs.read_text()))


def without_plugin(source, output, options):
    """It refuses a photo that states no credible resolution, and HEIC."""
    return made(source, output, options, True) or made(source, output, [*options, "--image-dpi", "200"], True)


def text_layer(path):
    """The bytes of the recognised text as they lie in the file. Ghostscript moves it into the page."""
    with pikepdf.open(path) as pdf:
        streams = []
        for page in pdf.pages:
            own = [form for name, form in page.Resources.get("/XObject", {}).items() if "/OCR-" in name]
            streams += own or [page.Contents] * isinstance(page.get("/Contents"), pikepdf.Stream)
        return sum(len(stream.read_raw_bytes()) for stream in streams)


def verdict(source, output):
    if not (saved := output.with_suffix(".verdict")).exists():
        command = [PROGRAMS / "docrestore", "verify", "--json", *language(source), source, output]
        saved.write_bytes(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    found = json.loads(saved.read_text())
    problems = [f"page {page['original']}: {one}" for page in found["pages"] for one in page["problems"]]
    return "verified" if found["passed"] else f"FAILED {found['problems'] + problems}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("shared", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("patterns", nargs="+")
    parser.add_argument("--lossless", action="store_true", help="time that mode as well")
    parser.add_argument("--verify", action="store_true")
    arguments, options = parser.parse_known_args()
    print(f"{'of the job without the plugin':36}   size   text   time lossless")
    for pattern in arguments.patterns:
        ratios, seconds = [], []
        for source in files(arguments.shared, pattern):
            plain, ours, exact = (
                arguments.out / kind / f"{source.stem}.pdf" for kind in ("plain", "restore", "lossless")
            )
            base = without_plugin(source, plain, options)
            costs = [made(source, ours, [*options, "--docrestore-report", ours.with_suffix(".json")])]
            if arguments.lossless:
                costs.append(made(source, exact, [*options, "--docrestore-mode", "lossless"]))
            row = []
            if base:
                row = [ours.stat().st_size / plain.stat().st_size]
                row += [(text_layer(ours) or 1) / (text_layer(plain) or text_layer(ours) or 1)]
                row += [cost.seconds / base.seconds for cost in costs]
                ratios.append(row)
                seconds.append([cost.seconds for cost in (base, *costs)])
            checked = verdict(source, ours) if arguments.verify else ""
            print(f"{source.stem:36}", *(f"{ratio:6.2f}" for ratio in row), checked, flush=True)
        for title, summary in ("geometric mean", geometric_mean), ("worst", max):
            print(
                f"{pattern + ', ' + title:36}", *(f"{summary(one):6.2f}" for one in zip(*ratios, strict=True))
            )
        print(f"{pattern}, seconds in all:", *(f"{sum(one):.0f}" for one in zip(*seconds, strict=True)))


if __name__ == "__main__":
    main()
