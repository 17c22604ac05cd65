"""Comparing, gating, requirements and tuning, on planted results."""

import math

import attrs
import numpy as np
from cases._draws import (
    difficulties,
    errors,
    if_rare,
    own_rates,
    sizes,
    totals,
)
from framework import Covers, Happens, case
from known_results import ERROR, RATE, TIME, results, swept, together
from planted_looks import stop_early
from ranges import FEWER_SCENES, Between, Log, Odds, Whole

from snellen import stats, study
from snellen.workflows.compare import gates, requirements
from snellen.workflows.compare.contests import Contest
from snellen.workflows.compare.differences import guard, rank
from snellen.workflows.compare.selection import Selector
from snellen.workflows.tune.objective import Objective
from snellen.workflows.tune.search import Range
from snellen.workflows.tune.tuning import conduct

FAMILY, TUNING = "Comparisons", "Requirements and tuning"
POINTS = 48  # in a scene


def rms(rng, law, difficulty):
    return difficulty * np.sqrt(np.mean(errors(rng, law, (len(difficulty), POINTS)) ** 2, axis=1))


def run(rng, name, law, difficulty, rates, loss=1.0, delay=1.0):
    """An error, a rate near 0.99, and a time that drifts from run to run."""
    times = delay * rng.uniform(0.9, 1.1) * rng.lognormal(0, 0.01, len(rates))
    hits = rng.binomial(POINTS, rates)
    error, time = results(name, {ERROR: loss * rms(rng, law, difficulty), TIME: times}).measurements
    rate = stats.rate_interval(hits, np.full(len(hits), POINTS))
    return error, RATE.measure(rate, {}, algorithm=name, scenes=dict(enumerate(hits / POINTS))), time


def contests(one, other):
    return [Contest.of(*rows, metric) for *rows, metric in zip(one, other, (ERROR, RATE, TIME), strict=True)]


@case(FAMILY, draws=4, scenes=FEWER_SCENES)
@case(FAMILY, draws=2, scenes=48)
def comparisons(rng, scenes, spread, law):
    shared = law, difficulties(rng, scenes, spread), own_rates(rng, scenes, 0.99, 0.05)
    base = run(rng, "a", *shared)
    equal, worse = (contests(run(rng, "b", *shared, loss), base) for loss in (1, 1.2))
    yield Covers("gain in an RMS error", worse[0].gap.interval, -math.log(1.2))
    yield Covers(
        "gain in a rate of 0.99",
        worse[1].gap.interval,
        0.0,
        exact=worse[1].identical,
        limit=if_rare(0.99, scenes),
    )
    outcomes = {d.outcome for d in rank(equal)}
    yield Happens("`compare`: a winner among equals", bool(outcomes & {"better", "worse"}), at_most=0.05)
    yield Happens(
        "`compare`: equivalent, where one errs by 20% more",
        rank(worse)[0].outcome == "equivalent",
        at_most=0.05,
    )
    yield Happens(
        "gate: tripped by an equal", any(d.outcome == "worse" for d in guard(equal[:2])), at_most=0.05
    )
    yield Happens("gate on time: tripped by an equal", guard(equal[2:])[0].outcome == "worse", at_most=0.05)
    if scenes >= 5:
        slower = contests(run(rng, "b", *shared, delay=1.5), base)
        yield Happens("gate on time: tripped by 50% more", guard(slower)[2].outcome == "worse", at_least=0.8)
    if scenes == 48:
        loss = 1.2 if law == "Gaussian" else 1.5
        worse = contests(run(rng, "b", *shared, loss), base)
        name = f"a loss of {loss - 1:.0%}, {law} errors"
        yield Happens(f"`compare`: finds {name}", rank(worse)[0].outcome == "worse", at_least=0.8)
        yield Happens(f"gate: tripped by {name}", guard(worse[:2])[0].outcome == "worse", at_least=0.8)


@case(FAMILY, draws=4, scenes=(48, Whole(2, 47)))
def four_algorithms(rng, scenes, spread, law):
    """Three are equal, and the last has twice their error."""
    difficulty = difficulties(rng, scenes, spread)
    runs = [results(name, {ERROR: (1 + (name == "d")) * rms(rng, law, difficulty)}) for name in "abcd"]
    found = [
        (d.algorithm, d.other)
        for d in gates.comparison(together(runs), []).differences
        if d.outcome in ("better", "worse")
    ]
    yield Happens(
        "`compare` of four: a winner among the equal three",
        any("d" not in pair for pair in found),
        at_most=0.05,
    )
    if scenes == 48:
        yield Happens(
            "`compare` of four: twice the error loses to each",
            sum("d" in pair for pair in found) == 3,
            at_least=0.8,
        )


def names_a_winner(decision):
    pairs = any(d.outcome in ("better", "worse") for d in decision.differences)
    return pairs or any(question.winners for question in decision.questions)


@case(FAMILY, draws=3, algorithms=Whole(2, 6), scenes=Whole(2, 24))
def sweeps_of_equals(rng, algorithms, scenes):
    """Four sweeps of three levels. A scene that suits an algorithm does so at every level."""
    shared = np.linspace(0.8, 0.4, 3)[:, None] + rng.normal(0, 0.05, scenes)

    def curve():
        return shared + rng.normal(0, 0.03, scenes) + rng.normal(0, 0.03, shared.shape)

    runs = [swept(str(n), {sweep: curve() for sweep in "wxyz"}) for n in range(algorithms)]
    found = names_a_winner(gates.comparison(together(runs)))
    yield Happens("`compare`: a winner among equals, in any sweep", found, at_most=0.05)


@case(FAMILY, draws=3, algorithms=Whole(2, 10), repeats=(3, 4, 8))
def timings_on_a_busy_machine(rng, algorithms, repeats):
    """Each repeat is delayed by a third of its time on average, and each run drifts by up to a tenth."""
    metric = study.timing("time", "")

    def timed(name, time):
        times = time * rng.uniform(0.9, 1.1) * (1 + rng.exponential(1 / 3, repeats))
        row = metric.over(range(repeats), times, algorithm=name, study="s", headline="time")
        return attrs.evolve(results(name, {TIME: times}), measurements=[row])

    runs = [timed(str(n), 1) for n in range(algorithms)]
    found = names_a_winner(gates.comparison(together(runs)))
    yield Happens("`compare`: a winner among equally fast algorithms", found, at_most=0.05)
    fastest = gates.comparison(together([timed("fast", 0.1), *runs[1:]])).questions[0].winners
    yield Happens("`compare`: finds the one that is ten times as fast", fastest == ["fast"], at_least=0.8)


@case("Stopping early", draws=6, algorithms=Whole(2, 4), scenes=Whole(12, 200), loss=(1, Between(1, 1.6)))
@case("Stopping early", draws=2, algorithms=(2, 3), scenes=96, loss=2)
def stopping_early(rng, algorithms, scenes, spread, law, loss):
    """All but the first err by ``loss`` times as much. A standard run has 96 scenes."""
    difficulty = difficulties(rng, scenes, spread)
    values = {str(n): {ERROR: rms(rng, law, difficulty) * (loss if n else 1)} for n in range(algorithms)}
    decision, used = stop_early(values)
    winners, figure = (
        decision.questions[0].winners,
        stats.rms_interval(values["0"][ERROR][:used] ** 2, np.ones(used)),
    )
    yield Covers("a figure, where the comparison stopped", figure, 1.0, log=True)
    if loss == 1:
        yield Happens("a winner among equals, at any look", names_a_winner(decision), at_most=0.05)
    elif loss == 2:
        early = winners == ["0"] and used <= scenes / 4
        yield Happens("half the error is found in a quarter of the scenes", early, at_least=0.8)
    else:
        yield Happens("a wrong winner, at any look", bool(winners) and "0" not in winners, at_most=0.05)


POOLED_ERROR = study.Metric("error", "", "px", "lower", 0.05, True, pool=study.Rms())
POOLED_RATE = study.Metric("rate", "", "fraction", "higher", 0.02, pool=study.Rate())
POOLED_COUNT = study.Metric("count", "", "", "lower", 0.05, pool=study.Count())


@case(FAMILY, draws=24, loss=(1, Log(1, 2)))
def paired_over_unequal_scenes(rng, scenes, points, uneven, spread, correlation, law, rate, loss):
    """The second has ``loss`` times the error and the false events, and as many times fewer hits.

    Half of what makes a scene hard is each algorithm's own.
    """
    counts, shared = sizes(rng, scenes, points, uneven), difficulties(rng, scenes, spread / 2**0.5)
    rates, rows = own_rates(rng, scenes, rate, correlation), []
    for factor in 1, loss:
        hard = shared * difficulties(rng, scenes, spread / 2**0.5)
        squares = totals(errors(rng, law, counts.sum()) ** 2, counts) * (factor * hard) ** 2
        own = np.where(rng.random(scenes) < 0.5, rates, own_rates(rng, scenes, rate, correlation))
        rows.append(
            (
                POOLED_ERROR.over(range(scenes), squares, counts),
                POOLED_RATE.over(range(scenes), rng.binomial(counts, own / factor), counts),
                POOLED_COUNT.over(range(scenes), rng.poisson(3 * factor * hard**2)),
            )
        )
    found = [Contest.of(first, second, first.about) for first, second in zip(*rows, strict=True)]
    for contest, truth in zip(found, (math.log(loss), rate - rate / loss, 3 * (loss - 1)), strict=True):
        yield Covers(
            f"gain in a pooled {contest.metric.name}",
            contest.gap.interval,
            truth,
            exact=contest.identical,
            limit=if_rare(rate, scenes) * (contest.metric is POOLED_RATE),
        )
    if loss == 1:
        named = any(d.outcome in ("better", "worse") for d in rank(found))
        yield Happens("`compare`: a winner among equals, on unequal scenes", named, at_most=0.05)


@case(
    FAMILY,
    draws=16,
    cases=Whole(10, 2000),
    rate=Odds(0.3, 0.995),
    same=Between(0, 0.95),
    mended=(0, Between(0, 0.6)),
)
def right_or_wrong(rng, cases, rate, same, mended):
    """Two classifiers answer the share ``same`` of the cases alike. Then the first mends some of its mistakes."""
    own = rng.random((2, cases)) < rate
    own[1] = np.where(rng.random(cases) < same, *own)
    own[0] |= rng.random(cases) < mended
    rows = [RATE.measure(stats.case_rate(hits), {}, scenes=dict(enumerate(hits.tolist()))) for hits in own]
    contest = Contest.of(*rows, RATE)
    yield Covers(
        "gain in an accuracy",
        contest.gap.interval,
        mended * (1 - rate),
        limit=if_rare((1 - rate) * min(1 - same + mended, 0.5), cases),
    )
    if not mended:
        named = rank([contest])[0].outcome in ("better", "worse")
        yield Happens("`compare`: a winner among equal classifiers", named, at_most=0.05)


@case(TUNING, draws=16)
@case(TUNING, draws=4, scenes=48)
def required(rng, scenes, spread, law):
    found = results("a", {ERROR: rms(rng, law, difficulties(rng, scenes, spread))})

    def verdict(text):
        return requirements.check([requirements.Requirement.parse(text)], found).details["requirements"][0][
            "verdict"
        ]

    yield Happens(
        "requirement: holds, where it is just broken",
        verdict("error at most 0.99") == "supported",
        at_most=0.05,
    )
    yield Happens(
        "requirement: refuted, where it just holds", verdict("error at most 1.01") == "refuted", at_most=0.05
    )
    if scenes == 48:
        yield Happens(
            "requirement: holds, at half its limit", verdict("error at most 2") == "supported", at_least=0.8
        )
        yield Happens(
            "requirement: refuted, at twice its limit",
            verdict("error at most 0.5") == "refuted",
            at_least=0.95,
        )


@case(TUNING, draws=4, scenes=(48, Whole(4, 47)))
def tuning(rng, scenes, spread, law):
    difficulty = difficulties(rng, scenes, spread)

    def tuned(gain):
        def evaluate(point, fresh):
            return results("a", {ERROR: rms(rng, law, difficulty) / (gain if point else 1)})

        goal = Objective.of(Selector.parse("error"), [], evaluate({}, False), 0)
        found = conduct(goal, [Range.of("x", [1, 2, 3], 0)], evaluate, 3, 0)
        return goal.measure(found, held_out=True), found.decisions[0].details["gain"]

    winner, gained = tuned(1)
    yield Covers("`tune`: the winner's error", winner, 1.0, log=True)
    yield Happens("`tune`: a gain from pure noise", gained, at_most=0.05)
    if scenes == 48:
        yield Happens("`tune`: finds that errors are halved", tuned(2)[1], at_least=0.8)


SPREAD = attrs.evolve(ERROR, name="spread")


@case(TUNING, draws=2, scenes=48, others=(0.5, 1.01))
def constrained_tuning(rng, scenes, spread, law, others):
    """The setting with the least error has twice the spread allowed. The others have half of it, or just too much."""
    difficulty = difficulties(rng, scenes, spread)

    def evaluate(point, fresh):
        error, spread = (0.5, 2) if point.get("x") == 1 else (1, others)
        return results(
            "a", {ERROR: error * rms(rng, law, difficulty), SPREAD: spread * rms(rng, law, difficulty)}
        )

    limit = requirements.Requirement.parse("spread at most 1")
    goal = Objective.of(Selector.parse("error"), [limit], evaluate({}, False), 0)
    decision = conduct(goal, [Range.of("x", [1, 2, 3], 0)], evaluate, 3, 0).decisions[0]
    if others < 1:
        kept = decision.passed and decision.details["parameters"].get("x") != 1
        yield Happens("`tune`: passes, with a setting that meets its constraint", kept, at_least=0.8)
    else:
        yield Happens(
            "`tune`: passes, where every setting breaks its constraint", decision.passed, at_most=0.05
        )
