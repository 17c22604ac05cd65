"""Support vector machines. Their scores are not probabilities.

The intersection kernel is a sum over single features, and such a function parts two classes more easily than it
parts one from all the others. So a machine for each pair is more accurate where the samples outnumber the features:
by 2 points on scikit-learn's digits, and by 4 on ``hog`` codes of 2,000 CIFAR-10 images.
"""

import numpy as np
from sklearn.svm import SVC

from snellen import Array, kernel
from snellen_plugins.classifiers.estimator import (
    Choosing,
    ScoringEstimator,
    blocks,
    validation_rows,
)
from snellen_plugins.classifiers.squared_hinge import Design, minimise
from snellen_plugins.parameters import one_of, require_positive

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


@kernel(fastmath=True)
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
        against: ``"one"`` fits a machine to each pair of classes, and a class's score is its least margin
            over another. ``"all"`` fits one to each class against the rest, as Lazebnik, Schmid & Ponce did.
    """

    def __init__(self, C: float = 10.0, against: str = "one") -> None:
        self.C, self.against = C, against

    def check_parameters(self) -> None:
        require_positive(C=self.C)
        one_of("against", self.against, "one", "all")

    def _learn(self, X: Array, labels: Array) -> None:
        if len(X) > _MOST_KERNEL_SAMPLES:
            raise ValueError(f"the kernel takes at most {_MOST_KERNEL_SAMPLES:,} samples; try linear-svm")
        self.floor_ = X.min(axis=0)  # a shift adds a constant to the kernel, which the bias absorbs
        samples, count = (X - self.floor_).astype(np.float32), len(self.classes_)
        kernel = intersection_kernel(samples, samples)
        self.scale_ = float(kernel.diagonal().mean() - kernel.mean()) or 1.0
        kernel /= self.scale_
        self.machines_, self.supporting_ = [], np.zeros(len(X), bool)
        tasks = [labels] if self.against == "one" else _signs(labels, count)
        for wanted in tasks if count > 1 else []:
            machine = SVC(C=self.C, kernel="precomputed", decision_function_shape="ovo").fit(kernel, wanted)
            self.machines_.append(machine)
            self.supporting_[machine.support_] = True
        self.support_vectors_ = samples[self.supporting_]

    def _scores(self, X: Array) -> Array:
        if not self.machines_:
            return np.zeros((len(X), 1))
        width = max(len(self.supporting_), X.shape[1], len(self.classes_) ** 2)
        return np.concatenate([self._margins(X[rows]) for rows in blocks(len(X), width)])

    def _margins(self, X: Array) -> Array:
        samples, count = (X - self.floor_).astype(np.float32), len(self.classes_)
        kernel = np.zeros((len(X), len(self.supporting_)))  # the machines read only their own columns
        kernel[:, self.supporting_] = intersection_kernel(samples, self.support_vectors_) / self.scale_
        margins = np.column_stack([machine.decision_function(kernel) for machine in self.machines_])
        if count == 2 or len(self.machines_) > 1:
            return _for_each_class(margins, count)
        first, second = np.triu_indices(count, 1)
        leads = np.full((len(X), count, count), np.inf)
        leads[:, first, second], leads[:, second, first] = margins, -margins
        return np.asarray(leads.min(axis=2))
