"""The measurements as CSV."""

import csv
import io
import json
from collections.abc import Iterable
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


def _csv(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def render(results: Results) -> str:
    return _csv([_COLUMNS, *([getattr(row, column) for column in _COLUMNS] for row in results.measurements)])


def points(predictions: list[dict[str, Any]]) -> str:
    """A row for each point of each prediction."""
    columns = list(predictions[0].get("points", {}))
    rows = [
        [" and ".join(prediction["images"]), *values]
        for prediction in predictions
        for values in zip(*(prediction["points"][column] for column in columns), strict=True)
    ]
    return _csv([["image", *columns], *rows])
