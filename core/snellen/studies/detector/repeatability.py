"""Does a detector find the same points again when a photograph changes?"""

from typing import Any

import attrs
import numpy as np

from snellen import (
    Chart,
    Context,
    Done,
    Image,
    Job,
    Marks,
    Picture,
    Series,
    Skip,
    Summary,
    Trial,
    data,
    stats,
)
from snellen.studies.detector import protocols, real_pairs, repeat_exhibits, repeat_scores, stimuli
from snellen.studies.detector.pairing import distinct
from snellen.studies.detector.repeat_exhibits import Table
from snellen.studies.detector.sweeps import sweeps_for

_WORST_CASES = 3
_POINTS_DRAWN = 150


class Repeatability:
    def plan(self, context: Context, done: Done) -> list[Job]:
        if done.finished:
            return _worst_cases(context, done)
        sequences = dict.fromkeys(pair.sequence for pair in stimuli.images_for(context).pairs)
        return [
            Job(
                f"view-{index}",
                context.seed("repeatability", index, view.image),
                {"part": "view", "view": view},
            )
            for index, view in enumerate(_views(context))
        ] + [
            Job(f"sequence-{index}", context.seed("sequence", name), {"part": "sequence", "sequence": name})
            for index, name in enumerate(sequences)
        ]

    def run(self, job: Job, trial: Trial) -> dict[str, Any]:
        context, images = trial.context, stimuli.images_for(trial.context)
        if job.arguments["part"] == "sequence":
            return real_pairs.run(job, trial, images)
        view = data.View(*job.arguments["view"])
        image = images.load(view.image, view.box, colour=context.subject.traits.colour)

        def sight(shown: Image) -> protocols.Sighting:
            return protocols.Sighting(distinct(trial.detect(shown)), shown.size)

        def change(perturbation: str, level: float) -> data.Perturbed:
            rng = np.random.default_rng(context.seed(job.seed, perturbation, float(level)))
            return data.perturb(image, perturbation, level, rng)

        def score(changed: data.Perturbed) -> protocols.Score:
            return protocols.one_to_one(reference, sight(changed.image), changed.homography)

        reference = sight(image)
        if job.arguments["part"] == "picture":
            changed = change(job.arguments["perturbation"], job.arguments["level"])
            points = protocols.shared_points(reference, sight(changed.image), changed.homography)
            return attrs.asdict(_picture(changed.image, job.arguments["caption"], *points))
        scores = {
            sweep.name: np.array([score(change(sweep.perturbation, level)) for level in sweep.levels])
            for sweep in sweeps_for(context)
        }
        return scores | {"unchanged": np.array(score(data.Perturbed(image, np.eye(3))))}

    def summarise(self, context: Context, done: Done) -> Summary:
        unchanged, table = _table(context, done)
        envelopes = {
            s: repeat_scores.envelope(s, unchanged.repeatability, [row.repeatability for row in rows])
            for s, rows in table.items()
        }
        real_rows, real_charts, real_notes = real_pairs.summarise(done)
        noise = next(iter(table.values()))
        by_noise = Series.of(
            "", [row.error.condition["noise"] for row in noise], [row.error for row in noise]
        )
        source = "your images" if context.data is not None else "photographs bundled with scikit-image"
        return Summary(
            method=(
                f"Each of the {source} is changed in a known way, and the {protocols.POINTS} strongest points "
                f"that both versions share are paired one-to-one within {protocols.RADIUS:g} px. Repeatability is "
                "the share that pair up, and the envelope is the level at which it falls half-way to chance."
            ),
            notes=[
                *stimuli.images_for(context).describe(_views(context)),
                "Noise is added to whatever the images already have, and only one of the two is changed.",
                "Repeatability divides by the smaller number of points, and retention by the original's.",
                *real_notes,
            ],
            metrics=repeat_scores.METRICS,
            measurements=[
                *real_rows,
                *unchanged,
                *(row for rows in table.values() for pair in rows for row in pair),
                *envelopes.values(),
            ],
            charts=[
                *real_charts,
                *repeat_exhibits.charts(unchanged, table),
                Chart(
                    "Scatter of the repeated points",
                    "Gaussian noise (counts)",
                    "mean distance (px)",
                    by_noise,
                ),
            ],
            pictures=[
                Picture(**(seen | {"marks": [Marks(**marks) for marks in seen["marks"]]}))
                for _, seen in done.where(part="picture")
            ],
            **repeat_exhibits.sentences(unchanged.repeatability, table, envelopes),
        )


def _views(context: Context) -> list[data.View]:
    least, most = context.by_effort((6, 6), (12, 24), (96, None))
    side = context.subject.traits.smallest_image
    views = stimuli.images_for(context).views(least, most, context.seed("views"))
    if any(min(view.box[2:]) < side for view in views):
        raise Skip(f"It needs {side} pixels a side, and some of the images or crops are smaller.")
    return views


def _table(context: Context, done: Done) -> tuple[repeat_scores.Rows, Table]:
    """Repeatability with nothing changed; and repeatability and scatter at every level of every sweep."""
    if not done.where(part="view"):
        raise Skip("None of its trials gave a result.")
    jobs, seen = zip(*done.where(part="view"), strict=True)
    scenes = [job.arguments["view"][0] for job in jobs]
    table: Table = {}
    for sweep in sweeps_for(context):
        table[sweep] = []
        for i, level in enumerate(sweep.levels):
            chosen = {"noise": min(1, len(sweep.levels) - 1), "rotation": len(sweep.levels) // 2}.get(
                sweep.name
            )
            headline = f"Repeatability under {sweep.say(level)}" if i == chosen else None
            scores = [scores[sweep.name][i] for scores in seen]
            table[sweep].append(repeat_scores.measure(scenes, scores, sweep.condition(level), headline))
    nothing = {"perturbation": "none", "level": 0.0, "noise": 0.0}
    return repeat_scores.measure(scenes, [scores["unchanged"] for scores in seen], nothing), table


def _worst_cases(context: Context, done: Done) -> list[Job]:
    """Jobs that draw the worst view of the sweeps that end lowest, at the level where each first breaks."""
    jobs, table = [], _table(context, done)[1]
    for sweep in sorted(table, key=lambda sweep: table[sweep][-1].repeatability.value or 0)[:_WORST_CASES]:
        broken = (
            i
            for i, row in enumerate(table[sweep])
            if repeat_scores.beyond_chance(row.repeatability) < repeat_scores.HALF
        )
        i = next(broken, len(sweep.levels) - 1)
        job, _ = min(
            done.where(part="view"), key=lambda j: j[1][sweep.name][i, 0] / max(1, j[1][sweep.name][i, 1])
        )
        case = {
            "part": "picture",
            "perturbation": sweep.perturbation,
            "level": sweep.levels[i],
            "caption": f"{job.arguments['view'][1]} under {sweep.say(sweep.levels[i])}",
        }
        jobs.append(Job(f"picture-{sweep.name}", job.seed, job.arguments | case))
    return jobs


def _picture(image: Image, caption: str, expected: Any, found: Any) -> Picture:
    paired = stats.associate(expected, found, protocols.RADIUS)[0]
    repeated = np.isin(np.arange(len(expected)), paired)[:_POINTS_DRAWN]
    strongest = expected[:_POINTS_DRAWN]
    return data.picture(
        image,
        f"{caption}: {len(paired)} of the original's {len(expected)} points are found again, among the "
        f"{len(found)} detected here. At most {_POINTS_DRAWN} of each are drawn.",
        [
            ("original, found again", "truth", strongest[repeated]),
            ("original, lost", "lost", strongest[~repeated]),
            ("detected", "found", found[:_POINTS_DRAWN]),
        ],
    )
