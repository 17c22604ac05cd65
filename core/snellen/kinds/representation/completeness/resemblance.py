"""How like an input a rebuilt picture is, once the changes that a representation claims to ignore are undone.

In an image only shifts, mirroring, quarter turns, gain and offset are undone.
"""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from scipy import fft, spatial

from snellen import Array
from snellen.data.imaging.resizing import resize
from snellen.data.imaging.silhouettes import coverage, outlines, perimeter, resample

NEAR = 2.0  # pixels: a rebuilt outline is right within this

_STEP = 0.5  # pixels between the points of an outline
_TURNS, _BEST_STARTS, _REFINEMENTS = 48, 3, 12
_FEW, _MANY = 96, 2000  # points for the search, and for the score


class Resemblance(NamedTuple):
    """``wrong`` of ``total`` is the error, ``mass`` an outline's share near the truth, and ``aligned`` 0–1.

    For images they are sums of squares: of the differences, and of the input about its mean. For shapes they
    count pieces of outline, each 2·NEAR long.
    """

    wrong: float
    total: float
    mass: float
    aligned: Array

    def error(self, shape: bool) -> float:
        share = self.wrong / self.total if self.total else 0.0
        return share if shape else math.sqrt(share)


def of_images(truth: Array, rebuilt: Array | None, claims: Collection[str]) -> Resemblance:
    """It undoes mirroring, quarter turns, whole-pixel shifts that wrap round, gain and offset."""
    centred = truth.astype(float) - truth.mean()
    total = float(np.square(centred).sum())
    if rebuilt is None:
        return Resemblance(total, total, math.nan, np.zeros_like(truth))
    views = [resize(rebuilt, (truth.shape[1], truth.shape[0]))]
    views += [views[0][:, ::-1]] if "mirroring" in claims else []
    if "rotation" in claims:
        views = [
            turned for view in views for k in range(4) if (turned := np.rot90(view, k)).shape == truth.shape
        ]
    found = []
    for view in views:
        if "translation" in claims:
            spectra = fft.rfft2(centred, axes=(0, 1)) * fft.rfft2(view, axes=(0, 1)).conj()
            overlap = np.atleast_3d(fft.irfft2(spectra, truth.shape[:2], axes=(0, 1))).sum(axis=2)
            view = np.roll(view, np.unravel_index(overlap.argmax(), overlap.shape), axis=(0, 1))
        if "contrast" in claims or "brightness" in claims:
            view = view - view.mean()
            gain = np.sum(view * centred) / max(np.sum(view * view), 1e-300) if "contrast" in claims else 1
            view = truth.mean() + max(gain, 0) * view
        found.append(Resemblance(float(np.square(view - truth).sum()), total, math.nan, view))
    return min(found, key=lambda resemblance: resemblance.wrong)


def of_shapes(
    truth: Array, rebuilt: Array | None, claims: Collection[str], outline: bool = False
) -> Resemblance:
    """The error is the larger of the rebuilt outline's share that strays and the true one's share that is missed.

    ``rebuilt`` is a silhouette or, if ``outline``, a map of edge strength.
    """
    target = _outline(truth)
    total = len(target) * _STEP / (2 * NEAR)
    if rebuilt is not None and "scale" not in claims and "translation" not in claims:
        rebuilt = resize(rebuilt, (truth.shape[1], truth.shape[0]))
    points = np.empty(0) if rebuilt is None else _weighted(rebuilt) if outline else _outline(rebuilt)
    if not (len(points) and len(target)):
        return Resemblance(total, total, 0.0, np.zeros(truth.shape))
    tree = spatial.KDTree(_xy(target))
    options = [points, truth.shape[1] - 1 - points.conj()] if "mirroring" in claims else [points]
    found = []
    for option in options:
        moved = _aligned(option, target, tree, claims)
        mass = float(np.mean(tree.query(_xy(moved))[0] <= NEAR))
        covered = float(np.mean(spatial.KDTree(_xy(moved)).query(_xy(target))[0] <= NEAR))
        drawn = np.histogram2d(moved.imag + 0.5, moved.real + 0.5, [np.arange(n + 1) for n in truth.shape])[0]
        found.append(Resemblance(total * (1 - min(mass, covered)), total, mass, np.minimum(drawn / 2, 1)))
    return min(found, key=lambda resemblance: resemblance.wrong)


def _xy(points: Array) -> Array:
    return np.stack([points.real, points.imag], axis=-1)


def _outline(pixels: Array) -> Array:
    contours = [
        resample(c, math.ceil(perimeter(c) / _STEP)) @ [1, 1j] for c in outlines(coverage(pixels), 0.5)
    ]
    return np.concatenate([np.empty(0, complex), *contours])


def _weighted(edges: Array) -> Array:
    """Pixel centres, repeated in proportion to their strength."""
    running = np.cumsum(np.maximum(edges, 0), dtype=float)
    if not running[-1] > 0:
        return np.empty(0)
    y, x = np.divmod(np.searchsorted(running, (np.arange(_MANY) + 0.5) / _MANY * running[-1]), edges.shape[1])
    return np.asarray(x + 1j * y)


def _aligned(points: Array, target: Array, tree: spatial.KDTree, claims: Collection[str]) -> Array:
    """Match centroids and spreads, search the turn, and refine the turn and the shift by closest points."""
    moves, turns = "translation" in claims, "rotation" in claims
    centre = target.mean() if moves or turns else points.mean()
    points = (points - points.mean()) * (target.std() / max(points.std(), 1e-9) if "scale" in claims else 1)
    if not (moves or turns):
        return np.asarray(points + centre)
    few = points[np.linspace(0, len(points) - 1, _FEW).astype(int)]

    def misfit(turn: Array, shift: Array) -> tuple[Array, Array]:
        gaps, nearest = tree.query(_xy(turn * few + shift))
        return np.square(gaps).mean(axis=1), target[nearest]

    turn = np.exp(2j * math.pi * np.arange(_TURNS if turns else 1) / _TURNS)[:, None]
    turn = turn[np.argsort(misfit(turn, np.array(centre))[0])[:_BEST_STARTS]]
    shift = np.full(turn.shape, centre)
    for _ in range(_REFINEMENTS):
        costs, partners = misfit(turn, shift)
        if turns:
            turn = np.exp(1j * np.angle(partners @ (few - few.mean()).conj()))[:, None]
        shift = partners.mean(axis=1, keepdims=True) - turn * few.mean()
    return np.asarray(turn[costs.argmin()] * points + shift[costs.argmin()])
