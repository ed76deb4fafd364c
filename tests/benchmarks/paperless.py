"""Have the real consumer of paperless-ngx archive a photo and two skewed scans, and check what it stores.

python -m tests.benchmarks.paperless SRC PYTHON [SRC PYTHON ...]

SRC is the folder of an installed paperless-ngx that holds manage.py, and PYTHON runs it and has the plugin.
Each gets a Redis, a Celery worker and a database in a temporary folder, and its default OCR settings.
"""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import img2pdf
import pikepdf

from tests.jobs import text
from tests.scans import FIXTURES, askew, colour_page, coverage, prose, save_scan, scanned

PATIENCE = 900
"""Seconds for all three documents."""


def write_inputs(folder):
    """Return for each file's name the words that must be found in it."""
    (folder / "photo.jpg").write_bytes((FIXTURES / "photo.jpg").read_bytes())
    lines = prose(48, 0, 16)
    save_scan(folder / "one-bit.pdf", [scanned(askew(coverage(lines, width=2480), 1.5))])
    askew(colour_page(1, 30), -1).save(jpeg := folder.parent / "colour.jpg", dpi=(300, 300), quality=85)
    (folder / "colour.pdf").write_bytes(img2pdf.convert(jpeg))
    return {
        "photo.jpg": "the pier was 186 metres long",
        "one-bit.pdf": lines[20],
        "colour.pdf": prose(30, 1)[12],
    }


@contextmanager
def running(*command, **how):
    with subprocess.Popen(command, **how) as process:
        try:
            yield process
        finally:
            process.terminate()


def consume(source, python, home, log):
    """Return the archive copy and the indexed text of each file in `home / "consume"`, by its name."""
    settings = {name: home / name.lower() for name in ("DATA_DIR", "MEDIA_ROOT", "SCRATCH_DIR")}
    for folder in settings.values():
        folder.mkdir()
    settings |= {
        "CONSUMPTION_DIR": home / "consume",
        "REDIS": f"unix://{home}/redis.sock",
        "SECRET_KEY": os.urandom(32).hex(),
        "OCR_USER_ARGS": json.dumps({"docrestore": True, "docrestore_report": str(home)}),
    }
    environment = {name: os.environ[name] for name in ("PATH", "HOME")}
    environment |= {f"PAPERLESS_{name}": str(value) for name, value in settings.items()}
    how = {"cwd": source, "env": environment, "stdout": log, "stderr": log}
    with ExitStack() as stack:
        redis = [
            "redis-server",
            "--port",
            "0",
            "--unixsocket",
            home / "redis.sock",
            "--save",
            "",
            "--dir",
            home,
        ]
        stack.enter_context(running(*redis, **how))
        subprocess.run([python, "manage.py", "migrate", "--skip-checks"], check=True, **how)
        subprocess.run([python, "manage.py", "document_consumer", "--oneshot"], check=True, **how)
        worker = stack.enter_context(running(python, "-m", "celery", "--app", "paperless", "worker", **how))
        database = stack.enter_context(closing(sqlite3.connect(home / "data_dir/db.sqlite3", timeout=60)))
        ended = "select count(*) from documents_paperlesstask where lower(status) in ('success', 'failure')"
        deadline = time.monotonic() + PATIENCE
        while (
            database.execute(ended).fetchone()[0] < 3
            and worker.poll() is None
            and time.monotonic() < deadline
        ):
            time.sleep(1)
        stored = database.execute(
            "select original_filename, archive_filename, content from documents_document"
        )
        archive = home / "media_root/documents/archive"
        return {name: (archive / copy, content) for name, copy, content in stored if copy}


def faults(python, original, copy, content, words):
    """Yield what is wrong with an archive copy."""
    if copy.stat().st_size >= original.stat().st_size:
        yield "it is no smaller"
    if not all(words in " ".join(found.split()) for found in (content, text(copy))):
        yield f"“{words}” is not found"
    with pikepdf.open(copy) as pdf:
        if not pdf.open_metadata().pdfa_status or "/DocRestore" not in pdf.docinfo:
            yield "it is not PDF/A from the plugin"
    verify = [python, "-P", "-m", "ocrmypdf_docrestore.cli", "verify", original, copy]
    if (done := subprocess.run(verify, capture_output=True, text=True, check=False)).returncode:
        yield f"verify fails it: {done.stdout}{done.stderr}"


def check(source, python, home):
    for name in ("originals", "consume"):
        (home / name).mkdir()
    wanted, passed = write_inputs(home / "originals"), True
    for name in wanted:
        (home / "consume" / name).write_bytes((home / "originals" / name).read_bytes())
    with (home / "log").open("w") as log:
        stored = consume(source, python, home, log)
    for name, words in wanted.items():
        original = home / "originals" / name
        found = list(faults(python, original, *stored[name], words)) if name in stored else ["not archived"]
        size = stored[name][0].stat().st_size if name in stored else 0
        print(f"  {name:12} {original.stat().st_size:9,} to {size:7,} bytes: {'; '.join(found) or 'ok'}")
        passed &= not found
    return passed


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("servers", nargs="+", type=Path, metavar="SRC PYTHON")
    paths, passed = [path.absolute() for path in parser.parse_args().servers], []
    for source, python in zip(paths[::2], paths[1::2], strict=True):
        home = Path(tempfile.mkdtemp(prefix="paperless-"))
        print(f"{source}, with its files and its log in {home}", flush=True)
        passed.append(check(source, python, home))
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
