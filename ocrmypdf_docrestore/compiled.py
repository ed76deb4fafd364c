"""The decorator for every numba kernel, and where their machine code is kept."""

import hashlib
import logging
import os
import pickle
import re
import stat
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event, serialize

from ocrmypdf_docrestore.files import replacing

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
    compiled: Any = numba.njit(**options)(function)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:  # neither the install nor the home folder can be written, as on many servers
        with suppress(OSError, RuntimeError):
            numba.config.CACHE_DIR = str(_private_temporary_folder())  # type: ignore[attr-defined]
            compiled._cache = _Cache(function)
    return cast(Function, compiled)


class _Cache(caching.FunctionCache):
    """Numba's cache, in numba's folder, with files that are checked before they are used.

    A kernel's machine code contains the kernels that it calls and the constants that it reads, yet numba
    only asks whether the kernel's own file has changed. It also runs damaged code without noticing.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        name = f"{function.__module__}.{function.__name__}.{sys.implementation.cache_tag}"
        stamp = _source_stamp(function.__module__)
        installed = Path(function.__code__.co_filename).with_name("__pycache__")
        self._cache_file: Any = _SealedFiles(Path(self.cache_path), installed, name, stamp)


class _SealedFiles:
    """Keeps one file for each signature, which starts with a hash of the sources' stamp and its contents.

    It writes to `folder`. It also reads `installed`, which numba passes over if this user cannot write there.
    """

    def __init__(self, folder: Path, installed: Path, name: str, stamp: bytes) -> None:
        self._folder, self._installed, self._name, self._stamp = folder, installed, name, stamp

    def load(self, key: tuple) -> Any:
        """Return the compiled code, or None if it is missing, stale or damaged."""
        for folder in (self._folder, self._installed):
            with suppress(OSError):
                stored = (folder / self._file(key)).read_bytes()
                if stored[:32] == self._seal(stored[32:]):
                    stored_key, code = pickle.loads(stored[32:])
                    if stored_key == key:
                        return code
        return None

    def save(self, key: tuple, code: Any) -> None:
        contents = serialize.dumps((key, code))
        with suppress(OSError), replacing(self._folder / self._file(key)) as partial:  # as on a full disk
            partial.write_bytes(self._seal(contents) + contents)

    def _file(self, key: tuple) -> str:
        signature_and_processor = hashlib.sha256(repr(key[:2]).encode()).hexdigest()[:16]
        return f"{self._name}.{signature_and_processor}.nbc"

    def _seal(self, contents: bytes) -> bytes:
        return hashlib.sha256(self._stamp + contents).digest()


@cache
def _source_stamp(module: str) -> bytes:
    """Hash numba's version, the module, and all that it imports from its package, however indirectly."""
    stamp, names = hashlib.sha256(numba.__version__.encode()), [module]
    for name in names:
        source, imported = _source_and_imports(name)
        stamp.update(source)
        names += [other for other in imported if other not in names]
    return stamp.digest()


@cache
def _source_and_imports(module: str) -> tuple[bytes, list[str]]:
    """Return a module's source, and the dotted names that it imports from its own top-level package.

    Imports are absolute and of the `from` form throughout. A name that is no module has an empty source.
    """
    package, *parts = module.split(".")
    path = Path(getattr(sys.modules[package], "__file__", "")).parent.joinpath(*parts)
    files = (path / "__init__.py", path.with_suffix(".py"))
    source = next((file.read_bytes() for file in files if file.is_file()), b"")
    imported = []
    for origin, names in re.findall(rf"^from ({package}\S*) import (\([^)]*|.*)", source.decode(), re.M):
        imported += [origin, *(f"{origin}.{name}" for name in re.findall(r"\w+", names))]
    return source, imported


def _private_temporary_folder() -> Path:
    """Cached code is executed, so nobody else may be able to write where it lies."""
    if os.name == "nt":  # where each user has a temporary folder of their own
        return Path(tempfile.gettempdir()) / "ocrmypdf-docrestore"
    folder = Path(tempfile.gettempdir()) / f"ocrmypdf-docrestore-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise PermissionError(f"{folder} is not private")
    return folder
