"""Each class's average precision and recall, with what it would be without each group of scenes."""

from typing import NamedTuple

import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.kernels import kernel
from snellen.stats.boxes.matching import HIT, IGNORED, SIZES, Detections, Matched

RECALLS = np.linspace(0, 1, 101)
RARE = 3  # scenes


class Units(NamedTuple):
    """Each image's independent scene, and each scene's group, which the jackknife leaves out in turn."""

    scene: Array
    group: Array

    @property
    def groups(self) -> int:
        return int(self.group.max()) + 1


class ClassScores(NamedTuple):
    """A score for each of K classes at each threshold of overlap. It is NaN for a class without objects.

    Attributes:
        value: (overlaps, K), as COCO defines it.
        change: (overlaps, K, groups) by which it moves without each group; NaN if no object is then left.
        optimism: (overlaps, K) by how much it exceeds a score in which no box vouches for its own scene.
            A hit that outranks the boxes of all other scenes has no precision then, and counts as 0.
        benefit: (overlaps, K) what such hits would add, if they had the precision of the rare classes together.
        objects: (K,) how many there are of the class.
        scenes: (K,) how many scenes hold the class.
        effective: (K,) Kish's effective number of those, which is less where a few hold most of the objects.
    """

    value: Array
    change: Array
    optimism: Array
    benefit: Array
    objects: Array
    scenes: Array
    effective: Array

    def at(self, overlaps: slice) -> "ClassScores":
        """The mean over some of the thresholds."""
        return ClassScores._make(
            [*(part[overlaps].mean(axis=0, keepdims=True) for part in self[:4]), *self[4:]]
        )

    def of(self, classes: Array | slice) -> "ClassScores":
        return ClassScores._make(
            [*(part[:, classes] for part in self[:4]), *(part[classes] for part in self[4:])]
        )


def average_precision(matched: Matched, classes: int, units: Units, size: str = "all") -> ClassScores:
    """The mean of the interpolated precision at 101 levels of recall."""
    found, (objects, scenes, effective) = matched.found, _census(matched, classes, units, size)
    starts = np.searchsorted(found.label, np.arange(classes + 1))
    outcome, scene = matched.outcome[list(SIZES).index(size)], units.scene[found.image].astype(np.int64)
    totals = objects.sum(axis=1)
    value, areas, vouched, leading = _curves(outcome, starts, scene, units.group.astype(np.int64), totals)
    benefit = _borrowed(found, outcome, leading, scenes)
    with np.errstate(all="ignore"):
        whole = areas[..., -1] / totals
        change = areas[..., :-1] / (totals[:, None] - objects) - whole[..., None]
        value = np.where(totals > 0, value, np.nan)
        return ClassScores(
            value, change, whole - vouched / totals, benefit / totals, totals, scenes, effective
        )


def average_recall(
    matched: Matched, classes: int, units: Units, size: str = "all", most: int = 100
) -> ClassScores:
    """The share of the objects that the ``most`` strongest boxes of each class in each image find."""
    found, (objects, scenes, effective) = matched.found, _census(matched, classes, units, size)
    cell = found.label * units.groups + units.group[units.scene[found.image]]
    strong = matched.rank < most
    outcome = matched.outcome[list(SIZES).index(size)]
    hits = np.array([np.bincount(cell[(own == HIT) & strong], minlength=objects.size) for own in outcome])
    hits, totals = hits.reshape(-1, *objects.shape), objects.sum(axis=1)
    with np.errstate(all="ignore"):
        value = hits.sum(axis=2) / totals
        change = (hits.sum(axis=2, keepdims=True) - hits) / (totals[:, None] - objects) - value[..., None]
    return ClassScores(value, change, np.zeros(value.shape), np.zeros(value.shape), totals, scenes, effective)


def _borrowed(found: Detections, outcome: Array, leading: Array, scenes: Array) -> Array:
    """(overlaps, classes) sums, over the ``leading`` hits, of the precision of the rare classes' stronger boxes."""
    rare = np.flatnonzero((scenes <= max(RARE, np.quantile(scenes, 0.25)))[found.label])
    rare = rare[np.argsort(-found.score[rare])]
    sums = np.zeros((len(outcome), len(scenes)))
    for level, own in enumerate(outcome[:, rare]):
        hits, boxes = (np.append(0, np.cumsum(counted)) for counted in (own == HIT, own != IGNORED))
        rows = np.flatnonzero(leading[level])
        above = np.searchsorted(-found.score[rare], -found.score[rows])
        sums[level] = np.bincount(found.label[rows], (hits[above] + 0.5) / (boxes[above] + 1), len(scenes))
    return sums


def _census(matched: Matched, classes: int, units: Units, size: str) -> tuple[Array, Array, Array]:
    """(classes, groups) counts of objects, and each class's real and effective number of scenes."""
    counted = matched.objects.counted(size)
    label, scene = matched.objects.label[counted], units.scene[matched.objects.image[counted]]
    objects = np.bincount(label * units.groups + units.group[scene], minlength=classes * units.groups)
    cells, counts = np.unique(label * len(units.group) + scene, return_counts=True)
    scenes, total, squares = (np.bincount(cells // len(units.group), counts**p, classes) for p in range(3))
    return objects.reshape(classes, -1), scenes, total**2 / np.maximum(squares, 1)


@kernel
def _curves(
    outcome: Array, starts: Array, scene: Array, group: Array, totals: Array
) -> tuple[Array, Array, Array, Array]:
    """COCO's value; the hits' sum of interpolated precision without each group and, last, with all; their sum
    of the precision of the stronger boxes in other scenes; and which hits have no such box."""
    groups, shape = group.max() + 1, (len(outcome), len(totals))
    value, vouched, leading = np.zeros(shape), np.zeros(shape), np.zeros(outcome.shape, np.bool_)
    areas = np.zeros((len(outcome), len(totals), groups + 1))
    # Counts of the boxes so far. The walk back along each curve returns them all to 0.
    scene_boxes, scene_hits = np.zeros(len(group), np.int32), np.zeros(len(group), np.int32)
    group_boxes, group_hits, envelope = np.zeros(groups + 1), np.zeros(groups + 1), np.zeros(groups + 1)
    for level in range(len(outcome)):
        for k in range(len(totals)):
            own, boxes, hits, stop = outcome[level], 0, 0, starts[k + 1]
            while stop > starts[k] and own[stop - 1] != HIT:  # what follows the last hit changes nothing
                stop -= 1
            for d in range(starts[k], stop):
                if own[d] == IGNORED:
                    continue
                s, hit = scene[d], own[d] == HIT
                if hit and boxes > scene_boxes[s]:
                    vouched[level, k] += (hits - scene_hits[s]) / (boxes - scene_boxes[s])
                elif hit:
                    leading[level, d] = True
                boxes, scene_boxes[s], group_boxes[group[s]] = (
                    boxes + 1,
                    scene_boxes[s] + 1,
                    group_boxes[group[s]] + 1,
                )
                hits, scene_hits[s], group_hits[group[s]] = (
                    hits + hit,
                    scene_hits[s] + hit,
                    group_hits[group[s]] + hit,
                )
            envelope[:] = 0
            recall = len(RECALLS) - 1
            for d in range(stop - 1, starts[k] - 1, -1):
                if own[d] == IGNORED:
                    continue
                s, hit = scene[d], own[d] == HIT
                if hit:
                    for g in range(groups + 1):
                        if g != group[s]:
                            envelope[g] = max(envelope[g], (hits - group_hits[g]) / (boxes - group_boxes[g]))
                            areas[level, k, g] += envelope[g]
                    while recall >= 0 and (hits == 1 or RECALLS[recall] > (hits - 1) / totals[k]):
                        value[level, k] += envelope[groups] * (RECALLS[recall] <= hits / totals[k])
                        recall -= 1
                boxes, scene_boxes[s], group_boxes[group[s]] = (
                    boxes - 1,
                    scene_boxes[s] - 1,
                    group_boxes[group[s]] - 1,
                )
                hits, scene_hits[s], group_hits[group[s]] = (
                    hits - hit,
                    scene_hits[s] - hit,
                    group_hits[group[s]] - hit,
                )
    return value / len(RECALLS), areas, vouched, leading
