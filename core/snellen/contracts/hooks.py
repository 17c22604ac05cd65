"""The hooks, and the entries that they return.

A ``target`` is ``"module:Name"``. It is imported only in workers, so registering costs no import.
"""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import pluggy
from attrs import Attribute, field, frozen, validators

from snellen.contracts.errors import UsageError

# A plugin may set ``snellen_api_version`` in its registration module to the one it was written for.
API_VERSION = 1

hookspec = pluggy.HookspecMarker("snellen")
hookimpl = pluggy.HookimplMarker("snellen")

_NAME = validators.matches_re(r"\w[\w.-]*")

EVERY_KIND = "*"


def _target(entry: object, attribute: "Attribute[str]", value: object) -> None:
    """Text of the form ``module:Name``; or none, where that is the default."""
    if value != attribute.default and not (isinstance(value, str) and re.fullmatch(r"[\w.]+:[\w.]+", value)):
        raise ValueError(
            f'The {attribute.name} of a {type(entry).__name__} must be "module:Name", not {value!r}'
        )


def _strings(value: str | Iterable[str]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)


@frozen
class Method:
    """One method of a :class:`Kind`'s algorithms.

    Attributes:
        name: The method's, such as ``"detect"``.
        inputs: What each argument is. ``snellen check`` can make an ``"image"`` and a list of ``"images"``.
        check: As ``"module:Name"``, the class of its result; or a function of ``(method, result, arguments)``
            that returns the result in the form that studies get, or raises :class:`ContractError`.
        empty: A function that gives what a failed call counts as in :meth:`Trial.map`, in place of None.
        batch: Whether it takes a whole data set, and so has ten times the time limit.
        batched: The name of an optional method that makes several of these calls at once. It takes a list for
            each argument, and returns a list of results.
        stands_for: The name of a method in whose place studies may call this one.
    """

    name: str = field(validator=validators.matches_re(r"[^\W\d]\w*"))
    inputs: tuple[str, ...] = field(default=(), converter=_strings)
    check: str = field(default="", validator=_target, kw_only=True)
    empty: str = field(default="", validator=_target, kw_only=True)
    batch: bool = field(default=False, kw_only=True)
    batched: str = field(default="", validator=validators.matches_re(r"([^\W\d]\w*)?"), kw_only=True)
    stands_for: str = field(default="", kw_only=True)

    def is_in(self, algorithm: object) -> bool:
        return _speaks_for(algorithm, self.name, self.stands_for)

    def is_batched_in(self, algorithm: object) -> bool:
        return bool(self.batched) and _speaks_for(algorithm, self.batched, self.name)


def _speaks_for(algorithm: object, name: str, other: str) -> bool:
    """Whether it has the method ``name``. An inherited one cannot speak for a subclass's own ``other``."""
    owners = (vars(own) for own in type(algorithm).__mro__ if vars(own).keys() & {name, other})
    return hasattr(algorithm, name) and name in next(owners, {name: None})


def _methods(given: str | Method | Iterable[str | Method | dict[str, Any]]) -> tuple[Method, ...]:
    return tuple(
        Method(**one) if isinstance(one, dict) else one if isinstance(one, Method) else Method(one)
        for one in ([given] if isinstance(given, str | Method) else given)
    )


@frozen(kw_only=True)
class Kind:
    """A kind of algorithm, such as the detector. Only its name and one method are needed.

    Attributes:
        name, summary: What users call it, and a line about it.
        case: What sentences call one of the independent things that its figures are measured on.
        methods: Each a :class:`Method`, or only its name. The first is required, and the others optional.
        traits: A subclass of :class:`Traits` that declares the kind's own.
        checks: A subclass of :class:`snellen.study.Exerciser`, through which ``snellen check`` calls it.
        template: The Jinja file from which ``snellen new`` writes an algorithm, as ``"package:file"``.
        reference: The name of a familiar, fast algorithm of this kind, which its datasheets are set beside.
        reference_for: In its place, a function of ``(context, algorithm)`` that gives such a name, or "" for none.
        reference_by: ``{condition: {value: name}}``. Where those give none, the reference is chosen after the
            studies, by a condition of their figures.
        infers: A function of ``(trial)`` that tries an algorithm before its headline studies or checks do, and
            gives the traits that it proves to have without declaring them, by name.
        layouts: The names of layouts that feed it although they do not name it, such as ``"images"``.
        takes_arrays: Whether its data may be given from Python as ``(X, y)``.
        stateless: Whether no method but ``fit`` changes the algorithm, so that jobs may take turns with one copy.
        tested_on: The trait or attribute that decides an algorithm's stimuli, if one does.
        protocol: The name of a type. A parameter that is annotated with it takes an algorithm of this kind.
        fitted: An attribute that only a trained instance has. Such an instance is never trained again.
        follows, join: The kind that may stand before it and a ``+``, and the class that joins the two.
        takes_over: ``{kind: trait}``. An algorithm of that kind which has that trait is of this kind instead.
        gives_way: Whether its method has so common a name that it tells the kind only where no other's does.
    """

    name: str = field(validator=_NAME)
    methods: tuple[Method, ...] = field(converter=_methods, validator=validators.min_len(1))
    summary: str = ""
    case: str = "scene"
    traits: str = field(default="", validator=_target)
    checks: str = field(default="", validator=_target)
    template: str = field(default="", validator=_target)
    reference: str = ""
    reference_for: str = field(default="", validator=_target)
    reference_by: dict[str, dict[str, str]] = field(factory=dict, validator=validators.instance_of(dict))
    infers: str = field(default="", validator=_target)
    layouts: tuple[str, ...] = field(default=(), converter=_strings)
    takes_arrays: bool = False
    stateless: bool = False
    tested_on: str = ""
    protocol: str = ""
    fitted: str = ""
    follows: str = ""
    join: str = field(default="", validator=_target)
    takes_over: dict[str, str] = field(factory=dict, validator=validators.instance_of(dict))
    gives_way: bool = False

    @property
    def required(self) -> Method:
        return self.methods[0]

    def method(self, name: str) -> Method:
        """The method of that name. Of one that the kind does not list, nothing is known or checked."""
        return next((method for method in self.methods if method.name == name), None) or Method(name)


@frozen(kw_only=True)
class Algorithm:
    """An algorithm's entry in the registry.

    Attributes:
        name, kind, summary: What users call it, its kind's name, and a line about it.
        target: A class, or a plain function with the signature of the kind's method.
        parameters: Values that this name presets, which the user may still override.
        requires: The modules or distributions that it needs beyond Snellen's own requirements, such as ``"cv2"``.
            Where either of two will do, ``"this or that"``.
        install: What to give pip to get those modules.
        wraps: The full name of a class. An instance of it that lacks the kind's method is given to the target as
            its first argument; with no ``--kind``, only if the target's ``suits(instance)`` is true.
        citation, licence: The work to cite for it, and the terms of its code.
    """

    name: str = field(validator=_NAME)
    kind: str = field(validator=_NAME)
    target: str = field(validator=_target)
    summary: str = ""
    parameters: dict[str, Any] = field(factory=dict)
    requires: tuple[str, ...] = field(default=(), converter=_strings)
    install: str = ""
    wraps: str = ""
    citation: str = ""
    licence: str = ""


@frozen(kw_only=True)
class Study:
    """A study's entry in the registry. One name may serve several kinds, with an entry for each.

    Attributes:
        name, summary: What ``--study`` calls it, and a line about it.
        kind: The kind of algorithm that it tests, or ``"*"`` for every kind.
        target: A class that follows :class:`Experiment` and is built without arguments.
        title: What the report calls it, where its name would tell a newcomer little.
        version: Raised whenever the stimuli or the meaning of a number change.
        options: The defaults of the settings that users may change with ``--set NAME=VALUE``.
        follows: Which of the settings ``"gain"``, ``"camera"`` and ``"perturbations"`` it obeys. The report
            says if one was given and is not among them.
        real: Whether it can be scored against the truth of the user's own data. ``--real-only`` runs no other;
            with that setting it must show nothing else, and skip data that has no truth.
        headline: Whether it gives headline figures. A budget runs such studies first.
        tools: The kinds of the other algorithms that it builds with ``context.build``.
    """

    name: str = field(validator=_NAME)
    kind: str = field(validator=validators.instance_of(str))
    target: str = field(validator=_target)
    summary: str = ""
    title: str = ""
    version: int = 1
    options: dict[str, Any] = field(factory=dict)
    follows: tuple[str, ...] = field(default=(), converter=_strings)
    real: bool = False
    headline: bool = False
    tools: tuple[str, ...] = field(default=(), converter=_strings)


@frozen(kw_only=True)
class Dataset:
    """A data layout's entry in the registry.

    Attributes:
        name, summary: What it is called, and a line about it.
        target: A class that follows :class:`Layout` and is built without arguments.
        kinds: The kinds of algorithm that it feeds; by default, all.
        fallback: Whether to try it only after every other layout has declined.
    """

    name: str = field(validator=_NAME)
    target: str = field(validator=_target)
    summary: str = ""
    kinds: tuple[str, ...] = field(default=(EVERY_KIND,), converter=_strings)
    fallback: bool = False

    def feeds(self, kind: Kind) -> bool:
        return self.name in kind.layouts or not {EVERY_KIND, kind.name}.isdisjoint(self.kinds)


def _numbers(values: Iterable[float]) -> tuple[float, ...]:
    return tuple(value if isinstance(value, int) else float(value) for value in values)


@frozen(kw_only=True)
class Perturbation:
    """A way of making an image worse, which every study that sweeps perturbations then tries.

    Attributes:
        name: What ``--perturb`` calls it.
        apply: A function of ``(image, level, rng)``, where ``image`` is a :class:`snellen.Image`. It returns
            the changed counts, which are then rounded and clipped; or, if it ``moves`` the image's points,
            those and the 3×3 homography from the original.
        levels: Those tested by default, mildest first. If ``unit`` is ``"counts"`` they are given as grey
            levels of 255, and grow with the data's depth.
        neutral: The level that changes nothing. Levels on either side of it make two sweeps, named ``sides``.
        limits: The least and the greatest level that a user may ask for.
        phrase: Names a level in a sentence, as in ``"{:g} px of blur"``, once multiplied by ``shown``.
        log: Whether levels are interpolated and drawn by their logarithms.
        title, axis: Those of its chart.
        label: Names a level under a picture of the eye chart, as in ``"{:g} px"``.
        plain: The name there of each of its sweeps, if ``title`` or ``sides`` will not do.
    """

    name: str = field(validator=_NAME)
    apply: str = field(validator=_target)
    levels: tuple[float, ...] = field(converter=_numbers)
    neutral: float = 0
    limits: tuple[float, ...] = field(default=(0, math.inf), converter=_numbers)
    unit: str = ""
    moves: bool = False
    phrase: str = ""
    shown: float = 1.0
    log: bool = False
    sides: tuple[str, ...] = field(default=(), converter=_strings)
    title: str = ""
    axis: str = ""
    label: str = "{:g}"
    plain: tuple[str, ...] = field(default=(), converter=_strings)

    def __attrs_post_init__(self) -> None:
        self.check(self.levels)
        self.say(self.levels[0])
        self.say(self.levels[0], self.label)
        if self.log and min(self.neutral, self.limits[0]) <= 0:
            raise ValueError(f"{self.name} has log=True, so its neutral level and its limits must exceed 0.")

    def check(self, levels: Sequence[float]) -> None:
        """Refuse levels beyond its limits."""
        least, most = self.limits
        if not levels or not all(least <= level <= most for level in levels):
            unit = " radians" if self.unit == "rad" else ""
            raise UsageError(f"The levels of {self.name} must lie from {least:g} to {most:.4g}{unit}.")

    def say(self, level: float, form: str = "") -> str:
        """A level in words, such as "2 px of blur", or in another ``form`` than its ``phrase``."""
        plain = self.name + " {:g}"
        form, factor = form or self.phrase or plain, self.shown
        if self.unit == "rad" and factor == 1 and form in (plain, "{:g}"):  # people read degrees
            form, factor = form + "°", math.degrees(1)
        return form.format(float(f"{level * factor:.3g}"))


@hookspec
def snellen_kinds() -> Iterable[Kind]:  # type: ignore[empty-body]
    """The plugin's kinds of algorithm."""


@hookspec
def snellen_algorithms() -> Iterable[Algorithm]:  # type: ignore[empty-body]
    """The plugin's algorithms."""


@hookspec
def snellen_studies() -> Iterable[Study]:  # type: ignore[empty-body]
    """The plugin's studies."""


@hookspec
def snellen_datasets() -> Iterable[Dataset]:  # type: ignore[empty-body]
    """The plugin's data layouts."""


@hookspec
def snellen_perturbations() -> Iterable[Perturbation]:  # type: ignore[empty-body]
    """The plugin's ways of making an image worse."""


HOOKS: dict[str, type[Kind | Algorithm | Study | Dataset | Perturbation]] = {
    "snellen_kinds": Kind,
    "snellen_algorithms": Algorithm,
    "snellen_studies": Study,
    "snellen_datasets": Dataset,
    "snellen_perturbations": Perturbation,
}
