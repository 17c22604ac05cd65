"""How large are a gauge's bias and scatter on drawn parts, beside the least possible? Do its error bars hold?"""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import attrs
import numpy as np
from attrs import frozen

from snellen import Array, Chart, Context, Image, Series, Trial, stats, study
from snellen.data import picture
from snellen.kinds.gauge import parts
from snellen.kinds.gauge.parts import Presentation
from snellen.kinds.gauge.readings import (
    BIAS,
    MISS_RATE,
    NOISE,
    RMS_ERROR,
    Recognise,
    TryOtherParts,
    linearity,
    read,
    staged,
    usable,
)
from snellen.kinds.gauge.recognition import Stated, Usage, examples
from snellen.study.audits import SCALE_TOLERANCE

SCATTER = attrs.evolve(
    RMS_ERROR, name="scatter", meaning="Standard deviation of the readings of one part, put back each time."
).known_as("Scatter", "standard deviation of repeated readings")
EFFICIENCY = study.Metric(
    "efficiency",
    "The least possible mean squared error, over its own.",
    "",
    "higher",
    0.05,
    pool=study.Ratio(),
)

_EFFICIENT = 0.8
_LEANS = 0.5  # the share of the RMS error from which a bias is worth correcting


@frozen
class Seen:
    """One part's readings in one presentation at one noise level, in pixels or radians.

    Attributes:
        pulls: Errors over their stated deviations, of these readings and of more that serve the audit alone.
        centred: The same, with the errors taken about their own mean, so that no bias is in them.
    """

    shown: Presentation
    noise: float
    truth: float
    errors: Array
    pulls: Array
    centred: Array
    bound: float


class _View(NamedTuple):
    """A part in one presentation at one noise level. The first ``scored`` of its endless frames give errors."""

    shown: Presentation
    noise: float
    truth: float
    bound: float
    frames: Iterator[Image]
    scored: int

    def seen(self, usage: Usage, found: Array, scored: int) -> Seen:
        errors = usage.scale.errors(found[:, 0], self.truth, self.shown)
        deviations = np.sqrt(found[:, 1]) * abs(usage.scale.factor)
        stated = np.isfinite(errors / deviations)
        own, deviations, centred = errors[stated], deviations[stated], np.empty(0)
        if own.size > 1:
            centred = (own - own.mean()) / deviations * math.sqrt(own.size / (own.size - 1))
        return Seen(
            self.shown, self.noise, self.truth, errors[:scored], own / deviations, centred, self.bound
        )


def _views(context: Context, usage: Usage, seed: int) -> Iterator[_View]:
    """One part in each presentation that the gauge can measure, so that it pairs with any other that shares one."""
    levels = study.drawn_noise(context, NOISE, 4 * NOISE)
    for pose in dict.fromkeys(shown.pose for shown in usage.shown):
        alike = [shown for shown in usage.shown if shown.pose == pose]
        part, lens = staged(context, alike[0], seed)
        spectrum, slopes = part.spectrum(lens), part.slopes(lens)
        places = np.random.default_rng(context.seed(seed, "places"))
        covers = [
            part.put_back(places).cover(lens, spectrum) for _ in range(6 if usage.shown[0] in alike else 2)
        ]
        for shown in alike:
            first = shown == usage.shown[0]
            scenes = [part.lit(own, shown.polarity, context.white) for own in covers[: None if first else 2]]
            for noise in levels if first else levels[:1]:
                rng = np.random.default_rng(context.seed(seed, shown.part, noise))
                information = study.scene_information(context, scenes[0].pixels, noise)
                bound = part.bound(slopes, information, context.white)
                yield _View(
                    shown, noise, part.truth, bound, _frames(context, scenes, noise, rng), len(scenes)
                )


def _frames(context: Context, scenes: list[Image], noise: float, rng: np.random.Generator) -> Iterator[Image]:
    return (study.photograph(context, own, noise, rng, blurred=True).image for own in itertools.cycle(scenes))


@frozen
class Measure(study.Step[Seen]):
    """One part in the first presentation and at the first noise level: the few readings that the headlines need."""

    usage: Usage

    def run(self, trial: Trial) -> Seen:
        view = next(_views(trial.context, self.usage, self.seed))
        found = read(trial, self.usage, itertools.islice(view.frames, view.scored))
        return view.seen(self.usage, found, view.scored)


@frozen
class MeasureMore(study.Step[list[Seen]]):
    """The other readings of the part that ``first`` measured. ``audited`` is whether it stated variances then."""

    first: Measure
    usage: Usage
    audited: bool

    @property
    def headline(self) -> bool:
        return False

    def run(self, trial: Trial) -> list[Seen]:
        context, usage, seen = trial.context, self.usage, list[Seen]()
        # A true claim needs about 450 pulls at each noise level to be shown true.
        more = context.by_effort(18, 4, 0)
        views = _views(context, usage, self.first.seed)
        view, wanted = next(views), max(more - 2 * (len(usage.shown) - 1), 0) * self.audited
        found = read(trial, usage, itertools.islice(view.frames, view.scored, view.scored + wanted))
        seen.append(view.seen(usage, found, 0))
        for view in views:
            found = read(trial, usage, itertools.islice(view.frames, view.scored))
            if view.shown == usage.shown[0] and np.isfinite(found[:, 1]).any():
                found = np.vstack([found, read(trial, usage, itertools.islice(view.frames, more))])
            seen.append(view.seen(usage, found, view.scored))
        return seen


class Accuracy(study.OnDrawnScenes):
    def steps(self, context: Context, done: study.Done) -> Iterator[study.Step[object]]:
        yield Recognise.once()
        for usage in usable(context, done):
            for index in range(context.by_effort(20, 64, 256)):
                yield Measure(f"part-{index}", context.seed("part", index), usage)
            if usage.partial:
                yield TryOtherParts("", 0, usage)
        for step, seen in done.of(Measure):
            usage = next(iter(done.seen(TryOtherParts)), step.usage)
            yield MeasureMore(step.scene, context.seed(step.seed, "more"), step, usage, bool(seen.pulls.size))

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        first, (usage,) = tuple(done.require(Measure)), done.seen(TryOtherParts) or usable(context, done)
        columns = [(done.scenes(Measure), first)]
        columns += [(done.scenes(MeasureMore), own) for own in zip(*done.seen(MeasureMore), strict=True)]
        shown, stated = usage.shown[0], Stated.of(context.subject.traits, context.options)
        summary = study.Summary(
            method=(
                "Parts of known size are drawn through lenses that blur by about a pixel. Each is put back several "
                "times, within half a pixel of one place, and photographed with fresh noise. The ideal is the "
                "Cramér–Rao bound for the whole image: the least error that any unbiased gauge could have."
            ),
            notes=[_recognised(usage, stated)],
            pictures=[picture(image, f"A {shown.part}") for image, _ in list(examples(shown))[1::3]],
            pictures_title="Parts like those that it was shown",
        )
        units = {shown.unit: 1.0} | ({stated.unit: stated.pixel_size} if shown.unit == "px" else {})
        units = {unit: size for unit, size in units.items() if size}
        for scenes, column in columns:
            if not column[0].errors.size:  # it serves the audit alone
                continue
            for unit, size in units.items():
                found = figures(scenes, column, unit, size)
                if column is first and unit == [*units][-1]:
                    found = _headlined(summary, found)
                summary.add(found)
        _judge(summary, columns)
        summary.charts.append(_chart(first))
        return summary


def figures(scenes: list[str], column: tuple[Seen, ...], unit: str, size: float = 1.0) -> list[study.Figure]:
    """The figures of one condition, in a unit of which a pixel or a radian is ``size``."""
    shown, errors = column[0].shown, size * np.ma.masked_invalid([own.errors for own in column])
    plain = shown.condition | {"noise": column[0].noise}
    condition = plain | ({} if unit == shown.unit else {"unit": unit})
    counts, means = errors.count(axis=1), errors.mean(axis=1)
    squares = (errors**2).sum(axis=1).filled(0)
    within = ((errors - means[:, None]) ** 2).sum(axis=1).filled(0)
    bounds = size**2 * np.array([own.bound for own in column])
    limit = math.sqrt(bounds.mean())
    found = [
        RMS_ERROR.over(scenes, squares, counts, condition, unit=unit, limit=limit),
        BIAS.over(scenes, means.filled(np.nan), 1, condition, unit=unit),
        SCATTER.over(scenes, within, np.maximum(counts - 1, 0), condition, unit=unit, limit=limit),
        MISS_RATE.over(scenes, errors.shape[1] - counts, errors.shape[1], condition),
    ]
    if condition == plain and math.isfinite(limit) and squares.any():
        ratio = stats.ratio_interval(squares, counts * bounds).map(np.reciprocal)
        found.append(EFFICIENCY.over(scenes, counts * bounds, squares, plain, interval=ratio, limit=1.0))
    if condition == plain and shown.quantity != "direction":
        found += linearity(scenes, np.array([own.truth for own in column]), means.filled(np.nan), plain)
    return found


def _headlined(summary: study.Summary, found: list[study.Figure]) -> list[study.Figure]:
    names = "Typical error", "Bias", "Scatter", "No reading"
    error, bias, scatter, missed = (own.headlined(name) for own, name in zip(found, names, strict=False))
    if bias.low * bias.high > 0 and abs(bias.value) > _LEANS * error.value:
        size = (
            f"{math.degrees(abs(bias.value)):.2g}°"
            if bias.unit == "rad"
            else f"{abs(bias.value):.2g} {bias.unit}"
        )
        sentence = "It reads {size} too {way} on average, which more readings will not cure."
        summary.say("weakness", sentence, size=size, way="high" if bias.value > 0 else "low", cites=bias)
    if missed.value > 0.01:
        summary.say("weakness", "It gives no reading of {missed:.0%} of clean images.", missed=missed)
    return [error, bias, scatter, missed, *found[len(names) :]]


def _judge(summary: study.Summary, columns: list[tuple[list[str], tuple[Seen, ...]]]) -> None:
    """Its nearness to the bound and, if it states variances, their audit at each noise level."""
    first = columns[0][1][0]
    for efficiency in summary.select(EFFICIENCY, noise=first.noise, **first.shown.condition):
        if efficiency.value >= _EFFICIENT:
            summary.say(
                "strength", "Its errors are about the least that these images allow.", cites=efficiency
            )
        elif efficiency.high < _EFFICIENT:
            sentence = "Its errors are {times:.1f} times the least that these images allow."
            summary.say("weakness", sentence, times=efficiency.value**-0.5, cites=efficiency)
    pulls: dict[float, dict[str, list[float]]] = {}
    centred: dict[float, list[float]] = {}
    for scenes, column in columns:
        for scene, seen in zip(scenes, column, strict=True):
            if seen.pulls.size:
                pulls.setdefault(seen.noise, {}).setdefault(scene, []).extend(seen.pulls)
                centred.setdefault(seen.noise, []).extend(seen.centred)
    audits: dict[str, study.Audit] = {}
    for noise, by_scene in pulls.items():
        arrays = {scene: np.reshape(own, (-1, 1)) for scene, own in by_scene.items()}
        condition: study.Condition = {"quantity": first.shown.quantity, "noise": noise}
        audit = study.audit_covariance(
            arrays, condition, claim="variance", headline=None if audits else "Error bars"
        )
        audits[f"at noise {noise:.3g}"] = _explained(audit, centred[noise])
        if noise == first.noise:
            summary.charts.append(study.pull_chart({"": list(arrays.values())}))
    if audits:
        study.worst_audit(audits).add_to(summary)


def _explained(audit: study.Audit, centred: list[float]) -> study.Audit:
    """``audit``, without the advice to widen the error bars if bias alone is more than they may be out by."""
    if not centred or [finding.code for finding in audit.findings] != ["overconfident"]:
        return audit
    biased, unbiased = audit.measurements[0].value, stats.error_scale([np.reshape(centred, (-1, 1))]).value
    if biased <= SCALE_TOLERANCE[1] * max(unbiased, 1):
        return audit
    message = (
        "Its stated errors do not cover its bias, so correct that first. Without each part's mean error, "
        f"actual over stated error would be {unbiased:.3g} and not {biased:.3g}."
    )
    brief = "Its error bars do not cover its bias. Correct the bias first."
    return audit._replace(findings=[attrs.evolve(audit.findings[0], message=message, brief=brief)])


def _recognised(usage: Usage, stated: Stated) -> str:
    shown, scale = usage.shown[0], usage.scale
    unit = scale.name
    if shown.quantity == "direction":
        sense = "clockwise" if scale.factor > 0 else "anticlockwise"
        unit += f", {sense} on the screen from the {'y' if scale.zero else 'x'} axis"
        unit += f", give or take {math.degrees(scale.period):g}°"
    others = study.listed([own.part for own in usage.shown], "or")
    how = "It is said to give" if stated.measures else "Tried on simulated parts, it was found to give"
    sizes = " Those are {:g} to {:g} px across.".format(*parts.LENGTHS) if shown.unit == "px" else ""
    if unit == "px" and not (stated.returns or stated.pixel_size):
        sizes += (
            " Nothing states its unit: if that is another of a pixel's length, give --set pixel_size=LENGTH."
        )
    return f"{how} the {shown.quantity} of a {others}, in {unit}. It is scored on those alone.{sizes}"


def _chart(column: tuple[Seen, ...]) -> Chart:
    shown = column[0].shown
    truths = [own.truth for own in column for _ in own.errors]
    errors = [error for own in column for error in own.errors.tolist()]
    return Chart(
        f"Error against the true {shown.quantity}",
        f"true {shown.quantity} ({shown.unit})",
        f"reading less truth ({shown.unit})",
        [Series("", list(truths), errors, role="points")],
        "Each point is a reading. Their height is the bias, their slope the linearity, and their spread the scatter.",
    )
