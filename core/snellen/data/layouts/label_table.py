"""A CSV table of image paths and labels."""

from pathlib import Path

from snellen.contracts.datasets import DataRequest
from snellen.contracts.errors import UsageError, unknown
from snellen.data.folders import Finder, locate
from snellen.data.image_files import is_image
from snellen.data.labelled import LabelledImages
from snellen.data.layouts.class_folders import SPLITS, Entry, open_entries
from snellen.data.tables import SUFFIXES, Table, read_table

_PATHS = ("path", "file", "filename", "filepath", "image", "image_path")
_LABELS = ("label", "class", "category")
_GROUPS = ("group", "scene")
_SPLITS = ("split", "set")
_DETAILS = ("id", "index", "width", "height", "size", "year", "fold")  # numbers that are no features
_LARGEST_BYTES = 100_000_000


class LabelTable:
    def recognises(self, path: Path) -> bool:
        return _find(path) is not None

    def open(self, request: DataRequest) -> LabelledImages:
        table = _find(request.path)
        assert table
        root, paths = table.path.parent, _path_column(table)
        assert paths
        others = [name for name in table.names if name and name != paths]
        only = len(others) == 1 and not table.find(*_SPLITS, *_GROUPS)
        labels = others[0] if only else table.require(*_LABELS)

        def optional(names: tuple[str, ...]) -> list[str]:
            return table.text(found) if (found := table.find(*names)) else [""] * len(table)

        entries: dict[str, Entry] = {}
        finder = Finder(root)
        columns = table.text(paths), table.text(labels), optional(_SPLITS), optional(_GROUPS)
        for line, file, label, split, group in zip(table.lines, *columns, strict=True):
            place = f"{table.path}, line {line}"
            if not file or not label:
                raise UsageError(f"{place}: the {'label' if file else 'path'} is empty.")
            if split and split.lower() not in SPLITS:
                raise UsageError(f"{place}: {unknown('split', split, SPLITS)}")
            name = finder.name(file) or file  # one that is missing is named with the damaged ones
            entry = Entry(name, label, SPLITS.get(split.lower()), group or None)
            if entries.setdefault(name, entry) != entry:
                raise UsageError(f"{place}: {file} is listed before, with another label, split or group.")
        repeats = len(table) - len(entries)
        notes = [f"Rows that repeat an earlier one, and so count once: {repeats}."] if repeats else []
        return open_entries(request, root, list(entries.values()), notes)


def _find(path: Path) -> Table | None:
    """The table that ``path`` is, or the labels.csv in it, if it lists images."""
    file = locate(path, "labels.csv") if path.is_dir() else path
    if not file.is_file() or file.suffix.lower() not in SUFFIXES or file.stat().st_size > _LARGEST_BYTES:
        return None
    table = read_table(file)
    if not (paths := _path_column(table)):
        return None
    # A table of features or predictions may name each row's image too.
    known = {paths, "", *(table.find(*names) for names in (_LABELS, _GROUPS, _SPLITS))}
    numeric = (name for name in set(table.names) - known if table.is_numeric(name))
    return table if len(table.names) == 2 or all(name.lower() in _DETAILS for name in numeric) else None


def _path_column(table: Table) -> str | None:
    named = table.find(*_PATHS)
    candidates = [named, *table.names] if named else table.names
    cells = dict(zip(table.names, table.rows[0], strict=True))
    return next((n for n in candidates if is_image(table.path.parent / cells[n].replace("\\", "/"))), None)
