"""Is a detector as invariant as its traits claim?

Where the copy shrinks, its own points are sought in the original: detail that is gone is not held against the
detector, but a point that drifts with the scale is. A claim that names another installed perturbation is tested at
the middle of its default levels, on each side, and any other claim is inconclusive. Levels given with ``--perturb``
are measured too, and do not change the verdict.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
from attrs import frozen

from snellen import Array, Context, Skip, Trial, Verdict, data, stats, study
from snellen.kinds.detector import first_looks, sightings
from snellen.kinds.detector.first_looks import FirstLook
from snellen.kinds.detector.pairing import distinct
from snellen.kinds.detector.sightings import Sighting
from snellen.kinds.detector.stimuli import refuse_whole_targets

POINTS, RADIUS = 150, 1.5  # px
TOLERANCE = 0.7
_MOST_CANDIDATES = 5000
_QUICK_CALLS, _FEWEST_VIEWS = 12, 3  # beyond the first looks
_LEAST_CONTROL = 0.5  # a detector that loses its points anyway earns no allowance for that

_TURNS = [("rotation", math.radians(45)), ("rotation", math.radians(20))]
_TILTS = [("viewpoint", math.radians(60)), ("viewpoint", math.radians(40))]
_LIGHT = {
    "contrast": [("contrast", 0.25), ("contrast", 0.5)],
    "brightness": [("brightness", 0.1), ("brightness", -0.1)],
    "gamma": [("gamma", 0.5), ("gamma", 2.0)],
}
# Each claim's perturbations and levels. A quick run tries only the first of each.
TESTS = _LIGHT | {
    "rotation": _TURNS,
    "scale": [("scale", 0.5), ("scale", 0.7)],
    "viewpoint": _TILTS,
    "affine": _TILTS,
    "illumination": [tests[0] for tests in _LIGHT.values()],
    "blur": [("blur", 2.0), ("blur", 1.0)],
    "jpeg": [("jpeg", 20.0), ("jpeg", 50.0)],
    "noise": [("noise", 5.0)],  # grey levels of 255
}
_ASKED = (
    "The levels of --perturb are measured where it claims that invariance, but do not change the verdicts."
)

_REASON = (
    "Under {where} it finds {figure} times as many of its points again as when the image is only resampled or "
    "repeated. The claim needs at least {tolerance}."
)


@frozen
class _Survival(study.Mean):
    """The ratios crowd at 0 or at 1, as a share does, but can pass 1: each arm is the longer of the two kinds."""

    def interval(self, totals: Array, sizes: Array) -> stats.Interval:
        ratios = totals[sizes > 0] / sizes[sizes > 0]
        mean = stats.mean_interval(ratios)
        share = stats.rate_interval(np.minimum(ratios, 1) * POINTS, np.full(len(ratios), POINTS))
        shift = mean.value - share.value
        low, high = np.minimum(mean.low, share.low + shift).clip(0), np.maximum(mean.high, share.high + shift)
        return mean._replace(low=float(low), high=float(high)).within(0, 1 / _LEAST_CONTROL)


INVARIANCE = study.Metric(
    "invariance",
    "Points that survive a change, over those that survive its control.",
    "",
    "higher",
    0.03,
    pool=_Survival(),
)


class Search(NamedTuple):
    """The points to be sought, those among which to seek them, and how near they must be."""

    sought: Array
    among: Array
    radius: float
    area: float
    any_points: bool  # whether the original has some that both images show


@frozen
class Follow(study.Step[list[tuple[Search, Search]]]):
    """The points of one view under each of :func:`_changes`, and under its control."""

    number: int
    view: data.View
    known: str

    headline = False

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.known,)

    def run(self, trial: Trial) -> list[tuple[Search, Search]]:
        context, image, known = (
            trial.context,
            study.load(trial.context, self.view),
            trial.artefact(self.known),
        )
        original, pairs = (
            known.original,
            [(change, _control(context, change)) for change in _changes(context)],
        )
        seen = {change: known.under(change) for change in itertools.chain(*pairs)}
        seen[_repeat(context)] = known.again, np.eye(3)
        for change, copy, found in sightings.under(trial, image, self.seed, [c for c in seen if not seen[c]]):
            seen[change] = Sighting(distinct(found), copy.image.size), copy.homography

        def search(shown: study.Change, judged: study.Change) -> Search:
            sighting = seen[shown]
            assert sighting
            return _search(original, sighting[0], sighting[1], judged)

        return [(search(change, change), search(control, change)) for change, control in pairs]


class Invariance(study.OnData):
    def steps(self, context: Context, done: study.Done) -> list[study.Step[Any]]:
        if not context.subject.traits.invariant_to:
            raise Skip("It claims no invariance.")
        refuse_whole_targets(context)
        if not (looked := done.of(FirstLook)):
            return [*first_looks.steps(context)[: _view_count(context)]]
        return [
            Follow(s.scene, context.seed("invariance", s.seed), s.number, s.view, s.artefact(context))
            for s, _ in looked
        ]

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        done.require(Follow)
        followed = sorted(done.of(Follow), key=lambda pair: pair[0].number)
        scenes, shares = [step.scene for step, _ in followed], _shares(followed)
        summary = study.Summary(
            method=(
                f"The {POINTS} strongest points of a photograph are sought within {RADIUS:g} px among all the "
                "points of a changed copy, or the other way round where the copy is smaller and so has less "
                "detail; the distance shrinks with it. The share found beyond chance is divided by that for a "
                f"control, which only resamples or repeats the image, and must reach {TOLERANCE:g}."
            ),
            notes=study.images(context).describe([step.view for step, _ in followed]),
        )
        if context.settings.perturbations:
            summary.say("note", _ASKED)
        changes = _changes(context)
        for claim in sorted(context.subject.traits.invariant_to):
            tests, figures = _tests(context, claim), {}
            for change in tests + _asked(context, tests, claim):
                condition = {"claim": f"invariant:{claim}"} | change.condition
                figures[change] = measure(scenes, shares[:, changes.index(change)], condition)
            summary.add(figures.values())
            known = [*TESTS, *context.perturbations]
            summary.verdicts.append(judge(claim, {str(test): figures[test] for test in tests}, known))
        return summary


def _view_count(context: Context) -> int:
    """A quick run follows fewer views of a detector that claims more."""
    shown = {own for change in _changes(context) for own in (change, _control(context, change))}
    calls = len(shown - {*first_looks.headlines(context), first_looks.turn(context), _repeat(context)})
    return context.by_effort(max(_QUICK_CALLS // max(calls, 1), _FEWEST_VIEWS), 24, 96)


def _tests(context: Context, claim: str) -> list[study.Change]:
    """The changes by which a claim is judged. One that names another perturbation gets its middle level."""
    if claim in TESTS:
        return [
            study.Change(context.perturbations[name], context.counts(level) if name == "noise" else level)
            for name, level in TESTS[claim][: context.by_effort(1, None, None)]
        ]
    usual = attrs.evolve(
        context, settings=attrs.evolve(context.settings, effort="standard", perturbations={})
    )
    sides = [sweep.changes for sweep in study.sweeps(usual) if sweep.perturbation.name == claim]
    return [changes[len(changes) // 2] for changes in sides]


def _asked(context: Context, tests: list[study.Change], claim: str) -> list[study.Change]:
    """The user's own levels of the claim's perturbations. A verdict means the same whatever they are."""
    given = {claim, *dict(TESTS.get(claim, []))} & {*context.settings.perturbations}
    sweeps = [sweep for sweep in study.sweeps(context) if sweep.perturbation.name in given]
    return [change for sweep in sweeps for change in sweep.changes if change not in tests]


def _changes(context: Context) -> list[study.Change]:
    """Those of every claim."""
    tests = {claim: _tests(context, claim) for claim in sorted(context.subject.traits.invariant_to)}
    return [change for claim, own in tests.items() for change in own + _asked(context, own, claim)]


def _control(context: Context, change: study.Change) -> study.Change:
    """What only resamples the image, as a warp does, or else repeats it."""
    return (
        study.Change(context.perturbations["translation"], 0.0)
        if change.perturbation.moves
        else _repeat(context)
    )


def _repeat(context: Context) -> study.Change:
    """What changes nothing."""
    return study.Change(context.perturbations["brightness"], 0.0)


def _search(a: Sighting, b: Sighting, homography: Array, change: study.Change) -> Search:
    shrinkage = {"scale": change.level, "viewpoint": math.cos(change.level)}.get(
        change.perturbation.name, 1.0
    )
    sought, among = sightings.shared_points(a, b, homography, _MOST_CANDIDATES)
    any_points = bool(len(sought))
    if shrinkage < 1:
        sought, among = among, sought
    sought, among = sought[:POINTS].astype(np.float32), among.astype(np.float32)
    return Search(sought, among, RADIUS * shrinkage, data.shared_area(homography, a.size, b.size), any_points)


def _survivors(own: Search, unrelated: Search | None) -> float:
    """The share of the strongest points that the other image has too, from 0 at chance to 1; NaN without any."""
    sought, among, radius, area, any_points = own
    if not any_points:
        return math.nan
    found = len(stats.associate(sought, among, radius)[0])
    if unrelated is None:
        share = stats.chance_repeatability(len(sought), len(among), radius, area)
        luck = share * min(len(sought), len(among))
    else:
        luck = len(stats.associate(sought, unrelated.among, radius)[0])
    return max(found - luck, 0) / max(len(sought) - luck, 1e-9)


def _shares(followed: list[tuple[Follow, list[tuple[Search, Search]]]]) -> Array:
    """(views, changes, 2) survivors of a change and of its control.

    Luck is what a search finds in the next view of that size, of another scene.
    """
    shares = np.empty((len(followed), len(followed[0][1]), 2))
    for i, (step, seen) in enumerate(followed):
        others = (
            theirs
            for other, theirs in followed[i:] + followed[:i]
            if other.scene != step.scene and other.view.box[2:] == step.view.box[2:]
        )
        unrelated = next(others, None)
        for j, k in np.ndindex(shares.shape[1:]):
            shares[i, j, k] = _survivors(seen[j][k], unrelated[j][k] if unrelated else None)
    return shares


def measure(scenes: Sequence[str], shares: Array, condition: study.Condition) -> study.Figure:
    """From each view's (2,) shares that survive a change and its control."""
    names, (changed, control, views) = study.scene_sums(scenes, *shares.T, 1)
    ratios = changed / np.maximum(control, _LEAST_CONTROL * np.maximum(views, 1))
    return INVARIANCE.over(names, np.where(views > 0, ratios, np.nan), 1, condition, limit=1.0, chance=0.0)


def judge(name: str, by_change: dict[str, study.Figure], known: Sequence[str] = ()) -> Verdict:
    """The verdict of the test which goes worst. ``known`` are the claims that have tests."""
    claim = study.Claim(f"invariant:{name}", least=TOLERANCE)
    if not by_change:
        return claim.untested(
            f"There is no test for that. There are tests for: {', '.join(sorted({*known}))}."
        )
    if not (measured := {change: figure for change, figure in by_change.items() if figure.n}):
        return claim.untested("It found no point to follow.")
    verdict = claim.judge(measured, _REASON)
    if verdict.verdict == "supported" and len(measured) < len(by_change):
        return claim.untested("Under one of the changes it found no point to follow.")
    return verdict
