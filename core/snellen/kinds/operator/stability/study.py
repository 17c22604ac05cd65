"""Does uniform noise stay uniform through an operator, so that one threshold means the same everywhere?"""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from snellen import Array, Chart, Context, Finding, Image, Picture, Series, Skip, data, stats, study
from snellen.kinds.operator.stability import output_noise, stimuli, variance_claim
from snellen.kinds.operator.stability.exposures import Cases, Expose, Key

TOLERANCE = 0.1  # a threshold set at 3σ then lies between about 2.4σ and 3.6σ for nearly every pixel

NOISE_GAIN = study.Metric(
    "noise_gain", "RMS output noise over RMS input noise.", margin=0.02, relative=True, pool=study.Rms()
).known_as("Noise gain", "output noise ÷ input noise")
VARIANCE_GAIN = study.Metric(
    "variance_gain", "The square of the noise gain.", margin=0.04, relative=True, pool=study.Ratio()
)
NON_UNIFORMITY = study.Metric(
    "non_uniformity",
    "How much the output noise varies between pixels: RMS over mean.",
    "fraction",
    "lower",
    0.02,
    power=2,
).known_as("", "how much the output’s noise level varies from pixel to pixel")
BORDER = study.Metric(
    "border_ratio",
    "Noise at the outermost pixels over that in the middle.",
    "",
    "one",
    0.05,
    pool=study.Rms(),
)
CORRELATION = study.Metric(
    "noise_correlation", "Correlation of the output noise between pixels.", "", "zero", 0.02
)

_UNEVENNESS = "unevenness of the output noise"
_GLANCES = 4  # scenes for each headline figure, before any scene is shown in full
_IN_BRIEF = {
    "stable": "even. One threshold serves everywhere.",
    "stable-at-high-signal": "uneven on flat areas. Mask those out.",
    "unstable": "uneven. Use local thresholds.",
    "stability-unsettled": "not yet judged. Raise the effort.",
}
_HEADLINES = {
    ("noise_gain", "gaussian", "high"): "Noise gain",
    ("non_uniformity", "gaussian", "high"): "Uneven noise on ramps",
    ("non_uniformity", "gaussian", "low"): "Uneven noise near flat areas",
    ("non_uniformity", "poisson", "high"): "Uneven noise, given shot noise",
}


class Stability(study.Procedure):
    def steps(self, context: Context, done: study.Done) -> Iterator[Expose]:
        levels, first = stimuli.noise_levels(context), sorted({key[1:] for key in _HEADLINES})
        count, least = context.by_effort(8, 24, 96), max(context.subject.traits.smallest_image, 2)
        size = stimuli.size_for(context)
        views = study.images(context).views(min(count, 12), count, context.seed("stability"), size)
        usable = study.in_fair_order(context, [view for view in views if min(view.box[2:]) >= least])
        for turn, (law, signal) in itertools.product(range(_GLANCES), first):
            seed = context.seed("glance", signal, turn)
            yield Expose(
                f"{signal}-glance-{turn}", seed, Key(min(levels), law, signal), None, True, glance=True
            )
        for turn in *range(1, count), 0:  # the scenes that are mapped take longest
            scenes: list[tuple[str, str, int, data.View | None]] = [
                (f"{signal}-{turn}", signal, turn, None) for signal in ("high", "low")
            ]
            scenes += [(view.scene, "photograph", i, view) for i, view in usable[turn : turn + 1]]
            for (scene, signal, number, view), noise, law in itertools.product(
                scenes, levels, stimuli.laws(context)
            ):
                if view and law == stimuli.CAMERA:
                    continue
                seed, headline = context.seed("stability", signal, number), (law, signal) in first
                mapped = number == 0 and noise == levels[0]
                yield Expose(
                    scene, seed, Key(noise, law, signal), view, headline and noise == min(levels), mapped
                )

    def source(self, context: Context, condition: study.Condition) -> str:
        return study.data_source(context) if condition.get("signal") == "photograph" else "drawn"

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        stages, groups, glances = done.require(Expose)[0].stages, dict[Key, Cases](), dict[Key, Cases]()
        for step, seen in done.of(Expose):
            if seen.case:
                (glances if step.glance else groups).setdefault(step.key, []).append((step.scene, seen.case))
        # Scenes with few draws and with many are never pooled.
        glances = {key: cases for key, cases in glances.items() if len(cases) > len(groups.get(key, []))}
        if not (groups := groups | glances):
            raise Skip("Too few of its calls gave a result.")
        groups = dict(sorted(groups.items()))
        noise, levels = min(groups).noise, stimuli.noise_levels(context)
        views = list(dict.fromkeys(step.view for step, _ in done.of(Expose) if step.view))
        low, high = stimuli.grey_range(context, noise)
        summary = study.Summary(
            method=(
                "Each scene is shown many times with fresh noise, Gaussian and Poisson, and every output pixel's "
                "standard deviation is measured. An operator is stable if that varies between pixels by under "
                f"{TOLERANCE:.0%}, away from the border, on intensity ramps and on scenes with flat parts."
            ),
            notes=[
                f"At noise {noise:g}, scenes and photographs are squeezed into the grey levels {low:g} to {high:g}, "
                "so that no noise is clipped; more noise narrows that range. "
                "Poisson noise has the stated level at mid-grey. Gains are in the units of the operator's arrays.",
                *study.describe_camera(context),
                *(study.images(context).describe(views) if views else []),
            ],
            pictures=list(_maps(done)),
            pictures_title="Maps of output noise",
        )
        if glances:
            summary.notes.append("The run was cut short, so each scene was shown only a few times.")
        if left_out := sorted(set(context.settings.noise or ()) - set(levels)):
            summary.notes.append(
                f"Rounding or clipping would spoil noise {', '.join(f'{n:g}' for n in left_out)}."
            )
        table = {key: _measure(key, cases) for key, cases in groups.items()}
        for key, rows in table.items():
            titles = _HEADLINES if key.noise == noise else {}
            summary.add(row.headlined(titles.get((row.metric, key.law, key.signal))) for row in rows)
        spread = {(key.law, key.signal): rows[0] for key, rows in table.items() if key.noise == noise}
        _judge(summary, spread)
        _correlate(summary, groups.get(Key(noise, "gaussian", "high"), []))
        _follow_stages(summary, groups, noise, stages)
        variance_claim.audit(summary, groups)
        if len(levels) > 1:
            curves = [
                series
                for law, signal in spread
                if all((level, law, signal) in table for level in levels)
                for series in Series.of(
                    f"{law.title()} noise, {stimuli.SIGNALS[signal]}",
                    levels,
                    [table[Key(n, law, signal)][0] for n in levels],
                )
            ]
            summary.charts.append(Chart("Non-uniformity", "noise (grey levels)", _UNEVENNESS, curves))
        return summary


def _variation(scenes: list[str], squares: Array, condition: study.Condition) -> study.Figure:
    """From each scene's squared variation."""
    mean = stats.mean_interval(squares)
    # Sampling noise can put the mean below 0, which is no evidence that the truth is any nearer to 0.
    interval = mean._replace(high=mean.high - min(mean.value, 0)).map(lambda x: np.sqrt(np.maximum(x, 0)))
    return NON_UNIFORMITY.over(scenes, np.sqrt(np.maximum(squares, 0)), 1, condition, interval=interval)


def _measure(key: Key, cases: Cases) -> list[study.Figure]:
    crops: dict[str, list[tuple[float, ...]]] = {}
    for scene, case in cases:
        crops.setdefault(scene, []).append((case.variation, case.variance, case.input, case.border))
    variation, variance, given, border = np.transpose([np.mean(own, axis=0) for own in crops.values()])
    return [
        _variation(list(crops), variation, key.condition()),
        NOISE_GAIN.over(list(crops), variance, given, key.condition()),
        VARIANCE_GAIN.over(list(crops), variance, given, key.condition()),
        BORDER.over(list(crops), border, variance, key.condition()),
    ]


def _uniform(row: study.Figure | None) -> str:
    return stats.judge(row.interval, -math.inf, TOLERANCE).verdict if row else "inconclusive"


def _judge(summary: study.Summary, spread: dict[tuple[str, str], study.Figure]) -> None:
    for law in dict.fromkeys([*stimuli.LAWS, *(law for law, _ in spread)]):
        high, low = spread.get((law, "high")), spread.get((law, "low"))
        figures = [
            f"{row:.0%} on {scenes}"
            for signal, scenes in stimuli.SIGNALS.items()
            if (row := spread.get((law, signal))) and not math.isnan(row.value)
        ]
        match _uniform(high), _uniform(low):
            case "supported", "supported":
                code, words = "stable", "it is stable"
            case "supported", "refuted":
                code, words = "stable-at-high-signal", "it is stable only at high signal"
            case "inconclusive", "refuted":
                code, words = "unstable", "it is unstable at low signal, and not settled at high"
            case "refuted", _:
                code, words = "unstable", "it is unstable"
            case _:
                code, words = "stability-unsettled", "its stability is not settled"
        detail = (
            f"its output noise varies by {', '.join(figures)}"
            if figures
            else "no map of its noise could be made"
        )
        message = f"Under {law.title()} noise {words}: {detail}."
        brief = f"Given {'constant' if law == 'gaussian' else 'shot'} noise, its output noise is {_IN_BRIEF[code]}"
        summary.findings.append(
            Finding(code=code if law == "gaussian" else f"{code}-{law}", message=message, brief=brief)
        )
        if code == "stable-at-high-signal":
            sentence = "Under {law} noise, its output noise is uniform where the signal is high."
            summary.say("strength", sentence, law=law.title(), spread=high)
        if code == "stable":
            sentence = "Under {law} noise, one threshold on its output suits every pixel."
            summary.say("strength", sentence, law=law.title(), spread=[high, low])
        elif code != "stability-unsettled" and law == "gaussian":
            sentence = "Under uniform noise, no one threshold on its output suits every pixel."
            summary.say("weakness", sentence, spread=[high, low])


def _correlate(summary: study.Summary, cases: Cases) -> None:
    scenes = [scene for scene, _ in cases]
    for axis in "xy":
        by_lag = np.transpose([case.correlations[axis] for _, case in cases if case.correlations])
        for lag, values in zip(output_noise.LAGS.tolist(), by_lag, strict=False):
            if (mean := stats.mean_interval(values).within(-1, 1)).n:
                condition = cases[0][1].key.condition(axis=axis, lag=lag)
                summary.add(CORRELATION.over(scenes, values, 1, condition, interval=mean))
    look = {
        "title": "Correlation of the output noise",
        "x_title": "distance between the pixels (px)",
        "y_title": "Autocorrelation of the output noise",
        "y_range": (-1, 1),
    }
    summary.curve(CORRELATION, "lag", "axis", None, **look)
    worst = max(summary.select(CORRELATION), key=lambda row: abs(row.value), default=None)
    if worst and abs(worst.value) > 0.2:
        sentence = (
            "Its output noise is correlated, by {worst:.2f} at {worst.condition[lag]} px along "
            "{worst.condition[axis]}: later steps must not treat its pixels as independent."
        )
        summary.say("weakness", sentence, worst=worst)


def _follow_stages(summary: study.Summary, groups: dict[Key, Cases], noise: float, names: list[str]) -> None:
    curves, lost = [], []
    for signal in "high", "low":
        key = Key(noise, "gaussian", signal)
        if staged := {scene: case.stages for scene, case in groups.get(key, []) if case.stages}:
            by_stage = enumerate(np.transpose(list(staged.values())), 1)
            rows = [
                _variation(list(staged), squares, key.condition(stage=stage)) for stage, squares in by_stage
            ]
            summary.add(rows)
            curves += Series.of(stimuli.SIGNALS[signal], range(1, len(names) + 1), rows)
            lost += [(index, signal, row) for index, row in enumerate(rows) if _uniform(row) == "refuted"]
    if curves:
        caption = "; ".join(f"{number}: {name}" for number, name in enumerate(names, 1))
        summary.charts.append(Chart("Non-uniformity after each stage", "stage", _UNEVENNESS, curves, caption))
    if lost:
        index, signal, row = min(lost, key=lambda case: case[:2])
        message = (
            f"Uniform noise is lost at stage {index + 1} of {len(names)}, {names[index]}, after which it varies "
            f"by {row:.0%} on {stimuli.SIGNALS[signal]}."
        )
        summary.findings.append(
            Finding(
                code="stability-lost",
                message=message,
                brief="One stage makes the noise uneven. Move it last, or replace it.",
            )
        )


def _maps(done: study.Done) -> Iterator[Picture]:
    for step, seen in sorted(
        done.of(Expose, mapped=True), key=lambda pair: (pair[0].key.signal, pair[0].key.law)
    ):
        if seen.scene is not None:
            yield data.picture(Image(seen.scene), f"One of the {stimuli.SIGNALS[step.key.signal]}")
        if seen.case and seen.case.map is not None and min(seen.case.map.shape) > 1:
            caption = f"Its output noise under {step.key.law.title()} noise: even grey is stable"
            yield data.picture(Image(seen.case.map), caption)
