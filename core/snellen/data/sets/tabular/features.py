"""Rows of features with class labels."""

import functools
import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import attrs
import numpy as np
from attrs import field, frozen

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.contracts.results import Finding
from snellen.data.files.folders import natural_order
from snellen.data.files.tables.cells import folded, is_number

_CASED = re.compile(r".|(?:(.)\1)+")  # the letter a is not A, nor is the genotype Aa AA
_NO_LABEL = re.compile(r"|NA|na|\?+|(?i:#?n/a|n\.a\.|<na>|nan|null|\\N|#(value!|ref!|div/0!|name\?))")
_PIECE_BYTES = 1 << 23
_DASHES = frozenset("-–—")


def label_text(label: object) -> str:
    """A label as text, in which 1, 1.0 and "1.0" are one class."""
    return _normal(label.decode(errors="replace") if isinstance(label, bytes) else str(label))


@functools.lru_cache(maxsize=4096)  # a few labels are repeated on every row
def _normal(text: str) -> str:
    text = unicodedata.normalize("NFC", text.strip())
    whole, point, fraction = text.replace(",", ".").partition(".")
    return whole if point and whole.removeprefix("-").isdecimal() and not fraction.strip("0") else text


def unified(labels: Iterable[object]) -> list[str]:
    """Labels as text, each in its commonest letter case. Single and doubled letters keep theirs."""
    texts = [label_text(label) for label in labels]
    return _respelt(texts, Counter(texts))


def _respelt(texts: list[str], counts: Counter[str]) -> list[str]:
    spelling: dict[str, str] = {}
    for text, _ in counts.most_common():
        if not _CASED.fullmatch(folded(text)):
            spelling.setdefault(folded(text), text)
    return [spelling.get(folded(text), text) for text in texts]


def class_labels(labels: Iterable[object]) -> tuple[list[str], list[str]]:
    """The :func:`unified` labels, and a note for the report if that joined any classes."""
    written = [label_text(label) for label in labels]
    texts = unified(written)
    return texts, _joined(written, texts)


def _joined(written: Iterable[str], texts: Iterable[str]) -> list[str]:
    joined = ", ".join(sorted(set(written) - set(texts)))
    return [f"Labels joined to a class in another letter case or form: {joined}."] if joined else []


class Coded(NamedTuple):
    """A column of text: row i holds ``texts[codes[i]]``."""

    texts: list[str]
    codes: Array

    @classmethod
    def of(cls, cells: Iterable[object]) -> "Coded":
        index: dict[str, int] = {}
        codes = np.array([index.setdefault(label_text(cell), len(index)) for cell in cells], np.intp)
        return cls(list(index), codes)

    def tidied(self, keep_case: bool = False) -> "Coded":
        """With the texts that occur, :func:`unified` and in natural order."""
        texts, counts = list(map(label_text, self.texts)), Counter[str]()
        for text, count in zip(texts, np.bincount(self.codes, minlength=len(texts)).tolist(), strict=True):
            counts[text] += count
        spelt = texts if keep_case else _respelt(texts, counts)
        names = sorted({new for new, old in zip(spelt, texts, strict=True) if counts[old]}, key=natural_order)
        index = {name: number for number, name in enumerate(names)}
        return Coded(names, np.array([index.get(text, 0) for text in spelt], np.intp)[self.codes])


def labelled_rows(labels: Coded, option: object = None) -> tuple[Array, list[str]]:
    """Which rows have a class, and a note on the others. ``option`` is the setting ``unlabelled``."""
    if option not in (None, "", "drop", "class"):
        raise UsageError(f"unlabelled must be drop or class, not {option!r}.")
    texts = set(map(label_text, labels.texts))
    absent = {text for text in texts if _NO_LABEL.fullmatch(text)}
    if not any("+" in text for text in texts):  # beside +, a dash means negative
        absent |= texts & _DASHES
    rest = texts - absent - {"None", "."}
    if len(rest) > 1 and all(is_number(text) or text.casefold() in ("true", "false") for text in rest):
        absent |= texts & {"None", "."}  # among words, none is a class: of defects, say
    if not option and "NA" in absent and len(rest) > 2 and all(re.fullmatch("[A-Z]{2}", t) for t in rest):
        raise UsageError(
            f"The label NA may mean that there is none, or be a code like {min(rest)}. "
            "Give --set unlabelled=drop or --set unlabelled=class."
        )
    absent &= {""} if option == "class" else absent
    kept = np.array([label_text(text) not in absent for text in labels.texts], bool)[labels.codes]
    if not kept.any():
        raise UsageError("No row has a label.")
    note = (
        f"Rows left out, as their label is {' or '.join(text or 'empty' for text in sorted(absent))}: "
        f"{np.sum(~kept):,}." + (" If that is a class, give --set unlabelled=class." if any(absent) else "")
    )
    return kept, [] if kept.all() else [note]


@frozen(eq=False)
class RowNames(Sequence[str]):
    """Names such as "line 7", made only when asked for. Rows from ``second`` on take the second form."""

    numbers: Array
    forms: tuple[str, ...]
    second: float = np.inf

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, row: Any) -> Any:
        if isinstance(row, slice):
            return [self[i] for i in range(len(self))[row]]
        return self.forms[int(range(len(self))[row] >= self.second)].replace("{}", str(self.numbers[row]), 1)


@frozen(eq=False)
class _Taken(Sequence[str]):
    names: Sequence[str]
    rows: Array

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, row: Any) -> Any:
        return (
            [self.names[i] for i in self.rows[row]] if isinstance(row, slice) else self.names[self.rows[row]]
        )


class Aside(NamedTuple):
    """A column that is no feature, kept for a model that asks for it. ``place`` is among all the columns."""

    place: int
    values: Array
    categories: list[str] | None


def first_rows_of(keys: Iterable[Hashable]) -> Array:
    """For each row, the first that has its key."""
    if not isinstance(keys, np.ndarray) or keys.dtype.kind == "O":
        seen: dict[Hashable, int] = {}
        return np.array([seen.setdefault(key, row) for row, key in enumerate(keys)], np.intp)
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return np.asarray(first[inverse], np.intp)


def _digest(text: str, *arrays: Array) -> str:
    """SHA-256 of the text and the arrays. Large ones are hashed in pieces, on several cores."""
    flat = [np.ascontiguousarray(array).reshape(-1).view(np.uint8) for array in arrays]
    if sum(map(len, flat)) <= 4 * _PIECE_BYTES:
        return hashlib.sha256(b"".join([text.encode(), *(own.data for own in flat)])).hexdigest()
    pieces = [own[i : i + _PIECE_BYTES] for own in flat for i in range(0, len(own), _PIECE_BYTES)]
    with ThreadPoolExecutor(4) as pool:
        hashes = pool.map(lambda piece: hashlib.sha256(piece.data).digest(), pieces)
        return hashlib.sha256(b"".join([text.encode(), *hashes])).hexdigest()


@frozen(eq=False)
class LabelledFeatures:
    """N samples, with the attributes that :class:`LabelledImages` has. :meth:`of` builds one.

    Attributes:
        values: (N, D), with NaN where a value is missing.
        categories: The names of each categorical column's values, which it holds as indices.
        bayes_accuracy: The best accuracy that any classifier can expect, where that is known.
        aside: The columns that were left out, by name.
        reading: The settings that say how to read a table of predictions.
        samples_digest: Of such a table's rows in any order, apart from the model's answers.
    """

    values: Array
    columns: list[str]
    names: Sequence[str]
    labels: Array
    classes: list[str]
    groups: Array
    test: Array | None = None
    categories: dict[int, list[str]] = field(factory=dict)
    bayes_accuracy: float | None = None
    digest: str = ""
    notes: list[str] = field(factory=list)
    white: int = 255
    aside: dict[str, Aside] = field(factory=dict)
    reading: dict[str, str] = field(factory=dict)
    samples_digest: str = ""

    @classmethod
    def of(
        cls,
        values: Array,
        labels: Iterable[object] | Coded,
        *,
        columns: Sequence[str] | None = None,
        names: Sequence[str] | None = None,
        groups: Iterable[Hashable] | None = None,
        test: Sequence[bool] | Array | None = None,
        categories: dict[int, list[str]] | None = None,
        bayes_accuracy: float | None = None,
        notes: Sequence[str] = (),
        keep_case: bool = False,
        aside: dict[str, Aside] | None = None,
        reading: dict[str, str] | None = None,
    ) -> "LabelledFeatures":
        written = labels if isinstance(labels, Coded) else Coded.of(labels)
        classes, numbers = written.tidied(keep_case)
        joined = _joined(
            (label_text(written.texts[i]) for i in np.flatnonzero(np.bincount(written.codes))), classes
        )
        units = np.arange(len(numbers)) if groups is None else first_rows_of(groups)
        held_out = None if test is None or np.all(test) or not np.any(test) else np.asarray(test, bool)

        digest = _digest(
            ascii((classes, columns, categories, *sorted((reading or {}).items()))),
            values.T if values.flags.f_contiguous else values,
            numbers,
            units,
            np.zeros(0) if held_out is None else held_out,
        )
        census = f"Rows: {len(numbers):,}. Features: {values.shape[1]:,}. Classes: {len(classes):,}."
        if groups is not None and (count := int(np.sum(units == np.arange(len(units))))) < len(units):
            census += f" Groups: {count:,}."
        if held_out is not None:
            census += f" Training: {np.sum(~held_out):,}. Test: {np.sum(held_out):,}."
        return cls(
            values,
            list(columns or (f"x{i}" for i in range(values.shape[1]))),
            names or RowNames(np.arange(1, len(numbers) + 1), ("row {}",)),
            numbers,
            classes,
            units,
            held_out,
            categories or {},
            bayes_accuracy,
            digest,
            [census, *notes, *joined],
            aside=aside or {},
            reading=reading or {},
        )

    def restored(self, names: Iterable[str]) -> "LabelledFeatures":
        """With those of ``names`` that were set aside back in their places."""
        if not (back := self.aside.keys() & set(names)):
            return self
        taken = {column.place for column in self.aside.values()}
        places = (place for place in range(len(self.columns) + len(taken)) if place not in taken)
        own = {
            n: Aside(next(places), self.values[:, i], self.categories.get(i))
            for i, n in enumerate(self.columns)
        }
        chosen = sorted((own | {name: self.aside[name] for name in back}).items(), key=lambda c: c[1].place)
        return attrs.evolve(
            self,
            values=np.column_stack([column.values for _, column in chosen]),
            columns=[name for name, _ in chosen],
            categories={i: column.categories for i, (_, column) in enumerate(chosen) if column.categories},
            aside={},
        )

    def cells_of(self, name: str) -> Array:
        """A column, set aside or not, as text, as integers, or else as floats."""
        if name in self.aside:
            _, values, texts = self.aside[name]
        else:
            values, texts = self.values[:, (i := self.columns.index(name))], self.categories.get(i)
        if texts:
            return np.asarray(np.array(texts)[values.astype(np.intp)])
        return values.astype(np.int64) if np.all((values % 1 == 0) & (np.abs(values) <= 2**53)) else values

    def take(self, rows: Array) -> "LabelledFeatures":
        """These rows, in this order, with the same classes."""
        return attrs.evolve(
            self,
            values=self.values[rows],
            names=_Taken(self.names, rows),
            labels=self.labels[rows],
            groups=first_rows_of(self.groups[rows]),
            test=None if self.test is None else self.test[rows],
            aside={name: own._replace(values=own.values[rows]) for name, own in self.aside.items()},
        )

    def __len__(self) -> int:
        return len(self.labels)

    def findings(self) -> list[Finding]:
        """What a user should know about the data's own split."""
        if self.test is None or not (
            shared := np.intersect1d(self.groups[self.test], self.groups[~self.test]).size
        ):
            return []
        message = (
            f"Groups with rows in both the training and the test set: {shared}. That flatters the scores."
        )
        return [Finding(code="groups-across-split", message=message)]
