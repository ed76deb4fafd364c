"""ONNX Runtime is never loaded with its telemetry on. The tests stop at the import, and send nothing."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.scans import FIXTURES

HOOK = """
import os, sys

class Stop:
    def find_spec(self, name, *_):
        if name == "onnxruntime":
            with open(os.environ["SEEN"], "a") as seen:
                seen.write(os.environ.get("ORT_DISABLE_TELEMETRY", "unset") + "\\n")
            os._exit(0)

sys.meta_path.insert(0, Stop())
"""
WORKER = """
import pathlib
from ocrmypdf_docrestore import host
from ocrmypdf_docrestore.cli.batch_file import Work, process
process(Work(pathlib.Path("in/photo.jpg"), pathlib.Path("out.pdf"), host.parse_arguments([])[1]))
"""
WAYS_IN = {
    "flag": ["-m", "ocrmypdf", "--docrestore", "in/photo.jpg", "out.pdf"],
    "api": ["-c", "import ocrmypdf; ocrmypdf.ocr('in/photo.jpg', 'out.pdf', docrestore=True)"],
    "convert": ["-m", "ocrmypdf_docrestore.cli", "convert", "in/photo.jpg", "-o", "out.pdf"],
    "batch": ["-m", "ocrmypdf_docrestore.cli", "batch", "in", "out"],
    "what a cluster's worker runs": ["-c", WORKER],
}


@pytest.mark.parametrize("way", WAYS_IN)
def test_telemetry_is_off_before_onnx_runtime_is_imported(tmp_path, way):
    (tmp_path / "sitecustomize.py").write_text(HOOK)
    (tmp_path / "in").mkdir()
    shutil.copy(FIXTURES / "photo.jpg", tmp_path / "in")
    search = os.pathsep.join([str(tmp_path), *sys.path])
    environment = os.environ | {"PYTHONPATH": search, "SEEN": "seen", "ORT_DISABLE_TELEMETRY": "0"}
    subprocess.run([sys.executable, *WAYS_IN[way]], cwd=tmp_path, env=environment, check=False)
    assert set((tmp_path / "seen").read_text().split()) == {"1"}
