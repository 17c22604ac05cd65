"""Where does a classifier fail?

Text is tried value by value, numbers by ranges, and times by their date and by ranges of hours. A group is one
unit, so a single bad patient or lot is no slice. Of over 100 features, only the categories are searched.
"""

import itertools
from typing import Any

import numpy as np
from attrs import frozen

from snellen import Array, Context, Listing, Skip, Trial, data, study
from snellen.data.sets.labelled import LabelledImages
from snellen.data.sets.tabular.predictions import output_columns
from snellen.data.sets.tabular.times import hours_and_dates
from snellen.kinds.classifier.accuracy import mistakes
from snellen.kinds.classifier.accuracy.samples import by_doubt, names_of
from snellen.kinds.classifier.preparing import splits
from snellen.kinds.classifier.scoring.figures import ACCURACY
from snellen.kinds.classifier.scoring.grades import UNDECIDED, Grades
from snellen.kinds.classifier.scoring.steps import AnswerFold, after_codes, every_fold, fold_answers

_MOST_FEATURES = 100  # more columns of numbers are pixels or codes, whose slices would tell a person nothing
_EXAMPLES = 4


@frozen
class Measure(study.Step[list[dict[str, float]]]):
    """The properties of the test images that a step of the classifier answers."""

    fold: int
    start: int
    stop: int | None

    def rows(self, task: splits.Task) -> Array:
        return np.sort(task.folds[self.fold].test[self.start : self.stop])

    def run(self, trial: Trial) -> list[dict[str, float]]:
        task = splits.tasks(trial.context)[0]
        assert isinstance(task.data, LabelledImages)
        return [data.image_properties(image) for image in task.data.source.read(self.rows(task))]


class Slices(splits.OnTasks):
    def steps(self, context: Context, done: study.Done) -> list[study.Step[Any]]:
        if context.data is None:
            raise Skip("It searches your own data: give --data.")
        task, folds = splits.tasks(context)[0], list(every_fold(context))
        images = isinstance(task.data, LabelledImages)
        if not images and not _columns(context, task):
            raise Skip("The table has no column that describes its samples, such as a camera or a site.")
        steps = after_codes(context, done, folds)
        if not images or not all(isinstance(step, AnswerFold) for step in steps):
            return steps
        measures = [
            Measure(s.scene, s.seed, s.fold, s.start, s.stop) for s in folds if isinstance(s, AnswerFold)
        ]
        return list(itertools.chain(*zip(measures, steps, strict=True)))

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        ((task, answers),) = fold_answers(context, done)
        if (grades := Grades(task, answers)).undecided:
            raise Skip(UNDECIDED)
        summary = study.Summary(
            method=(
                "Each column is searched, alone and with each other, for values or ranges at which it is wrong more "
                "often. Where none differs, the whole search names one at most once in twenty runs, and each "
                "slice's interval allows for its having been picked as the worst."
            ),
            subsample=task.subsample,
            pictures_title="Mistakes in the weak slices",
        )
        columns = {name: cells[answers.rows] for name, cells in _columns(context, task).items()}
        for name, values in _measured(splits.tasks(context)[0], done).items():
            columns[f"measured {name}" if name in columns else name] = values[answers.rows]
        order = by_doubt(grades)  # so that the examples are the mistakes that it was surest of
        rows, right = answers.rows[order], grades.correct[order]
        columns = {name: cells[order] for name, cells in columns.items()}
        found = study.add_slices(
            summary,
            ACCURACY,
            columns,
            grades.groups[order],
            right,
            names=lambda i: names_of(task, rows[[i]])[0],
        )
        for own in found:
            places = order[own.inside & ~right][:_EXAMPLES]
            said = zip(names_of(task, answers.rows[places]), places, grades.answer_names(places), strict=True)
            lines = [
                f"{name}: {grades.classes[grades.labels[i]]} taken for {to or 'nothing'}"
                for name, i, to in said
            ]
            if isinstance(task.data, LabelledImages):
                summary.pictures.extend(
                    mistakes.picture(task.data, row, f"{line} ({own.name})")
                    for row, line in zip(answers.rows[places].tolist(), lines, strict=True)
                )
            else:
                summary.listings.append(Listing(f"Mistakes where {own.name}", "\n".join(lines), private=True))
        return summary


def _columns(context: Context, task: splits.Task) -> dict[str, Array]:
    """What the data says of each of its samples, besides their labels and any model's answers."""
    table = task.data
    if isinstance(table, LabelledImages):
        return table.details
    outputs = output_columns(table) if context.subject.traits.takes_predictions else set()
    names = [name for name in table.columns if name not in outputs]
    if len(names) > _MOST_FEATURES:
        names = [table.columns[i] for i in table.categories if table.columns[i] not in outputs]
    # Of the columns set aside, those that differ in every row only number or name them, unless they are times.
    names += [
        name
        for name, column in table.aside.items()
        if name not in outputs
        and (1 < len(np.unique(column.values)) < len(table) / 2 or hours_and_dates(table.cells_of(name)))
    ]
    return {name or "the column without a heading": table.cells_of(name) for name in names}


def _measured(task: splits.Task, done: study.Done) -> dict[str, Array]:
    columns: dict[str, Array] = {}
    for step, seen in done.of(Measure):
        for name in seen[0] if seen else ():
            column = columns.setdefault(name, np.full(len(task.data), np.nan))
            column[step.rows(task)] = [own[name] for own in seen]
    return columns
