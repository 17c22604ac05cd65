"""Deciding which detection, if any, answers for each true feature."""

import numpy as np
from scipy.spatial import KDTree

from snellen import Array, Features

RADIUS = 4.0  # px
_ALONG_EDGE = 1.0  # px; a chain of edge pixels has at least one this near to any point of the edge


def distinct(features: Features) -> Features:
    """Strongest first, and each position once: SIFT repeats a point for each of its orientations."""
    ordered = features.strongest()
    # Equal points have equal keys, and these sort many times faster than the points themselves.
    if np.diff(np.sort(ordered.xy[:, 0] + np.pi * ordered.xy[:, 1])).all():
        return ordered
    _, first = np.unique(ordered.xy[:, 0] + 1j * ordered.xy[:, 1], return_index=True)
    return ordered if len(first) == len(ordered) else ordered.take(np.sort(first))


def answers(found: Features, sites: Array, normals: Array | None = None) -> Array:
    """For each site, the index of the strongest detection within RADIUS of it, or −1.

    The strongest and not the nearest, as choosing by the truth would reward scattering many points.

    Args:
        found: Strongest first.
        sites: (N, 2) at least twice RADIUS apart.
        normals: (N, 2) for sites on edges, where only detections straight across from the site count.
    """
    chosen = np.full(len(sites), -1)
    distance, site = KDTree(sites).query(found.xy, distance_upper_bound=RADIUS)
    near = np.flatnonzero(distance <= RADIUS)
    if normals is not None:
        (x, y), (nx, ny) = (found.xy[near] - sites[site[near]]).T, normals[site[near]].T
        near = near[np.abs(x * ny - y * nx) <= _ALONG_EDGE]
    answered, first = np.unique(site[near], return_index=True)
    chosen[answered] = near[first]
    return chosen


def pick(values: Array, chosen: Array, missing: float = np.nan) -> Array:
    """``values[chosen]``, with ``missing`` where nothing was chosen."""
    return np.asarray(np.concatenate([values, np.full((1, *values.shape[1:]), missing)])[chosen])


def normal_errors(orientations: Array, normals: Array) -> Array:
    """The angles from the (N, 2) true ``normals`` to the stated ones, within ±π/2: either way across is right."""
    return np.asarray(
        (orientations - np.arctan2(normals[:, 1], normals[:, 0]) + np.pi / 2) % np.pi - np.pi / 2
    )
