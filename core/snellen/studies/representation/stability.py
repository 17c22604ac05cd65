"""How many of a code's components rise above the noise, and how much do they repeat one another?"""

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from snellen import (
    Array,
    Chart,
    Context,
    Done,
    Finding,
    Grid,
    Job,
    Metric,
    Series,
    Skip,
    Summary,
    Trial,
    data,
    stats,
)
from snellen.stats.histograms import independence_test
from snellen.studies.representation import codes, framed
from snellen.studies.representation.stimuli import NOISE, Stimuli

USABLE = 3.0  # the least signal-to-noise ratio of a usable component
SIGNIFICANCE = 0.01

SNR = Metric(
    "snr",
    "The median component's spread between inputs, over its RMS change under noise.",
    "",
    "higher",
    0.1,
    True,
)
COUNT = Metric(
    "usable_components", f"The components whose signal-to-noise ratio is {USABLE:g} or more.", "", "higher"
)
CORRELATION = Metric(
    "correlation", "The mean absolute correlation of two components, over inputs.", "", "lower", 0.02
)
NOISE_CORRELATION = Metric(
    "noise_correlation", "The mean absolute correlation of two components' errors.", "", "lower", 0.02
)
DEPENDENT = Metric(
    "dependent_pairs", "The pairs of components that fail a test of independence at 1%.", "fraction", "lower"
)

_MOST_COMPONENTS, _CHARTED, _CORRELATED, _TESTED = 1024, 256, 64, 12
_EXPOSURES, _INPUTS_PER_JOB, _RESAMPLES = 3, 12, 40
_FEWEST_TESTED = 20  # inputs, for 5 in each cell of a 2×2 table
_NOISELESS = 1e6  # the ratio of a component that noise does not move


class Stability:
    def plan(self, context: Context, done: Done) -> list[Job]:
        return framed.plan(
            context,
            done,
            lambda stimuli: [
                framed.job(context, f"inputs-{rows[0]}", "exposures", inputs=rows)
                for rows in codes.chunks(len(stimuli.tested), _INPUTS_PER_JOB)
            ],
        )

    def run(self, job: Job, trial: Trial) -> dict[str, Any]:
        return framed.run(job, trial, exposures=_exposures)

    def summarise(self, context: Context, done: Done) -> Summary:
        stimuli, levels = framed.stimuli_for(context), context.noise_levels(*NOISE)
        rows = [row for _, seen in done.where(step="exposures") for row in seen["rows"]]
        if len({row["length"] for row in rows}) > 1 or not all(row["length"] for row in rows):
            raise Skip("Its codes are not vectors of one length, so they have no components.")
        if len(rows) < 3:
            raise Skip(f"It needs the codes of at least 3 inputs, and has {len(rows)}.")
        length, clean = rows[0]["length"], np.array([row["code"] for row in rows])
        varying = np.ptp(clean, axis=0) > 0
        if not varying.any():
            raise Skip("Every input has the same code.")
        chosen, clean = _chosen(context, length)[varying], clean[:, varying]
        # A failed exposure errs by as much as inputs differ.
        errors = np.array([row["errors"] for row in rows])[..., varying].astype(float)
        errors = np.where(np.isnan(errors), clean.std(axis=0, ddof=1), errors)
        squares = np.square(errors).mean(axis=2)
        estimate = _Bootstrap([stimuli.tested[row["input"]].scene for row in rows], context.seed("stability"))
        middle, everyone = len(levels) // 2, np.arange(len(rows))

        def ratios(used: Array, level: int) -> Array:
            signal = clean[used].std(axis=0, ddof=1)
            noise = np.maximum(np.sqrt(squares[used, level].mean(axis=0)), signal / _NOISELESS)
            return np.asarray(signal / np.where(noise > 0, noise, 1))

        def log_median(level: int, used: Array) -> float:
            return math.log(np.median(ratios(used, level)) + 1e-300)

        def usable_count(level: int, used: Array) -> float:
            return float(np.sum(ratios(used, level) >= USABLE) * length / len(varying))

        measurements = []
        for i, noise in enumerate(levels):
            median = estimate(functools.partial(log_median, i), -math.inf, math.inf)
            count = estimate(functools.partial(usable_count, i), 0, length)
            title = f"Usable components of {length:,}, noise {noise:g}" if i == middle else None
            measurements += [
                SNR.measure(median.map(np.exp), {"noise": noise}),
                COUNT.measure(count, {"noise": noise}, limit=length, headline=title),
            ]
        some, few = (_spaced(len(chosen), most) for most in (_CORRELATED, _TESTED))
        if len(chosen) > 1:
            own = errors[:, middle][..., some]
            measurements += [
                CORRELATION.measure(
                    estimate(lambda used: _mean_correlation(clean[used][:, some])),
                    {},
                    chance=_by_chance(len(rows)),
                ),
                NOISE_CORRELATION.measure(
                    estimate(lambda used: _mean_correlation(np.concatenate(own[used]))),
                    {"noise": levels[middle]},
                    chance=_by_chance(len(rows) * _EXPOSURES),
                ),
            ]
            if len(rows) >= _FEWEST_TESTED:
                dependent = estimate(lambda used: _dependent(clean[used][:, few]))
                measurements.append(DEPENDENT.measure(dependent, {}, chance=SIGNIFICANCE))

        notes = framed.notes(stimuli, done)
        if length > _MOST_COMPONENTS:
            notes.append(
                f"A seeded sample of {_MOST_COMPONENTS:,} of the {length:,} components stands for them all."
            )
        if not varying.all():
            notes.append(
                f"{1 - varying.mean():.0%} of the components are the same for every input, and so not usable."
            )
        if len(rows) < len(stimuli.tested):
            notes.append(f"Left out, as it failed on them: {len(stimuli.tested) - len(rows)} inputs.")
        notes.append(
            f"Correlations are among {len(some)} evenly spaced components, and dependence among {len(few)}."
        )
        usable = measurements[2 * middle + 1].value or 0
        sentence = [f"At noise {levels[middle]:g}, {usable:,.0f} of its {length:,} components are usable."]
        by_level = [ratios(everyone, i) for i in range(len(levels))]
        names = [str(number + 1) for number in chosen[few]]
        return Summary(
            method=(
                f"Each input is encoded clean and {_EXPOSURES} times at each level of noise. A component's signal is "
                "its standard deviation over the clean inputs, and its noise the RMS change, bias included."
            ),
            notes=notes,
            metrics=[SNR, COUNT, CORRELATION, NOISE_CORRELATION, DEPENDENT],
            measurements=measurements,
            findings=_drowned(by_level[middle], chosen, length, levels[middle]),
            strengths=sentence if usable >= 0.75 * length else [],
            weaknesses=sentence if usable < 0.75 * length else [],
            charts=[_chart(by_level, chosen, levels)],
            grids=[
                Grid(
                    "Absolute correlation between components",
                    names,
                    names,
                    _correlations(clean[:, few]).round(2).tolist(),
                )
            ],
        )


def _chosen(context: Context, length: int) -> Array:
    return np.sort(np.random.default_rng(context.seed("components")).permutation(length)[:_MOST_COMPONENTS])


def _spaced(count: int, most: int) -> Array:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _exposures(job: Job, trial: Trial, stimuli: Stimuli) -> dict[str, Any]:
    rng, levels, rows = np.random.default_rng(job.seed), trial.context.noise_levels(*NOISE), []
    for index in job.arguments["inputs"]:
        image = stimuli.show(stimuli.tested[index])
        noisy = [data.add_noise(image, noise, rng) for noise in levels for _ in range(_EXPOSURES)]
        found = codes.encode(trial, [image, *noisy])
        if found[0] is None:
            continue
        kept = codes.present(found)
        if (matrix := codes.vectors([found[number] for number in kept])) is None:
            return {"rows": [{"length": 0}]}
        chosen = _chosen(trial.context, matrix.shape[1])
        values = np.full((len(found), len(chosen)), np.nan)
        values[kept] = matrix[:, chosen]
        errors = (values[1:] - values[0]).reshape(len(levels), _EXPOSURES, -1)
        rows.append({"input": index, "length": matrix.shape[1], "code": values[0], "errors": errors})
    return {"rows": rows}


class _Bootstrap:
    """Student's interval on the standard error from resampling scenes, for statistics that are not smooth."""

    def __init__(self, scenes: list[str], seed: int) -> None:
        members = [np.flatnonzero(np.array(scenes) == scene) for scene in dict.fromkeys(scenes)]
        self.count, self.all = len(members), np.arange(len(scenes))
        draws = np.random.default_rng(seed).integers(self.count, size=(_RESAMPLES, self.count))
        self.resamples = (
            [np.concatenate([members[i] for i in draw]) for draw in draws] if self.count > 1 else []
        )

    def __call__(
        self, statistic: Callable[[Array], Any], least: float = 0, most: float = 1
    ) -> stats.Interval:
        value = float(statistic(self.all))
        if not self.resamples:
            return stats.Interval(value, math.nan, math.nan, 1)
        error = float(np.std([statistic(used) for used in self.resamples], ddof=1))
        half = (
            float(special.stdtrit(self.count - 1, 0.975)) * error * math.sqrt(self.count / (self.count - 1))
        )
        return stats.Interval(value, max(least, value - half), min(most, value + half), self.count)


def _correlations(samples: Array) -> Array:
    centred = samples - samples.mean(axis=0)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
    return np.asarray(np.minimum(np.abs(centred.T @ centred), 1))


def _mean_correlation(samples: Array) -> float:
    return float(_correlations(samples)[np.triu_indices(samples.shape[1], 1)].mean())


def _by_chance(count: int) -> float:
    """The mean absolute correlation of ``count`` samples of two independent Gaussians."""
    return math.exp(math.lgamma((count - 1) / 2) - math.lgamma(count / 2)) / math.sqrt(math.pi)


def _dependent(samples: Array) -> float:
    pairs = itertools.combinations(samples.T, 2)
    return float(np.mean([independence_test(x, y).p_value < SIGNIFICANCE for x, y in pairs]))


def _drowned(ratios: Array, chosen: Array, length: int, noise: float) -> list[Finding]:
    if len(ratios) < 4:
        return []
    first, last = float(np.median(ratios[:3])), float(np.median(np.array_split(ratios, 4)[-1]))
    if not last < 1 < USABLE < first or (start := chosen[ratios >= USABLE][-1] + 1) > 0.75 * length:
        return []
    message = (
        f"Its later components are drowned by noise {noise:g}: the signal-to-noise ratio falls from {first:.3g} at the "
        f"start of the code to {last:.2g} at its end, and no component after number {start:,} of {length:,} is usable."
    )
    return [Finding(code="components-drowned", message=message)]


def _chart(by_level: list[Array], chosen: Array, levels: tuple[float, ...]) -> Chart:
    shown = _spaced(len(chosen), _CHARTED)
    numbers = (chosen[shown] + 1).tolist()
    series = [
        Series(f"noise {noise:g}", numbers, ratios[shown].tolist(), role="points")
        for noise, ratios in zip(levels, by_level, strict=True)
    ]
    series.append(Series("usable", [numbers[0], numbers[-1]], [USABLE] * 2, role="limit"))
    return Chart("Signal to noise of each component", "component", "signal / noise", series, y_log=True)
