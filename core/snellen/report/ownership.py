"""The one way in which Snellen writes to a user's folder: it replaces and deletes only its own files."""

import contextlib
import hashlib
import itertools
import json
import os
import time
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path

from snellen.contracts.errors import UsageError
from snellen.contracts.system.locks import lock

LEDGER = ".snellen-files.json"
_LEDGER_KEY = "files written by Snellen"
_RETRY_SECONDS = 0.05


def numbered(path: Path) -> Iterator[Path]:
    """``report.html``, ``report-2.html``, and so on."""
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))


def is_plain_file(path: Path) -> bool:
    """Snellen makes no links, so a link is the user's wherever it leads."""
    return path.is_file() and not path.is_symlink()


def write_whole(path: Path, content: bytes) -> None:
    """Write a file that is known to be ours, so that it is never seen half written."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            file.write(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextlib.contextmanager
def locked(folder: Path, wait: bool = False) -> Iterator[None]:
    """Make ``folder`` and keep other runs out of it. The system lifts the lock if this process dies."""
    missing = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    while (descriptor := lock(folder)) is None:
        if not wait:
            raise UsageError(f"Another run is writing to {folder}. Wait for it, or choose another.")
        time.sleep(_RETRY_SECONDS)
    try:
        yield
    finally:
        remove_if_empty(missing)
        os.close(descriptor)


def remove_if_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
        with contextlib.suppress(OSError):
            folder.rmdir()


class OwnedFiles:
    """The files of a folder that Snellen wrote and nobody has changed since, by a ledger of their digests.

    Hold :func:`locked` while changing them.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._digests: dict[str, list[str]] = {}
        for self._ledger in numbered(folder / LEDGER):
            if not os.path.lexists(self._ledger):
                break
            with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
                if is_plain_file(self._ledger):
                    listed = json.loads(self._ledger.read_bytes())[_LEDGER_KEY].items()
                    self._digests = {name: list(known) for name, known in listed if Path(name).name == name}
                    break

    @property
    def names(self) -> list[str]:
        return list(self._digests)

    def owns(self, name: str) -> bool:
        return name in self._digests and self._digest_on_disk(name) in self._digests[name]

    def is_foreign(self, name: str) -> bool:
        return os.path.lexists(self.folder / name) and not self.owns(name)

    def refuse_foreign(self, names: Iterable[str]) -> None:
        for name in filter(self.is_foreign, names):
            raise UsageError(
                f"{self.folder / name} was not written by Snellen, or has been changed since, so it will not "
                "be replaced. Move it, or choose another --out."
            )

    def adopt(self, name: str, content: bytes) -> None:
        """Count the file as ours if it holds just ``content``."""
        if (digest := hashlib.sha256(content).hexdigest()) == self._digest_on_disk(name):
            self._digests[name] = [digest]

    def place(self, name: str) -> Path:
        """Where ``name`` goes: under that name or, if a file of the user's has it, beside that file."""
        return next(path for path in numbered(self.folder / name) if not self.is_foreign(path.name))

    def write(self, name: str, content: bytes) -> Path:
        self.adopt(name, content)
        path = self.place(name)
        # The ledger goes first and lists both versions, so a kill between the two writes disowns nothing.
        versions = (self._digest_on_disk(path.name), hashlib.sha256(content).hexdigest())
        self._digests[path.name] = [digest for digest in dict.fromkeys(versions) if digest]
        write_whole(self._ledger, json.dumps({_LEDGER_KEY: self._digests}).encode())
        write_whole(path, content)
        return path

    def remove(self, name: str) -> None:
        """Delete the file if it is ours."""
        if self.owns(name):
            (self.folder / name).unlink()

    def clear(self) -> None:
        """Delete all that is ours, and the folder too if that leaves it empty."""
        for name in self.names:
            self.remove(name)
        self._ledger.unlink(missing_ok=True)
        remove_if_empty([self.folder])

    def _digest_on_disk(self, name: str) -> str | None:
        if not is_plain_file(self.folder / name):
            return None
        with (self.folder / name).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
