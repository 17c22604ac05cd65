"""The catalogue's index: for each kind, one sortable scorecard that links every datasheet, and accuracy against time."""

from collections import Counter
from collections.abc import Mapping, Sequence
from urllib.parse import quote

import attrs
from attrs import frozen

from snellen.contracts.exhibits import Chart, Series
from snellen.contracts.hooks import Kind
from snellen.contracts.results import Results
from snellen.report import files, numbers, page, words
from snellen.report.first_screen import remarks, scorecard
from snellen.report.first_screen.eye_chart import lines_of
from snellen.report.first_screen.sentences import first_sentence
from snellen.report.overview import Overview, overviews

_MOST_CHARTS = 3
_WIDE_RANGE = 20  # the ratio of errors beyond which they are drawn on a logarithmic axis


@frozen
class Row:
    """What the index needs of one algorithm's datasheet, which is in the subfolder ``folder``.

    Attributes:
        overview: Without its studies, so that a large catalogue fits in memory.
        conditions: The settings that decide whether its figures compare with another row's.
        scores: Its headline figures, by headline. ``leading`` has those that are on its own scorecard.
        weakest: The change that hurts it most, if any is shown to.
        seconds: How long each study took.
    """

    overview: Overview
    folder: str
    started: str
    conditions: str
    versions: dict[str, str]
    scores: dict[str, scorecard.Row]
    leading: list[str]
    weakest: str
    seconds: dict[str, float]

    @property
    def name(self) -> str:
        return self.overview.algorithm.name

    @property
    def link(self) -> str:
        return f"{quote(self.folder, errors='surrogateescape')}/{files.PAGE}"

    @property
    def claims(self) -> list[remarks.Remark]:
        return remarks.claims(self.overview)


def rows_of(results: Results, folder: str) -> list[Row]:
    provenance, rows = results.provenance, []
    settings = provenance.settings
    conditions = [f"{settings.get('effort')} effort", f"seed {provenance.seed}"]
    conditions += [
        f"{words.name(name)} {_spelt(v)}"
        for name, v in settings.items()
        if v and name not in ("effort", "seed")
    ]
    conditions += [f"data {data.path}" for data in provenance.data]
    for own in overviews(words.readable(results)):
        lean = [attrs.evolve(row, scenes={}, weights={}) for row in own.headlines if row.value is not None]
        hurting = (line for line in lines_of(own, own.sections) if line.hurts)
        rows.append(
            Row(
                attrs.evolve(own, sections=[], measurements=[], references=[]),
                folder,
                provenance.started,
                "; ".join(conditions),
                provenance.versions,
                scores={str(row.headline): scorecard.row_of(own, row) for row in lean},
                leading=[str(row.figure.headline) for row in scorecard.scorecard(own)],
                weakest=next((line.strip.title for line in hurting), ""),
                seconds={section.study: section.seconds for section in own.sections},
            )
        )
    return rows


def _spelt(value: object, unit: str = "") -> str:
    if isinstance(value, dict):
        angles = {name for name, own in words.level_units().items() if own == "rad"}
        stated = {name: part for name, part in value.items() if part is not None}
        return ", ".join(
            f"{name} = {_spelt(part, 'rad' * (name in angles))}" for name, part in stated.items()
        )
    if isinstance(value, list | tuple):
        return ", ".join(_spelt(part, unit) for part in value)
    return numbers.setting(value, unit)


@frozen
class _KindTable:
    """``conditions`` are those that most rows share; any other row states its own.

    ``columns`` has, for each headline that is on any row's scorecard, a figure that says what it means.
    """

    kind: str
    rows: list[Row]
    columns: dict[str, scorecard.Row]
    conditions: str
    tested_on: str

    @classmethod
    def of(cls, kind: str, rows: list[Row], tested_on: str) -> "_KindTable":
        uses = Counter(headline for row in rows for headline in row.leading)
        examples = {headline: score for row in rows for headline, score in row.scores.items()}
        commonest = Counter(row.conditions for row in rows).most_common(1)[0][0]
        return cls(
            kind,
            rows,
            {headline: examples[headline] for headline, _ in uses.most_common()},
            commonest,
            tested_on,
        )

    @property
    def charts(self) -> list[Chart]:
        """The leading figure of each of the first studies, against time."""
        leaders: dict[str, str] = {}
        for headline, score in self.columns.items():
            if score.standing.metric.better in ("higher", "lower") and not score.standing.metric.timing:
                leaders.setdefault(score.figure.study, headline)
        most = _MOST_CHARTS if len(self.rows) > 1 else 1
        return [chart for own in leaders.values() if (chart := self._against_time(own))][:most]

    def _against_time(self, headline: str) -> Chart | None:
        rows = [row for row in self.rows if headline in row.scores and row.conditions == self.conditions]
        if not rows:
            return None
        figures, example = {row.name: row.scores[headline].figure for row in rows}, self.columns[headline]
        timings = (name for name, score in self.columns.items() if score.standing.metric.timing)
        if timing := next((name for name in timings if all(name in row.scores for row in rows)), None):
            axis = f"{timing} ({self.columns[timing].figure.unit})"
            times = {row.name: row.scores[timing].figure.value for row in rows}
        else:
            axis = f"time for the whole {example.figure.study} study (s)"
            times = {row.name: row.seconds.get(example.figure.study) for row in rows}
        inputs = {row.name: str(row.overview.algorithm.traits.get(self.tested_on, "")) for row in rows}
        mixed = len(set(inputs.values())) > 1  # then they were not all tested on the same things
        series = [
            Series(
                f"{name} ({inputs[name]})" if mixed else name,
                [times[name]],
                [own.value],
                [own.low],
                [own.high],
                "points",
            )
            for name, own in figures.items()
        ]
        values, unit = [own.value or 0 for own in figures.values()], example.figure.unit
        lower = example.standing.metric.better == "lower"
        return Chart(
            f"{headline}, against time",
            axis,
            example.name + (f" ({unit})" if unit else ""),
            series,
            f"The best are at the {'bottom' if lower else 'top'} left. Measured with {self.conditions}.",
            x_log=True,
            y_log=lower and 0 < _WIDE_RANGE * min(values) < max(values),
        )


def _key(rows: Sequence[Row]) -> dict[str, str]:
    """For each finding's code, what it said of the first algorithm to have it."""
    found = {
        own.code: f"For {row.name}: {own.brief or first_sentence(own.message) + '.'}"
        for row in reversed(rows)
        for own in row.overview.findings
    }
    return dict(sorted(found.items()))


def render(rows: Sequence[Row], absent: Mapping[str, str], kinds: Mapping[str, Kind]) -> str:
    """The page. ``absent`` gives the reason why each other algorithm has no datasheet."""
    ordered = sorted(rows, key=lambda row: row.name)
    names = [*kinds, *sorted({row.overview.algorithm.kind for row in rows}, reverse=True)]
    groups = {kind: [row for row in ordered if row.overview.algorithm.kind == kind] for kind in names}
    tables = [
        _KindTable.of(kind or "unbuilt algorithm", own, kinds[kind].tested_on if kind in kinds else "")
        for kind, own in groups.items()
        if own
    ]
    return page.template(files.INDEX).render(
        tables=tables, absent=absent, count=len(rows), codes=_key(ordered)
    )
