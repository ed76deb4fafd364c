"""`docrestore batch`: a folder tree, resumably."""

import argparse
import json
from collections import Counter
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from ocrmypdf_docrestore import host
from ocrmypdf_docrestore.audit.digests import printable
from ocrmypdf_docrestore.cli import batch_pool, batch_tree
from ocrmypdf_docrestore.cli.batch_file import Work
from ocrmypdf_docrestore.cli.errors import UsageError
from ocrmypdf_docrestore.files import replacing

SUMMARY = "docrestore-summary.json"


def run(arguments: argparse.Namespace, rest: list[str]) -> int:
    names, parsed = host.parse_arguments(rest)
    source, target = _folders(names)
    cores = _checked_job(parsed, source, target).workers
    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    failures: dict[str, str] = {}
    ignored: list[Path] = []

    def unreadable(error: OSError) -> None:
        failures[printable(error.filename)] = str(error.strerror)

    pairs = list(batch_tree.pairs(source, target, ignored.append, unreadable))
    at_once = max(min(cores, len(pairs)), 1)
    parsed.jobs, parsed.progress_bar = 1 if arguments.scheduler else cores // at_once, False
    pool = (
        partial(batch_pool.cluster, arguments.scheduler)
        if arguments.scheduler
        else partial(batch_pool.local, at_once)
    )
    counts = Counter({"done": 0, "already done": 0, "bytes before": 0, "bytes after": 0})
    target.mkdir(parents=True, exist_ok=True)
    bar = Progress(
        *Progress.get_default_columns(), MofNCompleteColumn(), console=console, disable=parsed.quiet
    )
    try:
        with FileLock(target / ".docrestore.lock", timeout=0), bar:
            results = batch_pool.outcomes(pool, (Work(*pair, parsed) for pair in pairs))
            for work, outcome in bar.track(results, len(pairs), description="Files"):
                name = printable(str(work.source.relative_to(source)))
                if outcome.status == "failed":
                    failures[name] = printable(outcome.message)
                else:
                    if outcome.message:
                        console.print(f"warning: {name}: {printable(outcome.message)}", style="yellow")
                    counts.update(
                        {
                            outcome.status: 1,
                            "bytes before": outcome.bytes_before,
                            "bytes after": outcome.bytes_after,
                        }
                    )
            batch_tree.remove_partials(target)
    except Timeout:
        raise UsageError(f"another batch is writing to {target}; wait for it to end") from None

    skipped = [printable(str(path.relative_to(source))) for path in ignored]
    with replacing(target / SUMMARY) as summary:
        summary.write_text(
            json.dumps({"version": 1, **counts, "failed": failures, "ignored": skipped}, indent=1)
        )
    for name, message in sorted(failures.items()):
        console.print(f"failed: {name}: {message}", style="red")
    console.print(
        f"{counts['done']} done, {counts['already done']} already done, {len(failures)} failed, "
        f"{len(ignored)} ignored; {counts['bytes before']:,} to {counts['bytes after']:,} bytes. "
        f"See {printable(str(target / SUMMARY))}"
    )
    return 1 if failures else 0


def _folders(names: list[str]) -> tuple[Path, Path]:
    if len(names) != 2:
        raise UsageError("name two folders: IN and OUT")
    source, target = (Path(name).resolve() for name in names)
    if not source.is_dir():
        raise UsageError(f"{source} is not a folder")
    if source.is_relative_to(target):
        raise UsageError("OUT must not be IN or hold it, since outputs could then land on inputs")
    return source, target


def _checked_job(parsed: argparse.Namespace, source: Path, target: Path) -> host.Job:
    """Refuse bad options once, and not for each of a million files."""
    if parsed.sidecar or parsed.docrestore_report:
        raise UsageError("--sidecar and --docrestore-report name one file; each output gets its own record")
    try:
        return host.job_for_files(parsed, source, target)
    except host.JobError as error:
        raise UsageError(str(error)) from None
