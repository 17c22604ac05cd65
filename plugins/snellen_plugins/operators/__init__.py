"""Image operators that know their output's variance."""

from snellen import Algorithm

ALGORITHMS: list[Algorithm] = []
