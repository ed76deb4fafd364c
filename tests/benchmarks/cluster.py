"""`docrestore batch` on generated files: with a Dask worker killed, and on one core against two.

python -m tests.benchmarks.cluster kill | cores
"""

import hashlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from PIL import Image

from tests.benchmarks.common import PROGRAMS, timed
from tests.scans import FIXTURES, colour_page, save_scan, text_page

BATCH = [PROGRAMS / "docrestore", "batch", "-q"]


def make(folder, count, with_bad):
    """One-bit PDFs and TIFFs, colour scans and a few photos. Gives the names of the bad files."""
    bad = set()
    for number in range(count):
        (place := folder / str(number % 5)).mkdir(parents=True, exist_ok=True)
        if with_bad and number % 20 == 7:
            name, start = (
                (f"{number}.pdf", b"%PDF-1.4") if number % 40 == 7 else (f"{number}.jpg", b"\xff\xd8\xff")
            )
            (place / name).write_bytes(start + b" and no more")
            bad.add(f"{number % 5}/{name}")
        elif number % 50 == 1:
            Image.open(FIXTURES / "photo.jpg").save(place / f"{number}.webp")
        elif number % 10 == 3:
            colour_page(number % 4, 3).save(place / f"{number}.jpg", dpi=(300, 300), quality=90)
        else:
            save_scan(place / f"{number}.{'tif' if number % 2 else 'pdf'}", [text_page(number % 7, 3)])
    return bad


def kill(source, target):
    bad = make(source, 200, with_bad=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address, local = f"tcp://127.0.0.1:{port}", ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*command):
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        start(PROGRAMS / "dask", "scheduler", "--port", str(port), *local)
        workers = [
            start(PROGRAMS / "dask", "worker", address, "--nthreads=1", "--no-nanny", *local) for _ in "ab"
        ]
        batch = start(*BATCH, source, target, "--scheduler", address)
        while batch.poll() is None and len(list(target.glob("*/*.pdf"))) < 150:
            time.sleep(0.5)
        assert batch.poll() is None and workers[0].poll() is None
        workers[0].kill()
        status = batch.wait()
    outputs = list(target.rglob("*.pdf"))
    records = (json.loads(path.with_suffix(".pdf.json").read_text())["output"] for path in outputs)
    whole = sum(
        record["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
        for record, path in zip(records, outputs, strict=True)
    )
    failed = set(json.loads((target / "docrestore-summary.json").read_text())["failed"])
    partial = list(target.rglob("*partial"))
    print(f"exit {status}; {len(outputs)} outputs, {whole} match their record; {len(partial)} partial;")
    print(f"{len(failed)} failed, of which {len(failed & bad)} are among the {len(bad)} bad files")
    return (status, len(outputs), whole, failed, partial) != (1, 200 - len(bad), len(outputs), bad, [])


def cores(source, target):
    make(source, 40, with_bad=False)
    seconds = []
    for count in (1, 2):
        allowed = sorted(os.sched_getaffinity(0))[:count]
        command = [*BATCH, source, target / str(count), "--jobs", str(count)]
        seconds.append(timed("taskset", "-c", ",".join(map(str, allowed)), *command).seconds)
    print("one core {:.1f} s, two {:.1f} s:".format(*seconds), f"{seconds[0] / seconds[1]:.2f}x as fast")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit({"kill": kill, "cores": cores}[sys.argv[1]](Path(folder, "in"), Path(folder, "out")))
