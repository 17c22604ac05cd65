"""Support vector machines, one class against all. Their scores are not probabilities."""

import numba
import numpy as np
from sklearn.svm import SVC

from snellen import Array
from snellen_plugins.classifiers.estimator import (
    Choosing,
    ScoringEstimator,
    blocks,
    validation_rows,
)
from snellen_plugins.classifiers.squared_hinge import Design, minimise
from snellen_plugins.parameters import require_positive

_VALIDATION_SHARE = 0.2
_C_STEP = 10**0.5
_MOST_KERNEL_SAMPLES = 15_000  # the kernel then takes 1.8 GB


def _signs(labels: Array, count: int) -> Array:
    """(K, N) of ±1, or one row for two classes."""
    signs = np.where(labels == np.arange(count)[:, None], 1.0, -1.0)
    return signs[1:] if count == 2 else signs


def _for_each_class(scores: Array, count: int) -> Array:
    return np.hstack([np.zeros_like(scores), scores]) if count == 2 else scores


class LinearSvm(Choosing, ScoringEstimator):
    """For each class, the least ½‖w‖² + C Σ max(0, 1 − y(w·x + b))². The bias b is not penalised.

    Args:
        C: By default it rises from 10/N in steps of √10 for as long as a held-out fifth of the training
            samples gains, and the best value is then fitted to them all.
        standardise: Whether each feature is first scaled to a variance equal to the share of the training
            samples in which it is not 0. That is unit variance, except that rare features are not blown up.
            A feature of 0 or 1 gets unit variance if at least 1% of the samples have it.
        tolerance: The relative fall of the objective at which to stop.

    >>> svm = LinearSvm(C=1e4).fit([[-1], [1]], [-1, 1])
    >>> round(float(svm.coef_[0, 0]), 3)
    1.0
    """

    def __init__(
        self,
        C: float | None = None,
        standardise: bool = True,
        tolerance: float = 1e-3,
        random_state: int | None = 0,
    ) -> None:
        self.C, self.standardise, self.tolerance, self.random_state = C, standardise, tolerance, random_state

    def check_parameters(self) -> None:
        require_positive(C=self.C, tolerance=self.tolerance)

    def _learn(self, X: Array, labels: Array) -> None:
        design, signs = Design(X, self.standardise), _signs(labels, len(self.classes_))
        start = np.zeros((len(signs), X.shape[1] + 1))
        self.C_, start = (self.C, start) if self.C else self._choose(design, signs, labels, start)
        weights = minimise(design, signs, self.C_, start, self.tolerance)[0]
        self.coef_ = weights[:, :-1] / design.scale
        self.intercept_ = weights[:, -1] - self.coef_ @ design.mean

    def _choose(self, design: Design, signs: Array, labels: Array, weights: Array) -> tuple[float, Array]:
        """The C with the fewest held-out mistakes, and its weights."""
        held_out = validation_rows(labels, _VALIDATION_SHARE, self.random_state, self._groups)
        if not held_out.any():
            return 1.0, weights
        typical = 1.0 if self.standardise else float(design.variances.sum()) / design.shape[1] or 1.0
        tried: list[tuple[int, float, float, Array]] = []
        for C in 10 / (len(labels) * typical) * _C_STEP ** np.arange(12):
            weights, scores = minimise(design, signs * ~held_out, C, weights, 3 * self.tolerance)
            predicted = _for_each_class(scores.T[held_out], len(self.classes_)).argmax(axis=1)
            mistakes = int(np.sum(predicted != labels[held_out]))
            loss = float(np.sum(np.maximum(1 - signs * scores, 0)[:, held_out] ** 2))
            gained = (
                not tried or mistakes < min(t[0] for t in tried) or loss < 0.995 * min(t[1] for t in tried)
            )
            tried.append((mistakes, loss, float(C), weights))
            if not gained:
                break
        return min(tried, key=lambda t: t[:2])[2:]

    def _scores(self, X: Array) -> Array:
        scores = np.concatenate([X[rows] @ self.coef_.T for rows in blocks(*X.shape)]) + self.intercept_
        return _for_each_class(scores, len(self.classes_))


@numba.njit(cache=True, fastmath=True)
def intersection_kernel(a: Array, b: Array) -> Array:
    """Σ min(a, b) for each row of ``a`` with each row of ``b``."""
    kernel = np.empty((len(a), len(b)))
    for first in range(0, len(a), 16):  # these rows stay in the cache while ``b`` passes
        for j in range(len(b)):
            for i in range(first, min(first + 16, len(a))):
                total = np.float32(0)
                for k in range(a.shape[1]):
                    total += min(a[i, k], b[j, k])
                kernel[i, j] = total
    return kernel


class IntersectionSvm(ScoringEstimator):
    """scikit-learn's ``SVC`` on the histogram intersection kernel Σ min(a, b), for up to 15,000 samples.

    Args:
        C: The cost of the hinge loss. The kernel is scaled so that it does not depend on the histograms' total.
    """

    def __init__(self, C: float = 10.0) -> None:
        self.C = C

    def check_parameters(self) -> None:
        require_positive(C=self.C)

    def _learn(self, X: Array, labels: Array) -> None:
        if len(X) > _MOST_KERNEL_SAMPLES:
            raise ValueError(f"the kernel takes at most {_MOST_KERNEL_SAMPLES:,} samples; try linear-svm")
        self.floor_ = X.min(axis=0)  # a shift adds a constant to the kernel, which the bias absorbs
        samples = (X - self.floor_).astype(np.float32)
        kernel = intersection_kernel(samples, samples)
        scale = float(kernel.diagonal().mean() - kernel.mean()) or 1.0
        kernel /= scale
        signs = _signs(labels, len(self.classes_))
        weights, self.intercept_ = np.zeros(signs.shape), np.zeros(len(signs))
        for row, wanted in enumerate(signs if len(self.classes_) > 1 else []):
            machine = SVC(C=self.C, kernel="precomputed").fit(kernel, wanted)
            weights[row, machine.support_] = machine.dual_coef_[0] / scale
            self.intercept_[row] = machine.intercept_[0]
        supporting = weights.any(axis=0)
        self.support_vectors_, self.dual_coef_ = samples[supporting], weights[:, supporting]

    def _scores(self, X: Array) -> Array:
        parts = [
            intersection_kernel((X[rows] - self.floor_).astype(np.float32), self.support_vectors_)
            @ self.dual_coef_.T
            for rows in blocks(len(X), max(self.support_vectors_.shape))
        ]
        return _for_each_class(np.concatenate(parts) + self.intercept_, len(self.classes_))
