"""How often is a classifier right, and how sure is that figure?"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from attrs import frozen

from snellen import Context, Listing, Trial, study
from snellen.contracts.wording import counted, forecast
from snellen.data.sets.tabular.features import LabelledFeatures
from snellen.kinds.classifier.accuracy import first_look, mistakes
from snellen.kinds.classifier.accuracy.lenient import add_lenient
from snellen.kinds.classifier.accuracy.rates import Rates
from snellen.kinds.classifier.accuracy.samples import add_samples
from snellen.kinds.classifier.diagnosis import misreadings
from snellen.kinds.classifier.preparing import splits
from snellen.kinds.classifier.preparing.codes import Codes
from snellen.kinds.classifier.preparing.inputs import input_notes
from snellen.kinds.classifier.preparing.splits import Task
from snellen.kinds.classifier.scoring.answers import FAILED
from snellen.kinds.classifier.scoring.doubts import disclose
from snellen.kinds.classifier.scoring.figures import Sample
from snellen.kinds.classifier.scoring.grades import UNDECIDED, Grades
from snellen.kinds.classifier.scoring.leaks import LEAK
from snellen.kinds.classifier.scoring.steps import (
    AnswerFold,
    OnFold,
    after_codes,
    every_fold,
    fold_answers,
    remarks_on,
)
from snellen.stats.intervals.sample_size import trials_to_bound, trials_to_measure
from snellen.stats.probabilities.roc import placements

TEST_SIZE = study.Metric(
    "test_set_size", "Independent test samples that measure this error rate to within a fifth.", "samples"
)

# Shares of the way from chance to perfection: a strength needs the second, or the first if none can do better.
_NEAR_CHANCE, _WELL_CLEAR = 0.2, 0.5
_MOST_TIED = 3  # wrong answers that are named as equally common


@frozen
class Explain(OnFold[Listing]):
    """Has the classifier describe itself, once fitted to every sample that it may learn from."""

    headline = False

    def run(self, trial: Trial) -> Listing:
        model = self.model(trial)
        inputs, data = model.inputs, model.inputs.task.data
        rows = inputs.fold.train if data.test is not None else np.concatenate(inputs.fold)
        model.fit(np.sort(rows))
        if isinstance(data, LabelledFeatures) and (inputs.parameters or not data.categories):
            text = trial.call("explain", data.columns, data.classes, data.categories)
        else:
            text = trial.call("explain", [], data.classes, {})
        return Listing(f"The model{inputs.task.where}, fitted to {len(rows):,} samples", str(text))


class Accuracy(splits.OnTasks):
    def steps(self, context: Context, done: study.Done) -> list[study.Step[Any]]:
        steps = [*first_look.steps(context), *every_fold(context)]
        if "explain" in context.subject.methods and not splits.trained(context):
            steps += [Explain.named(context, task, "explain") for task in splits.tasks(context)]
        return after_codes(context, done, steps)

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        summary = study.Summary(
            method=(
                "Each test sample is classified once, by a model that never saw it; a failed call counts as "
                "wrong. Intervals are Clopper–Pearson's, over groups where samples are related, and chance is "
                "the accuracy of always naming the commonest class."
            ),
            pictures_title="Mistakes",
        )
        if early := first_look.conclusion(context, done):
            return early
        for task, answers in fold_answers(context, done):
            rates, grades, remarks = Rates(task, answers), Grades(task, answers), remarks_on(task, done)
            if grades.undecided and context.subject.traits.takes_predictions:
                summary.notes.append(UNDECIDED)
            else:
                _overall(summary, task, rates)
                add_lenient(summary, Sample(task, answers.rows, reused=True), grades)
                _by_class(summary, task, rates)
                summary.grids.append(mistakes.confusion_grid(task, answers))
                mistakes.add_worst(summary, task, answers)
                summary.findings.extend(misreadings.of_answers(task.data, answers, remarks.text_order))
            _roc(summary, task, rates)
            if not task.name and not context.headlines_only:
                add_samples(summary, task, grades)
            summary.findings.extend(found for found in task.data.findings() if found.code != LEAK)
            summary.notes.extend(_notes(context, done, task, int(np.sum(answers.predicted == FAILED))))
            summary.listings.extend(done.seen(Explain, task=task.name))
            summary = disclose(summary, context, task, remarks)
        return summary


def _overall(summary: study.Summary, task: Task, rates: Rates) -> None:
    summary.add(accuracy := rates.accuracy(), rates.balanced())
    chance, limit = accuracy.chance or 0.0, accuracy.limit
    start = "It is right {accuracy} of the time{where}, against {accuracy.chance:.1%} by chance"
    tone: Any = "weakness"
    if not accuracy.low > chance:
        end = ", so it is not shown to beat a constant answer."
    elif limit is not None and accuracy.high < limit - 0.02:
        end = ", but the best possible is {accuracy.limit:.1%}."
    elif limit is None and accuracy.beyond_chance.low < _WELL_CLEAR:
        tone, end = "weakness" if accuracy.beyond_chance.high < _WELL_CLEAR else "note", "."
    elif accuracy.beyond_chance.value < _NEAR_CHANCE:
        tone, end = "note", " and {accuracy.limit:.1%} at best."
    else:
        tone, end = "strength", " and {accuracy.limit:.1%} at best." if limit else "."
    summary.say(tone, start + end, accuracy=accuracy, where=task.where)

    error, have = 1 - accuracy.value, f"there were {accuracy.n:,}{task.where}"
    if error == 0:
        claims = f"Showing an error rate below 1% takes {trials_to_bound(0.01)} independent samples without a mistake"
        summary.notes.append(f"{claims}, and below 0.1% {trials_to_bound(0.001):,}; {have}.")
    elif error < 1:
        sizes = accuracy.interval.map(
            lambda right: trials_to_measure(1 - right) if 0 < right < 1 else math.nan
        )
        summary.add(needed := TEST_SIZE.measure(sizes, task.condition))
        sentence = "Measuring this error rate{where} to within a fifth of itself takes about {size}."
        size = forecast(math.ceil(needed.value), "independent sample")
        summary.say("note", sentence, where=task.where, size=size, cited=needed)


def _by_class(summary: study.Summary, task: Task, rates: Rates) -> None:
    summary.add((recalls := rates.recalls()).values(), rates.precisions().values())
    if (label := rates.weakest(recalls)) is not None:
        wrong = rates.answers.predicted[(rates.labels == label) & ~rates.correct]
        counts = np.bincount(wrong + 1)
        rivals = {
            mistakes.class_name(task, int(i) - 1): int(i) - 1 for i in np.flatnonzero(counts == counts.max())
        }
        sentence, name = "It finds only {recall} of the class {name}{where}", task.data.classes[label]
        named = [rates.confusion(label, i, rival) for rival, i in rivals.items() if len(rivals) <= _MOST_TIED]
        summary.add(named)
        sentence += ", which it most often takes for {usual}." if named else "."
        parts = {"name": name, "where": task.where, "usual": study.listed(rivals, "or")}
        summary.say("weakness", sentence, recall=recalls[label], named=named, **parts)


def _roc(summary: study.Summary, task: Task, rates: Rates) -> None:
    if (ranked := rates.ranked()) is None:
        return
    judged, scores, truth = ranked
    if (area := rates.roc_area(scores, truth)).n:
        if len(task.folds) > 1:
            scores = np.column_stack(
                [placements(*pair, rates.folds) for pair in zip(scores.T, truth.T, strict=True)]
            )
        summary.add(area.headlined(None if task.name else "ROC area"))
        summary.charts.append(mistakes.roc_chart(task, [task.data.classes[i] for i in judged], scores, truth))


def _notes(context: Context, done: study.Done, task: Task, failed: int) -> Iterator[str]:
    folds = done.seen(AnswerFold, task=task.name)
    yield from task.notes
    yield from dict.fromkeys(seen.remarks.assumed for seen in folds if seen.remarks.assumed)
    if len(task.folds) > 1:
        yield f"The intervals{task.where} are widened, as each sample also trained the other folds' models."
    if not context.subject.traits.takes_predictions:
        named = list(dict.fromkeys(name for seen in folds for name in seen.remarks.named))
        filled = any(seen.remarks.filled for seen in folds)
        yield from input_notes(task, context.subject, named, filled)
    if splits.representation(context) and (codes := Codes(context, task, 0)).fixed not in done.artefacts:
        count = min(codes.most_fitted, len(task.folds[0].train))
        yield f"The representation was fitted to {count:,} training images, and to no test image."
    for name in dict.fromkeys(name for seen in folds for name in seen.chosen):
        values = ", ".join(f"{seen.chosen[name]:.3g}" for seen in folds if name in seen.chosen)
        yield f"From its training data alone it chose {name} = {values}{task.where}."
    if failed:
        yield f"It failed on {counted(failed, 'sample')}{task.where}. A failure counts as wrong."
    labels, learnt = task.data.labels, len(task.folds[0].train)
    unseen = sorted({i for train, test in task.folds for i in np.setdiff1d(labels[test], labels[train])})
    if learnt and unseen:
        names = ", ".join(task.data.classes[i] for i in unseen)
        yield f"Classes that were tested on a model with no training sample of them: {names}."
    if not (learnt or context.subject.traits.classes or context.subject.traits.takes_predictions):
        classes = [task.data.classes[i] for i in remarks_on(task, done).text_order] or task.data.classes
        order = ", ".join(classes[:20]) + (" and so on" if classes[20:] else "")
        yield f"Where it does not name its classes, they are taken to be in this order: {order}."
