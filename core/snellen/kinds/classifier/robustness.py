"""What do worse images, wrong training labels and changed class priors do to a classifier?"""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen

from snellen import Array, Chart, Context, Finding, Image, Series, Skip, Trial, TrialFailed, stats, study
from snellen.data.sets.labelled import LabelledImages
from snellen.kinds.classifier.preparing import splits
from snellen.kinds.classifier.scoring.answers import FAILED, Answers
from snellen.kinds.classifier.scoring.doubts import Remarks, disclose
from snellen.kinds.classifier.scoring.figures import ACCURACY, Sample, share
from snellen.kinds.classifier.scoring.steps import (
    NO_ANSWER,
    AnswerFold,
    Marked,
    OnFold,
    after_codes,
    answers_to,
    in_chunks,
    remarks_on,
    share_right,
)
from snellen.stats.class_rates import shown_below

CORRECTED = share("corrected_accuracy", "Accuracy once its probabilities are reweighted by the new priors.")
SHUFFLED = share(
    "shuffled_accuracy", "Accuracy with all labels shuffled, which should be chance.", "neither", None
)

_LABEL_NOISE = (0.2, 0.1, 0.4)  # first the one that its sentences rest on
_CLEAR_OF_CHANCE = 0.2  # of the way to perfection: below it, there is little for wrong labels to spoil
_IMAGES_A_STEP = 16
_PRIOR_RATIOS = (1 / 9, 1 / 3, 1.0, 3.0, 9.0)
# Gentler than the perturbations' own levels, as a classifier's images are often small.
_LEVELS: dict[str, tuple[float, ...]] = {
    "noise": (8, 16, 32),
    "blur": (0.5, 1, 2),
    "contrast": (0.75, 0.5, 0.25),
    "rotation": (0.1, 0.2, 0.4),
    "translation": (1, 2, 4),
    "jpeg": (75, 30, 10),
} | dict.fromkeys(["poisson", "brightness", "gamma", "scale", "viewpoint"], ())


def _sweeps(context: Context) -> list[study.Sweep]:
    kept = context.by_effort(slice(1, 2), slice(None), slice(None))
    return study.sweeps(context, **{name: levels[kept] for name, levels in _LEVELS.items()})


class Shown(NamedTuple):
    answers: Answers | None  # to the samples as they are, from a model that it trained
    perturbed: list[Array]  # for each change, which of its test images it got right
    remarks: Remarks


@frozen
class ShowPerturbed(OnFold[Shown]):
    """One model answers the test images from ``start`` to ``stop`` under each change."""

    start: int
    stop: int

    def run(self, trial: Trial) -> Shown:
        model, context = self.model(trial), trial.context
        data, (train, test) = model.inputs.task.data, model.inputs.task.sample(context)
        rows = test[self.start : self.stop]

        def changed(change: study.Change) -> Any:
            assert isinstance(data, LabelledImages)
            versions = change.apply_to_all(context, data.source.read(rows), self.seed + self.start)
            with contextlib.suppress(TrialFailed):
                return model.inputs.images(version.image for version in versions)

        sweeps = _sweeps(context) if isinstance(data, LabelledImages) else []
        versions: Any = (changed(change) for sweep in sweeps for change in sweep.changes)
        versions = list(versions) if model.inputs.codes else versions
        if len(train):
            model.fit(train)
        answers = model.answer(test, graded=True) if len(train) else None
        hits = [np.zeros(len(rows), bool) if own is None else model.correct(rows, own) for own in versions]
        return Shown(answers, hits, Remarks.of(model))


def _as_it_stands(context: Context, task: splits.Task, most: int) -> Iterator[OnFold[Any]]:
    """A trained model's clean answers are those of the other studies. Each chunk's perturbed images follow it."""
    count = len(task.sample(context).test)
    for chunk in itertools.takewhile(lambda chunk: chunk.start < count, in_chunks(context, task)):
        yield chunk
        end = min(chunk.stop or count, count, most) if isinstance(task.data, LabelledImages) else 0
        for start in range(chunk.start, end, _IMAGES_A_STEP):
            yield ShowPerturbed.named(context, task, "as given", start, min(start + _IMAGES_A_STEP, end))


def _shown(context: Context, task: splits.Task, done: study.Done) -> tuple[Answers, list[Array], Remarks]:
    """Its clean answers in the test rows' order, and which of the first it got right under each change."""
    parts, answers = done.of(ShowPerturbed), None
    if not splits.trained(context):
        answers, remarks = (parts[0][1].answers, parts[0][1].remarks) if parts else (None, None)
    elif done.of(AnswerFold):
        every, test = answers_to(task, done)[0], task.sample(context).test
        answers, remarks = (
            every.take(np.searchsorted(every.rows, test[np.isin(test, every.rows)])),
            remarks_on(task, done),
        )
    if answers is None or remarks is None or np.all(answers.predicted == FAILED):
        raise Skip(NO_ANSWER)
    hits = {step.start: seen.perturbed for step, seen in parts}
    for step in done.failed(ShowPerturbed) if parts else []:
        hits[step.start] = [np.zeros(step.stop - step.start, bool)] * len(parts[0][1].perturbed)
    return (
        answers,
        [np.concatenate(own) for own in zip(*map(hits.__getitem__, sorted(hits)), strict=True)],
        remarks,
    )


@frozen
class LearnShuffled(OnFold[Array]):
    def run(self, trial: Trial) -> Array:
        model, rng = self.model(trial), np.random.default_rng(self.seed)
        labels, (train, test) = model.inputs.task.data.labels, model.inputs.task.sample(trial.context)
        shuffled = labels.copy()  # one label for each row, so that a row on both sides would show
        for side in (train, test):
            shuffled[side] = rng.permutation(labels[side])
        model.fit(train, shuffled[train])
        return np.asarray(model.answer(test).predicted == shuffled[test])


@frozen
class LearnWrongLabels(OnFold[Marked]):
    rate: float

    def run(self, trial: Trial) -> Marked:
        model, rng = self.model(trial), np.random.default_rng(self.seed)
        data, (train, test) = model.inputs.task.data, model.inputs.task.sample(trial.context)
        wrong, count = rng.random(len(train)) < self.rate, len(data.classes)
        model.fit(train, (data.labels[train] + wrong * rng.integers(1, count, len(train))) % count)
        return Marked([model.correct(test)], Remarks.of(model))


class Robustness(splits.OnTasks):
    def steps(self, context: Context, done: study.Done) -> list[study.Step[Any]]:
        task = splits.tasks(context)[-1]
        _sweeps(context)  # which refuses a wrong level before any fit
        most = context.by_effort(100, 300, 2000)
        if splits.trained(context):
            return list(_as_it_stands(context, task, most))
        steps: list[OnFold[Any]] = [ShowPerturbed.named(context, task, "as given", 0, most)]
        steps += [LearnWrongLabels.named(context, task, f"label noise {rate}", rate) for rate in _LABEL_NOISE]
        return after_codes(context, done, [*steps, LearnShuffled.named(context, task, "shuffled")])

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        task = splits.tasks(context)[-1]
        answers, perturbed, remarks = _shown(context, task, done)
        summary = study.Summary(
            method=(
                "One model meets perturbed test images, and test samples reweighted so that the first half of the "
                "classes is rarer or commoner. Others are trained with a share of the labels changed to another class."
            ),
            notes=[task.usage(task.sample(context)._replace(test=answers.rows))],
        )
        sample = Sample(task, answers.rows)
        clean = answers.predicted == sample.labels
        if perturbed:
            first = slice(len(perturbed[0]))
            assert isinstance(task.data, LabelledImages)
            show = study.specimen(context, next(iter(task.data.source.read(sample.rows[:1]))))
            add_perturbed(
                summary,
                Sample(task, sample.rows[first]),
                _sweeps(context),
                clean[first],
                perturbed,
                show,
            )
        elif not isinstance(task.data, LabelledImages) and (
            context.settings.perturbations or context.settings.gain
        ):
            summary.notes.append("The samples are not images, so --perturb and --gain play no part.")
        if not splits.trained(context):
            noisy = {
                rate: share_right(done, LearnWrongLabels, sample.rows, rate=rate) for rate in _LABEL_NOISE
            }
            add_label_noise(summary, sample, {0.0: clean} | {r: h for r, h in noisy.items() if h is not None})
        for hits in done.seen(LearnShuffled):
            add_shuffled(summary, sample, hits)
        _add_priors(summary, sample, answers, not splits.trained(context))
        return disclose(summary, context, task, remarks, sampled=True)


def _where(sample: Sample) -> str:
    """Says that these are fewer samples than the scorecard's accuracy is of, as the two will differ."""
    tested = sum(len(test) for _, test in sample.task.folds)
    return sample.task.where + " (on a part of the test set)" * (len(sample.rows) < tested)


def add_perturbed(
    summary: study.Summary,
    sample: Sample,
    sweeps: list[study.Sweep],
    clean: Array,
    perturbed: list[Array],
    show: Callable[[study.Change | None], Image] | None = None,
) -> None:
    """``perturbed`` has which samples were right under each change of each sweep, and ``clean`` under none."""
    hits = dict(zip((change for sweep in sweeps for change in sweep.changes), perturbed, strict=True))
    figures, before = {}, sample.rate(ACCURACY, clean, {"perturbation": "none"}, chance=sample.chance)
    for change, correct in hits.items():
        name = change.perturbation.name
        condition: study.Condition = {
            "perturbation": name,
            "noise" if name == "noise" else "level": change.level,
        }
        figures[change] = sample.rate(ACCURACY, correct, condition, chance=sample.chance)
    summary.add(before, figures.values())
    summary.strips_of(
        {sweep: [figures[change] for change in sweep.changes] for sweep in sweeps}, before, show
    )
    curves = {sweep: [{"": figures[change]} for change in sweep.changes] for sweep in sweeps}
    summary.charts.extend(study.sweep_charts({"": before}, curves, "accuracy"))
    summary.notes.append(f"{len(clean):,} of the test images were perturbed.")
    worst = min(hits, key=lambda change: figures[change].value)
    if shown_below(sample.gain(clean, hits[worst]), -0.02, len(hits)):
        sentence = (
            "It suffers most from {change.perturbation.name}: with {change} its accuracy{where} falls from "
            "{before:.1%} to {after}."
        )
        summary.say(
            "weakness", sentence, change=worst, where=_where(sample), before=before, after=figures[worst]
        )


def add_label_noise(summary: study.Summary, sample: Sample, hits: dict[float, Array]) -> None:
    """``hits`` has which samples were right, for each share of wrong training labels."""
    figures = {
        rate: sample.rate(ACCURACY, hits[rate], {"label_noise": rate}, chance=sample.chance)
        for rate in sorted(hits)
    }
    summary.add(figures.values())
    summary.curve(ACCURACY, "label_noise", title="Label noise", x_title="share of wrong training labels")
    if not summary.strips:  # on images, the eye chart is about what is done to them
        summary.strip(
            "Wrong labels", [*figures.values()], "label_noise", "{:.0%}", "training on {:.0%} wrong labels"
        )
    if 0.2 not in hits:
        return
    gain, parts = sample.gain(hits[0], hits[0.2]), {"before": figures[0], "after": figures[0.2]}
    change = (
        f"with a fifth of them wrong, its accuracy{_where(sample)} goes from {{before:.1%}} to {{after:.1%}}."
    )
    if gain.high < -0.05:
        summary.say("weakness", f"It learns wrong labels: {change}", **parts)
    elif gain.low > -0.05 and figures[0.2].beyond_chance.low > _CLEAR_OF_CHANCE:
        summary.say("strength", f"It withstands wrong training labels: {change}", **parts)


def add_shuffled(summary: study.Summary, sample: Sample, hits: Array) -> None:
    """Shuffling has made the samples of a group independent."""
    summary.add(score := sample.figure(SHUFFLED, stats.case_rate(hits), hits, chance=sample.chance))
    if score.value - sample.chance > 2 * (score.value - score.low):
        message = f"With shuffled labels it still scores {score}, where chance is {sample.chance:.1%}."
        summary.findings.append(
            Finding(
                code="beats-chance-on-shuffled-labels",
                message=message,
                brief="It beats chance on shuffled labels. Look for a leak.",
            )
        )


def _add_priors(summary: study.Summary, sample: Sample, answers: Answers, learnt: bool) -> None:
    """Its probabilities can be corrected only if it ``learnt`` here, so that its own priors are known."""
    classes, present = sample.task.data.classes, np.unique(sample.labels)
    if len(present) < 2:
        return
    favoured = present[: len(present) // 2]
    curves: dict[study.Metric, list[study.Figure]] = {}
    for ratio in _PRIOR_RATIOS:
        factors = np.where(np.isin(np.arange(len(classes)), favoured), ratio, 1.0)
        priors = np.bincount(sample.labels, minlength=len(classes)) * factors
        decisions = {ACCURACY: answers.predicted}
        if answers.probabilities is not None and learnt:
            weighted = answers.probabilities[:, : len(classes)] * factors
            decisions[CORRECTED] = np.where(np.isnan(weighted[:, 0]), FAILED, weighted.argmax(axis=1))
        for metric, predicted in decisions.items():
            figure = sample.rate_under(
                priors, metric, predicted == sample.labels, {"prior_ratio": round(ratio, 3)}
            )
            curves.setdefault(metric, []).append(figure)
    summary.add(*curves.values())
    series = [
        Series.of(label, _PRIOR_RATIOS, curve)[0]
        for label, curve in zip(("as trained", "corrected"), curves.values(), strict=False)
    ]
    names = ", ".join(classes[i] for i in favoured[:10]) + (" and more" if len(favoured) > 10 else "")
    caption = f"The factor multiplies the odds of: {names}."
    summary.charts.append(
        Chart(
            "Changed priors", "how much commoner some classes become", "accuracy", series, caption, x_log=True
        )
    )
