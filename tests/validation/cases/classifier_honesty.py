"""The claim `probability`, the losses and the temperature, for a model whose true posterior is known."""

import functools

import numpy as np
from cases._classified import MIXED, Samples, task_of
from cases._draws import (
    exact_width,
    if_rare,
)
from cases.classifier_rates import folded
from framework import Covers, Happens, case, false_claim, true_claim
from ranges import Between, Odds, Whole
from scipy import optimize, special

from snellen.kinds.classifier import honesty
from snellen.kinds.classifier.scoring.figures import Sample
from snellen.stats.probabilities.class_calibration import check_classes
from snellen.stats.probabilities.reliability import equal_count_bins
from snellen.stats.temperature import temperature_interval
from snellen.study import audits

FAMILY = "Classifiers' probabilities"
ACCURACY = Odds(0.6, 0.99)
GROUPS = {name: MIXED[name] for name in ("groups", "size", "uneven", "alike")}


def gap_for(accuracy):
    """Between two unit Gaussians, for this Bayes accuracy."""
    return 2 * special.ndtri(accuracy)


def posteriors(rng, group, accuracy, alike=0):
    """True log odds, and labels drawn from them. Both the odds and the luck are alike within a group."""
    gap = gap_for(accuracy)
    shared, own = rng.standard_normal((2, group.max() + 1))[:, group], rng.standard_normal((2, len(group)))
    place, luck = alike**0.5 * shared + (1 - alike) ** 0.5 * own
    odds = gap * (place + gap / 2) * rng.choice([-1, 1], len(group))
    return odds, ((special.ndtr(luck) < special.expit(abs(odds))) == (odds > 0)).astype(int)


def sample_of(labels, group):
    return Sample(task_of(labels, group), np.arange(len(labels)))


def stated(odds):
    return special.expit(np.outer(odds, [-1, 1]))


@functools.cache
def true_losses(accuracy):
    """Of a model that doubles the log odds, by quadrature."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(150)
    odds, weights = gap_for(accuracy) * (nodes + gap_for(accuracy) / 2), weights / weights.sum()
    return weights @ np.logaddexp(0, -2 * odds), weights @ (2 * special.expit(-2 * odds) ** 2)


@case(FAMILY, groups=Whole(30, 2000), accuracy=ACCURACY)
@case(FAMILY, draws=12, accuracy=ACCURACY, **GROUPS)
def losses_and_temperature(rng, accuracy, **how):
    group = (samples := Samples(**how)).grouping(rng)
    odds, labels = posteriors(rng, group, accuracy, samples.alike)
    probabilities = stated(2 * odds)
    found = honesty.losses(sample_of(labels, group), probabilities, 1.0)
    for figure, truth in zip(found, true_losses(accuracy), strict=True):
        yield Covers(f"`{figure.metric}`", figure, truth, limit=if_rare(accuracy, samples.groups))
    if samples.groups >= honesty._LEAST_GROUPS:
        yield Covers(
            "`temperature`",
            temperature_interval(probabilities, labels, group),
            2.0,
            log=True,
            limit=if_rare(accuracy, samples.groups),
        )


@case(FAMILY, draws=4, samples=(1797, Whole(50, 1796)), accuracy=(Between(0.7, 0.85), Odds(0.85, 0.99)))
def probability_claim(rng, samples, accuracy):
    """The built-in digits are the smaller of the two sets that a standard run judges it on."""
    group = np.arange(samples)
    odds, labels = posteriors(rng, group, accuracy)
    correct = (odds > 0) == labels

    def audit(factor):
        return audits.audit_probability(special.expit(factor * abs(odds)), correct, group, {})

    yield from true_claim("classifier's `probability`", audit(1).verdict, samples >= 1797)
    if accuracy <= 0.85 and samples >= 1797:  # a standard deviation wrong by 2 makes the log odds wrong by 4
        for factor, code in ((4, "overconfident"), (1 / 4, "underconfident")):
            found = audit(factor)
            yield from false_claim("classifier's `probability`, σ wrong by 2", found.verdict)
            named = [finding.code for finding in found.findings] == [code]
            yield Happens("classifier found over- or underconfident, rightly", named, at_least=0.95)


@case(FAMILY, draws=6, classes=Whole(2, 20), samples=Whole(50, 1000), rows=Whole(1, 5))
@case(FAMILY, draws=1, classes=Whole(2, 6), samples=20_000, rows=1)
def each_class(rng, classes, samples, rows):
    """The last class is one in a hundred. A group's ``rows`` share their label and most of their evidence."""
    priors = np.r_[np.full(classes - 1, 0.99 / (classes - 1)), 0.01]
    labels, group = rng.choice(classes, samples, p=priors), np.repeat(np.arange(samples), rows)
    noise = 0.8 * rng.standard_normal((samples, classes))[group] + 0.6 * rng.standard_normal(
        (len(group), classes)
    )
    logits = 2 * (noise + 2 * np.eye(classes)[labels[group]]) + np.log(priors)

    def verdict(factor):
        probabilities = special.softmax(logits + np.log(factor) * np.eye(classes)[-1], axis=1)
        return check_classes(probabilities, labels[group], group)[0].judgement

    if samples < 20_000:
        yield Happens(
            "each class's `probability`, few samples: refuted", verdict(1).verdict == "refuted", at_most=0.05
        )
        return
    yield from true_claim("each class's `probability`", verdict(1))
    yield from false_claim("a rare class's `probability`, wrong by 20", verdict(rng.choice([20, 1 / 20])))


def true_gap(probability, chance):
    bins = equal_count_bins(probability)
    return np.sqrt(np.sum(np.bincount(bins, chance - probability) ** 2 / np.bincount(bins)) / len(bins))


@case(FAMILY, draws=3, accuracy=ACCURACY, **GROUPS | {"groups": Whole(honesty._LEAST_GROUPS, 60)})
@case(FAMILY, draws=3, accuracy=ACCURACY, groups=Whole(50, 1000))
def after_scaling(rng, accuracy, **how):
    group = (samples := Samples(**how)).grouping(rng)
    odds, labels = posteriors(rng, group, accuracy, samples.alike)
    scaled, error = honesty.held_out_scaling(sample_of(labels, group), stated(2 * odds), 0)
    yield Covers("`scaled_calibration_error`", error, true_gap(scaled, special.expit(abs(odds))))


def naive_bayes(rng, samples, features, separation):
    """The folds' log odds and labels, the factor on their intervals, and the odds of 400 new samples for each model."""
    task = folded(samples)
    labels, x = task.data.labels, rng.standard_normal((samples, features))
    x[:, 0] += separation * (labels - 0.5)
    odds, fresh, nodes = [], [], special.ndtri((np.arange(400) + 0.5) / 400)
    for train, test in task.folds:
        first, second = (x[train[labels[train] == label]].mean(axis=0) for label in (0, 1))
        normal, offset = second - first, (second - first) @ (first + second) / 2
        odds.append(x[test] @ normal - offset)
        fresh += [np.linalg.norm(normal) * nodes + normal[0] * separation / 2 + s * offset for s in (-1, 1)]
    odds, fresh = np.concatenate(odds), np.concatenate(fresh)  # the fresh ones are for the true class
    labels = labels[np.concatenate([fold.test for fold in task.folds])]
    return odds, labels, task.reuse(np.mean((odds > 0) != labels)), fresh


@case(
    FAMILY,
    draws=5,
    samples=Whole(40, 500),
    features=Whole(2, 60),
    separation=(0, Between(0, 2), Between(0, 2)),
)
def cross_validated(rng, samples, features, separation):
    """In many dimensions it fits much noise."""
    odds, labels, factor, fresh = naive_bayes(rng, samples, features, separation)
    correct, group = (odds > 0) == labels, np.arange(samples)
    truths = np.logaddexp(0, -fresh).mean(), 2 * np.mean(special.expit(-fresh) ** 2)
    for found, truth in zip(
        honesty.losses(sample_of(labels, group), stated(odds), factor), truths, strict=True
    ):
        yield Covers(f"cross-validated `{found.metric}`", found, truth)
    error = audits.audit_probability(special.expit(abs(odds)), correct, group, {}, None, factor).measurements[
        0
    ]
    yield Covers("cross-validated `calibration_error`", error, true_gap(special.expit(abs(fresh)), fresh > 0))
    temperature = temperature_interval(stated(odds), labels, group, factor)
    if separation and fresh.mean() > 0:  # otherwise the best temperature is infinite
        inverse = optimize.brentq(lambda b: fresh @ special.expit(-b * fresh), 0, 50, rtol=1e-3)
        value, low, high, n = temperature  # by its inverse, as a weak model's has no upper end
        inverted = type(temperature)(1 / value, 1 / high, 1 / max(low, 1e-9), n)
        yield Covers("cross-validated `temperature`", inverted, inverse)
    error = honesty.held_out_scaling(sample_of(labels, group), stated(odds), 0, factor)[1]
    truth = true_gap(special.expit(abs(fresh) / temperature.value), fresh > 0)
    yield Covers(
        "cross-validated `scaled_calibration_error`",
        error,
        truth,
        oracle=exact_width(correct.mean(), samples),
    )


@case(FAMILY, draws=4, samples=(1797, Whole(50, 1796)), accuracy=(Between(0.7, 0.85), Odds(0.85, 0.99)))
def cross_validated_claim(rng, samples, accuracy):
    """In two dimensions, naive Bayes is as good as honest."""
    odds, labels, factor, _ = naive_bayes(rng, samples, 2, gap_for(accuracy))

    def verdict(sureness):
        said, correct = special.expit(sureness * abs(odds)), (odds > 0) == labels
        return audits.audit_probability(said, correct, np.arange(samples), {}, None, factor).verdict

    yield from true_claim("cross-validated `probability`", verdict(1), samples >= 1797)
    if (
        accuracy <= 0.85 and samples >= 1797
    ):  # near 0.99 the probabilities would still be within the tolerance
        yield from false_claim("cross-validated `probability`, σ wrong by 2", verdict(rng.choice([4, 1 / 4])))
