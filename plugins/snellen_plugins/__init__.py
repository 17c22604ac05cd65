"""Snellen's own algorithms. They enter by the same entry point as anyone else's."""

import snellen
from snellen_plugins import detectors


@snellen.hookimpl
def snellen_algorithms() -> list[snellen.Algorithm]:
    return [*detectors.ALGORITHMS]
