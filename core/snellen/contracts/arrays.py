"""Turning whatever an algorithm returns into checked numpy arrays."""

import itertools
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from snellen.contracts.errors import ContractError

Array: TypeAlias = NDArray[Any]

# Relative to a matrix's largest entry; float32 arithmetic stays well inside it.
_SYMMETRY_TOLERANCE = 1e-4


def as_array(value: Any, name: str, dtype: type | None = np.float64) -> Array:
    """A copy of any array-like, tensors on any device included."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
    try:
        array = np.asarray(value)
        if array.dtype.kind == "c" and dtype is not None:
            raise TypeError("it is complex")
        return np.array(array, dtype=dtype, order="C")
    except (TypeError, ValueError) as error:
        raise ContractError(f"{name} is not an array of real numbers: {error}") from None


def checked(value: Any, name: str, shape: tuple[int | None, ...], dtype: type | None = np.float64) -> Array:
    """``value`` as a finite array of ``shape``, in which None stands for any length."""
    array = as_array(value, name, dtype)
    found = array.shape
    if len(found) != len(shape) and array.size == 0 and not shape[0]:
        return array.reshape([length or 0 for length in shape])
    # Spare axes of length 1 have one meaning: a batch of one, or OpenCV's (N, 1, 2).
    ones = [axis for axis, length in enumerate(found) if length == 1]
    spare = itertools.combinations(ones, max(0, len(found) - len(shape)))
    array = next((own for own in map(array.squeeze, spare) if _fits(own.shape, shape)), array)
    if not _fits(array.shape, shape):
        wanted = str(shape).replace("None", "N")
        raise ContractError(f"{name} has shape {found}, but must have shape {wanted}.")
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise ContractError(f"{name} holds NaN, infinity or something that is not a number.")
    return array


def _fits(found: tuple[int, ...], shape: tuple[int | None, ...]) -> bool:
    return len(found) == len(shape) and all(n in (None, own) for n, own in zip(shape, found, strict=True))


def stable_order(values: Array) -> Array:
    """A stable ``argsort`` of finite values, by two vectorised sorts, which are several times faster on many."""
    order = np.argsort(values)
    ranks = np.cumsum(values[order[1:]] != values[order[:-1]])
    order[1:] |= ranks << 32  # each value's rank, above its place
    return np.asarray(np.sort(order) & 0xFFFFFFFF)


def covariances(value: Any, name: str, shape: tuple[int, ...]) -> Array:
    """``value`` as symmetric, positive-definite matrices of ``shape``."""
    array = checked(value, name, shape)
    if shape[-1] == 2:  # many small matrices, for which LAPACK would take longer than a detector
        a, b, c, d = array.reshape(-1, 4).T
        if (np.abs(b - c) <= _SYMMETRY_TOLERANCE * np.maximum(a, d)).all() and (
            (a > 0) & (a * d > c * c)
        ).all():
            return array
    if array.size:
        size = np.abs(array).max(axis=(-2, -1), keepdims=True)
        if (np.abs(array - array.swapaxes(-2, -1)) > _SYMMETRY_TOLERANCE * size).any():
            raise ContractError(f"{name} is not symmetric.")
        try:
            np.linalg.cholesky(array)
        except np.linalg.LinAlgError:
            raise ContractError(f"{name} is not positive definite: every variance must exceed 0.") from None
    return array


def probabilities(value: Any, name: str, shape: tuple[int | None, ...]) -> Array:
    """``value`` as numbers from 0 to 1."""
    array = checked(value, name, shape)
    if ((array < 0) | (array > 1 + 1e-6)).any():
        raise ContractError(f"{name} must lie between 0 and 1.")
    return np.minimum(array, 1.0)
