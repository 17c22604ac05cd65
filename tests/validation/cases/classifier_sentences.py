"""What the studies of capacity and robustness measure and say."""

import functools

import numpy as np
from cases._classified import task_of
from cases.classifier_rates import nearest_mean
from framework import Covers, Happens, case
from ranges import Between, Whole

from snellen import study
from snellen.data.perturbations import BUILT_IN
from snellen.kinds.classifier import capacity, robustness
from snellen.kinds.classifier.scoring.figures import Sample

FAMILY = "Classifiers' rates"


def fitted(rng, separation, features):
    """The nearest mean, from 120 samples: which of them and of 40 others it gets right, and its true error."""
    labels, x = np.arange(160) % 2, rng.standard_normal((160, features))
    x[:, 0] += separation * (labels - 0.5)
    scores, truths = nearest_mean(x, labels, np.arange(120), np.arange(160), separation)
    right = (scores > 0) == labels
    return (right[:120], right[120:]), 1 - truths[:2].mean()


@functools.cache
def true_training_error(separation, features):
    rng = np.random.default_rng(0)
    return 1 - np.mean([fitted(rng, separation, features)[0][0] for _ in range(500)])


@case(FAMILY, draws=6, separation=Between(0, 4.7), features=Whole(1, 60))
def capacities(rng, separation, features):
    """A model's training error is judged against the mean over training sets, as no new sample can show it."""
    (seen, error), rows = fitted(rng, separation, features), np.arange(160)
    task = task_of(rows % 2, rows)
    own = Sample(task, rows[:120]).rate(capacity.TRAINING_ERROR, ~seen[0])
    fresh = Sample(task, rows[120:]).rate(capacity.HELD_OUT_ERROR, ~seen[1])
    yield Covers("`training_error`", own, true_training_error(separation, features))
    yield Covers("`held_out_error`", fresh, error)


def worsened(rng, right, loss):
    """From an accuracy of 0.9. One answer in a hundred turns right, and as many more turn wrong."""
    return np.where(right, rng.random(len(right)) > (loss + 0.01) / 0.9, rng.random(len(right)) < 0.1)


def answered(rng, count):
    rows, right = np.arange(count), rng.random(count) < 0.9
    return Sample(task_of(rows % 10, rows), rows), right


@case(FAMILY, draws=3, samples=360, loss=(0, 0.05, 0.15))
@case(FAMILY, samples=Whole(20, 359), loss=(0, 0.05, 0.15))
def label_noise(rng, samples, loss):
    """The two sentences meet at a loss of 0.05. A fold of the built-in digits has 360 samples."""
    (sample, right), said = answered(rng, samples), study.Summary()
    robustness.add_label_noise(said, sample, {0.0: right, 0.2: worsened(rng, right, loss)})
    for name, found, true in (
        ("withstands", said.strengths, loss < 0.05),
        ("learns", said.weaknesses, loss > 0.05),
    ):
        target = {"at_least": 0.8} if true else {"at_most": 0.05}
        if samples >= 360 or not true:
            yield Happens(f'"{name} wrong labels", {"rightly" if true else "wrongly"}', bool(found), **target)


@case(FAMILY, draws=1, samples=300, worst=0.15)
@case(FAMILY, draws=4, samples=Whole(20, 1000), worst=0.02)
def worst_perturbation(rng, samples, worst):
    """Of the 18 of a standard run, all others cost 0.02, which is the most that is not worth a word."""
    (sample, right), said = answered(rng, samples), study.Summary()
    sweeps = [
        study.Sweep(name, BUILT_IN[name], own) for name, own in (("jpeg", (9,)), ("blur", (*range(1, 18),)))
    ]
    perturbed = [worsened(rng, right, 0.02 if i else worst) for i in range(18)]
    robustness.add_perturbed(said, sample, sweeps, right, perturbed)
    if worst > 0.02:
        yield Happens('"suffers most from", rightly', "from jpeg" in "".join(said.weaknesses), at_least=0.8)
    else:
        yield Happens('"suffers most from", where nothing matters', bool(said.weaknesses), at_most=0.05)
