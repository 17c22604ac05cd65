"""How far do a detector's points scatter over real frames of a still scene?

Half of the frames choose the rank at which points become weak, for counting the other half's misses. A compressed
video repeats parts of each frame in the next, so its points scatter less than those of separate images.
"""

import math

import attrs
import numpy as np
from attrs import frozen

from snellen import Chart, Context, Series, Skip, Trial, data, stats, study
from snellen.data.cameras.profiling import named_dark, named_flat
from snellen.kinds.detector import bursts, position_errors, stimuli
from snellen.kinds.detector.position_errors import by_scene
from snellen.kinds.detector.real import tracks
from snellen.kinds.detector.real.tracks import RADIUS, Tracks
from snellen.kinds.detector.sightings import POINTS

SCATTER = attrs.evolve(
    position_errors.SCATTER,
    meaning="RMS distance of the median point from its own mean, over frames of a still scene.",
).known_as("Scatter in your frames", "how far the median point moves in a still scene")
MISS_RATE = attrs.evolve(
    position_errors.MISS_RATE, meaning="Share of the first frame's strong points that another frame lacks."
).known_as("Points lost", "from frame to frame, of its strong points")
STRONG = study.Metric(
    "strong_points", "Its points in a frame, down to where most are lost in the next.", pool=study.MeanCount()
)
WEAK = study.Metric("weak_points", f"The others, of its {POINTS} strongest.", pool=study.MeanCount())
RMS_SCATTER = study.Metric(
    "rms_scatter",
    "The same over all points, of which the worst few decide it.",
    "px",
    "lower",
    0.05,
    True,
    pool=study.Rms(),
)
STATED = study.Metric(
    "stated_error", "The error that it states for the median point.", "px", pool=study.Rms()
)
SCALE = study.Metric("scatter_scale", "Scatter over stated error, by the median. Bias does not show in it.")
SHAKE = study.Metric(
    "shake", "RMS movement of all points together, which is left out.", "px", pool=study.Rms()
)

_FRAMES = 6  # of a burst at least, if it has them: in fewer, points of noise line up by chance
_CHARTED = 8  # groups of points, by their stated error


@frozen
class Watch(study.Step[tuple[Tracks, int] | str]):
    frames: list[str]

    def run(self, trial: Trial) -> tuple[Tracks, int] | str:
        """The tracks, and how many frames were still; or why this is no burst."""
        images, traits = study.images(trial.context), trial.context.subject.traits
        middle = images.load(self.frames[len(self.frames) // 2]).pixels
        moved = tracks.movements((images.load(name).pixels for name in self.frames), middle)
        still = [name for name, own in zip(self.frames, moved, strict=True) if own <= tracks.MOST_MOVEMENT]
        if len(still) < max(2, len(self.frames) / 2):
            return "move, or show no feature"
        if all(np.array_equal(images.load(name).pixels, middle) for name in still):
            return "are copies of one frame"
        found = list(stimuli.detect_each(trial, (images.load(name, colour=traits.colour) for name in still)))
        edges = traits.finds == "edges"
        if edges and any(len(own) and own.orientation is None for own in found):
            return "give edge points without an orientation, which may slide along their edge"
        return tracks.follow(found, edges), len(still)


def _is_blank(context: Context, name: str, frames: list[str]) -> bool:
    """Whether it is a camera's dark or flat burst, which will be left out and so needs no share of the calls."""
    if not (named_dark(name) or named_flat(name)):
        return False
    first, second = (study.images(context).load(own).pixels for own in frames[-2:])
    return next(tracks.movements([first], second)) > tracks.MOST_MOVEMENT


class Burst(study.OnData):
    def steps(self, context: Context, done: study.Done) -> list[Watch]:
        if not (given := bursts.given(context)):
            raise Skip(
                "It needs frames of a still scene as --data: a video, a multi-page TIFF, or a folder of "
                f"{bursts.FEWEST} or more. --group-by folder says that each folder is one scene."
            )
        regions, side = study.images(context).regions, context.subject.traits.smallest_image
        views = [data.View(own.scene, own.frames[0], regions[own.frames[0]]) for own in given]
        order = [i for i, view in study.in_fair_order(context, views) if min(view.box[2:]) >= side]
        if not order:
            raise Skip(f"It needs {side} pixels a side, and your frames are smaller.")
        blank = [i for i in order if _is_blank(context, given[i].name, given[i].frames)]
        order = [i for i in order if i not in blank] or order
        calls = context.by_effort(24, 256, 2048)
        each = min(max(calls // len(order), _FRAMES), context.by_effort(16, 32, 64))
        return [
            Watch(given[i].scene, context.seed("burst", given[i].name), given[i].frames[:each])
            for i in dict.fromkeys([*order[: calls // each], *blank])
        ]

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        faults = [own for own in done.require(Watch) if isinstance(own, str)]
        watched = [(step, *own) for step, own in done.of(Watch) if not isinstance(own, str)]
        if not watched:
            raise Skip(f"It needs frames of a still scene, and yours {faults[0]}.")
        scenes, seen = [step.scene for step, _, _ in watched], [own for _, own, _ in watched]
        if not any(own.offered for own in seen):
            raise Skip("It found no point in your frames.")
        used, shown = sum(count for _, _, count in watched), sum(len(step.frames) for step, _, _ in watched)
        summary = study.Summary(
            method=(
                f"Each whole frame is shown as it is. The {POINTS} strongest points of the first are looked for "
                f"within {RADIUS:g} px in the others. Weak ones, from the rank at which most are lost, are only "
                f"counted. Strong ones that {tracks.STEADY:.0%} of the frames have give the scatter. One "
                f"that strays by over {tracks.STRAY:g} px, and far more than most, counts as lost. Scatter is "
                "precision and not accuracy: an error that is the same in every frame does not show."
            ),
            notes=[
                f"Frames: {used} of {sum(len(own.frames) for own in bursts.given(context))}. Bursts: {len(seen)}."
            ],
        )
        if faults:
            summary.notes.append(f"Bursts left out, as their frames {faults[0]}: {len(faults)}.")
        if used < shown:
            summary.notes.append(
                f"Frames left out, as they moved by over {tracks.MOST_MOVEMENT:g} px: {shown - used}."
            )
        if len(set(scenes)) == 1:
            summary.notes.append("The frames all show one scene, so these figures have no interval.")
        scatter, missed, rms = measure(scenes, seen)
        # A point that keeps its pixel has no scatter, however far that pixel is from the feature.
        whole = all(own.whole for own in seen)
        summary.add(scatter.headlined(None if whole else "Scatter in your frames"), missed, rms)
        strong, weak = (
            STRONG.over(scenes, [own.strong for own in seen]),
            WEAK.over(scenes, [own.weak for own in seen]),
        )
        summary.add(strong, weak)
        text = "From frame to frame it loses {missed:.1%} of its {strong:.0f} strong points."
        text += " Another {weak:.0f} are weaker, and mostly come and go." * (weak.value >= 1)
        if not math.isnan(scatter.value):
            text += " The median point scatters by {scatter:.2g} px, and the RMS over all is {rms:.2g} px."
        text += " They lie on whole pixels, so that hides about 0.4 px of rounding." * whole
        summary.say("note", text, scatter=scatter, rms=rms, missed=missed, strong=strong, weak=weak)
        if any(own.shake for own in seen):
            summary.add(shake := SHAKE.over(scenes, [own.shake**2 for own in seen]))
            summary.say(
                "note", "Your frames shake by {shake:.2g} px, which is no part of the scatter.", shake=shake
            )
        if any(len(own.pulls) for own in seen):
            beside_the_stated(summary, scenes, seen)
        return summary


def measure(scenes: list[str], seen: list[Tracks]) -> list[study.Figure]:
    """The median point's scatter, the miss rate and the RMS scatter, from each burst."""
    squares, freedom, missed, offered = np.transpose(
        [(own.squares.sum(), own.freedom.sum(), own.missed, own.offered) for own in seen]
    )
    return [
        SCATTER.over(scenes, list(map(tracks.median_variance, seen))).within(0, RADIUS),
        MISS_RATE.over(scenes, missed, offered, headline="Points lost between frames"),
        RMS_SCATTER.over(scenes, squares, freedom).within(0, RADIUS),
    ]


def beside_the_stated(summary: study.Summary, scenes: list[str], seen: list[Tracks]) -> None:
    """Scatter is only a part of the error, so it can refute a covariance, but never support one."""
    pulls = by_scene(zip(scenes, (own.pulls for own in seen), strict=True))
    audit = study.audit_covariance(pulls, {})
    scale = attrs.evolve(audit.measurements[0], metric=SCALE.name, about=SCALE)
    stated = STATED.over(scenes, [np.nanmedian(own.stated) if len(own.pulls) else np.nan for own in seen])
    summary.add(stated, scale)
    over = stats.judge(scale.interval, -np.inf, study.SCALE_TOLERANCE[1]).verdict == "refuted"
    text = "In your frames its points scatter by {scale:.2f} times the error that it states, typically {stated:.2g} px."
    summary.say("weakness" if over else "note", text, scale=scale, stated=stated)
    if over:
        summary.verdicts.append(
            attrs.evolve(
                audit.verdict, reason=f"In your frames, scatter alone exceeds it. {audit.verdict.reason}"
            )
        )
        summary.findings.extend(audit.findings)
    variances, squares, freedom = (
        np.concatenate([getattr(own, part) for own in seen]) for part in ("stated", "squares", "freedom")
    )
    order = np.argsort(variances)[: np.isfinite(variances).sum()]
    groups = np.array_split(order, min(_CHARTED, len(order)))
    said = [math.sqrt(variances[own].mean()) for own in groups]
    actual = [math.sqrt(squares[own].sum() / freedom[own].sum()) for own in groups]
    series = [Series("your frames", [*said], [*actual]), Series("as stated", [*said], [*said], role="limit")]
    caption = "Points in groups, by their stated error. Under the line is no fault, as bias does not show."
    summary.charts.append(
        Chart(
            "Scatter, by stated error",
            "stated error (px)",
            "scatter (px)",
            series,
            caption,
            x_log=True,
            y_log=True,
        )
    )
