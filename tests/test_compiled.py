"""Kernels are cached between runs, and a cache is never believed when it is stale or damaged."""

import os
import subprocess
import sys

import pytest

KERNEL = "from ocrmypdf_docrestore.compiled import kernel\n"
SOURCES = {
    "__init__": "",
    "constants": "STEP = 1\n",
    "callee": f"{KERNEL}from toy.constants import STEP\n@kernel\ndef step(x):\n    return x + STEP\n",
    "caller": f"{KERNEL}from toy import (\n callee,\n)\n@kernel\ndef f(x):\n return 10 * callee.step(x)\n",
}


@pytest.fixture
def toy(tmp_path):
    (folder := tmp_path / "toy").mkdir()
    for name, source in SOURCES.items():
        (folder / f"{name}.py").write_text(source)
    return folder


def answer_and_cache_hits(toy, **how):
    script = f"import sys; sys.path.append({str(toy.parent)!r}); from toy.caller import f; "
    script += "print(f(1), len(f.stats.cache_hits))"
    return tuple(map(int, subprocess.check_output([sys.executable, "-B", "-c", script], **how).split()))


def test_a_caller_is_rebuilt_when_anything_inside_it_changes(toy):
    assert answer_and_cache_hits(toy) == (20, 0)
    (toy / "callee.py").write_text(SOURCES["callee"].replace("+", "-"))
    assert answer_and_cache_hits(toy) == (0, 0)
    (toy / "constants.py").write_text("STEP = 5\n")
    assert answer_and_cache_hits(toy) == (-40, 0)


def test_damaged_files_are_rebuilt_and_then_used_again(toy):
    answer_and_cache_hits(toy)
    callee, caller = sorted(toy.glob("__pycache__/*.nbc"))
    callee.write_bytes(callee.read_bytes()[:100])
    flipped = bytearray(caller.read_bytes())
    flipped[len(flipped) // 4] ^= 1
    caller.write_bytes(flipped)
    assert answer_and_cache_hits(toy) == (20, 0)
    assert answer_and_cache_hits(toy) == (20, 1)


def test_a_user_who_can_write_nowhere_has_a_private_cache_and_reads_the_installed_one(toy):
    """Root can write anywhere, so the home is a file, and numba is told to ignore the install."""
    (temporary := toy.with_name("tmp")).mkdir()
    confined = {
        "HOME": str(toy / "caller.py"),
        "TMPDIR": str(temporary),
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    confined["NUMBA_CACHE_LOCATOR_CLASSES"] = "UserProvidedCacheLocator,UserWideCacheLocator"
    assert answer_and_cache_hits(toy, env=confined) == (20, 0)
    [cache] = temporary.iterdir()
    assert cache.stat().st_mode & 0o777 == 0o700
    assert not toy.joinpath("__pycache__").exists()
    toy.joinpath("__pycache__").mkdir()
    for file in list(cache.rglob("*.nbc")):
        file.rename(toy / "__pycache__" / file.name)
    assert answer_and_cache_hits(toy, env=confined) == (20, 1)
