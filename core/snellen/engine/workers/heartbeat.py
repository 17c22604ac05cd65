"""A few shared bytes through which a worker says what it is doing, even while it hangs."""

import enum
import mmap
import struct
import sys
from pathlib import Path
from typing import NamedTuple

_LAYOUT = struct.Struct("4q?")


class Phase(enum.IntEnum):
    HARNESS = 0  # Snellen's own code, a study or a data layout
    BUILD = 1  # importing or constructing the algorithm
    CALL = 2  # one of the algorithm's methods
    BATCH = 3  # a method that takes a whole data set, such as fit


class Beat(NamedTuple):
    """``serial`` rises with every beat.

    Attributes:
        step, total: A call's number and how many inputs it has; or else the progress towards a total.
        first: Whether it is this worker's first call of the method.
    """

    serial: int
    phase: int
    step: int
    total: int
    first: bool = False


class Heartbeat:
    def __init__(self, path: Path) -> None:
        if sys.platform == "win32":  # where a file that is mapped can be neither resized nor deleted
            self._memory = mmap.mmap(-1, _LAYOUT.size, tagname=path.as_posix())
        else:
            with path.open("a+b") as file:
                file.truncate(_LAYOUT.size)
                self._memory = mmap.mmap(file.fileno(), _LAYOUT.size)

    def beat(self, phase: Phase, step: int = 0, total: int = 0, first: bool = False) -> None:
        self._memory[:] = _LAYOUT.pack(_LAYOUT.unpack_from(self._memory)[0] + 1, phase, step, total, first)

    def read(self) -> Beat:
        return Beat(*_LAYOUT.unpack_from(self._memory))

    def close(self) -> None:
        self._memory.close()
