"""How large are an estimator's errors, how much of them is bias, and how near are they to the bound?

Efficiency is K over the mean of eᵀIe, for errors e in K parameters with Fisher information I. The usual ratio of
traces would add pixels to radians.
"""

import math
from collections.abc import Iterator

import numpy as np

from snellen import Context, Finding, Listing, stats, study
from snellen.kinds.estimator.outcomes import EFFICIENCY, Outcomes, clear_bias
from snellen.kinds.estimator.trials import Describe, Setting, gathered

RMS_ERROR = study.Metric(
    "rms_error",
    "RMS error of a parameter, in its own unit.",
    "",
    "lower",
    0.05,
    relative=True,
    pool=study.Rms(),
)
BIAS = study.Metric("bias", "Mean error of a parameter, in its own unit.", "", "zero")
GROWTH = study.Metric(
    "growth_exponent", "The power of the swept condition with which the RMS error grows.", "", "neither", 0.1
).known_as("Growth of error", "in $parameter, as a power of $against")

_EFFICIENT, _BEATS_BOUND = 0.8, 1.2
_BEATS_WITHOUT_WORST = 1.5  # higher, as leaving the worst scene out flatters any estimator
_CHARTED = 3  # parameters


class Accuracy(study.OnDrawnScenes):
    def steps(self, context: Context, done: study.Done) -> Iterator[study.Step[object]]:
        yield Describe.of(context, camera=True)
        for setting in done.seen(Describe):
            yield from setting.cases(context, setting.noise_and_sweep(context))

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        return answer(*gathered(context, done, Setting.noise_and_sweep, whole=False))


def answer(setting: Setting, outcomes: list[Outcomes]) -> study.Summary:
    summary = study.Summary(
        method=(
            "Gaussian noise is added to drawn cases with known truth, and each estimate is compared with that "
            "truth. The limit is the Cramér–Rao bound, and efficiency weighs the errors by its whole inverse, "
            "so that the parameters' units do not matter."
        ),
        notes=[setting.note(outcomes[0])],
    )
    first = outcomes[0]
    efficiencies = [o.efficiency(f"Efficiency {o.where}" if o is first else None) for o in outcomes]
    biases = {o.where: o.relative_biases(setting.parameters) for o in outcomes}
    summary.add(efficiencies, (o.miss_rate() for o in outcomes), *biases.values())
    summary.add(*(_errors(o, setting, o is first) for o in outcomes))
    summary.listings.extend(_worst_cases(first, setting))
    _describe(summary, first, efficiencies[0], first.miss_rate())
    if biased := clear_bias([row for rows in biases.values() for row in rows]):
        where = next(where for where, rows in biases.items() if biased in rows)
        name = biased.condition["parameter"]
        message = f"Its {name} is biased by {biased:+.2g} times the least possible error {where}."
        summary.findings.append(
            Finding(
                code="biased",
                message=message,
                brief="Its answers lean one way, so averaging will not help. Correct the bias.",
            )
        )
    positive = min(setting.levels, default=1) > 0
    for axis, lacking in setting.axes.items():
        summary.curve(EFFICIENCY, axis, where=lacking, x_log=positive or axis == "noise")
        along = [own for own in efficiencies if own.condition.get(axis) is not None]
        along = [own for own in along if all(own.condition.get(k) == v for k, v in lacking.items())]
        summary.strip(
            axis.replace("_", " ").capitalize(),
            sorted(along, key=lambda own: own.condition[axis]),
            axis,
            "σ {:.3g}" if axis == "noise" else "{:.3g}",
        )
    for name, unit in zip(setting.parameters[:_CHARTED], setting.units, strict=False):
        look = {"title": f"Error in {name}", "y_title": f"RMS error ({unit})" if unit else "RMS error"}
        summary.curve(
            RMS_ERROR,
            [*setting.axes][-1],
            "parameter",
            {"parameter": name},
            x_log=positive,
            y_log=True,
            **look,
        )
    if len(swept := [o for o in outcomes if setting.sweep in o.condition]) > 1 and positive:
        _growth(summary, setting, swept)
    return summary


def _errors(outcomes: Outcomes, setting: Setting, leads: bool) -> Iterator[study.Figure]:
    """Each parameter's RMS error and bias. It is a headline for a shift, and where no bound gives an efficiency."""
    leads = leads and (
        list(setting.units) == ["px", "px"]
        or (setting.photographed and bool(np.isnan(outcomes.bounds).all()))
    )
    counts = outcomes.answered.sum(axis=1)
    limits = np.sqrt(np.average(outcomes.bounds, axis=0, weights=counts if counts.any() else None)).tolist()
    for index, (name, unit) in enumerate(zip(setting.parameters, setting.units, strict=True)):
        yield outcomes.pooled(
            RMS_ERROR, outcomes.errors[..., index] ** 2, name, unit=unit, limit=limits[index]
        ).headlined(f"Typical error in {name}" if leads else None)
        yield outcomes.pooled(BIAS, outcomes.errors[..., index], name, unit=unit)


def _worst_cases(outcomes: Outcomes, setting: Setting) -> list[Listing]:
    lines = []
    for index in np.argsort(-outcomes.squares, axis=None)[:3]:
        scene, draw = np.unravel_index(index, outcomes.squares.shape)
        if (size := math.sqrt(outcomes.squares[scene, draw])) >= 0:
            errors = zip(setting.parameters, setting.units, outcomes.errors[scene, draw], strict=True)
            listed = ", ".join(
                f"{name} {math.degrees(error):+.2g}°" if unit == "rad" else f"{name} {error:+.2g}"
                for name, unit, error in errors
            )
            lines.append(f"{outcomes.scenes[scene]}, {size:.1f} times the least possible: {listed}")
    return [Listing(f"Largest errors {outcomes.where}", "\n".join(lines))] if lines else []


def _without_worst(outcomes: Outcomes) -> stats.Interval:
    """The efficiency of all scenes but the worst, as one large error can widen the interval without limit."""
    totals, counts = np.nansum(outcomes.squares, axis=1), outcomes.answered.sum(axis=1)
    kept = np.argsort(totals)[:-1]
    return stats.ratio_interval(totals[kept], counts[kept]).map(np.reciprocal)


def _describe(
    summary: study.Summary, first: Outcomes, efficiency: study.Figure, missed: study.Figure
) -> None:
    value, low, high, _ = efficiency.interval
    beats = low > _BEATS_BOUND or (value > _BEATS_BOUND and _without_worst(first).low > _BEATS_WITHOUT_WORST)
    if value > 0 and low <= _BEATS_BOUND and not beats:
        poor, good = value < _EFFICIENT and high < 1, value >= _EFFICIENT and low > _EFFICIENT / 2
        summary.say(
            "strength" if good else "weakness" if poor else "note",
            "Its efficiency {where} is {efficiency:.2f}, where 1 means that its errors are the least possible.",
            where=first.where,
            efficiency=efficiency,
        )
    if missed.value > 0.01:
        summary.say("weakness", "It gives no estimate for {missed:.0%} of clean cases.", missed=missed)
    if beats:
        message = (
            "It is more precise than the bound allows: it assumes something, or answers only the easy cases."
        )
        summary.findings.append(
            Finding(
                code="beats-bound",
                message=message,
                brief="It is impossibly precise. Check what it assumes or leaves out.",
            )
        )


def _growth(summary: study.Summary, setting: Setting, outcomes: list[Outcomes]) -> None:
    """Each scene's slope of log error against log level. A scene has the same noise at every level."""
    levels = np.log([o.condition[setting.sweep] for o in outcomes])
    levels -= levels.mean()
    rows = []
    for index, name in enumerate(setting.parameters):
        squares = np.array([o.means(o.errors[..., index] ** 2) for o in outcomes])
        slopes = levels @ np.log(np.where(squares > 0, squares, math.nan)) / (2 * levels @ levels)
        condition = {"noise": outcomes[0].condition["noise"], "parameter": name, "against": setting.sweep}
        rows.append(GROWTH.over(outcomes[0].scenes, slopes, 1, condition))
    # Of those that grow about as fast, the one with the largest error in the end.
    powers = [row.value for row in rows]
    fastest = np.nanmax([0, *powers])
    sizes = np.nansum(outcomes[-1].errors ** 2, axis=(0, 1))
    if growing := [i for i, power in enumerate(powers) if power > max(0.5, fastest - 0.1)]:
        worst = max(growing, key=lambda i: sizes[i])
        name = setting.parameters[worst]
        rows[worst] = rows[worst].headlined(f"Error in {name}: power of {setting.sweep}")
        sentence = "Its error in {name} grows as {sweep} to the power {power:.2f}."
        summary.say("weakness", sentence, name=name, sweep=setting.sweep, power=rows[worst])
    summary.add(rows)
