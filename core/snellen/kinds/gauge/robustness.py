"""What do noise, blur and a change of lighting do to a gauge's readings?"""

from collections.abc import Iterator

import attrs
import numpy as np
from attrs import frozen

from snellen import Array, Context, Image, Trial, TrialFailed, study
from snellen.kinds.gauge import contract
from snellen.kinds.gauge.readings import MISS_RATE, NOISE, RMS_ERROR, Recognise, read, staged, usable, watched
from snellen.kinds.gauge.recognition import Usage, examples

_CLOSE = {"px": 0.5, "rad": np.radians(0.5)}

_CLOSE_RATE = study.Metric(
    "close_rate",
    "Share of the images whose reading is within half a pixel, or half a degree, of the truth.",
    "fraction",
    "higher",
    0.02,
    pool=study.Rate(),
)


def _sweeps(context: Context) -> list[study.Sweep]:
    """Those that leave the part's size and direction as they were."""
    return [own for own in study.sweeps(context) if not own.perturbation.moves]


@frozen
class Spoilt:
    """The error on one part's photograph, and then under each change; and any exceptions that those caused."""

    errors: Array
    raised: list[str]


@frozen
class Spoil(study.Step[Spoilt]):
    usage: Usage

    def run(self, trial: Trial) -> Spoilt:
        context, shown = trial.context, self.usage.shown[0]
        part, lens = staged(context, shown, self.seed)
        rng = np.random.default_rng(context.seed(self.seed, "photograph"))
        scene = part.lit(part.put_back(rng).cover(lens), shown.polarity, context.white)
        image = study.photograph(
            context, scene, study.drawn_noise(context, NOISE)[0], rng, blurred=True
        ).image
        values, raised = [read(trial, self.usage, [image])[0, 0]], []
        for change in (change for own in _sweeps(context) for change in own.changes):
            given = self.usage.given(change.apply(context, image, self.seed).image, context.subject.traits)
            try:
                value, error = contract.attempt(watched(trial), given)
            except TrialFailed:  # it hung or crashed, which is recorded
                value, error = np.nan, ""
            values.append(value)
            raised += [f"at {change}, {error}"] * bool(error)
        return Spoilt(self.usage.scale.errors(np.array(values), part.truth, shown), raised)


class Robustness(study.OnDrawnScenes):
    def steps(self, context: Context, done: study.Done) -> Iterator[study.Step[object]]:
        yield Recognise.once()
        for usage in usable(context, done):
            for index in range(context.by_effort(6, 16, 64)):
                yield Spoil(f"part-{index}", context.seed("part", index), usage)

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        seen, scenes = done.require(Spoil), done.scenes(Spoil)
        columns = iter(np.transpose([own.errors for own in seen]))
        shown = usable(context, done)[0].shown[0]
        summary = study.Summary(
            method=f"A photograph of a simulated {shown.part} is made worse in one way at a time, and measured again."
        )

        if raised := [text for own in seen for text in own.raised]:
            sentence = "It raised an exception on {count} poor images, which count as no reading: {first}."
            summary.say("weakness", sentence, count=len(raised), first=raised[0])
        step = "pixel" if shown.unit == "px" else "degree"
        rate = _CLOSE_RATE.known_as(f"Readings within ½ {step}", "share that are so near the truth")

        def scored(change: study.Condition) -> study.Figure:
            errors, condition = next(columns), {**shown.condition, **change}
            close = rate.over(scenes, np.abs(errors) <= _CLOSE[shown.unit], 1, condition)
            error = RMS_ERROR.over(scenes, errors**2, 1, condition, unit=shown.unit)
            summary.add(close, error, MISS_RATE.over(scenes, np.isnan(errors), 1, condition))
            return close

        unchanged = scored(study.UNCHANGED)
        table = {own: [scored(change.condition) for change in own.changes] for own in _sweeps(context)}
        image = list(examples(shown))[4][0]
        image = Image.quantised(image.pixels * (context.white / 255), context.white)
        summary.strips_of(
            table, unchanged, lambda change: change.apply(context, image, 0).image if change else image
        )
        errors = {
            own: [{"": summary.select(RMS_ERROR, **figure.condition)[0]} for figure in figures]
            for own, figures in table.items()
        }
        before = {"": summary.select(RMS_ERROR, **unchanged.condition)[0]}
        charts = study.sweep_charts(before, errors, f"RMS error ({shown.unit})")
        summary.charts.extend(attrs.evolve(chart, y_log=True) for chart in charts)
        return summary
