"""Naming measurements: ``repeatability at noise 5``, or ``localisation.rms_error at feature=corner, noise=2``."""

import json
import math
import re
from typing import Any

from attrs import frozen

from snellen.contracts.errors import UsageError, unknown
from snellen.contracts.results import Measurement, Metric, Results
from snellen.contracts.spec import parse_value
from snellen.report import numbers, words

_NAME = re.compile(r"\s*(?:([\w/-]+)\.)?(\w+)\s*(?:(?:,|\b(?:at|where)\b)(.+))?", re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\s*(\w+)(?:\s*=\s*|\s+)(\S.*?)\s*")

_WITH_UNIT = re.compile(r"([+-]?\d*\.?\d+)\s*(%|°|px)")  # a level as the report's tables give it
WHERE_NAMED = "The figures' names end the summary that a run, or `snellen report DIR`, prints."


@frozen
class Selector:
    study: str | None
    metric: str
    condition: dict[str, Any]

    @classmethod
    def parse(cls, text: str) -> "Selector":
        found = _NAME.fullmatch(text)
        parts = (
            [_CONDITION.fullmatch(p) for p in re.split(r",|\band\b", found[3])] if found and found[3] else []
        )
        if not found or not all(parts):
            raise UsageError(
                f"Cannot read {text!r}. Name a metric, as in: repeatability at noise 5. {WHERE_NAMED}"
            )
        return cls(
            found[1], found[2].lower(), {part[1].lower(): parse_value(part[2]) for part in parts if part}
        )

    def __str__(self) -> str:
        return _spell(f"{self.study}.{self.metric}" if self.study else self.metric, self.condition)

    def rows(self, results: Results, algorithm: str) -> list[Measurement]:
        """The measurements meant. With no condition, they are the metric's headline figures if it has any."""
        named = self._named(results, algorithm)
        if not self.condition:
            return [row for row in named if row.headline] or named
        return [
            row for row in named if all(_same(row.condition.get(k), v) for k, v in self.condition.items())
        ]

    def required_rows(self, results: Results, algorithm: str) -> list[Measurement]:
        """As :meth:`rows`, but finding none is the user's mistake."""
        if rows := self.rows(results, algorithm):
            return rows
        if named := self._named(results, algorithm):
            examples = "; ".join(dict.fromkeys(_spell(row.metric, row.condition) for row in named[:6]))
            raise UsageError(f"Nothing was measured for {self}. There is, for example: {examples}.")
        raise unknown("metric", self.metric, (row.metric for row in results.measurements))

    def _named(self, results: Results, algorithm: str) -> list[Measurement]:
        return [
            row
            for row in results.measurements
            if (row.algorithm, row.metric) == (algorithm, self.metric) and self.study in (None, row.study)
        ]


def _same(actual: Any, wanted: Any) -> bool:
    if isinstance(actual, int | float) and isinstance(wanted, int | float):
        return math.isclose(actual, wanted, rel_tol=1e-3)  # as the report prints four figures
    if isinstance(actual, int | float) and (shown := _WITH_UNIT.fullmatch(str(wanted))):
        return _same(actual, numbers.stored(float(shown[1]), shown[2]))
    return str(actual).lower() == str(wanted).lower()


def _spell(name: str, condition: dict[str, Any]) -> str:
    settings = ", ".join(f"{key} {numbers.setting(value)}" for key, value in condition.items())
    return f"{name} at {settings}" if settings else name


def title(row: Measurement) -> str:
    return row.headline or _spell(words.name(row.metric), words.condition(row.condition))


def identity(row: Measurement) -> tuple[str, str, str]:
    """What a measurement shares with its counterpart for another algorithm."""
    return row.study, row.metric, json.dumps(row.condition, sort_keys=True)


def metric_of(results: Results, row: Measurement) -> Metric:
    sections = (s for s in results.sections if (s.algorithm, s.study) == (row.algorithm, row.study))
    return next(
        (m for s in sections for m in s.metrics if m.name == row.metric), Metric(row.metric, "", row.unit)
    )
