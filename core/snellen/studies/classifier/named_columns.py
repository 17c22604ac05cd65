"""A table for a scikit-learn model that picks its columns by name, and so needs a pandas frame."""

from typing import Any

import numpy as np

from snellen import Array, ContractError
from snellen.data.features import LabelledFeatures

# What pandas.read_csv takes as missing. To it, "?" and "none" are categories like any other.
_MISSING = frozenset(["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None"])


def wanted_columns(model: Any, table: LabelledFeatures) -> list[str]:
    """Those that it was fitted to, or all for a ``ColumnTransformer``; none if it takes a plain array."""
    if fitted := [str(name) for name in getattr(model, "feature_names_in_", ())]:
        absent = [name for name in fitted if name not in table.columns and name not in _indicators(table)]
        if not absent:
            return fitted
        if table.columns == [f"x{i}" for i in range(len(fitted))]:  # an archive's columns have no names
            return []
        raise ContractError(
            f"It was fitted to columns that are not among the data's features: {', '.join(absent[:20])}. "
            f"Those are: {', '.join(table.columns[:20])}."
        )
    parameters = model.get_params() if hasattr(model, "get_params") else {}
    selects = any(name.rpartition("__")[2] == "transformers" for name in parameters)
    return table.columns if selects and not hasattr(model, "classes_") else []


def frame(table: LabelledFeatures, values: Array, names: list[str]) -> Any:
    """These columns of ``values``, with categories as text, as ``pandas.read_csv`` would give them."""
    import pandas  # not a dependency, but whoever made such a model has it

    columns = {
        name: values[:, i] == value for name, (i, value) in _indicators(table).items() if name in names
    }
    for i, name in enumerate(table.columns):
        columns[name] = values[:, i]
        if i in table.categories:
            columns[name] = _cells(table.categories[i])[values[:, i].astype(int)]
    return pandas.DataFrame({name: columns[name] for name in names})


def _cells(categories: list[str]) -> Array:
    if {text.casefold() for text in categories} <= {"true", "false"}:
        return np.array([text.casefold() == "true" for text in categories])
    return np.array([np.nan if text in _MISSING else text for text in categories], object)


def _indicators(table: LabelledFeatures) -> dict[str, tuple[int, int]]:
    """The column and the value behind each name that ``pandas.get_dummies`` would make."""
    return {
        f"{table.columns[i]}_{text}": (i, value)
        for i, texts in table.categories.items()
        for value, text in enumerate(texts)
    }
