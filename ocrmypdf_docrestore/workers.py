"""Threads for page-sized work. They run in daemonic server workers, where process pools cannot.

Inside `with threads(count)`, `each` and `in_parts` share their work out. Elsewhere, and so also within
that work, they do it in turn. The results are the same either way.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

PART = 1024
"""Glyphs, pairs or blocks: some milliseconds of work, beside which handing them to a thread costs nothing."""

_pool: ContextVar[tuple[ThreadPoolExecutor, int] | None] = ContextVar("pool", default=None)


@contextmanager
def threads(count: int) -> Iterator[None]:
    pool = ThreadPoolExecutor(count, "docrestore")
    token = _pool.set((pool, count))
    try:
        yield
    finally:
        _pool.reset(token)
        pool.shutdown(cancel_futures=True)


def spare_threads() -> int:
    """Return the number of threads that `each` would use here."""
    return current[1] if (current := _pool.get()) else 1


def together(*calls: Callable[[], Result]) -> list[Result]:
    """Make calls that do not depend on one another, and return their results."""
    return list(each(lambda call: call(), calls))


def each(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Yield the results in order. Items are drawn in the caller's thread, and only as they are needed.

    A lone item stays in that thread, so that the one page of a job can share out its own work.
    """
    rest = iter(items)
    first = list(islice(rest, 2 if spare_threads() > 1 else 0))
    items = chain(first, rest)
    if (current := _pool.get()) is None or len(first) == 1:
        yield from map(work, items)
        return
    pool, count = current
    running: deque[Future[Result]] = deque()
    for item in items:
        running.append(pool.submit(work, item))
        if len(running) > 2 * count:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def in_parts(count: int, work: Callable[[slice], Result]) -> list[Result]:
    """Call `work` with slices that cover `range(count)`; with an empty one if that is empty."""
    return list(each(work, (slice(start, start + PART) for start in range(0, max(count, 1), PART))))
