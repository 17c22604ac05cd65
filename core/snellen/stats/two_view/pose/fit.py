"""The method of ``fit_pose``: find the pose that most matches agree with, refine it, and try it against rivals.

A covariance from derivatives knows only the neighbourhood of the fit. A plane has a second pose that fits as well,
and without parallax any translation does, so these are fitted too and must be ruled out by the matches.
"""

import math
from functools import cached_property

import numpy as np
from attrs import frozen
from scipy import special

from snellen.contracts.arrays import Array
from snellen.stats.fitting.consensus import Plan
from snellen.stats.inputs import Undetermined
from snellen.stats.two_view import is_lucky
from snellen.stats.two_view.pose.model import across
from snellen.stats.two_view.pose.refinement import GATE, WIDTH, hopeful, refine, search

_SIZES = (5, 1, 5)  # matches in a sample, residuals of a match, and free parameters
_SAMPLES = (32, 2000)  # the fewest and the most
_INLIER = 9.0  # the largest squared distance, in variances
_STEPS = 40
_RULED_OUT = 3.0  # the lead over a rival that rules it out, in standard deviations
_PARALLAX = (
    5.0  # the same for a translation at right angles: higher, as the fit chose the best of all directions
)
_CLEAR, _MOSTLY_NOISE = 0.02, 0.5  # values of noise_share
_NEAR_EPIPOLE = 0.03  # radians, within which the bound on leverage holds a match down
_SAME = 64.0  # the squared distance, in the fit's covariance, within which a rival is no other answer
_TRIAL = (48, 12, 12)  # the inliers on which rivals are sought, the samples of them, and the steps from each
_RIVALS = 3  # of the best fitting, and of the most distant, that are tried on all the matches


@frozen(eq=False)
class _Candidate:
    pairs: Array
    value: Array  # (12,) R row by row, then t
    squares: Array  # (N,) Sampson's distances, in variances
    products: Array  # (2, 6, 6)

    def cost(self) -> float:
        return float(np.log1p(np.minimum(self.squares, GATE) / WIDTH).sum())

    @cached_property
    def covariance(self) -> Array:
        """(5, 5) of a turn, and of moves along ``_tangents``."""
        bread, filling = self.products[:, :5, :5]
        sizes, axes = np.linalg.eigh(np.where(np.isfinite(bread), bread, 0))
        if not sizes[0] > 1e-12 * sizes[-1]:
            raise Undetermined("The matches do not determine all 5 parameters.")
        inverse = axes / sizes @ axes.T
        return np.asarray(_SPREAD * inverse @ filling @ inverse)

    @cached_property
    def noise_share(self) -> float:
        """The share of the information on t that is only noise, passing as parallax.

        Each match gives one unit, across its epipolar plane, over its squared sine from the epipole.
        """
        rays = _rays(self.pairs[2:4, self.squares <= _INLIER])
        aside = _tangents(self.value)[::-1] * [[1], [-1]] @ rays
        aside /= (aside**2).sum(axis=0) + _NEAR_EPIPOLE**2
        return float(np.sum(aside @ aside.T * self.covariance[3:, 3:]))


def _refined(pairs: Array, start: Array, free: int, steps: int) -> _Candidate:
    return _Candidate(pairs, *refine(pairs, start, free, steps))


def fit(pairs: Array, seed: int | None) -> tuple[Array, Array, Array, Array]:
    """The fields of a ``PoseFit``, from (10, N) different matches as in ``model``."""
    start = search(pairs, tuple(Plan.of(_SIZES, 1.0, 1.0, True, seed)), *_SAMPLES)
    first = _refined(pairs, start, 5, _STEPS)
    chance = _beyond_luck(pairs, first)
    rivals = [first, *_rivals(pairs, first, chance, np.random.default_rng(seed))]
    if doubtful := first.noise_share > _CLEAR:
        rivals += [_refined(pairs, aside.value, 5, _STEPS) for aside in _asides(pairs, first)]
    best = first
    if len(rivals) > 1:  # a rival may have had t held
        best = _refined(pairs, min(rivals, key=_Candidate.cost).value, 5, _STEPS)

    asides = _asides(pairs, best) if doubtful or best.noise_share > _CLEAR else []
    leads = [_lead(best.squares, aside.squares, chance) for aside in asides]
    if not best.noise_share < _MOSTLY_NOISE or min(leads, default=math.inf) < _PARALLAX:
        raise Undetermined("The matches show too little parallax to tell the direction of the translation.")
    _beyond_a_line(pairs, best.squares <= _INLIER, chance)
    covariance = best.covariance / (1 - best.noise_share) ** 2
    if len(rivals) > 1:
        plausible = _lead(best.squares, np.array([own.squares for own in rivals]), chance) < _RULED_OUT
        angles, distinct = _apart(best, np.array([own.value for own in rivals]))
        covariance += np.diag(np.repeat(angles[distinct & plausible].max(axis=0, initial=0) ** 2, [3, 2]))

    slopes = np.zeros((6, 5))
    slopes[:3, :3], slopes[3:, 3:] = np.eye(3), _tangents(best.value).T
    rotation, inliers = best.value[:9].reshape(3, 3), best.squares <= _INLIER
    return rotation, best.value[9:], slopes @ covariance @ slopes.T, inliers


def _asides(pairs: Array, found: _Candidate) -> list[_Candidate]:
    """The best poses with t held at right angles to this one's."""
    tangents, rotation = _tangents(found.value), _bare_rotation(pairs[:4, found.squares <= _INLIER])
    directions = *tangents, *-tangents
    return [_refined(pairs, np.append(rotation, t), 3, _TRIAL[2]) for t in directions]


def _bare_rotation(points: Array) -> Array:
    """The rotation that alone takes the rays of (4, N) matches nearest to their partners, by least distance."""
    a, b, weights = _rays(points[:2]), _rays(points[2:]), np.ones(points.shape[1])
    for _ in range(5):
        left, _sizes, right = np.linalg.svd(b * weights @ a.T)
        rotation = left * [1, 1, np.linalg.det(left @ right)] @ right
        weights = 1 / (np.linalg.norm(b - rotation @ a, axis=0) + 1e-9)
    return np.asarray(rotation)


def _rays(xy: Array) -> Array:
    """(3, N) unit vectors from (2, N) points."""
    return np.asarray(np.vstack([xy, np.ones(xy.shape[1])]) / np.sqrt(1 + xy[0] ** 2 + xy[1] ** 2))


def _tangents(value: Array) -> Array:
    return np.array(across(tuple(value[9:])))


def _beyond_luck(pairs: Array, found: _Candidate) -> float:
    """The chance that a wrong match is an inlier. Raises if so many could be by luck."""
    count, reach = (
        int((found.squares <= _INLIER).sum()),
        math.sqrt(_INLIER * pairs[[4, 7]].sum(axis=0).mean()),
    )
    width, height = np.maximum(np.ptp(pairs[2:4], axis=1), 2 * reach)
    chance = 2 * reach * math.hypot(width, height) / (width * height)
    if is_lucky(_SIZES[0], pairs.shape[1], count, chance):
        raise Undetermined(f"Only {count} of the {pairs.shape[1]} matches agree, as they would by chance.")
    return float(chance)


def _beyond_a_line(pairs: Array, inliers: Array, chance: float) -> None:
    """Matches along one line fix only 3 parameters. Raises if the inliers off it could fix the others by luck."""
    xy, reach = pairs[:2, inliers], math.sqrt(2 * _INLIER * pairs[[4, 6]].mean())
    ordered = xy[:, xy[np.ptp(xy, axis=1).argmax()].argsort()]
    first = np.linspace(0, xy.shape[1] // 3, 4).astype(int)
    start, along = ordered[:, first], ordered[:, -1 - first] - ordered[:, first]
    off = np.abs(along[0] * (xy[1, :, None] - start[1]) - along[1] * (xy[0, :, None] - start[0]))
    on_line = int((off <= reach * np.hypot(*along)).sum(axis=0).max())
    if on_line > max(_SIZES[0], xy.shape[1] / 2) and is_lucky(
        2, len(inliers) - on_line + 2, xy.shape[1] - on_line, chance
    ):
        raise Undetermined("The matches that agree lie along one line.")


def _rivals(pairs: Array, found: _Candidate, chance: float, rng: np.random.Generator) -> list[_Candidate]:
    """Poses from samples of the inliers that fit them about as well, though they lie outside the covariance."""
    inliers, samples, steps = _TRIAL
    some = pairs.take(rng.permutation(np.flatnonzero(found.squares <= _INLIER))[:inliers], axis=1)
    centre = _refined(some, found.value, 5, steps)
    starts = hopeful(some, rng.random((samples, some.shape[1])).argsort()[:, :5].copy())
    if not len(starts):
        return []
    others = [refine(some, start, *how) for start in starts for how in ((3, steps // 4), (5, steps))]
    values, squares = (np.array([own[part] for own in others]) for part in (0, 1))
    leads, (angles, distinct) = _lead(centre.squares, squares, chance), _apart(centre, values)
    kept = np.flatnonzero(distinct & (leads < _RULED_OUT + 1))
    chosen = {*kept[leads[kept].argsort()[:_RIVALS]], *kept[angles[kept].max(axis=1).argsort()[-_RIVALS:]]}
    return [_refined(pairs, values[k], 5 if k % 2 else 3, _STEPS) for k in sorted(chosen)]


def _lead(squares: Array, rivals: Array, chance: float) -> Array:
    """By how many standard deviations (N,) ``squares`` are less than (..., N) others, match by match (Vuong, 1989).

    A likelihood ratio would not do: two poses measure different parts of each match's noise.
    """
    inliers = int(np.sum(squares <= _INLIER))
    outliers = len(squares) - inliers
    # The squared distance beyond which a match is likelier wrong than right.
    density = chance / (2 * math.sqrt(_INLIER)) * (outliers + 1) / (inliers + 1)
    most = max(-math.log(2 * math.pi * density**2), _INLIER)
    gains = np.minimum(rivals, most) - np.minimum(squares, most)
    # The gains' variance if both poses are right, and each catches some wrong matches.
    by_chance = 4 * max(inliers - _SIZES[0], 1) + 2 * chance * outliers * most**2
    return np.asarray(gains.sum(axis=-1) / np.sqrt(np.minimum((gains**2).sum(axis=-1), by_chance) + 1e-9))


def _apart(centre: _Candidate, values: Array) -> tuple[Array, Array]:
    """(S, 2) the angles to these rotations and translations, and (S,) which lie well outside the covariance."""
    turns, shifts = values[:, :9].reshape(-1, 3, 3) @ centre.value[:9].reshape(3, 3).T, values[:, 9:]
    cosines = np.column_stack([(turns.trace(axis1=1, axis2=2) - 1) / 2, shifts @ centre.value[9:]])
    sines = (turns - turns.swapaxes(1, 2))[:, [2, 0, 1], [1, 2, 0]] / 2
    moves = np.column_stack([sines, shifts @ _tangents(centre.value).T])
    distances = (moves * np.linalg.solve(centre.covariance, moves.T).T).sum(axis=1)
    return np.arccos(cosines.clip(-1, 1)), (distances > _SAME) | (cosines.min(axis=1) < 0)


def _spread() -> float:
    """The covariance over the inverse of the weighted information, for Gaussian noise: E[ψ²]·E[w] ÷ E[ψ′]²."""
    squares = special.ndtri(np.linspace(0.5, 1, 4001)[1::2]) ** 2
    weights = WIDTH / (WIDTH + squares)
    return float(np.mean(weights**2 * squares) * weights.mean() / np.mean(weights * squares) ** 2)


_SPREAD = _spread()
