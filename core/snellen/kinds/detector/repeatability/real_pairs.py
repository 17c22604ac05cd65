"""Repeatability on real sequences with known homographies."""

from typing import Any, NamedTuple

import numpy as np
from attrs import frozen

from snellen import Array, Chart, Context, Image, Series, Trial, data, study
from snellen.data.pair_sets import LARGEST, windows
from snellen.kinds.detector.repeatability import protocols, scores
from snellen.kinds.detector.sightings import Sighting
from snellen.study import real_sequences, sweep_sentences
from snellen.study.sweeping import TURN

CHANCE_ALONE = (
    "Chance is the score with the first image's points replaced by the second's, left where they lie. It is not "
    "stated for a pair that moves too little for those to be unrelated, nor for a figure that includes one."
)
_FAR, _MOSTLY = 15.0, 0.9  # px, further than any protocol pairs points; and the share that must move so far


class Scored(NamedTuple):
    label: str
    score: protocols.Score
    by_count: list[protocols.Score]
    cropped: bool


@frozen
class RealSequence(study.Step[list[Scored]]):
    """Every pair of the sequence ``scene``. ``answers`` is the artefact that holds its points, if one does."""

    answers: str = ""

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.answers,) if self.answers else ()

    def run(self, trial: Trial) -> list[Scored]:
        images, protocol = study.images(trial.context), protocols.chosen(trial.context)
        pairs, regions = [pair for pair in images.pairs if pair.sequence == self.scene], images.regions
        boxes = [
            (regions[p.first], regions[p.second]) if protocol.size else windows(images, p) for p in pairs
        ]

        def load(view: data.View) -> tuple[Image, Array]:
            """What it is shown of a view, and the homography into that from the whole image."""
            image, resize = protocol.prepare(study.load(trial.context, view))
            return image, resize @ data.translation(-view.box[0], -view.box[1])

        image, into_first = load(origin := data.View(self.scene, pairs[0].first, boxes[0][0]))
        seconds = [
            load(data.View(self.scene, pair.second, box)) for pair, (_, box) in zip(pairs, boxes, strict=True)
        ]
        shown, alone = [image, *(second for second, _ in seconds)], trial.context.settings.real_only
        if not alone:
            shown.append(data.perturb(image, "rotation", TURN, np.random.default_rng(self.seed)).image)
        first, *found = map(protocol.sighting, real_sequences.recalled(trial, self.answers, shown), shown)
        scored = []
        for pair, (_, box), (_, into_second), second in zip(pairs, boxes, seconds, found, strict=False):
            homography = into_second @ pair.homography @ np.linalg.inv(into_first)
            unrelated = _displaced(second, homography, first.size) if alone else found[-1]
            both = (first, second, homography, unrelated)
            by_count = [protocol.beside_chance(*both, count) for count in protocols.COUNTS]
            cropped = (origin.box, box) != (regions[origin.image], regions[pair.second])
            scored.append(Scored(pair.label, protocol.beside_chance(*both), by_count, cropped))
        return scored


def _displaced(second: Sighting, homography: Array, size: tuple[int, int]) -> Sighting | None:
    """The second image's points as if they were the first's, if the homography carries nearly all far off."""
    places = np.mgrid[0 : size[0] - 1 : 10j, 0 : size[1] - 1 : 10j].reshape(2, -1).T
    moves = np.linalg.norm(data.transform(homography, places) - places, axis=1)
    return Sighting(second.features, size) if np.mean(moves > _FAR) >= _MOSTLY else None


def _sequences(context: Context) -> list[str]:
    names = {pair.sequence for pair in study.images(context).pairs}
    return sorted(names, key=lambda name: context.seed("order", name))


def steps(context: Context) -> list[RealSequence]:
    return [RealSequence(name, context.seed("sequence", name)) for name in _sequences(context)]


def shared_steps(context: Context, done: study.Done) -> list[study.Step[Any]]:
    """As :func:`steps`, but the studies of matching use the same points."""
    if protocols.chosen(context).size and _sequences(context):  # resized images are this study's alone
        return [*steps(context)]
    return real_sequences.steps(
        context,
        done,
        _sequences(context),
        lambda name, key: RealSequence(name, context.seed("sequence", name), key),
    )


def report(summary: study.Summary, done: study.Done, furthest: float) -> list[study.Figure]:
    """Add a figure for all pairs, for each pair's number, and for every pair. Returns those by points kept."""
    sequences = sorted(done.of(RealSequence), key=lambda entry: entry[0].scene)
    if not (entries := [(step.scene, pair) for step, seen in sequences for pair in seen]):
        return []

    def measure(
        chosen: list[tuple[str, Scored]], headline: str | None = None, **condition: str
    ) -> study.Figure:
        rows = scores.measure(
            [name for name, _ in chosen], [pair.score for _, pair in chosen], condition, furthest
        )
        summary.add(rows.repeatability.headlined(headline), rows[1:])
        return rows.repeatability

    overall = measure(entries, "Repeatability on the real pairs", pairs="all")
    text = "On the real pairs its repeatability is {overall:.0%}"
    if overall.chance is None:
        summary.say("note", text + ".", overall=overall)
    else:
        tone = sweep_sentences.tone_of(overall.beyond_chance.value)
        summary.say(tone, text + ", against {overall.chance:.0%} by chance.", overall=overall)
    labels = sorted({pair.label for _, pair in entries}, key=_number)
    pooled = [
        measure([entry for entry in entries if entry[1].label == label], pairs=label) for label in labels
    ]
    series = Series.of("all sequences", map(_number, labels), pooled)
    for step, seen in sequences:
        own = [measure([(step.scene, pair)], sequence=step.scene, pair=pair.label).value for pair in seen]
        if 1 < len(sequences) <= 8:
            series.append(Series(step.scene, [_number(pair.label) for pair in seen], [*own]))
    summary.charts.append(
        Chart("Real pairs", "image compared with image 1", "repeatability", series, y_range=(0, 1))
    )
    summary.notes.append(
        "The figures of each single pair or sequence have no interval, as it shows one scene."
    )
    if any(pair.cropped for _, pair in entries):
        summary.notes.append(
            f"Large real pairs were cropped to corresponding windows of {LARGEST[0]}×{LARGEST[1]}."
        )
    return scores.by_count(
        [name for name, _ in entries], [pair.by_count for _, pair in entries], {"pairs": "all"}
    )


def _number(label: str) -> int:
    """2 for the pair "1-2"."""
    return int(label.rpartition("-")[2])
