"""What a gauge must return."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from snellen import ContractError, Estimate, TrialFailed
from snellen.contracts.arrays import as_array
from snellen.study.diagnosis.broken import Broken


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


def attempt(measure: Callable[[Any], Any], image: Any) -> tuple[float, str]:
    """The reading or NaN, and any exception in words: to raise where there is no part to see is no failure."""
    try:
        return next(iter(reading("measure", measure(image), ()).value), math.nan), ""
    except TrialFailed:
        raise
    except (Exception, SystemExit) as error:
        return math.nan, str(Broken.of("measure", error))
