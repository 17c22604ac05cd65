"""Finding, inside a worker, the files that an algorithm uses besides its code, such as its weights.

Python reports each file that it opens. What native code and other programs open is inferred: from a watch on
the nearby folders, from the paths that the algorithm names, and from the files that are mapped into memory.
"""

import contextlib
import importlib.util
import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import psutil

from snellen.contracts.cache import cache_folder
from snellen.contracts.hooks import Algorithm
from snellen.contracts.imports import OURS, SITES
from snellen.contracts.spec import Spec
from snellen.contracts.system import command_lines
from snellen.engine.building import sources
from snellen.engine.building.factory import Factory
from snellen.engine.building.folder_watch import FolderWatch
from snellen.engine.cluster import remote_files
from snellen.engine.messages import FileUse
from snellen.engine.workers.heartbeat import Heartbeat, Phase

_SYSTEM = (
    "/proc/",
    "/sys/",
    "/dev/",
    "/etc/",
    "/usr/lib/",
    "/usr/lib64/",
    "/System/Library/",
    sysconfig.get_path("stdlib") + os.sep,
)
_SCRATCH = (".log", ".lock", ".tmp", ".pid", ".heartbeat", ".pyc", ".nbi", ".nbc")
_WRITING = os.O_WRONLY | os.O_APPEND | os.O_TRUNC | os.O_CREAT
_SNAPSHOT = re.compile(r"models--([^/]+)/snapshots/(\w+)/")  # the Hugging Face hub's cache
_MOST_MEMBERS = 2_000  # a larger folder is no model's


class FileWatch:
    """Made before the algorithm is imported.

    Attributes:
        revisions: Those of the hub's models that it has read.
    """

    def __init__(self, heartbeat: Heartbeat, spec: Spec, known: Mapping[str, Algorithm]) -> None:
        self.revisions: dict[str, str] = {}
        self._heartbeat = heartbeat
        self._read, self._written, self._reported = set[str](), set[str](), set[Path]()
        self._homes = list(_homes(spec, known))
        ours = [folder for name in OURS for folder in _package(name)]
        self._foreign = (*_SYSTEM, *(f"{folder}{os.sep}" for folder in (*ours, cache_folder()) if folder))
        self._folders = FolderWatch([*self._homes, Path.cwd()] if self._homes else [])
        self._loading = bool(self._homes)
        sys.addaudithook(self._hear)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "os.rename") and self._heartbeat.read().phase != Phase.HARNESS:
            writes = event == "os.rename" or arguments[2] & _WRITING
            with contextlib.suppress(TypeError, OSError):  # a descriptor, or no working folder
                path = Path(os.fsdecode(arguments[event == "os.rename"])).absolute()
                (self._written if writes else self._read).add(str(path))

    def take(self, factory: Factory, algorithm: Any, called: bool) -> FileUse:
        """What is new. Once the algorithm has been ``called`` with success, only Python's reports go on."""
        read, written, self._read, self._written = self._read, self._written, set(), set()
        for name in (*read, *written):
            if snapshot := _SNAPSHOT.search(Path(name).as_posix()):
                self.revisions[f"model {snapshot[1].replace('--', '/')}"] = snapshot[2]
        inferred = set(self._infer(factory, algorithm)) if self._loading else set()
        if called:
            self._loading = False
            self._folders.close()
        certain = set(map(_source, read)) - self._reported
        self._reported |= certain
        return FileUse(self._kept(certain), self._kept(inferred), self._kept(map(Path, written)))

    def _infer(self, factory: Factory, algorithm: Any) -> Iterator[Path]:
        yield from (path for path in self._folders.opened() if path.suffix != ".py" or self._own(path))
        yield from _named(factory)
        texts = {os.path.expanduser(t) for t in (*sources.texts(factory), *_held(algorithm))}  # noqa: PTH111
        near = {Path.cwd(), *self._homes}
        # A path is often joined from a folder's name and a file's.
        far = {base / text for base in near for text in texts if os.path.isdir(base / text)}  # noqa: PTH112
        for path in (folder / text for folder in near | far for text in texts):
            if _is_file(path) and not self._folders.covers(path):
                yield Path(os.path.normpath(path))
        with contextlib.suppress(AttributeError, psutil.Error):  # not every system lists them
            for region in psutil.Process().memory_maps():
                if region.path.startswith("/") and not re.search(r"\.so\b|/bin/|/locale/", region.path):
                    yield Path(region.path)

    def _own(self, path: Path) -> bool:
        """Whether it is the algorithm's: a file beside it, or else in its own installed package."""
        installed = not set(SITES).isdisjoint(path.parts)
        return any(
            path.is_relative_to(home) and (not installed or not set(SITES).isdisjoint(home.parts))
            for home in self._homes
        )

    def _kept(self, paths: Iterable[Path]) -> list[str]:
        return sorted(
            remote_files.original(path)
            for path in paths
            if path.suffix not in _SCRATCH
            and not _SNAPSHOT.search(path.as_posix())
            and not str(path).startswith(self._foreign)
            and (set(SITES).isdisjoint(path.parts) or self._own(path))
            and not any(part.endswith((".dist-info", ".egg-info")) for part in path.parts)
            and _is_file(path)
        )


def _homes(spec: Spec, known: Mapping[str, Algorithm]) -> Iterator[Path]:
    """The folders of the code that it is made of. Ours have none unless they are given a path."""
    source = (known[spec.name].target if spec.name in known else spec.name).rpartition(":")[0]
    if source.endswith(".py"):
        yield remote_files.located(source).resolve().parent
    elif (top := source.partition(".")[0]) not in OURS:
        yield from _package(top) if spec.name in known else ()
        yield Path.cwd()
    if any(_paths(text) for text in sources.strings(spec.parameters.values())):
        yield Path.cwd()
    for part in (*spec.parameters.values(), spec.representation):
        if isinstance(part, Spec):
            yield from _homes(part, known)


def _package(name: str) -> list[Path]:
    found = importlib.util.find_spec(name) if name.isidentifier() else None
    return [Path(folder) for folder in (found and found.submodule_search_locations) or ()]


def _source(name: str) -> Path:
    """A module is read from its compiled copy."""
    with contextlib.suppress(ValueError):
        return Path(importlib.util.source_from_cache(name) if name.endswith(".pyc") else name)
    return Path(name)


def _named(factory: Factory) -> Iterator[Path]:
    """The files and the folders' members that parameters name."""
    for text in sources.strings(factory.values.values()):
        for path in _paths(text):
            if path.is_file():
                yield path
            elif not Path.cwd().is_relative_to(path.resolve()) and not _holds_a_run(path):
                members = list(islice(path.rglob("*"), _MOST_MEMBERS + 1))
                if len(members) <= _MOST_MEMBERS:
                    yield from (m for m in members if not any(p[0] == "." for p in m.relative_to(path).parts))
    for part in factory.inside:
        yield from _named(part)


def _holds_a_run(folder: Path) -> bool:
    """An output folder may by chance be named as a parameter's value is."""
    return _is_file(folder / "report.html") and _is_file(folder / "measurements.csv")


def _paths(text: str) -> list[Path]:
    """What exists of the text as a path or, as a command line, of its program and its arguments."""
    words = [text]
    with contextlib.suppress(ValueError, IndexError):
        words += command_lines.split(text)
        words.append(shutil.which(words[1]) or "")
    names = {os.path.expanduser(part) for word in words for part in (word, word.partition("=")[2])}  # noqa: PTH111
    return [Path(name).absolute() for name in names if os.path.exists(name)]  # noqa: PTH110


def _held(algorithm: Any) -> Iterator[str]:
    return sources.strings(getattr(algorithm, "__dict__", {}).values())


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises for a name that is too long)
