"""Holding what a method returned to its kind's contract."""

import functools
import pkgutil
from collections.abc import Sequence
from typing import Any

from snellen.contracts.errors import ContractError
from snellen.contracts.hooks import Method
from snellen.contracts.wording import counted

_resolve = functools.cache(pkgutil.resolve_name)


def check_return(method: Method, value: Any, arguments: Sequence[Any]) -> Any:
    """``value``, as returned for ``arguments``, in the form that studies get; else a :class:`ContractError`."""
    if not method.check:
        return value
    if not isinstance(check := _resolve(method.check), type):
        return check(method.name, value, arguments)
    if isinstance(value, list | tuple) and len(value) == 1 and isinstance(value[0], check):
        value = value[0]  # a batch of one
    if method.empty and (value is None or (isinstance(value, list | tuple) and not value)):
        value = empty_result(method)
    if not isinstance(value, check) and hasattr(check, "recognised"):
        value = value if (own := check.recognised(value)) is None else own
    if not isinstance(value, check):
        wanted = method.check.replace(":", ".")
        raise ContractError(f"{method.name}() returned {type(value).__name__}, not {wanted}.")
    return value


def check_batch(method: Method, values: Any, calls: Sequence[Sequence[Any]]) -> list[Any]:
    """As :func:`check_return`, for what the batched form of ``method`` returned for the arguments of ``calls``."""
    listed = isinstance(values, Sequence) or len(getattr(values, "shape", ())) > 0
    if not listed or len(values) != len(calls):
        given = counted(len(values), "result") if listed else type(values).__name__
        raise ContractError(
            f"{method.batched}() returned {given}, not a list of {counted(len(calls), 'result')}."
        )
    return [check_return(method, value, arguments) for value, arguments in zip(values, calls, strict=True)]


def empty_result(method: Method) -> Any:
    """What a failed call counts as."""
    return _resolve(method.empty)() if method.empty else None
