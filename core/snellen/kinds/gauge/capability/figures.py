"""The figures of a gauge study, from its readings."""

import math
from collections.abc import Hashable, Iterable, Iterator

import numpy as np
from attrs import frozen

from snellen import Array, stats, study
from snellen.kinds.gauge.capability.anova import Anova, interval
from snellen.kinds.gauge.readings import BIAS, linearity

CAPABLE = 1.33  # the usual least Cg and Cgk
GOOD, POOR = 0.1, 0.3  # AIAG's bands of gauge R&R


def _deviation(name: str, meaning: str) -> study.Metric:
    return study.Metric(name, meaning, "", "lower", 0.05, relative=True, pool=study.Rms())


REPEATABILITY = _deviation(
    "repeatability_sd", "Standard deviation of one operator's readings of one part."
).known_as("Repeatability", "how readings of one part by one operator vary")
REPRODUCIBILITY = _deviation(
    "reproducibility_sd", "Standard deviation that a change of operator adds."
).known_as("Reproducibility", "how much more they vary between operators")
COMBINED = _deviation("grr_sd", "Standard deviation of repeatability and reproducibility together.")
PARTS = study.Metric("part_sd", "Standard deviation of the parts themselves.")
GRR = study.Metric(
    "grr",
    "The gauge's standard deviation over that of all readings.",
    "fraction",
    "lower",
    0.05,
    relative=True,
    marks=(GOOD, POOR),
).known_as("Gauge R&R", "its own scatter ÷ all readings’ scatter; under 10% is good")
OF_TOLERANCE = study.Metric(
    "grr_of_tolerance",
    "Six of the gauge's standard deviations, over the tolerance.",
    "fraction",
    "lower",
    0.05,
    True,
)
CATEGORIES = study.Metric(
    "distinct_categories", "How many classes of size it can tell apart among these parts.", "", "higher"
)
INTERACTION = study.Metric(
    "interaction_f", "The F ratio for operators who differ more on some parts than on others."
)
CG = study.Metric(
    "cg",
    "A fifth of the tolerance, over six standard deviations of repeatability.",
    "",
    "higher",
    0.05,
    True,
    marks=(CAPABLE, CAPABLE),
).known_as("Capability (Cg)", "a fifth of your tolerance ÷ six times its scatter; 1.33 passes")
CGK = study.Metric(
    "cgk",
    "A tenth of the tolerance less the worst part's bias, over three such deviations.",
    "",
    "higher",
    0.05,
    True,
    marks=(CAPABLE, CAPABLE),
).known_as("Capability with bias (Cgk)", "room in your tolerance for its scatter and bias; 1.33 passes")

TRUENESS = BIAS.known_as("Bias", "its reading less your reference, on average")

_MOST_RIVALS = 100  # parts, of those with the largest bias, that may truly be the worst
_FEWEST_CELLS = 6  # of one part and one operator, for them to be the units in place of the readings


@frozen(eq=False)
class Readings:
    """The rows that have a reading, in the unit of the references and the tolerance."""

    values: Array
    parts: list[str]
    operators: list[str]
    references: Array
    unit: str = ""


def figures(rows: Readings, anova: Anova, tolerance: float) -> Iterator[study.Figure]:
    """Every figure that the table can give."""
    (repeat, reproduce, part), n = anova.variances(), anova.parts
    squares, freedom, cells = _within_cells(rows)
    repeat = _with_tails(repeat, squares, freedom, cells)
    gauge = repeat + (reproduce if len(set(rows.operators)) > 1 else 0)
    with np.errstate(all="ignore"):
        plain = {GRR: np.sqrt(gauge / (gauge + part)), CATEGORIES: np.floor(1.41 * np.sqrt(part / gauge))}
        if tolerance:
            plain |= {
                OF_TOLERANCE: 6 * np.sqrt(gauge) / tolerance,
                CG: 0.2 * tolerance / (6 * np.sqrt(repeat)),
            }
    if np.isfinite(repeat[0]):
        estimate = interval(np.sqrt(repeat), n)
        yield REPEATABILITY.over(rows.parts, squares, freedom, interval=estimate, unit=rows.unit)
    for metric, variance in (REPRODUCIBILITY, reproduce), (COMBINED, gauge), (PARTS, part):
        if np.isfinite(variance[0]):
            yield metric.measure(interval(np.sqrt(np.maximum(variance, 0)), n), {}, unit=rows.unit)
    if not repeat[0] > 0:  # readings that never vary are too coarse to show their scatter
        plain = {}
    yield from (metric.measure(interval(own, n), {}) for metric, own in plain.items() if np.isfinite(own[0]))
    if math.isfinite(anova.f):
        yield INTERACTION.measure((anova.f, math.nan, math.nan, n), {})
    if np.isfinite(rows.references).any():
        yield from _trueness(rows, np.sqrt(repeat), tolerance)


def _within_cells(rows: Readings) -> tuple[Array, Array, Array]:
    """Each row's squared distance from its cell's mean, its share of the degrees of freedom, and that cell."""
    cells = np.unique([rows.parts, rows.operators], axis=1, return_inverse=True)[1].ravel()
    counts = np.bincount(cells)
    return (
        (rows.values - (np.bincount(cells, rows.values) / counts)[cells]) ** 2,
        1 - 1 / counts[cells],
        cells,
    )


def _with_tails(draws: Array, squares: Array, freedom: Array, cells: Array) -> Array:
    """An estimate of repeatability and its draws, spread to reach as far as the interval of any other RMS.

    The draws follow χ², which alone covers as little as 60% where the readings have heavy tails.
    """
    if not (squares.any() and draws[0] > 0):
        return draws
    repeats = np.bincount(cells)
    if np.count_nonzero(repeats > 1) >= _FEWEST_CELLS or repeats.max() == 2:
        squares, freedom = np.bincount(cells, squares), np.bincount(cells, freedom)
    value, low, high, _ = stats.ratio_interval(squares, freedom)
    plain, logs = interval(draws, 0), np.log(draws / draws[0])
    with np.errstate(all="ignore"):
        factors = np.log([low / value, high / value]) / np.log([plain.low / draws[0], plain.high / draws[0]])
    down, up = np.where(np.isfinite(factors), np.maximum(factors, 1), 1)
    return np.asarray(draws[0] * np.exp(logs * np.where(logs < 0, down, up)))


def repeat_pulls(values: Array, variances: Array, cells: Iterable[Hashable]) -> dict[int, float]:
    """By row, how far a reading is from the weighted mean of the earlier ones in its cell, in stated deviations.

    If the variances are true these are independent and standard, whatever the cell's size and bias.
    """
    pulls, earlier = {}, dict[Hashable, tuple[float, float]]()
    for row, (value, variance, cell) in enumerate(zip(values, variances, cells, strict=True)):
        if not np.isfinite(value + variance):
            continue
        if cell in earlier:
            mean, doubt = earlier[cell]
            pulls[row], share = (value - mean) / math.sqrt(variance + doubt), doubt / (variance + doubt)
            value, variance = mean + share * (value - mean), share * variance
        earlier[cell] = value, variance
    return pulls


def _trueness(rows: Readings, deviation: Array, tolerance: float) -> Iterator[study.Figure]:
    known = np.isfinite(rows.references)
    parts, errors = np.array(rows.parts)[known], (rows.values - rows.references)[known]
    names, (totals, truths, counts) = study.scene_sums(parts, errors, rows.references[known], 1)
    biases = totals / counts
    alone = stats.mean_interval(errors)._replace(n=1) if len(names) == 1 else None  # that part's own bias
    yield TRUENESS.over(names, biases, interval=alone, unit=rows.unit)
    yield from linearity(names, truths / counts, biases, {})
    if tolerance and deviation[0] > 0:
        worst = np.argsort(-np.abs(biases))[:_MOST_RIVALS]
        sizes = np.abs(biases[worst])
        luck = np.random.default_rng(1).normal(size=(len(deviation), len(worst))) / np.sqrt(counts[worst])
        luck *= deviation[:, None]
        luck[0] = 0
        # The largest of several noisy biases overstates the worst, so each end has its own draws.
        most, least = np.abs(sizes + luck).max(axis=1), np.maximum(sizes[0] - luck.max(axis=1), 0)
        low, high = (interval((0.1 * tolerance - own) / (3 * deviation), len(names)) for own in (most, least))
        yield CGK.measure(low._replace(high=high.high), {})
