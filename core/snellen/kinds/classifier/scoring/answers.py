"""Fitting a classifier, and putting its answers in the data's own numbering of the classes."""

import contextlib
import inspect
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from snellen import Array, ContractError, Trial, TrialFailed, study
from snellen.data.sets.labelled import LabelledImages
from snellen.data.sets.tabular.abstentions import abstention_class, is_abstention
from snellen.data.sets.tabular.features import LabelledFeatures, label_text
from snellen.data.sets.tabular.predictions import stated_predictions
from snellen.kinds.classifier.preparing.inputs import Inputs
from snellen.kinds.classifier.preparing.splits import related
from snellen.kinds.classifier.scoring.numbering import Numbering
from snellen.kinds.classifier.scoring.one_pass import probabilities_remembered

FAILED = -1  # the prediction for a sample whose call failed

_IMAGES_A_CALL, _ROWS_A_CALL = 250, 2000


class Answers(NamedTuple):
    """What a classifier said of ``rows``. An index past the data's classes is a class that the data lacks.

    Attributes:
        probabilities, scores: (N, classes or more), with NaN where a call failed. Scores only rank.
        confidence, margin: (N,) the probability, or the score, of the prediction, where nothing more is known.
        other: (N,) the name of an answer that is no class of the data's, or "" where it abstained.
    """

    rows: Array
    predicted: Array
    probabilities: Array | None = None
    scores: Array | None = None
    confidence: Array | None = None
    margin: Array | None = None
    other: Array | None = None

    @classmethod
    def joined(cls, parts: Sequence["Answers"]) -> "Answers":
        """One after another. What only some of the parts have is NaN for the rest."""

        def column(name: str) -> Any:
            arrays = [getattr(part, name) for part in parts]
            if (given := next((array for array in arrays if array is not None), None)) is None:
                return None
            nothing = "" if given.dtype.kind == "U" else np.nan
            blank = [
                np.full((len(part.rows), *given.shape[1:]), nothing, given.dtype) if array is None else array
                for part, array in zip(parts, arrays, strict=True)
            ]
            return np.concatenate(blank)

        return cls(*map(column, cls._fields))

    def take(self, places: Array) -> "Answers":
        columns: list[Any] = [None if column is None else column[places] for column in self]
        return Answers(*columns)

    @classmethod
    def failed(cls, rows: Array) -> "Answers":
        return cls(rows, np.full(len(rows), FAILED))


def _takes_groups(classifier: Any) -> bool:
    with contextlib.suppress(ValueError):  # compiled code may have no signature
        return list(inspect.signature(classifier.fit).parameters)[2:3] == ["groups"]
    return False


def _readings(scores: Array) -> Iterator[Array]:
    """(N, classes) tables that ``scores`` may stand for: as they are, negated, and as one against one."""
    yield scores
    yield -scores
    count = round((1 + math.sqrt(1 + 8 * scores.shape[1])) / 2)
    if count * (count - 1) == 2 * scores.shape[1]:  # in scikit-learn's order, and positive for the first
        least = np.full((len(scores), count), np.inf)
        for margin, first, second in zip(scores.T, *np.triu_indices(count, 1), strict=True):
            least[:, [first, second]] = np.minimum(least[:, [first, second]], np.outer(margin, [1, -1]))
        yield least


def _in_one_pass(trial: Trial, images: list[Any]) -> tuple[Array | None, Array | None]:
    """The labels and the probabilities of images. Each is None if its call failed or was not made."""
    labels = stated = None
    with contextlib.suppress(TrialFailed), probabilities_remembered(trial.algorithm):
        labels = np.asarray(trial.call("predict", images.copy()))
        stated = np.asarray(trial.call("predict_proba", images.copy()))
    return labels, stated


class Model:
    """The classifier of one step. It counts as already trained until :meth:`fit` is called."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs, self._trial, self._classes = inputs, inputs.trial, inputs.task.data.classes
        self._learnt: Array | None = None
        self.numbering = Numbering(
            self._classes, self._trial.context.subject.traits.classes, self._trial.attribute
        )

    def fit(self, rows: Array, labels: Array | None = None, **parameters: Any) -> None:
        """Train a fresh copy on ``rows``, with their own labels unless others are given."""
        self._trial.call("fit", *self.lesson(rows, labels, **parameters))

    def lesson(self, rows: Array, labels: Array | None = None, **parameters: Any) -> tuple[Any, ...]:
        """Make ready for :meth:`fit`, and return the arguments of its call."""
        labels = self.inputs.task.data.labels[rows] if labels is None else labels
        if self.inputs.codes:
            self._trial.use_part("classifier")
        self._trial.use(**(self.inputs.parameters | parameters))
        samples = self.inputs.training(rows)
        self._learnt = np.unique(labels)
        groups = self.inputs.task.data.groups[rows]
        wanted = related(groups) and _takes_groups(self._trial.algorithm)
        return samples, labels.copy(), *([groups] if wanted else [])

    def answer(self, rows: Array, *, graded: bool = False, samples: Any = None) -> Answers:
        """Its predictions and, if ``graded``, its probabilities or scores. ``samples`` replace the rows' own."""
        data = self.inputs.task.data
        if self._trial.context.subject.traits.takes_predictions and isinstance(data, LabelledFeatures):
            return self._stated(data, rows)
        parts, block = [], slice(0)
        for given, count in self._batches(rows, samples):
            block = slice(block.stop, block.stop + count)
            parts.append(Answers.failed(rows[block]))
            if graded and self.inputs.as_images and self._trial.has("predict_proba"):
                labels, stated = self._trial.at_the_algorithm(_in_one_pass, given)
                if labels is not None:
                    parts[-1] = self._answers(rows[block], labels)._replace(
                        probabilities=None if stated is None else self._aligned(stated, 0.0)
                    )
                continue
            with contextlib.suppress(TrialFailed):
                parts[-1] = self._answers(rows[block], self._call("predict", given))
                if graded:
                    parts[-1] = self._graded(parts[-1], given)
        return Answers.joined(parts)

    def _answers(self, rows: Array, labels: Array) -> Answers:
        predicted, other = self._indices(labels), None
        if (outside := predicted == len(self._classes)).any():
            names = [label_text(label) for label in labels.tolist()]
            names = list(map(self.numbering.name_of, names))
            silent = outside & np.array(
                [is_abstention(name) and name not in self.numbering.names for name in names]
            )
            predicted[silent] = abstention_class(self._classes)
            other = np.where(outside & ~silent, names, "")
        return Answers(rows, predicted, other=other)

    def _batches(self, rows: Array, samples: Any) -> Iterator[tuple[Any, int]]:
        """The samples for each call, and how many they are."""
        if self.inputs.as_images and isinstance(data := self.inputs.task.data, LabelledImages):
            images = data.source.read(rows) if samples is None else samples
            yield from ((batch, len(batch)) for batch in study.batches(images, _IMAGES_A_CALL))
            return
        for start in range(0, len(rows), _ROWS_A_CALL):
            block = slice(start, start + _ROWS_A_CALL)
            yield self.inputs.rows(rows[block]) if samples is None else samples[block], len(rows[block])

    def said(self, rows: Array) -> Array:
        """What ``predict()`` returns for these rows, as it stands."""
        return np.concatenate([self._call("predict", given) for given, _ in self._batches(rows, None)])

    def correct(self, rows: Array, samples: Any = None) -> Array:
        return np.asarray(self.answer(rows, samples=samples).predicted == self.inputs.task.data.labels[rows])

    def _call(self, method: str, samples: Any) -> Array:
        """On a copy, as a classifier may change its input in place."""
        return np.asarray(self._trial.call(method, samples.copy()))

    def _graded(self, answers: Answers, samples: Any) -> Answers:
        if self._trial.has("predict_proba"):
            return answers._replace(probabilities=self._aligned(self._call("predict_proba", samples), 0.0))
        if not self._trial.has("decision_function"):
            return answers
        scores = self._call("decision_function", samples)
        if single := scores.size == len(scores):
            scores = np.column_stack([-scores, scores])
        # A score may be a distance, or be for a pair of classes. The reading that explains its answers stands.
        readings = []
        for table in [scores] if single else _readings(scores):
            with contextlib.suppress(ContractError):
                readings.append(self._aligned(table, -np.inf))
        count = len(self._classes)
        fits = [np.sum(np.minimum(table.argmax(axis=1), count) == answers.predicted) for table in readings]
        return answers._replace(scores=readings[int(np.argmax(fits))]) if readings else answers

    def _stated(self, table: LabelledFeatures, rows: Array) -> Answers:
        stated = stated_predictions(table)
        predicted = stated.predicted
        if predicted is None:
            assert stated.probabilities is not None
            predicted = np.zeros(len(table), np.intp)
            predicted[rows] = self._call("predict", stated.probabilities[rows])
        parts = stated.probabilities, stated.scores, stated.confidence, stated.margin, stated.other
        answers = Answers(np.arange(len(table)), predicted, *parts).take(rows)
        if answers.probabilities is not None:
            given = ~np.isnan(answers.probabilities[:, 0])
            answers.probabilities[given] = self._call("predict_proba", answers.probabilities[given])
        return answers

    def _own_classes(self) -> Sequence[Any] | None:
        """Its classes in the order of its probabilities, where it says."""
        listed = self._trial.attribute("classes_")
        if self._learnt is not None:
            return list(self._learnt if listed is None else listed)
        return self._trial.context.subject.traits.classes or (None if listed is None else list(listed))

    def _indices(self, labels: Array) -> Array:
        return self.numbering.indices(labels, learnt=self._learnt is not None)

    def _aligned(self, table: Array, absent: float) -> Array:
        """``table`` with a column for each of the data's classes, and then those that only the model knows."""
        count, own = len(self._classes), self._own_classes()
        if own is not None and len(own) == table.shape[1]:
            places = self._indices(np.array(own, object))
        elif table.shape[1] == count and (own is None or self._learnt is not None):
            places = np.array(self.numbering.text_order or range(count))
        elif self._learnt is not None and table.shape[1] == self._learnt.max() + 1:
            places = np.arange(table.shape[1])
        else:
            raise ContractError(
                f"It gives {table.shape[1]} probabilities for {len(own or self._classes)} classes. Name its classes, "
                "in order, with snellen.Traits(classes=...)."
            )
        foreign = places == count
        places[foreign] += np.arange(foreign.sum())
        aligned = np.full((len(table), count + foreign.sum()), absent)
        aligned[:, places] = table
        for place in np.flatnonzero(np.bincount(places) > 1):  # ImageNet has two classes named crane
            aligned[:, place] = (np.max if absent else np.sum)(table[:, places == place], axis=1)
        return aligned
