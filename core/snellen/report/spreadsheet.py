"""The measurements as CSV."""

import csv
import io
import json
from typing import Any

from snellen.contracts.results import Results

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
)


def _cell(value: Any) -> Any:
    """A cell that a spreadsheet will not take for a formula."""
    if isinstance(value, dict):  # as JSON, in which a pair such as 1-2 cannot turn into a date either
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and (
        value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))
    ):
        return f"'{value}"
    return value


def render(results: Results) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_COLUMNS)
    writer.writerows([_cell(getattr(row, column)) for column in _COLUMNS] for row in results.measurements)
    return text.getvalue()
