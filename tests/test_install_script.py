"""The script for paperless-ngx, run with the real pip on a server of empty packages and with no index."""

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
    return path


@pytest.mark.parametrize(
    ("has", "needs", "message"),
    [
        ("16.12.0", "ocrmypdf>=17.4", "this server has 16.12.0"),
        ("17.4.2", "ocrmypdf>=17.9", "pip could not add it"),
        ("17.4.2", "ocrmypdf>=17.4", ""),
    ],
)
def test_the_servers_ocrmypdf_never_changes(tmp_path, has, needs, message):
    pip = pytest.importorskip("pip")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", server := tmp_path / "server"], check=True)
    [packages] = server.glob("lib/*/site-packages")
    (packages / "pip").symlink_to(Path(pip.__file__).parent)
    zipfile.ZipFile(wheel(tmp_path, "ocrmypdf", has)).extractall(packages)
    wheel(tmp_path, "ocrmypdf", "17.13.0")
    (server / "bin" / "runuser").symlink_to("/bin/true")
    environment = {
        "PATH": f"{server}/bin:{os.environ['PATH']}",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_NO_INDEX": "1",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_FIND_LINKS": str(tmp_path),
        "DOCRESTORE_SOURCE": str(wheel(tmp_path, "ocrmypdf_docrestore", "1", needs)),
    }
    done = subprocess.run(["bash", SCRIPT], env=environment, capture_output=True, text=True, check=False)
    assert (done.returncode, message in done.stderr) == (bool(message), True)
    installed = {f"ocrmypdf-{has}", *([] if message else ["ocrmypdf_docrestore-1"])}
    assert {path.stem for path in packages.glob("*.dist-info")} == installed
