"""How often `compare` and its gate are wrong, over 200 seeded runs of the real localisation study.

The detector is a centroid with a random error of its own. Two copies with independent seeds are equal; a
third has errors 20% larger.
"""

import functools
import sys
from pathlib import Path

import attrs
import numpy as np
from scipy import ndimage

import snellen
from snellen.contracts.results import AlgorithmRecord, Provenance

sys.path.append(str(Path(__file__).parents[1] / "support"))
from harness import run_study

RUNS = 200


class Jittery:
    traits = snellen.Traits(finds="blobs")

    def __init__(self, jitter=0.2, seed=0):
        self.jitter, self.seed = jitter, seed

    def detect(self, image):
        contrast = np.abs(image - np.median(image[::8, ::8]))
        labels, count = ndimage.label(contrast > 0.15)
        y, x = np.nonzero(labels)
        weights, blob = contrast[y, x] - 0.15, labels[y, x] - 1
        xy = (
            np.column_stack([np.bincount(blob, weights * c) for c in (x, y)])
            / np.bincount(blob, weights)[:, None]
        )
        return snellen.Features(xy + np.random.default_rng(self.seed).normal(0, self.jitter, (count, 2)))


def run(algorithm, seed):
    results = run_study(f"{__name__}:{algorithm}", "localisation", noise=[2], seed=seed)
    named = functools.partial(attrs.evolve, algorithm=algorithm, study="localisation")
    return attrs.evolve(
        results,
        provenance=Provenance(algorithms=[AlgorithmRecord(name=algorithm)]),
        measurements=list(map(named, results.measurements)),
        sections=list(map(named, results.sections)),
    )


if __name__ == "__main__":
    winners = tripped = caught = 0
    for seed in range(RUNS):
        a, b, worse = (run(f"Jittery,{own}", seed) for own in ("seed=1", "seed=2", "seed=3,jitter=0.24"))
        winners += any(
            d.outcome in ("better", "worse") for d in snellen.compare(a, b).decisions[0].differences
        )
        tripped += not snellen.compare(a, baseline=b).passed
        caught += not snellen.compare(worse, baseline=b).passed
    print(
        f"of {RUNS} runs: a winner among equals {winners}, gate tripped {tripped}, 20% loss caught {caught}"
    )
