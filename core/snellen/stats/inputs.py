"""The checks that the statistics share. A bad argument raises a :class:`UsageError` that names it."""

import numpy as np
from numpy.typing import ArrayLike

from snellen.contracts.arrays import Array, checked, covariances, probabilities
from snellen.contracts.errors import ContractError, UsageError


class Undetermined(UsageError):
    """The data are well formed, but too few or too degenerate to settle the fit."""


def finite(value: ArrayLike, name: str, shape: tuple[int | None, ...] | None = None) -> Array:
    """``value`` as finite floats, or else a :class:`UsageError` that calls it ``name``.

    It is a copy, and must have the ``shape``, if that is given. None in a shape stands for any length.
    """
    try:
        return checked(value, name, (None,) * np.ndim(value) if shape is None else shape)
    except ContractError as error:
        raise UsageError(str(error)) from None


def positive(value: ArrayLike, name: str, *, or_zero: bool = False) -> Array:
    """As :func:`finite` of ``value`` and ``name``, for numbers above 0, or with ``or_zero`` at least 0."""
    array = finite(value, name)
    if (array < 0 if or_zero else array <= 0).any():
        raise UsageError(f"{name} must be {'0 or more' if or_zero else 'above 0'}, not {array.min():g}.")
    return array


def chances(value: ArrayLike, name: str) -> Array:
    try:
        return probabilities(value, name, (None,) * np.ndim(value))
    except ContractError as error:
        raise UsageError(str(error)) from None


def positive_definite(value: ArrayLike, name: str, shape: tuple[int, ...]) -> Array:
    try:
        return covariances(value, name, shape)
    except ContractError as error:
        raise UsageError(str(error)) from None


def spread_over(value: Array, name: str, shape: tuple[int, ...]) -> Array:
    """``value`` broadcast to ``shape``."""
    try:
        return np.broadcast_to(value, shape)
    except ValueError:
        raise UsageError(f"{name} has shape {value.shape}, which does not suit {shape}.") from None
