"""Matchers, which pair the points of two images."""

from snellen import Algorithm

ALGORITHMS: list[Algorithm] = []
