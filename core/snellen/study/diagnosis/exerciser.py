"""Calling every method of an algorithm of any kind, and seeing what goes wrong."""

import functools
import pkgutil
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from typing import TYPE_CHECKING, Any, ClassVar, Self

import attrs
import numpy as np
from attrs import define, field

from snellen import Array, Context, ContractError, Finding, Image, Kind, Method, Skip, Traits, TrialFailed
from snellen.contracts.returns import check_batch, check_return
from snellen.study.diagnosis.broken import Broken
from snellen.study.diagnosis.inputs import INPUT_SUSPICIONS
from snellen.study.diagnosis.samples import Pattern, Sample
from snellen.study.diagnosis.suspicions import Suspicion, Tried, try_suspicions

if TYPE_CHECKING:
    from snellen.study.diagnosis.checks import Check
    from snellen.study.steps import Done, Step

Layout = Callable[[Array], Array]
Call = Callable[..., Any]
Has = Callable[[str], bool]

DISPARITY = 3  # px between the images of a pair
TRAINING_IMAGES = 72
PLACES: dict[Pattern, str] = {"scene": "on a drawn scene", "photograph": "on photographs"}
_SOUND = 0.9  # the mean mark from which no mistake is suspected


def _directly(method: str, call: Call, *arguments: Any) -> Any:
    return call(*arguments)


@define(eq=False)
class Answer:
    """What each method returned, and the methods that wrote into their arguments.

    ``calls`` has the arguments and the result of each method that has a batched form.
    """

    values: dict[str, Any] = field(factory=dict)
    mutating: list[str] = field(factory=list)
    calls: dict[str, tuple[tuple[Any, ...], Any]] = field(factory=dict)


@define(eq=False, slots=False)
class Exerciser:
    """One algorithm, ready to be shown samples. As it stands it calls each method that takes only images.

    A kind's subclass overrides :meth:`exercise` to make other inputs, and may add checks and findings.

    Attributes:
        own_checks: The kind's own, by name.
        omits: The names of the common checks that mean nothing for the kind.
        suspicions: The mistakes whose remedies are tried on it, each made by :meth:`changed` and judged by
            :meth:`mark`. A kind adds its own to these.
        working: What the mean of those marks is called.
        finds: What it returns any number of, such as ``"point"``, if that may be none.
        seeks: What :meth:`findings` looks for, as the start of a list in a sentence.
        kind, traits, seed: The algorithm's kind and traits, and the seed of its samples.
        build: Makes a new copy, with the same seed each time.
        seeded: Whether it takes a seed, and so may draw random numbers from it.
        watch: Makes a call of the named method, under a time limit if there is one.
        recode, around: As in :meth:`changed`.
        pattern: What its :attr:`awkward` sample shows.
        context: That of the study, with the user's data, if it runs in one.
        recalled: The marks that :meth:`recall` found, by sample. They do not hold once it is :meth:`changed`.
        outputs: How many results with anything in them have been seen.
    """

    own_checks: ClassVar[Mapping[str, "Check"]] = {}
    omits: ClassVar[tuple[str, ...]] = ("covariances", "probabilities")
    suspicions: ClassVar[Sequence[Suspicion[Any]]] = INPUT_SUSPICIONS
    working: ClassVar[str] = "the share of trials in which it works"
    finds: ClassVar[str] = ""
    seeks: ClassVar[str] = ""

    kind: Kind
    traits: Traits
    build: Callable[[], Any]
    seeded: bool
    watch: Callable[[str, Callable[[], Any]], Any] = lambda method, call: call()
    seed: int = 0
    recode: Layout = np.asarray
    around: Call = _directly
    pattern: Pattern = "scene"
    context: Context | None = None
    recalled: Mapping[int, bool] = field(factory=dict, init=False)
    outputs: int = field(default=0, init=False)
    _twins: dict[Pattern, Any] = field(factory=dict, init=False)
    mutates_in_fit: bool = field(default=False, init=False)
    _outcomes: dict[Sample, Answer | Broken] = field(factory=dict, init=False)

    @classmethod
    def recall(cls, context: Context, done: "Done") -> tuple[Sequence["Step[Any]"], dict[int, bool]]:
        """Steps of the kind's studies that it waits for, and then which of the user's samples they got right."""
        return [], {}

    def exercise(self, call: Call, has: Has, sample: Sample) -> None:
        """``call(method, *arguments)`` each method that the algorithm ``has``, on input made from ``sample``."""
        for method in self.kind.methods:
            showable = method.inputs == ("images",) or set(method.inputs) == {"image"}
            if method is self.kind.required or (showable and has(method.name) and method.name != "fit"):
                call(method.name, *self._inputs(method.name, sample, 2))

    def training(self) -> list[Any]:
        """The arguments of ``fit``."""
        return self._inputs("fit", attrs.evolve(self.ordinary, seed=self.seed + 1), TRAINING_IMAGES)

    def _inputs(self, method: str, sample: Sample, count: int) -> list[Any]:
        """A list of ``count`` images, or else one view of a scene for each argument, as a stereo rig has."""
        inputs = self.kind.method(method).inputs
        if inputs == ("images",):
            return [self.images(sample, count)]
        if set(inputs) != {"image"}:
            raise Skip(
                f"It builds, but the kind {self.kind.name} gives no way to make inputs for {method}()."
            )
        sample = self._suited(sample) if self.learns else sample
        shifts = range(0, DISPARITY * len(inputs), DISPARITY)
        wide = attrs.evolve(sample, width=sample.width + shifts[-1]).image()
        return [self.pixels(wide.crop(x, 0, sample.width, sample.height)) for x in shifts]

    def response(self) -> Any:
        """Its answer to an input with plenty in it. It raises :class:`Broken` if the call fails."""
        if isinstance(outcome := self.outcome(self.awkward), Broken):
            raise outcome
        return outcome.values

    def works(self) -> bool:
        """Whether that answer shows that it has seen what is in the image."""
        return self.response() is not None

    def mark(self) -> Array:
        """How well it does on :attr:`awkward`, as marks from 0 to 1. A kind that knows the truth gives many."""
        return np.array([float(self.works())])

    def findings(self, in_datasheet: bool) -> Iterator[Finding | tuple[str, str]]:
        """Each mistake that is particular to the kind, as a finding or as the code and the message of a breach."""
        yield from ()

    def changed(self, *, recode: Layout = np.asarray, around: Call = _directly, **traits: Any) -> Self:
        """The algorithm with a remedy made.

        Args:
            recode: Changes each image after it has been converted as the traits ask.
            around: A function of ``(method, call, *arguments)`` that stands in for ``call(*arguments)``, and so
                may change the arguments or the result.
            traits: Those that it should have declared.
        """

        def both(method: str, call: Call, *arguments: Any) -> Any:
            return around(method, functools.partial(self.around, method, call), *arguments)

        changes = {"recode": lambda image: recode(self.recode(image)), "around": both}
        twin = attrs.evolve(self, traits=attrs.evolve(self.traits, **traits), **changes)  # type: ignore[arg-type]
        if not self.learns:  # a network may take seconds to build
            twin.first = self.first
        return twin

    def on(self, pattern: Pattern) -> Self:
        """The same algorithm, tried on images of that pattern."""
        if pattern != self.pattern and pattern not in self._twins:
            self._twins[pattern] = twin = attrs.evolve(self, pattern=pattern)
            vars(twin).update(
                {name: vars(self)[name] for name in ("first", "algorithm") if name in vars(self)}
            )
        return self._twins.get(pattern, self)  # type: ignore[no-any-return]

    @functools.cached_property
    def _marked(self) -> Array | Broken:
        try:
            return self.mark()
        except Broken as broken:
            return broken

    @property
    def failure(self) -> Broken | None:
        """How it fails on :attr:`awkward`, if it does."""
        return self._marked if isinstance(self._marked, Broken) else None

    @property
    def marks(self) -> Array:
        return np.zeros(1) if isinstance(self._marked, Broken) else self._marked

    @property
    def in_doubt(self) -> bool:
        """Whether it does badly enough for remedies that cost calls to be worth trying."""
        return bool(self.marks.mean() < _SOUND)

    @functools.cached_property
    def tried(self) -> Tried[Any]:
        """The :attr:`suspicions` that hold, and the algorithm mended, so that one mistake hides no other."""

        def test(pattern: Pattern) -> Callable[[Any], Array]:
            return lambda own: own.on(pattern).marks

        places = self.places if self.takes_images else {self.pattern: "on synthetic input"}
        tests = {where: test(pattern) for pattern, where in places.items()}
        return try_suspicions(self, self.suspicions, tests, self.working, together=3)

    @property
    def places(self) -> Mapping[Pattern, str]:
        """The patterns on which a remedy is tried, each as a phrase."""
        return PLACES

    @property
    def awkward(self) -> Sample:
        """A sample with plenty in it, whose sides differ and are multiples of nothing."""
        usual = self.ordinary
        return attrs.evolve(usual, height=usual.height + 3, width=usual.width + 69, pattern=self.pattern)

    @property
    def takes_images(self) -> bool:
        return not {"image", "images"}.isdisjoint(self.kind.required.inputs)

    @property
    def learns(self) -> bool:
        return self.kind.method("fit") in self.kind.methods and hasattr(self.first, "fit")

    @property
    def ordinary(self) -> Sample:
        """A square sample that any algorithm should manage."""
        side = max(40 if self.learns else 128, self.traits.smallest_image)
        return Sample(side, side, seed=self.seed % 1000)

    @functools.cached_property
    def first(self) -> Any:
        """The first copy to be built, for reading its attributes."""
        return self.build()

    @functools.cached_property
    def algorithm(self) -> Any:
        """The copy that is used again and again, fitted if it learns."""
        return self._fitted(self.first, np.array)

    def copy(self, layout: Layout = np.array) -> Any:
        """A copy that has seen nothing but its training data, if it learns."""
        return self._fitted(self.build(), layout)

    def _fitted(self, algorithm: Any, layout: Layout) -> Any:
        if self.learns:
            answer = Answer()
            self._call(answer, algorithm, layout, "fit", *self.training())
            self.mutates_in_fit |= bool(answer.mutating)
        return algorithm

    def show(self, *images: Image) -> Any:
        """What its required method returns for these images."""
        return self._call(
            Answer(), self._usual(), np.array, self.kind.required.name, *map(self.pixels, images)
        )

    def _usual(self) -> Any:
        """As in a run, an algorithm that takes a seed is built anew for each image."""
        return self.copy() if self.seeded and not self.learns else self.algorithm

    def answer(self, sample: Sample, algorithm: Any = None, layout: Layout = np.array) -> Answer:
        """Call each of its methods on ``sample``, with every array laid out by ``layout``.

        Raises:
            Broken: If one raises an exception or returns what the contract does not allow.
            Skip: If no input can be made for it.
        """
        algorithm, answer = self._usual() if algorithm is None else algorithm, Answer()

        def call(method: str, *arguments: Any) -> Any:
            return self._call(answer, algorithm, layout, method, *arguments)

        self.exercise(call, functools.partial(hasattr, algorithm), sample)
        return answer

    def outcome(self, sample: Sample) -> Answer | Broken:
        """Its answer to ``sample``, or how it failed. It is asked only once."""
        if sample not in self._outcomes:
            try:
                self._outcomes[sample] = self.answer(sample)
            except Broken as broken:
                self._outcomes[sample] = broken
        if isinstance(outcome := self._outcomes[sample], Answer):
            self.outputs += self._holds_anything(outcome)
        return outcome

    def _holds_anything(self, answer: Answer) -> bool:
        result = answer.values.get(self.kind.required.name, ())
        return not (self.finds and isinstance(result, Sized) and not len(result))

    def describe(self, sample: Sample) -> str:
        """What ``sample`` becomes for this algorithm."""
        sample = self._suited(sample)
        return f"{sample.describe()}: snellen.testing.{sample!r}"

    def _suited(self, sample: Sample) -> Sample:
        """One that learns sees only the size that it learnt from, and one for shapes only silhouettes."""
        if self.learns:
            sample = attrs.evolve(sample, height=self.ordinary.height, width=self.ordinary.width)
        if self.traits.represents == "shapes" and sample.pattern != "blank":
            sample = attrs.evolve(sample, pattern="silhouette")
        return sample

    def _call(self, answer: Answer, algorithm: Any, layout: Layout, method: str, *arguments: Any) -> Any:
        given = [_laid_out(argument, layout) for argument in arguments]
        try:
            value = self.watch(method, lambda: self.around(method, getattr(algorithm, method), *given))
            answer.values[method] = check_return(self.kind.method(method), value, given)
        except TrialFailed:
            raise
        except (Exception, SystemExit) as error:
            broken = Broken.of(method, error)
            raise Broken("shapes" if broken.check in self.omits else broken.check, str(broken)) from error
        self.outputs += self._holds_anything(answer)
        if self.kind.method(method).batched:
            answer.calls[method] = arguments, answer.values[method]
        if any(map(_changed, arguments, given)):
            answer.mutating.append(method)
        return answer.values[method]

    @property
    def batched(self) -> list[Method]:
        """The methods whose batched form it has. One with a seed is never given a batch."""
        forms = [method for method in self.kind.methods if method.batched and not self.seeded]
        return [method for method in forms if method.is_batched_in(self.first)]

    def in_a_batch(self, method: Method, calls: list[tuple[Any, ...]]) -> list[Any]:
        """What the batched form of ``method`` returns for the arguments of these calls."""
        lists = map(list, zip(*calls, strict=True))
        values = self._call(Answer(), self.algorithm, np.array, method.batched, *lists)
        try:
            return check_batch(method, values, calls)
        except ContractError as error:
            raise Broken.of(method.batched, error) from error

    def comparable(self, method: str, result: Any) -> Any:
        """A method's result in a form that can be compared with another."""
        return result

    def pixels(self, image: Image) -> Array:
        """``image`` as the algorithm is given it."""
        return self.recode(image.convert(self.traits))

    def images(self, sample: Sample, count: int) -> list[Array]:
        """``count`` different images like ``sample``."""
        suited = self._suited(sample)
        return [self.pixels(attrs.evolve(suited, seed=sample.seed + i).image()) for i in range(count)]


def exerciser_of(kind: Kind) -> type[Exerciser]:
    return pkgutil.resolve_name(kind.checks) if kind.checks else Exerciser


def _laid_out(argument: Any, layout: Layout) -> Any:
    if isinstance(argument, list):
        return [_laid_out(item, layout) for item in argument]
    return layout(argument) if isinstance(argument, np.ndarray) else argument


def _changed(original: Any, given: Any) -> bool:
    if isinstance(original, list):
        return len(original) != len(given) or any(map(_changed, original, given))
    return isinstance(original, np.ndarray) and original.tobytes() != given.tobytes()
