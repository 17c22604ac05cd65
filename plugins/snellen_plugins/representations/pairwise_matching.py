"""Matching pairwise geometric histograms: scores, scale search, votes and pose."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from snellen import Array
from snellen_plugins.representations.pairwise_histograms import Binning, histograms, lengths, roots

STEPS_PER_OCTAVE = 8
_SEGMENTS_AT_ONCE = 2048
_SAME_TURN, _SAME_LINE = 0.2, 3.0  # radians and pixels within which two matches agree on a pose


class Recognition(NamedTuple):
    """Which model a scene shows, and where: the model's point z lies at scale·exp(i·rotation)·z + shift."""

    model: int
    votes: Array
    scale: float
    rotation: float
    shift: complex


class _Stack(NamedTuple):
    """The histograms of several shapes: each shape's row, its first segment, and its segments' shares of it."""

    rows: list[int]
    starts: Array
    shares: Array
    roots: Array


def _stacks(shapes: Sequence[Array], binning: Binning) -> Iterator[_Stack]:
    rows: list[int] = []
    filled = [row for row, shape in enumerate(shapes) if len(shape)]
    for row in filled:
        rows.append(row)
        sizes = [len(shapes[held]) for held in rows]
        if sum(sizes) >= _SEGMENTS_AT_ONCE or row == filled[-1]:
            shares = [lengths(shapes[held]) / lengths(shapes[held]).sum() for held in rows]
            unit = np.concatenate([roots(histograms(shapes[held], binning)) for held in rows])
            yield _Stack(rows, np.cumsum([0, *sizes[:-1]]), np.concatenate(shares), unit)
            rows = []


def _coefficients(scene: Array, model: Array, binning: Binning) -> Array:
    """Every pair's Bhattacharyya coefficient. An undirected segment may have been taken either way round."""
    scores = scene @ model.T
    if not binning.directed:
        reversed_ = model.reshape(len(model), binning.angles, -1)[..., ::-1].reshape(len(model), -1)
        np.maximum(scores, scene @ reversed_.T, out=scores)
    return np.asarray(scores)


def similarities(
    scenes: Sequence[Array], models: Sequence[Array], binning: Binning, scales: Sequence[float] = (1,)
) -> Array:
    """(scales, scenes, models): the mean of each segment's best coefficient, by length and both ways round.

    Each model is rebuilt at each scale under the same blur. Any clipping disc keeps its size in the scene.
    """
    found = np.zeros((len(scales), len(scenes), len(models)))
    held = list(_stacks(scenes, binning))
    for table, scale in zip(found, scales, strict=True):
        for b in _stacks([model * scale for model in models], binning):
            for a in held:
                scores = _coefficients(a.roots, b.roots, binning)
                ahead = np.add.reduceat(
                    np.maximum.reduceat(scores, b.starts, 1) * a.shares[:, None], a.starts
                )
                best = np.array([part.max(axis=0) for part in np.split(scores, a.starts[1:])])
                table[np.ix_(a.rows, b.rows)] = (ahead + np.add.reduceat(best * b.shares, b.starts, 1)) / 2
    return found


def scales_within(factor: float) -> list[float]:
    """Eight scales to the octave, from 1/``factor`` to ``factor`` or just beyond."""
    steps = math.ceil(STEPS_PER_OCTAVE * math.log2(factor) - 1e-9)
    return [2 ** (step / STEPS_PER_OCTAVE) for step in range(-steps, steps + 1)]


def best_scale(scores: Array, scales: Sequence[float]) -> float:
    """The scale with the best score, refined by a parabola in its logarithm."""
    peak, shift = int(np.argmax(scores)), 0.0
    if 0 < peak < len(scores) - 1:
        before, top, after = scores[peak - 1 : peak + 2]
        shift = 0.5 * (after - before) / max(2 * top - before - after, 1e-12)
    return float(scales[peak] * 2 ** (shift / STEPS_PER_OCTAVE))


def recognise(
    scene: Array, models: Sequence[Array], binning: Binning, scales: Sequence[float] = (1,)
) -> Recognition:
    """Each of the scene's segments votes for the model of its best match, by its length times their score."""
    if not (len(scene) and len(models) and all(map(len, models))):
        raise ValueError("the scene and every model must have an outline")
    sizes = [best_scale(scores, scales) for scores in similarities([scene], models, binning, scales)[:, 0].T]
    own = roots(histograms(scene, binning))
    scores = [
        _coefficients(own, roots(histograms(model * size, binning)), binning)
        for model, size in zip(models, sizes, strict=True)
    ]
    best = np.array([table.max(axis=1) for table in scores])
    votes = np.bincount(best.argmax(axis=0), lengths(scene) * best.max(axis=0), len(models))
    winner = int(votes.argmax())
    partners = (models[winner] * sizes[winner])[scores[winner].argmax(axis=1)]
    weights = np.minimum(lengths(scene), lengths(partners)) * best[winner]
    return Recognition(winner, votes, sizes[winner], *_pose(scene, partners, weights, binning.directed))


def _pose(scene: Array, partners: Array, weights: Array, directed: bool) -> tuple[float, complex]:
    """Each match gives the rotation, and one line on which the shift lies. The most weight that agrees wins."""
    if not directed:
        scene, partners = np.vstack([scene, scene]), np.vstack([partners, partners[:, ::-1]])
        weights = np.tile(weights, 2)
    heading = np.diff(scene)[:, 0] / lengths(scene)
    turns = heading / (np.diff(partners)[:, 0] / lengths(partners))
    normals = np.column_stack([-heading.imag, heading.real])
    poses = []
    for agreeing in np.unique(np.abs(np.angle(turns / turns[:, None])) < _SAME_TURN, axis=0):
        rotation = float(np.angle(weights[agreeing] @ turns[agreeing]))
        gaps = scene.mean(axis=1) - partners.mean(axis=1) * np.exp(1j * rotation)
        lines, offsets, mass = normals[agreeing], (gaps / heading).imag[agreeing], weights[agreeing]
        pairs = np.transpose(np.triu_indices(len(lines)))
        shifts = (np.linalg.pinv(lines[pairs]) @ offsets[pairs][..., None])[..., 0]
        near = np.abs(shifts @ lines.T - offsets) < _SAME_LINE
        root = np.sqrt(mass * near[np.argmax(near @ mass)])
        shift = np.linalg.lstsq(lines * root[:, None], offsets * root, rcond=None)[0]
        poses.append((float(root @ root), rotation, complex(*shift)))
    return max(poses, key=lambda pose: pose[0])[1:]
