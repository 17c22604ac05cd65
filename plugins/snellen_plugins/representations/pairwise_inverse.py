"""Rebuilding an outline from its pairwise geometric histograms alone, up to a rigid motion.

Row θ of a segment's histogram is a projection, along that segment, of the edges that lie at θ to it. So
each direction of edge poses a problem of tomography, with one view for each segment.
"""

import math

import numpy as np
from scipy import fft, sparse

from snellen import Array

ITERATIONS = 30
_FINER = 64  # samples of a correlation in one angle bin
_EQUAL_PEAKS = 0.995
_EMPTY = 1e-3  # of a histogram's mean occupied bin
_EQUAL_ERRORS = 2e-3  # of a view's squared first moments


def directions(stack: Array, distances: Array) -> Array:
    """Each segment's direction from the first one's, in radians, from (S, angles, distances) histograms.

    Their angle marginals are circular shifts of one another. Where a marginal repeats, as a rectangle's
    does, the peak is chosen whose view best agrees with the earlier views about where the edges lie; and
    among equals, the one that is furthest from those views.
    """
    count = stack.shape[1]
    stack = stack / stack.sum(axis=(1, 2), keepdims=True)
    spectra = fft.rfft(stack.sum(axis=2))
    correlations = fft.irfft(spectra[0] * spectra.conj(), count * _FINER)
    moments = stack @ distances - stack.sum(axis=2) * (stack.sum(axis=1) @ distances)[:, None]
    found = [0.0]
    for correlation in correlations[1:]:
        peaks = (correlation >= np.roll(correlation, 1)) & (correlation >= np.roll(correlation, -1))
        peaks &= correlation >= _EQUAL_PEAKS * correlation.max()
        angles = np.flatnonzero(peaks) * 2 * math.pi / len(correlation)
        if len(angles) > 1:
            errors = np.array([_reprojection_error(moments, np.array([*found, angle])) for angle in angles])
            angles = angles[
                errors <= 2 * errors.min() + _EQUAL_ERRORS * np.square(moments).sum(axis=1).mean()
            ]
        found.append(angles[np.cos(angles[:, None] - found).max(axis=1).argmin()])
    return np.array(found)


def _reprojection_error(moments: Array, angles: Array) -> float:
    """How far the views' first moments are from being projections of one point for each direction of edge."""
    seen = _turned(moments[: len(angles), :, None], angles)[..., 0]
    normals = np.column_stack([-np.sin(angles), np.cos(angles)])
    return float(np.square(normals @ np.linalg.lstsq(normals, seen, rcond=0.02)[0] - seen).sum())


def _turned(stack: Array, angles: Array) -> Array:
    """Each histogram shifted along its angle axis, so that a row means one direction in all of them."""
    spectra = fft.rfft(stack, axis=1)
    shifts = np.exp(-1j * np.outer(angles, np.arange(spectra.shape[1])))
    return np.asarray(fft.irfft(spectra * shifts[..., None], stack.shape[1], axis=1))


def rebuild(stack: Array, distances: Array, side: int) -> tuple[Array, Array]:
    """A ``side`` × ``side`` map of edge length centred on its centroid, and the segments' directions in it.

    It is found by multiplicative back-projection (ML-EM), from unclipped histograms.
    """
    angles = directions(stack, distances)
    stack = stack / stack.sum(axis=(1, 2), keepdims=True)
    views = np.maximum(_turned(stack, angles), 0).astype(np.float32)
    count, turns, bins = views.shape
    y, x = np.indices((side, side)).reshape(2, -1) - (side - 1) / 2
    centroids = stack.sum(axis=1) @ distances
    reached = np.outer(-np.sin(angles), x) + np.outer(np.cos(angles), y) + centroids[:, None]
    places = np.clip((reached - distances[0]) / (distances[1] - distances[0]), 0, bins - 1.001)

    # A pixel can hold edges of a direction only if every view has some there, which leaves few unknowns.
    occupied = views > _EMPTY * np.square(views).sum(axis=(1, 2), keepdims=True)
    possible = np.ones((side * side, turns), bool)
    for seen, place in zip(occupied, np.rint(places).astype(int), strict=True):
        possible &= seen.T[place]
    pixel, turn = np.nonzero(possible)
    below, share = np.divmod(places.T[pixel], 1)
    first = (np.arange(count) * turns + turn[:, None]) * bins + below.astype(int)
    back = sparse.csr_array(
        (
            np.stack([1 - share, share], axis=2, dtype=np.float32).ravel(),
            np.stack([first, first + 1], axis=2).ravel(),
            np.arange(len(pixel) + 1) * 2 * count,
        ),
        shape=(len(pixel), views.size),
    )
    edges = np.ones(len(pixel), np.float32)
    for _ in range(ITERATIONS):
        edges *= back @ (views.ravel() / (back.T @ edges + np.float32(1e-12))) / count
        edges[edges < 1e-12] = 0  # subnormal floats are slow
    return np.bincount(pixel, edges, side * side).reshape(side, side), angles
