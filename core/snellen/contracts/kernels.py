"""Compiling with numba, into a cache that no change of source or library can leave stale.

numba's own cache checks only the file that defines a kernel, though the kernel holds compiled copies of
its callees and constants from other files. It also refuses to run where it cannot write.
"""

import contextlib
import functools
import hashlib
import os
import re
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
from numba.core import caching, event, typeinfer
from numba.extending import is_jitted

from snellen.contracts.cache import cache_folder, writable
from snellen.contracts.imports import reach_digest

_Function = TypeVar("_Function", bound=Callable[..., Any])

_FOLDER = re.compile(r"(.+)-[0-9a-f]{24}")  # a module's name and its digest
_MOST_VERSIONS = 8  # of one module: several environments may share a cache
_UNUSED_SECONDS = 30 * 86_400

COMPILING: Any = cast(Any, event).TimingListener()  # which a forecast leaves out
cast(Any, event).register("numba:compiler_lock", COMPILING)


@overload
def kernel(function: _Function, /) -> _Function: ...
@overload
def kernel(*, signature: Any = None, **options: Any) -> Callable[[_Function], _Function]: ...
def kernel(function: Any = None, /, *, signature: Any = None, **options: Any) -> Any:
    """As ``numba.njit(cache=True)``, but compiled afresh when anything that its module imports has changed.

    Args:
        function: The function to compile. Use it as ``@kernel``, or as ``@kernel(fastmath=True)``.
        signature: If given, it is compiled at once, for these types alone.
        options: Those of ``numba.njit``.
    """
    if function is None:
        return functools.partial(cast(Any, kernel), signature=signature, **options)
    compiled: Any = numba.njit(**options)(function)
    if is_jitted(compiled):  # not so under NUMBA_DISABLE_JIT
        if _folder_of(function):
            cast(Any, compiled)._cache = cast(Any, _Cache)(function)
        if signature is not None:
            with typeinfer.register_dispatcher(compiled):
                compiled.compile(signature)
            compiled.disable_compile()
    return compiled


def _folder_of(function: Any) -> Path | None:
    file = Path(function.__code__.co_filename)
    try:
        return _folder(function.__module__, file, file.stat().st_ctime_ns)
    except OSError:  # typed at a prompt
        return None


@functools.cache
def _folder(module: str, file: Path, changed: int) -> Path | None:
    """Each version of a module has its own, so that processes with different code share no file."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    root = (chosen and writable(Path(chosen, "snellen").absolute())) or cache_folder()
    if not root:
        return None
    folder = root / "kernels" / f"{module}-{reach_digest(module, file)[:24]}"
    new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    os.utime(folder)
    if new:
        with contextlib.suppress(OSError):  # another process is at the same task
            _prune(folder.parent)
    return folder


def _prune(root: Path) -> None:
    versions: dict[str, int] = {}
    for used, folder in sorted(((path.stat().st_mtime, path) for path in root.iterdir()), reverse=True):
        if named := _FOLDER.fullmatch(folder.name):
            versions[named[1]] = versions.get(named[1], 0) + 1
            if versions[named[1]] > _MOST_VERSIONS or time.time() - used > _UNUSED_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)


class _Locator(caching.InTreeCacheLocator):
    @classmethod
    def from_function(cls, py_func: Any, py_file: str) -> "_Locator":
        locator = cls(py_func, py_file)
        locator._cache_path = str(_folder_of(py_func))
        return locator

    def get_source_stamp(self) -> str:
        """The folder's name says it all, and a file's time would tell two equal installations apart."""
        return ""


class _Storage(caching.CompileResultCacheImpl):
    _locator_classes = [_Locator]  # noqa: RUF012


class _Files:
    """Gives each signature an index of its own.

    numba numbers the files in one index. Two workers that save different signatures at once then take the
    same number, and one signature runs the other's code from then on.
    """

    def __init__(self, folder: str, function: str) -> None:
        self._folder, self._function = folder, function

    def _index(self, key: Any) -> Any:
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        return cast(Any, caching).IndexDataCacheFile(self._folder, f"{self._function}-{digest}", "")

    def load(self, key: Any) -> Any:
        return self._index(key).load(key)

    def save(self, key: Any, data: Any) -> None:
        self._index(key).save(key, data)

    def flush(self) -> None:
        for index in Path(self._folder).glob(f"{self._function}-*.nbi"):
            index.unlink(missing_ok=True)


class _Cache(caching.FunctionCache):
    _impl_class = _Storage

    def __init__(self, function: Any) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        self._cache_file: Any = _Files(self._cache_path, self._impl.filename_base)

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk only costs time
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]
