"""Judging a claim: it fares as it does under its worst condition."""

import math
from collections.abc import Mapping
from typing import TypeVar

from attrs import frozen

from snellen.contracts.results import Verdict
from snellen.stats.intervals.tolerance import WORST_FIRST, judge
from snellen.study.metrics import Figure

Key = TypeVar("Key")

_REASON = "{Where} its {metric} is {figure}, against a tolerance of {tolerance}."


def worst(cases: Mapping[Key, tuple[str, float]]) -> Key:
    """The key of the worst of ``cases``, each a (verdict, room to spare): the worst verdict, then the least room."""
    return min(cases, key=lambda key: (WORST_FIRST.index(cases[key][0]), cases[key][1]))


@frozen
class Claim:
    """Something that an algorithm says of itself, which holds if a figure lies from ``least`` to ``most``.

    ``name`` is what its verdict calls it.
    """

    name: str
    least: float = -math.inf
    most: float = math.inf

    def judge(self, by_condition: Mapping[str, Figure], reason: str = _REASON, **parts: object) -> Verdict:
        """Supported if every interval lies inside the tolerance, and refuted if any lies wholly outside.

        Args:
            by_condition: The figure under each condition, by a phrase such as ``"at noise 2"``.
            reason: A template for the worst one, which may use ``where``, ``Where`` with a capital, ``metric``,
                ``figure``, ``tolerance`` and ``parts``. What would settle an open case is added.
        """
        if not by_condition:
            return self.untested("No trial gave a figure to judge it by.")
        judged = {
            where: judge(figure.interval, self.least, self.most) for where, figure in by_condition.items()
        }
        where = worst(
            {key: (judged[key].verdict, self._room(figure)) for key, figure in by_condition.items()}
        )
        figure = by_condition[where]
        text = reason.format(
            where=where,
            Where=where[:1].upper() + where[1:],
            metric=figure.metric.replace("_", " "),
            figure=figure,
            tolerance=self._tolerance(".0%" if figure.unit == "fraction" else "g"),
            **parts,
        )
        return Verdict(
            claim=self.name, verdict=judged[where].verdict, reason=f"{text} {judged[where].advice}".strip()
        )

    def untested(self, reason: str) -> Verdict:
        """The verdict where nothing could be measured."""
        return Verdict(claim=self.name, verdict="inconclusive", reason=reason)

    def _room(self, figure: Figure) -> float:
        return min(figure.value - self.least, self.most - figure.value)

    def _tolerance(self, form: str) -> str:
        return " to ".join(format(end, form) for end in (self.least, self.most) if math.isfinite(end))
