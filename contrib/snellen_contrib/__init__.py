"""Adapters for other people's algorithms. Each library is imported only when its adapter is used."""

import snellen
from snellen_contrib import opencv


@snellen.hookimpl
def snellen_algorithms() -> list[snellen.Algorithm]:
    return [*opencv.ALGORITHMS]
