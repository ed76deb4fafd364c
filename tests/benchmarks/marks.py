"""Count the marks that whole jobs lose from generated scans and photos.

python -m tests.benchmarks.marks --seed 1 [--count 20] [--kinds scan lid photo]
"""

import argparse
import tempfile
from pathlib import Path

from tests.jobs import record, run
from tests.judges.mark_sheet import Scene, pages_of

KINDS = ("scan", "lid", "photo")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=1, help="the first")
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    arguments, total = parser.parse_args(), 0
    with tempfile.TemporaryDirectory() as folder:
        for kind in arguments.kinds:
            for seed in range(arguments.seed, arguments.seed + arguments.count):
                scene, source = Scene(kind, seed), Path(folder, "sheet.jpg")
                source.write_bytes(scene.jpeg())
                output = run(source, output_type="pdfa")
                total += len(lost := scene.lost(pages_of(output)))
                methods = [(page.get("geometry") or {}).get("method") for page in record(output)["pages"]]
                print(
                    kind,
                    seed,
                    f"{output.stat().st_size} bytes, flattened by {methods}; lost:",
                    lost,
                    flush=True,
                )
    print(total, "marks lost")
    return bool(total)


if __name__ == "__main__":
    raise SystemExit(main())
