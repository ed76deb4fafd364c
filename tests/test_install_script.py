"""The install script, run with no index on a server that has empty packages and no pip of its own."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / "docs" / "servers" / "install-docrestore.sh"


def wheel(folder, name, version, needs=""):
    with zipfile.ZipFile(path := folder / f"{name}-{version}-py3-none-any.whl", "w") as archive:
        info = f"{name}-{version}.dist-info"
        needs = needs and f"Requires-Dist: {needs}\n"
        archive.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}"
        )
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/RECORD", "")
        archive.writestr(f"{name}/cli.py", "print('prepared')")
    return path


@pytest.mark.parametrize(
    ("has", "needs", "message", "managed"),
    [
        ("16.5.0", "ocrmypdf>=16.6", "this server has 16.5.0", False),
        ("17.4.2", "ocrmypdf>=17.9", "pip could not add it", False),
        ("16.12.0", "ocrmypdf>=16.6", "", False),
        ("16.7.0+dfsg1", "ocrmypdf>=16.6", "", True),
    ],
)
def test_the_servers_ocrmypdf_never_changes(tmp_path, has, needs, message, managed):
    """A managed server, whose packages belong to Debian or Homebrew, gets the plugin in another folder."""
    pytest.importorskip("pip")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", server := tmp_path / "server"], check=True)
    [packages] = server.glob("lib/*/site-packages")
    zipfile.ZipFile(wheel(tmp_path, "ocrmypdf", has)).extractall(packages)
    wheel(tmp_path, "ocrmypdf", "17.13.0")
    environment = {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "DOCRESTORE_PYTHON": str(server / "bin" / "python"),
        "DOCRESTORE_PREFIX": str(tmp_path / "own") if managed else "",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_NO_INDEX": "1",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_FIND_LINKS": str(tmp_path),
        "DOCRESTORE_SOURCE": str(wheel(tmp_path, "ocrmypdf_docrestore", "1", needs)),
    }
    done = subprocess.run(["bash", SCRIPT], env=environment, capture_output=True, text=True, check=False)
    assert (done.returncode, message in done.stderr) == (bool(message), True)
    assert ("prepared" in done.stdout, "PYTHONPATH=" in done.stdout) == (not message, managed)
    installed = {f"ocrmypdf-{has}", *([] if message or managed else ["ocrmypdf_docrestore-1"])}
    assert {path.stem for path in packages.glob("*.dist-info")} == installed
