"""Classifiers, each usable as a scikit-learn estimator."""

from snellen import Algorithm

ALGORITHMS: list[Algorithm] = []
