"""The three hooks, and the entries that they return.

A ``target`` is ``"module:Name"``. It is imported only in workers, so registering costs no import.
"""

from collections.abc import Iterable
from typing import Any

import pluggy
from attrs import field, frozen, validators

from snellen.contracts.kinds import KINDS

# A plugin may set ``snellen_api_version`` in its registration module to the one it was written for.
API_VERSION = 1

hookspec = pluggy.HookspecMarker("snellen")
hookimpl = pluggy.HookimplMarker("snellen")

_NAME = validators.matches_re(r"\w[\w.-]*")
_TARGET = validators.matches_re(r"[\w.]+:[\w.]+")


def _strings(value: str | Iterable[str]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)


@frozen(kw_only=True)
class Algorithm:
    """An algorithm's entry in the registry.

    Attributes:
        target: A class, or a plain function with the signature of the kind's method.
        parameters: Values that this name presets, which the user may still override.
        requires: The modules or distributions that it needs beyond Snellen's own requirements, such as ``"cv2"``.
        install: What to give pip to get those modules.
    """

    name: str = field(validator=_NAME)
    kind: str = field(validator=validators.in_(KINDS))
    target: str = field(validator=_TARGET)
    summary: str = ""
    parameters: dict[str, Any] = field(factory=dict)
    requires: tuple[str, ...] = field(default=(), converter=_strings)
    install: str = ""
    citation: str = ""
    licence: str = ""


@frozen(kw_only=True)
class Study:
    """A study's entry in the registry. One name may serve several kinds, with an entry for each.

    Attributes:
        target: A class that follows :class:`Experiment` and is built without arguments.
        version: Raised whenever the stimuli or the meaning of a number change.
        options: The defaults of the settings that users may change with ``--set NAME=VALUE``.
        follows: Which of the settings ``"gain"`` and ``"perturbations"`` it obeys. The report says if one
            was given and is not among them.
    """

    name: str = field(validator=_NAME)
    kind: str = field(validator=validators.in_(KINDS))
    target: str = field(validator=_TARGET)
    summary: str = ""
    version: int = 1
    options: dict[str, Any] = field(factory=dict)
    follows: tuple[str, ...] = field(default=(), converter=_strings)


@frozen(kw_only=True)
class Dataset:
    """A data layout's entry in the registry.

    Attributes:
        target: A class that follows :class:`Layout` and is built without arguments.
        kinds: The kinds of algorithm that it feeds.
        fallback: Whether to try it only after every other layout has declined.
    """

    name: str = field(validator=_NAME)
    target: str = field(validator=_TARGET)
    summary: str = ""
    kinds: tuple[str, ...] = field(
        default=KINDS, converter=_strings, validator=validators.deep_iterable(validators.in_(KINDS))
    )
    fallback: bool = False


@hookspec
def snellen_algorithms() -> Iterable[Algorithm]:  # type: ignore[empty-body]
    """The plugin's algorithms."""


@hookspec
def snellen_studies() -> Iterable[Study]:  # type: ignore[empty-body]
    """The plugin's studies."""


@hookspec
def snellen_datasets() -> Iterable[Dataset]:  # type: ignore[empty-body]
    """The plugin's data layouts."""


HOOKS: dict[str, type[Algorithm | Study | Dataset]] = {
    "snellen_algorithms": Algorithm,
    "snellen_studies": Study,
    "snellen_datasets": Dataset,
}
