"""Snellen's own algorithms. They enter by the same entry point as anyone else's."""

import snellen
from snellen_plugins import (
    classifiers,
    detectors,
    estimators,
    gauges,
    matchers,
    object_detectors,
    operators,
    representations,
)


@snellen.hookimpl
def snellen_algorithms() -> list[snellen.Algorithm]:
    kinds = (
        detectors,
        object_detectors,
        matchers,
        representations,
        classifiers,
        operators,
        estimators,
        gauges,
    )
    return [algorithm for kind in kinds for algorithm in kind.ALGORITHMS]
