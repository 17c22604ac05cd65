"""Classifiers that compare a sample with the mean of each class."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from snellen import Array
from snellen_plugins.classifiers.estimator import Choosing, ScoringEstimator, blocks, validation_rows
from snellen_plugins.parameters import one_of, require_positive


def class_means(X: Array, labels: Array) -> Array:
    """(K, D), summed in double precision without a double-precision copy of ``X``."""
    counts, rows = np.bincount(labels), np.arange(len(labels))
    members = sparse.csc_array((1 / counts[labels], (labels, rows)))
    return np.asarray(sum(members[:, block] @ X[block] for block in blocks(*X.shape)))


def _squared_distances(X: Array, templates: Array) -> Array:
    centre = templates.mean(axis=0)
    templates, parts = templates - centre, []
    for rows in blocks(*X.shape):
        block = X[rows] - centre
        lengths = np.einsum("ij,ij->i", block, block)[:, None] + np.sum(templates**2, axis=1)
        parts.append(np.maximum(lengths - 2 * block @ templates.T, 0))
    return np.concatenate(parts)


class NearestMean(ScoringEstimator):
    """The class whose mean is nearest: the Bayes rule for equal priors and one isotropic covariance.

    >>> NearestMean().fit([[0], [2], [10]], ["low", "low", "high"]).predict([[5], [6]]).tolist()
    ['low', 'high']
    """

    def _learn(self, X: Array, labels: Array) -> None:
        self.means_ = class_means(X, labels)

    def _scores(self, X: Array) -> Array:
        squares = _squared_distances(X, self.means_)
        return np.asarray(squares.mean(axis=1, keepdims=True) - squares)


class DistanceThreshold(Choosing, ScoringEstimator):
    """Accepts a sample as a class when its distance to that class's mean is below a threshold.

    Of two classes, the second is the one sought and the first is everything else. Of more, it predicts
    the one with the least ratio of distance to threshold.

    Args:
        distance: ``"euclidean"``, or ``"correlation"``, which first gives each sample zero mean and unit
            length, so that the squared distance is 2(1 − correlation).
        threshold: By default, the one for each class that errs least on a held-out third of the samples,
            which takes whole groups.
    """

    def __init__(
        self, distance: str = "euclidean", threshold: float | None = None, random_state: int | None = 0
    ) -> None:
        self.distance, self.threshold, self.random_state = distance, threshold, random_state

    def check_parameters(self) -> None:
        one_of("distance", self.distance, "euclidean", "correlation")
        require_positive(threshold=self.threshold)

    def distances(self, X: ArrayLike) -> Array:
        """(N, K) to each class's template."""
        return self._distances(self._checked(X, reset=False))

    def accepts(self, X: ArrayLike) -> Array:
        """(N, K) whether each class accepts each sample. Several may, or none."""
        return np.asarray(self.distances(X) < self.thresholds_)

    def _prepared(self, X: Array) -> Array:
        if self.distance == "euclidean":
            return X
        centred = X - X.mean(axis=1, keepdims=True)
        return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-30))

    def _distances(self, X: Array) -> Array:
        return np.sqrt(_squared_distances(self._prepared(X), self.templates_))

    def _learn(self, X: Array, labels: Array) -> None:
        held_out = validation_rows(labels, 1 / 3, self.random_state, self._groups) & (self.threshold is None)
        self.templates_ = self._prepared(class_means(self._prepared(X[~held_out]), labels[~held_out]))
        if self.threshold is not None:
            self.thresholds_ = np.full(len(self.classes_), float(self.threshold))
            return
        judged = held_out | ~np.isin(labels, labels[held_out])  # a class of one cannot spare a sample
        distances = self._distances(X[judged]).T
        self.thresholds_ = np.array(
            [_best_threshold(d, labels[judged] == c) for c, d in enumerate(distances)]
        )

    def _scores(self, X: Array) -> Array:
        scores = 1 - self._distances(X) / self.thresholds_
        if scores.shape[1] == 2:
            scores[:, 0] = 0
        return np.asarray(scores)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags


def _best_threshold(distances: Array, wanted: Array) -> float:
    """The threshold with the fewest misses and false alarms, midway between two distances."""
    values, rank = np.unique(distances, return_inverse=True)
    best = int(np.bincount(rank, np.where(wanted, 1, -1)).cumsum().argmax())
    return max(float(values[best] + np.append(values, 1.1 * values[-1])[best + 1]) / 2, 1e-30)
