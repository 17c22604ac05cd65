"""The stability study, on stacks of outputs whose noise is known."""

import functools

import numpy as np
from cases._draws import (
    errors,
)
from framework import Covers, Happens, case, false_claim, true_claim
from ranges import Between, Whole

from snellen.kinds.operator.stability import output_noise, study, variance_claim
from snellen.kinds.operator.stability.exposures import Key, Noise
from snellen.study import Summary

FAMILY = "Operators"
POOL = 1500  # scenes, described once and then sampled, as describing one takes longer than the rest
KEY = Key(3.0, "gaussian", "high")


@functools.cache
def described(law, variation, seed):
    """A stack of 16×16 pixels, whose noise is 1 ± ``variation`` in alternate rows and correlates by ½ along x."""
    noise = errors(np.random.default_rng(seed), law, (48, 16, 17, 1))
    sizes = 1 + variation * (-1) ** np.arange(16)[:, None, None]
    stack = sizes * (noise[:, :, 1:] + noise[:, :, :-1]) / np.sqrt(2)
    return Noise(KEY, *output_noise.describe(stack), 1.0, output_noise.correlations(stack))


@case(FAMILY, draws=4, scenes=Whole(2, 48), variation=(0, Between(0, 0.3)))
@case(FAMILY, draws=2, scenes=24, variation=(0, 0.2))
def figures(rng, scenes, law, variation):
    seen = [(str(i), described(law, variation, i)) for i in rng.choice(POOL, scenes, replace=False)]
    summary = Summary()
    spread, gain, _, border = study._measure(KEY, seen)
    yield Covers("`non_uniformity`", spread, variation)
    yield Covers("`noise_gain`, `variance_gain`", gain, np.hypot(1, variation), log=True)
    yield Covers("`border_ratio`", border, 1.0, log=True)
    study._correlate(summary, seen)
    yield Covers("`noise_correlation`", summary.measurements[0], 0.5)
    verdict = study._uniform(spread)
    if variation >= 0.2:
        yield from false_claim("uniform noise, where it varies by 20%", verdict, scenes >= 24)
    elif not variation:
        yield from true_claim("uniform noise", verdict, scenes >= 24)


@functools.cache
def squared_variations(law, variation):
    """Of 500 stacks of 32×32 pixels, which is a twelfth of a real scene."""
    rng, sizes = np.random.default_rng(0), 1 + variation * (-1) ** np.arange(32)[:, None, None]
    return np.array(
        [output_noise.squared_variation(sizes * errors(rng, law, (48, 32, 32, 1))) for _ in range(500)]
    )


CODES = {
    "stable": (0, 0),
    "stable-at-high-signal": (0, 0.2),
    "unstable": (0.2, 0.2),
}  # at high and low signal


@case(FAMILY, draws=3, scenes=24, law="t3", truth=tuple(CODES))
def codes(rng, scenes, law, truth):
    """The second of two stages makes the noise vary, if either does. The codes for Poisson noise share this rule."""
    summary, groups, spread = Summary(), {}, {}
    for signal, variation in zip(("high", "low"), CODES[truth], strict=True):
        stages = np.transpose([rng.choice(squared_variations(law, own), scenes) for own in (0, variation)])
        groups[3.0, "gaussian", signal] = [
            (i, Noise(KEY, 1, 1, 0, 1, stages=list(own))) for i, own in enumerate(stages)
        ]
        spread["gaussian", signal] = study._variation(range(scenes), stages[:, 1], {})
    study._judge(summary, spread)
    study._follow_stages(summary, groups, 3.0, ["first", "second"])
    code, lost = summary.findings[0].code, [f.message for f in summary.findings if f.code == "stability-lost"]
    yield Happens(f"`{truth}`, rightly", code == truth, at_least=0.95 if truth == "unstable" else 0.8)
    hedged = "not settled" in summary.findings[0].message
    yield Happens("a wrong code of stability, said to be settled", code != truth and not hedged, at_most=0.05)
    if truth == "stable":
        yield Happens("`stability-lost`, where it is not", bool(lost), at_most=0.05)
    else:
        yield Happens("`stability-lost`, at the right stage", "stage 2" in "".join(lost), at_least=0.95)


@functools.cache
def pulls(law, seed):
    """A scene's pulls from a stack whose variance is 1, and is stated so."""
    rng = np.random.default_rng(seed)
    return output_noise.pulls(errors(rng, law, (48, 24, 32, 1)), [np.ones((24, 32, 1))] * 5, rng)


@case(FAMILY, draws=1, scenes=24)
def variances(rng, scenes, law):
    chosen = [pulls(law, i) for i in rng.choice(300, scenes, replace=False)]

    def verdict(factor):
        scaled = ({name: factor * own for name, own in scene.items()} for scene in chosen)
        seen = [(i, Noise(KEY, 1, 1, 0, 1, pulls=own)) for i, own in enumerate(scaled)]
        summary = Summary()
        variance_claim.audit(summary, {KEY: seen})
        return summary.verdicts[0]

    yield from true_claim("`variance`", verdict(1))
    yield from false_claim("`variance`, σ wrong by 2 either way", verdict(rng.choice([0.5, 2])))
