import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context

import numpy as np
import pytest
from distributed import LocalCluster

from ocrmypdf_docrestore.cli import batch_pool
from ocrmypdf_docrestore.cli.__main__ import main
from ocrmypdf_docrestore.cli.batch_file import Outcome
from tests.decoders import poppler
from tests.jobs import NO_OCR, command
from tests.scans import FIXTURES, save_scan, text_page

QUICK = ["--docrestore-mode", "generic", *NO_OCR, "--output-type", "pdf"]


@pytest.fixture
def tree(tmp_path):
    (source := tmp_path / "in" / "año").mkdir(parents=True)
    for seed, name in enumerate(["a.pdf", "a.tif", "a.tif.pdf"]):
        save_scan(source / name, [text_page(seed)])
    return source.parent, tmp_path / "out"


def batch(source, target, *more):
    status = main(["batch", str(source), str(target), *QUICK, *more])
    summary = json.loads((target / "docrestore-summary.json").read_text())
    assert status == bool(summary["failed"])
    return summary["done"], summary["already done"], list(summary["failed"])


def test_a_tree_with_bad_files_and_clashing_names_and_then_changes(tree, capsys):
    source, target = tree
    (source / "[red]broken.pdf").write_bytes(b"%PDF-1.4 and no more")
    (source / "notes.txt").write_text("not a scan")
    assert batch(source, target) == (3, 0, ["[red]broken.pdf"])
    assert "failed: [red]broken.pdf" in capsys.readouterr().err
    for seed, name in enumerate(["a.pdf", "a.tif.2.pdf", "a.tif.pdf"]):
        assert np.array_equal(poppler(target / "año" / name)[0], text_page(seed))
    (source / "[red]broken.pdf").unlink()
    save_scan(source / "año" / "a.pdf", [text_page(3)])
    (target / "año" / "a.tif.pdf").write_bytes(b"spoilt")
    assert batch(source, target, "--jobs", "1") == (2, 1, [])
    assert batch(source, target, "--title", "Other") == (3, 0, [])


@pytest.mark.hosts
def test_a_file_that_the_batch_did_not_make_is_not_written_over(tree):
    source, target = tree
    (target / "año").mkdir(parents=True)
    (theirs := target / "año" / "a.pdf").write_bytes(b"someone's work")
    assert batch(source, target) == (2, 0, ["año/a.pdf"])
    assert theirs.read_bytes() == b"someone's work"


def test_outputs_cannot_land_on_inputs_or_be_taken_for_them(tree):
    source, _ = tree
    assert main(["batch", str(source), str(source)]) == main(["batch", str(source), str(source.parent)]) == 2
    assert [batch(source, source / "done") for _ in range(2)] == [(3, 0, []), (0, 3, [])]


def test_it_resumes_after_a_kill(tree):
    source, target = tree
    for number in range(9):
        save_scan(source / f"{number}.pdf", [text_page(0)])
    with subprocess.Popen(
        [sys.executable, "-m", "ocrmypdf_docrestore.cli", "batch", source, target, "-j1", *QUICK]
    ) as run:
        while not (target / "0.pdf").exists() and run.poll() is None:
            time.sleep(0.01)
        run.kill()
    first = (target / "0.pdf").stat().st_mtime_ns
    done, skipped, failed = batch(source, target)
    assert (done + skipped, done > 0, failed) == (12, True, [])
    assert (target / "0.pdf").stat().st_mtime_ns == first
    assert not list(target.rglob("*partial"))


@pytest.mark.hosts
def test_a_dask_cluster_takes_the_same_path(tree):
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        assert batch(*tree, "--scheduler", cluster.scheduler_address) == (3, 0, [])


def die_on_three(work):
    return os._exit(1) if work == 3 else Outcome("done")


def test_a_file_that_kills_its_process_fails_alone(monkeypatch):
    @contextmanager
    def pool():
        with ProcessPoolExecutor(2, get_context("fork")) as executor:
            yield executor, 2

    monkeypatch.setattr(batch_pool, "process", die_on_three)
    results = sorted((work, outcome.status) for work, outcome in batch_pool.outcomes(pool, range(1, 7)))
    assert results == [(work, "failed" if work == 3 else "done") for work in range(1, 7)]


def test_a_folder_of_the_first_release_is_resumed_and_not_redone(tmp_path):
    (source := tmp_path / "in").mkdir()
    shutil.copy(FIXTURES / "scan.pdf", source)
    target = shutil.copytree(FIXTURES / "batch-v1", tmp_path / "out")
    done = command("ocrmypdf_docrestore.cli", "batch", source, target, "--pages", "1", text=True)
    assert "0 done, 1 already done, 0 failed" in done.stderr
    assert (target / "scan.pdf").read_bytes() == (FIXTURES / "batch-v1" / "scan.pdf").read_bytes()
