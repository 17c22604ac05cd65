import numpy as np

import snellen
from acme_vision.stacks import Stack

AGREEMENT = snellen.Metric(
    "mirror_agreement", "Share of the points found again in the mirror image.", "fraction", "higher", 0.02
)


class Mirror:
    def plan(self, context, done):
        if context.data is not None and not isinstance(context.data, Stack):
            raise snellen.Skip("It reads only stacks of frames.")
        count = context.data.frames if context.data else context.by_effort(8, 32, 128)
        return [snellen.Job(f"scene-{i}", context.seed("mirror", i), {"index": i}) for i in range(count)]

    def run(self, job, trial):
        if stack := trial.context.data:
            image = stack.image(job.arguments["index"])
        else:
            rng = np.random.default_rng(job.seed)
            image = snellen.data.add_noise(snellen.data.feature_scene("blob", rng).image, 2, rng)
        points = trial.detect(image).strongest(500).xy
        mirrored = trial.detect(snellen.Image(image.pixels[:, ::-1])).strongest(500).xy
        back = mirrored * (-1, 1) + (image.size[0] - 1, 0)
        nearest = np.linalg.norm(points[:, None] - back, axis=2).min(axis=1, initial=np.inf)
        return {"found": len(points), "again": int((nearest < 0.5).sum())}

    def summarise(self, context, done):
        again, found = ([seen[name] for _, seen in done.finished] for name in ("again", "found"))
        scenes = {job.key: seen["again"] / seen["found"] for job, seen in done.finished if seen["found"]}
        rate = snellen.stats.rate_interval(again, found)
        return snellen.Summary(
            method="Each image is shown as it is and mirrored. The 500 strongest points must agree to 0.5 px.",
            metrics=[AGREEMENT],
            measurements=[AGREEMENT.measure(rate, {}, headline="Same in a mirror", scenes=scenes)],
        )
