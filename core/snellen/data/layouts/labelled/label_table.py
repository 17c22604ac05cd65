"""A table of image paths and labels."""

import contextlib
from pathlib import Path

import attrs
import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.datasets import DataRequest
from snellen.contracts.errors import UsageError, unknown
from snellen.data.files.folders import Finder, is_stray
from snellen.data.files.image_files import is_image
from snellen.data.files.tables.reading import read_table, table_stem, tables_named
from snellen.data.files.tables.table import Table
from snellen.data.layouts.labelled.class_folders import SPLITS, ClassFolders, Entry, open_entries
from snellen.data.layouts.labelled.feature_tables import FeatureTables, group_column, label_column
from snellen.data.layouts.side_files import unread_files
from snellen.data.sets.labelled import LabelledImages
from snellen.data.sets.tabular.features import LabelledFeatures, labelled_rows, unified
from snellen.data.sets.tabular.identifiers import is_key, is_off, named_units
from snellen.data.sets.tabular.predictions import holds_predictions

_PATHS = ("path", "file", "filename", "filepath", "image", "image_path")
_LABELS = ("label", "class", "category", "labels", "target", "true_label", "y_true")
_GROUPS = ("group", "scene")
_SPLITS = ("split", "set")
_MOST_DETAILS = 15  # columns of fractions; more are features that were drawn from the images
_ROWS_TRIED = 20
_DETAILS = ("index", "width", "height", "size", "year", "fold", "age")  # numbers that are no features
_LARGEST_BYTES = 100_000_000


class LabelTable:
    def recognises(self, path: Path) -> bool:
        return _find(path) is not None

    def open(self, request: DataRequest) -> LabelledImages | LabelledFeatures:
        table, options = _find(request.path), request.settings.options
        assert table
        if options.get("keep") or options.get("predicted") or options.get("probability"):
            return FeatureTables().open(attrs.evolve(request, path=table.path))
        root, paths = table.path.parent, _path_column(table)
        assert paths
        others = [name for name in table.names if name and name != paths]
        only = len(others) == 1 and not table.find(*_SPLITS, *_GROUPS)
        labels = others[0] if only else label_column(table, options, _LABELS)
        kept, notes = labelled_rows(table.column(labels).distinct(), options.get("unlabelled"))
        table = table if kept.all() else table.take(np.flatnonzero(kept))
        groups = table.text(named) if (named := group_column(table, options, *_GROUPS)) else None
        if groups is None and not is_off(options, "group"):
            keys = {name: table.column(name).distinct() for name in others if name != labels and is_key(name)}
            groups, note = named_units(keys, table.column(labels).distinct().codes)
            notes += note

        def optional(names: tuple[str, ...]) -> list[str]:
            return table.text(found) if (found := table.find(*names)) else [""] * len(table)

        entries: dict[str, Entry] = {}
        finder, lines = Finder(root), dict[str, int]()
        columns = table.text(paths), table.text(labels), optional(_SPLITS), groups or [""] * len(table)
        for line, file, label, split, group in zip(table.lines, *columns, strict=True):
            place = f"{table.path}, line {line}"
            if not file:
                raise UsageError(f"{place}: the path is empty.")
            if split and split.lower() not in SPLITS:
                raise UsageError(f"{place}: {unknown('split', split, SPLITS)}")
            name = finder.name(file) or file  # one that is missing is named with the damaged ones
            entry = Entry(name, label, SPLITS.get(split.lower()), group or None)
            lines.setdefault(name, line)
            if entries.setdefault(name, entry) != entry:
                raise UsageError(f"{place}: {file} is listed before, with another label, split or group.")
        repeats = len(table) - len(entries)
        notes += [f"Rows that repeat an earlier one, and so count once: {repeats}."] if repeats else []
        notes += [*table.notes, *unread_files(request.path, [table.path])]
        images = open_entries(request, root, list(entries.values()), notes)
        rows = np.searchsorted(table.lines, [lines[name] for name in images.names])
        further = [name for name in others if name not in (labels, named, table.find(*_SPLITS))]
        return attrs.evolve(images, details={name: _cells(table, name)[rows] for name in further})


def _cells(table: Table, name: str) -> Array:
    with contextlib.suppress(UsageError):  # a word among the numbers makes it a column of text
        if table.is_numeric(name):
            return table.numbers(name, missing=True)
    return np.array(unified(table.text(name)))


def _find(path: Path) -> Table | None:
    """The table that ``path`` is, or the one that labels the images in it, if it lists images."""
    if path.is_dir() and not tables_named(path, "labels"):
        return _only_list(path)
    file = next(iter(tables_named(path, "labels")), path) if path.is_dir() else path
    if not file.is_file() or table_stem(file) is None or file.stat().st_size > _LARGEST_BYTES:
        return None
    if path.is_dir() and file.suffix.lower() == ".txt":  # usually the classes' names
        return None
    table = read_table(file)
    if not (paths := _path_column(table)):
        return None
    # A table of features or predictions may name each row's image too.
    label = table.find(*_LABELS)
    others = [name for name in table.names if name not in (paths, label, "", table.find(*_GROUPS))]
    if len(table.names) == 2:
        return table
    numeric = [name for name in others if not is_key(name) and table.is_numeric(name)]
    fractions = [name for name in numeric if np.any(table.numbers(name, missing=True) % 1 > 0)]
    if holds_predictions(others, fractions, table.column(label).distinct().texts if label else []):
        return None
    finder = Finder(file.parent)
    if any(finder.name(cell) for cell in table.column(paths).cells(0, _ROWS_TRIED) if cell):
        return table if len(fractions) <= _MOST_DETAILS else None
    return table if all(name.lower() in _DETAILS for name in numeric) else None


def _only_list(folder: Path) -> Table | None:
    """The folder's one table, under any name, that labels its images, unless their own paths do."""
    lists = []
    for file in folder.iterdir():
        if file.is_file() and not is_stray(file.name) and file.suffix.lower() != ".txt":
            with contextlib.suppress(UsageError):  # it is then named as a table that was not read
                if (table := _find(file)) and table.find(*_LABELS) and (paths := _path_column(table)):
                    cells = table.column(paths).cells(0, _ROWS_TRIED)
                    lists += [table] if any(Finder(folder).name(cell) for cell in cells if cell) else []
    return lists[0] if len(lists) == 1 and not ClassFolders().recognises(folder) else None


def _path_column(table: Table) -> str | None:
    named = table.find(*_PATHS)
    for name in [named, *table.names] if named else table.names:
        cells = table.column(name).cells(0, 3)  # a row of units may come first
        if any(is_image(table.path.parent / cell.replace("\\", "/")) for cell in cells if cell):
            return name
    return None
