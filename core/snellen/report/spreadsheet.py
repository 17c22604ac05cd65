"""The measurements as CSV."""

import csv
import io
import itertools
import json
import re
from collections.abc import Iterable
from typing import Any

from snellen.contracts.exhibits import Chart
from snellen.contracts.results import Results
from snellen.report.text import printable

_COLUMNS = (
    "algorithm",
    "study",
    "metric",
    "condition",
    "value",
    "low",
    "high",
    "n",
    "unit",
    "chance",
    "limit",
    "source",
)


# Where the list separator is a semicolon, a spreadsheet starts a cell after one, whatever the quotes.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\n]))(?=[\s\"]*[-=+@])|^(?=\t)")


def _cell(value: Any) -> Any:
    """A cell that a spreadsheet will not take for a formula, nor a terminal for a command."""
    if isinstance(value, dict):  # as JSON, in which a pair such as 1-2 cannot turn into a date either
        text = json.dumps(value, ensure_ascii=False)
        return re.sub(r";(?=\s*[-=+@])", r"\\u003b", text if printable(text) == text else json.dumps(value))
    return _FORMULA.sub("'", printable(value)) if isinstance(value, str) else value


def _csv(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def render(results: Results) -> str:
    return _csv([_COLUMNS, *([getattr(row, column) for column in _COLUMNS] for row in results.measurements)])


def samples(results: Results) -> str:
    """A row for each sample of each study that lists them, or "" if none does."""
    sections = [own for own in results.sections if all(isinstance(c, list) for c in own.samples.values())]
    headings = list(dict.fromkeys(heading for section in sections for heading in section.samples))
    rows = (
        [*cells, section.algorithm]
        for section in sections
        for cells in itertools.zip_longest(*(section.samples.get(heading, ()) for heading in headings))
    )
    return _csv([[*headings, "algorithm"], *rows]) if headings else ""


def chart(drawn: Chart, subject: str) -> str:
    """A row for each point of a chart. The first also has its title, its algorithms and its caption."""
    rows = [
        [series.label, drawn.dashes.get(series.role, series.role), *point, "", "", ""]
        for series in drawn.series
        for point in itertools.zip_longest(series.x, series.y, series.low, series.high)
    ]
    for row in rows[:1]:
        row[-3:] = drawn.title, subject, drawn.caption
    values = [drawn.x_title, drawn.y_title, "95% interval from", "95% interval to"]
    return _csv([["series", "role", *values, "title", "algorithm", "caption"], *rows])


def points(predictions: list[dict[str, Any]]) -> str:
    """A row for each point of each prediction."""
    columns = list(predictions[0].get("points", {}))
    rows = [
        [" and ".join(prediction["images"]), *values]
        for prediction in predictions
        for values in zip(*(prediction["points"][column] for column in columns), strict=True)
    ]
    return _csv([["image", *columns], *rows])
