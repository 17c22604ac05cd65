"""How many of a code's components rise above the noise, and how much do they repeat one another?"""

import functools
from typing import NamedTuple

import numpy as np
from attrs import frozen

from snellen import Array, Chart, Context, Finding, Grid, Series, Skip, Trial, data, study
from snellen.kinds.representation import codes
from snellen.kinds.representation.stability import redundancy
from snellen.kinds.representation.stability.signal_to_noise import COUNT, USABLE, Ratios
from snellen.kinds.representation.stimuli import INPUTS_PER_STEP, OnStimuli, Stimuli, noise_levels

_MOST_COMPONENTS, _CHARTED, _CORRELATED, _TESTED = 1024, 256, 64, 12
_FEWEST_TESTED = 20  # inputs, for 5 in each cell of a 2×2 table
_MOST = 0.75  # of a code's components


class Exposed(NamedTuple):
    """One input's code. Its ``length`` is 0 if it is no vector."""

    input: int
    length: int
    code: Array  # the chosen components, without noise
    errors: Array  # (noise levels, exposures, chosen components), NaN where the algorithm failed


def _exposures(context: Context) -> int:
    return context.by_effort(2, 3, 3)


@frozen
class Expose(study.Step[list[Exposed]]):
    """Encodes some inputs under some ``levels`` of noise. One whose clean code fails is left out."""

    needs: tuple[str, ...]
    inputs: tuple[int, ...]
    levels: tuple[float, ...]
    headline: bool

    def run(self, trial: Trial) -> list[Exposed]:
        context, stimuli, rows = trial.context, Stimuli.of(trial), []
        rng = np.random.default_rng(context.seed("exposures", self.inputs[0], *self.levels))
        draws = np.repeat(self.levels, _exposures(context))
        noisy = codes.encode_groups(
            trial,
            [
                [data.add_noise(image, noise, rng) for noise in draws]
                for image in map(stimuli.show, self.inputs)
            ],
        )
        key = _clean(context, self.inputs)
        if self.headline:
            trial.keep(key, clean := stimuli.plain_codes(trial, self.inputs))
        else:
            clean = trial.artefact(key)
        for index, code, others in zip(self.inputs, clean, noisy, strict=True):
            if 0 not in (kept := codes.present(found := [code, *others])):
                continue
            if (matrix := codes.vectors([found[number] for number in kept])) is None:
                return [Exposed(index, 0, np.empty(0), np.empty(0))]
            chosen = _chosen(context.seed("components"), matrix.shape[1])
            values = np.full((len(found), len(chosen)), np.nan)
            values[kept] = matrix[:, chosen]
            errors = (values[1:] - values[0]).reshape(len(self.levels), _exposures(context), -1)
            rows.append(Exposed(index, matrix.shape[1], values[0], errors))
        return rows


def _clean(context: Context, inputs: tuple[int, ...]) -> str:
    return codes.key(context, f"clean-{inputs[0]}")


class Stability(OnStimuli):
    def steps(self, context: Context, done: study.Done) -> codes.Steps:
        stimuli, (usual, others), seed = Stimuli(context), _levels(context), codes.seed(context)
        first = [
            Expose("", seed, stimuli.needs, inputs, (usual,), True)
            for inputs in codes.chunks(stimuli.varied(), INPUTS_PER_STEP)
        ]
        further = [
            Expose(
                "", seed, (*codes.model(context), _clean(context, step.inputs)), step.inputs, others, False
            )
            for step, _ in done.of(Expose, headline=True)
            if others
        ]
        return stimuli.preparing(done) or [*first, *further]

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        stimuli, (usual, others), exposures = Stimuli(context), _levels(context), _exposures(context)
        rows, further = (
            sorted(
                (row for seen in done.seen(Expose, headline=first) for row in seen), key=lambda row: row.input
            )
            for first in (True, False)
        )
        if len({row.length for row in rows + further}) > 1 or not all(row.length for row in rows):
            raise Skip("Its codes are not vectors of one length, so they have no components.")
        if len(rows) < 3:
            raise Skip(f"It needs the codes of at least 3 inputs, and has {len(rows)}.")
        length, clean = rows[0].length, np.array([row.code for row in rows])
        if not (varying := np.ptp(clean, axis=0) > 0).any():
            raise Skip("Every input has the same code.")
        chosen, clean = _chosen(context.seed("components"), length)[varying], clean[:, varying]
        scenes = np.array(stimuli.scenes(row.input for row in rows))

        def errors(own: list[Exposed], level: int) -> Array:
            """(inputs, exposures, components). A failed exposure errs by as much as inputs differ."""
            found = np.array([row.errors[level] for row in own])[..., varying]
            return np.where(np.isnan(found), clean.std(axis=0, ddof=1), found)

        def ratios(own: list[Exposed], level: int) -> Ratios:
            values, squares = np.array([row.code[varying] for row in own]), np.square(errors(own, level))
            units = np.array(stimuli.scenes(row.input for row in own))
            return Ratios(values, squares.mean(axis=1), units, len(varying), length)

        tried = [*(step for step, _ in done.of(Expose, headline=True)), *done.failed(Expose, headline=True)]
        summary = stimuli.summary(
            done,
            inputs := [index for step in tried for index in step.inputs],
            "Each input is encoded clean and under noise. A component's signal is "
            "its standard deviation over the clean inputs, and its noise the RMS change, bias included.",
        )

        by_noise = {noise: ratios(further, i) for i, noise in enumerate(others) if len(further) >= 3}
        by_noise = dict(sorted((by_noise | {usual: ratios(rows, 0)}).items()))
        for noise, own in by_noise.items():
            title = f"Signal to noise, noise {noise:g}" if noise == usual else None
            summary.add(
                own.median(condition={"noise": noise}, headline=title), own.usable(condition={"noise": noise})
            )
        (usable,) = summary.select(COUNT, noise=usual)
        sentence = "At noise {noise:g}, {usable:,.0f} of its {usable.limit:,} components stand well clear of the noise."
        good = usable.value >= _MOST * length
        summary.say("strength" if good else "weakness", sentence, noise=usual, usable=usable)
        summary.findings.extend(drowned(by_noise[usual].values, chosen, length, usual))
        summary.charts.append(_chart(by_noise, chosen))

        some, few = (_spaced(len(chosen), most) for most in (_CORRELATED, _TESTED))
        if len(chosen) > 1:
            changes = np.concatenate(errors(rows, 0)[..., some])
            summary.add(redundancy.mean_correlation(clean[:, some], scenes))
            summary.add(redundancy.mean_correlation(changes, scenes.repeat(exposures), usual))
            if len(rows) >= _FEWEST_TESTED:
                summary.add(redundancy.dependent_pairs(clean[:, few], scenes))
        names, table = [str(number + 1) for number in chosen[few]], redundancy.correlations(clean[:, few])
        summary.grids.append(Grid("Absolute correlation between components", names, names, table.tolist()))

        note = summary.notes.append
        if 3 <= len(further) < len(rows):
            note(f"The run was cut short, so noise other than {usual:g} was tried on {len(further)} inputs.")
        if length > _MOST_COMPONENTS:
            note(f"A seeded sample of {_MOST_COMPONENTS:,} of the {length:,} components stands for them all.")
        if constant := 1 - varying.mean():
            note(f"{constant:.0%} of the components are the same for every input, and so not usable.")
        if lost := len(inputs) - len(rows):
            note(f"Left out, as it failed on them: {lost} inputs.")
        note(f"Correlations are among {len(some)} evenly spaced components, and dependence among {len(few)}.")
        return summary


def _levels(context: Context) -> tuple[float, tuple[float, ...]]:
    """The middle level of noise, which gives the headline, and the others."""
    levels = noise_levels(context)
    usual = levels[len(levels) // 2]
    return usual, tuple(level for level in levels if level != usual)


@functools.lru_cache(maxsize=1)
def _chosen(seed: int, length: int) -> Array:
    return np.sort(np.random.default_rng(seed).permutation(length)[:_MOST_COMPONENTS])


def _spaced(count: int, most: int) -> Array:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def drowned(ratios: Array, chosen: Array, length: int, noise: float) -> list[Finding]:
    if len(ratios) < 4:
        return []
    first, last = float(np.median(ratios[:3])), float(np.median(np.array_split(ratios, 4)[-1]))
    if not last < 1 < USABLE < first or (start := chosen[ratios >= USABLE][-1] + 1) > _MOST * length:
        return []
    message = (
        f"Its later components are drowned by noise {noise:g}: the signal-to-noise ratio falls from {first:.3g} at the "
        f"start of the code to {last:.2g} at its end, and no component after number {start:,} of {length:,} is usable."
    )
    return [
        Finding(
            code="components-drowned", message=message, brief="Noise drowns its later components. Drop them."
        )
    ]


def _chart(by_noise: dict[float, Ratios], chosen: Array) -> Chart:
    shown = _spaced(len(chosen), _CHARTED)
    numbers = (chosen[shown] + 1).tolist()
    series = [
        Series(f"noise {noise:g}", numbers, ratios.values[shown].tolist(), role="points")
        for noise, ratios in by_noise.items()
    ]
    series.append(Series("usable", [numbers[0], numbers[-1]], [USABLE] * 2, role="limit"))
    title = "Signal to noise of each component"
    return Chart(
        title, "component of the code", "signal ÷ noise", series, y_log=True, dashes={"limit": "usable"}
    )
