"""A classifier's rates: on a test set, on grouped rows and under cross-validation."""

import functools

import numpy as np
from cases._classified import LAYOUTS, classified, margins_for, task_of
from cases._draws import SCENES, errors, own_rates
from framework import Covers, Happens, case
from scipy import special

from snellen import stats, study
from snellen.data.synthetic.depth_figures import PARTS
from snellen.kinds.classifier import learning_curve, robustness
from snellen.kinds.classifier.accuracy.rates import Rates
from snellen.kinds.classifier.preparing.splits import cross_validation
from snellen.kinds.classifier.scoring.answers import Answers
from snellen.kinds.classifier.scoring.figures import Sample
from snellen.kinds.depth_labeller import accuracy as body_parts
from snellen.stats.class_rates import accuracy_under_priors

GROUP = "Classifiers"
SHARE = 0.3  # of the second class


def worth(groups, weights):
    """In independent trials. Two samples of a group are right together with a correlation of about 0.2."""
    totals = np.bincount(groups, weights)
    return weights.sum() ** 2 / (0.2 * totals @ totals + 0.8 * weights @ weights)


def exact_width(rate, trials):
    return np.ptp(stats.clopper_pearson(rate * trials, trials))


@case(GROUP, short=10, layout="independent", groups=(30, 200), rate=(0.01, 0.7, 0.99))
@case(GROUP, short=10, layout=LAYOUTS[1:], groups=SCENES, rate=(0.7, 0.99))
@case(GROUP, short=10, layout=LAYOUTS[1], groups=10, rate=0.01)
@case(GROUP, short=5, layout=LAYOUTS[1:], groups=(30, 100), rate=(0.88, 0.93, 0.97))
def rates(rng, layout, groups, rate):
    task, margins = classified(rng, layout, groups, SHARE, margins_for(rate=rate))
    labels, rows = task.data.labels, task.folds[0].test
    found = Rates(task, Answers(rows, np.where(margins > 0, labels, 1 - labels)))

    def ideal(weights):
        return exact_width(rate, worth(task.data.groups, weights))

    counts, priors = np.bincount(labels), np.array([0.1, 0.9])
    yield Covers("`accuracy`", found.accuracy(), rate, oracle=ideal(np.ones(len(rows))))
    yield Covers("`balanced_accuracy`", found.balanced(), rate, oracle=ideal(1 / counts[labels]))
    yield Covers("`recall`", found.recalls()[1], rate, oracle=ideal(labels * 1.0))
    weighted = accuracy_under_priors(found.correct, labels, priors, found.groups)
    yield Covers("accuracy under other priors", weighted, rate, oracle=ideal((priors / counts)[labels]))
    share = len(set(task.data.groups[labels == 1])) / groups if layout == LAYOUTS[2] else SHARE
    truth = share * rate / (share * rate + (1 - share) * (1 - rate))
    named = labels * 1.0 if rate > 0.5 else 1.0 - labels  # near enough, where nearly all are right or wrong
    oracle = ideal(named) if rate != 0.7 else None
    yield Covers("`precision`", found.precisions().get(1), truth, oracle=oracle)


@case(GROUP, short=10, layout="independent", groups=(30, 500), area=(0.75, 0.99))
@case(GROUP, short=10, layout=LAYOUTS[1:], groups=SCENES, area=(0.75, 0.99))
@case(GROUP, short=5, layout=LAYOUTS[1:], groups=(30, 100), area=(0.9, 0.96))
def roc_area(rng, layout, groups, area):
    task, margins = classified(rng, layout, groups, SHARE, margins_for(area=area))
    scores = np.outer(margins * (2 * task.data.labels - 1), [-1, 1])
    found = Rates(task, Answers(task.folds[0].test, scores.argmax(axis=1), scores=scores))
    # Near 1 the estimate seldom errs, and an area is worth two trials for each positive (Hanley & McNeil 1982).
    oracle = exact_width(area, 2 * worth(task.data.groups, task.data.labels * 1.0)) if area > 0.9 else None
    yield Covers("`roc_area`", found.roc_area(*found.ranked()[1:]), area, oracle=oracle)


@case(GROUP, short=5, classes=(10, 40), accuracy=(0.7, 0.99))
def many_small_classes(rng, classes, accuracy):
    labels = np.arange(200) % classes
    task = task_of(labels, np.arange(200))
    found = Rates(task, Answers(np.arange(200), np.where(rng.random(200) < accuracy, labels, -1)))
    yield Covers("`balanced_accuracy`", found.balanced(), accuracy, oracle=exact_width(accuracy, 200))
    if accuracy < 0.9:
        named = found.weakest(found.recalls()) is not None
        yield Happens("a weakest class named among equal ones", named, at_most=0.05)


TAILS = {
    "30 of one": [50] * 10 + [1] * 30,
    "3 of one": [100] * 2 + [1] * 3,
    "20 of two": [40] * 5 + [2] * 20,
    "30 of three": [3] * 30,
    "ones and twos": [1, 2] * 12,
}


@case(GROUP, short=3, tail=tuple(TAILS), rate=(0.1, 0.5, 0.75, 0.92, 0.97), rows=(1, 4), rare=(1, 0.6))
def long_tails(rng, tail, rate, rows, rare):
    """Classes of one or two groups, each of ``rows`` samples, whose recall is ``rare`` times the others'."""
    sizes = np.array(TAILS[tail])
    recalls = rate * np.where(sizes > 2, 1, rare)
    groups = np.repeat(np.arange(sizes.sum()), rows)
    labels = np.repeat(np.arange(len(sizes)), sizes)[groups]
    luck = 0.8 * rng.standard_normal(sizes.sum())[groups] + 0.6 * rng.standard_normal(len(groups))
    found = accuracy_under_priors(special.ndtr(luck) < recalls[labels], labels, None, groups)
    oracle = exact_width(recalls.mean(), len(sizes) ** 2 / np.sum(1 / sizes))
    yield Covers("`balanced_accuracy` with classes of one or two", found, recalls.mean(), oracle=oracle)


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


@case(GROUP, short=10, model=("nearest mean", "nearest neighbour"), separation=(0, 1, 3))
def cross_validated(rng, model, separation):
    """The truth is the mean of what the five models would score on new samples."""
    task = folded(200)
    labels, x = task.data.labels, rng.standard_normal((200, 40))
    x[:, 0] += separation * (labels - 0.5)
    fit = nearest_mean if model == "nearest mean" else nearest_neighbour
    scores, truths = zip(*(fit(x, labels, *fold, separation) for fold in task.folds), strict=True)
    scores, (first, second, area) = np.outer(np.concatenate(scores), [-1, 1]), np.mean(truths, axis=0)
    rows = np.concatenate([fold.test for fold in task.folds])
    found = Rates(task, Answers(rows, scores.argmax(axis=1), scores=scores))
    yield Covers("cross-validated `accuracy`", found.accuracy(), (first + second) / 2)
    yield Covers("cross-validated `balanced_accuracy`", found.balanced(), (first + second) / 2)
    yield Covers("cross-validated `recall`", found.recalls()[1], second)
    yield Covers("cross-validated `precision`", found.precisions()[1], second / (second + 1 - first))
    yield Covers("cross-validated `roc_area`", found.roc_area(*found.ranked()[1:]), area)


@case(GROUP, layout="independent", groups=360, change=(0, 0.005, 0.05))
@case(GROUP, layout=LAYOUTS[1], groups=SCENES, change=(0, 0.05))
def paired_gains(rng, layout, groups, change):
    """`gain_from_doubling`, and the losses to perturbations and wrong labels, of two models that mostly agree."""
    task, margins = classified(rng, layout, groups, SHARE, margins_for(rate=0.9))
    after = margins + margins_for(rate=0.9 + change) - margins_for(rate=0.9)
    swapped = rng.random(len(margins)) < (0.1 if change != 0.005 else 0)
    after = np.where(swapped, rng.permutation(after), after)
    if not change:  # some groups suit the one model, and some the other
        bent = 0.1 * errors(rng, "t3", groups)[task.data.groups]
        margins, after = margins + bent, after - bent
    said = study.Summary()
    learning_curve.add_gain(said, Sample(task, task.folds[0].test), 2, margins > 0, after > 0)
    yield Covers("paired gain in accuracy", said.measurements[0], change)
    if not change:
        yield Happens('"still learning" with no gain', bool(said.weaknesses), at_most=0.05)


@case(GROUP, short=10, leak=(0, 0.3))
def shuffled_labels(rng, leak):
    labels, rows = np.arange(360) % 10, np.arange(360)
    summary = study.Summary()
    robustness.add_shuffled(summary, Sample(task_of(labels, rows), rows), rng.random(360) < 0.1 + leak)
    yield Covers("`shuffled_accuracy`", summary.measurements[-1], 0.1 + leak)
    name = f"`beats-chance-on-shuffled-labels` {'with' if leak else 'without'} a leak"
    yield Happens(name, bool(summary.findings), **({"at_least": 0.95} if leak else {"at_most": 0.05}))


@case(GROUP, short=5, figures=40, recall=(0.85, 0.99))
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


@case(GROUP, calls=(3, 19))
def timings(rng, calls):
    """`cost` times three calls, and the frame rate nineteen."""
    seconds = 0.9 + 0.1 * abs(errors(rng, "t3", calls)) * np.pi / 2
    yield Covers("times and `frame_rate`", body_parts.FRAME_RATE.over(range(calls), seconds), 1.0, log=True)
