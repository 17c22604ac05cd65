"""``snellen.tune``: search an algorithm's parameters, and judge the winner on scenes kept apart."""

import itertools
import math
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Unpack

import attrs

from snellen.contracts import clock
from snellen.contracts.errors import UsageError, unknown
from snellen.contracts.exhibits import Chart, Series
from snellen.contracts.masking import Mask
from snellen.contracts.results import Decision, Results, TextTable
from snellen.contracts.settings import DEFAULT_TRIALS
from snellen.contracts.spec import format_value
from snellen.contracts.wording import counted
from snellen.engine.progress import Observer, Silent
from snellen.engine.store import StoreError
from snellen.engine.workers.worker_process import OutOfTime, TaskFailed
from snellen.report import numbers
from snellen.workflows import arguments
from snellen.workflows.compare.contests import Contest
from snellen.workflows.compare.differences import rank
from snellen.workflows.compare.naming import Naming
from snellen.workflows.compare.requirements import WORDS
from snellen.workflows.compare.selection import Selector
from snellen.workflows.datasheet import Datasheet
from snellen.workflows.keywords import Keywords
from snellen.workflows.run.budgets import budget_of
from snellen.workflows.run.characterisation import prepare
from snellen.workflows.run.output import Output
from snellen.workflows.run.privacy import masking_errors
from snellen.workflows.run.workspace import workspace
from snellen.workflows.tune.evaluations import Evaluations, Point
from snellen.workflows.tune.objective import Objective
from snellen.workflows.tune.search import Range, search

# Results for some changed parameters, with the search's stimuli or, if true, with fresh ones.
Evaluate = Callable[[Point, bool], Results | None]


@arguments.takes_settings
@clock.command()
def tune(
    algorithm: Any,
    *,
    vary: Mapping[str, Any],
    objective: str,
    trials: int = DEFAULT_TRIALS,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    resume: bool = False,
    progress: bool = True,
    **settings: Unpack[Keywords],
) -> Datasheet:
    """Search for the parameters that do best at ``objective``, under any ``requirements``.

    Args:
        algorithm: One of whatever :func:`characterise` takes.
        vary: For each parameter, (low, high) or a list of choices.
        objective: A metric, such as ``"repeatability at noise 5"``.
        trials: How many settings to try.
        out, overwrite, resume, progress: As for :func:`characterise`.
        {settings}

    Returns:
        The winner's results under fresh stimuli. ``decisions[0].details`` has its parameters.
    """
    vary = arguments.converted("vary", vary, dict[str, Any], 'a dictionary such as {"sigma": (0.7, 3)}')
    trials = arguments.converted("trials", trials, int)
    request, constraints = prepare([algorithm], settings)
    if len(request.specs) != 1 or not vary or trials < 2:
        raise UsageError("Tuning takes one algorithm, at least one parameter to vary, and at least 2 trials.")
    output = Output(None if out is None else arguments.path("out", out), overwrite, resume, progress)
    selector = Selector.parse(arguments.converted("objective", objective, str))
    mask = Mask(request.specs, vary)
    if Mask(vary).secrets:
        raise UsageError("A secret cannot be varied, as the report lists the values that were tried.")
    spec, seed, budget = request.specs[0], request.settings.seed, budget_of(request)
    with masking_errors(mask), request.pool() as pool:
        try:
            description = pool.describe(spec, request.inventory.lookup(), budget.end if budget else math.inf)
        except OutOfTime:
            raise UsageError(f"The budget ran out before {spec} was built.") from None
        except TaskFailed as failure:
            raise UsageError(f"{spec} cannot be built: {failure}") from None
    current = description.record.parameters
    for name in vary.keys() - current.keys():
        raise unknown(f"parameter of {spec.name}:", name, current)
    ranges = [
        Range.of(name, given, current[name], description.annotations.get(name, ""))
        for name, given in vary.items()
    ]

    label, total, steps = f"tuning {spec}", trials + 3 + 2 * len(ranges), itertools.count(1)
    with (
        masking_errors(mask),
        output.claim(),
        workspace(output.folder, overwrite, resume) as store,
        output.observer(bool(request.budget)) as observer,
    ):
        observer.progress(label, 0, total)
        # Only if the studies are named is the first run like the others.
        command = clock.present()
        command.runs, command.budget = total, request.budget
        runs = Evaluations(request, store)
        start = runs.start(_Forecasts(observer) if request.studies else Silent())
        if not start.measurements and start.failures:
            return output.save(start)
        try:
            goal = Objective.of(selector, constraints, start, seed)
        except UsageError as error:
            if not runs.cut:
                raise
            raise UsageError(
                f"{error} The budget cut the first run short: raise it, or name the objective's --study."
            ) from None

        judged = 0

        def evaluate(point: Point, fresh: bool) -> Results | None:
            nonlocal judged
            # The start and the winner are judged whole, in time that the search has left for them.
            timed, judged = not fresh or judged >= 2, judged + fresh
            try:
                results = runs.at(point, fresh, goal.studies, timed) if point or fresh else start
            except StoreError:
                raise
            except UsageError:  # a value that the algorithm refuses
                results = None
            step = next(steps)
            observer.progress(label, step, max(step, total))
            if step == 2 and results and not request.studies:
                observer.forecast(
                    label, min(total * results.provenance.seconds, request.budget or math.inf), False
                )
            return results

        results = conduct(goal, ranges, evaluate, trials, seed, runs.affords)
        return output.save(attrs.evolve(results, decisions=request.privacy().publish(results.decisions)))


class _Forecasts(Silent):
    def __init__(self, observer: Observer) -> None:
        self._observer = observer

    def forecast(self, label: str, seconds: float, least: bool) -> None:
        self._observer.forecast(f"tuning {label}", seconds, least)


def conduct(
    goal: Objective,
    ranges: Sequence[Range],
    evaluate: Evaluate,
    trials: int,
    seed: int,
    affords: Callable[[bool], bool] = lambda searching: True,
) -> Results:
    """Search on the tuning scenes; then measure the start, the winner and its neighbours on the others.

    ``affords`` says whether there is time for another run, during the search or else after it.
    """
    tried: list[tuple[tuple[float, float], Point, float | None]] = []

    def score(point: Point) -> tuple[float, float]:
        results = evaluate(point, False)
        row = results and goal.measure(results, held_out=False)
        tried.append(
            (goal.score(results) if results else (-math.inf, -math.inf), point, row.value if row else None)
        )
        return tried[-1][0]

    score({})
    whole = search(ranges, score, trials, seed, lambda: affords(True))
    (shortfall, _), best, _ = max(tried, key=lambda entry: entry[0])
    before = evaluate({}, True)
    after = evaluate(best, True) if best else before
    if after is None or (winner := goal.measure(after, True, "the winner")) is None:
        raise UsageError(f"No setting that was tried gave {goal.selector} without a failure.")
    name, naming = after.provenance.algorithms[0].name, Naming.of(after)
    original = before and goal.measure(before, True, "the start")
    contests = [Contest.of(winner, original, goal.metric)] if best and original else []
    differences = rank([attrs.evolve(own, title=naming.title(winner), case=naming.case) for own in contests])
    gained = any(difference.outcome == "better" for difference in differences)
    feasible_start = tried[0][0][0] == 0
    sentences = [
        f"On {counted(winner.n, naming.case)} kept apart, {name} has {goal.selector} = "
        f"{numbers.quantity(winner.value, winner.unit)} ({numbers.interval(winner)}).",
        *(
            d.sentence + ("" if feasible_start else " But the start breaks a constraint.")
            for d in differences
        ),
    ]
    verdicts = []
    for constraint, interval in goal.limits(after, held_out=True):
        verdicts.append(constraint.judge(interval).verdict)
        low, value, high = (
            numbers.number(x if math.isfinite(x) else None)
            for x in (interval.low, interval.value, interval.high)
        )
        sentences.append(f"{WORDS[verdicts[-1]]}: {constraint.text}. It is {value} ({low} to {high}).")
    if shortfall < 0:
        heading = "No setting was shown to meet the constraints"
    elif len(tried) == 1:
        heading = "The budget ran out before any setting was tried"
    else:
        heading = (
            f"Use {name}" if gained or not feasible_start else "No gain: keep the parameters as they are"
        )
    decision = Decision(
        kind="tuning",
        title=heading,
        passed=shortfall == 0 and "refuted" not in verdicts,
        sentences=sentences + _sensitivities(goal, ranges, evaluate, best, after, affords),
        notes=[
            f"It tried {counted(len(tried) - 1, 'setting')} on half of the {naming.case}s. "
            "The sentences above use the other half, under fresh noise. "
            "The datasheet below uses all of them, so it may flatter the winner.",
            *[f"The budget ended the search before all {trials} trials."] * (not whole),
        ],
        differences=differences,
        tables=[_trials_table(ranges, tried, winner.unit)],
        charts=[_trials_chart(r, tried, str(goal.selector)) for r in ranges if not r.listed],
        details={"algorithm": name, "parameters": best, "gain": gained, "feasible": shortfall == 0},
    )
    return attrs.evolve(after, decisions=[decision])


def _sensitivities(
    goal: Objective,
    ranges: Sequence[Range],
    evaluate: Evaluate,
    best: Point,
    after: Results,
    affords: Callable[[bool], bool],
) -> list[str]:
    """How the objective changes when each parameter alone moves to either end of its range."""
    winner, sentences = goal.measure(after, True), []
    assert winner
    for parameter in ranges:
        effects = []
        for value in dict.fromkeys(map(parameter.at, (0.0, 1.0))):
            if best.get(parameter.name) != value and not affords(False):
                effects.append(f"at {format_value(value)} it was not tried, as the budget ran out")
                continue
            results = (
                after if best.get(parameter.name) == value else evaluate(best | {parameter.name: value}, True)
            )
            if results and (row := goal.measure(results, True)):
                contest = Contest.of(row, winner, goal.metric)
                sign = -1 if contest.gap.mean <= 0 else 1
                effect = (
                    f"{'worse' if sign < 0 else 'better'} by {contest.amount(abs(contest.gap.mean), sign)}"
                )
                effect = f"{effect} ({contest.spread(sign, sign)})" if contest.gap.mean else "no different"
                broken = any(c.judge(i).verdict == "refuted" for c, i in goal.limits(results, held_out=True))
                effect += ", and breaks a constraint" if broken else ""
            else:
                effect = "without a figure"
            effects.append(f"at {format_value(value)} it is {effect}")
        sentences.append(f"Sensitivity to {parameter.name}: {'; '.join(effects)}.")
    return sentences


def _trials_table(
    ranges: Sequence[Range], tried: Sequence[tuple[Any, Point, float | None]], unit: str
) -> TextTable:
    rows = [
        [
            *(format_value(point[r.name]) if point else "as given" for r in ranges),
            numbers.quantity(value, unit),
            "yes" if score[0] == 0 else "no",
        ]
        for score, point, value in sorted(tried, key=lambda entry: entry[0], reverse=True)
    ]
    columns = [*(r.name for r in ranges), "on the tuning scenes", "usable"]
    return TextTable(title="Settings tried, best first", columns=columns, rows=rows)


def _trials_chart(parameter: Range, tried: Sequence[tuple[Any, Point, float | None]], axis: str) -> Chart:
    series = []
    for label, usable in ("usable", True), ("outside the constraints", False):
        if points := [
            (p[parameter.name], value) for score, p, value in tried if p and (score[0] == 0) == usable
        ]:
            series.append(Series(label, [x for x, _ in points], [y for _, y in points], role="points"))
    return Chart(f"The search, along {parameter.name}", parameter.name, axis, series, x_log=parameter.log)
