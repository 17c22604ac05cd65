"""A straight line through noisy ordinates."""

import numpy as np
from attrs import frozen

from snellen.contracts.arrays import Array
from snellen.contracts.problems import Instance


@frozen
class Line:
    """Rows (x, y) on y = intercept + slope·x, where x is exact and lies from 0 to 100.

    ``points`` is the number of rows.
    """

    points: int = 100

    name = "line"
    parameters = ("intercept", "slope")
    units = ("px", "")
    exact = (0,)

    def draw(self, rng: np.random.Generator) -> Instance:
        truth = rng.uniform([-50, -1], [50, 1])
        x = np.sort(rng.uniform(0, 100, self.points))
        return Instance(np.column_stack([x, truth[0] + truth[1] * x]), truth)

    def residuals(self, measurements: Array, value: Array) -> Array:
        return np.asarray(measurements[:, 1] - value[0] - value[1] * measurements[:, 0])
