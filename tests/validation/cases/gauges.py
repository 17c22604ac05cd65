"""The gauge study, on readings whose variances and biases are known."""

import numpy as np
from framework import Covers, case

from snellen.kinds.gauge.capability.anova import Anova
from snellen.kinds.gauge.capability.figures import Readings, figures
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


@case(GROUP, short=4, parts=(5, 20), growth=(0, 1))
def slope_of_bias(rng, parts, growth):
    truths = rng.uniform(24, 72, parts)
    errors = 0.01 * truths + rng.normal(0, 0.1 * (truths / 48) ** growth)
    yield Covers("`linearity`", linearity(list(map(str, range(parts))), truths, errors, {})[0], 0.01)
