"""Fitting a feature's model to a window of pixels by Levenberg–Marquardt, and the position's covariance."""

import math

import numpy as np

from snellen import Array, Features
from snellen_plugins._kernels.compiling import compiled, lean, summing, unsigned
from snellen_plugins.detectors.feature_models import (
    BLOB,
    END,
    JUNCTION,
    MASK,
    PARAMETERS,
    STRIDE,
    VALUE,
    X,
    Y,
    spot,
    wedge,
)

# The rows of a fit's state, which has a column for each parameter. The weak Gaussian prior matters only
# where the pixels say little, and keeps such a fit near its start.
ESTIMATE, PRIOR_MEAN, PRIOR_WEIGHT, LEAST, MOST, _TRIAL, _STEP, _HELD = range(8)

LEAST_NOISE = 1e-5  # of full scale: what float32 and the models' series can resolve
TRUSTED, DISTRUSTED = 0.07, 0.2  # shares of misfit
_LANES = 64  # windows are padded to a multiple of this, so that no loop ends in scalar code
_MOST_STEPS = 12
_SETTLED = 0.2  # the gain in χ² below which a step is the last
_HOPE = 4.0  # how many more steps as good as the next are allowed for
_MISFIT_AREA = 4.0  # px²: misfit is alike in neighbouring pixels, and so averages out more slowly than noise


@compiled
def workspace() -> tuple[Array, Array, Array]:
    """The pixels' rows, a fit's state, and three matrices: the best products, the latest, and a factor."""
    side = PARAMETERS + 1
    return np.zeros(END, np.float32), np.zeros((8, PARAMETERS)), np.zeros((3, side, side))


@lean
def window_at(image: Array, x: float, y: float, half: int) -> tuple[int, int]:
    """The top-left pixel of the window around (x, y), moved inwards at the image's border."""
    height, width = image.shape
    left, top = math.floor(x + 0.5) - half, math.floor(y + 0.5) - half
    return min(max(left, 0), width - 2 * half - 1), min(max(top, 0), height - 2 * half - 1)


@lean
def load(work: Array, image: Array, left: int, top: int, half: int) -> int:
    """Copy a window into the workspace, and return its number of pixels."""
    side = 2 * half + 1
    for row in range(side):
        for column in range(side):
            i = row * side + column
            work[unsigned(X + i)], work[unsigned(Y + i)] = np.float32(left) + np.float32(column), top + row
            work[unsigned(VALUE + i)] = image[unsigned(top + row), unsigned(left + column)]
    for i in range(padded(side * side)):
        work[MASK + i] = 1 if i < side * side else 0
    return side * side


@lean
def centre(work: Array, count: int, x: float, y: float, half: int) -> float:
    """Weight the loaded pixels by their shares of a square centred on (x, y), and return the weights' sum.

    A lopsided window would turn a symmetric feature's misfit into a shift.
    """
    total = 0.0
    for i in range(count):
        wide, high = half + 0.5 - abs(work[X + i] - x), half + 0.5 - abs(work[Y + i] - y)
        share = min(max(wide, 0.0), 1.0) * min(max(high, 0.0), 1.0)
        work[MASK + i], total = math.sqrt(share), total + share
    return total


@lean
def padded(count: int) -> int:
    return (count + _LANES - 1) // _LANES * _LANES


@summing
def _products(work: Array, count: int, size: int, out: Array) -> None:
    """The lower triangle of [J r]ᵀ[J r], where J has the first ``size`` parameters, an odd number.

    They are taken two rows by two, which halves the reading.
    """
    for a in range(0, size, 2):
        for b in range(0, a + 1, 2):
            next_a, next_b = a + 1 if a + 1 < size else PARAMETERS, b + 1 if b + 1 < size else PARAMETERS
            s00 = s01 = s10 = s11 = np.float32(0)
            for i in range(count):
                a0, a1 = work[unsigned(a * STRIDE + i)], work[unsigned(next_a * STRIDE + i)]
                b0, b1 = work[unsigned(b * STRIDE + i)], work[unsigned(next_b * STRIDE + i)]
                s00, s01, s10, s11 = s00 + a0 * b0, s01 + a0 * b1, s10 + a1 * b0, s11 + a1 * b1
            out[a, b], out[a, b + 1], out[a + 1, b], out[a + 1, b + 1] = s00, s01, s10, s11


@lean
def _factorise(matrices: Array, state: Array, size: int, variance: float, damping: float) -> None:
    """The Cholesky factor of the damped normal matrix, with the reciprocals of its diagonal."""
    for a in range(PARAMETERS):  # loops of known length are unrolled
        if a == size:
            return
        for b in range(a + 1):
            total = matrices[0, a, b]
            if a == b:
                total = (total + variance * state[PRIOR_WEIGHT, a]) * (1 + damping + state[_HELD, a])
            floor = 1e-7 * total + 1e-30
            for k in range(b):
                total -= matrices[2, a, k] * matrices[2, b, k]
            matrices[2, a, b] = 1 / math.sqrt(max(total, floor)) if a == b else total * matrices[2, b, b]


@lean
def _solve(matrices: Array, state: Array, size: int) -> float:
    """Replace the right-hand side g in the state's step by H⁻¹g, and return gᵀH⁻¹g."""
    gain = 0.0
    for a in range(PARAMETERS):
        if a == size:
            break
        total = state[_STEP, a]
        for k in range(a):
            total -= matrices[2, a, k] * state[_STEP, k]
        state[_STEP, a] = total * matrices[2, a, a]
        gain += state[_STEP, a] ** 2
    for back in range(PARAMETERS):
        row = PARAMETERS - 1 - back
        if row < size:
            state[_STEP, row] = own = state[_STEP, row] * matrices[2, row, row]
            for column in range(row):
                state[_STEP, column] -= matrices[2, row, column] * own
    return gain


@lean
def fit(
    model: int, size: int, work: Array, count: int, state: Array, matrices: Array, hopeless: float
) -> float:
    """Improve the first ``size`` parameters on the loaded window, and return the residuals' variance.

    The noise is unknown too, so the cost is (pixels − parameters)·ln(residual sum of squares). The fit is given
    up once its steps show that the variance will stay above ``hopeless``.
    """
    best, variance, damping, freedom = 1e300, 1.0, 1e-3, count - size
    for a in range(PARAMETERS):
        state[_TRIAL, a] = state[ESTIMATE, a]
    for steps in range(_MOST_STEPS):
        if model == BLOB:
            spot(work, padded(count), state[_TRIAL])
        else:
            wedge(work, padded(count), state[_TRIAL], model == JUNCTION)
        _products(work, padded(count), size, matrices[1])
        latest = max(matrices[1, size, size] / freedom, LEAST_NOISE**2)
        cost = freedom * math.log(latest)
        for a in range(size):
            cost += state[PRIOR_WEIGHT, a] * (state[_TRIAL, a] - state[PRIOR_MEAN, a]) ** 2
        if cost < best:
            gained, best, variance, damping = best - cost, cost, latest, damping / 5
            for a in range(size):
                state[ESTIMATE, a], matrices[0, size, a] = state[_TRIAL, a], matrices[1, size, a]
                for b in range(a + 1):
                    matrices[0, a, b] = matrices[1, a, b]
            if gained < _SETTLED and steps > 1:  # the first step may overshoot to as bad a place
                break
        else:
            damping = max(10 * damping, 0.1)
        for a in range(size):
            pull = state[PRIOR_WEIGHT, a] * (state[PRIOR_MEAN, a] - state[ESTIMATE, a])
            state[_STEP, a] = matrices[0, size, a] + variance * pull
            # A parameter that presses on its limit is held, or the others would step as if it had moved.
            limit = state[LEAST, a] if state[_STEP, a] < 0 else state[MOST, a]
            state[_HELD, a] = 1e9 if state[ESTIMATE, a] == limit else 0.0
        _factorise(matrices, state, size, variance, damping)
        gain = _solve(matrices, state, size)
        settled = gain < _SETTLED * variance or (steps > 0 and variance - _HOPE * gain / freedom > hopeless)
        for a in range(size):
            state[_TRIAL, a] = min(max(state[ESTIMATE, a] + state[_STEP, a], state[LEAST, a]), state[MOST, a])
            if settled:
                state[ESTIMATE, a] = state[_TRIAL, a]
        if settled:
            break
    for a in range(size):
        state[_HELD, a] = 0
    return variance


@lean
def misfit(variance: float, count: int, noise: float) -> float:
    """How far a fit's residual variance exceeds what ``noise`` could give by chance, or 0."""
    return max(variance - noise**2 * (1 + 3 * math.sqrt(2 / count)), 0.0)


@lean
def covariance(
    first: int,
    size: int,
    state: Array,
    matrices: Array,
    variance: float,
    count: int,
    noise: float,
    out: Array,
) -> None:
    """Two parameters' block of the inverse information after :func:`fit`, widened by any misfit."""
    widened = max(variance, noise**2) + (_MISFIT_AREA - 1) * misfit(variance, count, noise)
    _factorise(matrices, state, size, widened, 0.0)
    for axis in range(2):
        for a in range(size):
            state[_STEP, a] = widened if a == first + axis else 0.0
        _solve(matrices, state, size)
        out[axis, axis] = state[_STEP, first + axis] * (1 + 1e-6)  # so that rounding cannot make it singular
    out[0, 1] = out[1, 0] = state[_STEP, first]


def trust_in(misfit_share: Array) -> Array:
    """1 for a fit that explains its window, fading to 0 as the share of the variance that is misfit grows."""
    return np.asarray(np.interp(misfit_share, [TRUSTED, DISTRUSTED], [1, 0]))


def without_repeats(found: Features, apart: float) -> Features:
    """Strongest first, without the points that lie within ``apart`` of a stronger one."""
    ordered = found.strongest()
    return ordered.take(np.flatnonzero(~outranked(ordered.xy, np.arange(len(ordered)), apart)))


def outranked(xy: Array, ranks: Array, reach: float) -> Array:
    """Which of the (N, 2) points lie within ``reach`` of one whose rank is a lower number."""
    if len(xy) and np.ptp(xy[:, 0]) > np.ptp(xy[:, 1]):  # swept across a strip, every pair would be compared
        xy = xy[:, ::-1]
    order, beaten = np.argsort(xy[:, 1]), np.zeros(len(xy), bool)
    _sweep(xy.take(order, axis=0), order, ranks.astype(np.int64), float(reach), beaten)
    return beaten


@lean
def _sweep(xy: Array, order: Array, ranks: Array, reach: float, beaten: Array) -> None:
    """Compares each point with those just below it. ``xy`` are in ``order``, from the top down."""
    for i in range(len(xy)):
        j = i + 1
        while j < len(xy) and xy[j, 1] - xy[i, 1] <= reach:
            if (xy[j, 0] - xy[i, 0]) ** 2 + (xy[j, 1] - xy[i, 1]) ** 2 <= reach**2:
                beaten[order[i]] |= ranks[order[j]] < ranks[order[i]]
                beaten[order[j]] |= ranks[order[i]] < ranks[order[j]]
            j += 1
