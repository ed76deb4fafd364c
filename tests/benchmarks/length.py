"""Whether time and memory for each page stay level as a document grows.

python -m tests.benchmarks.length [PAGES ...]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.common import PROGRAMS, timed
from tests.scans import coverage, prose, save_scan, scanned


def make(count, path):
    """Pages of about 450 glyphs, whose words repeat every 40 pages and whose noise never does."""
    clean = [coverage(prose(10, seed)) for seed in range(40)]
    save_scan(Path(path), [scanned(clean[number % 40], number) for number in range(int(count))])


def last_page_seconds(pdf, count):
    command = ["pdftoppm", "-f", count, "-l", count, "-gray", pdf]
    return min(timed(*command, stdout=subprocess.DEVNULL).core_seconds for _ in range(5))


def main():
    if sys.argv[1:2] == ["--make"]:
        return make(*sys.argv[2:])
    with tempfile.TemporaryDirectory() as folder:
        source, output, generic = (Path(folder, name) for name in ("in.pdf", "out.pdf", "generic.pdf"))
        for count in sys.argv[1:] or ("80", "800"):
            # In a process of its own, since a child's peak memory starts from its parent's.
            timed(sys.executable, "-m", __spec__.name, "--make", count, source)
            cost = timed(PROGRAMS / "ocrmypdf", "-q", "--docrestore", source, output)
            recode = ["-q", "--skip-text", "--pages", count, "--docrestore-mode", "generic"]
            timed(PROGRAMS / "ocrmypdf", *recode, output, generic)
            print(
                f"{count} pages: {cost.core_seconds / int(count):.3f} core s a page,",
                f"{cost.megabytes:.0f} MB; last page in Poppler {last_page_seconds(output, count):.3f} s,",
                f"and {last_page_seconds(generic, count):.3f} s when it is coded generically",
                flush=True,
            )


if __name__ == "__main__":
    main()
