"""What each method of an algorithm must return."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from snellen.contracts.arrays import Array, as_array, checked, probabilities
from snellen.contracts.errors import ContractError
from snellen.contracts.values import Estimate, Features, Matches

_RECORDS = {"detect": Features, "match": Matches, "candidates": Matches, "estimate": Estimate}


def check_return(method: str, value: Any, arguments: Sequence[Any]) -> Any:
    """``value``, as returned by ``method(*arguments)``, in numpy form; else a :class:`ContractError`."""
    name = f"The result of {method}()"
    match method:
        case _ if method in _RECORDS:
            if not isinstance(value, _RECORDS[method]):
                wanted = _RECORDS[method].__name__
                raise ContractError(f"{method}() returned {type(value).__name__}, not snellen.{wanted}.")
        case "apply" | "variance":
            value = as_array(value, name)
            if value.ndim == 0 or not np.isfinite(value).all():
                raise ContractError(f"{name} must be an array of finite numbers.")
        case "encode" | "decode":
            if not hasattr(value, "__len__") or len(value) != len(arguments[0]):
                raise ContractError(f"{name} must have one entry for each of the {len(arguments[0])} inputs.")
            if hasattr(value, "shape"):
                value = checked(value, name, (None,) * len(value.shape), None)
        case "describe":
            value = checked(value, name, (len(arguments[1]), None), None)
        case "distances":
            value = checked(value, name, (len(arguments[0]), len(arguments[1])))
        case "predict":
            value = as_array(value, name, None)
            for_each_pixel = value.ndim == 3 and value.shape == getattr(arguments[0], "shape", None)
            if value.shape != (len(arguments[0]),) and not for_each_pixel:
                raise ContractError(f"{name} has shape {value.shape}, but needs one label for each sample.")
        case "predict_proba":
            value = probabilities(value, name, (len(arguments[0]), None))
            if not np.allclose(value.sum(axis=1), 1, atol=1e-3):
                raise ContractError(f"{name} has rows that do not sum to 1.")
        case "decision_function":
            value = as_array(value, name)
            if value.ndim not in (1, 2) or len(value) != len(arguments[0]) or np.isnan(value).any():
                raise ContractError(f"{name} must have a number, or a row of them, for each sample.")
    return value


def as_vectors(codes: Any) -> Array:
    """A representation's codes as the rows of a matrix, which is what a classifier takes."""
    try:
        array = as_array(codes, "The codes", None)
    except ContractError:
        array = np.array(None)
    if array.ndim == 0 or array.dtype.kind not in "biuf":
        raise ContractError(
            "A classifier needs codes that are vectors of one length. The study retrieval can "
            "classify other codes, by their own distances."
        )
    return array.reshape(len(array), -1)
