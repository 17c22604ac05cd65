"""The audits of stated covariances and probabilities, which every kind shares."""

import functools

import numpy as np
from cases._draws import (
    difficulties,
    exact_width,
    if_rare,
    sizes,
)
from framework import Covers, Happens, case, false_claim, true_claim
from ranges import Between, Whole
from scipy import special

from snellen import stats
from snellen.study.audits import audit_covariance, audit_probability

FAMILY = "Stated errors and probabilities"


def pulls(rng, law, counts, spread, dimensions=2):
    """(N, d) for each scene. It is the pull's length that has the tail, as a bad fit spoils every axis."""
    own = (
        rng.standard_normal((counts.sum(), dimensions))
        * np.repeat(difficulties(rng, len(counts), spread), counts)[:, None]
    )
    if law != "Gaussian":
        own /= np.sqrt(rng.chisquare(int(law[1:]), (len(own), 1)) / (int(law[1:]) - 2))
    return np.split(own, np.cumsum(counts)[:-1])


@functools.cache
def population(law, spread):
    """The true scale and coverage, from so many pulls that their own error does not show."""
    squares = np.sum(np.square(pulls(np.random.default_rng(0), law, np.array([1_000_000]), 0)[0]), axis=1)
    squares *= difficulties(np.random.default_rng(1), len(squares), spread) ** 2
    return np.sqrt(np.median(squares) / special.chdtri(2, 0.5)), np.mean(squares <= special.chdtri(2, 0.05))


@case(FAMILY, draws=24)
def scales(rng, scenes, points, uneven, spread, law):
    own, (scale, inside) = (
        pulls(rng, law, sizes(rng, scenes, points, uneven), spread),
        population(law, spread),
    )
    yield Covers("`error_scale`", stats.error_scale(own), scale, log=True)
    yield Covers(
        "`coverage_95`",
        stats.coverage(own),
        inside,
        oracle=exact_width(inside, sum(map(len, own))) if scenes * points < 300 else None,
        limit=if_rare(inside, scenes),
    )


@case(FAMILY, scenes=24, points=Whole(48, 100), dimensions=(1, 2))
@case(FAMILY, draws=4, scenes=Whole(2, 23), dimensions=(1, 2))
def covariance(rng, scenes, points, uneven, law, dimensions):
    own, enough = pulls(rng, law, sizes(rng, scenes, points, uneven), 0.1, dimensions), scenes == 24
    true, small, large = (
        audit_covariance({str(i): factor * scene for i, scene in enumerate(own)}, {})
        for factor in (1, 2, 0.5)
    )
    yield from true_claim("covariance", true.verdict, enough)
    yield from false_claim("covariance, σ half the truth", small.verdict, enough)
    yield from false_claim("covariance, σ twice the truth", large.verdict, enough)
    yield Happens("a finding against a true covariance", bool(true.findings), at_most=0.05)
    if enough:
        yield Happens("`underconfident`, at twice the σ", codes(large) == ["underconfident"], at_least=0.95)
        # At half their σ, t3 errors have a scale of only 1.3, so it is mostly their tails that refute the claim.
        right = ["overconfident"] + ["heavy-tails"] * (law != "Gaussian")
        named = any(code in right for code in codes(small))
        yield Happens("`overconfident` or `heavy-tails`, at half the σ", named, at_least=0.95)


def codes(audit):
    return [finding.code for finding in audit.findings]


@case(FAMILY, draws=4, scenes=Whole(24, 48), points=Whole(48, 100), dimensions=(1, 2))
def tails(rng, scenes, points, uneven, dimensions):
    """Errors just too small for the tolerance; and errors whose median is right, but a third of which are gross."""
    own = dict(enumerate(pulls(rng, "Gaussian", sizes(rng, scenes, points, uneven), 0.1, dimensions)))
    verdict = audit_covariance({str(i): 0.79 * scene for i, scene in own.items()}, {}).verdict.verdict
    yield Happens("covariance, just outside the tolerance: supported", verdict == "supported", at_most=0.05)
    gross = {
        str(i): scene * np.where(rng.random((len(scene), 1)) < 1 / 3, 10, 0.65) for i, scene in own.items()
    }
    yield Happens(
        "`heavy-tails`, where a third are gross",
        codes(audit_covariance(gross, {})) == ["heavy-tails"],
        at_least=0.95,
    )


def forecasts(rng, scenes, points, uneven, kind, gap, spread):
    """Stated probabilities that are too high by ``gap`` on average, and by more or less in each scene."""
    unit = np.repeat(np.arange(scenes), sizes(rng, scenes, points, uneven) if points > 1 else 1)
    true = rng.uniform(0.2, 0.8, len(unit)) if kind == "middling" else 1 - 0.02 * rng.random(len(unit))
    own = true + np.minimum(true, 1 - true) * rng.uniform(-spread, spread, scenes)[unit]
    return true - gap, rng.random(len(unit)) < own, unit if points > 1 else None


FORECASTS = {"stated": ("middling", "near 0.99"), "gap": (0, Between(0, 0.15), Between(0, 0.15))}


@case(FAMILY, draws=24, points=Whole(5, 300), **FORECASTS)
@case(FAMILY, scenes=Whole(30, 2000), points=1, **FORECASTS)
def calibration(rng, scenes, points, uneven, spread, stated, gap):
    probability, correct, unit = forecasts(rng, scenes, points, uneven, stated, gap, spread)
    oracle = exact_width(0.99, len(correct)) if gap and stated != "middling" else None
    yield Covers(
        "`calibration_error`",
        stats.calibration_error(probability, correct, unit),
        gap,
        oracle=oracle,
        limit=if_rare(0.99, scenes) * (stated != "middling"),
    )
    if not gap:
        top = stats.reliability(probability, correct, unit)[-1]
        oracle = exact_width(top.stated, len(correct) / 10)
        yield Covers(
            "a bin of the reliability diagram",
            top.observed,
            top.stated,
            oracle=oracle,
            limit=if_rare(top.stated, scenes),
        )


@case(FAMILY, draws=4, scenes=(24, Whole(2, 23)), points=200, stated=("middling", "near 0.99"))
@case(FAMILY, draws=4, scenes=(3000, Whole(30, 2999)), points=1, stated=("middling", "near 0.99"))
def probability(rng, scenes, points, uneven, stated):
    true, correct, unit = forecasts(rng, scenes, points, uneven, stated, 0, 0.15)
    enough = (scenes, points) in ((24, 200), (3000, 1))
    yield from true_claim("probability", audit_probability(true, correct, unit, {}).verdict, enough)
    wrong = audit_probability(true - 0.15, correct, unit, {})
    yield from false_claim("probability, wrong by 0.15", wrong.verdict, enough)
