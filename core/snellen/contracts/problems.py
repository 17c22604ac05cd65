"""What an estimator solves."""

from typing import Protocol, runtime_checkable

import numpy as np
from attrs import frozen

from snellen.contracts.arrays import Array


@frozen(eq=False)
class Instance:
    """One case of a problem: noise-free ``measurements``, a row each, and the true parameters."""

    measurements: Array
    truth: Array


@runtime_checkable
class Problem(Protocol):
    """Fixes the measurements' layout, the units, and the minimal parameters that a covariance refers to."""

    @property
    def name(self) -> str: ...

    @property
    def parameters(self) -> tuple[str, ...]: ...

    @property
    def units(self) -> tuple[str, ...]: ...

    def draw(self, rng: np.random.Generator) -> Instance: ...

    def residuals(self, measurements: Array, value: Array) -> Array:
        """How far each row lies from the model ``value``, in the measurements' units: zero at the truth."""
