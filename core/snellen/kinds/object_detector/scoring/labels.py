"""Matching a detector's labels with the truth's classes, by name or by id, and checking that against the boxes."""

import re
import unicodedata

import numpy as np
from scipy.optimize import linear_sum_assignment

from snellen import Array, Context, UsageError, study
from snellen.contracts.errors import unknown
from snellen.data.sets.box_sets import BoxAnswers, BoxSet
from snellen.stats.boxes.formats import strongest
from snellen.stats.boxes.matching import Detections, nearest

# Pascal VOC's names for COCO's classes.
_SYNONYMS = {"aeroplane": "airplane", "motorbike": "motorcycle", "sofa": "couch", "tvmonitor": "tv"}
_IMAGES_TRIED = 2000
# Labels are taken to be misread if another reading rights so many more boxes, such a share of all, so consistently.
_FEWEST, _LEAST_SHARE, _CONSISTENT = 8, 0.1, 0.75


def _key(name: str) -> str:
    key = re.sub(r"[\s_/-]+", "", unicodedata.normalize("NFC", name).casefold())
    return _SYNONYMS.get(key, key)


def _renamed(context: Context, truth: BoxSet) -> dict[str, int]:
    """The option ``rename``, as in ``automobile:car,3:bus``. A label without a class is left out.

    ``from-0`` and ``from-1`` number the truth's classes in their order.
    """
    renamed: dict[str, int] = {}
    places = {name: place for place, name in enumerate(truth.classes)} | {"": -1}
    for pair in filter(None, str(context.options["rename"]).split(",")):
        if pair.strip() in ("from-0", "from-1"):
            renamed |= {str(place + int(pair.strip()[-1])): place for place in range(len(truth.classes))}
            continue
        label, colon, name = (part.strip() for part in pair.partition(":"))
        if not colon:
            raise UsageError(
                f"The option rename takes pairs such as automobile:car,3:bus, or from-0 or from-1, not {pair!r}."
            )
        if name not in places:
            raise unknown("class", name, truth.classes)
        renamed[label] = places[name]
    return renamed


def classes_of(context: Context, truth: BoxSet, labels: list[int | str]) -> Array:
    """Each label's place among the truth's classes, or −1."""
    names = {_key(name): place for place, name in enumerate(truth.classes)}
    exact, ids = (
        {str(own): place for place, own in enumerate(known)} for known in (truth.classes, truth.class_ids)
    )
    renamed = _renamed(context, truth)

    def place(label: int | str) -> int:
        if isinstance(label, int):
            return (ids or exact).get(str(label), -1)
        return exact.get(label, names.get(_key(label), ids.get(label, -1)))

    return np.array([renamed.get(str(label), place(label)) for label in labels], np.int64)


def check(context: Context, truth: BoxSet, answers: BoxAnswers, classes: Array) -> None:
    """Refuse labels that the boxes show to mean other classes. A name that the truth has is taken at its word."""
    labels, renamed = answers.labels, _renamed(context, truth)
    guessed = np.array(
        [isinstance(own, int) or to < 0 for own, to in zip(labels, classes, strict=True)], bool
    )
    named = {pair.partition(":")[0].strip() for pair in str(context.options["rename"]).split(",") if pair}
    guessed &= np.array([str(own) not in named for own in labels], bool)  # from-0 and from-1 are checked too
    found = Detections(answers.image, answers.label, answers.xywh, answers.score)
    found = found.take(strongest(truth.objects, found, _IMAGES_TRIED))
    row, overlap = nearest(truth.objects, found)
    on = (overlap >= 0.5) & guessed[found.label]
    counts = np.zeros((len(labels), len(truth.classes) + 1))  # the last column is for no class
    np.add.at(counts, (found.label[on], truth.objects.label[row[on]]), 1)
    counts[:, classes[~guessed]] = 0  # a class that has its label is not looking for another
    given, better = linear_sum_assignment(counts, maximize=True)
    gains = counts[given, better] - counts[given, classes[given]]
    moved = np.argsort(-gains, kind="stable")[: np.sum(gains > 0)]
    misread = gains.sum() >= max(_FEWEST, _LEAST_SHARE * np.sum(overlap >= 0.5))
    misread &= counts[given, better][moved].sum() >= _CONSISTENT * counts[given[moved]].sum()
    pairs = [(labels[given[n]], truth.classes[better[n]]) for n in moved]
    numbers = [own for own in labels if isinstance(own, int)]
    unnamed = [own for own in numbers if str(own) not in renamed]
    if misread:
        seen = study.listed(f"its label {label!r} lies on {name!r}" for label, name in pairs[:3])
    elif guessed.any() and (classes < 0).all():
        seen = f"none, such as {labels[0]!r}, is a class of the truth, such as {truth.classes[0]!r}"
    elif unnamed and any(renamed.get(str(own), -1) >= 0 for own in numbers):
        seen = (
            f"rename gives some numbers a meaning, so the others, such as {unnamed[0]}, may not be ids either"
        )
    else:
        return
    example = ",".join(f"{label}:{name}" for label, name in pairs[:3]) or "LABEL:CLASS"
    advice = f"Say what each label means, as in --set 'rename={example}'"
    if numbers:
        advice = (
            "Name its numbers, with ,names=FILE for stored results or an attribute classes for a detector; or say "
            f"what every one means, as in --set 'rename={example},…'"
        )
    starts = {label - truth.classes.index(name) for label, name in pairs if isinstance(label, int)}
    if misread and starts in ({0}, {1}):
        first = starts.pop()
        advice = f"If it counts the truth's classes from {first}, use --set rename=from-{first}. Or else n{advice[1:]}"
    raise UsageError(f"The labels of {context.subject.name} do not agree with the truth's: {seen}. {advice}.")
