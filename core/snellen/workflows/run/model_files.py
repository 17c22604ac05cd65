"""The record of the files that an algorithm read, by which a replaced model is noticed."""

import functools
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from snellen.engine.building.sources import digest
from snellen.engine.messages import FileUse

_MADE = "made "  # before the digest of a file that the algorithm wrote once, such as a cache or a download
_SCRATCH = ""  # in place of the digest of one that it keeps writing


class ModelFiles:
    """One algorithm's record, as the workers report.

    Args:
        ignored: The run's data and its output, and any other folder that is not the algorithm's.
        relative: Whether files under the working folder are named from it, so that it may be moved.
    """

    def __init__(self, ignored: Sequence[Path], relative: bool) -> None:
        self.digests: dict[str, str] = {}
        self._ignored, self._relative = [path.resolve() for path in ignored], relative
        self._started, self._called = time.time_ns(), False
        self._certain: set[str] = set()

    def add(self, use: FileUse, called: bool = False) -> bool:
        """Take in a report, and say whether the record has changed."""
        before, written = dict(self.digests), set(use.written)
        resolved = functools.cache(
            Path.resolve
        )  # a report may list every image of the data, in a few folders
        for file in dict.fromkeys((*use.read, *use.inferred, *use.written)):
            path = Path(file)
            real = path.resolve() if path.is_symlink() else resolved(path.parent) / path.name
            if any(map(real.is_relative_to, self._ignored)):
                continue
            name, fresh = self._name(file), self._fresh(file)
            if name not in self.digests:
                if content := _digest(file):
                    self.digests[name] = _MADE + content if fresh or file in written else content
            # After the first job, a change that the algorithm was not seen to make is a replacement.
            elif file in written or (
                fresh and not self._called and name not in self._certain and self._differs(name)
            ):
                self.digests[name] = _SCRATCH
        self._certain.update(map(self._name, use.read))
        self._called |= called
        return self.digests != before

    def changes_since(self, earlier: Mapping[str, str]) -> list[str]:
        """How the files differ from an earlier run's, when the algorithm has just been built."""
        now = {name: content for name, content in self.digests.items() if _is_input(content)}
        changes = [
            f"the file {name} {what}"
            for name, what in _changed({k: v for k, v in earlier.items() if self.digests.get(k) != v})
            if name in now or name not in self.digests
        ]
        unread = {name: content for name, content in earlier.items() if name not in now}
        for name, content in now.items():
            old = earlier.get(name)
            if name in self._certain and old and old.startswith(_MADE) and old != _MADE + content:
                changes.append(f"the file {name} has changed")
            elif old is None and content not in unread.values():  # else it has only moved
                # Another program may have opened an inferred one, so it counts only in the place of another.
                dropped = {Path(k).suffix for k, v in unread.items() if _is_input(v)}
                if name in self._certain or Path(name).suffix in dropped:
                    changes.append(f"the file {name} was not read before")
        return changes

    def newcomers(self, earlier: Mapping[str, str], started: float) -> list[str]:
        """What a call has read that came beside an earlier run's files after it ``started`` (Unix time).

        An algorithm that loads the latest checkpoint in its first call leaves the earlier one unchanged.
        """
        started += 1  # it is recorded in whole seconds
        # In a copy of the project every file is new, which says nothing.
        sorts = {_sort(k) for k, v in earlier.items() if _is_input(v) and _arrived(k) <= started}
        return [
            f"the file {name} was not read before"
            for name in sorted(self._certain & self.digests.keys() - earlier.keys())
            if _is_input(self.digests[name]) and _sort(name) in sorts and _arrived(name) > started
        ]

    def _differs(self, name: str) -> bool:
        return self.digests[name].removeprefix(_MADE) != _digest(name)

    def _fresh(self, file: str) -> bool:
        try:
            return self._started <= Path(file).stat().st_mtime_ns <= time.time_ns()
        except OSError:
            return False

    def _name(self, file: str) -> str:
        """Without the user's home folder, as results get published."""
        path, home = Path(file), os.path.expanduser("~")  # noqa: PTH111 (which never raises)
        if self._relative and path.is_relative_to(Path.cwd()):
            return str(path.relative_to(Path.cwd()))
        return str("~" / path.relative_to(home)) if path.is_relative_to(home) else file


def replaced(record: Mapping[str, str]) -> list[str]:
    """The files of a record that are still there, with other content."""
    return [name for name, what in _changed(record) if what == "has changed"]


def _changed(record: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for name, content in record.items():
        if _is_input(content) and (now := _digest(name)) != content:
            yield name, "has changed" if now else "is gone"


def _sort(name: str) -> tuple[str, str]:
    """A file's folder and type, without the numbers by which checkpoints' folders differ."""
    return re.sub(r"\d+", "", str(Path(name).parent)), Path(name).suffix


def _arrived(name: str) -> float:
    """Unlike the time of its content, this one is set by moving or unpacking a file too."""
    try:
        return Path(os.path.expanduser(name)).stat().st_ctime  # noqa: PTH111
    except OSError:
        return 0


def _is_input(content: str) -> bool:
    return content != _SCRATCH and not content.startswith(_MADE)


def _digest(name: str) -> str | None:
    path = Path(os.path.expanduser(name))  # noqa: PTH111
    try:
        return digest([path]) if path.is_file() else None
    except OSError:
        return None
