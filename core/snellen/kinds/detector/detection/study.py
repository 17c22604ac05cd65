"""How many features does a detector find, for how many false alarms?

Each scene lies at a random place in its frame, so that no fixed grid of points fits its features. The ROC's
negatives are empty places, judged just as a feature's place is, and chance is the share of those that the detector
accepts. The interval of the rate at the budget includes the threshold's own.
"""

import itertools

import numpy as np
from attrs import frozen

from snellen import Array, Chart, Context, Features, Series, Skip, Trial, data, study
from snellen.kinds.detector import stimuli
from snellen.kinds.detector.detection.scores import RATE_AT_BUDGET, Level, Scores
from snellen.kinds.detector.pairing import RADIUS, answers, pick, site_of

CONTRASTS = (5, 10, 20, 40, 80, 160)  # grey levels of 255
# Features stand in rows, on which a fixed grid could lie. So the rows move by up to this many pixels, and a border as
# wide never holds a feature.
_PLAY = 32
# Scores kept for each image, if the budget needs no more. The weaker ones are only counted.
_MOST_FALSE = 4000
_MOST = 0.9
_EARLY = 8  # scenes


@frozen
class Search(study.Step[list[Scores]]):
    """One image of each feature type at each of these noise levels. Together they are one scene."""

    levels: list[float]
    least_noise: bool  # whether the first level is the least of all

    @property
    def headline(self) -> bool:
        return self.least_noise

    def run(self, trial: Trial) -> list[Scores]:
        context, by_feature = trial.context, []
        contrasts = [context.counts(contrast) for contrast in CONTRASTS]
        for feature in stimuli.features_for(context):
            scene = stimuli.draw_scene(
                context, feature, context.seed(self.seed, feature), contrasts, play=_PLAY
            )
            empty = _empty_places(scene, np.random.default_rng(context.seed(self.seed, feature, "place")))
            most = max(_MOST_FALSE, round(2e-6 * context.options["false_alarms"] * scene.image.pixels.size))
            sightings = stimuli.detect_each(trial, stimuli.exposures(context, scene, self.seed, self.levels))
            by_feature.append([_score(scene, empty, found, most) for found in sightings])
        return [Scores.joined(images) for images in zip(*by_feature, strict=True)]


class Detection(study.OnDrawnScenes):
    def steps(self, context: Context, done: study.Done) -> list[Search]:
        stimuli.features_for(context)
        context.number("false_alarms", 0.01, 10_000)
        least = stimuli.noise_levels(context)[0]
        return [
            Search(f"scene-{i}", context.seed("detection", i), levels, levels[0] == least)
            for i, levels in stimuli.portions(context, context.by_effort(8, 64, 256), _EARLY, 0)
        ]

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        if len(done.require(Search, least_noise=True)) < 2:
            raise Skip("It needs two scenes: one to set the threshold, and one to test it.")
        budget, contrasts = context.options["false_alarms"], [context.counts(c) for c in CONTRASTS]
        levels = []
        for noise in stimuli.noise_levels(context):
            shown = {s.scene: seen[s.levels.index(noise)] for s, seen in done.of(Search) if noise in s.levels}
            if len(shown) > 1:
                levels.append(Level(noise, budget, list(shown), list(shown.values())))
        summary = study.Summary(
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
        )
        if stimuli.sparing(context):
            summary.notes.append("A quick run tries only the least noise, unless --noise names the levels.")
        summary.add(*(level.measure(level is levels[0]) for level in levels))
        for level in levels:
            summary.add(by_contrast := level.by_contrast(contrasts))
            if level in (levels[0], levels[-1]):
                _say_faintest(summary, by_contrast)
        rate, false, whole = "detection rate", "false detections per megapixel", (0.0, 1.0)
        title, axis = "Found with few false detections", "contrast (grey levels)"
        summary.curve(
            RATE_AT_BUDGET, "contrast", "noise", title=title, x_title=axis, y_title=rate, x_log=True
        )
        froc, roc, found, alarms = map(list, zip(*(level.curves() for level in levels), strict=True))
        diagonal = Series("", [0.0, 1.0], [0.0, 1.0], role="chance")
        charts = [
            Chart("Found, against false detections (FROC)", false, rate, froc, x_log=True, y_range=whole),
            Chart(
                "Found, against empty places accepted (ROC)",
                "share of empty places accepted",
                rate,
                [*roc, diagonal],
                y_range=whole,
            ),
            Chart("Found, by threshold", "least score kept", rate, found, y_range=whole),
            Chart("False detections, by threshold", "least score kept", false, alarms, y_log=True),
        ]
        summary.charts.extend(charts)
        return summary


def _empty_places(scene: data.Scene, rng: np.random.Generator) -> Array:
    """The ROC's negatives: places where a feature might be and is not, each judged as a feature's place is."""
    x, y = (np.arange(_PLAY, side - _PLAY, 2 * RADIUS) for side in scene.image.size)
    places = np.column_stack([np.tile(x, len(y)), np.repeat(y, len(x))]) + rng.uniform(0, 2 * RADIUS, 2)
    return np.asarray(places[np.isinf(scene.distance_to_structure(places, 2 * RADIUS))])


def _score(scene: data.Scene, empty: Array, found: Features, most: int) -> Scores:
    edges = scene.feature == "edge"
    chosen = answers(found, scene.xy, scene.axis if edges else None)
    false = np.isinf(scene.distance_to_structure(found.xy, RADIUS))
    if not edges:
        false |= site_of(found.xy, scene.xy) >= 0
        false[chosen[chosen >= 0]] = False
    accepted = answers(found, empty, np.broadcast_to([0.6, 0.8], empty.shape) if edges else None)
    return Scores(
        positives=pick(found.score, chosen, -np.inf),
        contrasts=np.abs(scene.contrast),
        negatives=found.score[accepted[accepted >= 0]],
        false=found.score[false][:most],
        floor=found.score[false][most] if false.sum() > most else -np.inf,
        places=len(empty),
        false_count=int(false.sum()),
        pixels=scene.image.pixels.size,
    )


def _say_faintest(summary: study.Summary, by_contrast: list[study.Figure]) -> None:
    """The faintest contrast from which nine in ten are found.

    It is good if it is low or ten times the noise, is not the easiest level, and owes little to chance.
    """
    found = list(itertools.takewhile(lambda row: row.value >= _MOST, reversed(by_contrast)))
    row = found[-1] if found else by_contrast[-1]
    faint = max(10 * row.condition["noise"], by_contrast[2].condition["contrast"])
    good = len(found) > 1 and row.condition["contrast"] <= faint and (row.chance or 0) < 1 - _MOST
    text = (
        "At noise {row.condition[noise]:g}, allowed {row.condition[false_alarms]:g} false detections per megapixel, "
        "it finds {row:.0%} of the features of contrast {row.condition[contrast]:g}, "
    )
    if len(found) <= 1:
        text += "the easiest tested" + (
            ", but fewer than nine in ten at the next fainter contrast" if found else ""
        )
    elif len(found) == len(by_contrast):
        text += "the faintest tested"
    else:
        text += "but fewer than nine in ten at the next fainter contrast"
    summary.say("strength" if good else "weakness", text + ". Chance is {row.chance:.0%}.", row=row)
