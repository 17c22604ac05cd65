"""How well each match agrees with the matches around it."""

import numpy as np
from scipy.spatial import KDTree

from snellen import Array

NEIGHBOURS = 8


def nearest_others(xy: Array, count: int = NEIGHBOURS) -> Array:
    """(N, at most ``count``) the indices of each point's nearest other points."""
    ranks = np.arange(2, min(count + 1, len(xy)) + 1)
    return np.asarray(KDTree(xy).query(xy, ranks)[1]) if len(ranks) else np.empty((len(xy), 0), int)


def disparity_gradients(xy_a: Array, xy_b: Array) -> Array:
    """Between each match and its neighbours, the difference in displacement over the cyclopean separation.

    A surface's matches have small gradients (Pollard, Mayhew & Frisby 1985).
    """
    middle, shift = (xy_a + xy_b) / 2, xy_b - xy_a
    near = nearest_others(middle)
    difference, separation = (np.linalg.norm(v[near] - v[:, None], axis=2) for v in (shift, middle))
    return np.asarray(difference / np.maximum(separation, 1e-9))


def support(gradients: Array, limit: float) -> Array:
    """The share of each match's neighbours whose gradient is within ``limit``; a half if it has none."""
    return np.asarray((gradients <= limit).mean(axis=1) if gradients.size else np.full(len(gradients), 0.5))


def affine_misses(xy_a: Array, xy_b: Array) -> Array:
    """(N, T) how far, in pixels, each match lies from the affine maps through triples of its neighbours.

    Unlike a disparity gradient, this allows any rotation, zoom and tilt. A triple on one line gives infinity.
    """
    near = nearest_others(xy_a)
    if near.shape[1] < 3:
        return np.full((len(xy_a), 1), np.inf)
    first = np.arange(near.shape[1])
    triples = np.concatenate([(first[:, None] + steps) % len(first) for steps in ((0, 1, 2), (0, 2, 5))])
    here, there = (v[near][:, triples] - v[:, None, None] for v in (xy_a, xy_b))  # (N, T, 3, 2)
    one, other = np.roll(here, 1, axis=2), np.roll(here, 2, axis=2)
    areas = (
        one[..., 0] * other[..., 1] - one[..., 1] * other[..., 0]
    )  # barycentric weights, but for their sum
    total = np.abs(areas.sum(axis=2))
    miss = np.linalg.norm((areas[..., None] * there).sum(axis=2), axis=2)
    # A neighbour at the match's own position, as SIFT's second orientation is, would vouch for anything.
    usable = (total > 1) & (np.abs(here).sum(axis=3).min(axis=2) > 0.5)
    return np.asarray(np.divide(miss, total, out=np.full(miss.shape, np.inf), where=usable))
