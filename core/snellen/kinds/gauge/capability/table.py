"""The table of a gauge study: a row for each time that a part was photographed, or measured."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from attrs import frozen

from snellen import Array, Context, DataRequest, Image, UsageError
from snellen.data.files.folders import Finder, is_stray
from snellen.data.files.tables.cells import name_key
from snellen.data.files.tables.reading import read_table, table_stem, tables_named
from snellen.data.files.tables.table import Table
from snellen.data.layouts.survey import survey
from snellen.data.sets.image_sets import ImageSet
from snellen.data.sets.tabular.features import unified

_PARTS = ("part", "part_id", "part_no", "part_number", "parts", "teil", "teilenummer", "prüfling")
_IMAGES = ("image", "path", "file", "filename", "image_path", "bild", "datei")
_VALUES = ("value", "measurement", "reading", "measured", "result", "messwert", "wert")
_OPERATORS = ("operator", "appraiser", "inspector", "operators", "prüfer", "pruefer", "bediener")
_REFERENCES = ("reference", "reference_value", "true_value", "truth", "master", "referenz", "referenzwert")
_WITH_UNIT = re.compile(r"(.+?)(?:\s*[\[(/]\s*|\s+in\s+|[\s_]+)([nuμcm]?m)\s*[\])]?")
_MOST_OPERATORS = 200


@frozen(eq=False)
class Measurements:
    """The rows of a gauge study. They have ``images`` by ``names``, recorded ``values``, or both.

    Attributes:
        references: The true value of each row's part, or NaN.
    """

    parts: list[str]
    operators: list[str]
    references: Array
    values: Array
    names: list[str]
    images: ImageSet | None
    digest: str
    notes: Sequence[str]

    @property
    def white(self) -> int:
        return self.images.white if self.images else 255

    def load(self, row: int, context: Context) -> Image:
        assert self.images
        return self.images.load(self.names[row], colour=context.subject.traits.colour)


class PartTable:
    """The table itself, or the folder that holds it. Paths are relative to the table."""

    def recognises(self, path: Path) -> bool:
        return bool(_tables(path))

    def open(self, request: DataRequest) -> Measurements:
        if len(files := _tables(request.path)) > 1:
            raise UsageError(
                f"{request.path} has several tables, such as {files[0].name}. Name the one to use."
            )
        table = read_table(files[0])
        part, operator = table.require(*_PARTS), table.find(*_OPERATORS)
        image = table.find(*_IMAGES)
        value, reference = _lengths(table, str(request.settings.options.get("unit") or ""))
        if image and value and not table.is_numeric(value):  # such as a result of OK or NG
            value = None
        if not (image or value):
            raise UsageError(
                f"{table.path} needs a column 'image' or 'value'. It has: {', '.join(table.names)}."
            )
        parts, operators = _labels(table, part), _labels(table, operator) if operator else [""] * len(table)
        if len(set(operators)) > _MOST_OPERATORS:
            raise UsageError(f"{table.path} names over {_MOST_OPERATORS} operators, which is the limit.")
        missing = np.full(len(table), np.nan)
        references = _references(table, reference, parts) if reference else missing
        values = table.numbers(value, missing=True) if value else missing
        notes, rows, names, images = list(table.notes), list(range(len(table))), [""] * len(table), None
        if unread := [
            name for name in table.names if name not in (part, operator, image, value, reference, "")
        ]:
            notes.append(f"Columns that were not read: {', '.join(unread)}.")
        if image:
            finder = Finder(table.path.parent)
            names = [cell and (finder.name(cell) or cell) for cell in table.text(image)]
            rows = _first_mentions(table, names, list(zip(parts, operators, strict=True)))
            if not rows:
                raise UsageError(f"{table.path}: its column {image} is empty.")
            empty = names.count("")
            left = {"have no image": empty, "repeat an earlier one": len(table) - len(rows) - empty}
            notes += [f"Rows left out, as they {why}: {count}." for why, count in left.items() if count]
            images = survey(request, table.path.parent, {names[row]: [names[row]] for row in rows})
            rows, notes = [row for row in rows if names[row] in images.scenes], [*images.notes[1:], *notes]
        parts, operators, names = ([own[row] for row in rows] for own in (parts, operators, names))
        references, values = references[rows], values[rows]
        content = parts, operators, references.tolist(), values.tolist(), images and images.digest
        digest = hashlib.sha256(ascii(content).encode()).hexdigest()
        counts = f"Parts: {len(set(parts))}. Operators: {len(set(operators))}. Rows: {len(rows)}."
        return Measurements(parts, operators, references, values, names, images, digest, [counts, *notes])


def _tables(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] if table_stem(path) else []
    files = [own for own in sorted(path.iterdir()) if table_stem(own) and not is_stray(own.name)]
    return tables_named(path, "parts")[:1] or [own for own in files if own.suffix.lower() != ".txt"]


def _lengths(table: Table, unit: str) -> list[str | None]:
    """The columns of values and of references, whose headings may end in a unit, as ``Referenz [mm]`` does."""
    split = {own: found for own in table.names if (found := _WITH_UNIT.fullmatch(own.casefold()))}
    columns, units = [], {f"unit={unit}": unit.casefold()} if unit else {}
    for names in _VALUES, _REFERENCES:
        alike = [own for own, found in split.items() if name_key(found[1]) in map(name_key, names)]
        if not (column := table.find(*names)) and alike:
            if len(alike) > 1:
                raise UsageError(f"{table.path}: the {names[0]} could be any of {', '.join(alike)}.")
            column = alike[0]
            units[column] = split[column][2]
        columns.append(column)
    if len({own.replace("μ", "u") for own in units.values()}) > 1:
        raise UsageError(f"{table.path}: the units differ ({', '.join(units)}). Give everything in one.")
    return columns


def _labels(table: Table, column: str) -> list[str]:
    cells = table.text(column)
    if "" in cells:
        raise UsageError(f"{table.path}, line {table.lines[cells.index('')]}: the {column} is empty.")
    return unified(cells)


def _references(table: Table, column: str, parts: list[str]) -> Array:
    """A part's reference need be on only one of its rows."""
    known: dict[str, float] = {}
    for part, value, line in zip(parts, table.numbers(column, missing=True), table.lines, strict=True):
        if np.isfinite(value) and known.setdefault(part, value) != value:
            raise UsageError(
                f"{table.path}, line {line}: part {part} has the reference {known[part]:g} above."
            )
    return np.array([known.get(part, np.nan) for part in parts])


def _first_mentions(table: Table, names: list[str], cells: list[tuple[str, str]]) -> list[int]:
    """One image read twice would pass for perfect repeatability."""
    first: dict[str, int] = {}
    for row, name in enumerate(names):
        if name and cells[first.setdefault(name, row)] != cells[row]:
            place = f"{table.path}, line {table.lines[row]}"
            raise UsageError(f"{place}: {name} is listed before, with another part or operator.")
    return list(first.values())
