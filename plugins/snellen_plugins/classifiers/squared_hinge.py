"""Minimising ½‖w‖² + C Σ max(0, 1 − y(w·x + b))² for every class at once.

It is L-BFGS with an exact line search, preconditioned by the leading eigenvectors of the samples' Gram
matrix. Those serve every class and every C, and each step costs two passes over the samples in all.
"""

from collections import deque

import numpy as np
from scipy import linalg

from snellen import Array
from snellen_plugins.classifiers.estimator import blocks, moments

_LARGEST_COPY = 2**26  # values; a larger matrix is standardised on the fly
_RANK = 1024
_SKETCHED_ROWS = 12_000
_MEMORY = 10
_MOST_STEPS = 300
_RAREST_FLAG = 0.01  # of the samples


class Design:
    """The samples, centred and perhaps scaled, with a column of ones last, in single precision."""

    def __init__(self, X: Array, standardise: bool) -> None:
        self.mean, deviation = moments(X)
        self.scale = _scales(X, self.mean, deviation) if standardise else np.ones_like(deviation)
        self._shift, self._gain = self.mean.astype(np.float32), (1 / self.scale).astype(np.float32)
        if X.size <= _LARGEST_COPY or X.dtype != np.float32:
            self._X = np.empty(X.shape, np.float32)
            for rows in blocks(*X.shape):
                np.multiply(
                    X[rows] - self.mean.astype(X.dtype), self._gain, out=self._X[rows], casting="same_kind"
                )
            self._shift, self._gain = np.zeros_like(self._shift), np.ones_like(self._gain)
        else:
            self._X = X
        self.shape = X.shape
        self.vectors, self.variances, self.remainder = self._spectrum()

    def scores(self, weights: Array) -> Array:
        """(K, N) from (K, D + 1)."""
        raw = (weights[:, :-1] * self._gain).astype(np.float32)
        return np.asarray(raw @ self._X.T + (weights[:, -1] - raw @ self._shift)[:, None])

    def back(self, residuals: Array) -> Array:
        """(K, D + 1) from (K, N): the transpose of :meth:`scores`."""
        totals = residuals.sum(axis=1, keepdims=True)
        return np.hstack(
            [(residuals.astype(np.float32) @ self._X - totals * self._shift) * self._gain, totals]
        )

    def _spectrum(self) -> tuple[Array, Array, float]:
        """The covariance's leading eigenvectors and eigenvalues, and the eigenvalue assumed for the rest."""
        count, width = self.shape
        rng = np.random.default_rng(0)
        chosen = np.sort(rng.permutation(count)[:_SKETCHED_ROWS])
        parts = (
            (self._X[chosen[rows]] - self._shift) * self._gain for rows in blocks(len(chosen), width // 4)
        )
        if width <= _RANK:
            variances, vectors = linalg.eigh(sum(part.T @ part for part in parts) / len(chosen), driver="evd")
            return vectors, np.maximum(variances, 1e-6 * variances[-1]), 0.0
        # Nyström's approximation, in the span of some of the samples.
        probes = (self._X[rng.permutation(count)[:_RANK]] - self._shift) * self._gain
        probes = linalg.qr(probes.T, mode="economic")[0]
        sketch = sum(part.T @ (part @ probes) for part in parts) / len(chosen)
        core, rotation = linalg.eigh((probes.T @ sketch).astype(np.float64), driver="evd")
        kept = core > 1e-6 * core[-1]
        root = sketch @ (rotation[:, kept] / np.sqrt(core[kept])).astype(np.float32)
        variances, rotation = linalg.eigh((root.T @ root).astype(np.float64), driver="evd")
        variances = np.maximum(variances, 1e-7 * variances.max(initial=0))
        vectors = root @ (rotation / np.sqrt(variances)).astype(np.float32)
        return vectors, variances, float(variances[0]) if len(variances) == _RANK else 0.0

    def precondition(self, gradients: Array, stiffness: Array) -> Array:
        """Each row times the inverse of I + stiffness × covariance, where ``stiffness`` is (K, 1)."""
        rest = 1 / (1 + stiffness * self.remainder)
        along = gradients[:, :-1].astype(np.float32) @ self.vectors
        if self.vectors.shape[0] == self.vectors.shape[1]:
            rest = np.zeros_like(rest)
        along *= 1 / (1 + stiffness * self.variances) - rest
        return np.hstack([along @ self.vectors.T + rest * gradients[:, :-1], gradients[:, -1:] / stiffness])


def _scales(X: Array, mean: Array, deviation: Array) -> Array:
    """The divisors that make each feature's variance the share of the samples in which it is not 0.

    A feature that is nearly always 0, such as the count of a rare word, has a tiny deviation. At unit variance
    its few values would be huge, and would decide their samples' classes at no cost in the penalty.
    A feature of 0 or 1, such as a table's category, does get unit variance unless it is very rare, or the
    other columns' noise would drown it.
    """
    active = sum(np.count_nonzero(X[rows], axis=0) for rows in blocks(*X.shape))
    share = np.maximum(active, 1) / len(X)
    flag = np.isclose(mean, share) & np.isclose(deviation**2, share * (1 - share), rtol=1e-4)
    return np.where(flag & (share >= _RAREST_FLAG), deviation, deviation / np.sqrt(share))


def minimise(design: Design, signs: Array, C: float, start: Array, tolerance: float) -> tuple[Array, Array]:
    """The (K, D + 1) weights and the (K, N) scores, for (K, N) ``signs`` of ±1, with 0 to leave a sample out.

    A class is done when a few steps together lower its objective by less than ``tolerance`` of its value.
    """
    weights, scores = start.copy(), design.scores(start)
    penalised = np.append(np.ones(design.shape[1]), 0)
    history: deque[tuple[Array, Array, Array]] = deque(maxlen=_MEMORY)
    objectives: deque[Array] = deque(maxlen=4)
    gradient: Array | None = None
    step: Array | None = None
    used = np.abs(signs)
    for _ in range(_MOST_STEPS):
        slack = used - signs * scores
        losses = np.maximum(slack, 0)
        objectives.append(0.5 * _dot(weights * penalised, weights) + C * _dot(losses, losses))
        if len(objectives) == 4 and np.all(objectives[0] - objectives[-1] <= tolerance * objectives[-1]):
            break
        previous, gradient = gradient, weights * penalised - 2 * C * design.back(signs * losses)
        if step is not None and previous is not None:
            curvature = _dot(step, gradient - previous)
            history.append((step, gradient - previous, 1 / np.where(curvature > 1e-100, curvature, np.inf)))

        direction, amounts = -gradient, []
        for moved, change, inverse in reversed(history):
            amounts.append(inverse * _dot(moved, direction))
            direction = direction - amounts[-1] * change
        direction = design.precondition(
            direction, 2 * C * np.maximum(1, (slack > 0).sum(axis=1, keepdims=True))
        )
        for (moved, change, inverse), amount in zip(history, reversed(amounts), strict=True):
            direction += (amount - inverse * _dot(change, direction)) * moved

        moves = design.scores(direction)
        length = _line_search(
            slack,
            signs * moves,
            _dot(weights * penalised, direction),
            _dot(direction * penalised, direction),
            C,
        )
        step = length * direction
        weights += step
        scores += length * moves
    return weights, scores


def _dot(a: Array, b: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", a, b)[:, None])


def _line_search(slack: Array, rate: Array, slope: Array, curvature: Array, C: float) -> Array:
    """Where each class's piecewise quadratic is least, by Newton's method within a shrinking bracket."""
    length, low, high = np.ones_like(slope), np.zeros_like(slope), np.full_like(slope, np.inf)
    for _ in range(30):
        left = slack - length * rate
        pulling = rate * (left > 0)
        first = slope + length * curvature - 2 * C * _dot(pulling, left)
        second = np.maximum(curvature + 2 * C * _dot(pulling, pulling), 1e-200)
        low, high = np.where(first < 0, length, low), np.where(first > 0, length, high)
        newton = length - first / second
        previous, length = length, np.where((newton >= low) & (newton <= high), newton, (low + high) / 2)
        if np.all(np.abs(length - previous) <= 0.02 * previous + 1e-6):
            break
    return length
