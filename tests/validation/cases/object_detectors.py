"""An object detector's figures, on samples of a large set whose own figures are the truth.

The recipe of mAP's interval was chosen on other worlds, models and seeds than these.
"""

import functools

import numpy as np
from framework import Covers, Happens, case
from generated_boxes import Model, World, sample, scored

from snellen.kinds.object_detector import accuracy, mistakes, operating_point
from snellen.stats.boxes.class_scores import average_precision
from snellen.study import Summary
from snellen.workflows.compare.contests import Contest

GROUP = "Object detectors"
POOL = 12_000  # images
WIDE = "it spans both COCO's value and the lower one of a large set, and allows for rare classes"
WORLDS = {
    "3 classes": (
        World(3, 2.6, kinds=2, herd=3),
        Model(skill=2.2, jitter=0.04, false=5, gap=2, talent=5),
        Model(skill=1.6, jitter=0.05, false=3, gap=3, rare=0.8, talent=6),
    ),
    "80 classes": (
        World(80, 0.85, kinds=3.5, herd=2),
        Model(skill=2, jitter=0.05, false=10, gap=2.2, talent=7),
        Model(skill=1.8, jitter=0.055, false=6, gap=2.6, talent=7),
    ),
    "80 classes, unlike models": (
        World(80, 1.2, kinds=3, herd=3),
        Model(skill=3, jitter=0.08, rare=1.5, busy=0.6, uneven=0.9, talent=8, digits=2),
        Model(skill=1, jitter=0.035, false=10, gap=1.6, burst=2, even_false=True, talent=9),
    ),
}


def at_a_threshold(own):
    figures = operating_point.figures_at(own, 0.5, {})
    return [*figures, *mistakes.edge_figures(own, 0.5)["left"], mistakes.edge_error(own, 0.5)]


def means(own):
    accuracy.add_figures(summary := Summary(), own)
    return {figure.metric: figure for figure in summary.measurements}


@functools.cache
def large_set(name):
    (world, *models), rng = WORLDS[name], np.random.default_rng(2027)
    objects = world.objects(rng, POOL)
    answers = [model.answers(rng, world, objects, POOL, shared=3) for model in models]
    wholes = [scored(world, objects, found, POOL) for found in answers]
    by_class = average_precision(wholes[0].matched, world.classes, wholes[0].units).value.mean(axis=0)
    return objects, answers, [means(whole) for whole in wholes], by_class, at_a_threshold(wholes[0])


@case(GROUP, short=2, world=tuple(WORLDS), images=(50, 200, 1000))
def figures(rng, world, images):
    objects, answers, truths, by_class, plain = large_set(world)
    chosen = rng.integers(POOL, size=images)
    both = [scored(WORLDS[world][0], sample(objects, chosen), sample(own, chosen), images) for own in answers]
    first, second = map(means, both)
    for name, figure, truth in [
        *((name, own, truths[0]) for name, own in first.items()),
        ("map", second["map"], truths[1]),
    ]:
        if not np.isnan(figure.low):  # with many classes absent none is meant to be given
            label = f"`{name}`" if name in ("map", "map50") else "COCO's other ten"
            yield Covers(f"{label}, where it has an interval", figure, truth[name].value, limit=WIDE)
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
