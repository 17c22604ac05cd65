"""The time to score 500,000 boxes, and to compare two models, as whole commands beside pycocotools and hotcoco."""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from processes import command

import snellen

sys.path.append(str(Path(__file__).parents[1] / "support"))
from generated_boxes import Model, World, as_coco, as_results, by_pycocotools

IMAGES, RESAMPLES, TIMED_RESAMPLES = 5000, 200, 10


def timed(call):
    started = time.process_time()
    return call(), time.process_time() - started


def main(folder):
    world, rng = World(), np.random.default_rng(0)
    objects, (truth, *results) = (
        world.objects(rng, IMAGES),
        (folder / f"{n}.json" for n in ("truth", "a", "b")),
    )
    truth.write_text(json.dumps(as_coco(world, objects, IMAGES, 1)))
    for file, skill in zip(results, (1.5, 1.3), strict=True):
        found = Model(skill=skill, false=94.3, gap=4).answers(rng, world, objects, IMAGES)
        file.write_text(json.dumps(as_results(found._replace(xywh=found.xywh.round(2)), 1)))
    print(f"{IMAGES:,} images, {len(objects.image):,} objects, {len(found.image):,} boxes; CPU-seconds")
    named = [f"stored-boxes,results={file}" for file in results]
    options = ["--data", truth, "--study", "accuracy", "--jobs", 1, "--overwrite", "--out", folder / "out"]
    ours = min(
        command("characterise", named[0], *options).cpu_seconds for _ in range(2)
    )  # the first may compile
    twelve = [row.value for row in snellen.Datasheet.read(folder / "out").measurements[:12]]
    theirs, seconds = timed(lambda: by_pycocotools(truth, results[0]))
    print(
        f"Scoring: {ours:.1f} with intervals, and pycocotools {seconds:.1f} without: {seconds / ours:.1f} times"
    )
    print(f"Largest difference in the twelve figures: {np.abs(twelve - theirs).max():.1g}")
    paired, bootstrap = command("compare", *named, *options).cpu_seconds, by_hotcoco(truth, results)
    print(f"Comparing: {paired:.1f}, and hotcoco's bootstrap {bootstrap:.1f}: {bootstrap / paired:.1f} times")
    return seconds >= 10 * ours and bootstrap >= 5 * paired


def by_hotcoco(truth, results):
    """Its time for ``RESAMPLES``, extended from fewer."""
    import hotcoco

    def evaluated():
        known = hotcoco.COCO(str(truth))
        peers = [hotcoco.COCOeval(known, known.load_res(str(file)), "bbox") for file in results]
        for peer in peers:
            peer.evaluate()
        return peers

    peers, loading = timed(evaluated)
    none, some = (timed(lambda n=n: hotcoco.compare(*peers, n_bootstrap=n))[1] for n in (0, TIMED_RESAMPLES))
    return loading + none + (some - none) * RESAMPLES / TIMED_RESAMPLES


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch)))
