"""Naming an algorithm from Python, and building it for direct use."""

import os
from pathlib import Path
from typing import Any

import attrs

from snellen.contracts.errors import UsageError
from snellen.contracts.masking import with_home
from snellen.contracts.spec import Spec, parse
from snellen.contracts.system import command_lines
from snellen.engine.building.factory import Factory
from snellen.engine.building.targets import find_entry
from snellen.registry.inventory import Inventory, inventory

_SAVED_MODELS = (".pkl", ".pickle", ".joblib", ".skops", ".pt", ".pth")


def specify(algorithm: Any, kind: str | None = None) -> Spec:
    """The :class:`Spec` of a name, or of a live class, instance or function."""
    if isinstance(algorithm, str):
        return attrs.evolve(with_home(parse(os.path.expanduser(algorithm.strip()))), kind=kind)  # noqa: PTH111
    if hasattr(type(algorithm), "__array__"):
        raise UsageError("An array or a frame is not an algorithm. Give a classifier's as data=(X, y).")
    import cloudpickle

    name = getattr(algorithm, "__name__", type(algorithm).__name__)
    try:
        return Spec(name, kind=kind, pickled=cloudpickle.dumps(algorithm))
    except Exception as error:
        raise UsageError(
            f"{name} cannot be sent to a worker process ({error}). Pass its class, which the worker will "
            "build, or name it as file.py:Name."
        ) from None


def refuse_misnamed(spec: Spec, found: Inventory) -> None:
    """Refuse, without importing anything, a name that leads to no algorithm."""
    known = found.lookup()
    if spec.kind is not None:
        known.kind(spec.kind)
    if spec.representation:
        refuse_misnamed(spec.representation, found)
    if spec.pickled is None and spec.name not in known and (advice := _advice_on_path(spec.name)):
        raise UsageError(f"{spec.name} is not an installed algorithm. {advice}")
    try:
        find_entry(spec, known)
    except UsageError as error:
        if not str(error).startswith("Unknown"):
            raise
        lines = [
            str(error),
            "`snellen list` shows those installed. Name a class as module:Name or file.py:Name.",
        ]
        raise found.explained(UsageError("\n".join(lines))) from None


def _advice_on_path(name: str) -> str | None:
    """For a file or a folder that was given in an algorithm's place."""
    if name.endswith(".onnx") or os.path.isfile(f"{name}/preprocessor_config.json"):  # noqa: PTH113
        return f"If it is a classifier, name it as {command_lines.quote(f'image-classifier,model={name}')}"
    if name.endswith(".csv") and not os.path.exists(name):  # noqa: PTH110
        return "Nor is there such a file."
    if name.endswith(_SAVED_MODELS):
        return "A saved model can run code, so load it yourself in a file, and name it as mine.py:model."
    if ":" in name or name.endswith(".py") or not os.path.exists(name):  # noqa: PTH110 (it never raises)
        return None
    if Path(name, "pyproject.toml").is_file():
        return f"Install it first: snellen install -e {command_lines.quote(name)}"
    if Path(name, "results.json").is_file():
        return "It is a finished run, which `snellen report` and `snellen compare` take."
    return f"If it is your data, give it as --data {command_lines.quote(name)}"


def load(algorithm: str, kind: str | None = None) -> Any:
    """Build an algorithm in this process, from its name and parameters.

    Its methods take images as its ``traits`` ask: float32 from 0 to 1 unless they say otherwise.

    Args:
        algorithm: A name as on the command line, such as ``"harris,sigma=2"`` or ``"file.py:Name"``.
        kind: What a plain function is, such as ``"detector"``.

    Raises:
        UsageError: If the name or a parameter is unknown.

    >>> load("harris,sigma=2").sigma
    2
    """
    return factory_for(algorithm, kind).build()


def factory_for(algorithm: Any, kind: str | None = None) -> Factory:
    """The algorithm, imported into this process and ready to build."""
    spec, found = specify(algorithm, kind), inventory()
    refuse_misnamed(spec, found)
    return Factory(spec, found.lookup())
