"""A CSV table with a row for each sample, or a folder with train.csv and test.csv."""

import re
from collections import Counter
from pathlib import Path

import attrs
import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.datasets import DataRequest
from snellen.contracts.errors import UsageError
from snellen.data.features import LabelledFeatures, unified
from snellen.data.folders import natural_order
from snellen.data.layouts.class_folders import SPLITS, held_out
from snellen.data.predictions import is_predicted
from snellen.data.tables import MISSING, SUFFIXES, Table, is_number, read_table

LABEL_NAMES = ("label", "labels", "true_label", "y_true", "class", "target", "truth")

# Rows are often sorted by class, so a row's number or name would give its label away.
_IDENTIFIER = re.compile(r"|#|unnamed: 0|index|row|name|path|file(\s*_?name)?|(.*[\s_])?id", re.IGNORECASE)
_MOST_CATEGORIES = 100


class FeatureTables:
    def recognises(self, path: Path) -> bool:
        return bool(_files(path))

    def open(self, request: DataRequest) -> LabelledFeatures:
        options, parts = request.settings.options, [read_table(file) for file in _files(request.path)]
        table = _stacked(parts)
        label = str(options["label"]) if options.get("label") else table.find(*LABEL_NAMES)
        if label is None:
            raise UsageError(
                f"{table.path} has no column named label. Name the one that holds the classes with "
                f"--set label=NAME. Its columns are: {', '.join(table.names[:20])}."
            )
        label = table.require(label)
        group = table.require(str(options["group"])) if options.get("group") else table.find("group")
        split = table.find("split") if len(parts) == 1 else None
        group, split = (None if name == label else name for name in (group, split))
        test = _split(table, split) if split else np.arange(len(table)) >= len(parts[0])

        columns, values, categories, left_out = list[str](), [], {}, list[str]()
        for name in (name for name in table.names if name not in (label, group, split)):
            request.progress(len(columns) + len(left_out), len(table.names))
            feature = None if _IDENTIFIER.fullmatch(name) else _feature(table, name)
            if feature is None:
                left_out.append(name or "the one without a heading")
                continue
            if feature[1]:
                categories[len(columns)] = feature[1]
            columns.append(name)
            values.append(feature[0])
        if not columns:
            raise UsageError(f"{table.path} has labels, but no column of features.")
        notes = [f"The classes are in the column {label}."]
        if left_out:
            notes.append(f"Columns left out, as they name rows or hold nothing: {', '.join(left_out)}.")
        for name in (name for name in left_out if not group and _IDENTIFIER.fullmatch(name)):
            if name in table.names and len(parts) == 1 and 1 < len(set(table.text(name))) < len(table):
                notes.append(
                    f"Values of {name} repeat. If such rows are related, the scores are flattered unless you "
                    f"give --set group={name}."
                )
        if categories:
            notes.append(f"Columns read as categories: {', '.join(columns[i] for i in categories)}.")
        return LabelledFeatures.of(
            np.column_stack(values),
            _filled(table, label),
            columns=columns,
            names=[f"line {n}" + (f" of {p.path.name}" if parts[1:] else "") for p in parts for n in p.lines],
            groups=unified(_filled(table, group)) if group else None,
            test=test,
            categories=categories,
            notes=notes,
        )


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] if path.suffix.lower() in (*SUFFIXES, ".txt") else []
    found = {SPLITS.get(f.stem.lower()): f for f in path.iterdir() if f.suffix.lower() in SUFFIXES}
    return [found["train"], found["test"]] if {"train", "test"} <= found.keys() else []


def _stacked(parts: list[Table]) -> Table:
    if len(parts) == 1:
        return parts[0]
    training, test = parts
    order = [test.names.index(test.require(name)) for name in training.names]
    rows = training.rows + [[row[i] for i in order] for row in test.rows]
    return attrs.evolve(training, path=training.path.parent, rows=rows, lines=training.lines + test.lines)


def _filled(table: Table, name: str) -> list[str]:
    cells = table.text(name)
    if "" in cells:
        raise UsageError(f"{table.path}, line {table.lines[cells.index('')]}: the column {name} is empty.")
    return cells


def _split(table: Table, name: str) -> Array:
    """Which rows the column ``name`` holds out."""
    cells = table.text(name)
    parts = [SPLITS.get(cell.casefold()) for cell in cells]
    if None in parts:
        row = parts.index(None)
        raise UsageError(
            f"{table.path}, line {table.lines[row]}: {name} must be train, validation or test, not {cells[row]!r}."
        )
    return np.array(held_out(parts))


def _feature(table: Table, name: str) -> tuple[Array, list[str]] | None:
    """A column's values, and its categories if it has any; None for one that is empty or holds free text."""
    if (values := table.plain_numbers(name)) is not None:
        return values, []
    cells = table.text(name)
    counts = Counter(cell for cell in cells if cell.casefold() not in MISSING)
    words = [cell for cell in counts if not is_number(cell)]
    if not counts:
        return None
    # A stray word among numbers is a mistake, which numbers() names. 2, 3, 4 and "more" are categories.
    graded = len(counts) <= 6 and all(counts[word] >= 5 for word in words)
    if not words or (2 * len(words) < len(counts) and not graded):
        return table.numbers(name, missing=True), []
    texts = unified(cells)
    names = sorted(set(texts), key=natural_order)
    if (len(names) > _MOST_CATEGORIES or len(names) == len(texts) > 10) and not is_predicted(name):
        return None
    index = {text: number for number, text in enumerate(names)}
    return np.array([index[text] for text in texts], float), names
