"""Arrays that carry their noise through ordinary numpy expressions, to first order."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import ArrayLike

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.stats import inputs
from snellen.stats.propagation.linear_maps import AxisMap
from snellen.stats.propagation.linear_noise import Linear, Noise, Weight, covariance


def _direction(side: Array, length: Array) -> Array:
    """A side over its hypotenuse. At the origin, where any direction would do, it is the diagonal's."""
    return np.asarray(
        np.divide(side, length, out=np.full(np.shape(length), math.sqrt(0.5)), where=length > 0)
    )


# The derivative by each argument, from the arguments and then the result.
_SLOPES: dict[np.ufunc, tuple[Callable[..., Any], ...]] = {
    np.add: (lambda *_: 1.0, lambda *_: 1.0),
    np.subtract: (lambda *_: 1.0, lambda *_: -1.0),
    np.multiply: (lambda a, b, y: b, lambda a, b, y: a),
    np.divide: (lambda a, b, y: 1 / b, lambda a, b, y: -y / b),
    np.power: (lambda a, b, y: b * a ** np.where(b == 0, 0, b - 1), lambda a, b, y: y * np.log(a)),
    np.hypot: (lambda a, b, y: _direction(a, y), lambda a, b, y: _direction(b, y)),
    np.arctan2: (lambda a, b, y: b / (a * a + b * b), lambda a, b, y: -a / (a * a + b * b)),
    np.maximum: (lambda a, b, y: 1.0 * (a >= b), lambda a, b, y: 1.0 * (a < b)),
    np.minimum: (lambda a, b, y: 1.0 * (a <= b), lambda a, b, y: 1.0 * (a > b)),
    np.positive: (lambda *_: 1.0,),
    np.negative: (lambda *_: -1.0,),
    np.absolute: (lambda x, y: np.copysign(1, x),),
    np.reciprocal: (lambda x, y: -y * y,),
    np.square: (lambda x, y: 2 * x,),
    np.sqrt: (lambda x, y: 0.5 / y,),
    np.cbrt: (lambda x, y: 1 / (3 * y * y),),
    np.exp: (lambda x, y: y,),
    np.expm1: (lambda x, y: y + 1,),
    np.log: (lambda x, y: 1 / x,),
    np.log1p: (lambda x, y: 1 / (1 + x),),
    np.log2: (lambda x, y: math.log2(math.e) / x,),
    np.log10: (lambda x, y: math.log10(math.e) / x,),
    np.sin: (lambda x, y: np.cos(x),),
    np.cos: (lambda x, y: -np.sin(x),),
    np.tan: (lambda x, y: 1 + y * y,),
    np.arctan: (lambda x, y: 1 / (1 + x * x),),
    np.tanh: (lambda x, y: 1 - y * y,),
}
_COMPARISONS = (np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal)
_REMEDY = (
    "Use the filters in snellen.stats, such as gaussian_filter and correlate; or .value, to drop the noise; "
    "or snellen.stats.monte_carlo, which takes any function."
)


class Uncertain(np.lib.mixins.NDArrayOperatorsMixin):
    """An array with an error. Make one with :func:`uncertain`, and read ``value``, ``variance`` or ``sigma``.

    It remembers how it depends on each noisy input, so the correlations that filters and reuse create
    are kept. Where a derivative is infinite, as for the root of 0, the variance is infinite or NaN.

    It takes ``+ - * / **``, ``abs``, comparisons and slices; this package's filters and :func:`equalise`; and
    numpy's sqrt, cbrt, square, reciprocal, exp, expm1, log, log2, log10, log1p, hypot, sin, cos, tan, tanh,
    arctan, arctan2, maximum, minimum, clip, where, gradient, diff, roll, sum and mean. Anything else is
    refused, ``scipy.ndimage`` included, as it would drop the noise in silence. A choice that noise would
    flip, as in ``where``, is not seen. The array keeps its axes: it takes no integer index, and a sum leaves
    axes of length 1.

    A variance map usually costs a few separable filters. Where a filter follows a nonlinear step that itself
    follows a filter, as in Harris's response, it costs one pass for each pixel of the combined footprint.
    Past 2·10¹⁰ passes × pixels it is refused.
    """

    def __init__(self, value: Array, error: Linear) -> None:
        self.value, self.error = value, error

    @property
    def shape(self) -> tuple[int, ...]:
        return self.value.shape

    @property
    def ndim(self) -> int:
        return self.value.ndim

    @functools.cached_property
    def variance(self) -> Array:
        total = self.covariance(self)
        return np.asarray(np.maximum(total, 0, out=total))  # terms that cancel leave rounding error

    @property
    def sigma(self) -> Array:
        return np.asarray(np.sqrt(self.variance))

    def covariance(self, other: "Uncertain") -> Array:
        """Between each element and the same element of ``other``. Slice both to get it at a lag."""
        shape = np.broadcast_shapes(self.shape, other.shape)
        with np.errstate(invalid="ignore"):
            return covariance(self.error.broadcast(shape), other.error.broadcast(shape))

    def filtered(self, value: Array, *filters: dict[int, AxisMap]) -> "Uncertain":
        """``value``, which is this array under a sum of separable filters that each map some axes."""
        whole = [[maps.get(i) or AxisMap.identity(n) for i, n in enumerate(self.shape)] for maps in filters]
        return Uncertain(value, self.error.through(*whole))

    def __getitem__(self, key: Any) -> "Uncertain":
        keys = list(key) if isinstance(key, tuple) else [key]
        if not all(part is ... or isinstance(part, slice) for part in keys):
            raise UsageError(
                "An uncertain array keeps its axes, so it takes only slices: write [3:4] for [3]."
            )
        value = self.value[key]
        if ... in keys:
            keys[keys.index(...) : keys.index(...) + 1] = [slice(None)] * (self.ndim - len(keys) + 1)
        maps = [AxisMap.picking(np.arange(n)[part], n) for part, n in zip(keys, self.shape, strict=False)]
        return self.filtered(value, dict(enumerate(maps)))

    def sum(self, axis: int | Sequence[int] | None = None, keepdims: bool = False) -> "Uncertain":
        """As numpy's, but the summed axes always stay, with length 1."""
        axes = _axes(self, axis)
        if len(axes) < self.ndim and not keepdims:
            raise UsageError(
                "An uncertain array keeps its axes, so sum along some of them with keepdims=True."
            )
        return self.filtered(
            self.value.sum(axes, keepdims=True), {i: AxisMap.summing(self.shape[i]) for i in axes}
        )

    def mean(self, axis: int | Sequence[int] | None = None, keepdims: bool = False) -> "Uncertain":
        mean: Uncertain = self.sum(axis, keepdims) / math.prod(self.shape[i] for i in _axes(self, axis))
        return mean

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **keywords: Any) -> Any:
        values = [np.asarray(x.value if isinstance(x, Uncertain) else x, float) for x in operands]
        if method == "__call__" and ufunc in _COMPARISONS and not keywords:
            return ufunc(*values)
        # x += y names x as its output. A new array serves as well, and leaves x's other uses intact.
        in_place = keywords.keys() == {"out"} and keywords["out"][0] is self is operands[0]
        if method != "__call__" or ufunc not in _SLOPES or (keywords and not in_place):
            raise UsageError(f"numpy.{ufunc.__name__} cannot carry noise, used in this way. {_REMEDY}")
        result = np.asarray(ufunc(*values))
        with np.errstate(divide="ignore", invalid="ignore"):
            parts = [
                x.error.broadcast(result.shape).times(_weight(slope(*values, result)))
                for x, slope in zip(operands, _SLOPES[ufunc], strict=True)
                if isinstance(x, Uncertain)
            ]
            return Uncertain(result, Linear.total(parts))

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        if function not in _FUNCTIONS:
            raise UsageError(f"numpy.{function.__name__} cannot carry noise. {_REMEDY}")
        return _FUNCTIONS[function](*arguments, **keywords)

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise UsageError(
            f"This function turns an uncertain array into a plain one, losing its noise. {_REMEDY}"
        )

    def __repr__(self) -> str:
        return f"Uncertain({self.value!r})"


def uncertain(value: ArrayLike, sigma: ArrayLike) -> Uncertain:
    """``value`` with independent noise, of one standard deviation ``sigma`` or one for each element.

    Returns:
        An :class:`Uncertain` array, whose docstring lists what can be done with it.

    >>> x = uncertain([100.0], 2)
    >>> np.log(x).variance, (x - x).variance
    (array([0.0004]), array([0.]))
    """
    values, noise = inputs.finite(value, "value"), inputs.positive(sigma, "sigma", or_zero=True)
    spread = inputs.spread_over(noise, "sigma", values.shape) if noise.ndim else float(noise)
    return Uncertain(values, Linear.of(Noise(values.shape, spread)))


def _weight(slope: Any) -> Weight:
    return np.asarray(slope) if np.ndim(slope) else float(slope)


def _axes(x: Uncertain, axis: int | Sequence[int] | None) -> tuple[int, ...]:
    return tuple(range(x.ndim)) if axis is None else tuple(normalize_axis_tuple(axis, x.ndim))


def _where(condition: ArrayLike, *choices: Any) -> Uncertain:
    chosen = np.asarray(condition, bool)
    yes, no = (x.value if isinstance(x, Uncertain) else x for x in choices)
    value = np.where(chosen, yes, no)
    pairs = zip(choices, (chosen, ~chosen), strict=True)
    parts = [x.error.broadcast(value.shape).only(mask) for x, mask in pairs if isinstance(x, Uncertain)]
    return Uncertain(value, Linear.total(parts))


def _clip(x: Any, a_min: Any = None, a_max: Any = None) -> Any:
    raised = x if a_min is None else np.maximum(x, a_min)
    return raised if a_max is None else np.minimum(raised, a_max)


def _gradient(x: Uncertain, spacing: float = 1.0, *, axis: int | Sequence[int] | None = None) -> Any:
    parts = tuple(
        x.filtered(np.gradient(x.value, axis=i), {i: AxisMap.differencing(x.shape[i])})
        for i in _axes(x, axis)
    )
    parts = parts if spacing == 1 else tuple(part / float(spacing) for part in parts)
    return parts[0] if len(parts) == 1 else parts


def _diff(x: Uncertain, n: int = 1, axis: int = -1) -> Uncertain:
    before = (slice(None),) * _axes(x, axis)[0]
    for _ in range(n):
        x = x[*before, 1:] - x[*before, :-1]
    return x


def _roll(x: Uncertain, shift: Any, axis: Any) -> Uncertain:
    for places, along in np.broadcast(shift, axis):
        (i,) = _axes(x, int(along))
        picking = AxisMap.picking(np.roll(np.arange(x.shape[i]), places), x.shape[i])
        x = x.filtered(np.roll(x.value, places, i), {i: picking})
    return x


_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.where: _where,
    np.clip: _clip,
    np.gradient: _gradient,
    np.diff: _diff,
    np.roll: _roll,
    np.sum: Uncertain.sum,
    np.mean: Uncertain.mean,
    np.shape: lambda x: x.shape,
    np.ndim: lambda x: x.ndim,
}
