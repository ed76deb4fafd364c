"""The paper's protocol through the flag: the share of wrong pixels that a whole job removes, in eight faces.

python -m tests.benchmarks.faces
"""

import tempfile
from pathlib import Path

import numpy as np

from tests.benchmarks.methods import VARIANCES, clean_page, noisy
from tests.decoders import poppler
from tests.jobs import run
from tests.scans import save_scan

FACES = """LiberationSerif-Regular LiberationSans-Regular LiberationMono-Regular Carlito-Regular Lato-Regular
    DejaVuSerif DejaVuSans Vollkorn-Regular"""


def main():
    rng = np.random.default_rng(0)
    for face in FACES.split():
        clean = clean_page(face, 46)
        scans = [noisy(clean, variance, rng) for variance in VARIANCES]
        with tempfile.TemporaryDirectory() as folder:
            restored = list(poppler(run(save_scan(Path(folder, "in.pdf"), scans))))
        before, after = (np.count_nonzero(np.array(one) != clean) for one in (scans, restored))
        print(f"{face:26} {1 - after / before:.0%}", flush=True)


if __name__ == "__main__":
    main()
