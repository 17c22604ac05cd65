"""A table with a row for each sample, or a folder with train.csv and test.csv."""

import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.datasets import DataRequest
from snellen.contracts.errors import UsageError
from snellen.data.files.tables.cells import MISSING, is_number
from snellen.data.files.tables.reading import read_table, table_stem, tables_named
from snellen.data.files.tables.table import Table
from snellen.data.layouts.labelled.class_folders import SPLITS, held_out
from snellen.data.sets.tabular.features import Coded, LabelledFeatures, RowNames, labelled_rows
from snellen.data.sets.tabular.identifiers import is_key, is_off, screened, unit_codes
from snellen.data.sets.tabular.predictions import TRUTH, reading_of
from snellen.data.sets.tabular.row_keys import pairable

# Beside a column that says it is the truth, one named label is a model's answer.
LABEL_NAMES = (*TRUTH[:5], "label", "labels", "class", "target", *TRUTH[5:])

_MOST_CATEGORIES = 100
_MOST_THREADS = 4  # each holds a copy of its column, and more only wait for memory
_CODE = re.compile(r"[A-Z].*\d.*")
_WITH_UNIT = re.compile(
    r"-?[$€£¥]\s?-?[\d.,]+|-?\d[\d.,]*(\s[^\d\s]{1,5}|[$€£¥°]\w?|[kcmµ]?[gm])"
    r"|-?\d+[.,]\d+\s?[^\d\s.,]\S{0,5}|[A-Z]{3} -?\d+[.,]\d+"  # 3.3V, EUR 9.50
    r"|\([$€£¥]?[\d.,]+\)|\d[\d.,]*-|[<>≤≥~]=?\s?-?[\d.,]+"  # an accountant's negative, or a bound
)


class FeatureTables:
    def recognises(self, path: Path) -> bool:
        return bool(_files(path))

    def open(self, request: DataRequest) -> LabelledFeatures:
        options, parts = (
            request.settings.options,
            [read_table(file, request.workers) for file in _files(request.path)],
        )
        label = label_column(parts[0], options, LABEL_NAMES)
        group = group_column(parts[0], options, "group")
        split = parts[0].find("split") if len(parts) == 1 else None
        group, split = (None if name == label else name for name in (group, split))
        notes = [f"The classes are in the column {label}."]
        labels = _coded(parts, label)
        kept, unlabelled = labelled_rows(labels, options.get("unlabelled"))
        if not kept.all():
            rows = np.split(kept, [len(parts[0])])
            parts = [part.take(np.flatnonzero(own)) for part, own in zip(parts, rows, strict=False)]
            if empty := [part.path for part in parts if not len(part)]:
                raise UsageError(f"{empty[0]} has no labels, so it can neither train nor test.")
            labels = _coded(parts, label)
        test = (
            _split(parts[0], split)
            if split
            else np.repeat([False, True], [len(parts[0]), len(labels.codes) - len(parts[0])])
        )
        units = _coded(parts, group).tidied() if group else None
        names = RowNames(
            np.concatenate([part.lines for part in parts]),
            tuple("line {}" + (f" of {part.path.name}" if parts[1:] else "") for part in parts),
            len(parts[0]),
        )
        others = [name for name in parts[0].names if name not in (label, group, split)]
        if remarks := _remarks(parts, others):
            notes.append(f"Columns of text left out, as the test set lacks them: {', '.join(remarks)}.")
            others = [name for name in others if name not in remarks]
        notes += [note for part in parts for note in part.notes]
        values, columns, categories = _features(parts, others, request)
        del parts  # the text of a large table takes three times the room of its numbers
        if blank := [name for name in others if name not in columns]:
            notes.append(f"Columns left out, as they hold nothing: {', '.join(blank)}.")
        found = screened(
            values,
            columns,
            categories,
            labels.tidied(),
            options,
            test=test,
            grouped=bool(group),
            most_categories=_MOST_CATEGORIES,
        )
        if found.categories:
            notes.append(
                f"Columns read as categories: {', '.join(found.columns[i] for i in found.categories)}."
            )
        table = LabelledFeatures.of(
            found.values,
            labels,
            columns=found.columns,
            names=names,
            groups=unit_codes(units.codes, units.texts) if units else found.units,
            test=test,
            categories=found.categories,
            notes=notes + unlabelled + found.notes,
            aside=found.aside,
            reading=reading_of(options, label),
        )
        return pairable(table)


def label_column(table: Table, options: Mapping[str, Any], usual: Sequence[str]) -> str:
    if options.get("label") not in (None, ""):
        return table.require(str(options["label"]))
    if (label := table.find(*usual)) is None:
        raise UsageError(
            f"{table.path} has no column named label. Name the one that holds the classes with "
            f"--set label=NAME. Its columns are: {', '.join(table.names[:20])}."
        )
    return label


def group_column(table: Table, options: Mapping[str, Any], *usual: str) -> str | None:
    if is_off(options, "group"):
        return None
    return table.require(str(options["group"])) if options.get("group") else table.find(*usual)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] if table_stem(path) is not None else []
    found = {SPLITS[table_stem(file) or ""]: file for file in reversed(tables_named(path, *SPLITS))}
    return [found["train"], found["test"]] if {"train", "test"} <= found.keys() else []


def _coded(parts: list[Table], name: str) -> Coded:
    own = [part.column(name).distinct() for part in parts]
    joined = Coded.of(text for texts, _ in own for text in texts)
    if not own[1:] and len(joined.texts) == len(own[0].texts):
        return Coded(joined.texts, own[0].codes)
    places = np.split(joined.codes, [len(own[0].texts)])
    return Coded(joined.texts, np.concatenate([p[codes] for p, (_, codes) in zip(places, own, strict=False)]))


def _split(table: Table, name: str) -> Array:
    """Which rows the column ``name`` holds out."""
    texts, codes = table.column(name).distinct()
    parts = [SPLITS.get(text.casefold()) for text in texts]
    if None in parts:
        code = parts.index(None)
        raise UsageError(
            f"{table.path}, line {table.lines[np.argmax(codes == code)]}: {name} must be train, validation or "
            f"test, not {texts[code]!r}."
        )
    return np.asarray(np.array(held_out(parts))[codes])


def _remarks(parts: list[Table], names: list[str]) -> list[str]:
    """Columns of text that only the training set has, unless the test set may have them under other headings."""
    train, test = parts[0], parts[-1]
    if train is test or any(name and train.find(name) is None for name in test.names):
        return []
    return [name for name in names if test.find(name) is None and not train.is_numeric(name)]


def _features(
    parts: list[Table], names: list[str], request: DataRequest
) -> tuple[Array, list[str], dict[int, list[str]]]:
    """The (N, D) values of those columns that hold anything, their names, and their categories."""
    values = np.empty((len(names), sum(map(len, parts))))
    columns, categories = list[str](), dict[int, list[str]]()

    def fill(place: int) -> list[str]:
        values[place], texts = _feature(parts, names[place])
        return texts

    with ThreadPoolExecutor(min(request.workers, _MOST_THREADS)) as pool:
        for place, texts in enumerate(pool.map(fill, range(len(names)))):
            request.progress(place, len(names))
            if not (np.isnan(values[place, 0]) and np.isnan(values[place]).all()):
                categories |= {len(columns): texts} if texts else {}
                if len(columns) < place:
                    values[len(columns)] = values[place]
                columns.append(names[place])
    return values[: len(columns)].T, columns, categories


def _feature(parts: list[Table], name: str) -> tuple[Array, list[str]]:
    """A column's values, and its categories if it has any."""
    plain = [numbers for part in parts if (numbers := part.plain_numbers(name)) is not None]
    if len(plain) == len(parts):
        values = np.concatenate(plain) if plain[1:] else plain[0]
        # Codes of 16 digits or more, which a float would round to one another.
        if not (values[0] > 2**53 and parts[0].column(name).cells(0, 1)[0].isdecimal()):
            return values, []
        texts, codes = _coded(parts, name)
        return (codes.astype(float), texts) if all(map(str.isdecimal, texts)) else (values, [])
    coded = _coded(parts, name)
    counts = {
        text: count
        for text, count in zip(coded.texts, np.bincount(coded.codes).tolist(), strict=True)
        if text.casefold() not in MISSING
    }
    words = [text for text in counts if not is_number(text)]
    # A stray word among numbers is a mistake, which numbers() names. 2, 3, 4 and "more" are categories.
    graded = len(counts) <= 6 and all(counts[word] >= 5 for word in words)
    with_unit = len(counts) > 10 and 2 * sum(map(bool, map(_WITH_UNIT.fullmatch, words[:200]))) > min(
        len(counts), 200
    )
    # So are tickets, parts and diagnoses, of which many have letters before their digits and the rest have none.
    graded |= sum(map(bool, map(_CODE.fullmatch, words))) >= max(10, len(counts) / 50, len(words) / 2)
    if (
        not words
        or (with_unit and not is_key(name))
        or (2 * len(words) < len(counts) and not graded and not is_key(name))
    ):
        return np.concatenate([part.numbers(name, missing=True) for part in parts]), []
    texts, codes = coded.tidied() if len(counts) <= 10_000 else coded  # so many are names, in any order
    return codes.astype(float), texts
