"""Which kind an algorithm is of."""

import inspect
import pkgutil
from typing import Any

from snellen.contracts.errors import ContractError, UsageError
from snellen.contracts.hooks import Algorithm, Kind
from snellen.contracts.known import Known
from snellen.contracts.spec import Spec
from snellen.contracts.traits import Traits


def has_method(target: Any, kind: Kind) -> bool:
    """Whether ``target`` has the method that ``kind`` requires."""
    method = kind.required.name
    if method == "apply":  # scikit-learn's gives a tree's leaves, and torch's visits a network's layers
        owner = next((base.__module__ for base in _classes(target) if method in vars(base)), "")
        is_model = hasattr(target, "predict") and hasattr(target, "get_params")
        if is_model or owner.partition(".")[0] in ("torch", "sklearn"):
            return False
    return callable(getattr(target, method, None))


def is_function(target: Any, known: Known) -> bool:
    return (
        not inspect.isclass(target)
        and callable(target)
        and not any(has_method(target, kind) for kind in known.kinds.values())
        and not hasattr(target, "forward")  # a network, whose traits may be its class's
    )


def before_building(spec: Spec, entry: Algorithm | None, target: Any, known: Known) -> Kind:
    """The kind that its entry names, or else the user, or else its methods."""
    name = spec.name
    if entry:
        kind = known.kind(entry.kind)
        if not (has_method(target, kind) or is_function(target, known)):
            raise ContractError(f"{name} is a {kind.name} without {kind.required.name}().")
        return kind
    called = any("__call__" in vars(base) for base in _classes(target))
    fitting = [kind.name for kind in known.kinds.values() if has_method(target, kind)]
    if spec.kind:
        kind = known.kind(spec.kind)
        if called or kind.name in fitting:
            return kind
        raise UsageError(
            f"{name} is no {kind.name}: it has no {kind.required.name}() of that kind, and cannot be called."
            + (f" Its methods fit: {', '.join(fitting)}." if fitting else "")
        )
    # Between a kind and one that takes over from it, the traits decide once it is built.
    possible = [own for own in fitting if known.kinds[own].takes_over.keys().isdisjoint(fitting)]
    possible = [own for own in possible if not known.kinds[own].gives_way] or possible
    if len(possible) == 1:
        return known.kinds[possible[0]]
    for entry in [] if possible else wrappers(target, known):
        if pkgutil.resolve_name(entry.target).suits(target):
            return known.kind(entry.kind)
    if possible or called:
        raise UsageError(f"Say what {name} is with --kind, one of: {', '.join(possible or known.kinds)}.")
    methods = ", ".join(dict.fromkeys(f"{kind.required.name}()" for kind in known.kinds.values()))
    raise UsageError(f"{name} is not an algorithm: it has none of {methods}.")


def wrappers(target: Any, known: Known) -> list[Algorithm]:
    """The entries that make an algorithm of an object such as ``target``."""
    names = {f"{base.__module__}.{base.__qualname__}" for base in _classes(target)}
    return [entry for entry in known.values() if entry.wraps in names]


def once_built(kind: Kind, traits: Traits, known: Known) -> Kind:
    """The kind that takes over ``kind``'s algorithms with these traits, or else ``kind`` itself."""
    heirs = (heir for heir in known.kinds.values() if kind.name in heir.takes_over)
    return next((heir for heir in heirs if getattr(traits, heir.takes_over[kind.name], False)), kind)


def _classes(target: Any) -> tuple[type, ...]:
    return (target if inspect.isclass(target) else type(target)).__mro__
