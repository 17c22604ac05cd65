"""How numbers and conditions are written for a reader, who is given degrees where results hold radians."""

import math
from typing import Any

from snellen.contracts.results import Measurement


def number(value: float | None, unit: str = "") -> str:
    """Three significant figures, without the unit; a fraction as a percentage, and an angle in degrees."""
    if value is None or math.isnan(value):
        return "–"
    if unit == "rad":
        return f"{float(f'{math.degrees(value):.3g}'):g}°"
    if unit == "fraction":
        short_of_an_end = 0.00005 <= abs(value) < 0.001 or 0.999 < value < 0.99995
        return f"{100 * value:.{2 if short_of_an_end else 1}f}%"
    if value == 0 or not 1e-4 <= abs(value) < 1e9:
        return f"{value:.3g}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def cell(value: float | None, unit: str) -> str:
    """As :func:`number`, but a whole count is written whole."""
    return (
        f"{value:,.0f}" if value is not None and not unit and value == round(value) else number(value, unit)
    )


def unit_name(unit: str) -> str:
    """The unit, unless :func:`number` has written its sign."""
    return {"fraction": "", "rad": "", "counts": "grey levels"}.get(unit, unit)


def quantity(value: float | None, unit: str) -> str:
    return number(value, unit) if value is None else f"{number(value, unit)} {unit_name(unit)}".strip()


def interval(row: Measurement) -> str:
    low, high = number(row.low, row.unit), number(row.high, row.unit)
    if row.low is None and row.high is None:
        return "no interval: one scene" if row.n == 1 and row.value is not None else ""
    if row.low is None or row.high is None:
        return f"at most {high}" if row.low is None else f"at least {low}"
    return f"{low} to {high}"


def in_full(row: Measurement | None) -> str:
    """The value with its unit and its interval."""
    if row is None:
        return "–"
    return quantity(row.value, row.unit) + (f" ({interval(row)})" if interval(row) else "")


def references(row: Measurement) -> str:
    """The floor and the ceiling that stand beside a number."""
    known = [("chance", row.chance), ("limit", row.limit)]
    return ", ".join(f"{name} {quantity(value, row.unit)}" for name, value in known if value is not None)


def setting(value: Any, unit: str = "") -> str:
    """A parameter's or a condition's value."""
    if value is None:
        return "–"
    if unit and isinstance(value, int | float):
        if unit == "fraction":
            return f"{100 * value:.4g}%"
        return f"{math.degrees(value):.4g}°" if unit == "rad" else f"{setting(value)} {unit_name(unit)}"
    return f"{value:.4g}" if isinstance(value, float) and abs(value) < 1e4 else str(value)


def stored(shown: float, sign: str) -> float:
    """The value that results hold of one that is written with ``%``, ``°`` or no sign."""
    return math.radians(shown) if sign == "°" else shown / 100 if sign == "%" else shown


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
