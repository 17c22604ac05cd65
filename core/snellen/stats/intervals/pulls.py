"""Errors measured in their own stated standard deviations. Each argument has an array for each scene."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from snellen.contracts.arrays import Array
from snellen.stats.intervals.over_scenes import Interval, rate_interval


def standardise(errors: Array, covariances: Array) -> Array:
    """Errors in units of their stated standard deviations ("pulls"), which are unit Gaussians if those are right.

    Args:
        errors: (N, d) estimates less the truth.
        covariances: (N, d, d) as stated. Each must be positive definite.

    Returns:
        (N, d) L⁻¹e, where LLᵀ is the covariance of the error e.

    >>> standardise(np.array([[1.0, 1.0]]), np.diag([4.0, 0.25])[None])
    array([[0.5, 2. ]])
    """
    lower = np.linalg.cholesky(covariances)
    pulls = np.empty(np.broadcast_shapes(errors.shape, lower.shape[:-1]))
    for i in range(lower.shape[-1]):  # by substitution, as LAPACK is slow on many small matrices
        known = np.einsum("...j,...j->...", lower[..., i, :i], pulls[..., :i])
        pulls[..., i] = (errors[..., i] - known) / lower[..., i, i]
    return pulls


def squared_lengths(pulls: Sequence[Array]) -> Array:
    """Those of all the scenes' (N, d) pulls, in one array."""
    joined = np.concatenate(pulls)
    return np.asarray(np.einsum("ij,ij->i", joined, joined))


def _share(pulls: Sequence[Array], chosen: Array) -> Interval:
    counts = list(map(len, pulls))
    return rate_interval(np.bincount(np.repeat(np.arange(len(pulls)), counts), chosen, len(pulls)), counts)


def coverage(pulls: Sequence[Array], level: float = 0.95) -> Interval:
    """The share of errors inside the stated region that should hold ``level`` of them, as an :class:`Interval`.

    Args:
        pulls: For each independent scene, an (N, d) array from :func:`standardise`.
    """
    return _share(pulls, squared_lengths(pulls) <= special.chdtri(pulls[0].shape[1], 1 - level))


def error_scale(pulls: Sequence[Array]) -> Interval:
    """Actual over stated error: the root of the median squared pull over the median of χ².

    The median, so that heavy tails cannot spoil the interval; :func:`coverage` watches the tails. The
    interval is that of the share of pulls below the median, with scenes as the units, carried through
    the pulls' quantiles (Woodruff 1952). It holds for any number of pulls in a scene.

    Args:
        pulls: For each independent scene, an (N, d) array from :func:`standardise`.

    Returns:
        An :class:`Interval`. At 1 the stated errors are right, and above 1 they are too small.
    """
    squares = squared_lengths(pulls)
    if len(squares) == 0:
        return Interval(math.nan, math.nan, math.nan, 0)
    median = float(np.median(squares))
    share = _share(pulls, np.heaviside(median - squares, 0.5))
    ends, dimensions = [math.nan, math.nan], pulls[0].shape[1]
    if share.n > 1:
        wanted = np.clip(np.array(share[1:3]) - share.value + 0.5, 0.001, 0.999)
        # A few pulls do not reach to such quantiles, so beyond the first and the last they follow χ²'s shape.
        held = np.clip(wanted, 1 / (len(squares) + 1), len(squares) / (len(squares) + 1))
        beyond = special.chdtri(dimensions, 1 - wanted) / special.chdtri(dimensions, 1 - held)
        ends = list(beyond * np.quantile(squares, held, method="weibull"))
    expected = special.chdtri(dimensions, 0.5)
    return Interval(median, ends[0], ends[1], share.n).map(lambda square: np.sqrt(square / expected))


def by_scene(pulls: Sequence[Array]) -> tuple[Array, Array]:
    """Each scene's own :func:`error_scale` and 95% :func:`coverage`. NaN for a scene without pulls."""
    squares, counts = squared_lengths(pulls), np.array([len(scene) for scene in pulls])
    middle, edge = special.chdtri(pulls[0].shape[1], [0.5, 0.05])
    medians, inside = np.full((2, len(pulls)), math.nan)
    for index, own in enumerate(np.split(squares, counts.cumsum()[:-1])):
        if len(own):
            medians[index], inside[index] = np.median(own), np.mean(own <= edge)
    return np.sqrt(medians / middle), inside
