"""What a gauge must return."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from snellen import ContractError, Estimate
from snellen.contracts.arrays import as_array


def nothing() -> Estimate:
    return Estimate([])


def reading(method: str, value: Any, arguments: Sequence[Any]) -> Estimate:
    """One number, perhaps with its variance. None and NaN are no reading."""
    if value is None:
        return nothing()
    numbers = value.value if isinstance(value, Estimate) else as_array(value, f"The result of {method}()")
    if numbers.size > 1:
        raise ContractError(
            f"{method}() returned {numbers.size} numbers. Return one, or snellen.Estimate(value, variance), or "
            "None if there is nothing to measure."
        )
    return value if isinstance(value, Estimate) else Estimate(numbers[np.isfinite(numbers)])
