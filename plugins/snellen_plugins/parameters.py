"""The checks of an algorithm's parameters."""

from typing import Any

import numpy as np

from snellen import UsageError


def within(name: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise UsageError(f"{name} must be from {least:g} to {most:g}, not {value}.")


def one_of(name: str, value: str, *choices: str) -> None:
    if value not in choices:
        raise UsageError(f"{name} must be {' or '.join(choices)}, not {value!r}.")


def require_positive(**parameters: Any) -> None:
    """Each must be a finite number above 0, or None."""
    for name, value in parameters.items():
        number = isinstance(value, int | float | np.number) and not isinstance(value, bool)
        if value is not None and not (number and 0 < value < np.inf):
            raise UsageError(f"{name} must be a number above 0, not {value!r}.")


def require_count(**parameters: Any) -> None:
    """Each must be a whole number above 0, or None."""
    require_positive(**parameters)
    for name, value in parameters.items():
        if value is not None and not isinstance(value, int | np.integer):
            raise UsageError(f"{name} must be a whole number, not {value!r}.")
