"""Judging an interval against a tolerance."""

import math
from typing import Literal, NamedTuple

from scipy import special

from snellen.contracts.wording import forecast
from snellen.stats.intervals.over_scenes import TAIL, Interval
from snellen.stats.intervals.sample_size import scenes_until

WORST_FIRST = ("refuted", "inconclusive", "supported")


class Judgement(NamedTuple):
    """``needed`` is about how many scenes in all would settle an inconclusive case, if that can be told."""

    verdict: Literal["supported", "refuted", "inconclusive"]
    needed: int | None = None

    @property
    def merit(self) -> tuple[int, float]:
        """Orders judgements, so that ``min`` gives that of all of some tests, and ``max`` that of any."""
        return WORST_FIRST.index(self.verdict), -(self.needed or math.inf)

    @property
    def advice(self) -> str:
        return self.advice_in("scene")

    def advice_in(self, case: str) -> str:
        """What would settle it, where each independent ``case`` is such as a "scene" or a "part"."""
        if self.verdict != "inconclusive":
            return ""
        return (
            f"About {forecast(self.needed, case)} would settle it."
            if self.needed
            else f"More {case}s are needed."
        )


def judge(interval: Interval, least: float, most: float) -> Judgement:
    """Whether a figure's ``interval`` lies within a tolerance from ``least`` to ``most``, which may be infinite.

    Returns:
        A record whose ``verdict`` is ``"supported"`` if all of the interval lies inside, ``"refuted"`` if
        none of it does, and otherwise ``"inconclusive"``. ``needed`` is then about how many scenes in all
        would settle it, or None if that cannot be told.

    >>> judge(Interval(1.15, 0.95, 1.35, 10), 0.8, 1.25).verdict
    'inconclusive'
    """
    value, low, high, n = interval
    if least <= low and high <= most:
        return Judgement("supported")
    if high < least or low > most:
        return Judgement("refuted")
    crossed = [
        (abs(end - value), abs(limit - value), _scatter(value, end, other))
        for end, other in ((low, high), (high, low))
        for limit, inwards in ((least, 1), (most, -1))
        if end != limit
        and min(end, value) <= limit <= max(end, value)
        and not (value == limit and inwards * (end - value) > 0)
    ]
    if not crossed or n < 2 or not all(room > 0 and math.isfinite(arm) for arm, room, _ in crossed):
        return Judgement("inconclusive")

    def enough(scenes: int) -> bool:
        """Whether each arm stops short of the limit that it now crosses."""
        student = special.stdtrit(scenes - 1, 1 - TAIL) / special.stdtrit(n - 1, 1 - TAIL)
        return all(
            scatter * student * math.sqrt(n / scenes) + (arm - scatter) * n / scenes <= room
            for arm, room, scatter in crossed
        )

    return Judgement("inconclusive", scenes_until(enough, n))


def _scatter(value: float, end: float, other: float) -> float:
    """The part of the arm to ``end`` that is the scenes' scatter, and so shrinks as 1/√n.

    What it has beyond the other arm allows for skew and for events not yet seen, and shrinks as 1/n.
    """
    arm, opposite = abs(end - value), abs(other - value)
    cut_off = other in (0, 1) and opposite > 0
    return arm if cut_off or not opposite < arm else opposite
