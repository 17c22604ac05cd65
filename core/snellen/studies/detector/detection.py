"""How many features does a detector find, for how many false alarms?"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from snellen import (
    Array,
    Chart,
    Context,
    Done,
    Features,
    Job,
    Measurement,
    Metric,
    Series,
    Summary,
    Trial,
    data,
    stats,
)
from snellen.studies.detector import stimuli
from snellen.studies.detector.pairing import RADIUS, answers, distinct, pick

CONTRASTS = (5, 10, 20, 40, 80, 160)  # grey levels of 255
_MOST_FALSE = 4000  # scores kept for each image; the weaker ones are only counted
_CURVE_POINTS = 24

DETECTION_RATE = Metric("detection_rate", "Share of the features found.", "fraction", "higher", 0.02)
FALSE_DETECTIONS = Metric(
    "false_detections", "Detections of nothing.", "per Mpx", "lower", 0.2, relative=True
)
ROC_AREA = Metric("roc_area", "Chance that a feature outscores an empty place.", "", "higher", 0.01)
THRESHOLD = Metric("threshold", "The score to exceed for the false-alarm budget; none if it is met without.")
RATE_AT_BUDGET = Metric(
    "detection_rate_at_budget", "Share found above that threshold.", "fraction", "higher", 0.02
)
FALSE_AT_BUDGET = Metric("false_detections_at_budget", "False detections above that threshold.", "per Mpx")


class Detection:
    def plan(self, context: Context, done: Done) -> list[Job]:
        stimuli.features_for(context)
        context.number("false_alarms", 0.01, 10_000)
        return [Job(f"scene-{i}", context.seed("detection", i)) for i in range(context.by_effort(8, 64, 256))]

    def run(self, job: Job, trial: Trial) -> dict[str, Any]:
        """One image of each feature type at each noise level. Together they are one scene."""
        context = trial.context
        contrasts = [context.counts(contrast) for contrast in CONTRASTS]
        by_feature = []
        for feature in stimuli.features_for(context):
            scene = stimuli.draw_scene(context, feature, context.seed(job.seed, feature), contrasts)
            empty = _empty_places(scene)
            images = stimuli.exposures(context, scene, job.seed)
            by_feature.append([_score(scene, empty, distinct(trial.detect(image))) for image in images])
        return {
            "levels": [
                {name: np.concatenate([image[name] for image in images]) for name in images[0]}
                for images in zip(*by_feature, strict=True)
            ]
        }

    def summarise(self, context: Context, done: Done) -> Summary:
        budget, names = context.options["false_alarms"], [job.key for job, _ in done.finished]
        levels = [
            _Level(noise, names, [seen["levels"][i] for _, seen in done.finished])
            for i, noise in enumerate(context.noise_levels(*stimuli.NOISE))
        ]
        contrasts = [context.counts(contrast) for contrast in CONTRASTS]
        by_contrast = {level: level.by_contrast(budget, contrasts) for level in levels}
        sentences = [_verdict(budget, by_contrast[level]) for level in dict.fromkeys([levels[0], levels[-1]])]
        found = [s for level in levels for s in Series.of(level.label, contrasts, by_contrast[level])]
        curves = list(zip(*(level.curves() for level in levels), strict=True))
        rate, false, whole = "detection rate", "false detections per megapixel", (0.0, 1.0)
        diagonal = Series("", [0.0, 1.0], [0.0, 1.0], role="chance")
        return Summary(
            method=(
                f"Features of contrast {contrasts[0]:g} to {contrasts[-1]:g} count as found if a detection lies "
                f"within {RADIUS:g} px; a second detection there, or one that near to nothing, is false. The "
                f"threshold for {budget:g} false detections per megapixel is set on half of the scenes and "
                "scored on the other half."
            ),
            notes=[
                stimuli.describe_scenes(context),
                "A threshold can only remove what the detector returned, so its own settings end each curve.",
            ],
            metrics=[DETECTION_RATE, FALSE_DETECTIONS, ROC_AREA, THRESHOLD, RATE_AT_BUDGET, FALSE_AT_BUDGET],
            measurements=[row for level in levels for row in level.measure(budget, level is levels[0])]
            + [row for rows in by_contrast.values() for row in rows],
            strengths=[text for good, text in sentences if good],
            weaknesses=[text for good, text in sentences if not good],
            charts=[
                Chart("Found within the budget", "contrast (counts)", rate, found, x_log=True, y_range=whole),
                Chart("FROC", false, rate, list(curves[0]), x_log=True, y_range=whole),
                Chart("ROC", "share of empty places accepted", rate, [*curves[1], diagonal], y_range=whole),
                Chart("Found, by threshold", "threshold", rate, list(curves[2]), y_range=whole),
                Chart("False detections, by threshold", "threshold", false, list(curves[3]), y_log=True),
            ],
        )


def _empty_places(scene: data.Scene) -> Array:
    """The ROC's negatives: places with no feature, each judged just as a feature's place is."""
    x, y = (np.arange(RADIUS, side - RADIUS, 2 * RADIUS) for side in scene.image.size)
    places = np.column_stack([np.tile(x, len(y)), np.repeat(y, len(x))]) - 0.25  # off the pixel grid
    return np.asarray(places[scene.distance_to_structure(places) > 2 * RADIUS])


def _score(scene: data.Scene, empty: Array, found: Features) -> dict[str, Array]:
    edges = scene.feature == "edge"
    chosen = answers(found, scene.xy, scene.axis if edges else None)
    false = scene.distance_to_structure(found.xy) > RADIUS
    if not edges:
        false |= (np.abs(found.xy[:, None] - scene.xy) ** 2).sum(axis=2).min(axis=1) <= RADIUS**2
        false[chosen[chosen >= 0]] = False
    accepted = answers(found, empty, np.broadcast_to([0.6, 0.8], empty.shape) if edges else None)
    return {
        "positives": pick(found.score, chosen, -np.inf),
        "contrasts": np.abs(scene.contrast),
        "negatives": found.score[accepted[accepted >= 0]],
        "places": np.array([len(empty)]),
        "false": found.score[false][:_MOST_FALSE],
        "false_count": np.array([false.sum()]),
        "pixels": np.array([scene.image.pixels.size]),
    }


class _Level:
    """The scores of every scene at one noise level. Even scenes set the threshold; odd ones test it."""

    def __init__(self, noise: float, names: list[str], scenes: Sequence[dict[str, Array]]) -> None:
        self.noise, self.label, self.names, self.scenes = noise, f"noise {noise:g}", names, scenes
        self.pixels = np.array([scene["pixels"].sum() for scene in scenes])
        self.places = np.array([scene["places"].sum() for scene in scenes])
        self.positives = np.array([scene["positives"] for scene in scenes])

    def _above(self, name: str, thresholds: Any) -> Array:
        return np.array([stats.count_above(scene[name], thresholds) for scene in self.scenes])

    def _rate(self, metric: Metric, hits: Array, trials: Any, part: slice, **rest: Any) -> Measurement:
        """A rate over ``part`` of the scenes, in the metric's unit."""
        scale = 1e6 if metric.unit == "per Mpx" else 1
        hits, trials = hits[part], np.broadcast_to(trials, hits.shape)[part]
        interval = stats.rate_interval(hits, trials).map(lambda rate: scale * rate)
        scenes = dict(zip(self.names[part], scale * hits / trials, strict=True))
        return metric.measure(
            interval, {"noise": self.noise} | rest.pop("condition", {}), scenes=scenes, **rest
        )

    def _threshold(self, budget: float) -> stats.Interval:
        allowed = budget * self.pixels[::2].sum() / 1e6
        return stats.threshold_for_count([scene["false"] for scene in self.scenes[::2]], allowed)

    def measure(self, budget: float, headline: bool) -> list[Measurement]:
        every, held_out, features = slice(None), slice(1, None, 2), self.positives.shape[1]
        threshold, budgeted = self._threshold(budget), {"false_alarms": budget}
        false = np.array([scene["false_count"].sum() for scene in self.scenes])
        areas = np.array(
            [
                stats.roc_area(
                    s["positives"],
                    np.pad(s["negatives"], (0, n - len(s["negatives"])), constant_values=-np.inf),
                )
                for s, n in zip(self.scenes, self.places, strict=True)
            ]
        )
        title = f"Found at {budget:g} false per megapixel, {self.label}" if headline else None
        kept, kept_false = self._above("positives", threshold.value), self._above("false", threshold.value)
        luck = self._above("negatives", [-np.inf, threshold.value]) / self.places[:, None]
        return [
            self._rate(
                DETECTION_RATE, self._above("positives", -np.inf), features, every, chance=luck[:, 0].mean()
            ),
            self._rate(FALSE_DETECTIONS, false, self.pixels, every),
            self._rate(ROC_AREA, areas * features, features, every, chance=0.5),
            THRESHOLD.measure(threshold, {"noise": self.noise} | budgeted),
            self._rate(
                RATE_AT_BUDGET,
                kept,
                features,
                held_out,
                condition=budgeted,
                chance=luck[1::2, 1].mean(),
                headline=title,
            ),
            self._rate(FALSE_AT_BUDGET, kept_false, self.pixels, held_out, condition=budgeted),
        ]

    def by_contrast(self, budget: float, contrasts: list[float]) -> list[Measurement]:
        found = self.positives > self._threshold(budget).value
        drawn = np.array([scene["contrasts"] for scene in self.scenes])
        return [
            self._rate(
                RATE_AT_BUDGET,
                (found & (drawn == contrast)).sum(axis=1),
                (drawn == contrast).sum(axis=1),
                slice(1, None, 2),
                condition={"false_alarms": budget, "contrast": contrast},
            )
            for contrast in contrasts
        ]

    def curves(self) -> list[Series]:
        """FROC, ROC, and the detection rate and the false detections against the threshold."""
        false = np.sort(np.concatenate([scene["false"] for scene in self.scenes]))[::-1]
        true = self.positives[np.isfinite(self.positives)]
        ranks = np.geomspace(1, len(false), _CURVE_POINTS).astype(int) - 1 if len(false) else []
        steps = np.quantile(true, np.linspace(0, 1, _CURVE_POINTS)) if len(true) else []
        thresholds = np.nextafter(np.unique(np.concatenate([false[ranks], steps])), -np.inf)[::-1]
        for scene in self.scenes:  # no further than the scores that were kept
            if scene["false_count"].max() > _MOST_FALSE:
                thresholds = thresholds[thresholds >= scene["false"].min()]
        features = np.full(len(self.scenes), self.positives.shape[1])
        found = [stats.rate_interval(hits, features) for hits in self._above("positives", thresholds).T]
        alarms = [
            stats.rate_interval(hits, self.pixels).map(lambda rate: 1e6 * rate)
            for hits in self._above("false", thresholds).T
        ]
        accepted = self._above("negatives", thresholds).sum(axis=0) / self.places.sum()
        axes = (
            ([alarm.value for alarm in alarms], found),
            (accepted, found),
            (thresholds, found),
            (thresholds, alarms),
        )
        return [Series.of(self.label, x, y)[0] for x, y in axes]


def _verdict(budget: float, by_contrast: list[Measurement]) -> tuple[bool, str]:
    """The faintest contrast from which nine in ten are found; good if it is low, or ten times the noise."""
    noise, faintest = by_contrast[0].condition["noise"], math.inf
    for row in reversed(by_contrast):
        if not (row.value or 0) >= 0.9:
            break
        faintest = row.condition["contrast"]
    at = f"At noise {noise:g}, allowed {budget:g} false detections per megapixel,"
    if faintest == math.inf:
        last = by_contrast[-1]
        return (
            False,
            f"{at} it finds only {last.value:.0%} of the features of contrast {last.condition['contrast']:g}.",
        )
    if faintest <= max(10 * noise, by_contrast[2].condition["contrast"]):
        return True, f"{at} it finds nine in ten features down to contrast {faintest:g}."
    return False, f"{at} it needs contrast {faintest:g} to find nine in ten features."
