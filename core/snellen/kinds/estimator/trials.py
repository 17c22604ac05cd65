"""The experiment that the estimator studies share: cases with known truth, under each study's conditions."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from attrs import field, frozen

from snellen import Array, Context, ContractError, Problem, Skip, Trial, stats, study
from snellen.data.cameras.sensor import beyond_the_bound
from snellen.data.problems import PROBLEMS, ImagePair, find_problem
from snellen.kinds.estimator import through_camera
from snellen.kinds.estimator.information import Case
from snellen.kinds.estimator.outcomes import Answers, Condition, Outcomes
from snellen.kinds.estimator.stimuli import Draws

FEWEST_ROWS = 10  # among which outliers make sense
DRAWS = (2, 4, 8)  # of noise on each scene, by effort, for a problem of 8 parameters
AUDIT_DRAWS = (4, 6, 12)  # a covariance needs more
CONTAMINATION = 0.1  # the share of outliers at which residuals are counted
THRESHOLDS = (1.0, 1.5, 2.0, 2.5, 3.0)  # the sizes, in σ, from which they are counted

_MANY_ROWS = 300


@frozen
class Setting:
    """What the studies know of the estimator's problem. ``noise`` is its typical level."""

    name: str
    parameters: list[str]
    units: list[str]
    noise: float
    sweep: str
    levels: list[float]
    rows: int
    bounded: bool
    photographed: bool = False  # whether its images pass through the run's camera
    camera_notes: list[str] = field(factory=list)

    def noises(self, context: Context) -> list[float]:
        """The levels to try, of which the first is used wherever something else varies."""
        given = context.settings.noise or (self.noise, 2 * self.noise, 4 * self.noise)
        if not (levels := [level for level in given if level > 0]):
            raise Skip("It needs a noise level above 0.")
        return levels

    def noise_and_sweep(self, context: Context) -> list[Condition]:
        noises = self.noises(context)
        plain: list[Condition] = [{"noise": n} for n in noises]
        return plain + [{"noise": noises[0], self.sweep: x} for x in self.levels]

    @property
    def axes(self) -> dict[str, dict[str, None]]:
        """What :meth:`noise_and_sweep` varies, each with what its curve's conditions must lack."""
        return {"noise": {self.sweep: None}} | ({self.sweep: {}} if self.levels else {})

    def need_bound(self) -> None:
        if not self.bounded:
            raise Skip(
                f"The residuals of the problem {self.name} do not determine its parameters: are they signed?"
            )

    def draws(self, context: Context, by_effort: tuple[int, int, int] = DRAWS) -> int:
        """Of noise on each scene. With few parameters a trial says less, and with many rows it costs more."""
        factor = min(max(8 / len(self.parameters), 1), 4) / (2 if self.rows > _MANY_ROWS else 1)
        return math.ceil(context.by_effort(*by_effort) * factor)

    def cases(
        self,
        context: Context,
        conditions: list[Condition],
        draws: tuple[int, int, int] = DRAWS,
    ) -> Iterator["Solve"]:
        """The steps for these conditions: a draw or two of every case, then the other draws.

        They are cut alike for every study, so that a call which several need is made once.
        """
        usual, groups = self.noises(context)[0], dict[str, list[Condition]]()
        for condition in map(_canonical, conditions):
            groups.setdefault(self._group(condition, usual), []).append(condition)
        ends, passes = {self.draws(context, own) for own in (DRAWS, AUDIT_DRAWS)}, dict[int, list[Any]]()
        for name, group in groups.items():
            wanted, headline = self.draws(context, draws), name not in ("noise", "law")
            # Two, so that an estimator which often fails is not given up on after a few single calls.
            first = 2 if name == "plain" else 1 if headline else wanted
            edges = [0, *sorted({first, *ends} if headline else {wanted, *(ends if name == "noise" else ())})]
            for turn, (start, stop) in enumerate(itertools.pairwise(edges)):
                if start < wanted:
                    counted = self.bounded and not self.photographed and name in ("plain", "contaminated")
                    manner = self.sweep, counted, headline, self.photographed
                    passes.setdefault(turn, []).append((group, start, stop, *manner))
        for turn, asked in passes.items():
            for index in range(context.by_effort(24, 48, 192)):
                case = context.seed(self.name, index)
                yield from (
                    Solve(f"case-{index}", context.seed(case, "solve", turn), case, *own) for own in asked
                )

    def _group(self, condition: Condition, usual: float) -> str:
        """A study needs all the conditions of one group, or none."""
        if condition.get("outliers") == CONTAMINATION:
            return "contaminated"
        if varied := [name for name in ("outliers", "law") if name in condition]:
            return varied[0]
        return "sweep" if self.sweep in condition else "plain" if condition["noise"] == usual else "noise"

    def note(self, outcomes: Outcomes) -> str:
        scenes, draws = outcomes.squares.shape
        return (
            f"Each of the {scenes} scenes is one drawn case of the problem {self.name}, with "
            f"{'' if np.all(outcomes.tried) else 'up to '}{draws} draws of noise. "
            "Noise is in the measurements' own units."
        ) + "".join(f" {note}" for note in self.camera_notes)


def _canonical(condition: Condition) -> Condition:
    """Without the parts that change nothing."""
    return {k: v for k, v in condition.items() if (k, v) not in (("outliers", 0), ("law", "gaussian"))}


def problem_of(trial: Trial) -> Problem:
    return find_problem(trial.context.options["problem"] or trial.attribute("problem"))


@frozen
class Describe(study.Step[Setting]):
    """Asks the estimator for its problem. ``camera`` says whether there is one, and the study follows it."""

    camera: bool = False
    shared = True

    @classmethod
    def of(cls, context: Context, camera: bool = False) -> "Describe":
        if context.options["problem"]:
            context.choice("problem", list(PROBLEMS))
        return cls("", 0, camera and bool(context.settings.camera))

    def run(self, trial: Trial) -> Setting:
        problem = problem_of(trial)
        case = Case(problem, problem.draw(np.random.default_rng(0)))
        if case.truth.shape != (len(problem.parameters),):
            raise ContractError(
                f"The problem {problem.name} must draw one true value for each of its parameters."
            )
        names = problem.name, list(problem.parameters), list(problem.units)
        noise, (sweep, levels) = float(getattr(problem, "noise", 1.0)), getattr(problem, "sweep", ("", ()))
        bounded = bool(np.isfinite(case.bound).all())
        notes = ["The camera that was given does not apply, as this problem has no image."] * self.camera
        if photographed := self.camera and isinstance(problem, ImagePair):
            noise, notes = (
                through_camera.usual_noise(trial.context, noise),
                study.describe_camera(trial.context),
            )
            notes.append(
                "Its noise takes the place of Gaussian noise, and is given here in grey levels of 255."
            )
            if beyond_the_bound(trial.context.settings.camera):
                notes.append("No limit or efficiency is given, as the bound does not allow for this camera.")
        swept = sweep, [float(level) for level in levels]
        return Setting(*names, noise, *swept, len(case.rows), bounded, photographed, notes)


@frozen
class Solve(study.Step[list[Answers]]):
    """One drawn case, with the same draws of noise under each condition.

    Attributes:
        conditions: Each has ``noise``, and may have ``law``, ``outliers`` and the problem's own ``sweep``.
        case: The seed of the case and its noise.
        start, stop: Which draws.
        counted: Whether the residuals are counted.
    """

    case: int
    conditions: list[Condition]
    start: int
    stop: int
    sweep: str
    counted: bool
    headline: bool
    photographed: bool = False
    shared = True

    def run(self, trial: Trial) -> list[Answers]:
        problem, cases, seen = problem_of(trial), dict[object, Case](), []
        problem = through_camera.behind_the_lens(trial.context, problem) if self.photographed else problem
        draws = Draws([trial.context.seed(self.case, draw) for draw in range(self.start, self.stop)])
        for condition in self.conditions:
            if (level := condition.get(self.sweep)) not in cases:
                keywords = {} if level is None else {self.sweep: level}
                cases[level] = Case(problem, problem.draw(np.random.default_rng(self.case), **keywords))
            seen.append(self._try(trial, cases[level], draws, condition))
        return seen

    def _try(self, trial: Trial, case: Case, draws: Draws, condition: Condition) -> Answers:
        noise, law = float(condition["noise"]), str(condition.get("law", "gaussian"))
        shown, good = draws.corrupt(case, noise, law, float(condition.get("outliers", 0)))
        bound = case.bound * noise**2
        if self.photographed:
            shown, bound = through_camera.recorded(trial.context, case, noise, draws.seeds)
        size, count = len(case.truth), len(shown)
        beyond = np.zeros((count, 2, 1 + len(THRESHOLDS)))
        values = np.full((count, size), math.nan)
        covariances = np.full((count, size, size), math.nan)
        copies = (rows.reshape(case.clean.shape).copy() for rows in shown)
        for draw, answer in enumerate(trial.map("estimate", copies, [noise] * count)):
            if answer is None or not answer.value.size:  # it failed, or gave up
                continue
            if answer.value.size != size:
                wanted = ", ".join(case.problem.parameters)
                raise ContractError(
                    f"estimate() gave {answer.value.size} values, but {case.problem.name} has: {wanted}."
                )
            values[draw] = answer.value
            if answer.covariance is not None:
                covariances[draw] = answer.covariance
            if self.counted:
                sizes = np.abs(case.studentised(shown[draw], answer.value)) / noise
                beyond[draw] = [
                    [np.count_nonzero(part >= t) for t in (0, *THRESHOLDS)]
                    for part in (sizes, sizes[good[draw]])
                ]
        errors = case.error(values)
        squares = (_pulls(errors, np.broadcast_to(bound, covariances.shape)) ** 2).mean(axis=1)
        return Answers(errors, _pulls(errors, covariances), squares, bound.diagonal(), beyond)


def _pulls(errors: Array, covariances: Array) -> Array:
    """NaN where there is no covariance."""
    pulls, known = np.full(errors.shape, math.nan), ~np.isnan(covariances[:, 0, 0])
    pulls[known] = stats.standardise(errors[known], covariances[known])
    return pulls


def gathered(
    context: Context,
    done: study.Done,
    conditions: Callable[[Setting, Context], list[Condition]],
    draws: tuple[int, int, int] = DRAWS,
    *,
    whole: bool = True,
) -> tuple[Setting, list[Outcomes]]:
    """The problem, and the outcomes under each condition tried: if ``whole``, of the cases that met all."""
    if not done.of(Solve):
        raise Skip("No case of its problem could be tried.")
    setting, parts = done.seen(Describe)[0], dict[str, dict[str, list[Answers]]]()
    for step, seen in done.of(Solve):
        for condition, answers in zip(step.conditions, seen, strict=True):
            parts.setdefault(str(condition), {}).setdefault(step.scene, []).append(answers)
    wanted, count = conditions(setting, context), setting.draws(context, draws)
    tables = [parts.get(str(_canonical(condition)), {}) for condition in wanted]
    if whole:
        scenes = [scene for scene in tables[0] if all(scene in table for table in tables)]
        tables = [{scene: table[scene] for scene in scenes} for table in tables]
    if not tables[0]:
        raise Skip("No case of its problem was tried under every condition.")
    outcomes = [_stacked(own, table, count) for own, table in zip(wanted, tables, strict=True) if table]
    if not any(outcome.answered.any() for outcome in outcomes):
        raise Skip("It gave no estimate for any case.")
    return setting, outcomes


def _stacked(condition: Condition, scenes: dict[str, list[Answers]], count: int) -> Outcomes:
    """The first ``count`` draws of each scene."""

    def column(name: str) -> Array:
        joined = [np.concatenate([getattr(part, name) for part in own])[:count] for own in scenes.values()]
        table = np.full((len(joined), max(map(len, joined)), *joined[0].shape[1:]), math.nan)
        for row, own in zip(table, joined, strict=True):
            row[: len(own)] = own
        return table

    bounds, beyond = np.array([own[0].bounds for own in scenes.values()]), column("beyond")
    columns = column("errors"), column("pulls"), column("squares"), bounds, np.nansum(beyond, axis=1)
    return Outcomes(condition, list(scenes), *columns, tried=~np.isnan(beyond[..., 0, 0]))
