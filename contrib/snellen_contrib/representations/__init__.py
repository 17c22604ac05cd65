"""Other people's representations."""

from snellen import Algorithm

ALGORITHMS: list[Algorithm] = []
