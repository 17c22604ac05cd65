"""CSV tables, as programs and spreadsheets save them.

Commas, semicolons, tabs or bars may part the cells. A byte-order mark, empty rows and columns, and a
title above the header are passed over. Columns are found whatever their letter case and spacing.
"""

import csv
import itertools
import math
import operator
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from attrs import frozen

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.data.folders import read_text

SUFFIXES = (".csv", ".tsv")
LARGEST_BYTES = 500_000_000
MISSING = frozenset(["", "-", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none"])

# Where two fit equally well the earlier wins, as a comma may be a decimal mark.
_DELIMITERS = "\t;|,"
_TOTAL = re.compile(r"(grand )?totals?:?|sum|mean|average", re.IGNORECASE)
_ROWS_SAMPLED = 200


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{thousands} '’\u00a0\u202f]\d{{3}})+|\d+)"
    return re.compile(
        rf"[-+−]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+−]?\d+)?\s?%?", re.ASCII
    )


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_NOT_DIGITS = {mark: re.compile(rf"[^-+0-9eE{mark}]") for mark in _NUMBER}
_PLAIN = re.compile(r"[-+.,0-9eE]*")


def is_number(cell: str) -> bool:
    """Whether ``cell`` spells a number, with either decimal mark."""
    return any(pattern.fullmatch(cell) for pattern in _NUMBER.values())


def _value(cell: str, decimal: str) -> float:
    digits = _NOT_DIGITS[decimal].sub("", cell.replace("−", "-")).replace(",", ".")
    if not cell.endswith("%"):
        return float(digits)
    return float(digits) / 100 if "e" in digits.lower() else float(digits + "e-2")


def number(cell: str, decimal: str | None) -> float:
    """The finite number that ``cell`` spells, or a ValueError. The ``decimal`` mark settles one such as 1,234."""
    readings = {mark: _value(cell, mark) for mark in _NUMBER if _NUMBER[mark].fullmatch(cell)}
    found = {readings[decimal]} if decimal in readings else set(readings.values())
    if len(found) == 2:
        raise ValueError(
            f"{cell} could mean {readings['.']:g} or {readings[',']:g}. "
            "Save the file with commas between cells, decimal points and no thousands separators"
        )
    if not found or not math.isfinite(value := found.pop()):
        raise ValueError(f"{cell!r} is not a number" if cell else "the cell is empty")
    return value


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark, if the numbers that can be read in only one way agree on it."""
    marks = set()
    for cell in (cell for cell in set(cells) if "." in cell or "," in cell):
        fitting = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell)]
        if len(fitting) == 1:
            marks.add(fitting[0])
    return marks.pop() if len(marks) == 1 else None


def name_key(name: str) -> str:
    return re.sub(r"[\s_]+", "", name).casefold()


@frozen(eq=False, slots=False)
class Table:
    """A table's cells as text, without the spaces around them.

    Attributes:
        names: The header, as written. A column without a heading has the name ``""``.
        lines: Each row's line in the file, for messages.
    """

    path: Path
    names: tuple[str, ...]
    rows: list[list[str]]
    lines: list[int]
    delimiter: str = ","

    def __len__(self) -> int:
        return len(self.rows)

    def find(self, *names: str) -> str | None:
        """The heading, as written, of the first of ``names`` that the table has."""
        for name in names:
            if name in self.names:
                return name
            alike = [own for own in self.names if name_key(own) == name_key(name)]
            if len(alike) > 1:
                raise UsageError(f"{self.path}: {name!r} could be any of the columns {', '.join(alike)}.")
            if alike:
                return alike[0]
        return None

    def require(self, *names: str) -> str:
        """As :meth:`find`, but a table without any of them is refused."""
        if (found := self.find(*names)) is None:
            listed = ", ".join(self.names[:20]) + (", …" if len(self.names) > 20 else "")
            raise UsageError(f"{self.path} has no column {names[0]!r}. Its columns are: {listed}.")
        return found

    def text(self, name: str) -> list[str]:
        return list(map(operator.itemgetter(self.names.index(self.require(name))), self.rows))

    def is_numeric(self, name: str) -> bool:
        """Whether the column has numbers, and nothing else but missing values."""
        cells = {cell for cell in self.text(name) if cell.casefold() not in MISSING}
        return bool(cells) and all(map(is_number, cells))

    def numbers(self, name: str, missing: bool = False) -> Array:
        """A column as finite numbers; 85% is 0.85. With ``missing``, an empty cell or NA gives NaN."""
        if (plain := self.plain_numbers(name)) is not None:
            return plain
        cells = self.text(name)
        values = {}
        for cell, line in zip(cells, self.lines, strict=True):
            if cell not in values:
                values[cell] = self._number(cell, missing, name, line)
        return np.array([values[cell] for cell in cells], np.float64)

    def plain_numbers(self, name: str) -> Array | None:
        """The column, if it is all finite numbers as programs write them, which numpy reads quickly."""
        cells = self.text(name)
        text = "".join(cells)
        marks = [mark for mark in _NUMBER if mark in text]
        if not _PLAIN.fullmatch(text) or (
            marks and marks != ["." if self.delimiter == "," else self._decimal]
        ):
            return None
        if marks == [","]:
            cells = " ".join(cells).replace(",", ".").split(" ")
        try:
            values = np.fromiter(map(float, cells), np.float64, len(cells))
        except ValueError:
            return None
        return values if np.isfinite(values).all() else None

    def matrix(self, names: Sequence[str], missing: bool = False) -> Array:
        """Several columns as numbers, (rows, columns)."""
        return np.array([self.numbers(name, missing) for name in names]).reshape(-1, len(self)).T.copy()

    def _number(self, cell: str, missing: bool, name: str, line: int) -> float:
        if missing and cell.casefold() in MISSING:
            return np.nan
        try:
            return number(cell, "." if self.delimiter == "," and "," not in cell else self._decimal)
        except ValueError as error:
            raise UsageError(f"{self.path}, line {line}, column {name}: {error}.") from None

    @cached_property
    def _decimal(self) -> str | None:
        return decimal_mark(itertools.chain.from_iterable(self.rows))


def read_table(path: str | Path) -> Table:
    """The table in a UTF-8 file with a header row. Anything unclear raises :class:`UsageError`."""
    path = Path(path)
    text = read_text(path, LARGEST_BYTES)
    try:
        delimiter = max(_DELIMITERS, key=lambda candidate: _fit(text, candidate))
        records = list(split_rows(text, delimiter, strict=True))
    except csv.Error as error:
        raise UsageError(f"{path} is not a CSV table, or has a stray quotation mark: {error}.") from None
    start = _header(records)
    if len(records) < start + 2:
        raise UsageError(f"{path} needs a header row and at least one row of data.")
    (_, header), body = records[start], records[start + 1 :]
    if all(is_number(cell) for cell in header if cell):
        raise UsageError(f"{path} starts with numbers. Its first row must name the columns.")
    named = _width(header)
    for line, cells in body:
        if len(cells) == len(header):
            continue
        if _width(cells) > len(header) or len(cells) < named:
            raise UsageError(f"{path}, line {line}: {len(cells)} cells, but the header has {named}.")
        cells += [""] * (len(header) - len(cells))
    used = [i for i, name in enumerate(header) if name or any(cells[i] for _, cells in body)]
    names = tuple(header[i] for i in used)
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise UsageError(f"{path} has several columns named {repeated[0]!r}. Give each its own name.")
    kept = [row for row in body if row[1][0] != header[0] or row[1][:named] != header[:named]]
    if not kept:
        raise UsageError(f"{path} needs a header row and at least one row of data.")
    line, (first, *rest) = kept[-1]
    if _TOTAL.fullmatch(first) and any(map(is_number, rest)) and sum(c[0] == first for _, c in kept) == 1:
        raise UsageError(f"{path}, line {line}: {first} would be read as one more sample. Delete that row.")
    rows = [cells if len(cells) == len(used) else [cells[i] for i in used] for _, cells in kept]
    return Table(path, names, rows, [line for line, _ in kept], delimiter)


def split_rows(text: str, delimiter: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Each row that holds anything, with its line number."""
    lines = (
        found[0] for found in re.finditer(r".*\n|.+", text)
    )  # StringIO would hold four bytes a character
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    for row in reader:
        cells = list(map(str.strip, row))
        if any(cells) and not (reader.line_num == 1 and cells[0].lower().startswith("sep=")):
            yield reader.line_num, cells


def _width(cells: Sequence[str]) -> int:
    """The number of cells up to the last that holds anything."""
    return next(len(cells) - i for i, cell in enumerate(reversed(cells)) if cell)


def _fit(text: str, delimiter: str) -> float:
    """How many of the first rows ``delimiter`` cuts into the same number of cells, two or more."""
    try:
        rows = [cells for _, cells in itertools.islice(split_rows(text, delimiter), _ROWS_SAMPLED)]
    except csv.Error:
        return 0
    # One column of decimal commas is not two columns: a header of names must be cut as well.
    headed = (
        count if width > 1 else 0.5
        for width, count in Counter(map(len, rows)).items()
        if any(cell and not is_number(cell) for cells in rows if len(cells) == width for cell in cells)
    )
    return max(headed, default=0)


def _header(records: Sequence[tuple[int, list[str]]]) -> int:
    """The index of the header: the first row that is about as full as the table's rows."""
    sample = [cells for _, cells in records[:_ROWS_SAMPLED]]
    if not sample:
        return 0
    length = Counter(map(len, reversed(sample))).most_common(1)[0][0]
    filled = [sum(map(bool, cells)) for cells in sample]
    usual = sorted(filled)[len(filled) // 2]
    for index, cells in enumerate(sample):
        # An index column, as pandas and R write it, has no heading.
        full = filled[index] + (not cells[0]) >= usual and (filled[index] > 1 or usual == 1 or not cells[0])
        if full and _width(cells) <= max(length, len(sample[min(index + 1, len(sample) - 1)])):
            return index + _is_title(records[index : index + 3])
    return 0


def _is_title(records: Sequence[tuple[int, list[str]]]) -> bool:
    """Whether a gap, a row of names and a row with numbers follow the first of ``records``."""
    if len(records) < 3 or records[1][0] == records[0][0] + 1:
        return False
    names, values = records[1][1], records[2][1]
    return not any(is_number(c) or c.casefold() in MISSING for c in names) and any(map(is_number, values))
