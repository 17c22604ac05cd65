"""Remembering what a plugin answered, for as long as nothing that it read has changed."""

import contextlib
import hashlib
import importlib.util
import json
import os
import sys
import sysconfig
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from snellen.contracts import hooks
from snellen.contracts.cache import recall, remember

_VOLATILE = ("/proc/", "/sys/", "/dev/")
# The answer depends on these too, but they are imported before the plugin is.
_OURS = (hooks.__file__, str(Path(__file__).with_name("probe.py")))


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()[:32]


def recall_answer(key: str, environment: str) -> dict[str, Any] | None:
    """The answer kept under ``key``, unless it has expired or the packages or its files have changed."""
    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
        kept = json.loads(recall(f"plugins/{key}.json") or "")
        current = kept["environment"] == environment and time.time() < (kept["expires"] or float("inf"))
        if current and all(_stamp(path) == stamp for path, stamp in kept["files"].items()):
            return dict(kept["answer"])
    return None


def remember_answer(
    key: str,
    environment: str,
    answer: dict[str, Any],
    read: Iterable[str],
    started: float,
    expires: float | None,
) -> None:
    """Keep ``answer``, which a probe that ``started`` then gave after reading these files and folders."""
    files = {path: _stamp(path) for path in {*_OURS, *_sources(read)}}
    now = time.time()
    if not any(isinstance(stamp, list) and started <= stamp[0] / 1e9 <= now for stamp in files.values()):
        kept = {"answer": answer, "environment": environment, "files": files, "expires": expires}
        remember(f"plugins/{key}.json", json.dumps(kept))


def _sources(read: Iterable[str]) -> Iterable[str]:
    """Leaves out Python's own library, and the folders that are only searched for modules."""
    library, searched = sysconfig.get_path("stdlib"), {str(Path(entry).absolute()) for entry in sys.path}
    for path in read:
        standard = path.startswith(library + os.sep) and "-packages" not in path
        if not (standard or path in searched or path.startswith(_VOLATILE)):
            with contextlib.suppress(ValueError):  # which it raises for a file that is not bytecode
                path = importlib.util.source_from_cache(path)
            if "__pycache__" not in path:
                yield path


def _stamp(name: str) -> list[int] | str | None:
    path = Path(name)
    try:
        if path.is_dir():
            return digest(sorted(entry.name for entry in path.iterdir() if entry.name != "__pycache__"))
        status = path.stat()
    except OSError:
        return None
    return [status.st_mtime_ns, status.st_size]
