"""The diagnoses as a study and, with the option ``all_checks``, every check of the contract as a verdict."""

import contextlib
import pkgutil
from typing import Any

from attrs import frozen

from snellen import Context, Finding, Skip, Trial, Verdict, study
from snellen.study.diagnosis.checks import Examination, Pace
from snellen.study.diagnosis.exerciser import Exerciser, exerciser_of
from snellen.study.diagnosis.findings import diagnose


def _exerciser(trial: Trial, seed: int) -> Exerciser:
    traits = trial.context.subject.traits
    return exerciser_of(trial.kind)(
        trial.kind, traits, trial.fresh, trial.seeded, trial.watch, seed, context=trial.context
    )


@frozen
class Found:
    """The findings, or why none could be sought. ``by_own_kind`` is whether the kind has an exerciser."""

    findings: list[Finding]
    sought: str
    by_own_kind: bool
    obstacle: str = ""
    complete: bool = False


@frozen
class Greeting(study.Step[str]):
    """The name of its exerciser, if it answers at all. Shared steps that only failed would end the diagnosis."""

    def run(self, trial: Trial) -> str:
        exerciser = _exerciser(trial, self.seed)
        exerciser.first = trial.algorithm  # a network may take seconds to build
        with contextlib.suppress(Skip):
            return "" if exerciser.failure else trial.kind.checks
        return ""


@frozen
class Findings(study.Step[Found]):
    recalled: tuple[tuple[int, bool], ...] = ()

    def run(self, trial: Trial) -> Found:
        exerciser, obstacle = _exerciser(trial, self.seed), ""
        exerciser.recalled = dict(self.recalled)
        try:
            findings, failure = diagnose(exerciser, in_datasheet=not trial.context.options["all_checks"])
        except Skip as reason:
            findings, failure, obstacle = [], None, str(reason)
        if failure and not findings:
            obstacle = f"It failed on the synthetic input, which `snellen check` will explain: {failure}"
        return Found(findings, exerciser.seeks, bool(trial.kind.checks), obstacle, not (failure or obstacle))


@frozen
class Pacing(study.Step[Pace]):
    """The pace is measured once, so that checks which restart after a crash make the same calls."""

    def run(self, trial: Trial) -> Pace:
        return Pace.of(_exerciser(trial, self.seed))


@frozen
class Checks(study.Step[list[Verdict]]):
    pace: Pace
    found: tuple[str, ...] | None

    def run(self, trial: Trial) -> list[Verdict]:
        return list(Examination(_exerciser(trial, self.seed), self.pace, self.found).verdicts())


def _in_datasheet(context: Context, done: study.Done, scene: str, seed: int) -> list[study.Step[Any]]:
    """A trained model's answers to the user's images are taken from the other studies, and not asked for again."""
    subject, recalled = context.subject, dict[int, bool]()
    if (
        context.data is not None
        and "fit" not in subject.methods
        and getattr(subject.traits, "takes_images", False)
    ):
        if not (done.seen(Greeting) or done.failed(Greeting)):
            return [Greeting(scene, seed)]
        for checks in filter(None, done.seen(Greeting)):
            wanted, recalled = pkgutil.resolve_name(checks).recall(context, done)
            if wanted:
                return list(wanted)
    return [Findings(scene, seed, tuple(recalled.items()))]


class Diagnosis(study.Procedure):
    def steps(self, context: Context, done: study.Done) -> list[study.Step[Any]]:
        scene, seed = "synthetic", context.seed("diagnosis") % 2**31
        if not context.options["all_checks"]:
            return _in_datasheet(context, done, scene, seed)
        paces = done.seen(Pacing)
        if not paces:
            return [Pacing(scene, seed)]
        if not (done.seen(Findings) or done.failed(Findings)):
            return [Findings(scene, seed)]
        whole = [own for own in done.seen(Findings) if own.complete]
        codes = tuple(finding.code for finding in whole[0].findings) if whole else None
        return [Checks(scene, seed, paces[0], codes)]

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        verdicts = [verdict for made in done.seen(Checks) for verdict in made]
        found = next(iter(done.seen(Findings)), Found([], "", True, "It did not survive its first calls."))
        # For a kind with no exerciser this may be the only study, so it says what it could not do.
        if found.obstacle and found.by_own_kind and not verdicts:
            raise Skip(found.obstacle)
        codes = ", ".join(finding.code for finding in found.findings)
        return study.Summary(
            method=(
                f"A few calls on synthetic input look for {found.sought}the wrong sort of input, changed "
                "input and answers that do not repeat. `snellen check` tests the whole contract."
            ),
            notes=[found.obstacle or f"Found: {codes or 'none of these'}."],
            findings=found.findings,
            verdicts=verdicts,
        )
