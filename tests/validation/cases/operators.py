"""The stability study, on stacks of outputs whose noise is known."""

import functools

import numpy as np
from cases._draws import LAWS, errors
from framework import Covers, case, false_claim, true_claim

import snellen
from snellen.studies.operator import output_noise, stability_summary, variance_claim

GROUP = "Operators"
POOL = 1500  # scenes, described once and then sampled, as describing one takes longer than the rest
KEY = 3.0, "gaussian", "high"


@functools.cache
def described(law, variation, seed):
    """A stack of 16×16 pixels, whose noise is 1 ± ``variation`` in alternate rows and correlates by ½ along x."""
    noise = errors(np.random.default_rng(seed), law, (48, 16, 17, 1))
    sizes = 1 + variation * (-1) ** np.arange(16)[:, None, None]
    stack = sizes * (noise[:, :, 1:] + noise[:, :, :-1]) / np.sqrt(2)
    return output_noise.describe(stack) | output_noise.correlations(stack) | {"input": 1.0}


@case(GROUP, short=4, scenes=(8, 24), law=LAWS, variation=(0, 0.2))
def figures(rng, scenes, law, variation):
    seen = {str(i): [described(law, variation, i)] for i in rng.choice(POOL, scenes, replace=False)}
    summary = snellen.Summary()
    spread, gain, _, border = stability_summary._measure(KEY, seen)
    yield Covers("`non_uniformity`", spread, variation)
    yield Covers("`noise_gain`, `variance_gain`", gain, np.hypot(1, variation), log=True)
    yield Covers("`border_ratio`", border, 1.0, log=True)
    stability_summary._correlate(summary, seen, KEY[0])
    yield Covers("`noise_correlation`", summary.measurements[0], 0.5)
    verdict = stability_summary._uniform(spread)
    if scenes == 24:
        yield from (
            false_claim("uniform noise, where it varies by 20%", verdict)
            if variation
            else true_claim("uniform noise", verdict)
        )


@functools.cache
def pulls(law, seed):
    """A scene's pulls from a stack whose variance is 1, and is stated so."""
    rng = np.random.default_rng(seed)
    return output_noise.pulls(errors(rng, law, (48, 24, 32, 1)), [np.ones((24, 32, 1))] * 5, rng)


@case(GROUP, short=2, scenes=24, law=LAWS)
def variances(rng, scenes, law):
    chosen = [pulls(law, i) for i in rng.choice(300, scenes, replace=False)]

    def verdict(factor):
        seen = {
            str(i): [{"pulls": {name: factor * own for name, own in scene.items()}}]
            for i, scene in enumerate(chosen)
        }
        summary = snellen.Summary()
        variance_claim.audit(summary, {KEY: seen})
        return summary.verdicts[0]

    yield from true_claim("`variance`", verdict(1))
    yield from false_claim("`variance`, σ wrong by 2 either way", verdict(rng.choice([0.5, 2])))
