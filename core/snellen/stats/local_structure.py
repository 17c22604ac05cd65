"""What an error model knows about each point: the image around it, its score, and the noise."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial import hermite_e
from scipy.spatial import KDTree

from snellen.contracts.arrays import Array
from snellen.contracts.values import Features

POINTS = 500  # a point is found again if it is among this many of the strongest
MATRICES, INPUTS = 4, 22
AMONG_OTHERS = [14, 15, 16, 17, 18, 20]  # the inputs that depend on which other points were found
_REACH = 8  # a patch's half-width, in the pixels of the point's own octave
_USUAL_SCALE, _LEAST_SCALE, _MOST_OCTAVES = 1.2, 0.8, 6
_FAINT = 0.3  # of the noise: structure below this counts as none


class Structure(NamedTuple):
    """The part that does not depend on the noise. Grey levels are fractions of full scale.

    Attributes:
        matrices: (N, 4, 3) the entries xx, yy and xy of two structure tensors, and of the squares of the
            image's Hessian and of its Laplacian's. Each is scaled to be compared with the noise's variance.
        amplitudes: (N, 2) the gradient's and the Laplacian's sizes, to be compared with the noise.
        others: (N, 9) scale, score, rank, crowding and nearness to clipping.
        level: (N,) the local grey level.
    """

    matrices: Array
    amplitudes: Array
    others: Array
    level: Array

    def inputs(self, noise: Array, present: bool) -> tuple[Array, Array]:
        """The model's (N, 22) inputs, and (N, 4, 2) the traceless part of each matrix's logarithm.

        ``noise`` is each point's own. It is ``present`` in the image already, or else yet to be added.
        """
        xx, yy, xy = np.moveaxis(self.matrices / noise[:, None, None] ** 2, -1, 0)
        mean, apart = (xx + yy) / 2 + _FAINT**2, np.hypot((xx - yy) / 2, xy)
        most, least = np.log(mean + apart), np.log(np.maximum(mean - apart, _FAINT**2))
        axes = np.stack([(xx - yy) / 2, xy], axis=-1) * ((most - least) / 2 / (apart + 1e-30))[..., None]
        last = min(len(noise), POINTS)
        weakest = np.median(least[last * 4 // 5 : last, 0])  # whether noise can crowd the weak points out
        sizes = np.log(self.amplitudes / noise[:, None] + _FAINT)
        columns = [most, least, sizes, self.others, np.log(noise), *np.outer([weakest, present], noise > 0)]
        return np.column_stack(columns).astype(np.float32), axes.astype(np.float32)


def local_structure(image: Array, found: Features) -> Structure:
    """Describe the points, of which there must be some, strongest first, on a grey image from 0 to 1."""
    n, stated = len(found), found.window_scale
    scale = np.full(n, _USUAL_SCALE) if stated is None else np.clip(stated, _LEAST_SCALE, 1e3)
    deepest = min(_MOST_OCTAVES, max(0, int(np.log2(min(image.shape) / 4))))
    octave = np.clip(np.floor(np.log2(scale / _USUAL_SCALE)), 0, deepest).astype(int)
    step = 2.0**octave
    local = (found.xy + 0.5) / step[:, None] - 0.5
    patches = _patches(np.asarray(image, np.float32), local, octave)
    width = np.minimum(scale / step, 2.5 * _USUAL_SCALE)[:, None, None]
    offsets = (
        np.arange(-_REACH, _REACH + 1) - (local - np.rint(local))[..., None]
    ) / width  # (N, axis, side)

    def window(spread: float) -> Array:
        weights = np.exp(-0.5 * (offsets / spread) ** 2)
        return np.asarray(weights / weights.sum(axis=-1, keepdims=True), np.float32)

    # Gaussian derivatives up to the fourth order, in units of the point's scale.
    kernels = (hermite_e.hermevander(offsets, 4) * window(1)[..., None]).astype(np.float32)
    level = np.einsum("ni,nij,nj->n", kernels[:, 1, :, 0], patches, kernels[:, 0, :, 0])
    jet = kernels[:, 1].swapaxes(1, 2) @ (patches - level[:, None, None]) @ kernels[:, 0]  # [n, by y, by x]
    hessian = jet[:, 0, 2], jet[:, 2, 0], jet[:, 1, 1]
    fourth = jet[:, 0, 4] + jet[:, 2, 2], jet[:, 4, 0] + jet[:, 2, 2], jet[:, 1, 3] + jet[:, 3, 1]
    gain = 4 * width[:, 0, 0] * step  # noise averages out over the point's area
    squares = [np.column_stack([a * a + c * c, b * b + c * c, c * (a + b)]) for a, b, c in (hessian, fourth)]

    across, down = patches[:, :, 2:] - patches[:, :, :-2], patches[:, 2:] - patches[:, :-2]
    gx = across[:, :-2] + 2 * across[:, 1:-1] + across[:, 2:]
    gy = down[:, :, :-2] + 2 * down[:, :, 1:-1] + down[:, :, 2:]
    products = np.stack([gx * gx, gy * gy, gx * gy], axis=1) / 64
    tensors = [
        (w[:, None, 1:, 1:-1] @ products @ w[:, None, 0, 1:-1, None])[..., 0, 0]
        for w in (window(1), window(2))
    ]
    amplitudes = np.column_stack([np.hypot(jet[:, 0, 1], jet[:, 1, 0]), np.abs(hessian[0] + hessian[1])])
    clipped = ((patches <= 0) | (patches >= 1))[:, 5:-5, 5:-5].mean(axis=(1, 2))
    headroom = np.minimum(level, 1 - level).clip(0.01, 0.1)
    return Structure(
        np.stack(tensors + squares, axis=1) * gain[:, None, None] ** 2,
        amplitudes * gain[:, None],
        np.column_stack([np.log(scale), clipped, np.log(headroom), *_standing(found)]),
        level,
    )


def distinct_places(found: Features) -> tuple[Features, Array]:
    """Each position once, as a model is learnt, and each point's row among those: SIFT repeats positions."""
    _, first, each = np.unique(found.xy @ [1, 1j], return_index=True, return_inverse=True)
    kept = np.sort(first)
    return found.take(kept), np.searchsorted(kept, first[each])


def _patches(image: Array, local: Array, octave: Array) -> Array:
    side = 2 * _REACH + 1
    patches = np.empty((len(local), side, side), np.float32)
    for level in range(octave.max() + 1):
        if level:
            height, width = (length // 2 * 2 for length in image.shape)
            rows = image[0:height:2, :width] + image[1:height:2, :width]
            image = (rows[:, ::2] + rows[:, 1::2]) / 4
        x, y = np.clip(np.rint(local[octave == level]), 0, np.array(image.shape[::-1]) - 1).astype(int).T
        patches[octave == level] = sliding_window_view(np.pad(image, _REACH, "edge"), (side, side))[y, x]
    return patches


def _standing(found: Features) -> list[Array]:
    """How each point stands among the others, which decides whether noise can push it out of the strongest."""
    n, score, top = len(found), found.score, found.xy[:POINTS]
    cut = score[len(top) - 1]
    margin = np.maximum(score - cut, 0) / (np.abs(score) + abs(cut) + 1e-300)
    gaps = KDTree(top).query(found.xy, k=[2, 3], distance_upper_bound=12)[0]
    return [
        np.arcsinh(score * 1e12),
        np.log(margin + 0.01),
        np.minimum(np.arange(n) / POINTS, 1),
        np.full(n, np.log(len(top))),
        *np.log(np.clip(gaps, 0.5, 12)).T,
    ]
