"""Does a detector find the same points again when a photograph changes?"""

import itertools
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np
from attrs import frozen

from snellen import Array, Context, Image, Picture, Trial, data, stats, study
from snellen.data.layouts.points.table import PointSet
from snellen.kinds.detector import bursts, first_looks, sightings, stimuli
from snellen.kinds.detector.first_looks import FirstLook
from snellen.kinds.detector.repeatability import exhibits, protocols, real_pairs, scores
from snellen.kinds.detector.repeatability.protocols import Score

_WORST_CASES = 3
_POINTS_DRAWN = 150
_QUICK_VIEWS = 2  # that are swept
_LEAST_TELLING = ("poisson", "brightness", "gamma", "jpeg")  # the sweeps that a quick run gives up first
_CHANCE = (
    "Chance is the score with the original's points replaced by those that the detector found in a turned copy, "
    "left where they lie: its own output for a scene that is unrelated at every place."
)


@frozen
class SweepView(study.Step[list[Score]]):
    """A view that has had its first look, under each of :func:`_others`. The points compared are kept.

    Its images follow from the first look's seed, ``look``. Its own differs, or a seeded detector would repeat itself.
    """

    look: int
    view: data.View
    known: str
    left_out: tuple[str, ...]  # perturbations

    headline = False

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.known,)

    @property
    def compared(self) -> str:
        return f"{self.known} swept"

    def run(self, trial: Trial) -> list[Score]:
        context, protocol, known = trial.context, protocols.chosen(trial.context), trial.artefact(self.known)
        image = protocol.prepare(study.load(context, self.view)).image
        sweeps = _sweeps(context, self.left_out)
        seen = {change: known.under(change) for sweep in sweeps for change in sweep.changes}
        for change, copy, found in sightings.under(trial, image, self.look, [c for c in seen if not seen[c]]):
            seen[change] = protocol.sighting(found, copy.image), copy.homography
        points = {
            (change.perturbation.name, change.level): [
                xy[: 2 * sightings.POINTS] for xy in sightings.shared_points(known.original, *own)
            ]
            for change, own in seen.items()
        }
        trial.keep(self.compared, points)
        unrelated, _ = known.under(first_looks.turn(context))
        others = _others(context, self.left_out)
        return [protocol.beside_chance(known.original, *seen[change], unrelated) for change in others]


@frozen
class Draw(study.Step[Picture]):
    view: data.View
    compared: str
    perturbation: str
    level: float

    headline = False

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.compared,)

    def run(self, trial: Trial) -> Picture:
        context = trial.context
        image = protocols.chosen(context).prepare(study.load(context, self.view)).image
        change = study.Change(context.perturbations[self.perturbation], self.level)
        expected, found = trial.artefact(self.compared)[self.perturbation, self.level]
        return _picture(
            change.apply(context, image, self.seed).image,
            f"{self.view.image} under {change}",
            expected,
            found,
        )


class Repeatability(study.OnData):
    def steps(self, context: Context, done: study.Done) -> list[study.Step[Any]]:
        protocol = protocols.chosen(context)
        if context.settings.real_only:
            return real_pairs.shared_steps(context, done)
        if done.of(SweepView):
            return [*_worst_cases(context, done)]
        shares = context.settings.effort == "quick" and study.images(context).pairs
        real = real_pairs.shared_steps(context, done) if shares else real_pairs.steps(context)
        in_turn = itertools.zip_longest(real, first_looks.steps(context, protocol.name))
        first = [step for pair in in_turn for step in pair if step]
        kinds: set[Any] = set(map(type, first))
        if len(first) > sum(len(done.of(kind)) + len(done.failed(kind)) for kind in kinds):
            return first
        count = context.by_effort(0 if _calls_are_taken(context, done) else _QUICK_VIEWS, None, None)
        return [
            SweepView(
                own.scene,
                context.seed("sweep", own.seed),
                own.seed,
                own.view,
                own.artefact(context),
                _left_out(context, done),
            )
            for own, _ in done.of(FirstLook)[:count]
        ]

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        protocol = protocols.chosen(context)
        if not (seen := done.seen(FirstLook)):
            done.require(real_pairs.RealSequence)
        shown = f"Known changes are made to {study.source(context)}" if seen else "Real pairs are compared"
        summary = study.Summary(
            method=(
                f"{shown}, and {protocol.method}. Repeatability is the "
                "share that succeed, and the envelope is the level at which it falls half-way to chance."
            ),
            notes=[
                f"The protocol is {protocol.name!r}. Retention divides by the original's points alone.",
                real_pairs.CHANCE_ALONE if context.settings.real_only else _CHANCE,
            ],
            pictures=done.seen(Draw),
        )
        real = real_pairs.report(summary, done, protocol.furthest)
        curves = (_report_changes(summary, context, done) if seen else {}) | (
            {"real pairs": real} if real else {}
        )
        summary.add(*curves.values())
        summary.charts.append(exhibits.count_chart(curves))
        return summary


def _report_changes(
    summary: study.Summary, context: Context, done: study.Done
) -> dict[str, list[study.Figure]]:
    """Add all that the changed photographs show. Returns the headlines' figures by the number of points kept."""
    seen, scenes, protocol = done.seen(FirstLook), done.scenes(FirstLook), protocols.chosen(context)
    unchanged = scores.measure(scenes, [own.unchanged for own in seen], study.UNCHANGED, protocol.furthest)
    table = _table(context, rows := _measure(context, done))
    repeats = {sweep: [own.repeatability for own in levels] for sweep, levels in table.items()}
    envelopes = [scores.envelope(sweep, unchanged.repeatability, own) for sweep, own in repeats.items()]
    summary.add(unchanged, *rows.values(), envelopes)
    summary.notes.extend(
        study.images(context).describe(first_looks.views(context, protocol.name), "changed images")
    )
    summary.notes.append(
        "Noise is added to whatever the images already have, and only one of the two is changed."
    )
    if 0 < len(done.of(SweepView)) < len(seen):
        summary.notes.append(
            "The sweeps rest on fewer images than the headline figures; each figure gives its n."
        )
    if _calls_are_taken(context, done) or _left_out(context, done):
        which = "" if _calls_are_taken(context, done) else f" of {study.listed(_left_out(context, done))}"
        summary.notes.append(f"To save calls it left out the sweeps{which}, which --effort standard adds.")
    exhibits.charts(summary, unchanged, table)
    shown = study.load(context, done.of(FirstLook)[0][0].view) if context.data is not None else None
    summary.strips_of(repeats, unchanged.repeatability, study.specimen(context, shown))
    exhibits.sentences(summary, unchanged.repeatability, table)
    return {
        str(change): scores.by_count(scenes, [own.by_count[i] for own in seen], change.condition)
        for i, change in enumerate(first_looks.headlines(context))
    }


def _may_save(context: Context) -> bool:
    """Whether it is a quick run, in which no sweep was asked for."""
    return stimuli.sparing(context) and not context.settings.perturbations


def _calls_are_taken(context: Context, done: study.Done) -> bool:
    """Whether the user's true points, bursts or matched pairs take all the calls of a quick run's sweeps."""
    matched = study.images(context).pairs and any(seen.describes for seen in done.seen(FirstLook))
    return _may_save(context) and bool(matched or isinstance(context.data, PointSet) or bursts.given(context))


def _left_out(context: Context, done: study.Done) -> tuple[str, ...]:
    """The sweeps whose calls go to other studies' headlines. The rest keep their levels, and so still pair."""
    looks = done.seen(FirstLook)
    matched = any(seen.describes and (seen.states or context.data is not None) for seen in looks)
    return _LEAST_TELLING if _may_save(context) and (matched or study.images(context).pairs) else ()


def _sweeps(context: Context, left_out: tuple[str, ...] = ()) -> list[study.Sweep]:
    """Of levels that the user did not name, a quick run keeps the two strongest and the headline's."""
    sweeps, settings = first_looks.sweeps(context, translation=()), context.settings
    if settings.effort != "quick":
        return sweeps
    named, headlines = (
        {*settings.perturbations, *["noise"] * bool(settings.noise)},
        first_looks.headlines(context),
    )
    return [
        sweep
        if sweep.perturbation.name in named
        else attrs.evolve(
            sweep, levels=tuple(c.level for c in sweep.changes if c in headlines + sweep.changes[-2:])
        )
        for sweep in sweeps
        if sweep.perturbation.name not in left_out
    ]


def _others(context: Context, left_out: tuple[str, ...]) -> list[study.Change]:
    """The changes that are no headline's."""
    headlines = first_looks.headlines(context)
    return [
        change for sweep in _sweeps(context, left_out) for change in sweep.changes if change not in headlines
    ]


def _measure(context: Context, done: study.Done) -> dict[study.Change, scores.Rows]:
    """The figures under each change that has been tried, in the order of the sweeps."""
    furthest, measured = protocols.chosen(context).furthest, {}
    for i, change in enumerate(first_looks.headlines(context)):
        own = [seen.headlines[i] for seen in done.seen(FirstLook)]
        rows = scores.measure(done.scenes(FirstLook), own, change.condition, furthest)
        measured[change] = rows._replace(
            repeatability=rows.repeatability.headlined(f"Repeatability under {change}")
        )
    for change, own in zip(
        _others(context, _left_out(context, done)),
        map(list, zip(*done.seen(SweepView), strict=True)),
        strict=False,
    ):
        measured[change] = scores.measure(done.scenes(SweepView), own, change.condition, furthest)
    return {c: measured[c] for sweep in _sweeps(context) for c in sweep.changes if c in measured}


def _table(context: Context, rows: dict[study.Change, scores.Rows]) -> exhibits.Table:
    """The sweeps that have a figure at every level."""
    whole = [sweep for sweep in _sweeps(context) if all(change in rows for change in sweep.changes)]
    return {sweep: [rows[change] for change in sweep.changes] for sweep in whole}


def _worst_cases(context: Context, done: study.Done) -> Iterator[Draw]:
    """The worst view of the sweeps that end lowest, at the level where each first breaks."""
    table, others = _table(context, _measure(context, done)), _others(context, _left_out(context, done))
    looks = {step.seed: seen.headlines for step, seen in done.of(FirstLook)}
    for sweep in sorted(table, key=lambda sweep: table[sweep][-1].repeatability.value)[:_WORST_CASES]:
        broken = (
            i for i, rows in enumerate(table[sweep]) if rows.repeatability.beyond_chance.value < scores.HALF
        )
        change = sweep.changes[next(broken, -1)]
        column = (first_looks.headlines(context) + others).index(change)
        own = {step: (looks[step.look] + seen)[column] for step, seen in done.of(SweepView)}
        worst = min(own, key=lambda step: own[step].repeated / max(1, own[step].offered))
        yield Draw(
            worst.scene, worst.look, worst.view, worst.compared, change.perturbation.name, change.level
        )


def _picture(image: Image, caption: str, expected: Array, found: Array) -> Picture:
    paired = stats.associate(expected, found, sightings.RADIUS)[0]
    repeated = np.isin(np.arange(len(expected)), paired)[:_POINTS_DRAWN]
    strongest = expected[:_POINTS_DRAWN]
    return data.picture(
        image,
        f"{caption}: {len(paired)} of the original's {len(expected)} points are found again, among the "
        f"{len(found)} detected here. At most {_POINTS_DRAWN} of each are drawn.",
        [
            ("original, found again", "truth", strongest[repeated]),
            ("original, lost", "lost", strongest[~repeated]),
            ("detected", "found", found[:_POINTS_DRAWN]),
        ],
    )
