"""Truth for many images, and simulated detectors' answers to it, without any pixels."""

import contextlib

import numpy as np
from attrs import frozen

import snellen
from snellen.data.sets.box_sets import BoxAnswers, BoxSet
from snellen.kinds.object_detector.scoring.scored import Scored
from snellen.stats.boxes.matching import Detections, Objects

SIZE = np.array([640, 480])


def _boxes(rng, count):
    sides = np.exp(rng.uniform(np.log(12), np.log(260), (count, 1)) + rng.normal(0, 0.2, (count, 2)))
    sides = np.minimum(sides, SIZE - 1)
    return np.hstack([rng.random((count, 2)) * (SIZE - sides), sides])


@frozen
class World:
    """Class k has the share (k + 1) ** -tail. An image has some `kinds`, each in a herd of mean size `herd`."""

    classes: int = 80
    tail: float = 1.0
    kinds: float = 3.0
    herd: float = 2.4
    crowds: float = 0.01

    def labels(self, rng, count):
        shares = np.arange(1, self.classes + 1) ** -float(self.tail)
        return rng.choice(self.classes, count, p=shares / shares.sum())

    def objects(self, rng, images):
        image = np.repeat(np.arange(images), rng.poisson(self.kinds, images))
        herds = rng.geometric(1 / self.herd, len(image))
        image, label = np.repeat(image, herds), np.repeat(self.labels(rng, len(image)), herds)
        xywh = _boxes(rng, len(image))
        return Objects(image, label, xywh, xywh[:, 2] * xywh[:, 3], rng.random(len(image)) < self.crowds)


@frozen
class Model:
    """A detector. `rare` is the skill that the rarest class lacks, and `busy` that which an image of ten objects costs.

    `false` boxes an image come in bursts of mean size `burst`, and score `gap` less than true ones, as log-odds.
    `talent` seeds its skill at each class, whose deviation is `uneven`. Scores are rounded to `digits`.
    """

    skill: float = 1.5
    jitter: float = 0.06
    false: float = 8.0
    gap: float = 2.5
    rare: float = 0.0
    busy: float = 0.0
    burst: float = 1.0
    uneven: float = 0.5
    talent: int = 0
    digits: int = 6
    even_false: bool = False

    def answers(self, rng, world, objects, images, shared=0):
        """Models with one `shared` seed find the same images and objects hard, and place them much alike."""
        common, count = np.random.default_rng(shared), len(objects.image)
        by_class = np.random.default_rng(self.talent).normal(0, self.uneven, world.classes)
        by_class -= self.rare * np.linspace(0, 1, world.classes)
        busy = self.busy * np.bincount(objects.image, minlength=images) / 10
        ease = (common.normal(0, 0.8, images) - busy)[objects.image] + common.logistic(0, 0.9, count)
        ease += self.skill + by_class[objects.label] + rng.normal(0, 0.4, count)
        error = 0.8 * common.normal(size=(count, 4)) + 0.6 * rng.normal(size=(count, 4))
        error *= self.jitter * np.exp(-0.1 * (ease - 1.5))[:, None]
        xywh = objects.xywh + error.clip(-0.8, 0.8) * np.tile(objects.xywh[:, 2:], 2)
        hits = Detections(objects.image, objects.label, xywh, 0.4 * ease + rng.normal(0, 0.8, count))
        hits = hits.take(np.repeat(np.arange(count), (ease > 0) * (1 + (rng.random(count) < 0.05))))
        image = np.repeat(np.arange(images), rng.poisson(self.false / self.burst, images))
        label = (
            rng.integers(0, world.classes, len(image)) if self.even_false else world.labels(rng, len(image))
        )
        each = np.repeat(np.arange(len(image)), rng.geometric(1 / self.burst, len(image)))
        odds = rng.normal(1 - self.gap, 1, len(image))[each] + rng.normal(0, 0.3, len(each))
        found = Detections(
            *map(
                np.concatenate,
                zip(hits, (image[each], label[each], _boxes(rng, len(each)), odds), strict=True),
            )
        )
        found = found._replace(score=(1 / (1 + np.exp(-found.score))).round(self.digits))
        return found.take(np.argsort(found.image, kind="stable"))


def sample(table, chosen):
    """The rows of the `chosen` images, renumbered. The table is in order of image."""
    starts, stops = (np.searchsorted(table.image, chosen, side) for side in ("left", "right"))
    image = np.repeat(np.arange(len(chosen)), stops - starts)
    rows = np.arange(len(image)) + (stops - np.cumsum(stops - starts))[image]
    return table.take(rows)._replace(image=image)


def as_coco(world, objects, images, first_id=0):
    """The content of an annotation file. Images and classes count from `first_id`."""
    return {
        "info": {},
        "images": [
            {"id": i + first_id, "file_name": f"{i}.png", "width": 640, "height": 480} for i in range(images)
        ],
        "categories": [{"id": k + first_id, "name": f"class {k}"} for k in range(world.classes)],
        "annotations": [
            {
                "id": n,
                "image_id": i + first_id,
                "category_id": k + first_id,
                "bbox": box,
                "area": a,
                "iscrowd": int(c),
            }
            for n, (i, k, box, a, c) in enumerate(
                zip(*(column.tolist() for column in objects), strict=True), 1
            )
        ],
    }


def as_results(found, first_id=0):
    return [
        {"image_id": i + first_id, "category_id": k + first_id, "bbox": box, "score": score}
        for i, k, box, score in zip(*(column.tolist() for column in found), strict=True)
    ]


def scored(world, objects, found, images):
    """As the studies score them."""
    names, ids = [f"{number}.png" for number in range(images)], list(range(world.classes))
    sizes, classes = np.tile(SIZE, (images, 1)), [f"class {k}" for k in ids]
    truth = BoxSet(names=names, scenes=names, sizes=sizes, classes=classes, class_ids=ids, objects=objects)
    context = snellen.Context(
        snellen.Subject("model", "object-detector"),
        data=truth,
        options={"rename": "", "ignore_classes": False},
    )
    return Scored.of(context, BoxAnswers(np.arange(images), *found, ids, []))


def by_pycocotools(truth, results):
    """The twelve figures of two files, without those that it leaves at −1."""
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    with contextlib.redirect_stdout(None):
        known = COCO(str(truth))
        peer = COCOeval(known, known.loadRes(str(results)), "bbox")
        peer.evaluate()
        peer.accumulate()
        peer.summarize()
    return peer.stats[peer.stats >= 0]
