"""The mistakes in a classifier's answers, which are tried on the answers that it has already given."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from snellen import Array, Finding
from snellen.data.sets.labelled import LabelledImages
from snellen.data.sets.tabular.features import LabelledFeatures
from snellen.kinds.classifier.scoring.answers import Answers
from snellen.kinds.classifier.scoring.class_names import listed
from snellen.study import Remedy, Suspicion, try_suspicions

CLASSES_DIFFER = "classes-may-differ"
SCORES_AS_LABELS = "scores-as-labels", "It returns scores in place of labels. Return the class."
FROM_ONE = "It numbers the classes one too high, as from 1 in place of 0: labels = labels - 1."
RENUMBER = "Its classes are numbered otherwise than the data's. Name them in order."

_FEWEST = 8  # independent samples
_MOST_CLASSES = 2000  # for which an order is fitted
_SURE, _PILE = 0.97, 0.1  # a probability, and the share of the answers that reach it


class Said(NamedTuple):
    """What it ``said`` of samples with these ``labels``: indices into ``classes``, scores or probabilities.

    ``text_order`` is the class for which each of its outputs was taken, if they were not taken as they lie.
    """

    said: Array
    labels: Array
    classes: Sequence[str]
    text_order: Sequence[int] = ()


def of_answers(
    data: LabelledImages | LabelledFeatures, answers: Answers, text_order: Sequence[int] = ()
) -> list[Finding]:
    """What a classifier's answers to some rows of the data betray."""
    given = Said(answers.predicted, data.labels[answers.rows], data.classes, text_order)
    found = misnumbered(given, data.groups[answers.rows])
    stated = answers.probabilities
    return found or ([] if stated is None else softmax_twice(given._replace(said=stated)))


def misnumbered(given: Said, groups: Array) -> list[Finding]:
    """Whether its classes are the data's in another order, which is fitted to half of the groups."""
    _, unit = np.unique(groups, return_inverse=True)
    first = np.unique(unit, return_index=True)[1]
    # Groups are dealt out in turn within each class, so that both halves have every class.
    held = (np.argsort(np.argsort(given.labels[first], kind="stable")) % 2 == 1)[unit]
    if len(first) < 2 * _FEWEST:
        return []

    def remedies(own: Said) -> Iterator[Remedy[Said]]:
        for advice, places in _orders(own._replace(said=own.said[~held], labels=own.labels[~held])):
            said = np.append(places, -1)[np.minimum(own.said, len(own.classes))]  # a failure stays one
            if _recall(said[held], own.labels[held]) > (1 + 1 / len(own.classes)) / 2:  # halfway from chance
                yield Remedy(advice, own._replace(said=said))

    def marks(own: Said) -> Array:
        which = np.unique(unit[held], return_inverse=True)[1]
        return np.asarray(np.bincount(which, (own.said == own.labels)[held]) / np.bincount(which))

    suspicion = Suspicion(CLASSES_DIFFER, RENUMBER, remedies, breach=False)
    return try_suspicions(given, [suspicion], {"on half of the samples": marks}, "its accuracy", 1).findings


def _recall(said: Array, labels: Array) -> float:
    """Balanced, so that naming the commonest class more often is no remedy."""
    which = np.unique(labels, return_inverse=True)[1]
    return float(np.mean(np.bincount(which, said == labels) / np.bincount(which)))


def _usual_orders(classes: Sequence[str]) -> Iterator[tuple[str, Array]]:
    count = len(classes)
    usual = np.arange(count + 1)
    yield FROM_ONE, np.roll(usual, 1)
    yield (
        "It numbers the classes one too low, as from 0 in place of 1: labels = labels + 1.",
        np.roll(usual, -1),
    )
    if list(classes) != sorted(classes):
        advice = (
            f"Its classes are in the order of text ({listed(sorted(classes))}). Say so: "
            "traits = snellen.Traits(classes=sorted(names)), or for a torch module, module.classes = sorted(names)."
        )
        yield advice, np.append(np.argsort(classes), count)


def _orders(given: Said) -> Iterator[tuple[str, Array]]:
    """Advice, with the class that each answer stands for. The last place is for an answer that is no class."""
    said, labels, classes, text_order = given
    yield from () if text_order else _usual_orders(classes)
    if (count := len(classes)) > _MOST_CLASSES:
        return
    table, known = np.zeros((count, count)), (said >= 0) & (said < count)
    np.add.at(table, (said[known], labels[known]), 1)
    table /= np.maximum(np.bincount(labels, minlength=count), 1)
    places = linear_sum_assignment(table + 1e-6 * np.eye(count), maximize=True)[1]
    if (places != np.arange(count)).any():
        order = listed([classes[i] for i in places[list(text_order or range(count))]])
        advice = (
            f"Its classes are not in the data's order, but seem to be {order}. Name them in its order: "
            "traits = snellen.Traits(classes=(...)), or for a torch module, module.classes = [...]."
        )
        yield advice, np.append(places, count)


def score_readings(scores: Array) -> Iterator[tuple[str, Callable[[Array], Array]]]:
    """Advice, with the function that makes labels, for what ``predict()`` returned in place of them."""
    what = "probabilities" if scores.min() >= 0 and scores.max() <= 1 else "logits or other scores"
    start = f"predict() returns {what}, and must return a class for each sample:"
    if scores.size > len(scores):
        yield f"{start} return scores.argmax(axis=1).", lambda own: own.argmax(axis=1)
    else:
        cut = 0.5 if what == "probabilities" else 0
        yield f"{start} return (scores > {cut}).astype(int).", lambda own: (own.ravel() > cut).astype(int)


def are_scores(said: Array, classes: Sequence[str]) -> bool:
    """Whether these answers are fractions, and no class is named by one."""
    fractions = said.dtype.kind == "f" and bool((said != np.rint(said)).any())
    return fractions and not any("." in name for name in classes)


def scores_as_labels(given: Said) -> list[Finding]:
    def remedies(own: Said) -> Iterator[Remedy[Said]]:
        for advice, read in score_readings(own.said):
            yield Remedy(advice, own._replace(said=read(own.said)))

    tests = {"on your data": lambda own: own.said == own.labels}
    return try_suspicions(given, [Suspicion(*SCORES_AS_LABELS, remedies)], tests, "its accuracy", 1).findings


def softmax_twice(given: Said) -> list[Finding]:
    """The softmax of probabilities can be undone exactly, as their sum is known."""
    rows = np.flatnonzero((given.said > 0).all(axis=1))

    def remedies(own: Said) -> Iterator[Remedy[Said]]:
        if len(rows) < max(_FEWEST, len(own.said) / 2):
            return
        logs = np.log(own.said[rows])
        inner = logs - logs.mean(axis=1, keepdims=True) + 1 / logs.shape[1]
        truth = own.labels[rows, None] == np.arange(logs.shape[1])
        # A timid model's probabilities may lie within these bounds too, but they do not pile up against them.
        piled = inner.min() > -1e-3 and np.mean(inner.max(axis=1) > _SURE) >= _PILE
        if piled and np.sum((inner - truth) ** 2) < np.sum((own.said[rows] - truth) ** 2):
            advice = (
                f"Its probabilities never pass {own.said[rows].max():.2f}, as they are the softmax of what were "
                "probabilities already. Take the last softmax out of predict_proba()."
            )
            mended = own.said.copy()
            mended[rows] = inner
            yield Remedy(advice, own._replace(said=mended))

    suspicion = Suspicion("softmax-twice", "It takes a softmax twice. Take the second out.", remedies)
    tests = {"on average": lambda own: own.said[rows, own.labels[rows]]}
    return try_suspicions(given, [suspicion], tests, "the probability of the right class", 1).findings
