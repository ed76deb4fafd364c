"""Size, time and memory of `ocrmypdf --docrestore` for each one-bit document, beside the peers.

python -m tests.benchmarks.bilevel SHARED OUT [--only NAME ...] [--check] [options for ocrmypdf]

Outputs that are already in OUT are measured and not made again.
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pikepdf

from ocrmypdf_docrestore.guard.bound import radius_for
from ocrmypdf_docrestore.pdf.content import content_of
from tests.benchmarks.common import PRINT_SET, PROGRAMS, Cost, dpi_of, geometric_mean, inks, peers, timed
from tests.decoders import poppler
from tests.promise import broken_clauses


def image_bytes(path):
    """Images and dictionaries as they lie in the file."""
    with pikepdf.open(path) as pdf:
        images = [placed.image for page in pdf.pages for placed in content_of(page).images]
        shared = [image.get("/DecodeParms", {}).get("/JBIG2Globals") for image in images]
        return sum(
            {item.objgen: len(item.read_raw_bytes()) for item in images + shared if item is not None}.values()
        )


def check(source, output):
    """By Poppler's decoding and the tests' own statement of the bound."""
    pairs = [
        (old, new)
        for old, new in zip(inks(source), poppler(output), strict=True)
        if not np.array_equal(old, new)
    ]
    broken = sum(bool(broken_clauses(old, new, radius_for(dpi_of(source)))) for old, new in pairs)
    return f"{len(pairs)} pages changed, {broken} beyond the bound"


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("shared", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--check", action="store_true")
    arguments, options = parser.parse_known_args()
    arguments.out.mkdir(exist_ok=True)
    table, ratios = peers(), {}
    print(f"{'against jbig2enc generic':36} pages    bytes  ours jbig2enc -s  minidjvu  core s/page  MB")
    for name in arguments.only or table:
        source, output = arguments.shared / f"corpus/bilevel/{name}.tif", arguments.out / f"{name}.pdf"
        if not (costs := output.with_suffix(".cost")).exists():
            job = [PROGRAMS / "ocrmypdf", "-q", "--docrestore-report", output.with_suffix(".json"), *options]
            costs.write_text(json.dumps(asdict(timed(*job, source, output))))
        cost, size, row = Cost(**json.loads(costs.read_text())), image_bytes(output), table[name]
        generic, pages = int(row["jbig2enc_generic"]), int(row["pages"])
        ratios[name] = [generic / int(one) for one in (size, row["jbig2enc_lossy"], row["minidjvu_lossy"])]
        print(
            "{:36} {:5} {:8} {:5.2f} {:11.2f} {:9.2f}".format(name, pages, size, *ratios[name]),
            f"{cost.core_seconds / pages:12.2f} {cost.megabytes:4.0f}",
            check(source, output) if arguments.check else "",
            flush=True,
        )
    for title, names in (("print set", PRINT_SET), ("all", table)):
        if set(names) <= set(ratios):
            means = map(geometric_mean, zip(*(ratios[name] for name in names), strict=True))
            print("{:51} {:5.2f} {:11.2f} {:9.2f}".format(title, *means))


if __name__ == "__main__":
    main()
