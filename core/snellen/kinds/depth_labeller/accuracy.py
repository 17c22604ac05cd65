"""How well does it find body parts and joints, in poses and at distances that it never saw?"""

import contextlib
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from attrs import frozen

from snellen import Array, Context, Grid, Image, Picture, Skip, Trial, TrialFailed, data, stats, study
from snellen.data.synthetic.depth_figures import FOCAL, PARTS, SIZE, Figure
from snellen.kinds.depth_labeller.training import training, unseen_figure, use_trained
from snellen.stats.class_rates import accuracy_under_priors, confusion


@frozen
class PerSecond(study.Mean):
    """The rate of calls, from the seconds that each took."""

    power: ClassVar[float] = -1.0

    def interval(self, totals: Array, sizes: Array) -> stats.Interval:
        return stats.ratio_interval(totals, sizes).map(np.reciprocal)


def _share(name: str, meaning: str, margin: float) -> study.Metric:
    return study.Metric(name, meaning, "fraction", "higher", margin, pool=study.Rate())


ACCURACY = _share(
    "accuracy", "Share of a part's pixels given that part, averaged over the parts.", 0.01
).known_as("Accuracy", "pixels given the correct body part")
RECALL = _share("recall", "Share of one part's pixels that are given that part.", 0.02)
JOINTS_FOUND = _share("joints_found", "Share of the visible joints placed within 10 cm.", 0.02).known_as(
    "Joints found", "within 10 cm"
)
_MEDIAN = "Mean of each figure's median error over the joints that it placed."
JOINT_ERROR = study.Metric("joint_error", _MEDIAN, "m", "lower", 0.005, pool=study.Mean(positive=True))
_FRAMES = "Depth images labelled in a second, on one thread."
FRAME_RATE = study.Metric(
    "frame_rate", _FRAMES, "1/s", "higher", 0.2, relative=True, timing=True, pool=PerSecond()
).known_as("Speed", "frames a second, one core")

_NEAR_ENOUGH = 0.1  # metres
_LEAST_VISIBLE = 10  # pixels of a part, for its joint to count
_VIDEO_RATE = 30
_BATCH, _A_STEP = 20, 4  # figures that share a seed, and that a step labels


class Examined(NamedTuple):
    """A batch of figures. A failed call labels nothing, and places no joint."""

    counts: Array  # (figures, parts, parts + 1) confusion matrices
    errors: Array  # (figures, parts) metres, of the joints
    worst: int
    worst_labels: Array


@frozen
class Examine(study.Step[Examined]):
    first: int  # the number of its first figure
    needs: tuple[str, ...] = ()

    def run(self, trial: Trial) -> Examined:
        use_trained(trial)
        seen = [_examine(trial, self.figure(i)) for i in range(_A_STEP)]
        counts, errors, labels = map(np.array, zip(*seen, strict=True))
        with np.errstate(invalid="ignore"):  # for a hidden part
            worst = int(np.nanmean(counts.diagonal(0, 1, 2) / counts.sum(axis=2), axis=1).argmin())
        return Examined(counts, errors, worst, labels[worst])

    def figure(self, index: int) -> Figure:
        return unseen_figure(self.seed, self.first % _BATCH + index)


@frozen
class Film(study.Step[list[float]]):
    """The seconds that each of some depth images takes."""

    needs: tuple[str, ...] = ()
    alone = True

    def run(self, trial: Trial) -> list[float]:
        use_trained(trial)
        trial.call("predict", unseen_figure(self.seed, 0).depth[None])  # which pays for compilation
        seconds = []
        for number, _ in enumerate(study.repeats(), 1):
            with contextlib.suppress(TrialFailed):
                seconds.append(trial.timed("predict", unseen_figure(self.seed, number).depth[None]).seconds)
        return seconds


def _examine(trial: Trial, truth: Figure) -> tuple[Array, Array, Array]:
    """One figure's confusion matrix, its joints' errors, and its labels."""
    labels, errors = np.full(truth.parts.shape, -1, np.int8), np.full(len(PARTS), np.inf)
    with contextlib.suppress(TrialFailed):
        labels = np.clip(trial.call("predict", truth.depth[None].copy())[0], -1, len(PARTS)).astype(np.int8)
        if trial.has("joints"):
            errors = np.linalg.norm(trial.call("joints", truth.depth, FOCAL) - truth.joints, axis=1)
    seen = truth.parts >= 0
    return confusion(truth.parts[seen].astype(int), labels[seen], len(PARTS)), errors, labels


class Accuracy(study.OnDrawnScenes):
    def steps(self, context: Context, done: study.Done) -> Sequence[study.Step[Any]]:
        if missing := [step for step in training(context) if step.key not in done.artefacts]:
            return missing
        needs = tuple(step.key for step in training(context))
        steps: list[study.Step[Any]] = [
            Examine(f"figure {first}", context.seed("figures", f"test {first // _BATCH}"), first, needs)
            for first in range(0, _BATCH * context.by_effort(2, 6, 30), _A_STEP)
        ]
        # The timing is early, as a run that is cut short takes only the first steps.
        return [*steps[:2], Film("time", context.seed("figures", "time"), needs), *steps[2:]]

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        tested = done.of(Examine)
        if not any(seen.counts[:, :, :-1].any() for _, seen in tested):
            raise Skip("It gave no answer that could be scored: see the failures.")
        scenes = [f"figure {step.first + i}" for step, _ in tested for i in range(_A_STEP)]
        counts = np.concatenate([seen.counts for _, seen in tested])
        shares = counts.sum(axis=0)[:, :-1] / np.maximum(counts.sum(axis=(0, 2)), 1)[:, None]
        parts, caption = list(PARTS), "A row for each true part."
        summary = study.Summary(
            method=(
                "It learns from generated figures 2.6 to 3.4 m away, and is tested on new poses and builds at 2.2 to "
                "2.6 m and 3.4 to 4.5 m. Each figure is one scene, and a failed call labels nothing."
            ),
            notes=[
                f"The {len(counts)} test figures are made of capsules, at {SIZE[0]}×{SIZE[1]} pixels. Real people "
                "are harder, and --data plays no part.",
                *(f"It was trained on {step.count} others." for step in training(context)),
            ],
            grids=[Grid("Confusion", parts, parts, shares.tolist(), "fraction", caption)],
            pictures=[_picture(step.figure(seen.worst), seen.worst_labels) for step, seen in tested[:4]],
        )
        summary.add(figures := measure(scenes, counts, np.concatenate([seen.errors for _, seen in tested])))
        recalls = sorted((own for own in summary.select(RECALL) if own.value >= 0), key=lambda own: own.value)
        if (least := recalls[0]).high < figures[0].value:
            hardest = [own for own in recalls if own.value == least.value]
            sentence = "It is worst at the {names}, where it labels {least:.0%} of the pixels correctly."
            names = study.listed(str(own.condition["class"]) for own in hardest)
            summary.say("weakness", sentence, names=names, least=least, all=hardest)
        sentence = (
            "Averaged over the parts, {share} of the pixels are correct, where chance is {share.chance:.1%}."
        )
        summary.say("strength" if figures[0].low > 0.5 else "weakness", sentence, share=figures[0])
        for seconds in filter(None, done.seen(Film)):
            summary.add(rate := FRAME_RATE.over(range(len(seconds)), seconds))
            if rate.low > _VIDEO_RATE:
                sentence = "It keeps up with video, at {rate:.0f} frames a second on one thread."
                summary.say("strength", sentence, rate=rate)
        return summary


def measure(scenes: list[str], counts: Array, errors: Array) -> list[study.Figure]:
    """The accuracy and then the rest, from each scene's confusion matrix and its joints' errors."""
    hits, pixels = np.diagonal(counts, axis1=1, axis2=2), counts.sum(axis=2)
    scene, part = np.nonzero(pixels)
    mean = accuracy_under_priors(hits[scene, part], part, None, scene, pixels[scene, part])
    weights = 1 / np.maximum(pixels.sum(axis=0), 1)  # of a pixel, so that every part weighs the same
    accuracy = ACCURACY.over(scenes, hits @ weights, pixels @ weights, interval=mean, chance=1 / len(PARTS))
    figures = [accuracy.headlined("Accuracy, mean of the parts")]
    figures += [
        RECALL.over(scenes, hits[:, i], pixels[:, i], {"class": name}) for i, name in enumerate(PARTS)
    ]
    visible = pixels >= _LEAST_VISIBLE
    if (placed := visible & np.isfinite(errors)).any():
        near = np.sum(visible & (errors < _NEAR_ENOUGH), axis=1)
        figures.append(JOINTS_FOUND.over(scenes, near, visible.sum(axis=1), headline="Joints within 10 cm"))
        medians = [
            np.median(own[met]) if met.any() else np.nan for own, met in zip(errors, placed, strict=True)
        ]
        figures.append(JOINT_ERROR.over(scenes, medians))
    return figures


def _picture(truth: Figure, labels: Array) -> Picture:
    hues = 2 * np.pi * (np.arange(len(PARTS) + 1)[:, None] * 0.382 + np.arange(3) / 3)  # neighbours far apart
    palette = np.vstack([150 + 105 * np.cos(hues), np.zeros(3)]).astype(np.uint8)
    columns = np.flatnonzero((truth.parts >= 0).any(axis=0))
    shown = [parts[:, max(0, columns[0] - 4) : columns[-1] + 5] for parts in (truth.parts, labels)]
    return data.picture(
        Image(palette[np.hstack(shown)]), "True parts on the left, and its labels on the right"
    )
