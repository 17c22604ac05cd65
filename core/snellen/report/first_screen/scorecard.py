"""The scorecard: a few headline figures, each in plain words and on a bar from worst to best."""

import math
import string
from collections.abc import Callable

from attrs import evolve, frozen

from snellen.contracts.results import Measurement, Metric
from snellen.report import numbers, words
from snellen.report.first_screen.sentences import first_sentence, uncapitalised
from snellen.report.first_screen.standing import Standing
from snellen.report.overview import Overview

MOST_ROWS = 6
SOURCES = {"drawn": "simulated", "sample": "sample images", "yours": "your data", "machine": "this machine"}
_LONGEST_GLOSS = 12  # words; a longer meaning is shown on pointing at the name
_OUTCOMES = {"unclear": "too little data", "tied": "about the same"}
_WIDEST_RATIO = 4  # the ends of the bar of a ratio that should be 1


@frozen
class Bar:
    """Places from 0, the left end, to 1."""

    left: str
    right: str
    value: float
    low: float
    high: float
    reference: float | None


@frozen
class Row:
    """A figure in plain words. It is ``ambiguous`` if a sentence needs its gloss to say which one it is."""

    name: str
    gloss: str
    standing: Standing
    ambiguous: bool = False
    verdicts: frozenset[str] = frozenset()  # on its study's claims, which other conditions may have decided
    beside_yours: bool = False  # whether the datasheet has headline figures from the user's data

    @property
    def figure(self) -> Measurement:
        return self.standing.row

    @property
    def disputed(self) -> bool:
        return "refuted" in self.verdicts

    @property
    def phrase(self) -> str:
        """Its name within a sentence."""
        name = f"“{self.name}”" if {":", ","} & set(self.name) else uncapitalised(self.name)
        return f"simulated {name}" if self.beside_yours and self.figure.source == "drawn" else name

    @property
    def source(self) -> str:
        return SOURCES.get(self.figure.source, "")

    @property
    def grade(self) -> tuple[str, str]:
        """Its standing in a word or two, and whether that is "good", "bad" or "level"."""
        own = self.standing
        if own.metric.marks:
            return {True: ("passes", "good"), False: ("fails", "bad"), None: ("borderline", "level")}[
                own.passes
            ]
        if own.near_chance:
            return "near random", "bad"
        if own.at_limit:
            return "cannot be bettered", "good"
        if own.on_target and self.disputed:
            return "", "level"  # right here, and wrong where the verdict says
        if own.on_target and self.verdicts == {"inconclusive"}:
            return "right so far", "level"
        if own.on_target is not None:
            side = own.metric.sides[own.value > 1] if own.metric.sides else "off target"
            return ("about right", "good") if own.on_target else (side, "bad")
        if own.poor and own.outcome != "worse":
            return "poor", "bad"
        if own.far_from_limit and not own.outcome:
            return "far from the best", "bad"
        if own.outcome == "better" and not own.praiseworthy:
            return _OUTCOMES["unclear"], "level"
        if own.near_perfect and not own.outcome:
            return "near perfect", "good"
        words = _OUTCOMES | ({"better": "faster", "worse": "slower"} if own.metric.timing else {})
        return words.get(own.outcome or "", own.outcome or ""), {"better": "good", "worse": "bad"}.get(
            own.outcome or "", "level"
        )

    @property
    def bar(self) -> Bar | None:
        """None if there is nothing to set it against."""
        if not (scale := _scale(self.standing)):
            return None
        left, right, place = scale
        row, other = self.figure, self.standing.reference

        def at(value: float | None) -> float:
            return min(1.0, max(0.0, place(self.standing.value if value is None else value)))

        low, high = sorted([at(row.low), at(row.high)])
        reference = at(other.value) if other and other.value is not None else None
        return Bar(left, right, at(row.value), low, high, reference)


def _scale(own: Standing) -> tuple[str, str, Callable[[float], float]] | None:
    """The names of a bar's ends, and the place of any value on it."""
    row, better = own.row, own.metric.better

    def named(value: float) -> str:
        if value in (row.chance, row.limit):
            return "random" if value == row.chance else "best possible"
        return numbers.setting(value, row.unit)

    if ends := own.ends:
        return named(ends[0]), named(ends[1]), lambda value: (value - ends[0]) / (ends[1] - ends[0])
    if better == "one":
        worst, best = 1 / _WIDEST_RATIO, float(_WIDEST_RATIO)
    else:
        others = [row.limit, row.chance, own.reference.value if own.reference else None]
        known = [value for value in (own.value, *others) if value is not None]
        if better not in ("higher", "lower") or len(known) < 2 or not all(1e-99 < v < 1e99 for v in known):
            return None
        decades = [math.log10(value) for value in known]
        worst, best = 10.0 ** math.floor(min(decades) - 0.1), 10.0 ** math.ceil(max(decades) + 0.1)
        worst, best = (worst, best) if better == "higher" else (best, worst)
        best = row.limit if row.limit and row.limit != worst else best
    span = math.log(best / worst)
    left, right = own.metric.sides or (named(worst), named(best))
    return left, right, lambda value: math.log(max(value, 1e-300) / worst) / span


def plain_name(metric: Metric) -> str:
    return metric.plain or words.heading(metric.name)


def _wording(overview: Overview, figure: Measurement) -> tuple[str, str]:
    """A figure's name and its gloss."""
    metric = overview.metric(figure)
    shown = words.condition(figure.condition, overview.sections)
    fields = dict(zip(figure.condition, shown.values(), strict=False))
    for section in overview.sections:
        levels = (level for strip in section.strips for level in strip.levels)
        if level := next((level for level in levels if level.condition == figure.condition), None):
            fields["change"] = level.phrase
    for gloss in filter(None, metric.gloss.split("|")):
        template = string.Template(gloss)
        if set(template.get_identifiers()) <= fields.keys():
            return metric.plain or str(figure.headline), template.safe_substitute(fields)
    if metric.plain:
        return metric.plain, uncapitalised(str(figure.headline))
    meaning = uncapitalised(first_sentence(metric.meaning))
    return str(figure.headline), meaning if len(meaning.split()) <= _LONGEST_GLOSS else ""


def row_of(overview: Overview, figure: Measurement) -> Row:
    standing = Standing(figure, overview.metric(figure), overview.reference(figure))
    verdicts = frozenset(own.verdict for own in overview.verdicts if own.study == figure.study)
    yours = any(own.source == "yours" for own in overview.headlines)
    return Row(*_wording(overview, figure), standing, verdicts=verdicts, beside_yours=yours)


def _headlines(overview: Overview) -> list[Row]:
    """Figures whose plain words would be the same are named by their headlines, or two could be read as one."""
    rows = [row_of(overview, figure) for figure in overview.headlines if figure.value is not None]
    wordings = [(row.name, row.gloss) for row in rows]
    return [
        evolve(row, name=str(row.figure.headline)) if wordings.count((row.name, row.gloss)) > 1 else row
        for row in rows
    ]


def left_out(overview: Overview, shown: list[Row]) -> list[Row]:
    """The headline figures for which the scorecard has no room."""
    figures = [row.figure for row in shown]
    return [
        evolve(row, ambiguous=bool(row.gloss)) for row in _headlines(overview) if row.figure not in figures
    ]


def scorecard(overview: Overview) -> list[Row]:
    """The time, what refutes a claim, the user's data, its worst defeat, each study's first figures; then others.

    Figures of one study and condition go in together or not at all, as an error needs its miss rate.
    """
    rows = _headlines(overview)
    rows = [row for row in rows if not row.standing.metric.technical] or rows
    groups: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        groups.setdefault((row.figure.study, str(row.figure.condition)), []).append(row)
    studies = [study for study, _ in groups]
    turns = {key: studies[:index].count(key[0]) for index, key in enumerate(groups)}
    behind = [row for row in rows if row.standing.outcome == "worse" and not row.standing.metric.timing]
    worst = min(behind, key=lambda row: row.standing.lead, default=None)

    def urgency(key: tuple[str, str]) -> tuple[bool, bool, bool, bool, bool, int]:
        first = groups[key][0]
        timed = first.standing.metric.timing and not turns[key]
        return (
            not timed,
            not any(row.disputed and row.standing.on_target is False for row in groups[key]),
            first.figure.source != "yours",
            worst not in groups[key],
            first.standing.metric.better == "neither",
            turns[key],
        )

    chosen: dict[str, Row] = {}
    for key in sorted(groups, key=urgency):
        new = [row for row in groups[key] if row.name not in chosen][: MOST_ROWS - 1]
        if len(chosen) + len(new) <= MOST_ROWS:
            chosen |= {row.name: row for row in reversed(new)}
    shown = [row for row in rows if chosen.get(row.name) is row]
    if len(rows) <= MOST_ROWS and len({(row.name, row.gloss) for row in rows}) == len(rows):
        names = [row.name for row in rows]
        shown = [evolve(row, ambiguous=names.count(row.name) > 1) for row in rows]
    shown.sort(key=lambda row: (row.standing.metric.timing, row.figure.source != "yours"))
    explained = [(row.figure.metric, row.gloss) for row in shown]  # once is enough
    return [evolve(row, gloss="") if explained[n] in explained[:n] else row for n, row in enumerate(shown)]
