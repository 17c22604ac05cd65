"""Rows of features with class labels."""

import functools
import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from attrs import field, frozen

from snellen.contracts.arrays import Array
from snellen.contracts.results import Finding
from snellen.data.folders import natural_order

_CASED = re.compile(r".|(?:(.)\1)+")  # the letter a is not A, nor is the genotype Aa AA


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
    spelling: dict[str, str] = {}
    for text, _ in Counter(texts).most_common():
        if not _CASED.fullmatch(text.casefold()):
            spelling.setdefault(text.casefold(), text)
    return [spelling.get(text.casefold(), text) for text in texts]


def class_labels(labels: Iterable[object]) -> tuple[list[str], list[str]]:
    """The :func:`unified` labels, and a note for the report if that joined any classes."""
    written = [label_text(label) for label in labels]
    texts = unified(written)
    joined = ", ".join(sorted(set(written) - set(texts)))
    return texts, [f"Labels joined to a class in another letter case: {joined}."] if joined else []


@frozen(eq=False)
class LabelledFeatures:
    """N samples, with the attributes that :class:`LabelledImages` has. :meth:`of` builds one.

    Attributes:
        values: (N, D), with NaN where a value is missing.
        categories: The names of each categorical column's values, which it holds as indices.
        bayes_accuracy: The best accuracy that any classifier can expect, where that is known.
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

    @classmethod
    def of(
        cls,
        values: Array,
        labels: Iterable[object],
        *,
        columns: Sequence[str] | None = None,
        names: Sequence[str] | None = None,
        groups: Iterable[Hashable] | None = None,
        test: Sequence[bool] | Array | None = None,
        categories: dict[int, list[str]] | None = None,
        bayes_accuracy: float | None = None,
        notes: Sequence[str] = (),
        keep_case: bool = False,
    ) -> "LabelledFeatures":
        texts, joined = (list(map(label_text, labels)), []) if keep_case else class_labels(labels)
        classes = sorted(set(texts), key=natural_order)
        index = {name: number for number, name in enumerate(classes)}
        numbers = np.array([index[text] for text in texts], np.intp)
        first: dict[Hashable, int] = {}
        keys = range(len(texts)) if groups is None else groups
        units = np.array([first.setdefault(key, row) for row, key in enumerate(keys)], np.intp)
        held_out = None if test is None or np.all(test) or not np.any(test) else np.asarray(test, bool)

        digest = hashlib.sha256(ascii((classes, columns, categories)).encode())
        for array in (values, numbers, units, np.zeros(0) if held_out is None else held_out):
            digest.update(np.ascontiguousarray(array).tobytes())
        census = f"Rows: {len(texts):,}. Features: {values.shape[1]:,}. Classes: {len(classes):,}."
        if len(first) < len(texts):
            census += f" Groups: {len(first):,}."
        if held_out is not None:
            census += f" Training: {np.sum(~held_out):,}. Test: {np.sum(held_out):,}."
        return cls(
            values,
            list(columns or (f"x{i}" for i in range(values.shape[1]))),
            names or [f"row {row + 1}" for row in range(len(texts))],
            numbers,
            classes,
            units,
            held_out,
            categories or {},
            bayes_accuracy,
            digest.hexdigest(),
            [census, *notes, *joined],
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
