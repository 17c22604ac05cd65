"""Building an algorithm from its target and its parameters."""

import copy
import functools
import inspect
import pkgutil
import re
from types import SimpleNamespace
from typing import Any

import attrs

import snellen
from snellen.contracts.errors import ContractError, UsageError, unknown
from snellen.contracts.hooks import Kind
from snellen.contracts.known import Known
from snellen.contracts.padding import Padded
from snellen.contracts.serialisation import plain
from snellen.contracts.settings import derive_seed
from snellen.contracts.spec import Spec, format_value, parse
from snellen.contracts.traits import Traits, values_of
from snellen.engine.building import kind_of
from snellen.engine.building.called import Called
from snellen.engine.building.prefitted import Prefitted
from snellen.engine.building.targets import find_entry, find_target

SEED_NAMES = ("seed", "random_state")

_ACCEPTED: dict[str, tuple[type, ...]] = {"bool": (bool,), "int": (int,), "float": (int, float)}


class Factory:
    """An algorithm's target and parameters, checked and ready to build any number of times."""

    def __init__(self, spec: Spec, known: Known) -> None:
        self.spec, self.known = spec, known
        self.entry = find_entry(spec, known)
        self.target = find_target(spec, self.entry)
        self._is_class = inspect.isclass(self.target)
        self._is_function = kind_of.is_function(self.target, known)
        joining = [kind for kind in known.kinds.values() if kind.join]
        if spec.representation and not spec.kind:
            fitting = [kind for kind in joining if kind_of.has_method(self.target, kind)]
            self.spec = attrs.evolve(spec, kind=(fitting or joining)[0].name)
        self.kind = kind_of.before_building(self.spec, self.entry, self.target, known)
        self.first: Factory | None = None  # of a pair joined by +
        if spec.representation:
            self.first = Factory(attrs.evolve(spec.representation, kind=self.kind.follows), known)
            if self.first.kind.name != self.kind.follows:
                pairs = " or ".join(f"a {kind.follows} to a {kind.name}" for kind in joining)
                raise UsageError(
                    f"+ joins {pairs}, but {spec} joins a {self.first.kind.name} to a {self.kind.name}."
                )
        self.declared, open_ended = self._declared()
        self.given = (self.entry.parameters if self.entry else {}) | spec.parameters
        self._wrapper, self._for_wrapper = self._wrapping()
        self.declared |= self._for_wrapper
        for name, value in self.given.items():
            if name in self.declared:
                self._check_type(self.declared[name], value)
            elif not open_ended:
                raise unknown(f"parameter of {spec.name}:", name, self.declared)
        self.values = {name: parameter.default for name, parameter in self.declared.items()} | self.given
        for name, value in self.values.items():
            if value is inspect.Parameter.empty:
                raise UsageError(f"{name} has no default, so give it a value: {spec},{name}=...")
        self.parts = self._nested()
        if self.first:
            self.values |= {f"{self.kind.follows}.{name}": v for name, v in self.first.values.items()}

    def part(self, kind: str) -> "Factory":
        """The algorithm of this kind in a joined pair, on its own."""
        if self.first is None:
            raise ContractError(f"{self.spec} is not a pair joined by +.")
        second = copy.copy(self)
        second.first = None
        return {self.first.kind.name: self.first, self.kind.name: second}[kind]

    @property
    def inside(self) -> list["Factory"]:
        return [part for part in (*self.parts.values(), self.first) if part]

    def names(self) -> set[str]:
        """Its own name, and those of all the algorithms inside it."""
        return {self.spec.name}.union(*(part.names() for part in self.inside))

    @property
    def seeded(self) -> bool:
        """Whether it, or an algorithm inside it, takes a seed."""
        return not self.declared.keys().isdisjoint(SEED_NAMES) or any(part.seeded for part in self.inside)

    def build(self, seed: int | None = None, **changes: Any) -> Any:
        """A new algorithm. ``seed`` is mixed into its own, so that a user's choice still tells runs apart."""
        algorithm = self._build(seed, **changes)
        multiple = getattr(getattr(algorithm, "traits", None), "size_multiple", 1)
        return Padded(algorithm, self.kind, multiple) if multiple > 1 else algorithm

    def _build(self, seed: int | None, /, **changes: Any) -> Any:
        if self.first:
            first, second = self.first.build(seed), self.part(self.kind.name).build(seed, **changes)
            return pkgutil.resolve_name(self.kind.join)(first, second, traits_of(first), traits_of(second))
        arguments = self.given | {name: part.build(seed) for name, part in self.parts.items()} | changes
        for name in SEED_NAMES:
            if seed is not None and name in self.declared:
                own = self.values[name] if isinstance(self.values[name], int) else None
                # The same seed, whether it is named as of this kind or taken over by it.
                arguments[name] = (
                    derive_seed(seed, min(self.kind.takes_over, default=self.kind.name), own) % 2**31
                )
        outer = {name: arguments.pop(name) for name in self._for_wrapper}
        if self._is_class:
            algorithm = self.target(**arguments)
            # scikit-learn's estimators may not refuse a value in __init__, so they get this chance.
            getattr(algorithm, "check_parameters", lambda: None)()
            return self._as_its_kind(algorithm, outer)
        if self._is_function:
            method = {self.kind.required.name: functools.partial(self.target, **arguments)}
            return SimpleNamespace(**(getattr(self.target, "__dict__", {}) | method))
        trained = hasattr(self.target, self.kind.fitted)
        # A shallow copy of a pipeline would share its steps, and so carry one fold's learning into the next.
        learns = self.kind.method("fit") in self.kind.methods and hasattr(self.target, "fit") and not trained
        instance = (copy.deepcopy if learns else copy.copy)(self.target)
        for name, value in arguments.items():
            setattr(instance, name, value)
        instance = self._as_its_kind(instance, outer)
        return Prefitted(instance) if trained else instance

    def identify(self, algorithm: Any) -> tuple[Kind, snellen.Traits]:
        """A built algorithm's kind, and its traits with that kind's defaults, free of any plugin's class."""
        given = traits_of(algorithm)
        kind = kind_of.once_built(self.kind, given, self.known)
        values = values_of(given)
        if kind.traits:
            own = pkgutil.resolve_name(kind.traits)
            declared = attrs.fields_dict(own).keys() & values
            values |= values_of(own(**{name: values[name] for name in declared}))
        built_in = {name: values.pop(name) for name in attrs.fields_dict(snellen.Traits).keys() & values}
        return kind, snellen.Traits(**built_in, added=plain(values))

    def _wrapping(self) -> tuple[Any, dict[str, inspect.Parameter]]:
        """The class that makes an algorithm of the target, if it needs one, and the given parameters that are its."""
        entries = [own for own in kind_of.wrappers(self.target, self.known) if own.kind == self.kind.name]
        if not entries or kind_of.has_method(self.target, self.kind):
            return None, {}
        wrapper, spare = pkgutil.resolve_name(entries[0].target), self.given.keys() - self.declared
        _, *parameters = inspect.signature(wrapper).parameters.values()
        return wrapper, {own.name: own for own in parameters if own.name in spare}

    def _as_its_kind(self, algorithm: Any, outer: dict[str, Any]) -> Any:
        if kind_of.has_method(self.target, self.kind):
            return algorithm
        if self._wrapper:
            return self._wrapper(algorithm, **outer)
        return Called(algorithm, self.kind.required.name)

    def _declared(self) -> tuple[dict[str, inspect.Parameter], bool]:
        """The named parameters, and whether any other is accepted too."""
        instance = not (self._is_class or self._is_function)
        try:
            listed = list(
                inspect.signature(type(self.target) if instance else self.target).parameters.values()
            )
        except ValueError:  # compiled code may have no signature
            return {}, True
        if self._is_function:  # its leading arguments are its input, and the rest its parameters
            without_default = sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in listed)
            listed = listed[len(self.kind.required.inputs) or without_default :]
        if instance:
            listed = [
                p.replace(default=getattr(self.target, p.name)) for p in listed if _holds(self.target, p)
            ]
        named = {p.name: p for p in listed if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
        return named, any(p.kind is p.VAR_KEYWORD for p in listed)

    def _check_type(self, parameter: inspect.Parameter, value: Any) -> None:
        wanted = annotation(parameter)
        if type(value) in (str, int, float, bool, list, Spec) and type(value) not in _ACCEPTED.get(
            wanted, (type(value),)
        ):
            raise UsageError(
                f"{parameter.name} of {self.spec.name} must be of type {wanted}, not {format_value(value)}."
            )

    def _nested(self) -> dict[str, "Factory"]:
        """A factory for each parameter that names another algorithm."""
        parts, protocols = {}, {kind.protocol: kind.name for kind in self.known.kinds.values()}
        for name, value in self.values.items():
            words = re.findall(r"\w+", annotation(self.declared[name])) if name in self.declared else []
            kind = next((protocols[word] for word in words if word in protocols), None)
            if kind and isinstance(value, str):
                value = parse(value)
            if isinstance(value, Spec):
                parts[name] = Factory(attrs.evolve(value, kind=kind), self.known)
                if kind and parts[name].kind.name != kind:
                    raise UsageError(
                        f"{name} must be a {kind}, but {value.name} is a {parts[name].kind.name}."
                    )
        return parts


def annotation(parameter: inspect.Parameter) -> str:
    """A parameter's type as text, whether or not its module postpones annotations."""
    if parameter.annotation is parameter.empty:
        return ""
    written = parameter.annotation
    return written if isinstance(written, str) else inspect.formatannotation(written)


def traits_of(algorithm: Any) -> Traits:
    traits = getattr(algorithm, "traits", snellen.Traits())
    if not isinstance(traits, Traits):
        raise ContractError(f"traits must be a snellen.Traits, not {type(traits).__name__}.")
    return traits


def _holds(instance: Any, parameter: inspect.Parameter) -> bool:
    return parameter.kind is not parameter.VAR_KEYWORD and hasattr(instance, parameter.name)
