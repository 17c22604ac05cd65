"""Text files that hold names and numbers, parted by spaces."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.data.files.folders import read_text
from snellen.data.files.tables.cells import number

LARGEST_BYTES = 2 * 10**9
_ROUNDING = 0.01  # in an entry of R·Rᵀ, as some lists have only three decimals
_QUOTED = re.compile(r'"([^"]*)"|(\S+)')


class Line(NamedTuple):
    """``place`` names the file and the line, for a message."""

    place: str
    words: list[str]

    def numbers(self, start: int = 0, stop: int | None = None) -> Array:
        try:
            return np.array([number(word, "." if "." in word else ",") for word in self.words[start:stop]])
        except ValueError as error:
            raise UsageError(f"{self.place}: {error}.") from None


def read_lines(path: Path) -> list[Line]:
    """Those that are neither empty nor comments. A name that has spaces is in double quotes."""
    return [
        Line(f"{path}, line {count}", words)
        for count, text in enumerate(read_text(path, LARGEST_BYTES).splitlines(), 1)
        if (words := [a or b for a, b in _QUOTED.findall(text)] if '"' in text else text.split())
        and not words[0].startswith("#")
    ]


def rotation_of(entries: Array, place: str) -> Array:
    """The rotation nearest to nine rounded numbers."""
    matrix = entries.reshape(3, 3)
    if np.abs(matrix @ matrix.T - np.eye(3)).max() > _ROUNDING or np.linalg.det(matrix) < 0:
        raise UsageError(f"{place}: the nine numbers of R are not a rotation.")
    left, _, right = np.linalg.svd(matrix)
    return np.asarray(left @ right)


def intrinsics_of(entries: Array, place: str) -> Array:
    """K from its nine numbers."""
    matrix = entries.reshape(3, 3)
    if matrix[2].tolist() != [0, 0, 1] or matrix[1, 0] or min(matrix[0, 0], matrix[1, 1]) <= 0:
        raise UsageError(f"{place}: K must be written row by row, as fx s cx 0 fy cy 0 0 1.")
    return matrix
