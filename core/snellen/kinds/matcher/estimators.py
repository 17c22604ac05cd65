"""The estimator that turns matches into geometry, and the choice of its threshold on other scenes."""

import contextlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import frozen

from snellen import Array, Context, UsageError, stats, study
from snellen.kinds.matcher import presets

POSE, HOMOGRAPHY = "relative-pose", "homography"  # the problems, and the names of our own estimators for them

_USUAL = {POSE: 1.0, HOMOGRAPHY: 3.0}  # px
_FACTORS = (1, 0.5, 2)
# Another threshold must beat the usual one by so many standard errors, and by an area that matters.
_CLEAR, _MARGIN = 2, 0.02


@frozen
class Estimator:
    """``thresholds`` are in pixels. The first is kept unless another does clearly better."""

    name: str
    problem: str
    thresholds: tuple[float, ...]

    @classmethod
    def chosen(cls, context: Context, problem: str, scenes: int) -> "Estimator":
        """That of ``--set estimator=``, unless it solves the other study's problem."""
        options, preset = context.settings.options, presets.chosen(context, posed=problem == POSE)
        usual = f"{presets.ESTIMATOR},problem={problem}" if preset else problem
        given = str(options.get("estimator") or usual)
        name = _solving(context, usual if usual.startswith(f"{given},") else given, problem) or usual
        if fixed := options.get("inlier_threshold"):
            if isinstance(fixed, bool) or not isinstance(fixed, int | float) or not 0.01 <= fixed <= 100:
                raise UsageError(f"The option inlier_threshold must be from 0.01 to 100 pixels, not {fixed}.")
            return cls(name, problem, (float(fixed),))
        others = presets.THRESHOLDS if preset else [_USUAL[problem] * f for f in _FACTORS if scenes > 1]
        return cls(name, problem, tuple(dict.fromkeys([_USUAL[problem], *others])))

    def held_out(self, scenes: Sequence[str], scores: Array) -> Array:
        """For each pair, the number of its threshold: from the other scenes' (pairs, thresholds) scores."""
        gains = scores - scores[:, :1]
        names, sums = study.scene_sums(scenes, 1, *gains.T, *gains.T**2)
        others = sums.sum(axis=1, keepdims=True) - sums
        count, (mean, square) = others[0], np.split(others[1:] / np.maximum(others[0], 1), 2)
        error = np.sqrt(np.maximum(square - mean**2, 0) / np.maximum(count - 1, 1))
        best = np.where((mean > np.maximum(_CLEAR * error, _MARGIN)) & (count > 1), mean, 0).argmax(axis=0)
        return np.array(list(map(dict(zip(names, best, strict=True)).get, scenes)))

    def notes(self, context: Context, scenes: Sequence[str], used: Array) -> list[str]:
        """``used`` is from :meth:`held_out`."""

        def listed(thresholds: Any, last: str) -> str:
            return study.listed((f"{own:g}" for own in np.unique(thresholds)), last)

        note = f"The estimator is {self.name}, with inliers within {listed(np.take(self.thresholds, used), 'or')} px."
        if len(self.thresholds) > 1 and len(set(scenes)) > 1:
            note += (
                f" Each scene's threshold was chosen on the other scenes, from {listed(self.thresholds, 'and')}"
                f" px: {self.thresholds[0]:g}, unless another did clearly better there."
            )
        if (given := context.settings.options.get("estimator")) and not self.name.startswith(str(given)):
            note += f" {given} does not solve the problem {self.problem}."
        return [note]

    def caption(self, published: bool) -> str:
        """How the table for a paper was made: as published tables are, or else by :meth:`held_out`."""
        name = self.name.partition(",")[0]
        if len(self.thresholds) == 1:
            return f"{name} at {self.thresholds[0]:g} px"
        return f"{name} at {'its best threshold on these pairs' if published else 'a threshold from other scenes'}"

    def as_published(self, scores: Array) -> tuple[int, str]:
        """The number of the threshold that is best on the scored pairs themselves, and a note which says so."""
        best = int(scores.mean(axis=0).argmax())
        return best, (
            f"The table for a paper has the threshold that did best on these very pairs, {self.thresholds[best]:g} px, "
            "as the published tables do. That flatters it a little; the other figures do not."
        )


def _solving(context: Context, name: str, problem: str) -> str:
    """The name by which an estimator solves ``problem``, or "" if it solves only the other."""

    def solved(name: str) -> object:
        stated = getattr(context.build(name, 0), "problem", None)
        return getattr(stated, "name", stated)

    if name == problem:
        return name
    try:
        own = solved(name)
    except (UsageError, ValueError) as error:
        raise UsageError(f"The estimator {name} cannot be used: {error}") from None
    if own not in _USUAL:
        raise UsageError(
            f"The option estimator takes one for the problem {POSE}, such as poselib, or for {HOMOGRAPHY}, such as "
            f"opencv-magsac. {name} solves neither."
        )
    if own == problem:
        return name
    with contextlib.suppress(UsageError, ValueError):  # it may have a parameter that chooses
        if solved(other := f"{name},problem={problem}") == problem:
            return other
    return ""


def estimated(estimator: Any, measurements: Array, sigma: float) -> Array | None:
    """Its parameters, or None if it finds none."""
    try:
        value: Array = estimator.estimate(measurements, sigma).value
    except (stats.Undetermined, np.linalg.LinAlgError):
        return None
    return value if value.size else None


def area_shares(errors: Array, limit: float) -> Array:
    """Each pair's part of the area under the share of pairs within each error, up to ``limit`` and over it.

    Their mean is the papers' trapezoid rule through the sorted errors. ``errors`` has a row for each pair.

    >>> area_shares(np.array([3.0, 1.0, np.inf]), 5)
    array([0.6, 0.9, 0. ])
    """
    order, shares = np.argsort(errors, axis=0, kind="stable"), np.zeros(errors.shape)
    ordered = np.take_along_axis(errors, order, axis=0)
    before = np.insert(ordered[:-1], 0, 0, axis=0)
    np.put_along_axis(
        shares, order, np.where(ordered < limit, 1 - (before + ordered) / (2 * limit), 0), axis=0
    )
    return shares


def scores_of(errors: Array, limits: Sequence[float]) -> Array:
    """Each error's own area, averaged over the limits, by which thresholds are compared."""
    return np.asarray(np.mean([np.maximum(1 - errors / limit, 0) for limit in limits], axis=0))
