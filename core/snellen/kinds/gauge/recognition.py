"""Finding out what a gauge measures, and in which unit, by trying it on parts of every sort."""

import functools
import itertools
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
from attrs import frozen

from snellen import Array, Image, Traits, UsageError
from snellen.contracts.errors import unknown
from snellen.data.perturbations.noise import add_noise
from snellen.data.synthetic.optics import Optics
from snellen.kinds.gauge import contract, parts
from snellen.kinds.gauge.parts import POLARITIES, Part, Presentation
from snellen.kinds.gauge.traits import MEASURES, OTHER
from snellen.study.summaries import listed

# Sizes and directions that span their ranges, unrelated to each other. Two directions are nearly along an axis.
_TRIED = np.column_stack([np.linspace(0, 1, 8), np.array([4.9, 0.1, 14.5, 7.5, 1.3, 12.1, 10.2, 2.4]) / 16])
_LEAST_ANSWERS, _MOST_WRONG = 5, 1
# A reading fits within so many pixels or radians, plus this share of a length. The share keeps a disc's
# diameter apart from the side of a square of its area, 11% less.
_NEAR, _SHARE = {"px": 2.5, "rad": math.radians(3)}, 0.04
# A fit this many times worse than another is no rival to it. None counts as better than the floor.
_WORSE, _FLOOR = 2.5, 0.1
_OTHER_UNIT = 1.5  # the ratio to the truth from which a reading is in another unit, and not merely wrong
# A slope against the truth that strays from 1 by this much, and by so many standard errors, may be a unit's.
_STRAYS, _SURELY = 0.005, 4
_NAMED_UNIT = re.compile(r"(?<![a-z])(mm|cm|um|µm|millimet|micron|micromet|inch)(re|er|e)?s?(?![a-z])")
# No gauge measures things of two families. Whatever finds an edge's direction finds a bar's too.
_FAMILIES = (MEASURES[:4], MEASURES[4:5], MEASURES[5:7], MEASURES[7:])
ANGLES = {"degrees": math.radians(1), "radians": 1.0}
_YOUR_OWN = "To test it on your own parts, give --data a table of them."
_SPELLINGS = {"deg": "degrees", "rad": "radians", "pixels": "px", "pixel": "px"}


@frozen
class Scale:
    """How a reading in the unit ``name`` becomes pixels or radians: ``factor`` × reading + ``zero``.

    Directions that differ by ``period`` are the same.
    """

    name: str
    factor: float = 1.0
    zero: float = 0.0
    period: float = math.pi

    def errors(self, readings: Array, truths: Array | float, shown: Presentation) -> Array:
        errors, half = self.factor * readings + self.zero - truths, self.period / 2
        return (errors + half) % self.period - half if shown.quantity == "direction" else errors


@frozen
class Usage:
    """The presentations of one quantity that a gauge measures, the most telling first; or else why none is known.

    Attributes:
        pixels: The range of grey levels in which it works.
        unclear: Whether the user must settle ``obstacle`` with an option.
        rivals: Where it is unclear, presentations that it answers.
        partial: Whether it may measure other presentations too, which :func:`completed` tries.
    """

    shown: tuple[Presentation, ...] = ()
    scale: Scale = Scale("")
    pixels: str = ""
    obstacle: str = ""
    unclear: bool = False
    rivals: tuple[Presentation, ...] = ()
    partial: bool = False

    def given(self, image: Image, traits: Traits) -> Array:
        """``image`` as the gauge needs it."""
        return image.convert(attrs.evolve(traits, pixels=self.pixels or traits.pixels))  # type: ignore[arg-type]


class Stated(NamedTuple):
    """What the gauge's traits, or else the user's options, say of it."""

    measures: str
    returns: str
    pixel_size: float
    unit: str

    @classmethod
    def of(cls, traits: Traits, options: Mapping[str, Any]) -> "Stated":
        measures = traits.measures or str(options.get("measures") or "")
        if measures not in ("", *MEASURES, OTHER):
            raise unknown("value of measures", measures, (*MEASURES, OTHER))
        size = options.get("pixel_size") or 0.0
        if isinstance(size, bool) or not isinstance(size, int | float) or not 0 <= size < math.inf:
            raise UsageError(f"The option pixel_size must be a number above 0, such as 0.05, not {size}.")
        returns = traits.returns or str(options.get("returns") or "")
        returns = _SPELLINGS.get(returns, returns)
        own = returns if returns not in ("px", *ANGLES) else ""
        unit = str(options.get("unit") or own or ("units" if size else ""))
        if own and own != unit:
            raise UsageError(f"It returns {own}, but unit is {unit}. Give pixel_size and unit in {own}.")
        return cls(measures, returns, float(size), unit)

    def scales(self, shown: Presentation) -> list[Scale]:
        if shown.unit == "px":
            found = [Scale("px"), *([Scale(self.unit, 1 / self.pixel_size)] if self.pixel_size else [])]
            found = found[:1] if self.pixel_size == 1 and not self.returns else found
        else:  # a direction may be from either axis, in either sense, or that of either side of a box
            senses = itertools.product((1, -1), [(0, math.pi), (math.pi / 2, math.pi), (0, math.pi / 2)])
            ways = list(senses) if shown.quantity == "direction" else [(1, (0, math.pi))]
            found = [Scale(name, sign * size, *rest) for name, size in ANGLES.items() for sign, rest in ways]
        return [scale for scale in found if self.returns in ("", scale.name)]


class _Fit(NamedTuple):
    """``misfit`` is the median error, in tolerances. ``lapses`` counts readings that are missing or beyond one."""

    shown: Presentation
    scale: Scale
    misfit: float
    lapses: int
    holds: bool
    ratio: float  # of a length's readings to the truth
    scaled: bool  # whether a factor other than 1 explains them, as no offset does


@functools.lru_cache(128)
def _covers(shape: str, pose: str, centred: bool, leans: bool) -> list[tuple[Part, Array]]:
    shown = Presentation(f"{shape}-{'direction' if leans else 'size'}", "", pose, centred)
    rng, lens = np.random.default_rng(0), _lens()
    drawn = [Part.draw(shown, rng, at).put_back(rng) for at in _TRIED]
    return [(part, part.cover(lens).astype(np.float32)) for part in drawn]


_lens = functools.cache(lambda: parts.lens_of(Optics()))


def examples(shown: Presentation) -> Iterator[tuple[Image, float]]:
    """A few clean images with their truths, the same for every gauge and run."""
    rng = np.random.default_rng(1)
    for part, cover in _covers(shown.shape, shown.pose, shown.centred, shown.quantity == "direction"):
        yield add_noise(part.lit(cover, shown.polarity, 255), 1, rng), attrs.evolve(part, shown=shown).truth


def _tolerance(shown: Presentation, truths: Array) -> Array:
    near = _NEAR[shown.unit] * (math.pi if shown.quantity == "circumference" else 1)
    return near + _SHARE * truths * (shown.unit == "px")


class _Search:
    """One gauge's readings of the examples."""

    def __init__(self, measure: Callable[[Array], Any], traits: Traits, stated: Stated) -> None:
        self.measure, self.traits, self.stated = measure, traits, stated
        self.readings: dict[object, float] = {}
        self.error, self.proportional = "", dict[str, float]()

    def _read(self, key: object, image: Image, pixels: str) -> float:
        if key not in self.readings:
            given = Usage(pixels=pixels).given(image, self.traits)
            self.readings[key], error = contract.attempt(self.measure, given)
            self.error = self.error or error
        return self.readings[key]

    def fits(self, names: Iterable[str], centred: bool, pixels: str, screened: bool) -> Iterator[_Fit]:
        """If ``screened``, a presentation is left out as soon as no further readings could make it hold."""
        for name in names:
            for shown in _presentations(name, centred):
                yield from self.fits_of(shown, pixels, self._hopeless if screened else lambda *_: False)

    def fits_of(
        self, shown: Presentation, pixels: str, hopeless: Callable[[Presentation, Array, Array], bool]
    ) -> list[_Fit]:
        key, tried = (shown.part, shown.quantity == "direction", pixels), []
        for index, (image, truth) in enumerate(examples(shown)):
            tried.append((self._read((key, index), image, pixels), truth))
            readings, truths = np.transpose(tried)
            if hopeless(shown, readings, truths):
                return []
        if (answered := np.isfinite(readings)).sum() < _LEAST_ANSWERS:
            return []
        return list(self._scored(shown, readings[answered], truths[answered]))

    def first_fits(self, names: Sequence[str], pixels: str, lapses: int) -> Iterator[_Fit]:
        """Of each quantity, those of the first presentation that has no more than so many lapses."""

        def hopeless(shown: Presentation, readings: Array, truths: Array) -> bool:
            return all(
                np.sum(~(np.abs(scale.errors(readings, truths, shown)) <= _tolerance(shown, truths))) > lapses
                for scale in self.stated.scales(shown)
            )

        for name in names:
            each = (self.fits_of(shown, pixels, hopeless) for shown in _presentations(name, False))
            yield from (fit for fit in next(filter(None, each), []) if fit.lapses <= lapses)

    def _hopeless(self, shown: Presentation, readings: Array, truths: Array) -> bool:
        tolerance = _tolerance(shown, truths)
        return np.isnan(readings).sum() > len(_TRIED) - _LEAST_ANSWERS or all(
            np.sum(np.abs(scale.errors(readings, truths, shown)) > tolerance) > _MOST_WRONG
            for scale in self.stated.scales(shown)
        )

    def _scored(self, shown: Presentation, readings: Array, truths: Array) -> Iterator[_Fit]:
        tolerance, ratio, scaled = _tolerance(shown, truths), math.nan, False
        if shown.unit == "px":
            ratio, scaled = float(np.median(readings / truths)), _is_scaled(readings, truths)
            if ratio > 0 and np.all(np.abs(readings / ratio - truths) < tolerance / 2):
                self.proportional.setdefault(shown.measures, ratio)
        for scale in self.stated.scales(shown):
            sizes = np.abs(scale.errors(readings, truths, shown)) / tolerance
            wrong = int(np.sum(sizes > 1))
            lapses = wrong + len(_TRIED) - len(sizes)
            misfit, holds = float(np.median(sizes)), wrong <= _MOST_WRONG
            yield _Fit(shown, scale, misfit, lapses, holds, ratio * scale.factor, scaled)


def _presentations(name: str, centred: bool) -> Iterator[Presentation]:
    for pose, polarity in itertools.product(Presentation(name).poses, POLARITIES):
        yield Presentation(name, polarity, pose, centred)


def _is_scaled(readings: Array, truths: Array) -> bool:
    """Whether the errors are clearly in proportion to the truth, and a constant offset fits them worse."""
    errors = readings - truths
    excess = float(errors @ truths / (truths @ truths))
    scatter = math.sqrt(np.sum((errors - excess * truths) ** 2) / (len(errors) - 1))
    clear = abs(excess) > max(_STRAYS, _SURELY * scatter / math.sqrt(truths @ truths))
    return clear and scatter < float(errors.std(ddof=1))


def recognise(
    measure: Callable[[Array], Any], traits: Traits, options: Mapping[str, Any], name: str = ""
) -> Usage:
    """What the readings of ``measure`` follow. ``name`` is the gauge's.

    A part off centre is tried first, as a caliper along the middle row also gives a centred disc's diameter.
    Every figure waits for this, so it stops at the first presentation that is read without a lapse, once no
    other quantity of that family is a rival.
    """
    stated = Stated.of(traits, options)
    if stated.measures == OTHER:
        return Usage(
            obstacle="It measures something that is not simulated, so only your own parts can test it."
        )
    if traits.smallest_image > parts.HEIGHT:
        return Usage(
            obstacle=f"It needs {traits.smallest_image} pixels a side, and the simulated parts have fewer."
        )
    search = _Search(measure, traits, stated)
    for family in [(stated.measures,)] if stated.measures else _FAMILIES:
        flawless = list(search.first_fits(family, pixels := traits.pixels, 0))
        if not flawless and len(np.unique([*search.readings.values()])) == 1:  # it sees nothing in floats
            flawless = list(search.first_fits(family, pixels := "uint8", 0))
        if flawless:
            found = {fit.shown.measures for fit in flawless}
            close = [*flawless, *search.first_fits([own for own in family if own not in found], pixels, 1)]
            return _in_a_known_unit(attrs.evolve(_chosen(close, pixels), partial=True), close, stated, name)
    groups = [(stated.measures,)] if stated.measures else [MEASURES[:-1], MEASURES[-1:]]
    ways = list(itertools.product(dict.fromkeys([traits.pixels, "uint8"]), (False, True), groups))
    for pixels, centred, names in ways:
        fits = search.fits(names, centred, pixels, screened=True)
        if holding := [fit for fit in fits if fit.holds]:
            return _in_a_known_unit(_chosen(holding, pixels), holding, stated, name)
    search.proportional.clear()  # so that they are named in the order of the whole search
    tried = [
        (fit, pixels)
        for pixels, centred, names in ways
        for fit in search.fits(names, centred, pixels, screened=False)
    ]
    if not tried:
        cause = f"It gave too few readings of simulated parts to tell what it measures. {search.error}"
        obstacle = _why_not(search) if search.proportional else f"{cause.rstrip('. ')}. {_YOUR_OWN}"
        return Usage(obstacle=obstacle, unclear=True)
    least = min(fit.misfit for fit, _ in tried)
    # The first of equals is the most demanding.
    nearest, pixels = next(own for own in tried if own[0].misfit <= 1.2 * least)
    in_its_unit = nearest.shown.unit == "rad" or 1 / _OTHER_UNIT < nearest.ratio < _OTHER_UNIT
    if stated.measures and in_its_unit:  # it is then scored, however poor
        return _in_a_known_unit(Usage((nearest.shown,), nearest.scale, pixels), [nearest], stated, name)
    return Usage(obstacle=_why_not(search, nearest), unclear=True, rivals=(nearest.shown,))


def completed(
    measure: Callable[[Array], Any], traits: Traits, options: Mapping[str, Any], usage: Usage
) -> Usage:
    """A ``partial`` usage, with the later presentations that are read as well as its first."""
    search, first = _Search(measure, traits, Stated.of(traits, options)), usage.shown[0]
    fits = [fit for fit in search.fits([first.measures], False, usage.pixels, True) if fit.holds]
    fits = [fit for fit in fits if fit.scale == usage.scale and not fit.lapses]
    others = _chosen(fits, usage.pixels).shown if fits else ()
    return attrs.evolve(usage, shown=tuple(dict.fromkeys([first, *others])), partial=False)


def _in_a_known_unit(usage: Usage, fits: list[_Fit], stated: Stated, name: str) -> Usage:
    """Unless lengths that were taken for pixels may be in a unit of about a pixel's size."""
    if not usage.shown or usage.shown[0].unit != "px" or stated.returns or stated.pixel_size:
        return usage
    if not stated.measures and not (usage := _unless_another_length(usage, name)).shown:
        return usage
    fit = next(fit for fit in fits if fit.shown == usage.shown[0])
    named = _NAMED_UNIT.search(name.rpartition(":")[2].lower())
    if not (fit.scaled or named or stated.unit not in ("", "px")):
        return usage
    size, unit = f"{fit.ratio:.3g}", stated.unit or "mm"
    message = (
        f"Its readings are {size} times the {fit.shown.measures} in pixels, so they may be in pixels, or in {unit} at "
        f"about {size} {unit} a pixel. Say which is meant: --set returns=px, or --set returns={unit} with the true "
        "length of a pixel, --set pixel_size=LENGTH."
    )
    return Usage(pixels=usage.pixels, obstacle=message, unclear=True, rivals=usage.shown)


def _chosen(fits: list[_Fit], pixels: str) -> Usage:
    best = max(min(fit.misfit for fit in fits), _FLOOR)
    fits = [fit for fit in fits if fit.misfit <= _WORSE * best]
    fewest = min(fit.lapses for fit in fits)
    close = [
        {"measures": fit.shown.measures, "returns": fit.scale.name}
        for fit in fits
        if fit.lapses <= fewest + 1
    ]
    for option in "measures", "returns":
        if len(rivals := dict.fromkeys(own[option] for own in close)) > 1:
            choices = listed([f"--set {option}={rival}" for rival in rivals], "or")
            message = (
                f"Its readings of simulated parts fit {listed(rivals)} alike. Say which is meant: {choices}."
            )
            return Usage(pixels=pixels, obstacle=message, unclear=True, rivals=tuple(f.shown for f in fits))
    fits = sorted((fit for fit in fits if fit.lapses == fewest), key=lambda fit: -fit.scale.period)
    return Usage(tuple(fit.shown for fit in fits if fit.scale == fits[0].scale), fits[0].scale, pixels)


def _unless_another_length(usage: Usage, name: str) -> Usage:
    """A disc's lengths are proportional, so one in pixels is another in some unit. Then its name must agree.

    A diameter, as the usual one, needs no name to confirm it.
    """
    if usage.shown[0].shape != "disc":
        return usage
    found, name = usage.shown[0].quantity, name.rpartition(":")[2].lower()
    named = [own for own in parts.OF_DIAMETER if own in name] or ["diameter"]
    if found in named:
        return usage
    size = parts.OF_DIAMETER[found] / parts.OF_DIAMETER[named[0]]
    message = (
        f"Its readings fit a disc's {found} in pixels, and its {named[0]} at about {size:.3g} mm (or another unit) a "
        f"pixel. Say which is meant: --set measures=disc-{found}, or --set measures=disc-{named[0]} "
        f"--set pixel_size={size:.3g} --set unit=mm."
    )
    return Usage(pixels=usage.pixels, obstacle=message, unclear=True, rivals=usage.shown)


def _why_not(search: _Search, nearest: _Fit | None = None) -> str:
    wanted = search.stated.measures or listed(MEASURES, "or")
    sentences = [f"Its readings of simulated parts are not the {wanted}."]
    if ratios := search.proportional:
        follows = listed([f"{ratio:.3g} times the {name}" for name, ratio in ratios.items()], "or")
        sentences = [
            f"Its readings are {follows} in pixels. If they are in a unit of yours, give the length of a pixel "
            "in it, as in --set pixel_size=0.05 --set unit=mm."
        ]
    if nearest and not search.stated.measures and 1 / _OTHER_UNIT < nearest.ratio < _OTHER_UNIT:
        name = nearest.shown.measures
        options = f"--set measures={name} --set returns={nearest.scale.name}"
        sentences.append(f"If they are meant to be the {name}, {options} scores them as that.")
    return " ".join([*sentences, _YOUR_OWN])
