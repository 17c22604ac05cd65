"""Following each point through the frames of a still scene."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage, special

from snellen import Array, Features, stats
from snellen.kinds.detector.pairing import pick
from snellen.kinds.detector.sightings import POINTS

MOST_MOVEMENT = 1.0  # px, of a frame that is still
RADIUS = 2.0  # px, within which a point is looked for
STEADY = 0.85  # the share of the frames that must have a point
# A track that scatters by both so many pixels and so many times the median one joins different features.
STRAY, _STRAY_RATIO = 0.5, 5.0
_FEWEST_FOR_SHAKE = 6  # points
_CLEAR_SHAKE = 2.5  # times the shift that the points' own scatter would give


class Tracks(NamedTuple):
    """The strong points that nearly every frame has. An edge's point counts along its normal."""

    squares: Array  # (points,) the sum of each one's squared distances from its mean, in px²
    freedom: Array  # (points,) its frames, less one
    stated: Array  # (points,) the mean of its stated variances, in px²; NaN if there are none
    pulls: Array  # (sightings, 2), or 1 for edges
    missed: int  # of the strong points' sightings that were ``offered``, in the frames after the first
    offered: int
    strong: int  # how many points of the first frame are so, and how many others it has
    weak: int
    shake: float  # px: the RMS movement of all points together, if it is clear and was taken out
    whole: bool  # whether every point is on a whole pixel


def movements(frames: Iterable[Array], other: Array) -> Iterator[float]:
    """About how many pixels lie between the edges of each grey frame and another's. Large if they show no edge."""
    second = ndimage.gaussian_filter(other, 2, output=np.float32)
    for frame in frames:
        first = ndimage.gaussian_filter(frame, 2, output=np.float32)
        slopes = sum(part**2 for part in np.gradient(first + second)) / 4
        change = first - second * (first.mean() / max(second.mean(), 1e-9))
        yield math.sqrt(
            2 * np.sum(slopes * change**2, dtype=float) / max(np.sum(slopes**2, dtype=float), 1e-30)
        )


def follow(frames: Sequence[Features], edges: bool) -> Tracks:
    """From each frame's points, strongest first. Those of the first frame that has any are looked for in all."""
    first = next((i for i, own in enumerate(frames) if len(own)), 0)
    start = frames[first].take(slice(POINTS))
    xy = np.full((len(frames), len(start), 2), np.nan)
    covariance = np.full((*xy.shape, 2), np.nan)
    for frame, (places, stated) in zip(frames, zip(xy, covariance, strict=True), strict=True):
        i, j, _ = stats.associate(start.xy, frame.xy[: 2 * POINTS], RADIUS)
        places[i] = frame.xy[j]
        stated[i] = np.nan if frame.covariance is None else pick(frame.covariance, j)
    seen = np.isfinite(xy[..., 0])
    kept, whole = seen.sum(axis=0) >= max(2, STEADY * len(frames)), not np.any(xy[seen] % 1)
    again = np.delete(seen, first, axis=0)
    # The directions along which each point is measured, (points, dimensions, 2).
    along = np.broadcast_to(np.eye(2), (len(start), 2, 2))
    if edges and start.orientation is not None:
        along = np.column_stack([np.cos(start.orientation), np.sin(start.orientation)])[:, None]
    xy = np.einsum("pij,fpj->fpi", along, xy)
    if kept.any():
        spread = np.sqrt(np.nanvar(xy[:, kept], axis=0, ddof=1).sum(axis=1))
        stray = np.flatnonzero(kept)[spread > max(STRAY, _STRAY_RATIO * np.median(spread))]
        kept[stray], again[:, stray] = False, False
    strong = _strong(again)
    kept[strong:] = False
    # The frames that choose the points do not judge them.
    judged = [again[half::2, : _strong(again[1 - half :: 2])] for half in (0, 1)]
    missed, offered = sum(int((~own).sum()) for own in judged), sum(own.size for own in judged)
    xy, covariance, seen, along = xy[:, kept], covariance[:, kept], seen[:, kept], along[kept]
    covariance, count = along @ covariance @ along.swapaxes(1, 2), seen.sum(axis=0)
    moves, shake = _without_shake(_centred(xy, count), along)
    moves = _centred(moves, count)
    stating = np.isfinite(covariance[..., 0, 0])
    # A point's distance from its own mean is less than from the truth.
    pulls = stats.standardise((moves * np.sqrt(count / (count - 1))[:, None])[stating], covariance[stating])
    variances = np.nansum(np.trace(covariance, axis1=2, axis2=3), axis=0) / count
    variances[~stating.any(axis=0)] = np.nan
    squares, weak = np.nansum(moves**2, axis=(0, 2)), len(start) - strong
    return Tracks(squares, count - 1, variances, pulls, missed, offered, strong, weak, shake, whole)


def _strong(again: Array) -> int:
    """How many points precede those that are more often lost than found, as peaks of noise are; all, if none does.

    ``again`` is (frames, points), strongest first.
    """
    lead = np.cumsum((2 * again - 1).sum(axis=0))
    return len(lead) - int(np.argmax(lead[::-1])) if (lead > 0).any() else len(lead)


def _centred(values: Array, count: Array) -> Array:
    return np.asarray(values - np.nansum(values, axis=0) / count[:, None])


def _without_shake(moves: Array, along: Array) -> tuple[Array, float]:
    """Less each frame's common shift, if that is too large to be chance. The steadier points count for more."""
    if moves.shape[1] < _FEWEST_FOR_SHAKE:
        return moves, 0.0
    seen, filled = np.isfinite(moves[..., 0]), np.nan_to_num(moves)
    variances = (filled**2).sum(axis=(0, 2)) / seen.sum(axis=0)
    if not (usual := np.median(variances)):
        return moves, 0.0
    weights = seen / np.maximum(variances, usual)
    normal = np.einsum("fp,pij,pik->fjk", weights, along, along)
    shifts = (
        np.linalg.pinv(normal, rtol=1e-2) @ np.einsum("fp,pij,fpi->fj", weights, along, filled)[..., None]
    )
    common = np.einsum("pij,fj->fpi", along, shifts[..., 0])
    explained, left = (np.sum(weights[..., None] * part**2) for part in (common, filled - common))
    share = 2 / (moves.shape[1] * moves.shape[2])  # of the degrees of freedom, which the shifts take
    if explained / share < _CLEAR_SHAKE**2 * left / (1 - share):
        return moves, 0.0
    return (moves - common) / math.sqrt(1 - share), math.sqrt((shifts**2).sum() / (len(shifts) - 1))


def median_variance(own: Tracks) -> float:
    """That of the median point. The median of a few frames' variances falls short by that of χ², which is undone."""
    freedom = own.freedom * own.pulls.shape[1]
    return (
        float(np.median(own.squares / own.freedom * freedom / special.chdtri(freedom, 0.5)))
        if len(freedom)
        else math.nan
    )
