"""What a model that was run elsewhere predicted, from the columns of a table."""

import re
from typing import NamedTuple

import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.data.features import LabelledFeatures, label_text
from snellen.data.tables import name_key

PREDICTED = ("predicted", "prediction", "pred", "y_pred", "predicted_label", "predicted_class", "pred_label")

_WORD = r"(?:pred(?:icted)?[\s_.-]*)?(?:probability|proba|prob|pr|p|score|confidence|conf)"
_FOR_A_CLASS = (
    re.compile(rf"{_WORD}(?:[\s_.:(\[]+|(?=\d))(?:class[\s_.]*)?(?P<name>.+?)[)\]]?", re.IGNORECASE),
    re.compile(rf"(?P<name>.+?)[\s_.-]+{_WORD}", re.IGNORECASE),
    re.compile(r"(?P<name>.+)"),
)
_ALONE = re.compile(rf"(?:y[\s_]*)?{_WORD}", re.IGNORECASE)
_POSITIVE = frozenset(["1", "true", "yes", "positive", "pos", "t", "y"])
_SUM_TOLERANCE = 0.02  # and half of the second decimal for each class, for rounded tables


class Stated(NamedTuple):
    """Each row's answer. Class indices past the data's own stand for classes that no label names.

    Attributes:
        probabilities: (N, classes), where the table has them all.
        confidence: (N,) the probability of the predicted class, where the table has only that.
    """

    predicted: Array | None
    probabilities: Array | None
    confidence: Array | None


def stated_predictions(table: LabelledFeatures) -> Stated:
    """Read a column of probabilities for each class, or a predicted class, perhaps with its confidence."""
    predicted, probabilities = _predicted(table), _for_each_class(table)
    alone = [i for i, name in enumerate(table.columns) if _ALONE.fullmatch(name)]
    if probabilities is None and len(alone) == 1:
        column = _unit_interval(table, alone)[:, 0]
        positive = [i for i, name in enumerate(table.classes) if name.casefold() in _POSITIVE]
        if predicted is not None and (len(table.classes) != 2 or column.min() >= 0.5):
            return Stated(predicted, None, column)
        if len(table.classes) != 2 or len(positive) != 1:
            raise UsageError(
                f"Say which class the column {table.columns[alone[0]]} is the probability of, by naming it "
                f"as in p_{table.classes[-1]}."
            )
        probabilities = _against_the_other(column, positive[0])
    if predicted is None and probabilities is None:
        wanted = ", ".join(f"p_{name}" for name in table.classes[:5])
        raise UsageError(
            f"A table of predictions needs a column of probabilities for each class ({wanted}), or a column "
            f"named predicted. Beside its labels, this one has: {', '.join(table.columns[:20])}."
        )
    return Stated(predicted, probabilities, None)


def class_index(name: str, classes: list[str]) -> int | None:
    """The place of ``name`` among ``classes``, in another letter case or spacing if need be."""
    if name in classes:
        return classes.index(name)
    alike = [i for i, own in enumerate(classes) if name_key(own) == name_key(name)]
    return alike[0] if len(alike) == 1 and len(name) > 1 else None


def _predicted(table: LabelledFeatures) -> Array | None:
    column = next((i for i, name in enumerate(table.columns) if is_predicted(name)), None)
    if column is None:
        return None
    values, inverse = np.unique(table.values[:, column], return_inverse=True)
    names = table.categories.get(column) or [label_text(value) for value in values]
    places = [class_index(name, table.classes) for name in names]
    if all(place is None for place in places):
        raise UsageError(
            f"No value of the column {table.columns[column]}, such as {names[0]}, is one of the labels, such "
            f"as {table.classes[0]}. If it holds probabilities, name it as in p_{table.classes[-1]}."
        )
    return np.array([len(table.classes) if place is None else place for place in places])[inverse]


def is_predicted(column: str) -> bool:
    return name_key(column) in map(name_key, PREDICTED)


def _for_each_class(table: LabelledFeatures) -> Array | None:
    count = len(table.classes)
    for pattern in _FOR_A_CLASS:
        named = {
            column: class_index(label_text(found["name"]), table.classes)
            for column, name in enumerate(table.columns)
            if (found := pattern.fullmatch(name)) and not is_predicted(name) and not _ALONE.fullmatch(name)
        }
        known = {place: column for column, place in named.items() if place is not None}
        others = [
            column for column, place in named.items() if place is None and column not in table.categories
        ]
        if len(known) == count:
            columns = [known[place] for place in range(count)]
            total = np.median(table.values[:, columns].sum(axis=1))
            whole = min(abs(total - 1), abs(total / 100 - 1)) < 1e-6
            return _summing_to_one(table, columns + ([] if whole else _likely(table, others)))
        if count == 2 and len(known) == 1:
            ((place, column),) = known.items()
            return _against_the_other(_unit_interval(table, [column])[:, 0], place)
        if known:
            absent = next(name for place, name in enumerate(table.classes) if place not in known)
            raise UsageError(f"The table has probabilities for some classes, but no column for {absent}.")
    return None


def _likely(table: LabelledFeatures, columns: list[int]) -> list[int]:
    """Those of ``columns`` that could be the probabilities of classes that no row belongs to."""
    return [c for c in columns if table.values[:, c].min() >= 0 and table.values[:, c].max() <= 1]


def _against_the_other(probability: Array, place: int) -> Array:
    return np.column_stack([probability, 1 - probability])[:, :: -1 if place else 1]


def _unit_interval(table: LabelledFeatures, columns: list[int], percent: bool = False) -> Array:
    values = table.values[:, columns] / (100 if percent else 1)
    wrong = ~((values >= 0) & (values <= 1 + 1e-6)) | np.isin(columns, list(table.categories))
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        raise UsageError(
            f"In {table.names[row]}, {table.columns[columns[column]]} is not a probability from 0 to 1."
        )
    return np.minimum(values, 1.0)


def _summing_to_one(table: LabelledFeatures, columns: list[int]) -> Array:
    percent = abs(np.median(table.values[:, columns].sum(axis=1)) - 100) < 1
    values = _unit_interval(table, columns, percent)
    totals = values.sum(axis=1)
    if (wrong := np.abs(totals - 1) > min(0.1, max(_SUM_TOLERANCE, 0.005 * len(columns)))).any():
        row = int(wrong.argmax())
        raise UsageError(f"In {table.names[row]}, the probabilities sum to {totals[row]:.3g}, not to 1.")
    return np.asarray(values / totals[:, None])
