"""Other people's matchers."""

from snellen import Algorithm

ALGORITHMS: list[Algorithm] = []
