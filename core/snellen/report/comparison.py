"""A comparison's first screen, and its charts by study, as both the page and the terminal present them."""

import itertools
import math
import re
from pathlib import PurePath

import attrs
from attrs import frozen

from snellen.contracts.exhibits import Chart
from snellen.contracts.results import Decision, Measurement, Metric, Question, Results
from snellen.report import curves, numbers, words
from snellen.report.first_screen.scorecard import plain_name, row_of
from snellen.report.first_screen.screen import MOST_WORDS
from snellen.report.first_screen.standing import Standing
from snellen.report.overview import Overview, leaks, overviews

_FRAME_WORDS = 34  # in the headings and the footing
_MOST_COLUMNS = 3  # of numbers; more algorithms are marks on a line
_OPEN_CHARTS = 3  # of a study that has no sweep; the others are folded away
_FOLDERS = re.compile(r"^[^,=]*[/\\](?=[^/\\,=]+\.py:)")
_SOURCES = {"drawn": "simulated data", "sample": "our samples", "yours": "your data"}
_WIDE = 10  # the ratio beyond which marks are placed by their logarithms


@frozen
class Look:
    """How one algorithm is drawn, here as in the charts."""

    name: str
    colour: str
    marker: str


@frozen
class Line:
    """A question in a reader's words. ``repeats`` says that the line above has the same ``name``."""

    question: Question
    metric: Metric
    name: str
    gloss: str = ""
    repeats: bool = False

    def figure(self, algorithm: str) -> Measurement | None:
        return next((row for row in self.question.figures if row.algorithm == algorithm), None)

    def value(self, algorithm: str) -> str:
        row = self.figure(algorithm)
        return numbers.quantity(row.value, row.unit) if row else "–"

    def range(self, algorithm: str) -> str:
        row = self.figure(algorithm)
        if row is None or row.low is None or row.high is None:
            return ""
        return numbers.interval(row).replace(" to ", "–" if row.low >= 0 else " to ")

    @property
    def places(self) -> dict[str, float]:
        """Each algorithm's place from 0 to 1, the better to the right. A small difference stays small."""
        rows = [row for row in self.question.figures if row.value is not None]
        merits = {row.algorithm: Standing(row, self.metric).merit(row.value or 0.0) for row in rows}
        merits = {name: merit for name, merit in merits.items() if math.isfinite(merit)}
        sizes = [abs(merit) for merit in merits.values()] or [0.0]
        span = 1.0 if self.metric.better == "one" else 0.5 if self.metric.unit == "fraction" else max(sizes)
        if self.metric.relative and self.metric.better != "one" and max(sizes) > _WIDE * min(sizes) > 0:
            merits = {name: math.copysign(1, m) * math.log(abs(m)) for name, m in merits.items()}
            span = 0.0
        best = max(merits.values(), default=0.0)
        span = max(span, best - min(merits.values(), default=0.0)) or 1
        return {name: 1 - (best - merit) / span for name, merit in merits.items()}

    @property
    def heights(self) -> dict[str, list[float]]:
        """Each algorithm's curve from 0, its lowest point, to 1. Curves that barely differ look it."""
        drawn = {name: [value or 0.0 for value in own] for name, own in self.question.curves.items()}
        low, high = min(itertools.chain(*drawn.values())), max(itertools.chain(*drawn.values()))
        span = max(high - low, 0.3 * (1 if self.metric.unit == "fraction" else abs(high))) or 1
        return {name: [1 - (high - value) / span for value in own] for name, own in drawn.items()}


@frozen
class Chapter:
    """One study's charts, each with its place among the decision's and the questions that it answers."""

    study: str
    title: str
    lines: list[Line]
    shown: list[tuple[int, Chart, list[Line]]]
    folded: list[tuple[int, Chart, list[Line]]]


@frozen
class Comparison:
    """A comparison as it is shown.

    Attributes:
        columns: Whether there is room for every algorithm's numbers.
        terse: How much else gives way to the limit on words: 1 shortens "Too little data", 2 also drops
            glosses, 3 the sizes of unproven leads, and 4 those of all but the time’s.
    """

    decision: Decision
    looks: list[Look]
    figures: list[Line]
    sweeps: list[Line]
    failed: str
    measured_on: str
    chapters: list[Chapter]
    columns: bool = False
    terse: int = 0

    @classmethod
    def of(cls, results: Results, decision: Decision) -> "Comparison":
        own = {overview.algorithm.name: overview for overview in overviews(results)}
        lines = [_line(question, own) for question in decision.questions]
        figures = [line for line in lines if not line.question.curves]
        names = [line.name for line in figures]
        figures.sort(key=lambda line: names.index(line.name))
        failed = [f"{name} ({each.failed_trials:,})" for name, each in own.items() if each.failures]
        screen = cls(
            decision,
            [
                Look(*look)
                for look in zip(own, itertools.cycle(curves.COLOURS), itertools.cycle(curves.MARKERS))
            ],
            [
                attrs.evolve(line, repeats=n > 0 and figures[n - 1].name == line.name)
                for n, line in enumerate(figures)
            ],
            [line for line in lines if line.question.curves],
            f"Some trials failed, and count against: {', '.join(failed)}." if failed else "",
            _measured_on(results, decision),
            _chapters(results, decision, lines),
        )
        room = MOST_WORDS - _FRAME_WORDS - len(" ".join(leaks(results)).split())
        for columns, terse in (len(own) <= _MOST_COLUMNS, 0), *((False, n) for n in range(5)):
            screen = attrs.evolve(screen, columns=columns, terse=terse)
            if screen.words <= room:
                break
        return screen

    def short(self, text: str) -> str:
        """``text`` without the folders of the algorithms' files, if their names differ without them."""
        short = {look.name: _FOLDERS.sub("", look.name) for look in self.looks}
        for name in sorted(short, key=len, reverse=True) if len(set(short.values())) == len(short) else ():
            text = text.replace(name, short[name])
        return text

    def gloss(self, line: Line) -> str:
        """Without room for all, only those that tell lines of one name apart."""
        return line.gloss if self.terse < 2 or sum(own.name == line.name for own in self.figures) > 1 else ""

    def answer(self, line: Line) -> str:
        question = line.question
        if self.terse and question.outcome == "unclear" and question.answer == "Too little data":
            return "Unclear"
        if self.terse > 2 and question.outcome == "likely":
            return self.short(question.answer).partition(", ")[0]
        if (
            self.terse > 3
            and question.outcome == "winner"
            and not (line.metric.timing or ";" in question.answer)
        ):
            return self.short(question.winners[0])
        return self.short(question.answer)

    @property
    def swept(self) -> str:
        """What the sweeps' curves show, if that is one thing."""
        names = {plain_name(line.metric) for line in self.sweeps}
        return names.pop() if len(names) == 1 else ""

    @property
    def words(self) -> int:
        names = [look.name for look in self.looks]
        texts = [self.decision.title, self.decision.sentences[0], self.failed, self.measured_on, *names]
        for line in self.figures + self.sweeps:
            texts += [line.name * (not line.repeats), self.gloss(line), self.answer(line)]
        if self.columns:
            texts += [
                *names,
                *(f"{line.value(name)} {line.range(name)}" for line in self.figures for name in names),
            ]
        return len(" ".join(texts).split())


def _line(question: Question, own: dict[str, Overview]) -> Line:
    figure = max(question.figures, key=lambda row: bool(row.headline))
    if (overview := own.get(figure.algorithm)) is None:
        return Line(question, Metric(question.metric, "", figure.unit), question.title)
    if question.curves or not figure.headline:
        return Line(question, overview.metric(figure), words.prose(question.title, [question.metric]))
    row = row_of(overview, figure)
    gloss = row.gloss
    # The headline tells apart what one plain name and gloss would not.
    twins = (
        other for other in overview.headlines if (other.study, other.metric) == (figure.study, figure.metric)
    )
    if sum((twin.name, twin.gloss) == (row.name, gloss) for twin in (row_of(overview, t) for t in twins)) > 1:
        gloss = str(figure.headline)
    return Line(question, row.standing.metric, row.name, gloss)


def _measured_on(results: Results, decision: Decision) -> str:
    given = ", ".join(dict.fromkeys(PurePath(own.path).name or own.path for own in results.provenance.data))
    sources = {row.source for question in decision.questions for row in question.figures}
    named = [
        f"{text} ({given})" if source == "yours" and given else text
        for source, text in _SOURCES.items()
        if source in sources
    ]
    if named:
        return f"Measured on {' and '.join(named)}."
    return f"Run with the data {given}." if given else "Measured on our test data, not yours."


def _chapters(results: Results, decision: Decision, lines: list[Line]) -> list[Chapter]:
    """An overlaid chart's title starts with its study's name. The others set a figure against time."""
    studies = {section.study: words.title(section) for section in results.sections}
    grouped: dict[str, list[tuple[int, Chart, list[Line]]]] = {study: [] for study in [*studies, ""]}
    for place, chart in enumerate(decision.charts):
        study, _, rest = chart.title.partition(": ")
        study, title = (study, rest) if study in studies else ("", chart.title)
        answered = [line for line in lines if line.question.chart == place]
        grouped[study].append((place, attrs.evolve(chart, title=title), answered))
    chapters = []
    for study, charts in grouped.items():
        shown = [entry for entry in charts if entry[2]] or charts[:_OPEN_CHARTS]
        own = [line for line in lines if line.question.study == study and line.question.chart is None]
        if charts or own:
            title = studies.get(study, "Against time")
            folded = [entry for entry in charts if entry[0] not in {place for place, *_ in shown}]
            chapters.append(Chapter(study, title, own, shown, folded))
    return chapters
