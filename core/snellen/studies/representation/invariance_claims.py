"""From what each change does to a code, the verdicts on its claims and what it is good for."""

import math
from typing import NamedTuple

import numpy as np

from snellen import Measurement, Verdict, stats
from snellen.studies.representation.changes import CHANGES, Change, canonical

_MOSTLY_RIGHT = 0.2


class Rows(NamedTuple):
    movement: Measurement
    blend: Measurement
    errors: Measurement


Table = dict[Change, Rows]


def _interval(row: Measurement) -> stats.Interval:
    value, low, high = (math.nan if x is None else x for x in (row.value, row.low, row.high))
    return stats.Interval(value, low, high, row.n)


def _worst(table: Table, name: str) -> tuple[Change, stats.Interval, float]:
    """The level of a change that moves the code most, its equivalent blend, and the most recognition errors."""
    levels = [change for change in table if change.name == name]
    worst = max(levels, key=lambda change: _interval(table[change].blend).value)
    return (
        worst,
        _interval(table[worst].blend),
        max(_interval(table[change].errors).value for change in levels),
    )


def audit(claim: str, table: Table, tolerance: float) -> Verdict:
    levels = {c: _interval(rows.blend) for c, rows in table.items() if c.name == canonical(claim)}
    if not levels or any(math.isnan(interval.value) for interval in levels.values()):
        known = ", ".join(dict.fromkeys(change.name for change in CHANGES))
        reason = (
            "Different inputs have the same code." if levels else f"Only these changes are tried: {known}."
        )
        return Verdict(claim=f"invariant:{claim}", verdict="inconclusive", reason=reason)
    judged = {change: stats.judge(interval, 0, tolerance) for change, interval in levels.items()}
    severity = ("supported", "inconclusive", "refuted")
    worst = max(judged, key=lambda change: (severity.index(judged[change].verdict), levels[change].value))
    value, low, high, _ = levels[worst]
    spread = "" if math.isnan(low) else f" ({low:.1%} to {high:.1%})"
    reason = (
        f"At worst, under {worst.phrase}, the code moves as far as when the input is blended {value:.1%}{spread} "
        f"of the way into a different one; the tolerance is {tolerance:.0%}. {judged[worst].advice}"
    )
    return Verdict(claim=f"invariant:{claim}", verdict=judged[worst].verdict, reason=reason.strip())


def sentences(table: Table, tolerance: float) -> tuple[list[str], list[str]]:
    worst = {name: _worst(table, name) for name in dict.fromkeys(change.name for change in CHANGES[:-1])}
    strengths, weaknesses = [], []
    if ignored := [
        name
        for name, (_, blend, errors) in worst.items()
        if np.fmax(blend.value, blend.high) <= tolerance and errors <= _MOSTLY_RIGHT
    ]:
        strengths.append(f"Its code barely moves under {', '.join(ignored)}.")
    if harmful := [(c, errors) for c, _, errors in worst.values() if errors > _MOSTLY_RIGHT]:
        listed = ", ".join(f"{change.name} ({errors:.0%})" for change, errors in harmful)
        weaknesses.append(f"It takes inputs for another class under {listed}.")
    errors = _interval(table[CHANGES[-1]].errors).value
    (strengths if errors <= _MOSTLY_RIGHT else weaknesses).append(
        f"Under {CHANGES[-1].phrase} it recognises {1 - errors:.0%} of inputs."
    )
    return strengths, weaknesses
