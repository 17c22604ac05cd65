"""Matches between two sets of described features."""

import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.values import Features, Matches
from snellen.stats.matching.nearest_descriptors import mutual_neighbours
from snellen.stats.matching.repeats import unrepeated


def mutual_matches(a: Features, b: Features, distance: str = "auto") -> Matches:
    """Every pair of mutual nearest descriptors. The score is 1 less the ratio of Lowe's test.

    ``distance`` is as for :func:`mutual_neighbours`. If the features have covariances, a match's is C_b + J·C_a·Jᵀ,
    where J is the turn and zoom between its two features, as far as they state them.

    Args:
        a, b: The two images' :class:`snellen.Features`, with descriptors.

    Returns:
        :class:`snellen.Matches`. Filter them with :func:`passes_ratio`.

    Raises:
        ValueError: If the features have no descriptors.
    """
    if not (len(a) and len(b)):
        return Matches([], [])
    if a.descriptors is None or b.descriptors is None:
        raise ValueError("the features have no descriptors")
    pairs = mutual_neighbours(a.descriptors, b.descriptors, distance)
    first, second = a.take(pairs.a), b.take(pairs.b)
    covariance = None
    if first.covariance is not None and second.covariance is not None:
        local = _similarities(first, second)
        covariance = second.covariance + local @ first.covariance @ local.swapaxes(1, 2)
    return Matches(first.xy, second.xy, 1 - pairs.ratio, covariance=covariance)


def paired_features(a: Features, b: Features, ratio: float = 0.8) -> tuple[Features, Features]:
    """The two ends of those :func:`mutual_matches` that pass Lowe's test, row for row: best first, and each once."""
    if not (len(a) and len(b)) or a.descriptors is None or b.descriptors is None:
        return a.take(slice(0)), b.take(slice(0))
    pairs = mutual_neighbours(a.descriptors, b.descriptors)
    rows = np.argsort(pairs.ratio, kind="stable")
    rows = rows[(pairs.ratio[rows] < ratio) | (ratio >= 1)]
    rows = rows[unrepeated(np.hstack([a.xy[pairs.a[rows]], b.xy[pairs.b[rows]]]))]
    return a.take(pairs.a[rows]), b.take(pairs.b[rows])


def passes_ratio(matches: Matches, ratio: float) -> Array:
    """(N,) which of the ``matches`` from :func:`mutual_matches` pass Lowe's test at this ``ratio``. At 1, all do."""
    return np.asarray((matches.score > 1 - ratio) | (ratio >= 1))


def _similarities(a: Features, b: Features) -> Array:
    zoom, turn = np.ones(len(a)), np.zeros(len(a))
    if a.scale is not None and b.scale is not None:
        np.divide(b.scale, a.scale, out=zoom, where=(a.scale > 0) & (b.scale > 0))
    if a.orientation is not None and b.orientation is not None:
        turn = b.orientation - a.orientation
    cosine, sine = zoom * np.cos(turn), zoom * np.sin(turn)
    return np.stack([cosine, -sine, sine, cosine], axis=1).reshape(-1, 2, 2)
