"""Where Snellen keeps what it can always make again. No result is ever kept here."""

import contextlib
import os
from pathlib import Path


def _path(name: str) -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "snellen", name)


def recall(name: str) -> str | None:
    try:
        return _path(name).read_text(encoding="utf-8")
    except (OSError, ValueError, RuntimeError):
        return None


def remember(name: str, text: str) -> None:
    """Keep ``text`` whole or not at all. A home folder that cannot be written only costs time."""
    with contextlib.suppress(OSError, RuntimeError):
        path = _path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{path.name}.{os.getpid()}")
        partial.write_text(text, encoding="utf-8")
        partial.replace(path)
