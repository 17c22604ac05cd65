"""The grey levels that a corner, a junction and a blob give, with their derivatives.

A window's pixels lie in one float32 workspace, a row of ``STRIDE`` for each quantity: the constant offsets
let the compiler see that rows do not overlap, and so vectorise the loops.
"""

import math

import numpy as np

from snellen import Array
from snellen_plugins.detectors.row_filters import kernel

LARGEST_WINDOW = 45
STRIDE = 2064  # holds the largest window, and is no multiple of the cache's page
PARAMETERS = 9
# The first rows hold the derivatives by each parameter, and the next one the residuals.
X, Y, VALUE, MASK, END = (row * STRIDE for row in range(PARAMETERS + 1, PARAMETERS + 6))

CORNER, JUNCTION, BLOB = 0, 1, 2
AMPLITUDE, BACKGROUND = 5, 6  # their places among any model's parameters

_f = np.float32
_HALF, _ONE, _DENSITY = _f(0.5), _f(1), _f(1 / math.sqrt(math.tau))
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(3)


@kernel
def _decay(x: np.float32) -> np.float32:
    """exp(−x) for x ≥ 0 to 10⁻⁶, as the 32nd power of a series: the library's exp does not vectorise."""
    y = min(x, _f(20)) * _f(-1 / 32)
    y = _ONE + y * (_ONE + y * (_HALF + y * (_f(1 / 6) + y * _f(1 / 24))))
    y *= y
    y *= y
    y *= y
    y *= y
    return y * y


@kernel
def _step(x: np.float32) -> np.float32:
    """Φ(x), from formula 7.1.28 of Abramowitz & Stegun."""
    z = min(abs(x), _f(6)) * _f(math.sqrt(0.5))
    y = _f(0.0001520143) + z * (_f(0.0002765672) + z * _f(0.0000430638))
    y = _ONE + z * (_f(0.0705230784) + z * (_f(0.0422820123) + z * (_f(0.0092705272) + z * y)))
    y *= y
    y *= y
    y *= y
    tail = _HALF / (y * y)
    return tail if x < 0 else _ONE - tail


@kernel
def _node(index: int, arc: float) -> tuple[np.float32, np.float32, np.float32]:
    """One Gauss–Legendre term of Φ₂ − ΦΦ: its weight, and the factors on a² + b² and on ab."""
    sine = math.sin(arc * (1 + _NODES[index]) / 2)
    return _f(_WEIGHTS[index] * arc / (2 * math.tau)), _f(0.5 / (1 - sine**2)), _f(sine / (1 - sine**2))


@kernel
def _side(angle: float, p: Array) -> tuple[np.float32, ...]:
    """A side's normal over the blur across it, that blur's relative variance, and its log's three derivatives."""
    x, y = math.cos(angle), math.sin(angle)
    cosine, sine = x * x - y * y, 2 * x * y
    spread = 1 + p[7] * cosine + p[8] * sine
    blur, twist = p[4] * math.sqrt(spread), (p[8] * cosine - p[7] * sine) / spread
    return _f(x / blur), _f(y / blur), _f(spread), _f(twist), _f(cosine / spread / 2), _f(sine / spread / 2)


@kernel
def wedge(work: Array, count: int, p: Array, junction: bool) -> None:
    """Two half planes' intersection under a Gaussian blur, which is the bivariate normal integral Φ₂(a, b; ρ).

    a and b are the distances from the two sides, each in units of the blur across it, and ρ is the blur's
    correlation between their normals. A junction adds the opposite wedge. The parameters are x, y, the
    bisector's direction, half the angle between the normals, the blur s, the amplitude, the background,
    and the blur's stretch (e, f): its covariance is s²·[[1 + e, f], [f, 1 − e]].
    """
    x0, y0 = _f(math.floor(p[0])), _f(math.floor(p[1]))
    x1, y1, sharp = _f(p[0] - x0), _f(p[1] - y0), _f(1 / p[4])
    ax, ay, spread_a, twist_a, ea, fa = _side(p[2] + p[3], p)
    bx, by, spread_b, twist_b, eb, fb = _side(p[2] - p[3], p)
    norm = 1 / math.sqrt(spread_a * spread_b)
    ec, fc = _f(norm * math.cos(2 * p[2])), _f(norm * math.sin(2 * p[2]))
    twist, closing = _f(2 * (p[8] * ec - p[7] * fc)), _f(-2 * norm * math.sin(2 * p[3]))
    rho = _f(min(max(norm * math.cos(2 * p[3]) + p[7] * ec + p[8] * fc, -0.98), 0.98))
    secant, arc = _f(1 / math.sqrt(1 - rho * rho)), math.asin(np.float64(rho))
    (w0, s0, c0), (w1, s1, c1), (w2, s2, c2) = _node(0, arc), _node(1, arc), _node(2, arc)
    both = _f(junction)
    twice, amplitude, background = _ONE + both, _f(p[AMPLITUDE]), _f(p[BACKGROUND])
    for i in range(count):
        dx, dy, mask = work[X + i] - x0 - x1, work[Y + i] - y0 - y1, work[MASK + i]
        a, b = ax * dx + ay * dy, bx * dx + by * dy
        squares, product, step_a, step_b = a * a + b * b, a * b, _step(a), _step(b)
        joint = step_a * step_b + w0 * _decay(s0 * squares - c0 * product)
        joint += w1 * _decay(s1 * squares - c1 * product) + w2 * _decay(s2 * squares - c2 * product)
        shape = twice * joint - both * (step_a + step_b - _ONE)
        gain, b_given_a = mask * amplitude * _DENSITY, (b - rho * a) * secant
        density_a = gain * _decay(_HALF * a * a)
        by_a = density_a * (twice * _step(b_given_a) - both)
        by_b = gain * _decay(_HALF * b * b) * (twice * _step((a - rho * b) * secant) - both)
        by_rho = twice * density_a * _DENSITY * secant * _decay(_HALF * b_given_a * b_given_a)
        narrow_a, narrow_b = by_a * a + rho * by_rho, by_b * b + rho * by_rho
        turn_a = by_a * (ax * dy - ay * dx) - twist_a * narrow_a
        turn_b = by_b * (bx * dy - by * dx) - twist_b * narrow_b
        work[i] = -(by_a * ax + by_b * bx)
        work[STRIDE + i] = -(by_a * ay + by_b * by)
        work[2 * STRIDE + i] = turn_a + turn_b + twist * by_rho
        work[3 * STRIDE + i] = turn_a - turn_b + closing * by_rho
        work[4 * STRIDE + i] = -(by_a * a + by_b * b) * sharp
        work[5 * STRIDE + i] = mask * shape
        work[6 * STRIDE + i] = mask
        work[7 * STRIDE + i] = ec * by_rho - ea * narrow_a - eb * narrow_b
        work[8 * STRIDE + i] = fc * by_rho - fa * narrow_a - fb * narrow_b
        work[9 * STRIDE + i] = mask * (work[VALUE + i] - background - amplitude * shape)


@kernel
def spot(work: Array, count: int, p: Array) -> None:
    """An elliptical Gaussian exp(−‖M·d‖²/2) on a sloping background.

    The parameters are x, y, the symmetric M's entries xx, yy and xy, the amplitude, the background at
    the centre, and its slopes along x and y.
    """
    x0, y0 = _f(math.floor(p[0])), _f(math.floor(p[1]))
    x1, y1, xx, yy, xy = _f(p[0] - x0), _f(p[1] - y0), _f(p[2]), _f(p[3]), _f(p[4])
    amplitude, background, slope_x, slope_y = _f(p[AMPLITUDE]), _f(p[BACKGROUND]), _f(p[7]), _f(p[8])
    for i in range(count):
        dx, dy, mask = work[X + i] - x0 - x1, work[Y + i] - y0 - y1, work[MASK + i]
        u, v = xx * dx + xy * dy, xy * dx + yy * dy
        shape = mask * _decay(_HALF * (u * u + v * v))
        height = amplitude * shape
        work[i] = height * (u * xx + v * xy) - mask * slope_x
        work[STRIDE + i] = height * (u * xy + v * yy) - mask * slope_y
        work[2 * STRIDE + i] = -height * u * dx
        work[3 * STRIDE + i] = -height * v * dy
        work[4 * STRIDE + i] = -height * (u * dy + v * dx)
        work[5 * STRIDE + i] = shape
        work[6 * STRIDE + i] = mask
        work[7 * STRIDE + i] = mask * dx
        work[8 * STRIDE + i] = mask * dy
        work[9 * STRIDE + i] = mask * (work[VALUE + i] - background - slope_x * dx - slope_y * dy) - height
