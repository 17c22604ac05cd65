"""The Parzen classifier: a Gaussian kernel on every training sample."""

import numpy as np

from snellen import Array
from snellen_plugins.classifiers.estimator import blocks
from snellen_plugins.classifiers.neighbours import Memory
from snellen_plugins.parameters import require_positive

_WIDTHS = 2.0 ** np.arange(-4, 3.1, 0.5)  # tried, as multiples of the distance to the nearest neighbour
_MOST_LEFT_OUT = 500


class Parzen(Memory):
    """P(c|x) is class c's share of the kernels at x, so the priors are the training proportions.

    Args:
        bandwidth: The kernel's standard deviation, which is the measurement error where that is known.
            By default, the one with the best leave-one-out Brier score on up to 500 training samples.
        standardise: Whether to give each feature unit variance first.
    """

    def __init__(
        self, bandwidth: float | None = None, standardise: bool = False, random_state: int | None = 0
    ) -> None:
        self.bandwidth, self.standardise, self.random_state = bandwidth, standardise, random_state

    def check_parameters(self) -> None:
        require_positive(bandwidth=self.bandwidth)

    def _learn(self, X: Array, labels: Array) -> None:
        order = np.argsort(labels, kind="stable")  # so that each class's kernels are summed as one run
        left_out = self._remember(X[order], labels[order])[:_MOST_LEFT_OUT]
        self.halves_ = np.einsum("ij,ij->i", self.samples_, self.samples_) / 2
        self.bandwidth_ = self.bandwidth or 1.0
        if self.bandwidth is None and len(X) > 1 and self.halves_.any():
            groups = None if self._groups is None else self._groups[order]
            spacing = float(np.median(self._others(left_out, 1, groups)[0]))
            widths = _WIDTHS * max(spacing, 0.05 * float(np.sqrt(2 * self.halves_.mean())))
            losses = np.zeros(len(widths))
            for block in blocks(len(left_out), len(X)):
                rows = left_out[block]
                closeness = self.samples_[rows] @ self.samples_.T - self.halves_
                related = (np.arange(len(rows)), rows) if groups is None else groups[rows, None] == groups
                closeness[related] = -np.inf
                truth = self.labels_[rows, None] == np.arange(len(self.classes_))
                losses += [np.sum((self._shares(closeness, width) - truth) ** 2) for width in widths]
            self.bandwidth_ = float(widths[losses.argmin()])

    def _scores(self, X: Array) -> Array:
        return np.concatenate(
            [
                self._shares(self._placed(X[rows]) @ self.samples_.T - self.halves_, self.bandwidth_)
                for rows in blocks(len(X), len(self.samples_))
            ]
        )

    def _shares(self, closeness: Array, width: float) -> Array:
        """``closeness`` is −d²/2 but for a constant in each row. Its largest is taken out, so no row underflows."""
        exponents = (closeness - closeness.max(axis=1, keepdims=True)) / float(width) ** 2
        kernels = np.exp(np.maximum(exponents, -80, out=exponents), out=exponents)  # clear of slow subnormals
        starts = np.searchsorted(self.labels_, np.arange(len(self.classes_)))
        sums = np.add.reduceat(kernels, starts, axis=1).astype(np.float64)
        return np.asarray(sums / sums.sum(axis=1, keepdims=True))
