"""What can be read from a classifier's answers, beyond whether they are right.

Without probabilities, a sample is ranked by the class's lead over the best other class, so distances, votes and
unnormalised likelihoods serve as well.
"""

import functools

import numpy as np

from snellen import Array
from snellen.data.sets.tabular.abstentions import abstention_class, may_be_unknown
from snellen.kinds.classifier.preparing.splits import Task
from snellen.kinds.classifier.scoring.answers import FAILED, Answers

UNDECIDED = "The table has scores, but no answers: add a column named predicted to have those judged."

_DIGITS = 12  # so that rescaling a row's probabilities does not part equal ones


class Grades:
    """Every array has an entry for each of the ``answers``.

    Attributes:
        table: (N, classes or more) its probabilities or else its scores, with −∞ where it gave none; or None.
    """

    def __init__(self, task: Task, answers: Answers) -> None:
        self.answers, self.classes = answers, task.data.classes
        self.labels, self.groups = task.data.labels[answers.rows], task.data.groups[answers.rows]
        self.correct = answers.predicted == self.labels
        self._trained = not len(task.folds[0].train)
        self._given = answers.scores if answers.probabilities is None else answers.probabilities
        self.are_probabilities = answers.probabilities is not None or answers.confidence is not None

    @functools.cached_property
    def table(self) -> Array | None:
        return None if self._given is None else np.where(np.isnan(self._given), -np.inf, self._given)

    @functools.cached_property
    def unknown(self) -> list[int]:
        """The data's classes that the model does not have."""
        count = len(self.classes)
        if not self._trained or count < 3:
            return []
        if self.table is not None:
            absent = self.table[:, :count].max(axis=0) <= (0 if self.are_probabilities else -np.inf)
            absent &= ~np.isin(np.arange(count), self.answers.predicted) | (
                np.arange(count) == self._no_answer
            )
            return np.flatnonzero(absent).tolist()
        named = (i for i, name in enumerate(self.classes) if may_be_unknown(name))
        return [i for i in named if i == self._no_answer or i not in self.answers.predicted]

    @property
    def _no_answer(self) -> int:
        return abstention_class(self.classes)

    @functools.cached_property
    def strangers(self) -> Array:
        """Which samples are of no class that it knows."""
        return np.isin(self.labels, self.unknown)

    @functools.cached_property
    def abstained(self) -> Array:
        predicted, other = self.answers.predicted, self.answers.other
        withheld = np.isin(predicted, self.unknown)
        return np.asarray(
            withheld if other is None else withheld | ((predicted >= len(self.classes)) & (other == ""))
        )

    @property
    def undecided(self) -> bool:
        return bool(self.abstained.all())

    @functools.cached_property
    def sureness(self) -> Array | None:
        """The probability or the score of each answer, where it has those. It is NaN where there is no answer."""
        answers, count = self.answers, len(self.classes)
        own = answers.margin if answers.confidence is None else answers.confidence
        if self.table is not None:
            own = self.of_class(np.clip(answers.predicted, 0, count - 1))
            own = np.where(answers.predicted < count, own, self.table[:, count:].max(axis=1, initial=-np.inf))
        if own is None:
            return None
        own = own.astype(float).round(_DIGITS) if self.are_probabilities else own
        return np.where(self.abstained | (answers.predicted == FAILED) | np.isinf(own), np.nan, own)

    def of_class(self, classes: Array) -> Array:
        assert self.table is not None
        return np.asarray(self.table[np.arange(len(classes)), classes])

    def among_best(self, count: int) -> Array:
        """Whether the true class is the answer or one of the ``count`` highest. A tie counts against it."""
        assert self.table is not None
        own = self.of_class(self.labels)
        possible = own > (0 if self.are_probabilities else -np.inf)
        return np.asarray(self.correct | (possible & (np.sum(self.table >= own[:, None], axis=1) <= count)))

    def right_within_classes(self) -> Array:
        """Whether it is right once its answers outside the data's classes give way to the best inside."""
        assert self.table is not None
        outside = (self.answers.predicted >= len(self.classes)) & ~self.abstained
        best = self.table[:, : len(self.classes)].argmax(axis=1)
        return np.asarray(np.where(outside, best, self.answers.predicted) == self.labels)

    def answer_names(self, places: Array) -> list[str]:
        """The answers at these places, as text. It is empty where there was none."""
        predicted, other = self.answers.predicted[places], self.answers.other
        names = np.array([*self.classes, "(another class)", ""], object)[
            np.minimum(predicted, len(self.classes))
        ]
        return list(
            names if other is None else np.where(predicted < len(self.classes), names, other[places]).tolist()
        )
