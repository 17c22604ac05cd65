"""A detector's boxes matched with the truth, and figures from them that can be paired."""

import functools
import math
from typing import Any, Self

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike

from snellen import Array, Context, Skip, study
from snellen.contracts.bundles import BUNDLES, bundle_of
from snellen.data.sets.box_sets import BoxAnswers, BoxSet
from snellen.kinds.object_detector import stimuli
from snellen.kinds.object_detector.scoring import labels
from snellen.stats.boxes.class_scores import Units
from snellen.stats.boxes.matching import FALSE, HIT, Detections, Matched, Objects, match

_MOST_UNBUNDLED = 4 * BUNDLES  # scenes
_NAMED_LABELS = 5


@frozen(eq=False, slots=False)
class Scored:
    """The boxes in the images ``shown``. Images keep the numbers that they have in ``truth``.

    Attributes:
        classes: The truth's, or a single one where the detector gives no labels.
        groups: The names of the units' groups: each scene's own or, among many, its bundle's.
    """

    truth: BoxSet
    shown: Array
    classes: list[str]
    matched: Matched
    units: Units
    groups: list[str]
    notes: list[str]

    @classmethod
    def of(cls, context: Context, answers: BoxAnswers, objects: Objects | None = None) -> Self:
        """Against the truth, with a check of the labels; or against ``objects``, for changed images."""
        truth, notes = stimuli.truth(context), list(answers.notes)
        places = labels.classes_of(context, truth, answers.labels)
        # A detector of other things than shapes can still be asked for their boxes.
        classless = answers.labels == [""] or (context.data is None and (places < 0).any())
        classless = classless or context.options["ignore_classes"]
        if objects is None:
            objects = truth.objects
            if not classless:
                labels.check(context, truth, answers, places)
        objects = objects.take(np.isin(objects.image, answers.shown))
        if classless:
            objects, places = objects._replace(label=np.zeros_like(objects.label)), np.zeros_like(places)
        found = Detections(answers.image, places[answers.label], answers.xywh, answers.score)
        if strangers := [
            repr(label) for label, place in zip(answers.labels, places, strict=True) if place < 0
        ]:
            notes.append(
                f"Boxes whose label is no class of the truth are left out, as in COCO: {np.sum(found.label < 0):,}, "
                f"such as {study.listed(strangers[:_NAMED_LABELS])}. --set rename=LABEL:CLASS counts them."
            )
            found = found.take(found.label >= 0)
        scenes, own = np.unique([truth.scenes[number] for number in answers.shown], return_inverse=True)
        bundled = len(scenes) > _MOST_UNBUNDLED
        groups, group = np.unique([*map(bundle_of, scenes)] if bundled else scenes, return_inverse=True)
        scene = np.zeros(len(truth.names), np.int64)
        scene[answers.shown] = own
        classes = ["object"] if classless else truth.classes
        return cls(
            truth, answers.shown, classes, match(objects, found), Units(scene, group), groups.tolist(), notes
        )

    @property
    def n(self) -> int:
        return len(self.units.group)

    @property
    def condition(self) -> dict[str, str]:
        """Part of every figure's, so that none which ignores the classes is set against one which does not."""
        return {"classes": "ignored"} if len(self.classes) < len(self.truth.classes) else {}

    @functools.cached_property
    def hit(self) -> Array:
        """Which boxes found an object, at an overlap of 0.5. Those that a crowd excuses are neither this nor false."""
        return np.asarray(self.matched.outcome[0, 0] == HIT)

    @functools.cached_property
    def false(self) -> Array:
        return np.asarray(self.matched.outcome[0, 0] == FALSE)

    @functools.cached_property
    def wanted(self) -> Array:
        """The rows of the objects that must be found."""
        return np.flatnonzero(self.matched.objects.counted())

    @functools.cached_property
    def found_at(self) -> Array:
        """The score of the box that found each of those, or −∞."""
        scores = np.full(len(self.matched.objects.image), -np.inf)
        scores[self.matched.partner[self.hit]] = self.matched.found.score[self.hit]
        return np.asarray(scores[self.wanted])

    def total(self, images: Array, amounts: ArrayLike = 1) -> Array:
        """Each scene's sum over some items, from each item's image."""
        return np.bincount(
            self.units.scene[images], np.broadcast_to(amounts, images.shape).astype(float), self.n
        )

    def counts(self, threshold: float) -> tuple[Array, Array, Array]:
        """Each scene's hits, false boxes and objects."""
        found, objects = self.matched.found, self.matched.objects
        hits, false = (
            self.total(found.image[own & (found.score >= threshold)]) for own in (self.hit, self.false)
        )
        return hits, false, self.total(objects.image[self.wanted])

    def figure(
        self, metric: study.Metric, totals: Array, sizes: Array, condition: study.Condition, **rest: Any
    ) -> study.Figure:
        """From each scene's total and size."""
        condition = {**condition, **self.condition}
        interval = metric.pool.interval(totals, sizes)
        totals, sizes = (np.bincount(self.units.group, column) for column in (totals, sizes))
        return metric.over(self.groups, totals, sizes, condition, interval=interval, **rest)

    def summary(self, context: Context, method: str) -> study.Summary:
        """An empty answer that says which images it rests on."""
        if not len(self.wanted):
            raise Skip("The images that were scored have no objects.")
        count, total = len(self.shown), len(self.truth.names)
        subsample = ""
        if count < total and context.data is not None:
            subsample = f"A seeded sample of {count:,} of the {total:,} images was scored."
        if self.condition:
            subsample += " All objects count as one class; --set ignore_classes=true scores any detector so."
        return study.Summary(method=method, subsample=subsample.strip())


def threshold_of(context: Context) -> float:
    return context.number("threshold", -math.inf, math.inf)
