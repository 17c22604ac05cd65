"""What a model that was run elsewhere predicted, from the columns of a table.

Headings propose a reading, and the values must bear it out. No single row decides what a column means.
"""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from scipy import special

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError, unknown
from snellen.contracts.wording import counted
from snellen.data.files.tables.cells import name_key
from snellen.data.sets.tabular import raw_scores
from snellen.data.sets.tabular.abstentions import abstention_class, is_abstention, may_be_unknown
from snellen.data.sets.tabular.class_probabilities import (
    ALONE,
    class_columns,
    class_indices,
    class_probabilities,
    require_order,
)
from snellen.data.sets.tabular.features import LabelledFeatures, label_text
from snellen.data.sets.tabular.single_column import CONTRARY, Stated, fewest_contrary, single_column

# The first five can mean nothing else.
TRUTH = (
    "true_label",
    "y_true",
    "truth",
    "ground_truth",
    "true_class",
    "actual",
    "obs",
    "y_test",
    "true",
    "gt",
)

_PREDICTED = re.compile(
    r"y?(pred|preds|predict|predicted|prediction|predictions)(label|class|name|y|idx|index)?"
    r"|(label|class)pred(icted|ictions?)?|yhat|top1(label|class|name)?|scoredlabels?"
)
# These are the answer only if their values are classes: timm's index, Ultralytics' name, mlr3's response.
_PERHAPS_PREDICTED = re.compile(r"(label|class|classname|name|index|response|answer|output|result)0?")
_PLACE = re.compile(r"(?:label_|class_?)?(\d+)", re.IGNORECASE)
_FOR_SOME_CLASS = re.compile(
    r"(?i)(?:y_)?(?:\.?pred(?:iction)?|probabilit(?:y|ies)|probas?|probs?|p|scores?|conf(?:idence)?)"
    r"(?:[_.(\[].+|\d.*)|\d+"
)
_RUNNER_UP = re.compile(r"(?i)(?:top|index|pred(?:icted|iction)?)_?\d.*")
_DERIVED = re.compile(
    r"(is)?(in|mis)?(correct|right|wrong|error|err|hit|miss|match|classified|ok|tp|fp|fn|tn|accepted|abstained"
    r"|rejected)(ness|ly)?|(log|ce)?loss|nll|brier|(cross)?entropy|margin|rank|uncertainty|acc|accuracy|outcome"
)


def reading_of(options: Mapping[str, Any], label: str | None = None) -> dict[str, str]:
    """The settings that concern predictions, and the column that was taken for the truth if none was named."""
    names = ("predicted", "probability", "probability_of", "scores", "id")
    given = {name: str(options[name]) for name in names if options.get(name, "") != ""}
    return given | ({"assumed": label} if label and not options.get("label") else {})


def is_answer(heading: str) -> bool:
    """KNIME and RapidMiner put the truth's heading in brackets after the word."""
    return bool(_PREDICTED.fullmatch(_key(re.sub(r"(?i)^(prediction)\s*\(.+\)$", r"\1", heading))))


def holds_predictions(headings: Sequence[str], fractions: Sequence[str], classes: list[str]) -> bool:
    """Whether a list of images has a model's answers in it. ``fractions`` are the columns that hold any.

    A lone score or confidence may be a person's.
    """
    truth = any(_key(name) in map(_key, TRUTH[:5]) for name in headings)
    single = any(ALONE.fullmatch(name) and "prob" in name.casefold() for name in fractions)
    single |= any(raw_scores.class_of(name, "logits") or _key(name) == "logit" for name in fractions)
    for_classes = set(class_columns(fractions, classes).values()) - {None}
    return any(map(is_answer, headings)) or truth or single or bool(for_classes)


def output_columns(table: LabelledFeatures) -> set[str]:
    """The columns that a model wrote, or that follow from its answers. None says anything of the input."""
    headings = [*table.columns, *table.aside]
    named = {name_key(table.reading.get(option, "\0")) for option in ("predicted", "probability")}
    outputs = {name for name in headings if name_key(name) in named or is_answer(name) or _is_lone(name)}
    outputs |= {
        headings[i] for i, place in class_columns(headings, table.classes).items() if place is not None
    }
    outputs |= {
        name for name in headings if _RUNNER_UP.fullmatch(name) or raw_scores.class_of(name, "logits")
    }
    for name in headings:
        if (_FOR_SOME_CLASS.fullmatch(name) and table.cells_of(name).dtype.kind == "f") or (
            _PERHAPS_PREDICTED.fullmatch(_key(name))
            and name in table.columns
            and np.isin(table.cells_of(name)[:20].astype(str), table.classes).any()
        ):
            outputs.add(name)
    return outputs and outputs | {name for name in headings if _DERIVED.fullmatch(_key(name))}


@functools.lru_cache(maxsize=2)
def stated_predictions(table: LabelledFeatures) -> Stated:
    """Read a column of probabilities, logits or scores for each class, or a predicted class and its confidence."""
    table = table.restored(table.aside)
    answer = _answer_column(table)
    if answer is None:
        return _graded(table, None)
    names, inverse = _spelt(table, answer)
    strange = [place is None for place in class_indices(names, table.classes)]
    other = np.array(
        [name if odd and not is_abstention(name) else "" for name, odd in zip(names, strange, strict=True)]
    )
    silent = (np.array(strange) & (other == ""))[inverse]
    # A row without an answer may have nothing else either.
    outputs = [table.columns.index(name) for name in output_columns(table) - {table.columns[answer]}]
    unknown_class = _by_name(table, answer) == abstention_class(table.classes)
    rows = np.flatnonzero(~((silent | unknown_class) & np.isnan(table.values[:, outputs]).any(axis=1)))
    if silent.all():
        raise UsageError(f"The column {table.columns[answer]} holds no answer.")
    stated = _graded(table if len(rows) == len(table) else table.take(rows), answer)

    def whole(part: Array | None, blank: float = np.nan) -> Any:
        if part is None:
            return None
        every = np.full((len(table), *part.shape[1:]), blank, part.dtype)
        every[rows] = part
        return every

    predicted = whole(stated.predicted, len(table.classes))
    predicted[silent | (unknown_class & (predicted == len(table.classes)))] = abstention_class(table.classes)
    other = np.where(predicted < len(table.classes), "", other[inverse])
    parts = map(whole, (stated.probabilities, stated.confidence, stated.scores, stated.margin))
    return Stated(predicted, *parts)._replace(other=other if any(strange) else None, positive=stated.positive)


def _graded(table: LabelledFeatures, answer: int | None) -> Stated:
    single = _chosen(table, "probability")
    if single is None:
        single = [i for i, name in enumerate(table.columns) if _is_single(table, i, name, answer)]
        single = [i for i in single if not raw_scores.sort_of(table, i)] or single
    if len(single) > 1 and not np.ptp(table.values[:, single], axis=1).any():
        single = single[:1]
    ranked = answer is not None and re.fullmatch(r"(label|index)0", _key(table.columns[answer]))
    probabilities, scores = (
        (None, None) if ranked or "probability" in table.reading else _by_class(table, answer)
    )
    graded = scores if probabilities is None else probabilities
    predicted = None if answer is None else _predicted(table, answer, graded)
    if graded is not None:
        if answer is not None and predicted is not None and "predicted" not in table.reading:
            _require_agreement(table, answer, predicted, graded)
        if predicted is None and scores is not None:
            predicted = scores.argmax(axis=1)
        return Stated(predicted, probabilities, None, scores)
    if (
        len(table.classes) == 2 and not single and "probability" not in table.reading
    ):  # logit_cat, of two classes
        for i, name in enumerate(table.columns):
            own = raw_scores.class_of(name, "logits") or raw_scores.class_of(name, "raw") or ""
            if own in table.classes and raw_scores.sort_of(table, i):
                single, table = [i], attrs.evolve(table, reading={"probability_of": own} | table.reading)
    if len(single) > 1:
        raise UsageError(
            f"The probability could be in any of the columns {_listed(table, single)}. Choose with "
            "--set probability=NAME."
        )
    if single:
        return single_column(table, single[0], predicted)
    if predicted is None:
        wanted = ", ".join(f"p_{name}" for name in table.classes[:5])
        raise UsageError(
            f"A table of predictions needs a column of probabilities for each class ({wanted}), or a column "
            f"named predicted or by --set predicted=NAME. Beside its labels, this one has: "
            f"{', '.join(table.columns[:20])}."
        )
    return Stated(predicted)


def _by_class(table: LabelledFeatures, answer: int | None) -> tuple[Array | None, Array | None]:
    """Each class's probability, stated or from its logit; or else each one's raw score."""
    raw = raw_scores.class_scores(table, "raw", answer)
    if "scores" not in table.reading:
        headings = [
            "" if raw_scores.class_of(name, "raw") and (raw or raw_scores.sort_of(table, i)) else name
            for i, name in enumerate(table.columns)
        ]
        if (probabilities := class_probabilities(attrs.evolve(table, columns=headings), answer)) is not None:
            return probabilities, None
    found = raw_scores.class_scores(table, "logits", answer) or raw
    if found is None:
        return None, None
    return (special.softmax(found.values, axis=1), None) if found.are_logits else (None, found.values)


def _is_lone(heading: str) -> bool:
    return bool(ALONE.fullmatch(heading) or raw_scores.LONE.fullmatch(heading))


def _key(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading).casefold()


def _listed(table: LabelledFeatures, columns: list[int]) -> str:
    return " and ".join(table.columns[i] for i in columns)


def _chosen(table: LabelledFeatures, option: str) -> list[int] | None:
    """The column that a setting names, no column for none, or None if it is not given."""
    if (name := table.reading.get(option)) is None:
        return None
    found = [i for i, own in enumerate(table.columns) if name_key(own) == name_key(name)]
    if not found and name.casefold() not in ("none", "false"):
        raise UsageError(f"--set {option}: {unknown('column', name, table.columns)}")
    return found[:1]


def _has_fractions(table: LabelledFeatures, column: int) -> bool:
    values = table.values[:, column]
    return bool(np.mean(values % 1 > 0) > CONTRARY) and not any("." in name for name in table.classes)


def _is_single(table: LabelledFeatures, column: int, name: str, answer: int | None) -> bool:
    """Whether it is a probability with no class in its heading. Weka's is headed prediction."""
    if column == answer or column in table.categories:
        return False
    if answer is not None and _key(table.columns[answer]) in ("label0", "index0"):
        return _key(name) in ("prob0", "score0")
    return _is_lone(name) or (is_answer(name) and _has_fractions(table, column))


def _spelt(table: LabelledFeatures, column: int) -> tuple[list[str], Array]:
    """The column's distinct values as text, and each row's."""
    values, inverse = np.unique(table.values[:, column], return_inverse=True)
    texts = table.categories.get(column)
    return [texts[int(value)] if texts else label_text(value) for value in values], inverse


def _by_name(table: LabelledFeatures, column: int) -> Array:
    names, inverse = _spelt(table, column)
    if table.classes == ["0", "1"]:  # as pandas saves p > 0.5
        names = [{"false": "0", "true": "1"}.get(name.casefold(), name) for name in names]
    places = class_indices(names, table.classes)
    return np.asarray(np.array([len(table.classes) if place is None else place for place in places])[inverse])


def _answer_column(table: LabelledFeatures) -> int | None:
    if (chosen := _chosen(table, "predicted")) is not None:
        return chosen[0] if chosen else None
    whole = [i for i in range(len(table.columns)) if not _has_fractions(table, i)]
    named = [i for i in whole if is_answer(table.columns[i])]
    likely = named or [i for i in whole if _PERHAPS_PREDICTED.fullmatch(_key(table.columns[i]))]
    answers = {i: _by_name(table, i) for i in likely}
    fitting = [i for i in likely if np.mean(answers[i] < len(table.classes)) > 0.5]
    if any(np.any(answers[i] != answers[fitting[0]]) for i in fitting):
        raise UsageError(
            f"The answers could be in either of the columns {_listed(table, fitting)}, which differ. Choose with "
            "--set predicted=NAME."
        )
    if not named:
        _refuse_rivals(table, whole, fitting)
    coded = [
        i
        for i in likely
        if len(names := _spelt(table, i)[0]) <= len(table.classes) < len(table) / 2
        and _key(table.columns[i]).startswith(("label", "class", "index"))
        and all(map(_PLACE.fullmatch, names))
    ]
    return next(iter(fitting + named + coded), None)


def _refuse_rivals(table: LabelledFeatures, whole: list[int], fitting: list[int]) -> None:
    """Another column of classes, where no heading says which is the answer. PyCaret heads its answer Label."""
    assumed = table.reading.get("assumed")
    singles = [table.values[:, i] for i, name in enumerate(table.columns) if ALONE.fullmatch(name)]
    if not fitting and not any(len(table.classes) > 2 or np.mean(own < 0.495) <= CONTRARY for own in singles):
        return  # no column can be the probability of an answer
    if fitting:
        doubtful = assumed and assumed.casefold() not in TRUTH
        whole = [i for i in fitting if doubtful and _key(table.columns[i]) in ("label", "class", "answer")]
    for i in whole:
        answers, count = _by_name(table, i), len(table.classes)
        agree = np.mean(answers == table.labels)
        chance = np.bincount(answers, minlength=count)[:count] @ np.bincount(table.labels, minlength=count)
        if fitting or agree > chance / len(table) ** 2 + 1.5 / np.sqrt(len(table)):
            name = table.columns[i]
            raise UsageError(
                f"The column {name} holds classes too. If it is the model's answer, give --set predicted={name}. "
                f"If it is the truth, give --set label={name}. If it is neither, give --set predicted=none."
            )


def _predicted(table: LabelledFeatures, column: int, probabilities: Array | None) -> Array:
    count, heading = len(table.classes), table.columns[column]
    (names, inverse), predicted = _spelt(table, column), _by_name(table, column)
    numbers = [_PLACE.fullmatch(name) for name in names]
    indices = np.array([int(found[1]) if found else count for found in numbers])[inverse]
    said = ~np.array([is_abstention(name) for name in names])[inverse] | (predicted < count)
    if np.all(predicted == count):
        if np.any(indices[said] >= count):
            raise UsageError(
                f"No value of the column {heading}, such as {names[0]}, is one of the labels, such "
                f"as {table.classes[0]}. If it holds probabilities, name it as in p_{table.classes[-1]}."
            )
        graded = None if probabilities is None else probabilities[said]
        require_order(
            table.take(np.flatnonzero(said)),
            indices[said],
            f"The column {heading} numbers the classes",
            graded,
        )
        return np.asarray(indices)
    foreign = (predicted == count) & said
    if (
        indices[said].max() < count
        and foreign.any()
        and np.mean(indices == table.labels) > np.mean(predicted == table.labels)
    ):
        raise UsageError(
            f"The column {heading} may hold the classes' names or their places counted from 0, as {names[0]} is no "
            f"label and the labels start at {table.classes[0]}. Write both columns in the same way."
        )
    never = [i for i in np.setdiff1d(table.labels, predicted) if not may_be_unknown(table.classes[i])]
    for code in np.unique(inverse[foreign]):
        votes = np.bincount(table.labels[inverse == code])
        if votes.max() >= max(3, votes.sum() / 2) and votes.argmax() in never:
            raise UsageError(
                f"The answer {names[code]} is no label, and the class {table.classes[votes.argmax()]}, for which it "
                "is mostly given, is never the answer. If they are one class, spell them alike."
            )
    return predicted


def _require_agreement(table: LabelledFeatures, answer: int, predicted: Array, probabilities: Array) -> None:
    """An answer is the likeliest class or, of two, may follow from another threshold, as H2O's does."""
    rows = np.flatnonzero((predicted < len(table.classes)) & (predicted != abstention_class(table.classes)))
    contrary = np.sum(probabilities[rows, predicted[rows]] < probabilities[rows].max(axis=1) - 0.01)
    if probabilities.shape[1] == 2:
        rising, falling = (
            fewest_contrary(sign * probabilities[rows, 1], predicted[rows] == 1) for sign in (1, -1)
        )
        contrary = rising if rising <= falling else contrary
    if contrary > max(1, CONTRARY * len(rows)):
        name = table.columns[answer]
        raise UsageError(
            f"In {counted(contrary, 'row')} the column {name} is not the likeliest class by the probabilities. "
            f"Check their headings. To score that column all the same, give --set predicted={name}; to score the "
            "likeliest class, --set predicted=none."
        )
