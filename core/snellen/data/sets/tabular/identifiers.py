"""Which columns number the rows, and which name the units that rows belong to.

Rows are often stored class by class, so a row's number gives its label away. And rows of one patient resemble each
other, so a classifier that meets the patient on both sides of a split is flattered.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError, unknown
from snellen.data.files.tables.cells import MISSING, name_key
from snellen.data.sets.tabular.features import Aside, Coded, first_rows_of
from snellen.data.sets.tabular.predictions import is_answer
from snellen.data.sets.tabular.row_numbers import is_clock, is_text_key, numbers_rows, restarts

_UNIT = re.compile(
    r"(patient|subject|subj|participant|person|individual|donor|animal|mouse|speaker|writer|user|customer|specimen"
    r"|lesion|slide|lot|batch|wafer|session|recording|video|clip|scene|group)( ?(id|no|nr|num|number|code|name|key))?"
)
_KEY = re.compile(
    r"(.* )?(id|uid|uuid|guid)|(sample|image|case|record|row)id|mrn|name|path|file ?(name|path)?"
)
_LAST_PART = re.compile(r"[\W_][^\W\d_]*\d+(\.[A-Za-z]\w{1,3})?$")  # S07_3 and S07-take3.wav are of S07
_UNITED = "Rows that share a value of {} are one unit. To part them, give --set group=none."
_FEWEST_PAIRS = 20  # of rows in one unit, to judge whether they share their label
_FEWEST_UNITS = 10  # unless the heading says what they are: fewer values are a category
_ROWS_SAMPLED, _COLUMNS_SAMPLED = 4000, 9


class Screened(NamedTuple):
    """The features that remain, and the rows' units if a column names them."""

    values: Array
    columns: list[str]
    categories: dict[int, list[str]]
    aside: dict[str, Aside]
    units: Array | None
    notes: list[str]


def is_off(options: Mapping[str, Any], name: str) -> bool:
    """Whether the setting ``name`` was given as none."""
    return name in options and str(options[name]).casefold() in ("none", "false")


def named_by(options: Mapping[str, Any], option: str, columns: Sequence[str]) -> set[int]:
    """The places of the columns that a setting lists."""
    given = options.get(option)
    if given == "all" and "all" not in columns:
        return set(range(len(columns)))
    names = given if isinstance(given, list | tuple) else [] if given in (None, "") else [given]
    keys = {name_key(name): i for i, name in enumerate(columns)} | {n: i for i, n in enumerate(columns)}
    for name in map(str, names):
        if name not in keys and name_key(name) not in keys:
            raise UsageError(f"--set {option}: {unknown('column', name, columns)}")
    return {keys[name if name in keys else name_key(name)] for name in map(str, names)}


def screened(
    values: Array,
    columns: Sequence[str],
    categories: Mapping[int, list[str]],
    labels: Coded,
    options: Mapping[str, Any],
    *,
    test: Array | None = None,
    grouped: bool = False,
    most_categories: float = np.inf,
) -> Screened:
    """Sets the identifiers among (N, D) ``values`` aside. With ``grouped``, the units are already known."""
    kept, ignored = named_by(options, "keep", columns), named_by(options, "ignore", columns)
    kept |= {i for i, name in enumerate(columns) if is_answer(name)}
    classes = {text.casefold() for text in labels.texts}
    parts = [labels.codes]
    if test is not None and np.any(test):
        files = np.asarray(test, int)
        parts += [files, 2 * labels.codes + files]
    rows, constant, named, unnamed = set[int](), set[int](), {}, {}
    stemmed = set[int]()
    for i in sorted(set(range(len(columns))) - kept - ignored):
        column, texts, words = values[:, i], categories.get(i), _words(columns[i])
        if texts and len(texts) == 1 and len(columns) > 1:
            constant.add(i)
            continue
        if texts is None and np.any(column[:100] % 1 > 0):
            rows |= {i} if len(columns) > 1 and is_clock(column) else set()
            continue
        distinct = np.unique(column[~np.isnan(column)])
        if texts is None and np.any(distinct % 1):
            continue
        own = texts or ([f"{value:.0f}" for value in distinct] if len(distinct) <= 2 * len(classes) else [])
        if own and not _KEY.fullmatch(words) and _are_answers(own, classes, len(column)):
            continue
        once = len(distinct) == np.sum(~np.isnan(column))
        unit = _UNIT.fullmatch(words)
        if (
            (once and len(column) > 3)
            if unit
            else (_KEY.fullmatch(words) and restarts(column, distinct, parts))
        ):
            rows.add(i)
        elif not once and names_units(columns[i], len(distinct), texts):
            named[i] = unit_codes(column, texts)
        elif texts:
            rows |= {i} if is_text_key(texts, len(column)) or len(texts) > most_categories else set()
        elif numbers_rows(column, distinct, parts, words):
            rows.add(i)
        if (
            not once
            and i not in named
            and not grouped
            and _are_alike(values, i, column, distinct, texts, labels.codes)
        ):
            unnamed[i] = unit_codes(column, texts)
        elif texts and i in rows and not grouped and not np.isnan(column).any():
            stems = Coded.of(_LAST_PART.sub("", text) for text in texts)
            codes = stems.codes[column.astype(int)].astype(float)
            if _are_alike(values, i, codes, np.unique(codes), stems.texts, labels.codes):
                unnamed[i] = unit_codes(codes, stems.texts)
                stemmed.add(i)
    # A patient's age is as constant as their number, so content decides only where no heading has.
    if unnamed and not named:
        named = dict([max(unnamed.items(), key=lambda item: len(np.unique(item[1])))])
    units, uniting = (None, []) if grouped or is_off(options, "group") else joined_units(named, labels.codes)

    def listed(places: Any) -> str:
        return ", ".join(columns[i] or "the one without a heading" for i in sorted(places))

    out, notes = rows | constant | set(named) | ignored, []
    if found := out - ignored:
        notes.append(
            f"Columns left out, as they number or name rows or never change: {listed(found)}. "
            "A model that was fitted to one still gets it. If one is a measurement, give --set keep=NAME."
        )
    part = ", but for its last part," if stemmed.intersection(uniting) else ""
    notes += [_UNITED.format(listed(uniting) + part)] if uniting else []
    stay = [i for i in range(len(columns)) if i not in out]
    if not stay:
        raise UsageError(" ".join(["The data has labels, but no column of features.", *notes[:1]]))
    return Screened(
        values.T[stay].T if out else values,
        [columns[i] for i in stay],
        {new: categories[old] for new, old in enumerate(stay) if old in categories},
        {columns[i]: Aside(i, values[:, i].copy(), categories.get(i)) for i in sorted(out)},
        units,
        notes,
    )


def named_units(columns: Mapping[str, Coded], labels: Array) -> tuple[list[str] | None, list[str]]:
    """Each row's unit, by those of ``columns`` that are headed as identifiers, and a note that says so."""
    candidates = {
        i: unit_codes(codes, texts)
        for i, (name, (texts, codes)) in enumerate(columns.items())
        if len(texts) < len(codes) and names_units(name, len(texts), texts)
    }
    units, used = joined_units(candidates, labels)
    if units is None:
        return None, []
    return list(map(str, units)), [_UNITED.format(", ".join(list(columns)[i] for i in used))]


def is_key(heading: str) -> bool:
    return bool(_KEY.fullmatch(_words(heading)) or _UNIT.fullmatch(_words(heading)))


def names_units(heading: str, count: int, texts: Sequence[str] | None) -> bool:
    """Whether a column of ``count`` values that repeat is headed as patients, lots and the like are."""
    words = _words(heading)
    if unit := _UNIT.fullmatch(words):
        coded = unit[2] or (texts and all(re.search(r"\d", text) for text in texts))
        return count >= (2 if coded else 5 if texts else 3)  # a "patient" of yes and no is a category
    return bool(_KEY.fullmatch(words)) and (count >= _FEWEST_UNITS or words == "id")


def unit_codes(column: Array, texts: Sequence[str] | None) -> Array:
    """A number for each unit. A row without an identifier is a unit of its own."""
    absent = np.isnan(column) | np.isin(
        column, [i for i, t in enumerate(texts or ()) if t.casefold() in MISSING]
    )
    return np.where(absent, np.arange(len(column)), first_rows_of(column))


def joined_units(candidates: Mapping[int, Array], labels: Array) -> tuple[Array | None, list[int]]:
    """Units that keep together the rows that share any identifier, finest first, and the columns that made them.

    One that is the class under another name is passed over: no class could be both learnt and tested.
    """
    if not candidates:
        return None, []
    units, used, rows = None, [], np.arange(len(labels))
    for place, own in sorted(candidates.items(), key=lambda item: -len(np.unique(item[1]))):
        if units is not None:
            from snellen.data.sets.near_copies import linked  # which imports scipy

            own = linked(len(rows), np.c_[np.r_[rows, rows], np.r_[units, own]])
        units_of_class = np.bincount(np.unique(labels * len(rows) + own) // len(rows))
        if np.mean(units_of_class[labels] > 1) > 0.5 and (units is None or len(np.unique(own)) >= 5):
            units = own
            used.append(place)
    return units, used


def _words(heading: str) -> str:
    """SampleID and sample_id become "sample id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading))).casefold()


def _are_answers(texts: list[str], classes: set[str], rows: int) -> bool:
    """Whether the column holds the classes' own names, as a model's predictions do."""
    return sum(text.casefold() in classes for text in texts) > max(len(texts) / 2, 1) or (
        len(texts) > 1
        and classes <= {text.casefold() for text in texts}
        and len(texts) < rows / 2
        and not texts[0].isdecimal()
    )


def _are_alike(
    values: Array, place: int, column: Array, distinct: Array, texts: list[str] | None, labels: Array
) -> bool:
    """Whether rows that share a value resemble each other, while rows with the next value are strangers.

    Of a measurement, the rows at 41 are as like those at 42 as they are like each other.
    """
    if not _FEWEST_UNITS <= len(distinct) <= 0.8 * len(values):
        return False
    column = column[:_ROWS_SAMPLED]
    luck = np.random.default_rng(0).random(
        len(column)
    )  # or one patient's rows would be neighbours among an age's
    order = np.lexsort((luck, column))[: np.sum(~np.isnan(column))]
    same = np.diff(column[order]) == 0
    sizes = np.diff(np.flatnonzero(np.r_[True, ~same, True]))
    if len(sizes) < _FEWEST_UNITS or not same.any() or sizes.max() > 10 * np.median(sizes):
        return False
    counted = np.mean(np.diff(distinct) == 1) > 0.95
    in_order = np.mean(np.diff(column) >= 0) > 0.98
    coded = (
        all(re.search(r"\d", t) for t in texts[:50]) if texts else counted or in_order or distinct[0] >= 1e4
    )
    if not coded and not (texts and len(sizes) >= 2 * _FEWEST_UNITS):
        return False
    changes = np.diff(labels[order]) != 0
    pure = changes[same].mean() < 0.02 and same.sum() >= _FEWEST_PAIRS and changes[~same].any()
    if pure and coded and (texts or changes[~same].mean() > 0.25 or np.ptp(sizes) == 0):
        return True
    others = np.setdiff1d(np.linspace(0, values.shape[1] - 1, _COLUMNS_SAMPLED).astype(int), [place])
    sample = np.nan_to_num(values[np.ix_(order, others)].astype(float))
    squares = np.diff(sample, axis=0) ** 2
    within, between = squares[same].mean(axis=0), squares[~same].mean(axis=0)
    alike = (within < 0.3 * between) & (between > 0.4 * sample.var(axis=0))
    return bool((coded or pure) and alike.sum() >= max(2, len(others) / 2))
