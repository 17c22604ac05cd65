"""The gauge study, on readings whose variances and biases are known."""

import numpy as np
from framework import Covers, Happens, case, false_claim, true_claim

from snellen import study
from snellen.kinds.gauge import accuracy
from snellen.kinds.gauge.capability.anova import Anova
from snellen.kinds.gauge.capability.figures import Readings, figures, repeat_pulls
from snellen.kinds.gauge.parts import Presentation
from snellen.kinds.gauge.readings import linearity

GROUP = "Gauges"
FEW = "three operators bound the variance of all operators only loosely from above"
REPEAT, TOLERANCE = 0.2, 10.0


def found(values, parts, operators, references):
    rows = Readings(values, list(map(str, parts)), list(map(str, operators)), references)
    return {own.metric: own for own in figures(rows, Anova(values, rows.parts, rows.operators), TOLERANCE)}


@case(GROUP, short=4, operator=(0.05, 0.3), interaction=(0, 0.15), missing=(0, 0.2))
def crossed_study(rng, operator, interaction, missing):
    sizes = (1, (10, 1, 1)), (operator, (3, 1)), (interaction, (10, 3, 1)), (REPEAT, (10, 3, 3))
    values = sum(rng.normal(0, sd, shape) for sd, shape in sizes)
    kept = rng.random(values.shape) >= missing
    own = found(values[kept], *(index[kept] for index in np.indices(kept.shape)[:2]), values[kept] * np.nan)
    gauge = np.sqrt(REPEAT**2 + operator**2 + interaction**2)
    yield Covers("`repeatability_sd`, `cg`", own["repeatability_sd"], REPEAT)
    yield Covers(
        "`reproducibility_sd`", own["reproducibility_sd"], np.hypot(operator, interaction), limit=FEW
    )
    yield Covers("`grr_sd`, `grr_of_tolerance`", own["grr_sd"], gauge, limit=FEW)
    yield Covers("`grr`, `distinct_categories`", own["grr"], gauge / np.hypot(gauge, 1))
    yield Covers("`part_sd`", own["part_sd"], 1.0)


@case(GROUP, short=4, parts=(1, 5), bias=(0, 0.3))
def reference_parts(rng, parts, bias):
    part = np.repeat(np.arange(parts), 12)
    own = found(part + rng.normal(bias, REPEAT, len(part)), part, 0 * part, 1.0 * part)
    yield Covers("`cgk`", own["cgk"], (0.1 * TOLERANCE - bias) / (3 * REPEAT))
    yield Covers("a gauge's `bias`", own["bias"], bias)


@case(GROUP, short=4, parts=(20, 64), between=(0, 1), tails=("Gaussian", "t5"))
def simulated_parts(rng, parts, between, tails):
    bounds = rng.uniform(0.5, 1.5, parts)
    noise = rng.normal(size=(parts, 6)) if tails == "Gaussian" else rng.standard_t(5, (parts, 6)) * 0.6**0.5
    errors = np.sqrt(2 * bounds)[:, None] * noise + rng.normal(0, between, (parts, 1))
    shown = Presentation("edge-direction")
    column = tuple(
        accuracy.Seen(shown, 2, 0, own, own, own, bound) for own, bound in zip(errors, bounds, strict=True)
    )
    own = {figure.metric: figure for figure in accuracy.figures(list(map(str, range(parts))), column, "rad")}
    yield Covers("a gauge's `scatter`", own["scatter"], np.sqrt(2))
    yield Covers("a gauge's `rms_error`", own["rms_error"], np.sqrt(2 + between**2))
    yield Covers("a gauge's `efficiency`", own["efficiency"], 1 / (2 + between**2))


@case(GROUP, short=4, cells=1, repeats=50)
@case(GROUP, short=4, cells=30, repeats=(3, 20))
def variances_of_repeats(rng, cells, repeats):
    cell = np.repeat(np.arange(cells), repeats)
    variances = rng.uniform(0.5, 2, len(cell))
    pulls = repeat_pulls(rng.normal(10 * cell, np.sqrt(variances)), variances, cell)
    honest, bold = (
        study.audit_covariance({str(row): np.array([[times * own]]) for row, own in pulls.items()}, {})
        for times in (1, 2)
    )
    yield Covers("`error_scale` of repeats", honest.measurements[0], 1.0, log=True)
    if len(pulls) > 400:
        yield from true_claim("variance, from 570 repeats", honest.verdict)
        yield from false_claim("variance, from 570 repeats, σ wrong by 2", bold.verdict)
    else:
        yield Happens(
            "variance, from few repeats: true claim refuted",
            honest.verdict.verdict == "refuted",
            at_most=0.05,
        )


@case(GROUP, short=4, parts=(5, 20), growth=(0, 1))
def slope_of_bias(rng, parts, growth):
    truths = rng.uniform(24, 72, parts)
    errors = 0.01 * truths + rng.normal(0, 0.1 * (truths / 48) ** growth)
    yield Covers("`linearity`", linearity(list(map(str, range(parts))), truths, errors, {})[0], 0.01)
