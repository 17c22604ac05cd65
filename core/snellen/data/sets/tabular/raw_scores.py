"""The columns of a table of predictions that hold logits, or scores that only rank."""

import re
import statistics
from typing import NamedTuple

import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.data.sets.tabular.class_probabilities import (
    class_columns,
    class_indices,
    columns_in_order,
    require_order,
)
from snellen.data.sets.tabular.features import LabelledFeatures

_LOGITS = r"logits?|log[\s_]*(?:odds|softmax|probabilit(?:y|ies)|probas?|probs?|p)"
_SIGNED = r"decision(?:[\s_]*(?:function|value|score))?"  # above 0 for its class, as in scikit-learn
_RAW = rf"(?:raw[\s_]*|anomaly[\s_]*)?scores?|similarity|{_SIGNED}"
_SORTS = {"logits": _LOGITS, "raw": _RAW}
_STRAYS = 0.05  # a few values outside 0–1 are slips in a column of probabilities

LONE = re.compile(rf"(?:y[\s_]*|max[\s_]*)?(?:{_LOGITS}|{_RAW})", re.IGNORECASE)


class Scores(NamedTuple):
    """(N, classes or more) values, with −∞ for a class that has no column."""

    values: Array
    are_logits: bool


def class_of(heading: str, sort: str) -> str | None:
    """The class in a heading such as logit_cat, where ``sort`` is "logits" or "raw"."""
    words = _SORTS[sort]
    found = re.fullmatch(
        rf"(?i)(?:{words})(?:[\s_.:(\[]+|(?=\d))(?:class[\s_.=]*)?(.+?)[)\]]?|(.+?)[\s_.-]+(?:{words})",
        heading,
    )
    return found[1] or found[2] if found and not LONE.fullmatch(heading) else None


def class_scores(table: LabelledFeatures, sort: str, answer: int | None) -> Scores | None:
    """A column of this ``sort`` for each class. Under the setting ``scores``, their headings may be any."""
    numeric = {i: name for i, name in enumerate(table.columns) if i != answer and i not in table.categories}
    classes = [class_of(numeric.get(i, ""), sort) for i in range(len(table.columns))]
    # Only one form of heading counts: beside score_cat and score_dog, quality_score is of no class.
    forms = [bool(re.match(rf"(?i)(?:{_SORTS[sort]})", heading)) for heading in table.columns]
    indices = class_indices((name or "" for name in classes), table.classes)
    fitting = [
        form
        for form, name, index in zip(forms, classes, indices, strict=True)
        if name and (name.isdecimal() or index is not None)
    ]
    usual = statistics.mode(fitting or [True])
    classes = [name if form == usual else None for form, name in zip(forms, classes, strict=True)]
    headings = [f"p_{name}" if name else "" for name in classes]
    if (told := _told(table)) == sort and not any(classes):
        headings = [numeric.get(i, "") for i in range(len(table.columns))]
    named = class_columns(headings, table.classes)
    places = {name.removeprefix("p_"): i for i, name in enumerate(headings)}
    by_place = [places.get(str(place), -1) for place in range(len(table.classes))]
    if len(known := set(named.values()) - {None}) < len(table.classes) and min(by_place) >= 0:
        columns = by_place
        require_order(table, table.values[:, columns].argmax(axis=1), "The scores number the classes")
    elif len(known) > 1:
        others = [i for i, place in named.items() if place is None and classes[i]]
        columns = columns_in_order(table, named, others)
    else:
        return None
    values = np.where(np.array(columns) < 0, -np.inf, finite(table, columns))
    if not told and sort == "raw":
        if _are_probabilities(values) or _are_probabilities(values[:, : len(table.classes)]):
            return None
        if others := columns[len(table.classes) :]:
            raise UsageError(
                f"The column {table.columns[others[0]]} may be the score of a class that no row has. If it is, "
                "give --set scores=raw. If not, rename it."
            )
    return Scores(values, (told or sort) == "logits")


def _are_probabilities(values: Array) -> bool:
    total = np.median(np.maximum(values, 0).sum(axis=1))
    negative = np.mean((values < 0) & np.isfinite(values))
    return bool(negative <= _STRAYS and min(abs(total - 1), abs(total / 100 - 1)) < 0.02)


def sort_of(table: LabelledFeatures, column: int) -> str:
    """What a single column holds: "logits", "signed" or "raw" scores, or "" for probabilities."""
    heading, values = table.columns[column], table.values[:, column]
    if told := _told(table):
        return told
    if re.search(rf"(?i)(?<![a-z])(?:{_LOGITS})(?![a-z])", heading):
        return "logits"
    if re.fullmatch(_SIGNED, heading, re.IGNORECASE):
        return "signed"
    outside = np.mean((values < 0) | (values > 1)) > _STRAYS
    return "raw" if outside and (LONE.fullmatch(heading) or "score" in heading.casefold()) else ""


def finite(table: LabelledFeatures, columns: list[int]) -> Array:
    """These columns' values, where −1 stands for no column."""
    values = np.where(np.array(columns) < 0, 0.0, table.values[:, columns])
    if (wrong := np.isnan(values) | np.isin(columns, list(table.categories))).any():
        row, column = np.argwhere(wrong)[0]
        raise UsageError(f"In {table.names[row]}, {table.columns[columns[column]]} is not a number.")
    return values


def _told(table: LabelledFeatures) -> str:
    if (told := table.reading.get("scores", "")) not in ("", *_SORTS):
        raise UsageError(f"scores must be logits or raw, not {told!r}.")
    return told
