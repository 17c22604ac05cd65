"""From every pair's difference at one topic to its answer in a few words.

The answer is "Perhaps" if a lead is over twice the margin and over one standard error, which luck often gives.
Algorithms tie if they are within the margin, or the same in every scene.
"""

import itertools
import math
from collections.abc import Sequence

import attrs

from snellen.contracts.results import Difference, Question
from snellen.report import numbers
from snellen.workflows.compare.contests import Contest
from snellen.workflows.compare.differences import LEVEL
from snellen.workflows.compare.topics import Topic

Pairs = Sequence[tuple[Contest, Difference]]

_NAMED = 2  # algorithms, in an answer
_LARGE = 5  # margins: a lead whose size is given even if it is not proved
_VISIBLE = 2  # margins: a gap between two curves that a reader of the chart would notice
_ALIKE_ENOUGH = 10  # scenes without any difference, after which a comparison looks no further for one


def answer(topic: Topic, pairs: Pairs, level: float) -> Question:
    """Who is best at ``topic``. ``level`` is the p-value that a crossing of two curves must be under."""
    example = topic.example
    question = Question(
        title=topic.title,
        study=example.study,
        metric=example.metric,
        condition=example.condition,
        figures=[attrs.evolve(row, scenes={}, weights={}) for row in topic.rows.values()],
        levels=[own.label for own in topic.levels],
        curves={name: [row.value for row in rows] for name, rows in topic.curves.items()},
        outcome="unclear",
        answer="Too little data",
    )
    if not pairs:
        having = [name for name, row in topic.rows.items() if row.value is not None]
        return attrs.evolve(
            question, answer=f"Only {having[0]} has a figure" if having else "None has a figure"
        )
    order, beats = _order(pairs), _beats(pairs)
    front = [name for name in order if not any(loser == name for _, loser in beats)] or order
    among = [(c, d) for c, d in pairs if {d.algorithm, d.other} <= set(front)]
    if crossing := _crossing(topic, order, level):
        mild, severe, last = crossing
        text = f"{mild} up to {topic.levels[last].label}, then {severe}"
        return attrs.evolve(question, outcome="crossing", winners=[mild, severe], answer=text, settled=True)
    if len(front) == 1:
        second = next(name for name in order if name != front[0])
        closest = next(c for c, d in pairs if {d.algorithm, d.other} == {front[0], second})
        text = f"{front[0]}{_lead(closest)}{_exception(topic, front[0])}"
        return attrs.evolve(question, outcome="winner", winners=front, answer=text, settled=True)
    equal = all((c.identical and c.n > 1) or d.outcome != "inconclusive" for c, d in among)
    settled = equal and all(c.n >= _ALIKE_ENOUGH or d.outcome != "inconclusive" for c, d in among)
    question = attrs.evolve(question, settled=settled)
    # What is not proved is still said, or the answer would deny a gap that the chart shows.
    clear = all(
        c.p < LEVEL and abs(c.gap.mean) > c.margin for c, d in among if front[0] in (d.algorithm, d.other)
    )
    if clear and not equal:
        closest = next(c for c, d in among if {d.algorithm, d.other} == set(front[:2]))
        large = topic.metric.timing or 0 < _LARGE * closest.margin < abs(closest.gap.mean)
        return attrs.evolve(question, outcome="likely", answer=f"Probably {front[0]}{_lead(closest) * large}")
    if len(front) < len(order):
        text = (" and " if equal else " or ").join(front) if len(front) <= _NAMED else f"{len(front)} of them"
        text = f"Tie: {text}" if equal else text if len(front) <= _NAMED else f"{len(front)} share the lead"
        return attrs.evolve(question, outcome="shared", winners=front, answer=text)
    if equal:
        return attrs.evolve(question, outcome="tie", answer="Tie")
    few = all(contest.gap.n < 2 for contest, _ in pairs)
    if few:
        return attrs.evolve(question, answer=f"Too few {topic.case}s")
    for name, other, text in (
        (front[0], front[1], "Perhaps {}"),
        (front[-1], front[-2], "Perhaps avoid {}"),
    ):
        closest = next(c for c, d in among if {d.algorithm, d.other} == {name, other})
        if 0 < _VISIBLE * closest.margin < abs(closest.gap.mean) > closest.gap.error:
            return attrs.evolve(question, answer=text.format(name))
    return question


def _beats(pairs: Pairs) -> set[tuple[str, str]]:
    """Each (winner, loser) whose difference is shown, and is not too little to matter."""
    return {
        (d.algorithm, d.other) if d.outcome == "better" else (d.other, d.algorithm)
        for contest, d in pairs
        if d.outcome in ("better", "worse") and not contest.within_margin()
    }


def _order(pairs: Pairs) -> list[str]:
    """The algorithms that have this figure, the best first."""
    ahead = dict.fromkeys((name for _, d in pairs for name in (d.algorithm, d.other)), 0)
    for _, d in pairs:
        if d.gain is not None:
            ahead[d.algorithm if d.gain >= 0 else d.other] += 1
    return sorted(ahead, key=lambda name: -ahead[name])


def _lead(contest: Contest) -> str:
    """By how much the winner leads the runner-up, from the figures that stand beside it."""
    metric, unit = contest.metric, contest.first.unit
    if metric.better in ("zero", "one"):
        return f", nearest {int(metric.better == 'one')}"
    small, large = sorted(row.value or 0.0 for row in (contest.first, contest.second))
    best, other = (small, large) if metric.better == "lower" else (large, small)
    if not contest.relative and unit == "fraction":
        digits = 0 if large - small >= 0.02 and large < 0.995 else 1
        return f", {best:.{digits}%} against {other:.{digits}%}"
    if not contest.relative:
        return f", by {numbers.quantity(large - small, unit)}"
    factor = f"{large / small:,.{0 if large >= 10 * small else 1}f}×"
    if metric.timing and unit in ("s", "ms", "1/s"):
        return f", {factor} faster ({numbers.quantity(best, unit)})"
    if metric.better == "lower":
        return f", {1 - small / large:.0%} less" if large < 10 * small else f", {factor} less"
    return f", {large / small - 1:.0%} more" if large < 2 * small else f", {factor} more"


def _leads(topic: Topic, first: str, second: str) -> list[int]:
    """At each level, 1 or −1 if the first or the second is ahead visibly, and otherwise 0."""
    sign, leads = 1 if topic.metric.better == "higher" else -1, []
    for rows in zip(topic.curves[first], topic.curves[second], strict=True):
        one, other = (row.value or 0.0 for row in rows)
        margin = (topic.metric.margin or 0.0) * (min(abs(one), abs(other)) if topic.metric.relative else 1)
        leads.append(
            0 if abs(one - other) <= _VISIBLE * margin else int(math.copysign(1, sign * (one - other)))
        )
    return leads


def _crossing(topic: Topic, order: Sequence[str], level: float) -> tuple[str, str, int] | None:
    """Who beats all others at the mild levels, who does at the severe ones, and the last of the mild levels."""
    cuts, sign = range(1, len(topic.levels)), 1 if topic.metric.better == "higher" else -1
    for cut in cuts:
        parts = slice(cut), slice(cut, None)
        best = [
            max(order, key=lambda name: sign * sum(row.value or 0.0 for row in topic.curves[name][part]))
            for part in parts
        ]
        leads = _leads(topic, *best)
        if best[0] == best[1] or -1 in leads[:cut] or 1 in leads[cut:] or leads[cut] == 0:
            continue
        contests = (
            topic.over(part, winner, other)
            for (part, winner), other in itertools.product(zip(parts, best, strict=True), order)
            if other != winner
        )
        if all(2 * c.p_ahead(1) * len(cuts) < level and not c.within_margin() for c in contests):
            return best[0], best[1], cut - 1
    return None


def _exception(topic: Topic, winner: str) -> str:
    """The levels of a sweep at which its winner's curve lies clearly under another."""
    leads = [_leads(topic, winner, other) for other in topic.curves]
    behind = [level.label for level, *own in zip(topic.levels, *leads, strict=True) if -1 in own]
    if not behind:
        return ""
    return f"; not at {' or '.join(behind)}" if len(behind) <= _NAMED else "; curves cross"
