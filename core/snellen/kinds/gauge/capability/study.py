"""On the user's own parts, is a gauge true and repeatable enough for their tolerance?"""

import itertools
import math
from collections.abc import Iterator

import numpy as np
from attrs import evolve, frozen

from snellen import Array, Chart, Context, Finding, Series, Skip, Trial, UsageError, study
from snellen.kinds.gauge.capability import figures
from snellen.kinds.gauge.capability.anova import Anova
from snellen.kinds.gauge.capability.figures import CG, CGK, GRR, REPEATABILITY, REPRODUCIBILITY, Readings
from snellen.kinds.gauge.capability.table import Measurements
from snellen.kinds.gauge.readings import BIAS, MISS_RATE, Recognise, read
from snellen.kinds.gauge.recognition import ANGLES, Stated, Usage

# The ratio within which readings and references are in one unit. An angle may be near 0, and has only two units.
_SAME_UNIT, _SAME_ANGLE = 1.25, 20
_AT_ONCE = 10  # images
_MOST_CHARTED = 2000  # readings
_MISSED = MISS_RATE.known_as("No reading", "share of your images that it did not measure")


@frozen
class Read(study.Step[Array]):
    rows: tuple[int, ...]
    usage: Usage

    def run(self, trial: Trial) -> Array:
        data = _table(trial.context)
        return read(trial, self.usage, (data.load(row, trial.context) for row in self.rows))


@frozen
class Recorded(study.Step[Array]):
    def run(self, trial: Trial) -> Array:
        return _table(trial.context).values


def _table(context: Context) -> Measurements:
    if not isinstance(context.data, Measurements):
        raise Skip("It needs your own parts: give --data a table with the columns image and part.")
    if context.headlines_only:
        raise Skip("A reference may not suit your parts.")
    return context.data


def _recorded(context: Context) -> bool:
    return bool(context.subject.traits.recorded or not _table(context).images)


class Capability(study.OnData):
    def steps(self, context: Context, done: study.Done) -> Iterator[study.Step[object]]:
        data = _table(context)
        context.number("tolerance", 0, math.inf)
        if _recorded(context):
            yield Recorded("", 0)
            return
        yield Recognise.once()
        if not (done.seen(Recognise) or done.failed(Recognise)):
            return
        by_part: dict[str, list[int]] = {}
        for row, part in enumerate(data.parts):
            by_part.setdefault(part, []).append(row)
        for part in sorted(by_part, key=lambda name: context.seed("order", name)):
            for start in range(0, len(rows := by_part[part]), _AT_ONCE):
                own = tuple(rows[start : start + _AT_ONCE])
                yield Read(part, context.seed("read", own[0]), own, _usage(done))

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        data, stated = _table(context), Stated.of(context.subject.traits, context.options)
        summary = study.Summary(
            method=(
                "A crossed analysis of variance, as in AIAG's Measurement Systems Analysis, divides the readings' "
                "variation between the parts, the operators and the repeats. Bias and linearity are against your "
                "references."
            )
        )
        if not _recorded(context):
            values, variances = np.concatenate(done.require(Read)).T
            rows = np.array(list(itertools.chain.from_iterable(step.rows for step, _ in done.of(Read))))
            size, unit = _unit(stated, _usage(done), values, data.references[rows])
            _audit(summary, data, rows, values, variances)
            missed = _MISSED.over(np.array(data.parts)[rows], np.isnan(values))
            summary.add(missed.headlined("No reading" if missed.value else None))
        else:
            (values,), size, unit = done.require(Recorded), 1.0, stated.unit
            rows = np.arange(len(values))
            _say_recorded(summary, context, int(np.isnan(values).sum()))
        rows, values = rows[np.isfinite(values)], size * values[np.isfinite(values)]
        if len(np.unique(values)) < 2:
            raise Skip(
                "Every reading of your parts is the same." if len(values) else "No part has a reading."
            )
        parts, operators = ([own[row] for row in rows] for own in (data.parts, data.operators))
        answer(
            summary,
            Readings(values, parts, operators, data.references[rows], unit),
            context.options["tolerance"],
        )
        return summary


def _usage(done: study.Done) -> Usage:
    return next(iter(done.seen(Recognise)), Usage())


def _audit(summary: study.Summary, data: Measurements, rows: Array, values: Array, variances: Array) -> None:
    cells = [(data.parts[row], data.operators[row]) for row in rows]
    if pulls := figures.repeat_pulls(values, variances, cells):
        by_image = {data.names[rows[index]]: np.array([[pull]]) for index, pull in pulls.items()}
        (scale, *rest), verdict, findings = study.audit_covariance(by_image, {}, claim="variance")
        # The scorecard has room for it only if it is wrong.
        summary.add(scale.headlined("Error bars" if verdict.verdict == "refuted" else None), rest)
        reason = f"On repeats of your parts, {verdict.reason[0].lower()}{verdict.reason[1:]}"
        summary.verdicts.append(evolve(verdict, reason=reason, where="on your images"))
        summary.findings.extend(findings)
        summary.notes.append(
            "Its error bars are held against repeats, which cannot show an error that they share."
        )


def _unit(stated: Stated, usage: Usage, values: Array, references: Array) -> tuple[float, str]:
    """What brings the readings to the unit of the references and the tolerance, and that unit's name."""
    returns, both = stated.returns or usage.scale.name, np.isfinite(values + references)
    total = np.median(np.abs(references[both])) if both.any() else 0
    ratio = np.median(np.abs(values[both])) / total if total else math.nan

    def agrees(size: float) -> bool:
        most = _SAME_ANGLE if returns in ANGLES else _SAME_UNIT
        return bool(1 / most < size * ratio < most)

    if returns == "px" and stated.unit not in ("", "px") and not stated.pixel_size:
        raise UsageError(
            f"It returns pixels. Give the length of one in {stated.unit}: --set pixel_size=LENGTH."
        )
    size = stated.pixel_size if stated.pixel_size and returns == "px" else 1.0
    if stated.pixel_size and not returns:
        if len(fitting := [own for own in {1.0, stated.pixel_size} if agrees(own)]) != 1:
            choices = f"--set returns=px or --set returns={stated.unit}"
            raise UsageError(f"Say whether its readings are in pixels or in {stated.unit}: {choices}.")
        size = fitting[0]
    if ratio > 0 and not agrees(size) and not (stated.returns and stated.returns in (stated.unit, *ANGLES)):
        raise UsageError(
            f"Its readings are {size * ratio:.4g} times the references, so they are not of one quantity in one unit. "
            "If it returns pixels, give the length of a pixel in the references' unit: --set pixel_size=LENGTH. "
            "If they do share a unit, name it, as in --set returns=mm."
        )
    return size, returns if returns in ANGLES else stated.unit or returns


def _say_recorded(summary: study.Summary, context: Context, empty: int) -> None:
    summary.notes.extend([f"Rows without a value, which were left out: {empty}."] if empty else [])
    if not context.subject.traits.recorded:
        message = (
            "The table has values and no images, so the gauge study is of whatever measured them, and this gauge "
            "was not called for it. `snellen characterise stored-readings` gives that study alone."
        )
        brief = "Figures from your data are the table’s, not this gauge’s. List images to test it."
        summary.findings.append(Finding(code="recorded-values", message=message, brief=brief))


def answer(summary: study.Summary, rows: Readings, tolerance: float) -> None:
    anova = Anova(rows.values, rows.parts, rows.operators)
    found = {own.metric: own for own in figures.figures(rows, anova, tolerance)}
    shown = CGK, CG, GRR, BIAS, REPEATABILITY, REPRODUCIBILITY
    names = {own.name: own.plain for own in shown}
    summary.add(found[name].headlined(plain) for name, plain in names.items() if name in found)
    summary.add(own for name, own in found.items() if name not in names)
    summary.notes.extend(_limits(rows, anova, found, tolerance))
    summary.charts.append(_chart(rows))


def _limits(rows: Readings, anova: Anova, found: dict[str, study.Figure], tolerance: float) -> Iterator[str]:
    if REPEATABILITY.name not in found:
        yield "No operator measured a part twice, so its scatter is unknown. List several images of each part."
    elif not found[REPEATABILITY.name].value:
        yield "Its readings of a part never vary. They are too coarse to show their scatter, so Cg and R&R are unknown."
    elif len(set(rows.operators)) > 1 and REPRODUCIBILITY.name not in found:
        yield "No two operators measured the same part, so reproducibility and R&R are unknown."
    if math.isfinite(anova.f):
        fate = "counts as repeatability" if anova.pooled else "counts as reproducibility"
        yield f"The interaction of part and operator has F = {anova.f:.3g} and p = {anova.p:.3g}, so it {fate}."
    if tolerance:
        yield f"The tolerance, from limit to limit, is {tolerance:g} {rows.unit or 'in the readings’ unit'}."
    else:
        yield "For Cg and Cgk give --set tolerance=, the upper limit less the lower."
    if BIAS.name not in found:
        yield "For bias, linearity and Cgk add a column reference, with each part's true value."


def _chart(rows: Readings) -> Chart:
    index = np.unique(rows.parts, return_inverse=True)[1]
    means = (np.bincount(index, rows.values) / np.bincount(index))[index]
    known = np.isfinite(rows.references).all()
    x, name = (rows.references, "reference") if known else (means, "part’s mean")
    charted = np.arange(len(x)) % math.ceil(len(x) / _MOST_CHARTED) == 0
    series = [
        Series(operator, x[own].tolist(), (rows.values - x)[own].tolist(), role="points")
        for operator in dict.fromkeys(rows.operators)
        for own in [charted & (np.array(rows.operators) == operator)]
    ]
    unit = f" ({rows.unit})" if rows.unit else ""
    return Chart("Each reading", name + unit, f"reading less {name}{unit}", series)
