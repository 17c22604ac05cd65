"""Test samples of two classes, each with a margin by which it is right. A group's margins are alike."""

import functools
from typing import NamedTuple

import numpy as np
from cases._draws import errors, exact_width, sizes
from ranges import LAWS, SCENES, USUAL, Between, Odds, Whole

from snellen.data.sets.tabular.features import LabelledFeatures
from snellen.kinds.classifier.preparing.splits import Fold, Task

_ANY = {"share": Odds(0.02, 0.5), "law": LAWS}
INDEPENDENT = _ANY | {"groups": Whole(10, 2000)}
MIXED = _ANY | {"groups": SCENES, "size": Whole(2, 60), "uneven": USUAL["uneven"], "alike": Between(0, 0.6)}
GROUPED = MIXED | {"one_class": (False, True)}


def task_of(labels, groups, folds=None):
    rows, classes = np.arange(len(labels)), list(map(str, range(labels.max() + 1)))
    data = LabelledFeatures(np.empty((len(rows), 0)), [], [], labels, classes, groups)
    return Task("", data, folds or [Fold(rows[:0], rows)], [])


class Samples(NamedTuple):
    """``share`` of them are of the second class, and at least one. A group may hold only ``one_class``.

    ``alike`` is the correlation of two margins of a group.
    """

    groups: int
    share: float = 0.5
    law: str = "t3"
    size: int = 1
    uneven: float = 1
    alike: float = 0.0
    one_class: bool = False

    def grouping(self, rng):
        return np.repeat(np.arange(self.groups), sizes(rng, self.groups, self.size, self.uneven))

    def scatter(self, rng, group):
        shared = errors(rng, self.law, group.max() + 1)[group]
        return self.alike**0.5 * shared + (1 - self.alike) ** 0.5 * errors(rng, self.law, len(group))

    def margin_for(self, rate=None, area=None):
        """The mean margin that gives this accuracy, or this ROC area."""
        return _margin(self, rate, area)

    def draw(self, rng, margin):
        """A task, and its samples' margins."""
        group = self.grouping(rng)
        labels = (rng.random(self.groups if self.one_class else len(group)) < self.share).astype(int)
        if not np.ptp(labels):
            labels[rng.integers(len(labels))] ^= 1
        return task_of(labels[group] if self.one_class else labels, group), margin + self.scatter(rng, group)

    def true_share(self, count):
        """Of the second class among ``count`` samples, with the one that may have to be added."""
        units = self.groups if self.one_class else count
        return self.share + ((1 - self.share) ** units - self.share**units) / units

    def ideal(self, rate, group, weights):
        """An oracle's width, for a rate that weighs the samples so."""
        together, totals = 2 / np.pi * np.arcsin(self.alike), np.bincount(group, weights)
        worth = weights.sum() ** 2 / (together * totals @ totals + (1 - together) * weights @ weights)
        return exact_width(rate, worth)


@functools.cache
def _margin(samples, rate, area):
    scatter = samples.scatter(np.random.default_rng(0), np.arange(400_000))
    return np.quantile(scatter, rate) if rate else np.quantile(scatter + np.roll(scatter, 1), area) / 2
