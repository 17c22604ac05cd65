"""What a classifier must return."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from snellen import Array, ContractError
from snellen.contracts.arrays import as_array, probabilities


def labels(method: str, value: Any, arguments: Sequence[Any]) -> Array:
    name = f"The result of {method}()"
    array = as_array(value, name, None)
    array = array[:, 0] if array.shape[1:] == (1,) else array
    if array.shape != (len(arguments[0]),):
        rows = array.ndim == 2 and len(array) == len(arguments[0])
        advice = " If these are probabilities or logits, return scores.argmax(axis=1)." if rows else ""
        raise ContractError(f"{name} has shape {array.shape}, but needs one label for each sample.{advice}")
    return array


def class_probabilities(method: str, value: Any, arguments: Sequence[Any]) -> Array:
    name = f"The result of {method}()"
    array = probabilities(value, name, (len(arguments[0]), None))
    if not np.allclose(array.sum(axis=1), 1, atol=1e-3):
        raise ContractError(f"{name} has rows that do not sum to 1.")
    return array


def scores(method: str, value: Any, arguments: Sequence[Any]) -> Array:
    name = f"The result of {method}()"
    array = as_array(value, name)
    if array.ndim not in (1, 2) or len(array) != len(arguments[0]) or np.isnan(array).any():
        raise ContractError(f"{name} must have a number, or a row of them, for each sample.")
    return array
