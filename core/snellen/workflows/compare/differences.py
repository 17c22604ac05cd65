"""From paired differences to decisions, each with its sentence."""

from collections import defaultdict
from collections.abc import Sequence

import attrs
import numpy as np

from snellen.contracts.results import Difference
from snellen.contracts.wording import forecast
from snellen.report import numbers
from snellen.stats.intervals.over_scenes import TAIL
from snellen.stats.intervals.paired import holm
from snellen.workflows.compare.contests import Contest

LEVEL = 0.05
_FOR_PAIRS = 0.5  # of the level: set by simulation, so that a false winner of either sort stays within it
_MISS = 0.1  # the chance of missing the smallest loss that a gate says it could see
_WITHIN_REACH = 100  # times the scenes that there are; more than that is no advice


def _undecided(contest: Contest, more: int | None) -> str:
    if contest.gap.n < 2:
        return f"it cannot be told, as fewer than two {contest.case}s have a figure for both."
    if not more or more > _WITHIN_REACH * contest.n:
        return "it cannot be told from a run of this size."
    case = "repeat" if contest.metric.timing else contest.case
    return f"it cannot be told yet; about {forecast(more, f'more {case}')} would settle it."


def rank(contests: Sequence[Contest]) -> list[Difference]:
    """Who is better at each, where each is a question of its own."""
    return [own for question in rank_all([[c] for c in contests], [1.0] * len(contests)) for own in question]


def rank_all(questions: Sequence[Sequence[Contest]], shares: Sequence[float]) -> list[list[Difference]]:
    """Who is better in each pair of each question, with Holm's correction over all that anyone could win.

    That one algorithm beats all the others is a single claim, as it fails if any of its tests does. So it is
    corrected for the questions alone. Any other difference is corrected for every pair.

    Args:
        shares: For each question, the share of the error rate that this look at its data may spend.
    """
    leaders = [_of_the_leader(own) for own in questions]
    by_question = _corrected(
        [
            max((c.p for c in lead), default=1.0) / share if any(map(_winnable, own)) else None
            for own, lead, share in zip(questions, leaders, shares, strict=True)
        ]
    )
    part = _FOR_PAIRS if any(len(own) > 1 for own in questions) else 1.0
    spent = [(c, part * share) for own, share in zip(questions, shares, strict=True) for c in own]
    by_pair = iter(_corrected([c.p / share if _winnable(c) else None for c, share in spent]))
    undecided = max(1, sum(p >= LEVEL for p in by_question))
    return [
        [
            _ranked(c, min(next(by_pair), p if any(c is other for other in lead) else 1.0), share, undecided)
            for c in own
        ]
        for own, lead, p, share in zip(questions, leaders, by_question, shares, strict=True)
    ]


def _winnable(contest: Contest) -> bool:
    return contest.gap.n > 1 and not contest.identical


def _corrected(p_values: Sequence[float | None]) -> list[float]:
    """None is no test, and gives 1."""
    tested = iter(holm([p for p in p_values if p is not None]).tolist())
    return [1.0 if p is None else next(tested) for p in p_values]


def _of_the_leader(contests: Sequence[Contest]) -> list[Contest]:
    """The contests of the algorithm that is ahead in all of its own, if one is."""
    if len(contests) < 2:
        return list(contests)
    ahead: dict[str, list[tuple[Contest, bool]]] = defaultdict(list)
    for contest in contests:
        ahead[contest.first.algorithm].append((contest, contest.gap.mean > 0))
        ahead[contest.second.algorithm].append((contest, contest.gap.mean < 0))
    return next(([c for c, _ in own] for own in ahead.values() if all(leads for _, leads in own)), [])


def _ranked(contest: Contest, p: float, share: float, undecided: int) -> Difference:
    gain, margin, names = (
        contest.gap.mean,
        contest.margin,
        (contest.first.algorithm, contest.second.algorithm),
    )
    tail = min(TAIL, LEVEL * share)  # equivalence is two one-sided tests, of which only one can err
    within = contest.within_margin(tail)
    if p < LEVEL or contest.glaring:
        text = (
            f"{names[gain < 0]} is better than {names[gain > 0]} by {contest.amount(abs(gain), 1)} "
            f"({contest.spread(np.sign(gain), 1)}){', which is too little to matter' if within else ''}."
        )
        return contest.record("better" if gain > 0 else "worse", p, text)
    if within:
        text = f"{' and '.join(names)} are equivalent within {contest.amount(margin)} (n = {contest.n})."
        return contest.record("equivalent", p, text)
    ways = (abs(gain) - contest.lead, TAIL * share / undecided), (margin - abs(gain), tail)
    more = min(filter(None, (contest.more_scenes(*way) for way in ways)), default=None)
    text = f"between {' and '.join(names)} {_undecided(contest, more)}"
    return attrs.evolve(contest.record("inconclusive", p, text), more_scenes=more)


def guard(contests: Sequence[Contest]) -> list[Difference]:
    """Whether the first is worse than the second: surely so, after Holm's correction, and by over the margin."""
    differences = []
    for contest, p in zip(contests, holm([c.p_ahead(-1) for c in contests]), strict=True):
        gap, margin = contest.gap, contest.margin
        detectable = max(margin, contest.lead + gap.critical(TAIL / len(contests))) + gap.critical(_MISS)
        values = " to ".join(numbers.quantity(row.value, row.unit) for row in (contest.second, contest.first))
        sight = f" A steady loss of {contest.amount(detectable)} would have been seen." if gap.n > 1 else ""
        if gap.n == 1 and not contest.metric.timing:  # no interval, so the one scene's figure decides
            lost = gap.mean < -margin
            text = f"{'worse' if lost else 'held'} in the only {contest.case}, from {values}."
            difference = contest.record("worse" if lost else "held", p, text)
        elif (p < TAIL or contest.glaring) and gap.mean < -margin:
            text = f"worse by {contest.amount(-gap.mean, -1)} ({contest.spread(-1, -1)}), from {values}."
            difference = contest.record("worse", p, f"{text} The margin is {contest.amount(margin)}.")
        elif gap.interval.low >= -margin or contest.unmoved:
            difference = contest.record("held", p, f"held, from {values}.{sight}")
        else:
            more = (
                contest.more_scenes(gap.mean + margin, TAIL)
                if gap.mean > -margin
                else contest.more_scenes(-gap.mean - contest.lead, TAIL / len(contests))
            )
            text = f"from {values}; whether it lost over {contest.amount(margin)}, {_undecided(contest, more)}{sight}"
            difference = attrs.evolve(contest.record("inconclusive", p, text), more_scenes=more)
        differences.append(attrs.evolve(difference, detectable=detectable if gap.n > 1 else None))
    return differences
