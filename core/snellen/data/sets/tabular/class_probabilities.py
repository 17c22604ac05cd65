"""The columns of a table of predictions that hold each class's probability."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.data.files.tables.cells import name_key
from snellen.data.sets.tabular.abstentions import may_be_unknown
from snellen.data.sets.tabular.features import LabelledFeatures, label_text

_WORD = (
    r"(?:y[\s_]*)?(?:pred(?:ict|icted|iction)?[\s_.-]*)?"
    r"(?:probabilit(?:y|ies)|probas?|probs?|pr?|scores?|confidence|conf)"
)
ALONE = re.compile(rf"(?:(?:top[\s_]*1|max|scored|pos|positive|label|class)[\s_.]*)?{_WORD}", re.IGNORECASE)
_FOR_A_CLASS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_WORD}(?:[\s_.:(\[]+|(?=\d))(?:class[\s_.=]*)?(?P<name>.+?)[)\]]?",
        rf"(?P<name>.+?)[\s_.-]+{_WORD}",
        r"(?:\.?pred(?:iction|icted)?|class|label)[\s_.]+(?P<name>.+)",  # tidymodels: .pred_cat
        r"(?-i:X)(?P<name>\d.*)",  # R's name for a heading that starts with a digit
        r"(?P<name>.+)",
        r"p(?P<name>true|false|-\d+)",  # H2O
        r"p\s*\([^=]+=(?P<name>.+)\)",  # KNIME: P (species=cat)
        r".+_probabilities_(?P<name>.+)",  # Ludwig
    )
)
_SUM_TOLERANCE = 0.02  # and half of the second decimal for each class, for rounded tables


def class_indices(names: Iterable[str], classes: list[str]) -> list[int | None]:
    """The place of each name among ``classes``, in another letter case or spacing if need be."""
    exact = {own: place for place, own in reversed(list(enumerate(classes)))}
    alike: dict[str, int | None] = {}
    for place, key in enumerate(map(name_key, classes)):
        alike[key] = None if key in alike else place
    return [exact.get(name, alike.get(name_key(name)) if len(name) > 1 else None) for name in names]


def class_columns(headings: Sequence[str], classes: list[str]) -> dict[int, int | None]:
    """The columns that are headed in one way, each with its class, or None for one that no label names."""
    # As R spells a heading, with a point for each sign, and without the number in Weka's 1:cat.
    respelt = [re.sub(r"\W", ".", re.sub(r"^\d+:", "", own)) for own in classes]

    def placed(named: dict[int, str]) -> dict[int, int | None]:
        places = zip(named, *(class_indices(named.values(), own) for own in (classes, respelt)), strict=True)
        return {column: other if place is None else place for column, place, other in places}

    readings = (placed(_named(headings, pattern)) for pattern in _FOR_A_CLASS)
    return max(readings, key=lambda named: len(set(named.values()) - {None}))


def _named(headings: Sequence[str], pattern: re.Pattern[str]) -> dict[int, str]:
    found = ((i, pattern.fullmatch(name)) for i, name in enumerate(headings) if not ALONE.fullmatch(name))
    return {i: label_text(match["name"]) for i, match in found if match}


def class_probabilities(table: LabelledFeatures, answer: int | None) -> Array | None:
    """(N, classes), and then those of any classes that no row belongs to. ``answer`` is a column to pass over."""
    count = len(table.classes)
    headings = ["" if i == answer or i in table.categories else name for i, name in enumerate(table.columns)]
    by_r = [i for i, name in enumerate(headings) if re.match(r"X\d", name)]
    if by_r and abs(np.median(table.values[:, by_r].sum(axis=1)) - 1) > _SUM_TOLERANCE:  # features, then
        headings = ["" if i in by_r else name for i, name in enumerate(headings)]
    named = class_columns(headings, table.classes)
    known = {place: column for column, place in named.items() if place is not None}
    _refuse_repeats(table, named)
    others = [column for column, place in named.items() if place is None and _could_be(table, column)]
    total = np.median(table.values[:, list(known.values())].sum(axis=1))
    gap = min(abs(total - 1), abs(total / 100 - 1))
    if gap < 1e-6 or abs(total + np.median(table.values[:, others].sum(axis=1)) - 1) > abs(total - 1) + 0.01:
        others = []
    if len(known) == count:
        return _summing_to_one(table, columns_in_order(table, named, others))
    for pattern in _FOR_A_CLASS:
        places = {name: column for column, name in _named(headings, pattern).items() if name.isdecimal()}
        if places.keys() == set(map(str, range(count))):
            values = _summing_to_one(table, [places[str(place)] for place in range(count)])
            first = table.columns[places["0"]]
            require_order(table, values.argmax(axis=1), f"The columns from {first} on number the classes")
            return values
    if count == 2 and len(known) == 1:
        ((place, column),) = known.items()
        return against_the_other(unit_interval(table, [column])[:, 0], place)
    if known:
        return _summing_to_one(
            table, columns_in_order(table, named, others, gap < _SUM_TOLERANCE and not others)
        )
    return None


def columns_in_order(
    table: LabelledFeatures, named: dict[int, int | None], others: list[int], whole: bool = False
) -> list[int]:
    """Each class's column, and then ``others``. A class that the model does not know has −1.

    It must be named as such a class, unless the probabilities are ``whole`` without it.
    """
    _refuse_repeats(table, named)
    known = {place: column for column, place in named.items()}
    for place, name in enumerate(table.classes):
        if place not in known and not (len(known.keys() - {None}) > 1 and (whole or may_be_unknown(name))):
            raise UsageError(
                f"The table has probabilities for some classes, but no column for {name}. If the model does not "
                "know that class, label its rows unknown."
            )
    return [known.get(place, -1) for place in range(len(table.classes))] + others


def _refuse_repeats(table: LabelledFeatures, named: dict[int, int | None]) -> None:
    last = {place: column for column, place in named.items()}
    if twice := [table.columns[c] for c, place in named.items() if place is not None and last[place] != c]:
        raise UsageError(
            f"{twice[0]} is one of several columns for its class. Leave only one model's in the table."
        )


def require_order(
    table: LabelledFeatures, indices: Array, what: str, probabilities: Array | None = None
) -> None:
    """Refuses ``indices`` from 0 unless the classes' natural order is the numbering that fits them best."""
    from scipy.optimize import linear_sum_assignment

    count = len(table.classes)
    truth = table.labels if probabilities is None else probabilities[:, :count].argmax(axis=1)
    counts = np.bincount(indices * count + truth, minlength=count**2).reshape(count, count)
    best = linear_sum_assignment(counts, maximize=True)[1]
    moved = np.flatnonzero(best != np.arange(count))
    other, natural = counts[moved, best[moved]].sum(), counts[moved, moved].sum()
    if other - natural > np.sqrt(other + natural):
        i = moved[0]
        raise UsageError(
            f"{what}. In the labels' sorted order {i} is {table.classes[i]}, but the rows suggest "
            f"{table.classes[best[i]]}. Write the classes' names in place of the numbers."
        )


def _could_be(table: LabelledFeatures, column: int) -> bool:
    return bool(table.values[:, column].min() >= 0 and table.values[:, column].max() <= 1)


def against_the_other(probability: Array, place: int) -> Array:
    return np.column_stack([probability, 1 - probability])[:, :: -1 if place else 1]


def unit_interval(table: LabelledFeatures, columns: list[int], percent: bool = False) -> Array:
    values = table.values[:, columns] / (100 if percent else 1)
    wrong = ~((values >= 0) & (values <= 1 + 1e-6)) | np.isin(columns, list(table.categories))
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        raise UsageError(
            f"In {table.names[row]}, {table.columns[columns[column]]} is not a probability from 0 to 1. "
            "For logits, or scores that only rank, give --set scores=logits or --set scores=raw. To score the "
            "answers alone, give --set probability=none."
        )
    return np.minimum(values, 1.0)


def _summing_to_one(table: LabelledFeatures, columns: list[int]) -> Array:
    given, columns = np.array(columns) >= 0, [column for column in columns if column >= 0]
    percent = abs(np.median(table.values[:, columns].sum(axis=1)) - 100) < 1
    values = unit_interval(table, columns, percent)
    totals = values.sum(axis=1)
    if (wrong := np.abs(totals - 1) > min(0.1, max(_SUM_TOLERANCE, 0.005 * len(columns)))).any():
        row = int(wrong.argmax())
        raise UsageError(
            f"In {table.names[row]}, the probabilities sum to {totals[row]:.3g}, not to 1. If they only rank the "
            "classes, give --set scores=raw."
        )
    probabilities = np.zeros((len(table), len(given)), values.dtype)
    probabilities[:, given] = values / totals[:, None]
    return probabilities
