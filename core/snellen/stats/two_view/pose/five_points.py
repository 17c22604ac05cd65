"""The essential matrices that fit five matches (Nistér, TPAMI 2004), compiled.

The matches leave E = xX + yY + zZ + W. An essential matrix satisfies ten cubic equations, from which x and y are
eliminated to leave a polynomial in z of degree ten. Each of its real roots gives a solution.
"""

import itertools
import math

import numpy as np

from snellen.contracts.arrays import Array
from snellen.stats.fitting.consensus import jitable
from snellen.stats.two_view.residuals import OPTIONS, inline, step
from snellen.stats.two_view.solvers import cross

# Terms in x, y, z and w = 1. The cubic ones are in the order that the elimination needs.
_QUADRATIC = ["".join(term) for term in itertools.combinations_with_replacement("wxyz", 2)]
_CUBIC = "xxx yyy xxy xyy xxz wxx yyz wyy xyz wxy xzz wxz wwx yzz wyz wwy zzz wzz wwz www".split()  # noqa: SIM905
_TO_QUADRATIC = np.array([[_QUADRATIC.index("".join(sorted(a + b))) for b in "xyzw"] for a in "xyzw"])
_TO_CUBIC = np.array([[_CUBIC.index("".join(sorted(a + b))) for b in "xyzw"] for a in _QUADRATIC])

# Arbitrary directions, so that no special motion has a solution at infinity or roots that coincide.
_ARBITRARY = np.sin(np.arange(1.0, 37.0) ** 2).reshape(4, 9)
# Roots are bracketed on a grid in arctan z. Two in one cell are missed, which only wastes a sample.
_ANGLES = np.linspace(-1.5707, 1.5707, 256)
_GRID = np.tan(_ANGLES)
_POWERS = np.array([_GRID**k * np.cos(_ANGLES) ** 10 for k in range(11)])


@step
def _null_space(pairs: Array, sample: Array, basis: Array) -> None:
    """The last four rows of the (9, 9) ``basis`` become X, Y, Z and W, by Gram and Schmidt's method."""
    for row in range(5):
        i = sample[row]
        for j, b in enumerate((pairs[2, i], pairs[3, i], 1.0)):
            basis[row, 3 * j], basis[row, 3 * j + 1], basis[row, 3 * j + 2] = (
                b * pairs[0, i],
                b * pairs[1, i],
                b,
            )
    for row in range(4):
        for k in range(9):
            basis[5 + row, k] = _ARBITRARY[row, k]
    for row in range(9):
        square = 0.0
        for k in range(9):
            square += basis[row, k] ** 2
        for k in range(9):
            basis[row, k] *= 1 / math.sqrt(square)
        for later in range(row + 1, 9):
            shared = 0.0
            for k in range(9):
                shared += basis[row, k] * basis[later, k]
            for k in range(9):
                basis[later, k] -= shared * basis[row, k]


@inline
def _add_quadratic(out: Array, row: int, factor: float, basis: Array, one: int, other: int) -> None:
    """Add ``factor`` times the product of two entries of E."""
    for i in range(4):
        for j in range(4):
            out[row, _TO_QUADRATIC[i, j]] += factor * basis[5 + i, one] * basis[5 + j, other]


@inline
def _add_cubic(out: Array, row: int, quadratics: Array, which: int, basis: Array, entry: int) -> None:
    """Add the product of a quadratic and an entry of E."""
    x, y, z, w = basis[5, entry], basis[6, entry], basis[7, entry], basis[8, entry]
    for i in range(10):
        own = quadratics[which, i]
        out[row, _TO_CUBIC[i, 0]] += own * x
        out[row, _TO_CUBIC[i, 1]] += own * y
        out[row, _TO_CUBIC[i, 2]] += own * z
        out[row, _TO_CUBIC[i, 3]] += own * w


@step
def _constraints(basis: Array, quadratics: Array, cubics: Array) -> None:
    """The (10, 20) coefficients of (EEᵀ − ½·trace(EEᵀ))·E = 0 and of det E = 0."""
    quadratics[:], cubics[:] = 0.0, 0.0
    for i in range(3):
        for j in range(i + 1):
            for k in range(3):
                _add_quadratic(quadratics, 3 * i + j, 1.0, basis, 3 * i + k, 3 * j + k)
        _add_quadratic(quadratics, 9 + i, 1.0, basis, 3 + (i + 1) % 3, 6 + (i + 2) % 3)
        _add_quadratic(quadratics, 9 + i, -1.0, basis, 3 + (i + 2) % 3, 6 + (i + 1) % 3)
    for term in range(10):
        half = (quadratics[0, term] + quadratics[4, term] + quadratics[8, term]) / 2
        for i in range(3):
            quadratics[4 * i, term] -= half
    for i in range(3):
        _add_cubic(cubics, 9, quadratics, 9 + i, basis, i)
        for j in range(3):
            for k in range(3):
                _add_cubic(cubics, 3 * i + j, quadratics, 3 * max(i, k) + min(i, k), basis, 3 * k + j)


@step
def _eliminate(cubics: Array) -> None:
    """Gauss and Jordan's method, as far as to leave each of the last six rows with one of the first ten terms."""
    for column in range(10):
        pivot = column
        for row in range(column + 1, 10):
            pivot = row if abs(cubics[row, column]) > abs(cubics[pivot, column]) else pivot
        scale = 1 / cubics[pivot, column]
        for k in range(20):
            cubics[pivot, k], cubics[column, k] = cubics[column, k], cubics[pivot, k] * scale
        for row in range(min(column + 1, 4), 10):
            if row != column:
                factor = cubics[row, column]
                for k in range(20):
                    cubics[row, k] -= factor * cubics[column, k]


@step
def _hide_z(cubics: Array, matrix: Array, polynomial: Array) -> None:
    """The (3, 3, 5) ``matrix`` of polynomials in z that takes (x, y, 1) to 0, and its determinant."""
    matrix[:], polynomial[:] = 0.0, 0.0
    for row in range(3):  # one equation less z times the next, in which their leading terms cancel
        for column, (last, terms) in enumerate(((12, 3), (15, 3), (19, 4))):
            for power in range(terms):
                matrix[row, column, power] += cubics[4 + 2 * row, last - power]
                matrix[row, column, power + 1] -= cubics[5 + 2 * row, last - power]
    for row in range(3):
        one, other = (row + 1) % 3, (row + 2) % 3
        for i in range(4):
            for j in range(4):
                minor = matrix[one, 0, i] * matrix[other, 1, j] - matrix[other, 0, i] * matrix[one, 1, j]
                for k in range(5):
                    polynomial[i + j + k] += minor * matrix[row, 2, k]


@step
def _root(polynomial: Array, low: float, high: float, rising: bool) -> float:
    """Newton's method, kept within the bracket."""
    z = (low + high) / 2
    for _ in range(30):
        value, slope = 0.0, 0.0
        for power in range(10, -1, -1):
            value, slope = value * z + polynomial[power], slope * z + value
        low, high = (low, z) if (value > 0) == rising else (z, high)
        move = value / slope
        if abs(move) < 1e-7 * (1 + abs(z)):
            return z - move
        z = z - move if low < z - move < high else (low + high) / 2
    return z


@inline
def _row_at(matrix: Array, row: int, z: float) -> tuple[float, float, float]:
    x = y = w = 0.0
    for power in range(4, -1, -1):
        x, y, w = x * z + matrix[row, 0, power], y * z + matrix[row, 1, power], w * z + matrix[row, 2, power]
    return x, y, w


@jitable(**OPTIONS)
def essential_matrices(pairs: Array, samples: Array) -> Array:
    """(S, 10) the solutions for (B, 5) samples: nine entries whose squares add up to 2, and the sample's number."""
    basis, quadratics, cubics = np.empty((9, 9)), np.empty((12, 10)), np.empty((10, 20))
    matrix, polynomial, values = np.empty((3, 3, 5)), np.empty(11), np.empty(len(_GRID))
    found, count = np.empty((10 * len(samples), 10)), 0
    for which in range(len(samples)):
        _null_space(pairs, samples[which], basis)
        _constraints(basis, quadratics, cubics)
        _eliminate(cubics)
        _hide_z(cubics, matrix, polynomial)
        for cell in range(len(_GRID)):
            total = 0.0
            for power in range(11):
                total += polynomial[power] * _POWERS[power, cell]
            values[cell] = total
        for cell in range(len(_GRID) - 1):
            if values[cell] * values[cell + 1] < 0 and count < len(found):  # rounding can add roots
                z = _root(polynomial, _GRID[cell], _GRID[cell + 1], values[cell] < 0)
                x, y, w = cross(_row_at(matrix, 0, z), _row_at(matrix, 1, z))
                scale = math.sqrt(2 / (x * x + y * y + (z * z + 1) * w * w))
                for k in range(9):
                    found[count, k] = scale * (
                        x * basis[5, k] + y * basis[6, k] + w * (z * basis[7, k] + basis[8, k])
                    )
                found[count, 9], count = which, count + 1
    return found[:count]
