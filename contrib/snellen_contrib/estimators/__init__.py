"""Other people's estimators."""

from snellen import Algorithm

ALGORITHMS: list[Algorithm] = []
