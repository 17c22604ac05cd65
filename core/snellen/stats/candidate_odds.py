"""The chance that each of a matcher's candidates is a true pair, for an image pair without truth.

The classical mismatch model draws every score from one of two fixed laws. In real images a corner on
repeated or faint texture has both a poor partner and good rivals, and one scene differs from the next. So
this model conditions on what the new pair itself shows. Summing its chances gives the expected outcomes.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import special
from scipy.spatial import KDTree

from snellen.contracts.arrays import Array
from snellen.contracts.values import Matches
from snellen.stats.mismatch_model import Law
from snellen.stats.uniqueness import best_rivals

RADIUS = 3.0  # px: a pair this near to the truth joins the right corners
_NEIGHBOURS, _RANKS = 8, (0, 2, 4)  # of a candidate's neighbours, those that agree best, third and fifth best
_LONELY = 100.0  # px: the disagreement of a neighbour that is not there
_OUTERMOST = 0.002  # of the law of true scores, beyond which all scores are alike
_QUANTILES = 200


class Candidates(NamedTuple):
    """Scored pairs of corners, or a weighted sample of them.

    Attributes:
        a, b: Each pair's two corners, numbered.
        rival: The best score of any other pair that shares a corner, or −∞.
        surprise: (N, 2) −ln of the share of this image pair's beaten candidates that reach the score, and the
            rival's: their places in its own law of wrong scores.
        disagreement: (N, 3) in pixels, between its displacement and those of the nearest unbeaten pairs.
        weight: How many candidates each stands for.
    """

    a: Array
    b: Array
    score: Array
    rival: Array
    surprise: Array
    disagreement: Array
    weight: Array

    @classmethod
    def of(cls, pairs: Matches) -> "Candidates":
        """The evidence in every scored pair. Corners are told apart by their positions."""
        (corners, a), (_, b) = (
            np.unique(xy @ [1, 1j], return_inverse=True) for xy in (pairs.xy_a, pairs.xy_b)
        )
        rival = best_rivals(a, b, pairs.score)
        leading = pairs.score > rival
        wrong = np.sort(pairs.score[~leading])
        reaching = len(wrong) - np.searchsorted(wrong, np.column_stack([pairs.score, rival]))
        surprise = -np.log((reaching + 1) / (len(wrong) + 1))

        shift = ((pairs.xy_b - pairs.xy_a) @ [1, 1j]).astype(np.complex64)
        distance, near = KDTree(pairs.xy_a[leading]).query(
            corners.view(float).reshape(-1, 2), _NEIGHBOURS + 1
        )
        near = np.where(distance[:, :1] == 0, near[:, 1:], near[:, :-1])  # not the corner's own pair
        gaps = np.abs(np.append(shift[leading], np.complex64(np.inf))[near][a] - shift[:, None])
        disagreement = np.minimum(np.sort(gaps, axis=1)[:, _RANKS], _LONELY)
        return cls(a, b, pairs.score, rival, surprise, disagreement, np.ones(len(a)))

    @property
    def leading(self) -> Array:
        """Which pairs beat all their rivals."""
        return np.asarray(self.score > self.rival)

    def take(self, rows: Array) -> "Candidates":
        return Candidates(*(column[rows] for column in self))

    def true_pairs(self, errors: Array) -> Array:
        """Which pairs are true, given their errors in pixels: within the radius, and a corner's best that is."""
        near, true = np.flatnonzero(errors <= RADIUS), np.zeros(len(errors), bool)
        rank = np.argsort(np.argsort(self.score[near], kind="stable")).astype(float)  # which has no ties
        true[near] = rank > best_rivals(self.a[near], self.b[near], rank)
        return true

    def outcomes(self, chance: Array, rhos: Array, deltas: Array) -> Array:
        """(5, ρ, δ) the expected numbers correct, rejected, and mismatched in cases a, b and c.

        ``chance`` is each pair's chance of being true; with the truth itself, these are the counts that occur.
        The thresholds ascend.
        """
        true, wrong = self.weight * chance, self.weight * (1 - chance)
        first, second = (
            np.clip((np.bincount(corner, true)[corner] - true) / np.maximum(1 - chance, 1e-9), 0, 1)
            for corner in (self.a, self.b)
        )  # if this pair is wrong, the chance that its corner has a true one
        neither, both = (1 - first) * (1 - second), first * second
        shape = (len(rhos) + 1, len(deltas) + 1)
        passed = np.searchsorted(rhos, self.score, "right"), np.searchsorted(deltas, self.score - self.rival)
        cells = np.array(
            [
                np.bincount(np.ravel_multi_index(passed, shape), weights, shape[0] * shape[1]).reshape(shape)
                for weights in (true, wrong * neither, wrong * (1 - neither - both), wrong * both)
            ],
            float,
        )
        correct, *cases = cells[:, ::-1, ::-1].cumsum(axis=1).cumsum(axis=2)[:, -2::-1, -2::-1]
        return np.array([correct, true.sum() - correct, *cases])


class CandidateOdds(NamedTuple):
    """Two logistic regressions: one for the pairs that a rival beats, and one for the rest.

    Attributes:
        quantiles: Of the scores of true pairs, evenly spaced. They make the model free of the score's scale.
        coefficients: (2, 8), for the beaten pairs first.
    """

    quantiles: Array
    coefficients: Array

    @classmethod
    def fit(cls, tables: Sequence[Candidates], truths: Sequence[Array]) -> "CandidateOdds":
        """From labelled image pairs, which must hold at least one true pair."""
        from sklearn.linear_model import LogisticRegression

        table, true = Candidates(*map(np.concatenate, zip(*tables, strict=True))), np.concatenate(truths)
        quantiles = np.quantile(table.score[true], (np.arange(_QUANTILES) + 0.5) / _QUANTILES)
        evidence = _evidence(table, quantiles)
        coefficients = np.zeros((2, evidence.shape[1]))
        for row, chosen in zip(coefficients, (~table.leading, table.leading), strict=True):
            hits, misses = (table.weight[chosen & (true == label)].sum() for label in (True, False))
            row[0] = np.log((hits + 0.5) / (misses + 0.5))
            if hits and misses:
                fitted = LogisticRegression(solver="newton-cholesky")
                fitted.fit(evidence[chosen, 1:], true[chosen], table.weight[chosen])
                row[:] = [*fitted.intercept_, *fitted.coef_[0]]
        return cls(quantiles, coefficients)

    @classmethod
    def read(cls, content: Any) -> "CandidateOdds":
        """From the plain data of ``_asdict()``."""
        return cls(*(np.array(content[name], float) for name in cls._fields))

    def chances(self, table: Candidates) -> Array:
        own = self.coefficients[table.leading.astype(int)]
        return np.asarray(special.expit(np.einsum("ij,ij->i", _evidence(table, self.quantiles), own)))


def _evidence(table: Candidates, quantiles: Array) -> Array:
    places = Law.of(quantiles).below(np.column_stack([table.score, table.rival]))
    normal = special.ndtri(places.clip(_OUTERMOST, 1 - _OUTERMOST))
    return np.column_stack(
        [np.ones(len(normal)), normal, table.surprise, np.log1p(table.disagreement / RADIUS)]
    )
