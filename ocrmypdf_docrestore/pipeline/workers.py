"""Threads for page-sized work. They run in daemonic server workers, where process pools cannot."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers:
    def __init__(self, count: int) -> None:
        self._pool, self._ahead = ThreadPoolExecutor(count, "docrestore"), count + 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Results in order. Items are drawn in the caller's thread, and only as they are needed."""
        running: deque[Future[Result]] = deque()
        for item in items:
            running.append(self._pool.submit(work, item))
            if len(running) > self._ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
