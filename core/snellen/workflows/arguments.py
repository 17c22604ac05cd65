"""The arguments of the Python API: each is brought to one form, or refused with the form that it needs."""

import inspect
import os
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from snellen.contracts.camera import Camera
from snellen.contracts.errors import unknown
from snellen.workflows.choices import SETTINGS
from snellen.workflows.conversion import MISFITS, converted, converter, path
from snellen.workflows.profiles.camera_files import as_camera

__all__ = ["MISFITS", "converted", "converter", "path", "settings", "takes_settings"]

F = TypeVar("F", bound=Callable[..., Any])

converter.register_structure_hook(Camera, lambda value, _: as_camera(value))


def settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a run's settings that are not None, each as its declared type."""
    for name in given.keys() - SETTINGS.keys():
        raise unknown("argument", name, SETTINGS)
    return {
        name: (name == "data" and _table(value))
        or converted(name, value, SETTINGS[name].type, SETTINGS[name].spelling.form)
        for name, value in given.items()
        if value is not None
    }


def _table(data: Any) -> Any:
    """The features of ``data=(X, y)``, or None for data of any other form."""
    if isinstance(data, str | os.PathLike):
        return None
    from snellen.data.sets.tabular.in_memory import GivenFeatures, given_features

    if isinstance(data, tuple) and len(data) in (2, 3) and not isinstance(data[0], str | os.PathLike):
        return given_features(*data)
    return data if isinstance(data, GivenFeatures) else None


def takes_settings(function: F) -> F:
    """Spell out ``**settings`` in the signature and in the docstring, for ``help()``."""
    signature = inspect.signature(function)
    *own, _ = signature.parameters.values()
    own += [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in SETTINGS]
    function.__signature__ = signature.replace(parameters=own)  # type: ignore[attr-defined]
    lines = [f"{name}: {entry.described}" for name, entry in SETTINGS.items()]
    function.__doc__ = inspect.cleandoc(function.__doc__ or "").replace("{settings}", "\n    ".join(lines))
    return function
