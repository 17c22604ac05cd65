"""Adapters for other people's algorithms. Each library is imported only when its adapter is used."""

import snellen
from snellen_contrib import (
    classifiers,
    command,
    detectors,
    estimators,
    matchers,
    object_detectors,
    representations,
)


@snellen.hookimpl
def snellen_algorithms() -> list[snellen.Algorithm]:
    groups = (detectors, object_detectors, matchers, representations, classifiers, estimators, command)
    return [algorithm for group in groups for algorithm in group.ALGORITHMS]
