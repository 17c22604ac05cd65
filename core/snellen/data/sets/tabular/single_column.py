"""What a table of predictions states, and what its one column of probabilities or scores belongs to."""

from typing import NamedTuple

import numpy as np
from scipy import special

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.data.sets.tabular import raw_scores
from snellen.data.sets.tabular.class_probabilities import against_the_other, class_indices, unit_interval
from snellen.data.sets.tabular.features import LabelledFeatures, label_text

_POSITIVE = frozenset(["1", "true", "yes", "positive", "pos", "t", "y"])
CONTRARY = 0.05  # the share of rows that may contradict a reading, as rounding and slips make a few do


class Stated(NamedTuple):
    """Each row's answer. Class indices past the data's own stand for classes that no label names.

    Attributes:
        probabilities, scores: (N, classes), where the table has them all. Scores only rank.
        confidence, margin: (N,) the probability, or the score, of the predicted class, where it has only that.
        other: (N,) the name of an answer that is no class of the data's, or "" where it gave none.
        positive: The class, of two, that the table's one column is for.
    """

    predicted: Array | None
    probabilities: Array | None = None
    confidence: Array | None = None
    scores: Array | None = None
    margin: Array | None = None
    other: Array | None = None
    positive: int | None = None


def positive_class(classes: list[str]) -> int | None:
    """Of two classes, the one that is named as present: 1, yes or true."""
    named = [i for i, own in enumerate(classes) if own.casefold() in _POSITIVE]
    return named[0] if len(classes) == 2 and len(named) == 1 else None


def fewest_contrary(score: Array, above: Array) -> int:
    """The fewest rows that break the rule "``above`` where the score passes some threshold"."""
    order = np.lexsort((above, score))
    mistakes = np.r_[0, np.cumsum(np.where(above[order], 1, -1))] + np.sum(~above)
    return int(mistakes.min())


def single_column(table: LabelledFeatures, column: int, predicted: Array | None) -> Stated:
    """The column is the probability, the logit or the score either of each row's answer or of one class."""
    name, sort, count = table.columns[column], raw_scores.sort_of(table, column), len(table.classes)
    if sort:
        raw = raw_scores.finite(table, [column])[:, 0]
        # Only their order tells what raw scores belong to, so their ranks stand in.
        values = special.expit(raw) if sort != "raw" else np.searchsorted(np.sort(raw), raw) / len(raw)
    else:
        percent = np.mean(table.values[:, column] > 1) > 0.5 and "score" not in name.casefold()
        raw = values = unit_interval(table, [column], bool(percent))[:, 0]
    rows = np.flatnonzero(np.ones(len(table)) if predicted is None else predicted < count)
    if (given := table.reading.get("probability_of")) == "predicted" and predicted is not None:
        place = None
    elif given is not None:
        if (place := class_indices([label_text(given)], table.classes)[0]) is None or count != 2:
            raise UsageError(
                "probability_of must be one of two classes, or predicted where a column has the answers."
            )
    elif sort and predicted is not None:
        contrary = [fewest_contrary(values[rows], predicted[rows] == place) for place in (0, 1)]
        follows = count == 2 and np.ptp(predicted[rows]) and min(contrary) <= CONTRARY * len(rows)
        place = int(np.argmin(contrary)) if follows else None
    else:
        place = _class_meant(
            table.take(rows), name, values[rows], None if predicted is None else predicted[rows]
        )
    if place is None:  # one logit of several gives no probability
        return Stated(predicted, margin=raw) if sort else Stated(predicted, confidence=values)
    if sort in ("", "logits"):
        return Stated(predicted, against_the_other(values, place), positive=place)
    scores, other = np.outer(raw, [-1, 1] if place else [1, -1]), None
    if predicted is None and sort == "signed":
        predicted = np.where(raw > 0, place, 1 - place)
    elif predicted is None:  # nothing says where the classes part
        predicted, other = np.full(len(table), count), np.full(len(table), "")
    return Stated(predicted, scores=scores, other=other, positive=place)


def _class_meant(table: LabelledFeatures, name: str, values: Array, predicted: Array | None) -> int | None:
    """The class of which ``values`` are the probability, or None for each row's answer."""
    if predicted is not None and len(table.classes) != 2:
        return None
    choice = f"--set probability_of={table.classes[-1]} or --set probability_of={table.classes[0]}"
    below, many = int(np.sum(values < 0.495)), len(table) >= 20
    if predicted is None:
        if (positive := positive_class(table.classes)) is None:
            raise UsageError(
                f"Say which class the column {name} is the probability of, by naming it as in "
                f"p_{table.classes[-1]}" + (f", or with {choice}." if len(table.classes) == 2 else ".")
            )
        sign = np.where(table.labels == positive, 1, -1)
        backwards = (
            np.ptp(values) and np.ptp(sign) and np.corrcoef(values, sign)[0, 1] < -3 / np.sqrt(len(table))
        )
        if backwards or (many and below <= 0.02 * len(table) and np.mean(sign < 0) > 0.1):
            other = (
                f"that of {table.classes[1 - positive]}"
                if backwards
                else "that of an answer which is not given"
            )
            raise UsageError(
                f"The column {name} may be the probability of {table.classes[positive]}, but its values look "
                f"like {other}. Choose with {choice}, or name the answers with --set predicted=NAME."
            )
        return positive
    if not np.ptp(predicted) and predicted[0] < 2:  # one answer throughout
        if min(below, len(table) - below) <= CONTRARY * len(table):
            return None if below < len(table) / 2 else 1 - int(predicted[0])
    else:
        contrary = [fewest_contrary(values, predicted == place) for place in (0, 1)]
        if not np.ptp(values) or (below <= CONTRARY * len(table) and below + many < min(contrary)):
            return None
        halves = [np.sum((values > 0.5) != (predicted == place)) for place in (0, 1)]
        if min(contrary) <= CONTRARY * len(table) and min(contrary) + many < below:
            return (
                int(np.lexsort((halves, contrary))[0])
                if contrary[0] != contrary[1]
                else int(np.argmin(halves))
            )
        if not below and not many:
            return None
    raise UsageError(
        f"The column {name} may be the probability of each row's answer or of one class, and its values do not "
        f"settle which. Choose with --set probability_of=predicted, {choice}."
    )
