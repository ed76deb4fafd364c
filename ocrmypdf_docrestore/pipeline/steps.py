"""The steps that propose changes, and the reader that checks words. The pipeline is handed them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pkgutil import resolve_name
from typing import Any, NamedTuple


def _imported_late(name: str) -> Callable[..., Any]:
    """Most steps bring numba or SciPy with them, which must not hold up the start of OCR."""
    return lambda *arguments, **more: resolve_name(f"ocrmypdf_docrestore.{name}")(*arguments, **more)


class Steps(NamedTuple):
    """Nothing that a step proposes is trusted, so any function of the same signature may stand in."""

    flatten: Callable[..., Any] = _imported_late("dewarp:proposals")
    layer: Callable[..., Any] = _imported_late("layers:Separation.build")
    restore: Callable[..., Any] = _imported_late("restore:restore")
    reader: Callable[..., Any] = _imported_late("guard:Reader")


_chosen: ContextVar[Steps | None] = ContextVar("steps", default=None)


def chosen() -> Steps:
    return _chosen.get() or Steps()


@contextmanager
def using(steps: Steps) -> Iterator[None]:
    """Give these steps to the jobs that this thread starts. The host has no way to pass them to a hook."""
    token = _chosen.set(steps)
    try:
        yield
    finally:
        _chosen.reset(token)
