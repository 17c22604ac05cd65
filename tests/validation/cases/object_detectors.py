"""An object detector's figures, on samples of a large set whose own figures are the truth."""

import functools

import numpy as np
from framework import Covers, Happens, case
from generated_boxes import Model, World, sample, scored
from ranges import Between, Log, Whole, draw

from snellen.kinds.object_detector import accuracy, mistakes, operating_point
from snellen.stats.boxes.class_scores import average_precision
from snellen.study import Summary
from snellen.workflows.compare.contests import Contest

FAMILY = "Object detectors"
POOL = 12_000  # images
WIDE = "mAP's interval spans both COCO's value and the lower one of a large set, and allows for rare classes"
WORLDS = {"classes": Whole(1, 80), "tail": Between(0.5, 1.6), "kinds": Between(1, 4), "herd": Log(1, 4)}
MODELS = {
    "skill": Between(1, 3),
    "jitter": Between(0.03, 0.09),
    "false": Log(2, 10),
    "gap": Between(1.5, 3),
    "rare": Between(0, 1.5),
    "busy": Between(0, 0.6),
    "burst": Between(1, 2),
    "uneven": Between(0.2, 0.9),
    "talent": Whole(1, 1000),
    "digits": (2, 6),
    "even_false": (False, True),
}
LEVELS = {"min_precision": 0.8, "min_recall": 0.5}


def at_a_threshold(own):
    figures = operating_point.figures_at(own, 0.5, {})
    return [*figures, *mistakes.edge_figures(own, 0.5)["left"], mistakes.edge_error(own, 0.5)]


def means(own):
    accuracy.add_figures(summary := Summary(), own)
    return {figure.metric: figure for figure in summary.measurements}


@functools.lru_cache(1)
def large_set(world, pair):
    """The truth, the answers of the two models that ``pair`` seeds, and their true figures."""
    rng = np.random.default_rng(pair)
    drawn = {name: draw(rng, values, 2) for name, values in MODELS.items()}
    models = [Model(**{name: values[n] for name, values in drawn.items()}) for n in (0, 1)]
    objects = world.objects(rng, POOL)
    answers = [model.answers(rng, world, objects, POOL, shared=3) for model in models]
    whole, other = (scored(world, objects, found, POOL) for found in answers)
    by_class = average_precision(whole.matched, world.classes, whole.units).value.mean(axis=0)
    scores = [np.sort(whole.matched.found.score[own]) for own in (whole.hit, whole.false)]

    def kept(threshold):
        hits, false = (len(own) - np.searchsorted(own, threshold) for own in scores)
        return {"min_precision": hits / (hits + false), "min_recall": hits / len(whole.wanted)}

    return objects, answers, [means(whole), means(other)], by_class, at_a_threshold(whole), kept


@case(FAMILY, draws=5, images=Whole(15, 500), pair=Whole(1, 10_000), **WORLDS)
@case(FAMILY, draws=1, images=1000, pair=Whole(1, 10_000), **WORLDS)
def figures(rng, images, pair, **world):
    objects, answers, truths, by_class, plain, kept = large_set(world := World(**world), pair)
    chosen = rng.integers(POOL, size=images)
    both = [scored(world, sample(objects, chosen), sample(own, chosen), images) for own in answers]
    first, second = map(means, both)
    for name, figure in first.items():
        yield Covers(f"`{name}`", figure, truths[0][name].value, limit=WIDE)
    yield Covers("the other model's `map`", second["map"], truths[1]["map"].value, limit=WIDE)
    for name in "map", "map50":
        gap = Contest.of(first[name], second[name], first[name].about).gap
        truth = truths[0][name].value - truths[1][name].value
        yield Covers(f"paired difference in `{name}`", gap.interval, truth, limit=WIDE)
    if images == 1000:
        yield Happens("`map` has an interval at 1,000 images", first["map"].low >= 0, at_least=1)
    scores = average_precision(both[0].matched, len(by_class), both[0].units)
    present, one = scores.scenes > 0, int(rng.choice(np.flatnonzero(scores.scenes > 1)))
    for metric, classes in (accuracy.PRESENT, present), (accuracy.AP, [one]):
        figure = accuracy.class_figure(both[0], metric, scores.of(classes), True)
        yield Covers(f"`{metric.name}`", figure, by_class[classes].mean(), limit=WIDE)
    for figure, truth in zip(at_a_threshold(both[0]), plain, strict=True):
        yield Covers(f"`{figure.metric}`", figure, truth.value)
    for option, level in LEVELS.items():
        promise = operating_point._promise(both[0], option, level)
        broken = promise is not None and kept(promise.threshold)[option] < level
        yield Happens(f"a promise of `{option}` is false", broken, at_most=0.05)
