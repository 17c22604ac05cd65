"""Requirements such as ``repeatability at least 0.7 at noise 5``, and whether results meet them."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from snellen import stats  # loaded on first use, as most runs have no requirement
from snellen.contracts.errors import UsageError
from snellen.contracts.results import Decision, Measurement, Metric, Results
from snellen.report import numbers
from snellen.workflows.compare.selection import WHERE_NAMED, Selector, metric_of

if TYPE_CHECKING:
    from snellen.stats.intervals.tolerance import Judgement

_REQUIREMENT = re.compile(
    r"(.+?)\s*(>=?|≥|\bat least\b|<=?|≤|\bat most\b)\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*([%°]?)"
    r"(\s*\b(?:at|where)\b.+)?",
    re.IGNORECASE,
)


@frozen
class Requirement:
    text: str
    selector: Selector
    least: float = -math.inf
    most: float = math.inf

    @classmethod
    def parse(cls, text: str) -> Requirement:
        found = _REQUIREMENT.fullmatch(text.strip())
        if not found:
            raise UsageError(
                f"Cannot read the requirement {text!r}. Write it with a decimal point and no unit, as in: "
                f"repeatability at least 0.7 at noise 5. {WHERE_NAMED}"
            )
        name, relation, number, sign, conditions = found.groups("")
        level, selector = numbers.stored(float(number), sign), Selector.parse(f"{name} {conditions}")
        above = relation.lower() in (">", ">=", "≥", "at least")
        return cls(text.strip(), selector, level if above else -math.inf, math.inf if above else level)

    def for_metric(self, metric: Metric) -> Requirement:
        """An upper limit on a bias is a limit on its size, whichever its sign."""
        return (
            evolve(self, least=-self.most) if metric.better == "zero" and 0 <= self.most < math.inf else self
        )

    def judge(self, interval: stats.Interval) -> Judgement:
        """One scene has no interval, and is judged by its value."""
        if interval.n == 1:
            interval = interval._replace(low=interval.value, high=interval.value)
        return stats.judge(interval, self.least, self.most)


def interval_of(row: Measurement) -> stats.Interval:
    """A missing end of an interval is unbounded."""
    return stats.Interval(
        math.nan if row.value is None else row.value,
        -math.inf if row.low is None else row.low,
        math.inf if row.high is None else row.high,
        row.n,
    )


WORDS = {"supported": "Holds", "refuted": "Does not hold", "inconclusive": "Not shown to hold"}


def check(requirements: Sequence[Requirement], results: Results) -> Decision:
    """Each requirement holds if the whole interval of every measurement that it names meets it.

    A gate's baseline is not judged, or the change that first met a requirement would fail.
    """
    from snellen.workflows.compare.naming import Naming  # here, as every run parses its requirements

    sentences, details, naming = [], [], Naming.of(results)
    gated = any(decision.kind == "gate" for decision in results.decisions)
    for algorithm in (record.name for record in results.provenance.algorithms[: 1 if gated else None]):
        for requirement in requirements:
            try:
                rows = requirement.selector.required_rows(results, algorithm)
            except UsageError as error:  # the run's other results are not to be lost for it
                verdict, evidence = "inconclusive", str(error)
            else:
                judged = [
                    (requirement.for_metric(metric_of(results, row)).judge(interval_of(row)), row)
                    for row in rows
                ]
                judgement, row = max(judged, key=lambda pair: _severity(requirement, *pair))
                verdict = judgement.verdict
                evidence = (
                    f"{'The worst of ' + str(len(rows)) + ' figures is ' if len(rows) > 1 else ''}{naming.title(row)}: "
                    f"{numbers.quantity(row.value, row.unit)} ({numbers.interval(row)}). "
                    + judgement.advice_in(naming.case)
                )
            sentences.append(f"{WORDS[verdict]} for {algorithm}: {requirement.text}. {evidence.strip()}")
            details.append({"algorithm": algorithm, "requirement": requirement.text, "verdict": verdict})
    passed = all(entry["verdict"] == "supported" for entry in details)
    heading = "Every requirement holds" if passed else "A requirement does not hold"
    return Decision(
        kind="requirements",
        title=heading,
        passed=passed,
        sentences=sentences,
        details={"requirements": details},
    )


def _severity(requirement: Requirement, judgement: Judgement, row: Measurement) -> tuple[int, float]:
    rank = ("supported", "inconclusive", "refuted").index(judgement.verdict)
    return rank, abs(row.value or 0) * (1 if requirement.most < math.inf else -1)
