"""Estimators that return covariances."""

from snellen import Algorithm

ALGORITHMS: list[Algorithm] = []
