"""The detector studies that show photographs: repeatability, invariance, boundaries, error models and cost."""

import functools

import numpy as np
from cases._draws import (
    clustered_width,
    errors,
    if_rare,
    own_rates,
    sizes,
    unit_mean,
)
from cases._points import clustered_hits, context, names
from framework import Covers, Happens, case, false_claim, true_claim
from ranges import FEWER_SCENES, Between, Log, Whole
from scipy import optimize, special

from snellen import stats, study
from snellen.data.perturbations import BUILT_IN
from snellen.kinds.detector import boundaries, cost, invariance
from snellen.kinds.detector.error_model import validation
from snellen.kinds.detector.honesty import between_views
from snellen.kinds.detector.honesty.real_pairs import Residuals
from snellen.kinds.detector.localisation import camera
from snellen.kinds.detector.repeatability import exhibits
from snellen.kinds.detector.repeatability import scores as repeat_scores
from snellen.stats.cameras.image_noise import SensorNoise

FAMILY, MODELS = "Detectors on photographs", "Error models"
BLUR = study.Sweep("blur", BUILT_IN["blur"], BUILT_IN["blur"].levels)
CHANCE = 0.07
SKEWED_GAPS = "12 photographs seldom suffice to show that an error model is good; the datasheet asks for more"


def pair_scores(rng, offered, repeated, chance=CHANCE, spread=0.55):
    """A score for each scene. A repeat lies 0.5 px away on average, but further in some scenes."""
    distance = (
        rng.gamma(np.maximum(2 * repeated, 1e-9), 0.25)
        * unit_mean(rng, len(offered), spread)
        * (repeated > 0)
    )
    return np.column_stack([repeated, offered, np.full(len(offered), chance), distance, offered, repeated])


@case(FAMILY, draws=24, points=Whole(20, 600), spread=Between(0, 0.7))
def repeatability(rng, scenes, points, uneven, spread, correlation, rate):
    """`retention` and `repeatability_by_count` are the same function of other counts."""
    offered = np.minimum(sizes(rng, scenes, points, uneven), 500)
    scores = pair_scores(rng, offered, clustered_hits(rng, offered, rate, correlation), spread=spread)
    rows = repeat_scores.measure(names(scenes), scores, {})
    yield Covers(
        "`repeatability`",
        rows.repeatability,
        rate,
        oracle=clustered_width(rate, offered, correlation),
        limit=if_rare(rate, scenes),
    )
    yield Covers("`localisation_error`", rows.error, 0.5, log=True)


def under_blur(toughness):
    """(scenes, levels) repeatability, from the unchanged image on."""
    return CHANCE + (0.999 - CHANCE) / (1 + (np.r_[0, BLUR.levels] / toughness[:, None]) ** 2)


@functools.cache
def true_envelope(usual, spread):
    toughness = usual * np.exp(spread * special.ndtri((np.arange(10_000) + 0.5) / 10_000))
    curve = under_blur(toughness).mean(axis=0)
    return np.interp(-(1 + CHANCE) / 2, -curve, np.r_[0, BLUR.levels])


@case(FAMILY, toughness=Log(1, 2.5))
def envelope(rng, scenes, uneven, spread, toughness):
    offered = np.minimum(sizes(rng, scenes, 600, uneven), 500)
    unchanged, *rows = (
        repeat_scores.measure(names(scenes), pair_scores(rng, offered, rng.binomial(offered, rates)), {})[0]
        for rates in under_blur(toughness * np.exp(spread * rng.standard_normal(scenes))).T
    )
    yield Covers(
        "`envelope`", repeat_scores.envelope(BLUR, unchanged, rows), true_envelope(toughness, spread)
    )


@case(FAMILY, scenes=Whole(12, 48), points=Whole(100, 500), times_chance=(1, 3))
def at_chance(rng, scenes, points, times_chance):
    offered, chance = np.full(scenes, points), stats.chance_repeatability(points, points, 3, 512 * 384)
    scores = pair_scores(rng, offered, rng.binomial(offered, times_chance * chance), chance)
    exhibits.sentences(said := study.Summary(), repeat_scores.measure(names(scenes), scores, {})[0], {})
    if times_chance == 1:
        yield Happens("`at-chance` for random points", bool(said.findings), at_least=0.95)
    else:
        yield Happens("`at-chance` at three times chance", bool(said.findings), at_most=0.05)


def survival(rng, scenes, ratio, tests, correlation=0.05):
    """The measurements of an invariance's tests. 90% of the points survive the control."""
    control = own_rates(rng, scenes, 0.9, 0.03)[:, None]
    own = own_rates(rng, scenes, ratio, correlation)[:, None] * np.ones(tests)
    changed = rng.binomial(invariance.POINTS, control * own) / invariance.POINTS
    return [invariance.measure(names(scenes), np.column_stack([own, control]), {}) for own in changed.T]


@case(FAMILY, draws=24)
def invariance_ratio(rng, scenes, correlation, rate):
    exact = clustered_width(rate, np.full(scenes, invariance.POINTS), correlation) if rate < 0.5 else None
    yield Covers("`invariance`", survival(rng, scenes, rate, 1, correlation)[0], rate, oracle=exact)


@case(FAMILY, scenes=(12, Whole(2, 48)), ratio=(0.5, 0.85))
def invariance_claim(rng, scenes, ratio):
    verdict = invariance.judge(
        "rotation", dict(zip(("45°", "20°"), survival(rng, scenes, ratio, 2), strict=True))
    )
    if ratio > invariance.TOLERANCE:
        yield from true_claim("`invariant:…`, keeping 85%", verdict, scenes >= 12)
    else:
        yield from false_claim("`invariant:…`, keeping half", verdict, scenes >= 12)


def drawn_counts(rng, images, uneven, spread):
    """The counts at 12 thresholds and between the people, for images that differ in size, texture and clarity."""
    drawn = sizes(rng, images, 10_000, uneven)[:, None]
    strictness = np.linspace(-3, 4, 12) + rng.normal(0, 2 * spread, (images, 1))
    recalled = drawn * special.expit(-strictness) * own_rates(rng, images, 0.9, 0.1)[:, None]
    false = drawn * 0.12 * unit_mean(rng, (images, 1), 0.7) * np.exp(-1.2 * np.maximum(strictness, -1.5))
    counts = np.stack([recalled, np.broadcast_to(drawn, false.shape), recalled, recalled + false], axis=-1)
    agreed = np.column_stack([own_rates(rng, images, rate, 0.05) for rate in (0.72, 0.9)])
    return counts, drawn * np.insert(agreed, [1, 2], 1, axis=1)


@functools.cache
def true_boundaries(uneven, spread):
    counts, humans = drawn_counts(np.random.default_rng(0), 50_000, uneven, spread)
    benchmark, total = boundaries.benchmark, counts.sum(axis=0)
    ois, people = (boundaries._f(own.sum(axis=0)) for own in (benchmark.at_own_best(counts), humans))
    return benchmark.best_f(total), ois, benchmark.average_precision(total), people


@case(FAMILY, draws=6, scenes=FEWER_SCENES)
def boundary_scores(rng, scenes, uneven, spread):
    rows = boundaries.measure(names(scenes), *drawn_counts(rng, scenes, uneven, spread))
    for row, truth in zip(rows, true_boundaries(uneven, spread), strict=True):
        yield Covers(f"`{row.metric}`", row, truth)


def held_out(rng, scenes, gap, points, scale=1, uneven=20, law="t3"):
    """Each scene's prediction is off by a gap that is skewed as real ones are, about as wide as its mean."""
    gaps, outliers = np.minimum(rng.gamma(1.2, gap / 1.2, scenes), 0.4), own_rates(rng, scenes, 0.1, 0.03)
    gains, tests = 0.5 + 0.25 * errors(rng, law, scenes), []
    for name, n, off, share, gain in zip(
        names(scenes), sizes(rng, scenes, points, uneven), gaps, outliers, gains, strict=True
    ):
        pulls, found = scale * errors(rng, "Gaussian", (n, 2)), np.arange(2 * n) < n
        tests.append(
            validation.Tested(
                name, 5, False, pulls, gain * n, share * n, np.full(2 * n, 0.5 + off), found, 2 * n
            )
        )
    return tests


@case(MODELS, scenes=FEWER_SCENES, points=Whole(10, 100), gap=Log(0.01, 0.06))
def error_model(rng, scenes, points, uneven, law, gap):
    rows = {
        row.metric: row for row in validation.measure(held_out(rng, scenes, gap, points, 1, uneven, law), {})
    }
    for metric in "repeatability_error", "retention_error":
        yield Covers(f"`{metric}`", rows[metric], gap, log=True)
    yield Covers("`log_likelihood_gain`", rows["log_likelihood_gain"], 0.5)
    yield Covers("`outlier_share`", rows["outlier_share"], 0.1, log=True)


@case(MODELS, draws=2, scenes=12, gap=(0.025, 0.1), scale=1)
@case(MODELS, draws=1, scenes=12, gap=0.025, scale=2)
def error_model_sentence(rng, scenes, gap, scale):
    """The gap is half or twice the tolerance. A standard run holds out 12 photographs."""
    validation.report(said := study.Summary(), held_out(rng, scenes, gap, 50, scale))
    if (gap, scale) == (0.025, 1):
        yield Happens(
            "a good error model is a strength", bool(said.strengths), at_least=0.8, limit=SKEWED_GAPS
        )
        yield Happens("a good error model is a weakness", bool(said.weaknesses), at_most=0.05)
    elif scale == 2:
        yield Happens("an error model with σ wrong by 2 is a weakness", bool(said.weaknesses), at_least=0.95)
    else:
        yield Happens("an error model with twice the gap is a strength", bool(said.strengths), at_most=0.05)


def real_pairs(rng, scenes, scale, spread=0.15):
    """Three pairs a scene. The scenes' own scales scatter about ``scale``: by 15% on real buildings."""
    pairs = []
    for name, own in zip(names(scenes), scale * rng.lognormal(0, spread, scenes), strict=True):
        for count in rng.integers(100, 600, 3):
            stated = rng.lognormal(-1.5, 0.4, count)
            pairs.append(Residuals(name, own * stated * rng.normal(size=count), stated))
    return between_views.on_pairs(pairs)


@case(MODELS, draws=4, scenes=Whole(2, 16), spread=Between(0, 0.3))
def error_between_views(rng, scenes, spread):
    scales = np.exp(spread * special.ndtri(np.linspace(0, 1, 401)[1::2]))
    median = optimize.brentq(lambda x: special.ndtr(x / scales).mean() - 0.75, 0.1, 2)
    figures = real_pairs(rng, scenes, 1, spread)
    yield Covers("`view_error_scale`", figures.scale, median / special.ndtri(0.75), log=True)
    yield Covers("`view_coverage_95`", figures.coverage, 2 * special.ndtr(1.96 / scales).mean() - 1)


@case(MODELS, draws=2, scenes=12, scale=(1, 2))
def claim_between_views(rng, scenes, scale):
    verdict = real_pairs(rng, scenes, scale).verdict()
    yield from (true_claim if scale == 1 else false_claim)("covariances between views", verdict)


@case(FAMILY, draws=12)
def your_camera(rng, scenes, spread, law):
    """Some scenes are soft or textured, which raises their readings. A burst is one of 8 at most."""
    truths = {"image_blur": 1.2, "image_contrast": 60, "image_noise": 3}
    values = unit_mean(rng, (scenes, 3), spread * np.array([1, 1, 1.5])) * list(truths.values())
    readings = [camera.Reading(*own, level=100) for own in values]
    for row in camera.measure(names(scenes), readings, {}, 255):
        yield Covers(f"`{row.metric}`", row, truths[row.metric], log=True)
    if scenes <= 8:
        sensors = [0.2, 2] * (1 + 0.05 * errors(rng, law, (scenes, 2)))
        bursts = {
            name: SensorNoise(gain, read**2 + 1 / 12)
            for name, (gain, read) in zip(names(scenes), sensors, strict=True)
        }
        yield Covers("`gain`", camera.measure(names(scenes), readings, bursts, 255)[3], 0.2)
        yield Covers("`read_noise`", camera.measure(names(scenes), readings, bursts, 255, dark=bursts)[4], 2)


@case(FAMILY, draws=4, effort=("quick", "standard"))
def time_and_memory(rng, spread, effort):
    """One call in 20 is disturbed, and takes twice as long."""
    given = context(effort=effort)
    scenes, counts = [view.scene for view in cost._views(given)], list(cost._sizes(given).values())
    values = unit_mean(rng, (len(scenes), 1), spread) * (1 + (rng.random((len(scenes), len(counts))) < 0.05))
    for count, own in list(zip(counts, values.T, strict=True))[1::2]:
        row = cost.Cost.times[0].over(scenes[:count], own[:count])
        yield Covers(f"`time`, of {row.n} scenes", row, 1.05, log=True)
