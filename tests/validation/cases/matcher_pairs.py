"""The matcher studies: matching, geometry, honesty and the mismatch model."""

import functools
import math
from types import SimpleNamespace

import numpy as np
from cases._draws import (
    clustered_width,
    count_width,
    difficulties,
    errors,
    exact_width,
    if_rare,
    sizes,
    unit_mean,
)
from cases._points import clustered_hits, context, names
from framework import Covers, Happens, case, false_claim, true_claim
from ranges import FEWER_SCENES, Log, Odds, Whole

from snellen import study
from snellen.kinds.matcher import chance, geometry, honesty, stimuli
from snellen.kinds.matcher.matched_pairs import RIGHT, Depths, Tally
from snellen.kinds.matcher.matching import exhibits
from snellen.kinds.matcher.matching.scores import Scorer
from snellen.kinds.matcher.model import scores as model_scores
from snellen.stats.mismatch_model import Law
from snellen.study import audits

FAMILY = "Matchers"
SCORER = Scorer(chance.blind_moves([]))
ANYWHERE = math.pi * np.square(chance.THRESHOLDS) / (384 * 288)
LUCK = chance.Luck(ANYWHERE, 0 * ANYWHERE, np.empty((0, 2)), np.empty((0, 2)), 2)


def records(judged, correct, possible=None):
    """A scene's own points are twice its matches, unless they are given."""
    possible = 2 * judged if possible is None else possible
    return [
        Tally(scene, "", np.full(len(chance.THRESHOLDS), right), n, own, LUCK)
        for scene, n, right, own in zip(names(len(judged)), judged, correct, possible, strict=True)
    ]


@case(FAMILY, draws=20, points=Whole(60, 1500))
def matching(rng, scenes, points, uneven, correlation, rate):
    possible = sizes(rng, scenes, points, uneven)
    judged = np.maximum(clustered_hits(rng, possible, 0.5, 0.05), 1)
    seen = records(judged, clustered_hits(rng, judged, rate, correlation), possible)
    rows, exact = SCORER.within(RIGHT, seen, {}), clustered_width(rate, judged, correlation)
    yield Covers("`precision`", rows.precision, rate, oracle=exact, limit=if_rare(rate, scenes))
    yield Covers("`recall`", rows.recall, rate / 2, oracle=exact / 2 if rate < 0.1 else None)
    oracle = points / 2 * exact if rate < 0.1 else None
    yield Covers("`correct_matches`", rows.correct, rate * points / 2, log=not oracle, oracle=oracle)


@case(FAMILY, scenes=FEWER_SCENES, points=Whole(30, 500))
def by_score(rng, scenes, points, uneven):
    """A match is right with the chance of its score, from 0 to 1, raised to a power that is its scene's own."""
    judged, powers, seen = sizes(rng, scenes, points, uneven), rng.uniform(0.1, 0.9, scenes), []
    for pair, power in zip(records(judged, judged), powers, strict=True):
        score = rng.random(pair.judged)
        seen.append(pair._replace(score=score, right=rng.random(len(score)) < score**power))
    rows = SCORER.against_score(2, seen, {})[1]
    least, exponents = rows.precision.condition["score"], np.linspace(1.1, 1.9, 161)
    share = np.mean((1 - least**exponents) / exponents)
    for row, truth in zip(rows, (share / (1 - least), points * share, share / 2), strict=True):
        yield Covers(f"`{row.metric}`", row, truth, log=row is rows.correct)


@case(FAMILY, draws=4, scenes=Whole(12, 48), times_chance=(1, 100))
def at_chance(rng, scenes, times_chance):
    judged = sizes(rng, scenes, 400)
    seen = records(judged, rng.binomial(judged, times_chance * math.pi * RIGHT**2 / (384 * 288)))
    said = study.Summary()
    exhibits.say_of_sweeps(said, SCORER.within(RIGHT, seen, {}), {}, [])
    if times_chance == 1:
        yield Happens("`at-chance` for random matches", bool(said.findings), at_least=0.95)
    else:
        yield Happens("`at-chance` at 100 times chance", bool(said.findings), at_most=0.05)


def corner_errors(rng, scenes, usual, spread):
    """Four ever harder warps of each scene. One fit in 100 fails."""
    own = (
        usual
        * np.array([0.5, 1, 2, 4])
        * np.exp(rng.normal(0, 2 * spread, (scenes, 1)) + rng.normal(0, 0.5, (scenes, 4)))
    )
    return np.where(rng.random(own.shape) < 0.01, np.inf, own).ravel()


@functools.cache
def true_geometry(usual, spread):
    own = corner_errors(np.random.default_rng(0), 200_000, usual, spread)
    return np.mean(own <= RIGHT), np.maximum(1 - own / RIGHT, 0).mean()


@case(FAMILY, draws=16, usual_error=Log(0.1, 4))
def homographies(rng, scenes, spread, usual_error):
    own = corner_errors(rng, scenes, usual_error, spread)
    rows = geometry.homography_figures(np.repeat(names(scenes), 4), own, {}, RIGHT)
    accuracy, area = true_geometry(usual_error, spread)
    # An interval must allow for the failed fit that the sample lacks, so the oracle's is that of a rate.
    exact = exact_width(accuracy, 4 * scenes) if usual_error < 1 else None
    yield Covers("`homography_accuracy`", rows[0], accuracy, oracle=exact)
    yield Covers("`homography_area`", rows[1], area, oracle=exact, limit=if_rare(0.01, scenes))


@case(FAMILY, draws=12, rate=Odds(0.005, 0.3))
def depths(rng, scenes, uneven, spread, correlation, rate):
    """`disparity_error` is the same function of other medians."""
    counts, medians = sizes(rng, scenes, 400, uneven), 0.005 * unit_mean(rng, scenes, 1.5 * spread)
    seen = [
        Depths(median, median, n, far)
        for median, n, far in zip(
            medians, counts, clustered_hits(rng, counts, rate, correlation), strict=True
        )
    ]
    depth, _, outliers = geometry.depth_figures(names(scenes), seen, {})
    yield Covers("`depth_error`", depth, 0.005, log=True)
    yield Covers("`depth_outliers`", outliers, rate, oracle=clustered_width(rate, counts, correlation))


def probabilities(rng, scenes, points, uneven):
    """Each match's true chance, its outcome and its scene. Most are nearly sure, and some scenes are harder."""
    counts = sizes(rng, scenes, points, uneven)
    doubt = np.repeat(rng.uniform(4, 12, scenes), counts)
    chance = 1 - 0.9 * rng.random(counts.sum()) ** doubt
    return chance, rng.random(len(chance)) < chance, np.repeat(np.arange(scenes), counts)


@functools.cache
def true_log_loss():
    doubt = 0.9 * ((np.arange(4000) + 0.5) / 4000) ** np.linspace(4, 12, 201)[:, None]
    return np.mean(-doubt * np.log(doubt) - (1 - doubt) * np.log1p(-doubt))


@case(FAMILY, draws=12, points=Whole(10, 500))
def log_loss(rng, scenes, points, uneven):
    row = honesty.log_loss(*probabilities(rng, scenes, points, uneven), names(scenes), {})
    yield Covers("`log_loss`", row, true_log_loss(), log=True)


@case(FAMILY, draws=6, scenes=(25, Whole(2, 24)), stated=("truly", "twice as sure"))
def probability(rng, scenes, uneven, stated):
    """A standard run has one real scene, 12 synthetic ones and 12 photographs; real ones have more matches."""
    chance, right, unit = probabilities(rng, scenes, 300, uneven)
    said = chance if stated == "truly" else 1 - (1 - chance) / 2
    verdict = audits.audit_probability(said, right, unit, {}).verdict
    if stated == "truly":
        yield from true_claim("`probability`", verdict, scenes >= 25)
    else:
        yield from false_claim("`probability`, doubt halved", verdict, scenes >= 25)


@functools.cache
def corner_roots():
    """(8, 8) makes a fitted homography's pulls at the four corners, which are correlated, from independent ones."""

    def slopes(xy):
        """(2N, 8) how points move with the entries of a homography near the identity."""
        (x, y), one, zero = xy.T, np.ones(len(xy)), np.zeros(len(xy))
        rows = [[x, y, one, zero, zero, zero, -x * x, -x * y], [zero, zero, zero, x, y, one, -x * y, -y * y]]
        return np.transpose(rows, (2, 0, 1)).reshape(-1, 8)

    corners = np.array([[-4, -3], [4, -3], [-4, 3], [4, 3]], float)
    matches = slopes(np.random.default_rng(0).uniform(-1, 1, (500, 2)) * corners[-1])
    root = (slopes(corners) @ np.linalg.cholesky(np.linalg.inv(matches.T @ matches))).reshape(4, 2, 8)
    return np.linalg.solve(np.linalg.cholesky(root @ root.swapaxes(1, 2)), root).reshape(8, 8)


def exact_scenes(rng, law, factor, stage):
    """The synthetic scenes of a standard run, with pulls of one stage."""
    groups = {"homography": [stimuli.PLANES], "depth": [stimuli.STEREO]}.get(stage, stimuli.GROUPS)
    steps = [step for step in standard_steps() if step.group in groups]
    scales = factor * difficulties(rng, len(steps), 0.1)
    if stage == "homography":
        pulls = (rng.standard_normal((len(steps), 8)) @ corner_roots().T).reshape(-1, 4, 2)
    else:
        pulls = [errors(rng, law, (n, 1 if stage == "depth" else 2)) for n in sizes(rng, len(steps), 100)]
    stated = 0.1 * np.exp(0.3 * rng.standard_normal(len(steps)))
    seen = [
        honesty.Pulls(1, ["covariance"], {stage: scale * own}, 1, size)
        for scale, own, size in zip(scales, pulls, stated, strict=True)
    ]
    return list(zip(steps, seen, strict=True))


@functools.cache
def standard_steps():
    steps = [step for group in honesty.exact_scenes(context("matcher")) for step in group]
    return sorted(steps, key=lambda step: step.number)


@case(FAMILY, draws=3, stage="matches", factor=(0.5, 1, 2))
@case(FAMILY, draws=3, stage="depth", factor=(0.5, 1, 2))
@case(FAMILY, draws=3, stage="homography", law="Gaussian", factor=(0.5, 1, 2))
def covariances(rng, stage, law, factor):
    summary = study.Summary()
    honesty.report_covariances(summary, context("matcher"), exact_scenes(rng, law, factor, stage))
    claim = f"`{summary.verdicts[0].claim}`"
    if factor == 1:
        yield from true_claim(claim, summary.verdicts[0])
        for figure in summary.select(honesty.STATED_ERROR)[-1:]:  # which only the matches' own stage has
            yield Covers("`stated_error`", figure, 0.1, log=True)
    else:
        yield from false_claim(f"{claim}, σ wrong by 2", summary.verdicts[0])


@case(FAMILY, draws=20, mismatches=Log(0.05, 100))
def model_counts(rng, scenes, spread, mismatches):
    """The model sees most of what makes a scene hard, and predicts 1.2 times too many."""
    foreseen = mismatches * unit_mean(rng, scenes, 1.5 * spread)
    measured = rng.poisson(foreseen * unit_mean(rng, scenes, 0.75 * spread)).astype(float)
    total = scenes * mismatches
    exact = scenes * count_width(mismatches, scenes, 1.68 * spread)
    metric, own, predicted = model_scores.OUTCOMES[-1], names(scenes), 1.2 * foreseen
    yield Covers(
        "measured outcomes",
        model_scores.total(metric, own, measured, {"source": "measured"}),
        total,
        oracle=exact,
    )
    yield Covers(
        "predicted outcomes",
        model_scores.total(metric, own, predicted, {"source": "predicted"}),
        1.2 * total,
        log=True,
    )
    ratio = model_scores.ratio(model_scores.RATIOS[5], own, predicted, measured, {})
    yield Covers("`mismatch_ratio`, `rejection_ratio`", ratio, 1.2, log=True)


@case(FAMILY, scenes=FEWER_SCENES)
def model_inputs(rng, scenes, uneven, spread, correlation, law):
    corners, found = sizes(rng, scenes, 500, uneven), []
    true = np.maximum(clustered_hits(rng, corners, 0.6, correlation), 1)
    rivals = rng.poisson(true * 0.6 * 20 * unit_mean(rng, scenes, spread))
    medians = [0.95, 0.4] + [0.01, 0.1] * errors(rng, law, (scenes, 2))
    for name, n, right, wrong, (best, usual) in zip(
        names(scenes), corners, true, rivals, medians, strict=True
    ):
        table, law = SimpleNamespace(score=np.full(right, best)), Law(np.array([usual]), np.ones(1))
        found.append(
            SimpleNamespace(
                scene=name, table=table, true=np.ones(right, bool), wrong=law, counts=[n, n, right, wrong]
            )
        )
    for row, truth in zip(model_scores.inputs(found), (0.6, 20, 0.95, 0.4), strict=True):
        yield Covers(f"`{row.metric}`", row, truth)
    # `share_kept` and `predicted_mismatch_rate` are the same function of other counts.
    rate = model_scores.WRONG.over(names(scenes), clustered_hits(rng, corners, 0.01, correlation), corners)
    yield Covers(
        "`mismatch_rate`", rate, 0.01, oracle=clustered_width(0.01, corners, correlation, pooled=True)
    )
