"""At what threshold can a classifier be promised to meet an error, a precision or a recall?"""

from typing import Any

import numpy as np

from snellen import Context, Listing, Skip, UsageError, Verdict, study
from snellen.data.sets.tabular.class_probabilities import class_indices
from snellen.data.sets.tabular.features import LabelledFeatures, label_text
from snellen.data.sets.tabular.predictions import stated_predictions
from snellen.data.sets.tabular.single_column import positive_class
from snellen.kinds.classifier.operating_point.curves import add_precision, error_chart
from snellen.kinds.classifier.operating_point.promises import add_class_promise, add_error_promise
from snellen.kinds.classifier.preparing import splits
from snellen.kinds.classifier.scoring.doubts import disclose
from snellen.kinds.classifier.scoring.figures import Sample
from snellen.kinds.classifier.scoring.grades import UNDECIDED, Grades
from snellen.kinds.classifier.scoring.steps import after_codes, every_fold, fold_answers, remarks_on

_MOST_SAID = 3
_NO_SCORE = "It gives no probability or score on which to set a threshold."
_NO_ONE_MODEL = (
    "No threshold is promised, as each fold had a model of its own. For one, give a trained model, or data with a "
    "test set."
)
_BY_CLASS = "Precision and recall need a probability or a score for each class."


class OperatingPoint(splits.OnTasks):
    def steps(self, context: Context, done: study.Done) -> list[study.Step[Any]]:
        steps = list(every_fold(context))
        _required(context)  # which refuses a wrong option before any work
        for task in splits.tasks(context)[-1:]:
            _positive(context, task)
        if context.subject.methods.isdisjoint(["predict_proba", "decision_function"]):
            raise Skip(_NO_SCORE)
        return after_codes(context, done, [step for step in steps if step.task == task.name])

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        task, answers = fold_answers(context, done)[-1]
        grades, required = Grades(task, answers), _required(context)
        if grades.sureness is None:
            raise Skip(_NO_SCORE)
        summary = study.Summary(
            method=(
                "Thresholds are tested from strict to lax, each by a one-sided Clopper–Pearson bound on the effective "
                "number of samples, until one fails (Learn then Test). Each promise holds, with 95% confidence, for "
                "new samples from the same source as these; an input of no known class is wrong if it is accepted."
            )
        )
        sample, promising = Sample(task, answers.rows), len(task.folds) == 1
        said: dict[str, list[tuple[bool, str]]] = {}
        if not promising:
            summary.notes.append(_NO_ONE_MODEL)
        if not grades.undecided:
            summary.charts.append(error_chart(sample, grades))
            if promising:
                said["max_error"] = [add_error_promise(summary, sample, grades, required["max_error"])]
        asked = {name: level for name, level in required.items() if level and name != "max_error"}
        if grades.table is None:
            summary.notes.append(_BY_CLASS)
        else:
            positive = _positive(context, task)
            judged = [i for i in np.unique(grades.labels).tolist() if i not in grades.unknown]
            judged = [i for i in judged if positive in (None, i)]
            add_precision(summary, sample, grades, judged)
            for name, level in asked.items() if promising else ():
                said[name] = [
                    add_class_promise(summary, sample, grades, i, name, level, len(judged) <= 2)
                    for i in judged
                ]
                if len(judged) > 2:
                    text = "\n".join(line for _, line in said[name])
                    summary.listings.append(Listing(f"Each class's threshold for {name}", text))
        for name in required:
            if context.settings.options.get(name):  # what the user asked for is answered on the first screen
                why = _NO_ONE_MODEL if not promising else UNDECIDED if name == "max_error" else _BY_CLASS
                summary.verdicts.append(_verdict(name, said.get(name) or [(False, why)]))
        return disclose(summary, context, task, remarks_on(task, done))


def _verdict(option: str, promises: list[tuple[bool, str]]) -> Verdict:
    """From whether each promise could be made, and its sentence. Too few samples refute nothing."""
    lines = [line for _, line in sorted(promises, key=lambda promise: promise[0])]
    reason = " ".join(lines[:_MOST_SAID]) + " The report has the other classes." * bool(lines[_MOST_SAID:])
    kept = all(made for made, _ in promises)
    return Verdict(claim=option, verdict="supported" if kept else "inconclusive", reason=reason)


def _required(context: Context) -> dict[str, float]:
    levels = {name: context.number(name, 0, 1) for name in ("max_error", "min_precision", "min_recall")}
    for name, level in levels.items():
        if level == 1 or (level == 0 and name == "max_error"):
            raise UsageError(f"{name} must lie between 0 and 1, as no sample can promise perfection.")
    return levels


def _positive(context: Context, task: splits.Task) -> int | None:
    """The class that is being looked for, if the user or the data says."""
    table = task.data
    if (given := context.options["positive"]) != "":
        if (place := class_indices([label_text(given)], table.classes)[0]) is None:
            raise UsageError(
                f"--set positive: {given} is none of the classes: {', '.join(table.classes[:20])}."
            )
        return place
    place = positive_class(table.classes)
    if place is None and context.subject.traits.takes_predictions and isinstance(table, LabelledFeatures):
        return stated_predictions(table).positive
    return place
