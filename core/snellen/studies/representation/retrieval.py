"""Do images of one class have the nearest codes?"""

from typing import Any

import numpy as np

from snellen import (
    Array,
    Context,
    Done,
    Image,
    Job,
    Listing,
    Measurement,
    Metric,
    Picture,
    Skip,
    Summary,
    Trial,
    data,
    stats,
)
from snellen.data.resizing import resize
from snellen.stats.retrieval import rank
from snellen.studies.representation import codes, gallery, stimuli
from snellen.studies.representation.exhibits import side_by_side

# In the order of a Ranking's fields.
METRICS = [
    Metric("accuracy", "Queries whose nearest other image is of their class.", "fraction", "higher", 0.01),
    Metric(
        "bullseye",
        "The share of a class of R images that is among a query's 2R nearest.",
        "fraction",
        "higher",
        0.01,
    ),
    Metric(
        "mean_average_precision",
        "The mean precision down to each image of the query's class.",
        "fraction",
        "higher",
        0.01,
    ),
]
_TITLES = ("Nearest-neighbour accuracy", "Bullseye score", "Mean average precision")
_QUERIES_PER_JOB = 256
_GOOD = 0.9
_THUMBNAIL, _WORST = 96, 4


class Retrieval:
    def plan(self, context: Context, done: Done) -> list[Job]:
        def jobs(fold: gallery.Fold) -> dict[str, dict[str, Any]]:
            return {
                f"queries-{start}": {"start": start}
                for start in range(0, len(fold.queries), _QUERIES_PER_JOB)
            }

        return gallery.plan(context, done, jobs)

    def run(self, job: Job, trial: Trial) -> dict[str, Any]:
        return gallery.run(job, trial, _score)

    def summarise(self, context: Context, done: Done) -> Summary:
        images, found = stimuli.labelled(context), [seen for _, seen in done.where(step="score")]
        if done.failed:  # a mean over the other queries would flatter it
            raise Skip("Its codes could not be compared: see the failures.")
        rows, scores, chances, nearest = (
            np.concatenate([seen[name] for seen in found])
            for name in ("rows", "scores", "chances", "nearest")
        )
        judged = ~np.isnan(scores[:, 0])
        if not judged.any():
            raise Skip(
                "No image has another of its class to be found, besides copies and frames of its own scene."
            )
        split = images.test is not None
        notes = gallery.notes(context, done)
        if not judged.all():
            notes.append(f"Left out, as no other scene has their class: {np.sum(~judged)} queries.")
        rows, scores, chances, nearest = rows[judged], scores[judged], chances[judged], nearest[judged]
        scenes = [stimuli.scene_of(context, row) for row in rows]
        condition = {"protocol": "test-against-training" if split else "leave-one-out"}
        measurements = [
            _measure(i, scenes, scores[:, i], chances[:, i], condition) for i in range(len(METRICS))
        ]

        counts = np.bincount(images.labels[rows])
        present = np.flatnonzero(counts)
        by_class = [
            np.bincount(images.labels[rows], column)[present] / counts[present] for column in scores.T
        ]
        lines = [
            f"{by_class[0][i]:8.1%} {by_class[1][i]:8.1%} {by_class[2][i]:9.1%}  {images.classes[present[i]]}"
            for i in np.argsort(by_class[2], kind="stable")[:20]
        ]
        mistaken = np.flatnonzero((nearest >= 0) & (images.labels[nearest] != images.labels[rows]))
        mistaken = mistaken[np.argsort(scores[mistaken, 2], kind="stable")]
        accuracy, bullseye, _ = scores.mean(axis=0)
        sentence = (
            f"The nearest code is of the right class for {accuracy:.1%} of queries, where chance is "
            f"{chances[:, 0].mean():.1%}; the bullseye score is {bullseye:.1%}."
        )
        return Summary(
            method=(
                "Each test image ranks the training images by the distance between codes, without any copy of itself. "
                "Ties are scored by their expectation."
                if split
                else "Each image ranks all the others by the distance between codes, without its copies and the frames "
                "of its scene. The bullseye score follows MPEG-7's protocol, which counts those and the query itself."
            ),
            notes=notes,
            metrics=METRICS,
            measurements=measurements,
            findings=images.findings(),
            strengths=[sentence] if accuracy >= _GOOD else [],
            weaknesses=[sentence] if accuracy < _GOOD else [],
            listings=[
                Listing("The hardest classes", "\n".join(["accuracy bullseye precision  class", *lines]))
            ],
            pictures=[_pair(context, rows[i], nearest[i]) for i in mistaken[:_WORST]],
        )


def _score(job: Job, trial: Trial, fold: gallery.Fold, found: dict[int, Any]) -> dict[str, Any]:
    images = stimuli.labelled(trial.context)
    queries = fold.queries[job.arguments["start"] :][:_QUERIES_PER_JOB]
    table = codes.distances(trial, [found[row] for row in queries], [found[row] for row in fold.gallery])
    scores, chances, nearest = [], [], []
    for row, distances in zip(queries, np.nan_to_num(table, nan=np.inf, posinf=np.inf), strict=True):
        relevant = images.labels[fold.gallery] == images.labels[row]
        others = images.groups[fold.gallery] != images.groups[row]
        counted = others if images.test is not None else np.ones_like(others)
        own, chance = (
            rank(order[others], relevant[others])._replace(
                bullseye=rank(order[counted], relevant[counted]).bullseye
            )
            for order in (distances, fold.gallery != row)
        )
        failed = np.isinf(distances[others]).all()
        scores.append(np.multiply(own, 0 if failed else 1))
        chances.append(chance)
        nearest.append(-1 if failed else fold.gallery[others][distances[others].argmin()])
    return {
        "rows": queries,
        "scores": np.array(scores),
        "chances": np.array(chances),
        "nearest": np.array(nearest),
    }


def _measure(
    index: int, scenes: list[str], scores: Array, chances: Array, condition: dict[str, Any]
) -> Measurement:
    names, (sums, counts) = stimuli.sum_by_scene(scenes, scores, np.ones(len(scores)))
    interval = stats.rate_interval(sums, counts)
    # A query's share of its class scatters less than a right or wrong answer does, but no scatter is no proof.
    if index and np.ptp(sums / counts) > 1e-12:
        interval = stats.pooled_interval(np.divide, sums, counts).map(lambda share: np.clip(share, 0, 1))
    return METRICS[index].measure(
        interval,
        condition,
        chance=float(chances.mean()),
        headline=_TITLES[index] if index < 2 else None,
        scenes=dict(zip(names, (sums / counts).tolist(), strict=True)),
    )


def _pair(context: Context, query: int, nearest: int) -> Picture:
    images, thumbnails = stimuli.labelled(context), []
    for row in (query, nearest):
        image = images.load(row)
        width = int(np.clip(_THUMBNAIL * image.size[0] / image.size[1], 8, 2 * _THUMBNAIL))
        thumbnails.append(resize(image.pixels, (width, _THUMBNAIL)))
    caption = f"{images.names[query]} is nearest to {images.names[nearest]}"
    return data.picture(
        Image.quantised(side_by_side(thumbnails[0], thumbnails[1], images.white), images.white), caption
    )
