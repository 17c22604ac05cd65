"""Whether two answers are the same, but for floating-point jitter."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np
from scipy.spatial import KDTree

from snellen import Array, Features, Matches
from snellen.contracts.wording import counted

# Sums in another order, as on a GPU, move float32 results by about 1e-6 of their size.
_RELATIVE, _ABSOLUTE = 1e-4, 1e-6
_POSITION = 1e-3  # px
_BORDERLINE = 0.01  # the share of points that jitter may carry across a threshold
_DEEPEST = 6


def difference(one: Any, other: Any, depth: int = 0) -> str | None:
    """How two answers differ, in a few words, or None if they do not."""
    if isinstance(one, Features | Matches) and isinstance(other, type(one)):
        return _between_points(one, other)
    one, other = _opened(one), _opened(other)
    if isinstance(one, np.ndarray) and isinstance(other, np.ndarray):
        return _between_arrays(one, other)
    if type(one) is not type(other):
        return f"{type(one).__name__} became {type(other).__name__}"
    if not isinstance(one, list) or depth > _DEEPEST:
        return None  # nothing, or an object that cannot be looked into
    if len(one) != len(other):
        return f"{len(one)} entries became {len(other)}"
    return next(filter(None, (difference(a, b, depth + 1) for a, b in zip(one, other, strict=True))), None)


def _opened(value: Any) -> Any:
    """``value`` as an array or as a list of its parts, where it is either."""
    if isinstance(value, np.ndarray):
        return list(value.ravel()) if value.dtype.hasobject else value
    if isinstance(value, int | float | complex | str | bytes | np.generic):
        return np.asarray(value)
    if attrs.has(type(value)):
        value = attrs.asdict(value, recurse=False)
    if isinstance(value, list | tuple):
        return list(value)
    parts = value if isinstance(value, Mapping) else getattr(value, "__dict__", None)
    return list(parts.values()) if parts else value


def _tolerance(values: Array) -> float:
    return _RELATIVE * float(np.abs(values[np.isfinite(values)]).max(initial=0)) + _ABSOLUTE


def _between_arrays(one: Array, other: Array) -> str | None:
    if one.shape != other.shape:
        return f"the shape {one.shape} became {other.shape}"
    if one.dtype.kind in "fc" and other.dtype.kind in "fc":
        changed = ~np.isclose(one, other, rtol=0, atol=_tolerance(one), equal_nan=True)
    else:
        changed = np.asarray(one != other)
    if not changed.any():
        return None
    return f"{changed.sum()} of {one.size} values changed, such as {one[changed][0]} to {other[changed][0]}"


def _between_points(one: Features | Matches, other: Features | Matches) -> str | None:
    """The order of the points does not matter."""
    spare = int(_BORDERLINE * len(one))
    if abs(len(one) - len(other)) > spare:
        return f"{counted(len(one), 'point')} became {len(other)}"
    if not len(one):
        return None
    columns = []
    for name, first in attrs.asdict(one, recurse=False).items():
        second = getattr(other, name)
        if np.shape(first)[1:] != np.shape(second)[1:] or (first is None) != (second is None):
            return f"the shape of {name} changed"
        if first is not None:
            step = _POSITION if name.startswith("xy") else _tolerance(first.astype(float))
            columns.append([values.reshape(len(values), -1) / step for values in (first, second)])
    rows, other_rows = (np.hstack(side) for side in zip(*columns, strict=True))
    if rows.shape == other_rows.shape and np.abs(rows - other_rows).max() <= 1:
        return None
    lost = np.isinf(KDTree(other_rows).query(rows, p=np.inf, distance_upper_bound=1)[0]).sum()
    return f"{lost} of {len(one)} points moved or changed" if lost > spare else None
