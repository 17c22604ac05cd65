"""What an estimator solves."""

from typing import Protocol, runtime_checkable

import numpy as np
from attrs import frozen

from snellen.contracts.arrays import Array


@frozen(eq=False)
class Instance:
    """One case of a problem: noise-free ``measurements``, a row each, and the (K,) parameters that are the ``truth``."""

    measurements: Array
    truth: Array


@runtime_checkable
class Problem(Protocol):
    """Fixes the measurements' layout, the units, and the minimal parameters that a covariance refers to.

    Optional:
        noise: A typical standard deviation of the measurements. By default 1.
        exact: The numbers of the columns that have no noise. By default none.
        sweep: ``(name, levels)``, a condition worth varying, which ``draw`` takes as a keyword.
        information(instance): The (K, K) Fisher information at unit noise. It is needed only where a
            row's residuals depend on other rows, and they must then be scaled to the noise's variance.
    """

    @property
    def name(self) -> str: ...

    @property
    def parameters(self) -> tuple[str, ...]: ...

    @property
    def units(self) -> tuple[str, ...]:
        """One for each parameter. Errors in ``"rad"`` are taken the short way round."""

    def draw(self, rng: np.random.Generator) -> Instance: ...

    def residuals(self, measurements: Array, value: Array) -> Array:
        """(N,) or (N, d): how far each row is from the model ``value``, on any scale. Zero at the truth."""
