"""Run a batch's files on this machine's cores or on a Dask cluster. Both are just an Executor."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ProcessPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager

from ocrmypdf_docrestore.cli.batch_file import Outcome, Work, process
from ocrmypdf_docrestore.cli.errors import UsageError

Pool = Callable[[], AbstractContextManager[tuple[Executor, int]]]
"""Opens an executor, and says how many files to keep it supplied with."""


def outcomes(pool: Pool, works: Iterable[Work]) -> Iterator[tuple[Work, Outcome]]:
    """Yield each file's outcome. If a dying process breaks the pool, each file in it is tried alone."""
    waiting = iter(works)
    while suspects := (yield from _until_broken(pool, waiting)):
        for work in suspects:
            if (yield from _until_broken(pool, iter([work]))):
                yield work, Outcome("failed", "its process died, perhaps for lack of memory")


def _until_broken(pool: Pool, waiting: Iterator[Work]) -> Generator[tuple[Work, Outcome], None, list[Work]]:
    running: dict[Future[Outcome], Work] = {}
    with pool() as (executor, room):
        while True:
            while len(running) < room and (work := next(waiting, None)):
                try:
                    running[executor.submit(process, work)] = work
                except BrokenExecutor:
                    return [*running.values(), work]
            if not running:
                return []
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                error = future.exception()
                if isinstance(error, BrokenExecutor):
                    return list(running.values())
                yield running.pop(future), Outcome("failed", str(error)) if error else future.result()


@contextmanager
def local(count: int) -> Iterator[tuple[Executor, int]]:
    with ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _follow_parent) as executor:
        try:
            yield executor, count
        except BaseException:
            for child in multiprocessing.active_children():
                child.terminate()
            raise


def _follow_parent() -> None:
    """Leave Ctrl-C to the batch, and stop when it is gone, however it went."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def cluster(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError("--scheduler needs Dask: install this package with its [cluster] extra") from None
    with Client(address) as client:
        yield client.get_executor(pure=False), max(2 * sum(client.nthreads().values()), 64)
