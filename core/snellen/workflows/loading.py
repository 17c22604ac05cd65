"""Naming an algorithm from Python, and building it for direct use."""

from typing import Any

import attrs

from snellen.contracts.errors import UsageError, unknown
from snellen.contracts.kinds import KINDS
from snellen.contracts.spec import Spec, parse
from snellen.engine.blueprint import Blueprint
from snellen.registry.catalogue import catalogue


def specify(algorithm: Any, kind: str | None = None) -> Spec:
    """The :class:`Spec` of a name, or of a live class, instance or function."""
    if kind is not None and kind not in KINDS:
        raise unknown("kind", kind, KINDS)
    if isinstance(algorithm, str):
        return attrs.evolve(parse(algorithm.strip()), kind=kind)
    import cloudpickle

    name = getattr(algorithm, "__name__", type(algorithm).__name__)
    try:
        return Spec(name, kind=kind, pickled=cloudpickle.dumps(algorithm))
    except Exception as error:
        raise UsageError(
            f"{name} cannot be sent to a worker process ({error}). Pass its class, which the worker will "
            "build, or name it as file.py:Name."
        ) from None


def load(algorithm: str, kind: str | None = None) -> Any:
    """Build an algorithm in this process, from its name and parameters.

    Its methods take images as its ``traits`` ask: float32 from 0 to 1 unless they say otherwise.

    >>> load("harris,sigma=2").sigma
    2
    """
    return Blueprint(specify(algorithm, kind), catalogue().lookup()).build()
