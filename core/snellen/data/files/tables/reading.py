"""Tables, as programs and spreadsheets save them. Columns are found whatever their letter case and spacing."""

import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import attrs
import numpy as np

from snellen.contracts.errors import UsageError
from snellen.data.files.tables.cells import is_number
from snellen.data.files.tables.table import PARQUET, WORKBOOKS, Table

if TYPE_CHECKING:
    pass

SUFFIXES = (".csv", ".tsv", *WORKBOOKS, *PARQUET)

_TOTAL = re.compile(r"(grand )?totals?:?|sum|mean|average", re.IGNORECASE)


def table_stem(path: Path) -> str | None:
    """``train`` for Train.csv.gz, and None for a file that is not named as a table."""
    inner = Path(path.name.lower().removesuffix(".gz"))
    return inner.stem if inner.suffix in (*SUFFIXES, ".txt") else None


def tables_named(folder: Path, *stems: str) -> list[Path]:
    """The folder's tables with these stems. A .txt file, which is often a plain list, comes last."""
    found = [file for file in folder.iterdir() if table_stem(file) in stems and file.is_file()]
    return sorted(found, key=lambda f: (f.suffix.lower() == ".txt", f.suffix.lower() != ".csv", f.name))


def read_table(path: str | Path, threads: int = 1) -> Table:
    """The :class:`Table` in the text file, workbook or Parquet file at ``path``, read with up to so many ``threads``.

    Raises:
        UsageError: If anything is unclear, such as a missing header, a repeated heading or a last row of
            totals.
    """
    from snellen.data.files.tables.formats import read_columns  # pyarrow takes a third of a second to import

    table = read_columns(Path(path), threads)
    used = [i for i, name in enumerate(table.names) if name or any(table.columns[i].distinct()[0])]
    table = attrs.evolve(
        table, names=tuple(table.names[i] for i in used), columns=[table.columns[i] for i in used]
    )
    if repeated := [name for name, count in Counter(table.names).items() if count > 1]:
        raise UsageError(f"{path} has several columns named {repeated[0]!r}. Give each its own name.")
    table = _without_spacers(table) if used else table
    if not used or not len(table):
        raise UsageError(f"{path} needs a header row and at least one row of data.")
    first, *rest = (column.cells(len(table) - 1, 1)[0] for column in table.columns)
    if _TOTAL.fullmatch(first) and any(map(is_number, rest)) and table.text(table.names[0]).count(first) == 1:
        raise UsageError(
            f"{path}, line {table.lines[-1]}: {first} would be read as one more sample. Delete that row."
        )
    return table


def _without_spacers(table: Table) -> Table:
    """Without empty rows, and rows that repeat the header."""
    empty = header = np.ones(len(table), bool)
    for name, column in zip(table.names, table.columns, strict=True):
        empty = empty & column.equals("") if empty.any() else empty
        header = header & column.equals(name) if header.any() else header
    return table.take(np.flatnonzero(~(empty | header))) if empty.any() or header.any() else table
