"""Other people's classifiers."""

from snellen import Algorithm

ALGORITHMS: list[Algorithm] = []
