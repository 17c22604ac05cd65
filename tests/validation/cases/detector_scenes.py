"""The detector studies that draw synthetic scenes: localisation, detection and honesty."""

import functools
import math

import numpy as np
from cases._draws import (
    clustered_width,
    difficulties,
    errors,
    exact_width,
    if_rare,
    unit_mean,
)
from cases._points import clustered_hits, names
from framework import Covers, Happens, case, false_claim, true_claim
from ranges import FEWER_SCENES, Odds, Whole

from snellen import study
from snellen.kinds.detector import position_errors
from snellen.kinds.detector.detection.scores import Level, Scores
from snellen.kinds.detector.detection.study import CONTRASTS
from snellen.kinds.detector.honesty import scatter_check
from snellen.kinds.detector.honesty import study as honesty
from snellen.kinds.detector.honesty.pulls import Shot
from snellen.kinds.detector.localisation import exhibits
from snellen.kinds.detector.stimuli import NOISE

FAMILY = "Detectors on drawn scenes"
FEATURES, SIGMA = 24, 0.2


def directions(rng, shape):
    angles = rng.uniform(0, math.tau, shape)
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def clustered_errors(rng, law, scenes, points, dimensions, spread, correlation):
    """Of variance 1, part of which a scene's points share, in scenes of unequal difficulty."""
    own, shared = (errors(rng, law, (scenes, n, dimensions)) for n in (points, 1))
    return (math.sqrt(1 - correlation) * own + math.sqrt(correlation) * shared) * difficulties(
        rng, scenes, spread
    )[:, None, None]


def placed(rng, scenes, law, feature, offset, along, missed, spread, correlation):
    """Localisation's rows, for a detector whose scatter is that of the bound."""
    dimensions, axes = 1 if feature == "edge" else 2, directions(rng, (scenes, FEATURES))
    bias = offset + along * axes
    bias = (bias * axes).sum(axis=-1, keepdims=True) if feature == "edge" else bias
    seen = bias + SIGMA * clustered_errors(rng, law, scenes, FEATURES, dimensions, spread, correlation)
    lost = clustered_hits(rng, np.full(scenes, FEATURES), missed, correlation)
    seen[np.arange(FEATURES) < lost[:, None]] = np.nan
    bounds = np.full((scenes, FEATURES), dimensions * SIGMA**2)
    return position_errors.measure(names(scenes), seen, axes, bounds, {"feature": feature})


@case(FAMILY, draws=16, feature=("corner", "edge"), missed=Odds(0.005, 0.5))
def localisation(rng, scenes, spread, correlation, law, feature, missed):
    offset, along, dimensions = np.array([0.04, -0.03]), 0.05, 1 if feature == "edge" else 2
    rows = placed(rng, scenes, law, feature, offset, along, missed, spread, correlation)
    scatter = dimensions * SIGMA**2
    square = scatter + offset @ offset * dimensions / 2 + along**2
    for metric, truth in (
        ("rms_error", square**0.5),
        ("scatter", scatter**0.5),
        ("efficiency", scatter / square),
    ):
        yield Covers(f"`{metric}`", rows[metric], truth, log=True)
    for metric, truth in ("bias_x", offset[0]), ("bias_y", offset[1]), ("bias_axis", along):
        yield Covers(f"`{metric}`", rows[metric], truth)
    yield Covers(
        "`miss_rate`",
        rows["miss_rate"],
        missed,
        oracle=clustered_width(missed, np.full(scenes, FEATURES), correlation),
    )
    turns = clustered_errors(rng, law, scenes, FEATURES, 1, spread, correlation)[..., 0]
    yield Covers(
        "`orientation_error`", position_errors.orientation_error(names(scenes), turns, {}), 1, log=True
    )


@case(FAMILY, draws=4, bias=(0.0, 0.1, 0.1))
@case(FAMILY, draws=2, scenes=96, bias=0.2)
def findings_of_bias(rng, scenes, spread, correlation, law, bias):
    """A bias of 0.1 px is the most that is not worth a word."""
    rows = placed(rng, scenes, law, "corner", np.array([bias, -bias]), bias, 0.01, spread, correlation)
    codes = [finding.code for finding in exhibits.findings({"corner": [rows]})]
    codes += ["constant-offset"] * bool(exhibits.biases({"corner": [rows]}))  # if photographs confirm it
    for code in "constant-offset", "axis-bias":
        if bias > 0.1:
            yield Happens(f"`{code}` at 0.2 px", code in codes, at_least=0.95)
        else:
            yield Happens(f"`{code}` up to 0.1 px", code in codes, at_most=0.05)
    yield Happens("`beats-bound` at or under the bound", "beats-bound" in codes, at_most=0.05)


# A feature scores its contrast over 10, with noise, and is reported above CUT, as are FALSE places of each scene.
CUT, FALSE, PLACES, PIXELS, BUDGET = 1.0, 120, 1500, 240_000, 100


def scores(rng, law, scenes, spread):
    contrasts = np.repeat(CONTRASTS, 8)
    found = contrasts / 10 * difficulties(rng, scenes, spread)[:, None] + 0.5 * errors(
        rng, law, (scenes, len(contrasts))
    )
    return contrasts, np.where(found > CUT, found, -np.inf)


@functools.cache
def true_rates(law, spread):
    """The detection rate, the ROC area, the threshold, and each contrast's rate above it."""
    found, threshold = (
        scores(np.random.default_rng(0), law, 20_000, spread)[1],
        CUT + math.log(FALSE / BUDGET * 1e6 / PIXELS),
    )
    accepted = FALSE / 2 / PLACES
    outscored = np.where(found > CUT, 1 - accepted * np.exp(CUT - np.maximum(found, CUT)), (1 - accepted) / 2)
    return (
        np.mean(found > CUT),
        outscored.mean(),
        threshold,
        (found > threshold).reshape(-1, 6, 8).mean(axis=(0, 2)),
    )


@case(FAMILY, scenes=FEWER_SCENES)
def detection(rng, scenes, spread, law):
    """As many scenes again set the threshold."""
    contrasts, found = scores(rng, law, 2 * scenes, spread)
    seen = []
    for own, count in zip(found, rng.poisson(FALSE * unit_mean(rng, len(found), 1.5 * spread)), strict=True):
        false = CUT + rng.exponential(size=count)
        negatives = false[: min(rng.binomial(count, 0.5), PLACES)]
        seen.append(Scores(own, contrasts, negatives, false, -np.inf, PLACES, count, PIXELS))
    level = Level(2, BUDGET, names(len(seen)), seen)
    rate, area, threshold, by_contrast = true_rates(law, spread)
    above = 1e6 / PIXELS * FALSE * math.exp(CUT - level.threshold.value)
    truths = (rate, 1e6 * FALSE / PIXELS, area, threshold, by_contrast.mean(), above)
    for row, truth in zip(level.measure(False), truths, strict=True):
        yield Covers(f"`{row.metric}`", row, truth)
    # The two contrasts whose rates are near 0.01, and the one that the threshold cuts through.
    rows = level.by_contrast(CONTRASTS)
    yield Covers("`detection_rate_at_budget`, of a middling contrast", rows[2], by_contrast[2])
    for i, which in (1, "faint"), (4, "strong"):
        exact = exact_width(by_contrast[i], 8 * scenes)
        yield Covers(
            f"`detection_rate_at_budget`, of a {which} contrast",
            rows[i],
            by_contrast[i],
            oracle=exact,
            limit=if_rare(by_contrast[i], scenes),
        )


def stated_scenes(rng, law, factor, scenes=48, levels=4):
    """Of one type of feature, at standard effort. Stated errors grow with the noise and differ between features."""
    stated = 0.02 * 2 ** np.arange(levels)[:, None] * unit_mean(rng, (scenes, 1, FEATURES), 0.4)
    pulls = factor * errors(rng, law, (scenes, levels, FEATURES, 2))
    pulls *= difficulties(rng, scenes, 0.1)[:, None, None, None]
    covariances, axes = stated[..., None, None] ** 2 * np.eye(2), directions(rng, (scenes, FEATURES))
    return [
        Shot(name, "blob", NOISE[j], FEATURES, pulls[i, j], covariances[i, j], axes[i])
        for i, name in enumerate(names(scenes))
        for j in range(levels)
    ]


@case(FAMILY, draws=1)
def true_covariance(rng, law):
    overall, *_ = honesty.judge(stated_scenes(rng, law, 1))
    yield from true_claim("`covariance`", overall.verdict)


@case(FAMILY, draws=2, factor=(0.5, 2))
def false_covariance(rng, law, factor):
    """At a single noise level, which is the least evidence that a standard run can have."""
    overall, *_ = honesty.judge(stated_scenes(rng, law, factor, levels=1))
    yield from false_claim("`covariance`, σ wrong by 2", overall.verdict)
    if factor == 2:
        yield Happens("bias blamed where there is none", "Bias" in overall.verdict.reason, at_most=0.05)


@case(FAMILY, draws=4, scenes=(48, Whole(2, 47)))
def orientations(rng, scenes, law):
    """At a single noise level too."""
    turns = errors(rng, law, (scenes, FEATURES, 1)) * difficulties(rng, scenes, 0.1)[:, None, None]

    def verdict(factor):
        pulls = dict(zip(names(scenes), factor * turns, strict=True))
        return study.audit_covariance(pulls, {}, claim="orientation_variance").verdict

    yield from true_claim("`orientation_variance`", verdict(1), scenes >= 48)
    yield from false_claim(
        "`orientation_variance`, σ wrong by 2 either way", verdict(rng.choice([0.5, 2])), scenes >= 48
    )


@functools.cache
def true_scatter(law):
    rng = np.random.default_rng(0)
    moves = errors(rng, law, (2, 300_000, 2)).sum(axis=0) * difficulties(rng, 300_000, 0.15)[:, None]
    return math.sqrt(np.median(np.sum(moves**2, axis=1) / 2) / math.log(4))  # the median of χ² in the plane


@case(FAMILY, draws=6, scenes=(12, Whole(2, 24)), factor=(1, 2))
def scatter_on_photographs(rng, scenes, law, factor):
    """The bundled photographs are 12. A point's scatter there is as stated, or twice that, in both copies."""
    offered = np.minimum(500, rng.integers(50, 1000, scenes))
    lost = np.minimum(clustered_hits(rng, offered, 0.2, 0.1), offered - 1)
    pulls = (
        factor * d * errors(rng, law, (2, n, 2)).sum(axis=0) / math.sqrt(2)
        for n, d in zip(offered - lost, difficulties(rng, scenes, 0.15), strict=True)
    )
    seen = [[scatter_check.Paired(own, n)] for own, n in zip(pulls, offered, strict=True)]
    fault = scatter_check.report(answer := study.Summary(), [5], names(scenes), seen)
    yield Covers("`unpaired`", answer.measurements[-1], 0.2)
    yield Covers("`scatter_scale`", answer.measurements[0], factor * true_scatter(law), log=True)
    if factor == 1:
        yield Happens("`covariance` on photographs: true claim refuted", bool(fault), at_most=0.05)
    elif scenes >= 12:
        name = "`covariance` on photographs, σ too small by 2: refuted"
        yield Happens(name, bool(fault), at_least=0.95)
