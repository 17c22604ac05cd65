"""A classifier's rates, from its answers on every fold's test rows.

A rate over independent samples has Clopper and Pearson's interval. Other figures have the jackknife's over groups
(DeLong's, for the ROC area), with one more sample supposed at either extreme. Without that sample, which stands for
the rare mistake that a test set lacks, the interval would shrink to nothing for a perfect score.

Under cross-validation each of two samples trains the model that scores the other, so near chance the variance is up
to twice the binomial one: intervals are √(1 + min(1, 2 × error rate)) times as wide. The ROC area then compares
only samples of one fold, as two models' scores are on different scales.
"""

import attrs
import numpy as np

from snellen import Array, study
from snellen.kinds.classifier.preparing.splits import Task
from snellen.kinds.classifier.scoring.answers import Answers
from snellen.kinds.classifier.scoring.figures import ACCURACY, Sample, share
from snellen.kinds.classifier.scoring.grades import Grades
from snellen.stats.class_rates import case_rate, shown_below
from snellen.stats.probabilities.roc import leads, roc_with_influences

BALANCED = share("balanced_accuracy", "The mean of the classes' recalls.")
RECALL = share("recall", "Share of a class's samples that are given that class.", margin=0.02)
PRECISION = share("precision", "Share of the answers naming a class that are right.", margin=0.02)
CONFUSION = share("confusion", "Share of a class's samples given a certain other class.", "neither", None)
_RANKED = "Chance that a class's sample outscores another's, averaged over the classes."
ROC_AREA = study.Metric("roc_area", _RANKED, "", "higher", 0.01, pool=study.Ratio(), within=(0, 1)).known_as(
    "Ranking", "right class outscores wrong (ROC area)"
)


class Rates:
    """Under cross-validation each interval allows for the samples' having trained one another's models."""

    def __init__(self, task: Task, answers: Answers) -> None:
        self.task, self.answers, self._sample = task, answers, Sample(task, answers.rows, reused=True)
        self.labels, self.groups = self._sample.labels, self._sample.groups
        self.correct = answers.predicted == self.labels
        self.folds = np.repeat(np.arange(len(task.folds)), [len(fold.test) for fold in task.folds])

    def accuracy(self) -> study.Figure:
        """It alone keeps every group, so that the test of two classifiers' disagreements can be exact."""
        task, bundled = self.task, self._sample.rate(ACCURACY, self.correct)
        return ACCURACY.over(
            self.groups,
            self.correct,
            condition=task.condition,
            interval=bundled.interval,
            dependence=bundled.dependence,
            chance=self._sample.chance,
            limit=task.bayes_accuracy,
            headline=f"Accuracy{task.where}",
        )

    def balanced(self) -> study.Figure:
        return self._sample.rate_under(np.ones(len(self.task.data.classes)), BALANCED, self.correct, {})

    def _by_class(self, metric: study.Metric, chosen_by: Array) -> dict[int, study.Figure]:
        return {
            label: Sample(self.task, self.answers.rows[own], True).rate(
                metric, self.correct[own], {"class": name}
            )
            for label, name in enumerate(self.task.data.classes)
            if (own := chosen_by == label).any()
        }

    def recalls(self) -> dict[int, study.Figure]:
        return self._by_class(RECALL, self.labels)

    def precisions(self) -> dict[int, study.Figure]:
        found = self._by_class(PRECISION, self.answers.predicted)
        group = np.unique(self.groups, return_inverse=True)[1]
        sizes = np.bincount(group)
        for label, figure in found.items() if sizes.max() > 1 else ():
            # A class that lies in few groups may be commoner than it seems, so one more group of it is supposed.
            own, named = self.labels == label, self.answers.predicted == label
            holding = np.unique(group[own])
            if 0 < len(holding) < len(sizes) / 2 and figure.high < 1:
                more = round(sizes @ sizes / len(group) * own.sum() / sizes[holding].sum())
                hits, units = np.r_[own[named], np.ones(more)], np.r_[group[named], np.full(more, -1)]
                found[label] = attrs.evolve(figure, high=max(figure.high, case_rate(hits, units).high))
        return found

    def confusion(self, label: int, answer: int, name: str) -> study.Figure:
        """How often a class gets this wrong ``answer``, which is called ``name``."""
        own, condition = self.labels == label, {"class": self.task.data.classes[label], "taken_for": name}
        sample = Sample(self.task, self.answers.rows[own], True)
        return sample.rate(CONFUSION, self.answers.predicted[own] == answer, condition)

    def weakest(self, recalls: dict[int, study.Figure]) -> int | None:
        """The class with the least recall, if that is below the accuracy by more than luck and the margin."""
        label = min(recalls, key=lambda label: recalls[label].value)
        level = float(self.correct.mean()) - (RECALL.margin or 0)
        return label if shown_below(recalls[label].interval, level, len(recalls)) else None

    def ranked(self) -> tuple[list[int], Array, Array] | None:
        """The classes that have an ROC curve, with a column for each of scores and of truths."""
        answers, count = self.answers, len(self.task.data.classes)
        graded = answers.probabilities
        if graded is None and answers.scores is not None:
            graded = leads(answers.scores)
        if graded is None:
            return None
        sizes = np.bincount(self.labels, minlength=count)
        judged = [i for i in ([1] if count == 2 else range(count)) if sizes[i] != 1]  # one shows no variance
        judged = sorted({*judged} - {*Grades(self.task, answers).unknown})
        return judged, np.where(np.isnan(graded), -np.inf, graded)[:, judged], self.labels[:, None] == judged

    def roc_area(self, scores: Array, truth: Array) -> study.Figure:
        area, influences = roc_with_influences(scores, truth, self.groups, self.folds)
        return self._sample.score(ROC_AREA, area, area.value + len(scores) * influences, chance=0.5)
