"""A table's cells, by column and by row, and the files that can hold them."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import attrs
import numpy as np
from attrs import frozen

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.data.files.tables.cells import MISSING, decimal_mark, is_number, name_key, number

if TYPE_CHECKING:
    from snellen.data.files.tables.columns import Column

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")


@frozen(eq=False, slots=False)
class Table:
    """A table's cells, which are given without the spaces around them.

    Attributes:
        path: The file that it was read from.
        names: The header, as written. A column without a heading has the name ``""``.
        columns: The cells. Read them through :meth:`text`, :meth:`numbers` or :meth:`matrix`.
        lines: Each row's line in the file, for messages.
        delimiter: What parted the cells in a text file.
        decimal: The decimal mark, if the first rows show it.
        notes: What the user should know of how it was read.
    """

    path: Path
    names: tuple[str, ...]
    columns: Sequence["Column"]
    lines: Array
    delimiter: str = ","
    decimal: str | None = None
    notes: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.lines)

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

    def column(self, name: str) -> "Column":
        return self.columns[self.names.index(self.require(name))]

    def take(self, rows: Array) -> "Table":
        return attrs.evolve(self, columns=[c.take(rows) for c in self.columns], lines=self.lines[rows])

    def text(self, name: str) -> list[str]:
        texts, codes = self.column(name).distinct()
        return [texts[code] for code in codes.tolist()]

    def is_numeric(self, name: str) -> bool:
        """Whether the column has numbers, and nothing else but missing values."""
        if (plain := self.plain_numbers(name)) is not None:
            return not np.isnan(plain).all()
        cells = [cell for cell in self.column(name).distinct()[0] if cell.casefold() not in MISSING]
        return bool(cells) and all(map(is_number, cells))

    def numbers(self, name: str, missing: bool = False) -> Array:
        """A column as finite numbers; 85% is 0.85. With ``missing``, an empty cell or NA gives NaN."""
        plain = self.plain_numbers(name)
        if plain is not None and (missing or not np.isnan(plain).any()):
            return plain
        texts, codes = self.column(name).distinct()
        values = np.full(len(texts), np.nan)
        for code, cell in enumerate(texts):
            if missing and cell.casefold() in MISSING:
                continue
            try:
                values[code] = number(cell, self._decimal if "," in cell else self._plain_mark)
            except ValueError as error:
                line = self.lines[np.argmax(codes == code)]
                raise UsageError(f"{self.path}, line {line}, column {name}: {error}.") from None
        return values[codes]

    def plain_numbers(self, name: str) -> Array | None:
        """The column, if it has only missing values and numbers as programs write them, which are read quickly."""
        return self.column(name).numbers(self._plain_mark)

    def matrix(self, names: Sequence[str], missing: bool = False) -> Array:
        """Several columns as numbers, (rows, columns)."""
        return np.array([self.numbers(name, missing) for name in names]).reshape(-1, len(self)).T.copy()

    @cached_property
    def _decimal(self) -> str | None:
        return self.decimal or decimal_mark(cell for column in self.columns for cell in column.marked())

    @property
    def _plain_mark(self) -> str | None:
        """Between commas, a point is a decimal mark unless the first rows show otherwise."""
        return self.decimal or ("." if self.delimiter == "," else self._decimal)
