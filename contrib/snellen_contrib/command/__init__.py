"""Algorithms in any language, run as programs."""

from snellen import Algorithm

ALGORITHMS: list[Algorithm] = []
