"""What repeated outputs for one scene say about their noise. A stack is (draws, height, width, channels).

Non-uniformity, gain and correlation leave out a margin of a quarter of the shorter side.
"""

import math

import numpy as np

from snellen import Array
from snellen.contracts.kernels import kernel

LAGS = np.arange(1, 9)
STRATA = {
    "all": "",
    "quietest": ", where the claim is highest against the measured noise",
    "noisiest": ", where the claim is lowest against the measured noise",
    "border": ", at the border",
}

_PULLS = 300  # from each stratum of each audited draw


def as_planes(output: Array, size: tuple[int, int]) -> Array:
    """An output as (height, width, channels). A vector becomes one row."""
    if output.ndim > 2 and output.shape[-2:] == size[::-1] != output.shape[:2]:
        output = np.moveaxis(output, (-2, -1), (0, 1))
    output = np.atleast_2d(output)
    return output.reshape(*output.shape[:2], -1)


def interior(stack: Array) -> Array:
    """All but a margin of a quarter of the shorter side, as a filter's noise differs near the border."""
    margin = min(stack.shape[1:3]) // 4
    return stack[:, margin : stack.shape[1] - margin, margin : stack.shape[2] - margin]


def variances(stack: Array) -> Array:
    """Each pixel's. They are taken about the first draw, and so are exactly 0 for a constant output."""
    sums, squares = _changes(np.ascontiguousarray(stack).reshape(len(stack), -1))
    return np.asarray(np.maximum(squares - sums**2 / len(stack), 0) / (len(stack) - 1)).reshape(
        stack.shape[1:]
    )


@kernel
def _changes(draws: Array) -> tuple[Array, Array]:
    """The sum of each column's differences from its first value, and that of their squares."""
    sums, squares = np.zeros(draws.shape[1]), np.zeros(draws.shape[1])
    for row in range(1, len(draws)):
        for i in range(draws.shape[1]):
            change = np.float64(draws[row, i]) - np.float64(draws[0, i])
            sums[i] += change
            squares[i] += change * change
    return sums, squares


def squared_variation(stack: Array) -> float:
    """The variance over the pixels of the noise's standard deviation, over its squared mean.

    It is the covariance between the maps from two halves of the draws, so that a map's own sampling
    noise adds nothing. Each channel is taken against its own mean.
    """
    first, second = (np.sqrt(variances(half)) for half in np.array_split(interior(stack), 2))
    level = first.mean(axis=(0, 1)) * second.mean(axis=(0, 1))
    if not level.any() or first[..., 0].size < 2:
        return math.nan
    return float(np.mean((first * second).mean(axis=(0, 1))[level > 0] / level[level > 0]) - 1)


def describe(stack: Array) -> tuple[float, float, float]:
    """The mean variance of the interior and that of the outermost pixels, and the :func:`squared_variation`."""
    each, spatial = variances(stack), min(stack.shape[1:3]) > 1
    border = float(each[_border(stack.shape[1:])].mean()) if spatial else math.nan
    return float(interior(each[None]).mean()), border, squared_variation(stack)


def correlations(stack: Array) -> dict[str, list[float]]:
    """Of the noise between pixels that lie each of the ``LAGS`` apart, along x and along y."""
    inner = interior(stack)
    errors = inner - inner.mean(axis=0)
    along_x = errors.swapaxes(1, 2).copy() if min(stack.shape[1:3]) > 1 else errors[:, :0]
    return {"x": _along_rows(along_x), "y": _along_rows(errors)}


def noise_map(stack: Array) -> Array:
    """Each pixel's standard deviation, as grey levels in which the RMS of the whole map is 100."""
    spread = np.sqrt(variances(stack).mean(axis=-1))
    step = math.ceil(max(spread.shape) / 256)
    return np.asarray(
        np.minimum(100 * spread / (np.sqrt(np.mean(spread**2)) or 1), 255).astype(np.uint8)[::step, ::step]
    )


def _along_rows(errors: Array) -> list[float]:
    energies, found = np.einsum("ijkl,ijkl->j", errors, errors), []
    for lag in LAGS:
        product = float(np.einsum("ijkl,ijkl->", errors[:, :-lag], errors[:, lag:]))
        both = energies[:-lag].sum() * energies[lag:].sum()
        found.append(product / math.sqrt(both) if both > 0 else math.nan)
    return found


def _border(shape: tuple[int, ...]) -> Array:
    ring = np.ones(shape, bool)
    ring[1:-1, 1:-1] = False
    return ring


def pulls(stack: Array, claims: list[Array], rng: np.random.Generator) -> dict[str, Array]:
    """A sample of errors over stated errors from each of the ``STRATA``.

    One overall scale can hide opposite faults. So the first half of the draws, with ``claims[0]``, sorts
    the pixels by how wrong the claim looks; the other claims are those of the last draws, and are scored.
    """
    sorting, scored = np.array_split(stack, 2)
    errors = (scored[1 - len(claims) :] - scored.mean(axis=0)) * math.sqrt(len(scored) / (len(scored) - 1))
    errors[:, (scored == scored[0]).all(axis=0)] = 0
    with np.errstate(all="ignore"):
        order = np.argsort(variances(sorting) / claims[0], axis=None, kind="stable")
        ratios = np.clip(errors / np.sqrt(claims[1:]), -1e6, 1e6).reshape(len(errors), -1)
    quarter = math.ceil(len(order) / 4)
    chosen = {"all": order, "quietest": order[:quarter], "noisiest": order[-quarter:]}
    if min(stack.shape[1:3]) > 1:
        chosen["border"] = np.flatnonzero(_border(stack.shape[1:]))
    samples = {
        name: np.concatenate(
            [draw[rng.choice(pixels, min(_PULLS, len(pixels)), replace=False)] for draw in ratios]
        )
        for name, pixels in chosen.items()
    }
    return {name: sample[~np.isnan(sample)] for name, sample in samples.items()}  # no error, and none claimed
