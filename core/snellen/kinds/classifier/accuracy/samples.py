"""Each sample with its answer, for ``samples.csv``."""

from typing import Any

import numpy as np

from snellen import Array, study
from snellen.data.sets.tabular.features import LabelledFeatures
from snellen.data.sets.tabular.row_keys import row_names
from snellen.kinds.classifier.preparing.splits import Task
from snellen.kinds.classifier.scoring.answers import FAILED
from snellen.kinds.classifier.scoring.grades import Grades

_MOST = 100_000  # rows


def names_of(task: Task, rows: Array) -> list[str]:
    """What the user calls these samples: an image's path, or a row's identifier, or else its line."""
    own = row_names(task.data) if isinstance(task.data, LabelledFeatures) else None
    return [task.data.names[row] for row in rows.tolist()] if own is None else list(own[rows].tolist())


def by_doubt(grades: Grades) -> Array:
    """The samples' places, with the likeliest wrong labels first: those that another class outscores most.

    That is the normalised margin of confident learning (Northcutt et al., 2021). Right answers come last.
    """
    doubt = np.zeros(len(grades.labels))
    if grades.table is not None:
        rivals = np.where(np.arange(grades.table.shape[1]) == grades.labels[:, None], -np.inf, grades.table)
        with np.errstate(invalid="ignore"):
            doubt = rivals.max(axis=1) - grades.of_class(grades.labels)
    elif grades.sureness is not None:
        doubt = np.where(grades.correct, -grades.sureness, grades.sureness)
    no_evidence = grades.abstained | grades.strangers | (grades.answers.predicted == FAILED)
    return np.lexsort((-doubt, no_evidence, grades.correct))


def add_samples(summary: study.Summary, task: Task, grades: Grades) -> None:
    places = by_doubt(grades)[:_MOST]
    if len(places) < len(grades.labels):
        summary.notes.append(
            f"samples.csv has the {_MOST:,} most doubtful of the {len(grades.labels):,} samples."
        )
    summary.samples.update(
        name=names_of(task, grades.answers.rows[places]),
        label=[grades.classes[label] for label in grades.labels[places].tolist()],
        answer=grades.answer_names(places),
        correct=[None] * len(places) if grades.undecided else grades.correct[places].astype(int).tolist(),
    )
    sort = "probability" if grades.are_probabilities else "score"
    if grades.sureness is not None:
        summary.samples[f"answer_{sort}"] = _numbers(grades.sureness[places])
    if grades.table is not None:
        summary.samples[f"label_{sort}"] = _numbers(grades.of_class(grades.labels)[places])


def _numbers(values: Array) -> list[Any]:
    return list(np.where(np.isfinite(values), values.astype(float), None).tolist())  # type: ignore[call-overload]
