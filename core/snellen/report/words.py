"""Results in a reader's words: no name from the code, and degrees in place of radians."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

import attrs
from attrs import frozen

from snellen.contracts.exhibits import Chart, Series
from snellen.contracts.results import Decision, Metric, Results, Section
from snellen.data.perturbations import BUILT_IN
from snellen.report import numbers

_ACRONYMS = re.compile(r"\b(rms|roc|snr|psnr|sd|jpeg|auc|iou|cpu|gpu)\b")
_IDENTIFIER = re.compile(r"(?<![\w=./`-])[a-z][a-z0-9]*(?:_[a-z0-9]+)+(?![\w=/`<>-]|\.\w)")
_ANGLE = re.compile(r"(?<![\w.])(\d*\.?\d+(?:e-?\d+)?) rad(?:ians?)?\b(?!\.\w)")
_NAMES_RADIANS = re.compile(r"_rad(ians)?$")
_AXIS_UNIT = re.compile(r"(?:\s*\(|,? in |, | )(rad|radians|fraction(?=\)))\)?$")
_SHARE = re.compile(r"[\w -]*\b(share|probability|(hit|alarm|error) rate)( (of|that) [\w -]+)?")
_SHOWN_AS = {"rad": ("degrees", math.degrees(1)), "fraction": ("%", 100.0)}
_LEVELS = ("level", "tested_to")  # parts of a condition that are in the unit of the perturbation beside them


def name(raw: str) -> str:
    """A metric's or a condition's name.

    >>> name("rms_error"), name("tilt_rad")
    ('RMS error', 'tilt')
    """
    return _ACRONYMS.sub(lambda found: found[0].upper(), _NAMES_RADIANS.sub("", raw).replace("_", " "))


def heading(raw: str) -> str:
    """As :func:`name`, to start a line."""
    return name(raw)[:1].upper() + name(raw)[1:]


def title(section: Section) -> str:
    return section.title or heading(section.study.replace("-", " "))


def prose(text: str, names: Iterable[str] = ()) -> str:
    """``text`` with angles in degrees, and ``names`` in words. Any other name may be a user's, and stays.

    >>> prose("Its rms_error on my_cat doubles at 0.2 rad.", ["rms_error"])
    'Its RMS error on my_cat doubles at 11.5°.'
    """
    text = _ANGLE.sub(lambda found: numbers.number(float(found[1]), "rad"), text)
    return _IDENTIFIER.sub(lambda found: name(found[0]) if found[0] in names else found[0], text)


def level_units(sections: Iterable[Section] = ()) -> dict[str, str]:
    """The unit of each perturbation's levels. Results of 0.3.0 state none, and have only the built-in ones."""
    stated = {key: unit for section in sections for key, unit in section.level_units.items()}
    return {entry.name: entry.unit for entry in BUILT_IN.values()} | stated


def condition(parts: Mapping[str, Any], sections: Iterable[Section] = ()) -> dict[str, str]:
    """The names and values of a condition of one of ``sections``.

    >>> condition({"perturbation": "rotation", "level": math.pi / 4, "label_noise": 0.1})
    {'perturbation': 'rotation', 'level': '45°', 'label noise': '0.1'}
    """
    units = level_units(sections)
    changed = parts.get("perturbation", parts.get("change"))

    def unit(key: str) -> str:
        if key in _LEVELS:
            own = units.get(str(changed), "")
            # A study of "changes" has its own measures of size, and shares only its angles.
            return own if own == "rad" or (own in ("px", "fraction") and "perturbation" in parts) else ""
        return "rad" if _NAMES_RADIANS.search(key) else ""

    return {name(key): numbers.setting(value, unit(key)) for key, value in parts.items()}


@frozen
class ShownChart(Chart):
    """A chart in a reader's words and units, with the names of the algorithms that it is about."""

    subject: str = ""


def _axis(title: str, values: Iterable[float | None], metrics: Mapping[str, Metric]) -> tuple[str, float]:
    """An axis's title, and the factor that takes its values to the unit which the title then gives."""
    metric = metrics.get(title.replace(" ", "_").lower())
    unit = "rad" if _NAMES_RADIANS.search(title) else metric.unit if metric else ""
    title = _IDENTIFIER.sub(lambda found: name(found[0]), title)
    if not metric and _SHARE.fullmatch(title) and not any(value and not 0 <= value <= 1 for value in values):
        unit = "fraction"
    if stated := _AXIS_UNIT.search(title):
        title, unit = title[: stated.start()], stated[1].replace("radians", "rad")
    shown, factor = _SHOWN_AS.get(unit, (numbers.unit_name(unit), 1.0))
    return _ACRONYMS.sub(lambda found: found[0].upper(), title) + (f" ({shown})" if shown else ""), factor


def chart(raw: Chart, subject: str = "", metrics: Iterable[Metric] = ()) -> ShownChart:
    """``raw`` as it is shown. ``metrics`` are those of its study, whose names it may use."""
    if isinstance(raw, ShownChart):
        return raw
    known = {metric.name: metric for metric in metrics}
    x_title, x_factor = _axis(raw.x_title, (x for own in raw.series for x in own.x), known)
    y_title, y_factor = _axis(raw.y_title, (y for own in raw.series for y in own.y), known)

    if x_title == "step" and raw.caption.startswith("The steps:"):  # as stored by 0.3.0
        x_title = "severity (0 is the unchanged image)"

    def scaled(values: list[float | None], factor: float) -> list[float | None]:
        return [
            value * factor if value is not None and math.isfinite(value * factor) else None
            for value in values
        ]

    series = [
        Series(
            prose(own.label, known),
            scaled(own.x, x_factor),
            scaled(own.y, y_factor),
            scaled(own.low, y_factor),
            scaled(own.high, y_factor),
            own.role,
        )
        for own in raw.series
    ]
    names = {*known, raw.x_title, raw.y_title}
    changes: dict[str, Any] = {
        "title": prose(raw.title, names),
        "caption": prose(raw.caption, names),
        "x_title": x_title,
        "y_title": y_title,
        "series": series,
        "y_range": raw.y_range and (raw.y_range[0] * y_factor, raw.y_range[1] * y_factor),
    }
    return ShownChart(**attrs.asdict(raw, recurse=False) | changes, subject=subject)


def _section(raw: Section) -> Section:
    names = {metric.name for metric in raw.metrics}
    return attrs.evolve(
        raw,
        method=prose(raw.method, names),
        metrics=[attrs.evolve(metric, meaning=prose(metric.meaning, names)) for metric in raw.metrics],
        strengths=[prose(text, names) for text in raw.strengths],
        weaknesses=[prose(text, names) for text in raw.weaknesses],
        notes=[prose(text, names) for text in raw.notes],
        citations=[attrs.evolve(cited, sentence=prose(cited.sentence, names)) for cited in raw.citations],
        charts=[chart(own, raw.algorithm, raw.metrics) for own in raw.charts],
        pictures=[attrs.evolve(own, caption=prose(own.caption, names)) for own in raw.pictures],
    )


def _decision(raw: Decision, results: Results) -> Decision:
    metrics = [metric for section in results.sections for metric in section.metrics]
    names = {metric.name for metric in metrics}
    subject = ", ".join(record.name for record in results.provenance.algorithms)
    # One name may have several units across studies, and then says nothing of an axis.
    units = {own: {metric.unit for metric in metrics if metric.name == own} for own in names}
    plain = [metric for metric in metrics if len(units[metric.name]) == 1]
    tables = [
        attrs.evolve(
            table,
            columns=[prose(text, names) for text in table.columns],
            rows=[[prose(text, names) for text in row] for row in table.rows],
        )
        for table in raw.tables
    ]
    return attrs.evolve(
        raw,
        sentences=[prose(text, names) for text in raw.sentences],
        tables=tables,
        charts=[chart(own, subject, plain) for own in raw.charts],
    )


def readable(results: Results) -> Results:
    """The results with their sentences and charts as they are shown. Measurements stay as they are stored."""
    return attrs.evolve(
        results,
        sections=[_section(section) for section in results.sections],
        decisions=[_decision(decision, results) for decision in results.decisions],
        verdicts=[attrs.evolve(own, reason=prose(own.reason)) for own in results.verdicts],
        findings=[attrs.evolve(own, message=prose(own.message)) for own in results.findings],
    )
