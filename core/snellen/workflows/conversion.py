"""Bringing a value to a declared type, or refusing it with the form that it needs."""

import os
import reprlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, get_args, get_origin

import cattrs

from snellen.contracts.errors import UsageError

# How a message names each type: one of it, and several.
_NOUNS: dict[Any, tuple[str, str]] = {
    str: ("text", "texts"),
    int: ("a whole number", "whole numbers"),
    float: ("a number", "numbers"),
    bool: ("True or False", ""),
    Path: ("a path", "paths"),
}
_LISTS: set[Any] = {tuple, list}
_TABLES: set[Any] = {dict}
MISFITS = (TypeError, ValueError, OverflowError)

# Left to itself cattrs would coerce, and read "2,5" as three items and 1.5 as 1.
converter = cattrs.Converter(detailed_validation=False)


def _exactly(value: Any, form: Any) -> Any:
    if not isinstance(value, form):
        raise TypeError
    return value


def _number(value: Any, form: type) -> Any:
    if isinstance(value, str | bool) or (form is int and value != int(value)):
        raise TypeError
    return form(value)


def _several(value: Any, form: Any) -> Any:
    """One value stands for a list of one."""
    items = value if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else [value]
    return get_origin(form)(converter.structure(item, get_args(form)[0]) for item in items)


def _by_name(value: Any, form: Any) -> dict[str, Any]:
    items = _exactly(value, Mapping).items()
    return {_exactly(name, str): converter.structure(item, get_args(form)[1]) for name, item in items}


def _path(value: Any, _: type) -> Path:
    return Path(os.path.expanduser(value))  # noqa: PTH111 (Path's raises if a name starts with ~ and is no user's)


for _form, _hook in {str: _exactly, bool: _exactly, int: _number, float: _number, Path: _path}.items():
    converter.register_structure_hook(_form, _hook)
converter.register_structure_hook_func(lambda form: get_origin(form) in _LISTS, _several)
converter.register_structure_hook_func(lambda form: get_origin(form) in _TABLES, _by_name)


def converted(name: str, value: Any, form: Any, wanted: str = "") -> Any:
    """The argument ``name`` as the type ``form``. ``wanted`` puts that in words, where the usual ones will not do.

    >>> converted("noise", range(2), list[float])
    [0.0, 1.0]
    """
    try:
        return converter.structure(value, form)
    except UsageError:
        raise
    except MISFITS:
        wanted = wanted or (
            "{}, or a list of {}".format(*_NOUNS[get_args(form)[0]]) if get_args(form) else _NOUNS[form][0]
        )
        raise UsageError(f"{name} must be {wanted}, not {_shown(value)}.") from None


def path(name: str, value: Any) -> Path:
    """The argument ``name`` as a path, in which ``~`` is the home folder."""
    return Path(converted(name, value, Path))


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple) and any(hasattr(item, "ndim") and item.ndim for item in value):
        return f"this {type(value).__name__}"
    simple = isinstance(value, str | int | float | list | tuple | dict | None)
    return reprlib.repr(value) if simple else f"this {type(value).__name__}"
