"""Other people's JBIG2 decoders, as judges of ours."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image


def jbig2dec(page, shared=b""):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "globals").write_bytes(shared)
        (folder / "page").write_bytes(page)
        streams = ["globals", "page"] if shared else ["page"]
        subprocess.run(["jbig2dec", "-q", "-e", "-t", "pbm", "-o", "out", *streams], cwd=folder, check=True)
        return (~np.asarray(Image.open(folder / "out"))).astype(np.uint8)
