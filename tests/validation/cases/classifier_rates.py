"""A classifier's rates: on a test set, on grouped rows and under cross-validation."""

import functools

import numpy as np
from cases._classified import GROUPED, INDEPENDENT, MIXED, Samples, task_of
from cases._draws import (
    errors,
    exact_width,
    if_rare,
    mean_size,
    own_rates,
)
from framework import Covers, Happens, case
from ranges import Between, Odds, Whole
from scipy import special

from snellen import study
from snellen.data.synthetic.depth_figures import PARTS
from snellen.kinds.classifier import learning_curve, robustness
from snellen.kinds.classifier.accuracy.rates import Rates
from snellen.kinds.classifier.preparing.splits import cross_validation
from snellen.kinds.classifier.scoring.answers import Answers
from snellen.kinds.classifier.scoring.figures import Sample
from snellen.kinds.depth_labeller import accuracy as body_parts
from snellen.stats.class_rates import accuracy_under_priors

FAMILY = "Classifiers' rates"
ACCURACY = Odds(0.3, 0.995)


@case(FAMILY, draws=10, rate=ACCURACY, **INDEPENDENT)
@case(FAMILY, draws=24, rate=ACCURACY, **GROUPED)
def rates(rng, rate, **how):
    task, margins = (samples := Samples(**how)).draw(rng, samples.margin_for(rate=rate))
    labels, rows = task.data.labels, task.folds[0].test
    found = Rates(task, Answers(rows, np.where(margins > 0, labels, 1 - labels)))
    ideal = functools.partial(samples.ideal, rate, task.data.groups)
    counts, priors = np.bincount(labels), np.array([0.1, 0.9])
    covers = functools.partial(Covers, limit=if_rare(rate, samples.groups * samples.share))
    yield covers("`accuracy`", found.accuracy(), rate, oracle=ideal(np.ones(len(rows))))
    yield covers("`balanced_accuracy`", found.balanced(), rate, oracle=ideal(1 / counts[labels]))
    yield covers("`recall`", found.recalls()[1], rate, oracle=ideal(labels * 1.0))
    weighted = accuracy_under_priors(found.correct, labels, priors, found.groups)
    yield covers("accuracy under other priors", weighted, rate, oracle=ideal((priors / counts)[labels]))
    if (named := (margins > 0) == labels).any():
        share = samples.true_share(len(rows))
        truth = share * rate / (share * rate + (1 - share) * (1 - rate))
        oracle = samples._replace(alike=1 if samples.one_class else samples.alike).ideal(
            truth, task.data.groups, named * 1.0
        )
        yield covers("`precision`", found.precisions().get(1), truth, oracle=oracle)


@case(FAMILY, area=Odds(0.5, 0.995), **INDEPENDENT)
@case(FAMILY, draws=20, area=Odds(0.5, 0.995), **GROUPED)
def roc_area(rng, area, **how):
    task, margins = (samples := Samples(**how)).draw(rng, samples.margin_for(area=area))
    scores = np.outer(margins * (2 * task.data.labels - 1), [-1, 1])
    found = Rates(task, Answers(task.folds[0].test, scores.argmax(axis=1), scores=scores))
    # Near 1 the estimate seldom errs, and an area is worth two trials for each positive (Hanley & McNeil 1982).
    oracle = samples.ideal(area, task.data.groups, task.data.labels * 1.0) / 2**0.5 if area > 0.9 else None
    yield Covers(
        "`roc_area`",
        found.roc_area(*found.ranked()[1:]),
        area,
        oracle=oracle,
        limit=if_rare(area, samples.groups * samples.share),
    )


@case(FAMILY, classes=Whole(3, 100), each=Whole(1, 30), rate=ACCURACY)
def many_small_classes(rng, classes, each, rate):
    rows = np.arange(classes * each)
    labels = rows % classes
    found = Rates(task_of(labels, rows), Answers(rows, np.where(rng.random(len(rows)) < rate, labels, -1)))
    yield Covers("`balanced_accuracy`", found.balanced(), rate, oracle=exact_width(rate, len(rows)))
    named = found.weakest(found.recalls()) is not None
    yield Happens("a weakest class named among equal ones", named, at_most=0.05)


@case(
    FAMILY,
    draws=60,
    classes=Whole(2, 100),
    largest=Whole(2, 300),
    fall=Between(0.3, 2.5),
    rate=Odds(0.1, 0.98),
    rows=Whole(1, 6),
    rare=Between(0.3, 1),
)
def long_tails(rng, classes, largest, fall, rate, rows, rare):
    """Classes dwindle to one group of ``rows`` samples. Those of one or two have ``rare`` times the others' recall."""
    sizes = np.ceil(largest * np.arange(1, classes + 1) ** -fall).astype(int)
    recalls = rate * np.where(sizes > 2, 1, rare)
    groups = np.repeat(np.arange(sizes.sum()), rows)
    labels = np.repeat(np.arange(len(sizes)), sizes)[groups]
    luck = 0.8 * rng.standard_normal(sizes.sum())[groups] + 0.6 * rng.standard_normal(len(groups))
    found = accuracy_under_priors(special.ndtr(luck) < recalls[labels], labels, None, groups)
    oracle = exact_width(recalls.mean(), len(sizes) ** 2 / np.sum(1 / sizes))
    yield Covers("`balanced_accuracy` with a long tail", found, recalls.mean(), oracle=oracle)


@functools.cache
def folded(count):
    labels = np.arange(count) % 2
    data = task_of(labels, np.arange(count)).data
    return task_of(labels, data.groups, cross_validation(data, np.arange(count), 5, 0))


def nearest_mean(x, labels, train, test, separation):
    """The test rows' scores, and the model's true recalls and ROC area on two unit Gaussians."""
    first, second = (x[train[labels[train] == label]].mean(axis=0) for label in (0, 1))
    normal = (second - first) / np.linalg.norm(second - first)
    offset, gap = normal @ (first + second) / 2, normal[0] * separation
    return x[test] @ normal - offset, special.ndtr([gap / 2 + offset, gap / 2 - offset, gap / 2**0.5])


def nearest_neighbour(x, labels, train, test, separation):
    """On the first feature alone, where the model's regions are known."""
    order = train[np.argsort(x[train, 0])]
    edges, own = np.r_[-np.inf, (x[order[1:], 0] + x[order[:-1], 0]) / 2, np.inf], labels[order]
    recalls = [np.diff(special.ndtr(edges - separation * (c - 0.5))) @ (own == c) for c in (0, 1)]
    return own[np.searchsorted(edges, x[test, 0]) - 1] - 0.5, [*recalls, np.mean(recalls)]


@case(
    FAMILY,
    draws=10,
    model=("nearest mean", "nearest neighbour"),
    samples=Whole(30, 600),
    features=Whole(1, 60),
    separation=(0, Between(0, 4), Between(0, 4)),
)
def cross_validated(rng, model, samples, features, separation):
    """The truth is the mean of what the five models would score on new samples."""
    task = folded(samples)
    labels, x = task.data.labels, rng.standard_normal((samples, features))
    x[:, 0] += separation * (labels - 0.5)
    fit = nearest_mean if model == "nearest mean" else nearest_neighbour
    scores, truths = zip(*(fit(x, labels, *fold, separation) for fold in task.folds), strict=True)
    scores, (first, second, area) = np.outer(np.concatenate(scores), [-1, 1]), np.mean(truths, axis=0)
    rows = np.concatenate([fold.test for fold in task.folds])
    found = Rates(task, Answers(rows, scores.argmax(axis=1), scores=scores))
    yield Covers("cross-validated `accuracy`", found.accuracy(), (first + second) / 2)
    yield Covers("cross-validated `balanced_accuracy`", found.balanced(), (first + second) / 2)
    yield Covers("cross-validated `recall`", found.recalls()[1], second)
    yield Covers("cross-validated `precision`", found.precisions().get(1), second / (second + 1 - first))
    yield Covers(
        "cross-validated `roc_area`", found.roc_area(*found.ranked()[1:]), area, limit=if_rare(area, samples)
    )


GAINS = {"rate": Odds(0.5, 0.98), "mended": (0, Between(0, 0.6)), "swapped": Between(0, 0.3)}


@case(FAMILY, **GAINS, **INDEPENDENT)
@case(FAMILY, draws=16, **GAINS, **MIXED)
def paired_gains(rng, rate, mended, swapped, **how):
    """`gain_from_doubling`, and the losses to perturbations and wrong labels, of two models that mostly agree."""
    task, margins = (samples := Samples(**how)).draw(rng, samples.margin_for(rate=rate))
    change = mended * (1 - rate)
    after = margins + samples.margin_for(rate=rate + change) - samples.margin_for(rate=rate)
    after = np.where(rng.random(len(margins)) < swapped, rng.permutation(after), after)
    if not change:  # some groups suit the one model, and some the other
        bent = 0.1 * errors(rng, samples.law, samples.groups)[task.data.groups]
        margins, after = margins + bent, after - bent
    said = study.Summary()
    learning_curve.add_gain(said, Sample(task, task.folds[0].test), 2, margins > 0, after > 0)
    yield Covers(
        "paired gain in accuracy",
        said.measurements[0],
        change,
        limit=if_rare(rate, samples.groups * (swapped + mended)),
    )
    if not change:
        yield Happens('"still learning" with no gain', bool(said.weaknesses), at_most=0.05)


@case(FAMILY, samples=Whole(20, 1000), classes=Whole(2, 20), leak=0)
@case(FAMILY, draws=2, samples=360, classes=Whole(2, 20), leak=0.3)
def shuffled_labels(rng, samples, classes, leak):
    rows, summary, rate = np.arange(samples), study.Summary(), 1 / classes + leak
    robustness.add_shuffled(summary, Sample(task_of(rows % classes, rows), rows), rng.random(samples) < rate)
    yield Covers("`shuffled_accuracy`", summary.measurements[-1], rate)
    name = f"`beats-chance-on-shuffled-labels` {'with' if leak else 'without'} a leak"
    yield Happens(name, bool(summary.findings), **({"at_least": 0.95} if leak else {"at_most": 0.05}))


@case(FAMILY, draws=4, figures=Whole(8, 60), recall=Odds(0.5, 0.99))
def body_parts_of_figures(rng, figures, recall):
    """A figure's pixels fail together, and its parts differ thirtyfold in size and are sometimes hidden."""
    count = len(PARTS)
    pixels = np.outer(rng.uniform(0.4, 1.6, figures), np.geomspace(30, 900, count)).astype(int)
    pixels *= rng.random(pixels.shape) > 0.05
    chances = (own_rates(rng, (figures, count), recall, 0.4) + own_rates(rng, (figures, 1), recall, 0.1)) / 2
    hits = rng.binomial(pixels, chances)
    counts = np.concatenate([hits[..., None] * np.eye(count, dtype=int), (pixels - hits)[..., None]], axis=2)
    misses = np.exp(0.3 * errors(rng, "Gaussian", (figures, 1)) + 0.5 * errors(rng, "t3", (figures, count)))
    rows = {
        row.metric: row for row in body_parts.measure(list(map(str, range(figures))), counts, 0.05 * misses)
    }
    found, error = joints_truth()
    yield Covers("body parts: `accuracy`", rows["accuracy"], recall)
    yield Covers("body parts: `recall`", rows["recall"], recall)
    yield Covers("body parts: `joints_found`", rows["joints_found"], found)
    yield Covers("body parts: `joint_error`", rows["joint_error"], error, log=True)


@functools.cache
def joints_truth():
    rng = np.random.default_rng(0)
    misses = 0.05 * np.exp(0.3 * errors(rng, "Gaussian", (40_000, 1)) + 0.5 * errors(rng, "t3", (40_000, 14)))
    return np.mean(misses < 0.1), np.median(misses, axis=1).mean()


@case(FAMILY, scenes=Whole(3, 19))
def timings(rng, scenes, law):
    """`cost` times three calls, and the frame rate nineteen."""
    seconds = 0.9 + 0.1 * abs(errors(rng, law, scenes)) / mean_size(law)
    yield Covers("times and `frame_rate`", body_parts.FRAME_RATE.over(range(scenes), seconds), 1.0, log=True)
