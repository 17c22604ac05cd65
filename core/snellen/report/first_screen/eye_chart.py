"""The eye chart: each sweep's scores, the most harmful sweep first.

Perturbations are ranked by the mean share that they leave of the unchanged image's lead over chance. The
severer levels count for more, or a sweep with a gentle start would rank under one that has a single, milder level.
"""

import math
import statistics

from attrs import frozen

from snellen.contracts.exhibits import Chart, Level, Picture, Strip
from snellen.contracts.results import Measurement, Metric, Section
from snellen.report import numbers
from snellen.report.first_screen.scorecard import plain_name
from snellen.report.first_screen.sentences import uncapitalised
from snellen.report.first_screen.standing import Standing
from snellen.report.overview import Overview

_HOLDS, _FAILS = 0.8, 0.5  # shares of the unchanged image's lead over chance
_MOST_CURVES = 4


@frozen
class Cell:
    """``kept`` is how much is left, from 0 to 1, of the unchanged image's lead over chance."""

    level: Level
    figure: Measurement
    kept: float

    @property
    def grade(self) -> str:
        return "good" if self.kept >= _HOLDS else "fair" if self.kept >= _FAILS else "bad"

    @property
    def score(self) -> str:
        return brief(self.figure)


def brief(figure: Measurement) -> str:
    """A value without its unit. A percentage is whole, unless that would make it none or all."""
    value = figure.value
    if figure.unit == "fraction" and value is not None and (value in (0, 1) or 0.005 < value < 0.995):
        return f"{value:.0%}"
    return numbers.number(value, figure.unit)


@frozen
class Line:
    """A strip with its figures. ``kept`` is the mean over its levels, and ``most_kept`` that at its luckiest."""

    strip: Strip
    metric: Metric
    cells: list[Cell]
    unchanged: Measurement | None
    kept: float
    most_kept: float

    @property
    def name(self) -> str:
        return plain_name(self.metric)

    @property
    def pictured(self) -> bool:
        return all(cell.level.picture for cell in self.cells)

    @property
    def telling(self) -> Cell:
        """The mildest level at which it fails, or else the worst."""
        return next((c for c in self.cells if c.kept < _FAILS), min(self.cells, key=lambda cell: cell.kept))

    @property
    def hurts(self) -> bool:
        """Whether its telling level is shown to be worse than no change."""
        if self.unchanged is None:
            return self.telling.kept < _HOLDS
        return Standing(self.telling.figure, self.metric, self.unchanged).outcome == "worse"

    @property
    def before(self) -> str:
        return brief(self.unchanged) if self.unchanged else ""

    @property
    def original(self) -> Picture | None:
        return self.strip.original if self.pictured else None

    @property
    def phrase(self) -> str:
        """Its score's name within a sentence."""
        return f"“{uncapitalised(self.name)}”" if " " in self.name else uncapitalised(self.name)

    @property
    def harm(self) -> str:
        """What its telling level does, up to the figures: "2 px of blur lowers accuracy"."""
        verb = {"higher": "lowers", "lower": "raises"}.get(self.metric.better, "takes")
        return f"{self.telling.level.phrase} {verb} {self.phrase}"

    def ties_with(self, milder: "Line") -> bool:
        """Whether neither the intervals nor the scenes, pair by pair, show that the other hurts less."""
        if not milder.hurts or milder.kept > self.most_kept:
            return False
        from snellen.stats.intervals.paired import paired_gap  # here, as it is slow to import

        own, other = self._kept_by_scene(), milder._kept_by_scene()
        shared = sorted(own.keys() & other.keys())
        return (
            paired_gap([other[name] for name in shared], [own[name] for name in shared]).p_above(0) >= 0.025
        )

    def _kept_by_scene(self) -> dict[str, float]:
        levels = [Standing(cell.figure, self.metric) for cell in self.cells]
        return {
            name: _over_levels([_kept(own, own.row.scenes[name], self.unchanged) for own in levels])
            for name in levels[0].row.scenes
            if all(own.row.scenes.get(name) is not None for own in levels)
        }

    def heights(self, cells: list[Cell]) -> list[float]:
        """Where a curve draws these scores, from 0 to 1."""
        values = [cell.figure.value or 0.0 for cell in cells]
        low, high = min(0, *values), max(*values, 1 if self.metric.unit == "fraction" else 0)
        return [(value - low) / (high - low or 1) for value in values]

    def filled(self, cell: Cell) -> float:
        """How full a level's bar is, from 0 to 1. It grows with the number under it."""
        return (
            self.heights(self.cells)[self.cells.index(cell)] if self.metric.better == "lower" else cell.kept
        )

    def shown(self, most: int) -> list[Cell]:
        """At most so many levels: the first, the telling one, the last, and others spread evenly."""
        last = len(self.cells) - 1
        spread = [round(last * step / max(1, most - 1)) for step in range(most)]
        if 0 < (telling := self.cells.index(self.telling)) < last:
            spread[min(range(1, most - 1), key=lambda i: abs(spread[i] - telling), default=0)] = telling
        return self.cells if len(self.cells) <= most else [self.cells[i] for i in sorted({*spread, last})]


def _over_levels(kept: list[float]) -> float:
    return statistics.fmean(kept, range(1, len(kept) + 1))


def _kept(own: Standing, value: float | None, unchanged: Measurement | None) -> float:
    before = unchanged.value if unchanged else None
    if value is None:
        return 0.0
    if ends := own.ends:
        lead = (ends[1] if before is None else before) - ends[0]
        share = (value - ends[0]) / lead if lead * (ends[1] - ends[0]) > 0 else 0.0
    elif before is None or own.metric.better not in ("higher", "lower"):
        share = 1.0
    else:
        above, below = (value, before) if own.metric.better == "higher" else (before, value)
        share = above / below if below > 0 else 1.0
    return min(1.0, max(0.0, share))


def _line(overview: Overview, section: Section, strip: Strip) -> Line | None:
    rows = [row for row in overview.measurements if (row.study, row.metric) == (section.study, strip.metric)]
    unchanged = next((row for row in rows if row.condition == strip.unchanged), None)
    cells, luckiest = [], []
    for level in strip.levels:
        row = next((row for row in rows if row.condition == level.condition), None)
        if row and row.value is not None:
            own = Standing(row, overview.metric(row))
            cells.append(Cell(level, row, _kept(own, row.value, unchanged)))
            luckiest.append(max(_kept(own, end, unchanged) for end in (row.low, row.value, row.high)))
    if not cells:
        return None
    kept = _over_levels([cell.kept for cell in cells])
    return Line(strip, overview.metric(cells[0].figure), cells, unchanged, kept, _over_levels(luckiest))


def lines_of(overview: Overview, sections: list[Section]) -> list[Line]:
    """The weakest first. Of two studies that make one sweep, the first speaks."""
    lines: dict[str, Line] = {}
    for section in sections:
        for strip in section.strips:
            if strip.name not in lines and (line := _line(overview, section, strip)):
                lines[strip.name] = line
    return sorted(lines.values(), key=lambda line: (not line.hurts, line.kept))


@frozen
class Curve:
    """A chart's first series, small enough to draw without a script. Points run from 0 to 1, y upwards."""

    study: str
    chart: Chart
    label: str
    points: list[tuple[float, float]]
    x_ends: tuple[str, str]
    y_ends: tuple[str, str]


def _curve(study: str, chart: Chart) -> Curve | None:
    series = next((own for own in chart.series if own.role == "data"), None)
    pairs = zip(series.x, series.y, strict=False) if series else ()
    known = [(x, y) for x, y in pairs if x is not None and y is not None and (x > 0 or not chart.x_log)]
    if series is None or len({x for x, _ in known}) < 2:
        return None
    xs, ys = zip(*known, strict=True)
    along = [math.log(x) if chart.x_log else x for x in xs]
    low, high = min(0, *ys), max(*ys, chart.y_range[1] if chart.y_range else 0)
    left, width = min(along), max(along) - min(along)
    points = [
        ((x - left) / (width or 1), (y - low) / (high - low or 1)) for x, y in zip(along, ys, strict=True)
    ]
    x_ends, y_ends = (
        (f"{float(f'{min(xs):.3g}'):,g}", f"{float(f'{max(xs):.3g}'):,g}"),
        (f"{low:.2g}" if low < -0.01 * high else "0", f"{float(f'{high:.3g}'):,g}"),
    )
    return Curve(study, chart, series.label, points, x_ends, y_ends)


def curves_of(overview: Overview) -> list[Curve]:
    """For results without strips: each study's first chart."""
    drawn = (filter(None, (_curve(own.study, chart) for chart in own.charts)) for own in overview.sections)
    return [curve for curves in drawn if (curve := next(curves, None))][:_MOST_CURVES]
