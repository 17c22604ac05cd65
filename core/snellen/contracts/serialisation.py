"""Records to strict JSON and back."""

import math
from collections.abc import Mapping
from typing import Any, TypeVar

import attrs
import cattrs

T = TypeVar("T")

DEEPEST = 32  # lists and tables inside each other

_converter = cattrs.Converter()


@_converter.register_structure_hook
def _float(value: Any, _: object) -> float:
    number = float(value)
    if isinstance(value, str) and not math.isfinite(number):
        raise ValueError(f"{value!r} is not a finite number")
    return number


def check_nesting(content: Any) -> None:
    """Raise a ValueError if lists and dictionaries lie deeper in ``content`` than later code can follow."""
    level: list[Any] = [[content]]
    for _ in range(DEEPEST + 1):
        inner = (part.values() if isinstance(part, dict) else part for part in level)
        if not (level := [item for part in inner for item in part if isinstance(item, dict | list)]):
            return
    raise ValueError(f"it nests more than {DEEPEST} deep")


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
