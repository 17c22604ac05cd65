"""The estimator studies' conclusions, from errors of a known law."""

import functools

import numpy as np
from cases._draws import (
    difficulties,
    errors,
    exact_width,
    if_rare,
    own_rates,
)
from framework import Covers, Happens, case, false_claim, true_claim
from ranges import SCENES, Between, Odds, Whole
from scipy import special

import snellen
from snellen import stats
from snellen.contracts.studies import Subject
from snellen.kinds.estimator import accuracy, breakdown, honesty, noise_laws, residuals
from snellen.kinds.estimator.outcomes import Outcomes
from snellen.kinds.estimator.trials import DRAWS, Setting
from snellen.study import Summary

FAMILY = "Estimators"
FEW = "a few scenes cannot place the share of outliers at which half of all scenes give way"
CONTEXT = snellen.Context(Subject("planted", "estimator"))


def setting(parameters, sweep=""):
    return Setting(
        "planted", [f"p{i}" for i in range(parameters)], [""] * parameters, 1.0, sweep, [], 100, True
    )


def outcomes(pulls, condition, *, stated=1.0, sizes=None, beyond=None):
    """From (scenes, draws, parameters) errors over the bound. ``sizes`` is each scene's bound."""
    scenes, _, parameters = pulls.shape
    sizes = np.ones((scenes, 1)) if sizes is None else sizes[:, None]
    names, bounds = [f"case-{i}" for i in range(scenes)], np.repeat(sizes**2, parameters, axis=1)
    squares = (pulls**2).mean(axis=2)
    return Outcomes(condition, names, pulls * sizes[..., None], pulls / stated, squares, bounds, beyond)


def drawn(rng, study, scenes, parameters, law):
    return errors(
        rng, law, (scenes, setting(parameters).draws(CONTEXT, getattr(study, "DRAWS", DRAWS)), parameters)
    )


def first(summary, metric):
    return next(row for row in summary.measurements if row.metric == metric)


def codes(summary):
    return {finding.code for finding in summary.findings}


@case(FAMILY, draws=12, parameters=Whole(1, 8), missed=Odds(0.005, 0.2))
def accuracies(rng, scenes, spread, correlation, law, parameters, missed):
    """Fully efficient and without bias, on cases that differ in difficulty, and missing some of the trials."""
    study = accuracy
    pulls = drawn(rng, study, scenes, parameters, law)
    pulls[rng.random(pulls.shape[:2]) < own_rates(rng, scenes, missed, correlation)[:, None]] = np.nan
    seen = outcomes(pulls, {"noise": 1.0}, sizes=difficulties(rng, scenes, spread))
    summary = study.answer(setting(parameters), [seen])
    for metric, truth in ("efficiency", 1.0), ("rms_error", 1.0), ("bias", 0.0), ("relative_bias", 0.0):
        yield Covers(f"`{metric}`", first(summary, metric), truth, log=bool(truth))
    trials = pulls[..., 0].size / (1 + correlation * (pulls.shape[1] - 1))
    yield Covers("`miss_rate`", first(summary, "miss_rate"), missed, oracle=exact_width(missed, trials))
    yield Happens("`biased` or `beats-bound`, where neither holds", bool(codes(summary)), at_most=0.05)


@case(FAMILY, draws=4, scenes=48)
def faults(rng, scenes, law):
    study = accuracy
    pulls = drawn(rng, study, scenes, 2, law)
    for code, fault, wrong in (
        ("biased", "a bias of σ/2", pulls + 0.5),
        ("beats-bound", "half the least σ", pulls / 2),
    ):
        summary = study.answer(setting(2), [outcomes(wrong, {"noise": 1.0})])
        yield Happens(f"`{code}`, at {fault}", code in codes(summary), at_least=0.95)


@case(FAMILY, draws=12)
def growth(rng, scenes, law):
    study, powers = accuracy, rng.normal(2, 0.1, (scenes, 1, 1))
    seen = [
        outcomes(drawn(rng, study, scenes, 1, law) * depth**powers, {"noise": 1, "depth": depth})
        for depth in (1, 4, 16)
    ]
    summary = Summary()
    accuracy._growth(summary, setting(1, "depth"), seen)
    yield Covers("`growth_exponent`", first(summary, "growth_exponent"), 2.0)


@case(FAMILY, draws=4, scenes=(48, Whole(2, 47)), parameters=Whole(1, 8))
def covariances(rng, scenes, law, parameters):
    """Every condition has the same draws of noise, so that one stands for all."""
    study = honesty
    pulls = drawn(rng, study, scenes, parameters, law)
    true, small, large = (
        study.answer(setting(parameters), [outcomes(pulls, {"noise": 1.0}, stated=stated)]).verdicts[0]
        for stated in (1, 0.5, 2)
    )
    yield from true_claim("`covariance`", true, scenes >= 48)
    yield from false_claim("`covariance`, σ half the truth", small, scenes >= 48)
    yield from false_claim("`covariance`, σ twice the truth", large, scenes >= 48)


@case(FAMILY, draws=4, scenes=48, fault=("none", "tails", "bias", "covariance"))
def laws_of_noise(rng, scenes, fault):
    """A bias or a wrong covariance shows under the last law.

    The errors of a fit to many rows are Gaussian. Those of a fit to very few keep the tails of the noise: its
    covariance is then right, but its 95% regions hold about 91%, which the study may rightly say.
    """
    study = noise_laws
    shape = drawn(rng, study, scenes, 2, "Gaussian").shape
    pulls = list(rng.normal(size=(4, *shape)))
    if fault == "tails":
        pulls[1:3] = rng.exponential(size=shape) - 1, rng.laplace(0, 0.5**0.5, shape)
    pulls[-1] = pulls[-1] * (2 if fault == "covariance" else 1) + 0.5 * (fault == "bias")
    conditions = [{"noise": 1.0, "law": law} for law in noise_laws.LAWS]
    said = study.answer(setting(2), list(map(outcomes, pulls, conditions)))
    praised = "correlated" in "".join(said.strengths)
    if fault == "none":
        yield Happens("`noise-laws`: a weakness where there is none", bool(said.weaknesses), at_most=0.05)
        yield Happens("`noise-laws`: an honest covariance is a strength", praised, at_least=0.8)
    elif fault == "tails":
        blamed = any("error bars" not in own for own in said.weaknesses)
        yield Happens("`noise-laws`: tails are taken for a bias or a wrong covariance", blamed, at_most=0.05)
    else:
        name = "a bias of σ/2" if fault == "bias" else "a σ wrong by 2"
        yield Happens(f"`noise-laws`: {name} is a weakness", fault in "".join(said.weaknesses), at_least=0.95)


def limits(rng, point, scenes, draws):
    """The share of outliers at which each draw gives way."""
    return point * np.exp(0.3 * rng.normal(size=(scenes, 1, 1)) + 0.1 * rng.normal(size=(scenes, draws, 1)))


@functools.cache
def true_ratio(point, share, draws):
    """The mean logarithm of a scene's RMS error, and the share of the scenes in which a draw gives way."""
    rng = np.random.default_rng(0)
    broken = share > limits(rng, point, 40_000, draws)[..., 0]
    squares = rng.chisquare(8, broken.shape) / 8 * np.where(broken, 100**2, 1)
    return np.log(squares.mean(axis=1)).mean() / 2, broken.any(axis=1).mean()


@case(FAMILY, draws=6, scenes=Whole(6, 48), point=Between(0.12, 0.5))
def breaking(rng, scenes, point):
    """Each scene gives way about a share of its own, the same in all its draws."""
    study = breakdown
    pulls = drawn(rng, study, scenes, 8, "Gaussian")
    gives_way = limits(rng, point, scenes, pulls.shape[1])
    seen = [
        outcomes(
            pulls * np.where(share > gives_way, 100, 1), {"noise": 1.0, "outliers": share}, stated=np.nan
        )
        for share in breakdown.SHARES
    ]
    summary = study.answer(setting(8), seen)
    half = pulls[0].size / 2
    typical = np.sqrt(np.exp(special.digamma(half)) / half)  # the geometric mean of the root of χ²/k
    yield Covers("`error_ratio`", first(summary, "error_ratio"), typical, log=True)
    yield Covers(
        "`breakdown_point`", first(summary, "breakdown_point"), point, oracle=0.1, limit=FEW * (scenes < 12)
    )  # the step between shares
    ratios = [row for row in summary.measurements if row.metric == "error_ratio"]
    for share in 0.1, 0.2, 0.3:
        logarithm, spoilt = true_ratio(point, share, pulls.shape[1])
        # A scene that gives way has 100 times the error, so the oracle is that of the share of such scenes.
        oracle = np.log(100) * exact_width(spoilt, scenes)
        row = ratios[breakdown.SHARES.index(share)]
        yield Covers(
            f"`error_ratio`, with {share:.0%} outliers", row, np.exp(logarithm), oracle=oracle, log=True
        )
    failing = special.ndtr(np.log(0.3 / point) / np.hypot(0.3, 0.1))
    row = next(row for row in summary.measurements if row.headline == "Fails with 30% outliers")
    yield Covers("`failure_rate`", row, failing, oracle=exact_width(failing, scenes))


@functools.cache
def beyond(scale):
    """The chance of a Gaussian residual in each band of sizes, the largest first."""
    return np.diff([0, *(stats.gaussian_tail(t / scale) for t in residuals.THRESHOLDS[::-1]), 1])


@case(FAMILY, draws=6, scenes=(48, SCENES), residuals_in_each=Whole(16, 400))
def tails(rng, scenes, residuals_in_each):
    for scale in 1, 2:
        counts = rng.multinomial(residuals_in_each, beyond(scale), scenes).cumsum(axis=1)[:, ::-1]
        seen = outcomes(np.zeros((scenes, 1, 1)), {"noise": 1.0}, beyond=np.stack([counts] * 2, axis=1))
        summary = residuals.answer(setting(1), [seen])
        if scale == 1:
            row = summary.measurements[-1]
            yield Covers(
                "`residuals_beyond` 3σ",
                row,
                row.chance,
                oracle=exact_width(row.chance, counts[:, 0].sum()),
                limit=if_rare(row.chance, scenes),
            )
            yield Happens("`excess-residuals`, of a right fit", bool(codes(summary)), at_most=0.05)
        elif scenes >= 48:
            yield Happens("`excess-residuals`, at twice the noise", bool(codes(summary)), at_least=0.95)
