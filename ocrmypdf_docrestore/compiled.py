"""The decorator for every numba kernel, and where their machine code is kept."""

import logging
import os
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


class _Announcer(event.Listener):
    """Says once why the first job is slow."""

    announced = False

    def on_start(self, compilation: event.Event) -> None:
        if not self.announced and compilation.data["dispatcher"].py_func.__module__.startswith(__package__):
            self.announced = True
            logging.getLogger("ocrmypdf.docrestore").info(
                "docrestore: compiling for this machine, once; `docrestore prepare` does so ahead of time"
            )

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
logging.getLogger("numba").setLevel(logging.INFO)  # or `ocrmypdf -v` prints megabytes of compiler traces


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the result between runs."""
    return _compiled(function)


def leaf(function: Function) -> Function:
    """A kernel that makes no arrays, and so need not count references to those it is given."""
    return _compiled(function, _nrt=False)


def _compiled(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = numba.njit(**options)(function)
    try:
        compiled.enable_caching()
    except RuntimeError:  # neither the install nor the home folder can be written, as on many servers
        with suppress(OSError, RuntimeError):
            numba.config.CACHE_DIR = str(_private_temporary_folder())  # type: ignore[attr-defined]
            compiled.enable_caching()
    return cast(Function, compiled)


def _private_temporary_folder() -> Path:
    """Cached code is executed, so nobody else may be able to write where it lies."""
    folder = Path(tempfile.gettempdir()) / f"ocrmypdf-docrestore-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise PermissionError(f"{folder} is not private")
    return folder
