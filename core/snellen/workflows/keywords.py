"""The settings as editors and type checkers see them. Written by ``python tests/support/keywords_module.py``."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

from snellen.contracts.camera import Camera


class Keywords(TypedDict, total=False):
    kind: str | None
    data: str | os.PathLike[str] | tuple[Any, ...] | None
    study: str | Iterable[str] | None
    effort: str | None
    seed: int | None
    noise: float | Iterable[float] | None
    gain: float | None
    camera: str | os.PathLike[str] | Mapping[str, Any] | Camera | None
    perturbations: Mapping[str, float | Iterable[float]] | None
    bit_depth: int | None
    roi: int | Iterable[int] | None
    only: str | None
    group_by: str | None
    options: Mapping[str, Any] | None
    real_only: bool | None
    upto: Mapping[str, int] | None
    requirements: str | Iterable[str] | None
    budget: float | None
    beside: str | None
    jobs: int | None
    scheduler: str | None
    timeout: float | None
    memory: float | None
    pictures: bool | None
