"""The gauge study, on readings whose variances and biases are known."""

import numpy as np
from cases._draws import (
    clustered_width,
    difficulties,
    errors,
    own_rates,
)
from framework import Covers, Happens, case, false_claim, true_claim
from ranges import Between, Log, Odds, Whole

from snellen import study
from snellen.kinds.gauge import accuracy
from snellen.kinds.gauge.capability.anova import Anova
from snellen.kinds.gauge.capability.figures import Readings, figures, repeat_pulls
from snellen.kinds.gauge.parts import Presentation
from snellen.kinds.gauge.readings import linearity

FAMILY = "Gauges"
FEW = "a few operators say little of how much all operators differ"
REPEAT, TOLERANCE = 0.2, 10.0


def found(values, parts, operators, references):
    rows = Readings(values, list(map(str, parts)), list(map(str, operators)), references)
    return {own.metric: own for own in figures(rows, Anova(values, rows.parts, rows.operators), TOLERANCE)}


@case(
    FAMILY,
    draws=8,
    parts=Whole(3, 30),
    operators=(2, 3, 5),
    repeats=(2, 3, 5),
    operator=Log(0.02, 0.5),
    interaction=Between(0, 0.25),
    missing=(0, Between(0, 0.25)),
)
def crossed_study(rng, parts, operators, repeats, law, operator, interaction, missing):
    """Parts and operators are Gaussian, and repeats have any law."""
    effects = (1, (parts, 1, 1)), (operator, (operators, 1)), (interaction, (parts, operators, 1))
    values = sum(rng.normal(0, sd, shape) for sd, shape in effects)
    values = values + REPEAT * errors(rng, law, (parts, operators, repeats))
    kept = rng.random(values.shape) >= missing
    own = found(values[kept], *(index[kept] for index in np.indices(kept.shape)[:2]), values[kept] * np.nan)
    gauge = np.sqrt(REPEAT**2 + operator**2 + interaction**2)
    yield Covers("`repeatability_sd`, `cg`", own.get("repeatability_sd"), REPEAT)
    yield Covers(
        "`reproducibility_sd`", own.get("reproducibility_sd"), np.hypot(operator, interaction), limit=FEW
    )
    yield Covers("`grr_sd`, `grr_of_tolerance`", own.get("grr_sd"), gauge, limit=FEW)
    yield Covers("`grr`, `distinct_categories`", own.get("grr"), gauge / np.hypot(gauge, 1), limit=FEW)
    yield Covers("`part_sd`", own.get("part_sd"), 1.0)


@case(FAMILY, draws=6, parts=Whole(1, 10), repeats=Whole(5, 50), bias=(0, Between(0, 0.5)))
def reference_parts(rng, parts, repeats, law, bias):
    part = np.repeat(np.arange(parts), repeats)
    own = found(part + bias + REPEAT * errors(rng, law, len(part)), part, 0 * part, 1.0 * part)
    yield Covers("`cgk`", own["cgk"], (0.1 * TOLERANCE - bias) / (3 * REPEAT))
    yield Covers("a gauge's `bias`", own["bias"], bias)


@case(FAMILY, draws=12, between=Between(0, 1), missed=Odds(0.002, 0.2))
def simulated_parts(rng, scenes, spread, correlation, law, between, missed):
    bounds = difficulties(rng, scenes, spread) ** 2
    seen = np.sqrt(2 * bounds)[:, None] * errors(rng, law, (scenes, 6)) + rng.normal(0, between, (scenes, 1))
    seen[rng.random(seen.shape) < own_rates(rng, (scenes, 1), missed, correlation)] = np.nan
    shown = Presentation("edge-direction")
    column = tuple(
        accuracy.Seen(shown, 2, 0, own, own, own, bound) for own, bound in zip(seen, bounds, strict=True)
    )
    figures = accuracy.figures(list(map(str, range(scenes))), column, "rad")
    own = {figure.metric: figure for figure in figures}
    yield Covers("a gauge's `scatter`", own["scatter"], np.sqrt(2), log=True)
    yield Covers("a gauge's `rms_error`", own["rms_error"], np.sqrt(2 + between**2), log=True)
    yield Covers("a gauge's `efficiency`", own.get("efficiency"), 1 / (2 + between**2), log=True)
    yield Covers("a gauge's `bias`", own["bias"], 0.0)
    exact = clustered_width(missed, np.full(scenes, 6), correlation)
    yield Covers("a gauge's `miss_rate`, `close_rate`", own["miss_rate"], missed, oracle=exact)
    accuracy._headlined(said := study.Summary(), figures)
    yield Happens('"reads too high", without a bias', "on average" in "".join(said.weaknesses), at_most=0.05)


@case(FAMILY, draws=4, cells=Whole(1, 30), repeats=Whole(3, 30))
@case(FAMILY, draws=1, cells=30, repeats=20)
def variances_of_repeats(rng, cells, repeats):
    cell = np.repeat(np.arange(cells), repeats)
    variances = rng.uniform(0.5, 2, len(cell))
    pulls = repeat_pulls(rng.normal(10 * cell, np.sqrt(variances)), variances, cell)
    honest, bold = (
        study.audit_covariance({str(row): np.array([[times * own]]) for row, own in pulls.items()}, {})
        for times in (1, 2)
    )
    yield Covers("`error_scale` of repeats", honest.measurements[0], 1.0, log=True)
    if len(pulls) >= 570:
        yield from true_claim("variance, from 570 repeats", honest.verdict)
        yield from false_claim("variance, from 570 repeats, σ wrong by 2", bold.verdict)
    else:
        yield Happens(
            "variance, from few repeats: true claim refuted",
            honest.verdict.verdict == "refuted",
            at_most=0.05,
        )


@case(FAMILY, draws=24, parts=Whole(3, 60), growth=Between(0, 1.5))
def slope_of_bias(rng, parts, law, growth):
    truths = rng.uniform(24, 72, parts)
    seen = 0.01 * truths + 0.1 * (truths / 48) ** growth * errors(rng, law, parts)
    yield Covers("`linearity`", linearity(list(map(str, range(parts))), truths, seen, {})[0], 0.01)
