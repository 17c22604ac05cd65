"""A study's answer, built from its figures."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal

from attrs import frozen

from snellen.contracts import results
from snellen.contracts.exhibits import Chart, Level, Series, Strip
from snellen.contracts.image import Image
from snellen.study.eye_chart import thumbnail
from snellen.study.metrics import Figure, Metric
from snellen.study.sweeping import Change, Sweep

Tone = Literal["strength", "weakness", "note"]

_SHORT_STRIP = 3  # levels


@frozen(kw_only=True)
class Summary(results.Summary):
    """A :class:`snellen.Summary` that is filled in a figure, a chart and a sentence at a time."""

    def add(self, *figures: Figure | Iterable[Figure]) -> None:
        """Report these figures, or lists of them, and so their metrics."""
        for part in figures:
            for figure in [part] if isinstance(part, Figure) else part:
                self.measurements.append(figure)
                if all(metric.name != figure.metric for metric in self.metrics):
                    self.metrics.append(figure.about)

    def select(self, metric: Metric, **condition: Any) -> list[Figure]:
        """The figures of ``metric`` added so far, whose conditions include ``condition``. None asks for its absence."""
        figures = (row for row in self.measurements if isinstance(row, Figure) and row.metric == metric.name)
        return [
            figure for figure in figures if all(figure.condition.get(k) == v for k, v in condition.items())
        ]

    def curve(
        self, metric: Metric, against: str, by: str = "", where: dict[str, Any] | None = None, **look: Any
    ) -> None:
        """Chart the figures of ``metric`` against one part of their condition, if any has it.

        Args:
            by: Another part, for each value of which there is a curve.
            where: What else their conditions must include.
            look: Fields of the :class:`snellen.Chart`, such as ``title``, ``caption`` and ``x_log``.
        """
        curves: dict[str, list[Figure]] = {}
        for figure in self.select(metric, **(where or {})):
            if figure.condition.get(against) is not None:
                value = figure.condition.get(by, "")
                curves.setdefault(value if isinstance(value, str) else f"{by} {value:g}", []).append(figure)
        series = []
        for label, figures in curves.items():
            figures.sort(key=lambda figure: figure.condition[against])
            series += Series.of(label, [figure.condition[against] for figure in figures], figures)
        x, y = against.replace("_", " "), metric.name.replace("_", " ")
        shares: dict[str, Any] = {"y_range": (0, 1)} if metric.unit == "fraction" else {}
        unit = f" ({metric.unit})" if metric.unit and not shares else ""
        usual: dict[str, Any] = {"title": f"{y.capitalize()} against {x}", "x_title": x, "y_title": y + unit}
        if series:
            self.charts.append(Chart(series=series, **usual | shares | look))

    def strips_of(
        self,
        table: Mapping[Sweep, Sequence[Figure]],
        unchanged: Figure | None = None,
        show: Callable[[Change | None], Image] | None = None,
    ) -> None:
        """Offer each sweep to the eye chart. The figures must be added too.

        Args:
            table: Each sweep's score at each of its levels.
            unchanged: The same score with no perturbation.
            show: Gives a test image under a change or under none, as :func:`specimen` does. Without it the
                chart has curves.
        """
        for sweep, figures in table.items():
            levels = [
                Level(
                    sweep.perturbation.say(change.level, sweep.perturbation.label),
                    str(change),
                    figure.condition,
                    thumbnail(show(change)) if show else None,
                )
                for change, figure in zip(sweep.changes, figures, strict=True)
            ]
            before = unchanged.condition if unchanged else None
            original = thumbnail(show(None)) if show and len(levels) <= _SHORT_STRIP else None
            self.strips.append(Strip(sweep.name, sweep.title, figures[0].metric, levels, before, original))

    def strip(
        self,
        title: str,
        figures: Sequence[Figure],
        against: str,
        label: str = "{:g}",
        phrase: str = "",
        band: float = 0,
    ) -> None:
        """Offer the eye chart a curve that is no perturbation's. The first figure is the easiest case.

        Args:
            against: The part of the condition that is varied.
            label, phrase: Name its value under the curve and in a sentence: ``"{:.0%}"``, ``"{:.0%} outliers"``.
            band: If the value is the top of a band, its width. The bottom is then the formats' second field.
        """
        levels = [
            Level(
                label.format(*at), phrase.format(*at) or f"{title.lower()} {label.format(*at)}", own.condition
            )
            for own in figures
            for top in [own.condition[against]]
            for at in [(top, float(top) - band) if band else (top,)]
        ]
        if len(levels) > 1:
            self.strips.append(Strip(against, title, figures[0].metric, levels, figures[0].condition))

    def say(self, tone: Tone, template: str, **parts: Any) -> None:
        """Add a sentence, which cites each :class:`Figure`, or list of them, among its ``parts``.

        ``template`` is for :meth:`str.format`. Users' text belongs in ``parts``, where braces are harmless.
        """
        sentence = template.format(**parts)
        {"strength": self.strengths, "weakness": self.weaknesses, "note": self.notes}[tone].append(sentence)
        cited = (item for part in parts.values() for item in (part if isinstance(part, list) else [part]))
        self.citations.extend(
            results.Citation(sentence, item.metric, item.condition)
            for item in cited
            if isinstance(item, Figure)
        )


def listed(phrases: Iterable[str], last: str = "and") -> str:
    """One or more ``phrases`` as a list in a sentence, with the word ``last`` before the final one.

    >>> listed(["blur", "noise", "tilt"], "or")
    'blur, noise or tilt'
    """
    *others, final = phrases
    return f"{', '.join(others)} {last} {final}" if others else final
