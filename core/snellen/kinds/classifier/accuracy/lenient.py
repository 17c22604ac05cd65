"""Accuracies that forgive something: a near miss, a class that the data lacks, or an abstention.

Top-5 accuracy needs more than five classes, and a tie counts against the true class.
"""

import numpy as np

from snellen import study
from snellen.kinds.classifier.scoring.figures import Sample, share
from snellen.kinds.classifier.scoring.grades import Grades

TOP_5 = share(
    "top5_accuracy", "Share of the test samples whose true class is among its five likeliest."
).known_as("", "right class among its five likeliest")
WITHIN = share(
    "accuracy_within_classes", "The accuracy if it may answer only with the data's own classes."
).known_as("", "if it may name only your classes")
KNOWN = share("known_accuracy", "The accuracy on the samples of classes that it knows.")
ANSWERED = share("answered_accuracy", "The accuracy on the samples on which it does not abstain.")
ABSTENTIONS = share("abstention_rate", "Share of the test samples on which it abstains.", "neither", None)

_BEST = 5
_MANY = 20  # classes, from which the top five are worth a place on the first screen


def add_lenient(summary: study.Summary, sample: Sample, grades: Grades) -> None:
    """Those that apply."""
    where, width = sample.task.where, 0 if grades.table is None else grades.table.shape[1]
    if width - len(grades.unknown) > _BEST:
        chance = np.sort(np.bincount(grades.labels))[-_BEST:].sum() / len(grades.labels)
        summary.add(
            top := sample.rate(
                TOP_5,
                grades.among_best(_BEST),
                chance=float(chance),
                headline="Top-5 accuracy" if width >= _MANY else None,
            )
        )
        template = "The true class is among its five likeliest {top} of the time{where}."
        summary.say("note", template, top=top, where=where)
    if width > len(grades.classes):
        summary.add(
            within := sample.rate(
                WITHIN,
                grades.right_within_classes(),
                chance=sample.chance,
                headline="Accuracy within your classes",
            )
        )
        template = (
            "It has classes that the data lacks. Held to the data's own, it is right {within} of the time."
        )
        summary.say("note", template, within=within)
    if grades.strangers.any() and (known := ~grades.strangers).any():
        summary.add(figure := Sample(sample.task, sample.rows[known]).rate(KNOWN, grades.correct[known]))
        template = "On the classes that it knows it is right {figure} of the time. It does not know {names}."
        names = [grades.classes[label] for label in grades.unknown]
        named = study.listed(names[:_BEST] + ["others"] * bool(names[_BEST:]), "or")
        summary.say("note", template, figure=figure, names=named)
    if grades.abstained.any() and (answered := ~grades.abstained).any():
        figure = Sample(sample.task, sample.rows[answered], True).rate(ANSWERED, grades.correct[answered])
        summary.add(rate := sample.rate(ABSTENTIONS, grades.abstained), figure)
        template = "It abstains on {rate} of the samples{where}. Of its answers, {figure} are right."
        summary.say("note", template, rate=rate, figure=figure, where=where)
