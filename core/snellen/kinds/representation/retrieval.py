"""Do images of one class have the nearest codes?

Ties score their expectation. Where the images query one another, two near neighbours err together, so the interval
is widened as a cross-validated one is.
"""

from typing import NamedTuple

import numpy as np
from attrs import frozen

from snellen import Array, Context, Listing, Skip, Trial, study
from snellen.data.sets.labelled import LabelledImages
from snellen.kinds.representation import codes, exhibits, gallery, stimuli
from snellen.stats.retrieval import rank, recall_at

# In the order of a Ranking's fields.
METRICS = [
    study.Metric(name, meaning, "fraction", "higher", 0.01, pool=study.Rate()).known_as(*plain)
    for name, meaning, *plain in (
        (
            "accuracy",
            "Queries whose nearest other image is of their class.",
            "Recognition",
            "nearest image is of the same class",
        ),
        (
            "bullseye",
            "The share of a class of R images that is among a query's 2R nearest.",
            "Retrieval",
            "recall in the top 2N, for N true matches",
        ),
        ("mean_average_precision", "The mean precision down to each image of the query's class.", ""),
    )
]
RECALL_AT_K = study.Metric(
    "recall_at_k",
    "Queries with an image of their class among their k nearest.",
    "fraction",
    "higher",
    0.01,
    pool=study.Rate(),
)
_COUNTS = (1, 2, 4, 5, 8, 10, 20, 100)  # those of the usual benchmarks
_TITLES = ("Nearest-neighbour accuracy", "Bullseye score", None)
_QUERIES_PER_STEP = 256
_FAILED = np.finfo(float).max  # the distance to a code that is missing; infinity is for one left out
_WORST, _HARDEST = 4, 20
# Our own classes are changed copies of one image.
_SAME_SUBJECT = METRICS[0].known_as("Recognition", "nearest image is another view of the same subject")


class Ranked(NamedTuple):
    rows: Array  # of the queries
    scores: Array  # (queries, metrics and then recall at each k), NaN where there is nothing to find
    chances: Array  # likewise
    nearest: Array  # a row for each query, or -1


@frozen
class Queries(study.Step[Ranked]):
    """Ranks a fold's gallery for each of its queries from ``start``."""

    needs: tuple[str, ...]
    fold: str
    start: int

    def run(self, trial: Trial) -> Ranked:
        images, (fold, found) = stimuli.labelled(trial.context), gallery.encoded(trial, self.fold)
        queries = fold.queries[self.start :][:_QUERIES_PER_STEP]
        table = codes.distances(trial, [found[row] for row in queries], [found[row] for row in fold.gallery])
        table = np.fmin(table, _FAILED)
        relevant = images.labels[queries, None] == images.labels[fold.gallery]
        others = images.groups[queries, None] != images.groups[fold.gallery]
        apart, own_scene = np.where(others, table, np.inf), images.test is None
        answered = apart.min(axis=1) < _FAILED
        # By chance it finds itself first and then all alike, so one query stands for all with the same counts.
        counts = np.transpose([part.sum(axis=1) for part in (relevant, others, relevant & others)])
        _, first, kind = np.unique(counts, axis=0, return_index=True, return_inverse=True)
        blind = 1.0 * (queries[first, None] != fold.gallery)
        chances = query_scores(blind, relevant[first], others[first], own_scene)[kind.ravel()]
        scores = query_scores(table, relevant, others, own_scene) * answered[:, None]
        return Ranked(queries, scores, chances, np.where(answered, fold.gallery[apart.argmin(axis=1)], -1))


class Retrieval(stimuli.OnStimuli):
    def steps(self, context: Context, done: study.Done) -> codes.Steps:
        queries = [
            Queries("", codes.seed(context), gallery.needs(context, fold), fold.name, start)
            for fold in gallery.folds(context)
            for start in range(0, len(fold.queries), _QUERIES_PER_STEP)
        ]
        # Rows come class by class, and the order of the seeds is a random one.
        queries.sort(key=lambda step: context.seed(f"queries-{step.start}"))
        return gallery.preparing(context, done) or [*queries]

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        if done.failed(Queries):  # a mean over the other queries would flatter it
            raise Skip("Its codes could not be compared: see the failures.")
        images, ranked = stimuli.labelled(context), done.require(Queries)
        columns = [np.concatenate(column) for column in zip(*ranked, strict=True)]
        if not (judged := ~np.isnan(Ranked(*columns).scores[:, 0])).any():
            raise Skip(
                "No image has another of its class to be found, besides copies and frames of its own scene."
            )
        rows, scores, chances, nearest = (column[judged] for column in columns)
        scenes, split = stimuli.scenes_of(context, images, rows), images.test is not None
        summary = gallery.summary(
            context,
            done,
            "Each test image ranks the training images by the distance between codes, without any copy of itself. "
            "Ties are scored by their expectation."
            if split
            else "Each image ranks all the others by the distance between codes, without its copies and the frames "
            "of its scene. The bullseye score follows MPEG-7's protocol, which counts those and the query itself.",
        )
        if not judged.all():
            summary.notes.append(f"Left out, as no other scene has their class: {np.sum(~judged)} queries.")
        condition = {"protocol": "test-against-training" if split else "leave-one-out"}
        metrics = METRICS if context.data is not None else [_SAME_SUBJECT, *METRICS[1:]]
        for metric, title, own, chance in zip(metrics, _TITLES, scores.T, chances.mean(axis=0), strict=False):
            mean = gallery.mean_score(own, scenes, mutual=not split, graded=metric is not metrics[0])
            summary.add(metric.over(scenes, own, 1, condition, interval=mean, chance=chance, headline=title))
        for count, own, chance in zip(
            _COUNTS, scores.T[len(METRICS) :], chances.mean(axis=0)[len(METRICS) :], strict=True
        ):
            if chance < 1 - 1e-9:  # or else k reaches past all the other classes' images
                mean = gallery.mean_score(own, scenes, mutual=not split, graded=False)
                summary.add(
                    RECALL_AT_K.over(scenes, own, 1, condition | {"k": count}, interval=mean, chance=chance)
                )
        summary.curve(RECALL_AT_K, "k", title="Recall at k", y_title="recall", x_log=True)
        accuracy, bullseye = (summary.select(metric)[0] for metric in METRICS[:2])
        summary.say(
            gallery.tone(accuracy),
            "The nearest code is of the right class for {accuracy:.1%} of queries, where chance is "
            "{accuracy.chance:.1%}; the best matches hold {bullseye:.1%} of that class's images.",
            accuracy=accuracy,
            bullseye=bullseye,
        )
        summary.findings.extend(images.findings())
        summary.listings.extend(_hardest(images, rows, scores[:, : len(METRICS)]))
        mistaken = np.flatnonzero((nearest >= 0) & (images.labels[nearest] != images.labels[rows]))
        # One picture for each confusion, the commonest first.
        confusions = np.c_[images.labels[rows], images.labels[nearest]][mistaken]
        _, first, counts = np.unique(confusions, axis=0, return_index=True, return_counts=True)
        for pick in np.lexsort((scores[mistaken[first], 2], -counts))[:_WORST]:
            query, found = rows[mistaken[first[pick]]], nearest[mistaken[first[pick]]]
            more = f", one of {counts[pick]} such mistakes" if counts[pick] > 1 else ""
            caption = f"{images.names[query]} is nearest to {images.names[found]}{more}"
            summary.pictures.append(exhibits.pair(images, query, found, caption))
        return summary


def query_scores(distances: Array, relevant: Array, others: Array, own_scene: bool) -> Array:
    """(queries, metrics) among the ``others``, which are not of a query's scene; the bullseye may count that too."""
    scores = rank(apart := np.where(others, distances, np.inf), relevant & others)
    scores = scores._replace(bullseye=rank(distances, relevant).bullseye) if own_scene else scores
    return np.column_stack([*scores, recall_at(apart, relevant & others, _COUNTS)])


def _hardest(images: LabelledImages, rows: Array, scores: Array) -> list[Listing]:
    """The classes that are harder than the easiest, so that none is here for its place in the files."""
    names, sums = study.scene_sums([images.classes[label] for label in images.labels[rows]], *scores.T, 1)
    accuracy, bullseye, precision = sums[:-1] / sums[-1]
    lines = [
        f"{accuracy[i]:8.1%} {bullseye[i]:8.1%} {precision[i]:9.1%}  {names[i]}"
        for i in np.argsort(precision, kind="stable")[:_HARDEST]
        if precision[i] < min(precision.max(), np.append(np.sort(precision), np.inf)[: _HARDEST + 1][-1])
    ]
    text = "\n".join(["accuracy bullseye precision  class", *lines])
    return [Listing("The hardest classes", text)] if lines else []
