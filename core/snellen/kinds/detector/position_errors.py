"""Position errors, split into bias in the image's frame, bias along the feature's axis, and scatter."""

import functools
from collections.abc import Iterable, Sequence
from typing import ClassVar

import numpy as np
from attrs import frozen

from snellen import Array, stats, study
from snellen.kinds.detector.pairing import RADIUS


@frozen
class _Inverse(study.Ratio):
    """The sizes' total over the values', for values that have a long tail."""

    power: ClassVar[float] = -1.0

    def interval(self, totals: Array, sizes: Array) -> stats.Interval:
        return super().interval(totals, sizes).map(np.reciprocal)


_bias = functools.partial(study.Metric, unit="px", better="zero", margin=0.02)
_spread = functools.partial(study.Metric, better="lower", margin=0.05, relative=True, pool=study.Rms())

BIAS_X = _bias("bias_x", "Mean error along x, in the image's frame.")
BIAS_Y = _bias("bias_y", "Mean error along y, in the image's frame.")
BIAS_AXIS = _bias("bias_axis", "Mean error into a corner, or across an edge into its shape.")
SCATTER = _spread("scatter", "RMS error left when the biases are removed.", "px")
_WHERE = "of ${feature}s, blur and noise $scenes to yours|of ${feature}s, at noise σ=$noise"
RMS_ERROR = _spread("rms_error", "RMS distance from the truth, over those found.", "px").known_as(
    "Position error", _WHERE
)
ORIENTATION_ERROR = _spread("orientation_error", "RMS error of an edge's normal.", "rad")
EFFICIENCY = study.Metric(
    "efficiency",
    "The bound's variance over the mean squared error.",
    "",
    "higher",
    0.1,
    True,
    pool=_Inverse(),
)
MISS_RATE = study.Metric(
    "miss_rate", "Share of the features not found.", "fraction", "lower", 0.02, pool=study.Rate()
).known_as("Miss rate", _WHERE)

Rows = dict[str, study.Figure]  # by their metrics' names


def measure(
    scenes: Sequence[str], errors: Array, axes: Array, bounds: Array, condition: study.Condition
) -> Rows:
    """Every metric of one feature type at one noise level.

    Args:
        errors: (scenes, features, 2), or (scenes, features, 1) along an edge's normal; NaN if missed.
        axes: (scenes, features, 2) each feature's own direction.
        bounds: (scenes, features) the trace of each Cramér–Rao bound.
    """
    found = ~np.isnan(errors[..., 0])
    counts, offered = found.sum(axis=1), found.shape[1]
    errors = np.nan_to_num(errors)
    squares, least = (errors**2).sum(axis=(1, 2)), np.where(found, bounds, 0).sum(axis=1)

    # The three biases are fitted together, so that a large one does not blur the others.
    design = bias_design(axes, errors.shape[-1]) * found[..., None, None]
    normal = np.einsum("sfij,sfik->sjk", design, design)
    moment = np.einsum("sfij,sfi->sj", design, errors)
    sums = (*normal.reshape(-1, 9).T, *moment.T)
    biases = []
    for i, metric in enumerate((BIAS_X, BIAS_Y, BIAS_AXIS)):
        fit = functools.partial(_solve, i)
        interval = stats.pooled_interval(fit, *sums, sizes=counts)
        own = np.where(counts > 0, study.jackknifed(fit, *sums), np.nan)
        biases.append(metric.over(scenes, own, 1, condition, interval=interval))
    residuals = ((errors - design @ np.nan_to_num([bias.value for bias in biases])) ** 2).sum(axis=(1, 2))

    with np.errstate(all="ignore"):
        limit = np.sqrt(least.sum() / counts.sum() if counts.any() else bounds.mean())
        rows = [
            RMS_ERROR.over(scenes, squares, counts, condition, limit=limit),
            MISS_RATE.over(scenes, offered - counts, offered, condition),
            EFFICIENCY.over(scenes, squares, least, condition, limit=1.0),
            SCATTER.over(scenes, residuals, counts, condition, limit=limit),
            # The other features are symmetric, and so have no axis.
            *(biases if condition["feature"] in ("corner", "edge") else biases[:2]),
        ]
    # A point that lies further off is a miss.
    return {row.metric: row.within(-RADIUS, RADIUS) if row.unit == "px" else row for row in rows}


def bias_design(axes: Array, dimensions: int) -> Array:
    """(..., dimensions, 3) the errors that a unit of bias gives: along x, along y, and along the (..., 2) axes."""
    frame = np.concatenate([np.broadcast_to(np.eye(2), (*axes.shape, 2)), axes[..., None]], axis=-1)
    return np.asarray(axes[..., None, :] @ frame if dimensions == 1 else frame)


def orientation_error(scenes: Sequence[str], turns: Array, condition: study.Condition) -> study.Figure:
    """From (scenes, features) errors of angle, which are NaN where a feature was missed."""
    squares, counts = np.nansum(turns**2, axis=1), np.isfinite(turns).sum(axis=1)
    return ORIENTATION_ERROR.over(scenes, squares, counts, condition).within(0, np.pi / 2)


def by_scene(parts: Iterable[tuple[str, Array]]) -> dict[str, Array]:
    """Each scene's pulls, joined."""
    groups: dict[str, list[Array]] = {}
    for scene, pulls in parts:
        groups.setdefault(scene, []).append(pulls)
    return {scene: np.concatenate(own) for scene, own in groups.items()}


def axis_phrase(bias: float) -> str:
    return f"{abs(bias):.2f} px {'inside' if bias > 0 else 'outside'}"


def _solve(which: int, *totals: Array) -> Array:
    """One bias by least squares, from 12 totals: the 3×3 normal matrix, then the moments. NaN without data."""
    sums = np.stack(totals, -1)
    normal = sums[..., :9].reshape(*sums.shape[:-1], 3, 3)
    solution = (np.linalg.pinv(normal, rtol=1e-9, hermitian=True) @ sums[..., 9:, None])[..., which, 0]
    return np.where(sums[..., :9].any(axis=-1), solution, np.nan)
