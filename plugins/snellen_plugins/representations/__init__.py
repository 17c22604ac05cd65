"""Representations of shape, texture and appearance."""

from snellen import Algorithm

ALGORITHMS: list[Algorithm] = []
