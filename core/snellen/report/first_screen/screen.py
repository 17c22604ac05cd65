"""The parts of the first screen, put together and cut to what is read in thirty seconds."""

from pathlib import PurePath

import attrs
from attrs import frozen

from snellen.contracts.results import Provenance
from snellen.report import numbers, words
from snellen.report.first_screen import verdict
from snellen.report.first_screen.eye_chart import Curve, Line, curves_of, lines_of
from snellen.report.first_screen.remarks import Remark, remarks
from snellen.report.first_screen.scorecard import SOURCES, Row, scorecard
from snellen.report.first_screen.sentences import Sentence
from snellen.report.overview import Overview

MOST_WORDS = 250
_FRAME_WORDS = 46  # the headings and links that the page adds
_MOST_REMARKS, _MOST_LEVELS, _MOST_LINES = 3, 5, 5
# The levels, remarks and lines that are tried in turn, until the words fit.
_SIZES = (5, 3, 5), (4, 3, 5), (4, 2, 5), (3, 2, 5), (3, 1, 5), (3, 1, 4), (3, 1, 3)


@frozen
class FirstScreen:
    """The page has words for so many ``levels`` of each line, ``room`` remarks and ``height`` lines."""

    alarm: Sentence | None
    points: list[Sentence]
    rows: list[Row]
    lines: list[Line]
    curves: list[Curve]
    remarks: list[Remark]
    measured_on: str
    summary: str = ""
    levels: int = _MOST_LEVELS
    room: int = _MOST_REMARKS
    height: int = _MOST_LINES

    @classmethod
    def of(cls, overview: Overview, provenance: Provenance) -> "FirstScreen":
        rows, lines = scorecard(overview), lines_of(overview, overview.sections)
        points = [verdict.best(overview, _leading(rows)), verdict.worst(overview, rows, lines)]
        screen = cls(
            verdict.alarm(overview),
            [sentence for sentence in points if sentence],
            rows,
            lines,
            [] if lines else curves_of(overview),
            remarks(overview),
            _measured_on(overview, provenance, rows, lines),
        )
        spent = (
            _FRAME_WORDS
            + sum(len(words.title(section).split()) for section in overview.sections)
            + (len(overview.leak.message.split()) if overview.leak else 0)
        )
        for levels, room, height in _SIZES:
            screen = attrs.evolve(screen, levels=levels, room=room, height=height)
            if spent + screen.words <= MOST_WORDS:
                break
        summary = overview.algorithm.summary
        return attrs.evolve(
            screen, summary=summary * (spent + screen.words + len(summary.split()) <= MOST_WORDS)
        )

    @property
    def verdict(self) -> list[Sentence]:
        return [self.alarm, *self.points] if self.alarm else self.points

    @property
    def overall(self) -> tuple[str, str]:
        return verdict.overall(_leading(self.rows), self.alarm is not None)

    @property
    def weakest(self) -> list[Line]:
        return self.lines[: self.height]

    @property
    def swept_on(self) -> str:
        """What the eye chart was measured on, where the scorecard is of the user's data and it is not."""
        yours = any(row.figure.source == "yours" for row in self.rows)
        sources = dict.fromkeys(SOURCES.get(line.telling.figure.source, "") for line in self.weakest)
        return " and ".join(filter(None, sources)) if yours and sources.keys() != {SOURCES["yours"]} else ""

    @property
    def reference(self) -> str:
        """The name of the algorithm that its figures are set beside, if any."""
        return next((row.standing.reference.algorithm for row in self.rows if row.standing.reference), "")

    @property
    def words(self) -> int:
        texts = [*map(str, self.verdict), self.measured_on, self.swept_on]
        for row in self.rows:
            value = numbers.quantity(row.figure.value, row.figure.unit)
            texts += [
                row.name,
                row.gloss,
                row.source,
                row.grade[0],
                value,
                numbers.interval(row.figure) if (row.figure.low or 0) < 0 else "range",
                *((bar.left, bar.right) if (bar := row.bar) else ()),
            ]
        for line in self.weakest:
            texts += [line.name] * (len({own.name for own in self.weakest}) > 1)
            texts += [line.strip.title, *(f"{c.level.label} {c.score}" for c in line.shown(self.levels))]
            texts += ["original", line.before] * bool(line.original)
        for curve in self.curves:
            texts += [curve.chart.y_title, curve.chart.x_title, curve.label, *curve.x_ends, *curve.y_ends]
        texts += [f"{remark.label} {remark.text} {remark.where}" for remark in self.remarks[: self.room]]
        return len(" ".join(texts).split())


def _leading(rows: list[Row]) -> list[Row]:
    """No simulation earns praise where the user's own data has spoken."""
    yours = any(row.figure.source == "yours" and row.standing.metric.better != "neither" for row in rows)
    return [row for row in rows if not (yours and row.figure.source == "drawn")]


def _folder_name(path: str) -> str:
    """Its last part, unless that says nothing, as in COLMAP's ``sparse/0``."""
    name = PurePath(path).name
    return name if name and not name.isdigit() else "/".join(PurePath(path).parts[-3:]) or path


def _measured_on(overview: Overview, provenance: Provenance, rows: list[Row], lines: list[Line]) -> str:
    given = ", ".join(_folder_name(data.path) for data in provenance.data)
    sources = {row.source for row in overview.measurements}
    if not given and "yours" not in sources:
        shown = [*(row.figure for row in rows), *(line.telling.figure for line in lines)]
        samples = max((figure.n for figure in shown if figure.source == "sample"), default=0)
        used = ["simulated data"] * any(figure.source == "drawn" for figure in shown)
        used += [f"{samples:,} of our sample images"] * bool(samples)
        return f"Measured on {' and '.join(used) or 'our test data'}, not yours."
    if "yours" in sources:
        return f"Your data is {given}." if given else ""
    if sources - {"", "machine"}:
        return f"No figure was measured on your data, {given}."
    return f"Run with the data {given}; each study says what it used."
