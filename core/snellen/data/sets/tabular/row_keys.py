"""What names a table's rows, so that two tables of predictions can be paired in any order."""

import contextlib
import hashlib
import re

import attrs
import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError, unknown
from snellen.data.sets.tabular.features import LabelledFeatures, first_rows_of
from snellen.data.sets.tabular.identifiers import is_key
from snellen.data.sets.tabular.predictions import output_columns, stated_predictions

_BY_POSITION = "No column names the rows, so they pair with another table's only in the same order."


def row_names(table: LabelledFeatures) -> Array | None:
    """(N,) text from the column that differs in every row, if there is one, or that the setting ``id`` names."""
    if given := table.reading.get("id"):
        if given not in (every := [*table.columns, *table.aside]):
            raise UsageError(f"--set id: {unknown('column', given, every)}")
        if len(np.unique(names := table.cells_of(given))) < len(table):
            raise UsageError(f"--set id: the column {given} has the same value in several rows.")
        return names.astype(str)
    # A bare counter comes last, as it may only number the rows as they happen to lie.
    for name in sorted(table.aside, key=lambda name: (not table.aside[name].categories, not is_key(name))):
        values = table.aside[name].values
        if len(np.unique(values)) == len(table) and not np.any(values % 1):
            return table.cells_of(name).astype(str)
    return None


def in_key_order(table: LabelledFeatures) -> LabelledFeatures:
    """A table of predictions in an order that its file does not decide, where its columns allow."""
    keys = _keys(table)
    return table if keys is None else table.take(np.argsort(keys))


def pairable(table: LabelledFeatures) -> LabelledFeatures:
    """With a digest of its rows apart from their answers, if it is a table of predictions."""
    if not output_columns(table):
        return table
    with contextlib.suppress(UsageError):  # it is a table of features, or else its studies will refuse it
        stated_predictions(table)
        keys = _keys(table)
        order = np.arange(len(table)) if keys is None else np.argsort(keys)
        known = _described(table) if keys is None else keys[order]
        digest = hashlib.sha256(
            ascii(table.classes).encode() + "\0".join(known.tolist()).encode(errors="replace")
        )
        for column in table.labels[order], first_rows_of(table.groups[order]):
            digest.update(column.astype(np.int64).tobytes())
        digest.update(b"" if table.test is None else table.test[order].tobytes())
        census, *others = table.notes  # a model's answers are not its features
        notes = [re.sub(r" Features: [\d,]+\.", "", census), *others] + [_BY_POSITION] * (keys is None)
        return attrs.evolve(table, samples_digest=digest.hexdigest(), notes=notes)
    return table


def _keys(table: LabelledFeatures) -> Array | None:
    if (names := row_names(table)) is not None:
        return names
    together = _described(table)
    return together if len(np.unique(together)) == len(table) else None


def _described(table: LabelledFeatures) -> Array:
    """Each row's cells of text and whole numbers, such as a video and a frame, joined. Fractions may be timings."""
    joined, outputs = np.zeros(0, str), output_columns(table)
    for name in sorted({*table.columns, *table.aside} - outputs):
        if (cells := table.cells_of(name)).dtype.kind != "f":
            text = cells.astype(str)
            joined = np.char.add(np.char.add(joined, "\t"), text) if len(joined) else text
    return joined
