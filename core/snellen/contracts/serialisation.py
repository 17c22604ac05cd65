"""Records to strict JSON and back."""

import math
from collections.abc import Mapping
from typing import Any, TypeVar

import attrs
import cattrs

T = TypeVar("T")

_converter = cattrs.Converter()


def plain(value: Any) -> Any:
    """``value`` as dictionaries, lists, strings and finite numbers. NaN and infinity become None."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=str)
    if attrs.has(type(value)):
        return plain(attrs.asdict(value, recurse=False))
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    return str(value)


def structure(content: Any, record: type[T]) -> T:
    """Plain ``content`` as a ``record``; else a ValueError that says which field is wrong."""
    try:
        return _converter.structure(content, record)
    except (cattrs.BaseValidationError, TypeError, ValueError) as error:
        raise ValueError("; ".join(cattrs.transform_error(error)[:3])) from None
