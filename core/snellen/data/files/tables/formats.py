"""From a file to named columns: pyarrow reads text and Parquet, and calamine reads workbooks."""

import csv
import io
import itertools
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from snellen.contracts.errors import UsageError
from snellen.data.files.folders import check_file, encoding_of
from snellen.data.files.tables.cells import decimal_mark, is_number
from snellen.data.files.tables.columns import Column
from snellen.data.files.tables.header import filled_width, first_rows, split_rows
from snellen.data.files.tables.table import PARQUET, WORKBOOKS, Table

LARGEST_BYTES = 500_000_000  # of the file, and of what it unpacks to

_BLOCK_BYTES = 1 << 21


def read_columns(path: Path, threads: int) -> Table:
    """The file's table as it stands, with any empty rows and columns."""
    try:
        check_file(path, LARGEST_BYTES)
        if path.suffix.lower() in PARQUET:
            return _parquet(path)
        if path.suffix.lower() in WORKBOOKS:
            text = _sheet(path).encode()
            return _delimited(path, lambda: pa.BufferReader(text), threads)
        packing = "gzip" if path.suffix.lower() == ".gz" else None
        return _delimited(path, lambda: pa.input_stream(str(path), compression=packing), threads)
    except UsageError:
        raise
    except (OSError, ValueError, csv.Error, zipfile.BadZipFile, pa.ArrowException) as error:
        cause = getattr(error, "strerror", None) or error
        raise UsageError(f"{path} cannot be read as a table: {str(cause)[:200]}.") from None


def _within_limit(size: int) -> None:
    if size > LARGEST_BYTES:
        raise ValueError(f"it unpacks to more than {LARGEST_BYTES // 10**6} MB")


def _delimited(path: Path, opened: Callable[[], Any], threads: int) -> Table:
    head, telling, quoted, size = b"", b"", False, 0
    with io.BufferedReader(opened()) as stream:
        while block := stream.read(_BLOCK_BYTES):
            plain = block.isascii() and b"\0" not in block
            if not head or not plain:  # no character may be cut in two
                block += stream.readline(_BLOCK_BYTES)
            _within_limit(size := size + len(block))
            head, quoted = head or block, quoted or b'"' in block
            telling = telling or (
                b"" if plain and block.isascii() else block
            )  # the first accent may come late
    encoding = encoding_of(telling) if telling else "ascii"
    delimiter, records = first_rows(head.decode(encoding, errors="ignore"))
    if len(records) < 2:
        raise UsageError(f"{path} needs a header row and at least one row of data.")
    (start, header), body = records[0], [cells for _, cells in records[1:]]
    if all(is_number(cell) for cell in header if cell):
        raise UsageError(f"{path} starts with numbers. Its first row must name the columns.")
    width = max(Counter(map(len, body)).most_common(1)[0][0], filled_width(header))
    decimal = decimal_mark(itertools.chain(*body))
    mark = decimal or ("." if delimiter == "," else None)
    # Blocks that stay in the processor's cache are parsed faster, but each must hold many whole rows.
    quick_block = int(np.clip(2000 * len(head) // (head.count(b"\n") + 1), _BLOCK_BYTES // 8, _BLOCK_BYTES))

    def read(numeric: Collection[int]) -> Table:
        uneven: list[Any] = []

        def set_aside(row: Any) -> str:
            uneven.append(row)
            return "skip"

        types = {str(i): pa.float64() if i in numeric else pa.string() for i in range(width)}
        with opened() as stream:
            held = pyarrow.csv.read_csv(
                stream,
                pyarrow.csv.ReadOptions(
                    use_threads=bool(numeric) and threads > 1,
                    block_size=quick_block if numeric else _BLOCK_BYTES,
                    skip_rows=start,
                    column_names=list(types),
                    encoding="utf8" if encoding.lower() in ("utf-8", "utf-8-sig", "ascii") else encoding,
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=delimiter,
                    newlines_in_values=quoted,
                    ignore_empty_lines=False,
                    invalid_row_handler=None if numeric else set_aside,  # threads do not number the rows
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=types, null_values=["", "NA"], decimal_point=mark or "."
                ),
            )
        lines = np.arange(start + 1, start + 1 + held.num_rows + len(uneven))
        if uneven:
            lines = np.delete(lines, [row.number - start - 1 for row in uneven])
        names, columns = tuple((header + [""] * width)[:width]), list(map(Column, held.columns))
        return _with_uneven_rows(Table(path, names, columns, lines, delimiter, decimal), header, uneven)

    # A large table's numbers never become text, unless a later row belies the first ones.
    numeric = _plain_columns(body, mark) if size > len(head) and mark else []
    usual = pa.cpu_count()
    try:
        pa.set_cpu_count(threads)
        table = read(numeric)
    except pa.ArrowInvalid:
        table = read([])
    finally:
        pa.set_cpu_count(usual)
    for column in table.columns[len(header) :]:
        if (row := column.first_with(r"\S")) is not None:
            raise UsageError(
                f"{path}, line {table.lines[row]}: {width} cells, but the header has {len(header)}."
            )
    # A cell with whole rows in it comes of a quotation mark that was not closed.
    swallowed = rf"[\r\n]([^\r\n]*{re.escape(delimiter) if delimiter != chr(9) else delimiter}){{{min(width - 1, 50)}}}"
    for column in table.columns if quoted else ():
        if (row := column.first_with(swallowed)) is not None:
            raise UsageError(f"{path}, line {table.lines[row]}: a quotation mark is not closed.")
    return attrs.evolve(table, notes=_code_page_notes(path, encoding, telling))


def _code_page_notes(path: Path, encoding: str, content: bytes) -> list[str]:
    """No file says which code page it is in, so the user is shown a word as it was read."""
    if not content or encoding.lower().startswith(("utf", "ascii")):
        return []
    words = re.findall(r"[\w\x80-\U0010ffff]+", content.decode(encoding, errors="ignore"))
    return [
        f'{path.name} was read as {encoding}, with words such as "{word[:30]}". If that is garbled, save it as UTF-8.'
        for word in itertools.islice((word for word in words if not word.isascii()), 1)
    ]


def _plain_columns(rows: list[list[str]], mark: str) -> list[int]:
    """Those of numbers whose spelling does not matter, as it does in a code such as 007."""
    plain = re.compile(rf"|NA|-?(0|[1-9]\d{{0,14}})([{mark}]\d+)?([eE][-+]?\d+)?")
    return [
        i
        for i, cells in enumerate(zip(*rows, strict=False))
        if any(cells) and all(map(plain.fullmatch, cells))
    ]


def _with_uneven_rows(table: Table, header: list[str], uneven: list[Any]) -> Table:
    """Puts back the rows that differ from the others only in the empty cells at their ends."""
    width, named, rows = len(table.names), filled_width(header), {}
    for row in uneven:
        for _, cells in split_rows(row.text, table.delimiter):
            if filled_width(cells) > min(width, len(header)) or len(cells) < named:
                cause = " Is a quotation mark not closed?" if "\n" in row.text else ""
                raise UsageError(
                    f"{table.path}, line {row.number}: {len(cells)} cells, but the header has {named}.{cause}"
                )
            rows[row.number] = cells + [""] * width
    if not rows:
        return table
    columns = [
        column.followed_by([cells[i] for cells in rows.values()]) for i, column in enumerate(table.columns)
    ]
    lines = np.concatenate([table.lines, list(rows)])
    return attrs.evolve(table, columns=columns, lines=lines).take(np.argsort(lines))


def _sheet(path: Path) -> str:
    """The workbook's table, as CSV. Sheets of notes are passed over."""
    import python_calamine as calamine

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            _within_limit(sum(member.file_size for member in archive.infolist()))
    try:
        with calamine.CalamineWorkbook.from_path(path) as book:
            shown = [s.name for s in book.sheets_metadata if s.visible == calamine.SheetVisibleEnum.Visible]
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in shown
            }
    except calamine.CalamineError as error:
        raise ValueError(error) from None
    sizes = {name: sum(len(row) - row.count("") > 1 for row in rows) for name, rows in sheets.items()}
    largest = max(sizes, key=sizes.__getitem__)
    if rivals := [
        name for name, size in sizes.items() if name != largest and size > max(2, sizes[largest] / 20)
    ]:
        raise UsageError(
            f"{path} has tables on the sheets {', '.join([largest, *rivals])}. Save the one that you mean "
            "in a file of its own."
        )
    rows, text = sheets[largest], io.StringIO()
    mark = decimal_mark(cell for row in rows for cell in row if isinstance(cell, str)) or "."

    def spelt(cell: object) -> object:
        """A number as those that were typed as text are spelt."""
        if not isinstance(cell, float):
            return cell
        return f"{cell:.0f}" if cell.is_integer() else repr(cell).replace(".", mark)

    csv.writer(text).writerows(map(spelt, row) for row in rows)
    return text.getvalue()


def _parquet(path: Path) -> Table:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        about = file.metadata
        _within_limit(sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)))
        _within_limit(about.num_rows * about.num_columns)  # as CSV, each cell would take a byte or more
        read = file.read().flatten()
    flat = [
        pair for name, held in zip(read.column_names, read.columns, strict=True) for pair in _flat(name, held)
    ]
    return Table(path, tuple(n.strip() for n, _ in flat), [c for _, c in flat], np.arange(read.num_rows) + 2)


def _flat(name: str, held: Any) -> Iterator[tuple[str, Column]]:
    """A column of vectors, such as embeddings, becomes a column for each element."""
    if pa.types.is_integer(held.type) or pa.types.is_floating(held.type):
        yield name, Column(held)
    elif pa.types.is_nested(held.type):
        lengths = pc.list_value_length(held).unique().to_pylist()
        if len(lengths) != 1 or not lengths[0]:
            raise ValueError(f"the lists in its column {name} differ in length")
        for i in range(lengths[0]):
            yield from _flat(f"{name}{i}", pc.list_element(held, i))
    else:
        yield name, Column(held.cast(pa.string()).fill_null(""))
