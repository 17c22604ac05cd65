"""Signs in the data that the answers reach the test. Each is the finding ``leak``, which is shown first.

A column gives the label away if a category or a numeric code tells it in 97% of the rows; or if the column alone
does so by being missing, by being constant, by rounding to the class's number, or by rising with every row of a
table that is stored class by class. A measurement that parts the classes well is not a sign.
"""

import functools
from collections.abc import Sequence

import numpy as np

from snellen import Array, Finding
from snellen.data.sets.tabular.features import LabelledFeatures
from snellen.kinds.classifier.preparing.splits import Labelled
from snellen.kinds.classifier.scoring.class_names import listed

LEAK = "leak"

_MOST_ROWS = 5000
_LEAST_ROWS, _LEAST_SURPRISES = 20, 8  # that are looked up, and of those that a guess would get wrong
_MOST_WRONG, _MOST_OF_A_GUESS = 0.03, 0.1  # a giveaway's errors, as shares of the rows and of a guess's
_TELLING = 0.1  # a column that errs less than this share of a guess's errors shows that the task is easy


def leak(message: str) -> Finding:
    return Finding(code=LEAK, message=message)


def across_the_split(data: Labelled) -> list[Finding]:
    """Whether test samples have a copy, or another of their group, among the data's own training samples."""
    if not isinstance(data, LabelledFeatures):  # a set of images knows its own
        return [finding for finding in data.findings() if finding.code == LEAK]
    if data.test is None or not (count := np.isin(data.groups[data.test], data.groups[~data.test]).sum()):
        return []
    return [
        leak(
            f"Test samples with a copy, or another sample of their group, in the data's training set: {count:,} of "
            f"{data.test.sum():,}. That flatters the scores. Put each group on one side, or give no split."
        )
    ]


def giveaways(data: Labelled, used: Sequence[str] = ()) -> list[Finding]:
    """Whether a column restates the label. A model that takes columns by name has ``used`` only those."""
    if not isinstance(data, LabelledFeatures):
        return []
    names = [
        name
        for name in _giveaway_columns(data)
        if not used or any(own == name or own.startswith(f"{name}_") for own in used)
    ]
    message = (
        f"The label can be read off a single column: {listed(names)}. If that was recorded with the label or "
        "after it, remove it. If it names a subject or a site, give it as the group."
    )
    return [leak(message)] if names else []


@functools.lru_cache(maxsize=2)
def _giveaway_columns(data: LabelledFeatures) -> list[str]:
    """A measurement that parts the classes well is an easy task, and no leak. A code for the class is one."""
    rng = np.random.default_rng(0)
    rows = rng.permutation(np.unique(data.groups, return_index=True)[1])  # relatives cannot vouch for a row
    rare = np.bincount(data.labels)[data.labels[rows]] < _MOST_ROWS // 50
    rows = rows[rare | (np.arange(len(rows)) < _MOST_ROWS)]
    labels, classes = data.labels[rows], len(np.unique(data.labels[rows]))
    if len(rows) < _LEAST_ROWS or classes < 2:
        return []
    guess = 1 - np.sum((np.bincount(labels) / len(labels)) ** 2)
    codes, hints, easy = [], [], False
    for i, name in enumerate(data.columns):
        column = data.values[rows, i]
        levels, level, counts = np.unique(column, return_inverse=True, return_counts=True)
        changes = np.count_nonzero(np.diff(labels[np.argsort(level, kind="stable")]))
        if i in data.categories or len(levels) <= classes:
            if _looks_up(level, labels):
                codes.append(name)
            continue
        if _looks_up(level, labels) and _interleaved(level, labels):
            codes.append(name)
        elif (
            _near_the_label(column, labels)
            or _looks_up(np.isnan(column) * 1, labels)
            or _looks_up((level == counts.argmax()) * 1, labels)  # as a refund that is 0 unless they left
            or (changes < classes and np.all(np.diff(data.values[:, i]) > 0))  # a clock, if recorded by class
        ):
            hints.append(name)
        else:
            easy = easy or bool(changes < _TELLING * guess * len(rows))
    return codes + ([] if easy or len(hints) > 1 or len(data.columns) == 1 else hints)


def _looks_up(level: Array, labels: Array) -> bool:
    """Whether the other rows of its level nearly always give a row's label."""
    classes = labels.max() + 1
    shared = np.bincount(level)[level] > 1
    if shared.sum() < max(_LEAST_ROWS, len(level) / 2):
        return False
    cells, counts = np.unique(level[shared] * classes + labels[shared], return_counts=True)
    commonest = np.zeros(level.max() + 1, int)
    np.maximum.at(commonest, cells // classes, counts)
    wrong = shared.sum() - commonest[commonest > 1].sum()
    surprises = shared.sum() - np.bincount(labels[shared]).max()
    return bool(
        surprises >= _LEAST_SURPRISES
        and wrong <= min(_MOST_WRONG * shared.sum(), _MOST_OF_A_GUESS * surprises)
    )


def _interleaved(level: Array, labels: Array) -> bool:
    """Whether the classes alternate along the values, as for a ward's number and not for a measurement."""
    in_order = labels[np.unique(level, return_index=True)[1]]
    return bool(np.count_nonzero(np.diff(in_order)) > max(2 * len(np.unique(labels)), len(in_order) / 5))


def _near_the_label(column: Array, labels: Array) -> bool:
    """Whether it rounds to the class's number, counted from 0 or from 1."""
    most_wrong = _MOST_OF_A_GUESS * (len(labels) - np.bincount(labels).max())
    wrong = min(np.sum(np.rint(column) != labels + start) for start in (0, 1))
    centred = np.nanmedian(np.abs(column - np.rint(column))) < 0.15 if wrong < len(labels) else False
    return bool(centred and wrong <= min(most_wrong, _MOST_WRONG * len(labels)))
