"""A classifier's mistakes, as a confusion matrix, ROC curves and pictures."""

import math

import numpy as np

from snellen import Array, Chart, Grid, Image, Listing, Picture, Series, Summary, data, stats
from snellen.data.sets.labelled import LabelledImages
from snellen.kinds.classifier.preparing.splits import Task
from snellen.kinds.classifier.scoring.answers import FAILED, Answers
from snellen.stats.class_rates import confusion
from snellen.stats.probabilities.roc import roc_curve

_MOST_CLASSES, _MOST_CURVES, _MOST_MISTAKES = 30, 6, 8
_SHOWN_SIDE = 160  # pixels


def class_name(task: Task, index: int) -> str:
    if index == FAILED:
        return "nothing (the call failed)"
    return task.data.classes[index] if index < len(task.data.classes) else "none of the data's classes"


def confusion_grid(task: Task, answers: Answers) -> Grid:
    classes = task.data.classes
    counts = confusion(task.data.labels[answers.rows], answers.predicted, len(classes))
    shown = np.sort(np.argsort(counts.diagonal() - counts.sum(axis=1), kind="stable")[:_MOST_CLASSES])
    names, cells = [classes[i] for i in shown], counts[np.ix_(shown, shown)]
    rest = counts[shown].sum(axis=1) - cells.sum(axis=1)
    caption = "Samples, with a row for each true class and a column for each answer."
    if len(shown) < len(classes):
        caption += f" These are {len(shown)} classes of {len(classes)}; none of the others has more mistakes."
    if rest.any():
        return Grid(
            f"Confusion{task.where}", names, [*names, "other"], np.c_[cells, rest].tolist(), "", caption
        )
    return Grid(f"Confusion{task.where}", names, names, cells.tolist(), "", caption)


def roc_chart(task: Task, names: list[str], scores: Array, truth: Array) -> Chart:
    """The curves of the classes with the least area, each against the rest."""
    areas = np.array([stats.roc_area(s[side], s[~side]) for s, side in zip(scores.T, truth.T, strict=True)])
    shown = [i for i in np.argsort(areas)[:_MOST_CURVES] if not np.isnan(areas[i])]
    series = [Series("", [0.0, 1.0], [0.0, 1.0], role="chance")]
    for i in shown:
        alarms, hits = roc_curve(scores[:, i], truth[:, i])
        series.append(Series(f"{names[i]} ({areas[i]:.3f})", alarms.tolist(), hits.tolist()))
    caption = "Each class against the rest, with the area under its curve."
    if len(names) > len(shown):
        caption += f" These are {len(shown)} classes of {len(names)}; none of the others has a smaller area."
    return Chart(f"ROC{task.where}", "false-alarm rate", "hit rate", series, caption, y_range=(0, 1))


def add_worst(summary: Summary, task: Task, answers: Answers) -> None:
    """One mistake for each of the commonest confusions, and then the others that it was surest of, if it says.

    They are pictures for images, and a list for a table of the user's.
    """
    labels, every = task.data.labels[answers.rows], np.arange(len(answers.rows))
    graded = answers.scores if answers.probabilities is None else answers.probabilities
    sureness = np.zeros(len(labels)) if answers.confidence is None else answers.confidence
    stated = answers.confidence
    if graded is not None:
        answered = graded[every, np.minimum(answers.predicted, graded.shape[1] - 1)]
        stated = None if answers.probabilities is None else answered
        with np.errstate(invalid="ignore"):
            sureness = np.nan_to_num(answered - graded[every, labels])
    wrong, lines = np.flatnonzero(answers.predicted != labels), []
    wrong = wrong[np.argsort(-sureness[wrong], kind="stable")]
    pairs = np.c_[labels, answers.predicted][wrong]
    _, first, counts = np.unique(pairs, axis=0, return_index=True, return_counts=True)
    alike = {int(wrong[first[k]]): int(counts[k]) for k in np.lexsort((first, -counts))}
    # Being sure sets a mistake apart only if it was surer than of one that is left out.
    bar = sureness[wrong[_MOST_MISTAKES // 2]] if len(wrong) > _MOST_MISTAKES else -np.inf
    surest = [int(i) for i in wrong[:_MOST_MISTAKES] if sureness[i] > bar]
    for i in list(dict.fromkeys([*list(alike)[: _MOST_MISTAKES // 2], *surest, *alike]))[:_MOST_MISTAKES]:
        row, said = int(answers.rows[i]), class_name(task, answers.predicted[i])
        if answers.other is not None and answers.predicted[i] >= len(task.data.classes):
            said = answers.other[i] or "nothing (it abstained)"
        line = f"{task.data.names[row]}: {class_name(task, labels[i])} taken for {said}"
        known = (
            stated is not None and not np.isnan(stated[i]) and answers.predicted[i] < len(task.data.classes)
        )
        line += f", at {stated[i]:.0%}" if known and stated is not None else ""
        line += f"; one of {alike[i]:,} like it" if alike.get(i, 1) > 1 else ""
        if isinstance(task.data, LabelledImages):
            summary.pictures.append(picture(task.data, row, line))
        elif not task.name:
            lines.append(line)
    if lines:
        summary.listings.append(Listing("Mistakes, the commonest first", "\n".join(lines)))


def picture(images: LabelledImages, row: int, caption: str) -> Picture:
    image = images.load(row, colour=True)
    step = math.ceil(max(image.size) / (2 * _SHOWN_SIDE))
    return data.picture(Image(image.pixels[::step, ::step], image.white), caption)
