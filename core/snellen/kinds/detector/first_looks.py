"""The first four calls on a photograph, which repeatability and invariance share and build on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from attrs import frozen

from snellen import Context, Trial, data, study
from snellen.data.sets.image_sets import CROP
from snellen.kinds.detector import stimuli
from snellen.kinds.detector.repeatability import protocols
from snellen.kinds.detector.repeatability.protocols import Score
from snellen.kinds.detector.sightings import Seen, Sighting
from snellen.study.sweeping import TURN

_MOVING = ("rotation", "scale", "viewpoint", "translation")


class Known(NamedTuple):
    """What was found in a view, in the same pixels again, and in changed copies."""

    original: Sighting
    again: Sighting
    changed: dict[tuple[str, float], Seen]  # by the perturbation's name and its level

    def under(self, change: study.Change) -> Seen | None:
        return self.changed.get((change.perturbation.name, change.level))


class Repeats(NamedTuple):
    unchanged: Score
    headlines: list[Score]  # under each of :func:`headlines`
    by_count: list[list[Score]]  # the same, for each number of points kept
    describes: bool  # whether it gives descriptors, and so is tried as a matcher too
    states: bool  # whether it gives covariances


@frozen
class FirstLook(study.Step[Repeats]):
    """One view twice, and under each headline's change. What it found is kept, as :class:`Known`."""

    number: int
    view: data.View
    protocol: str

    shared = True

    def artefact(self, context: Context) -> str:
        return f"first look {context.subject.name} {self.protocol} {self.seed}"

    def run(self, trial: Trial) -> Repeats:
        context, protocol = trial.context, protocols.PRESETS[self.protocol]
        image = protocol.prepare(study.load(context, self.view)).image
        changes = list(dict.fromkeys([*headlines(context), turn(context)]))
        copies = [change.apply(context, image, self.seed) for change in changes]
        shown = [image, *(copy.image for copy in copies), image]
        answers = list(trial.map("detect", shown))
        original, *others, again = map(protocol.sighting, answers, shown)
        seen = {c: (found, copy.homography) for c, found, copy in zip(changes, others, copies, strict=True)}
        changed = {(change.perturbation.name, change.level): own for change, own in seen.items()}
        trial.keep(self.artefact(context), Known(original, again, changed))

        def score(own: Seen, *count: int) -> Score:
            return protocol.beside_chance(original, *own, seen[turn(context)][0], *count)

        return Repeats(
            score((again, np.eye(3))),
            [score(seen[change]) for change in headlines(context)],
            [[score(seen[change], count) for count in protocols.COUNTS] for change in headlines(context)],
            any(own.descriptors is not None for own in answers),
            any(own.covariance is not None for own in answers),
        )


def views(context: Context, protocol: str = "default") -> list[data.View]:
    least, most = context.by_effort((6, 6), (12, 24), (96, None))
    side = context.subject.traits.smallest_image
    crop = stimuli.WHOLE if protocols.PRESETS[protocol].size else (max(CROP[0], side), max(CROP[1], side))
    if protocols.PRESETS[protocol].size:  # which crops
        stimuli.refuse_whole_targets(context)
    return study.views(context, least, most, "views", stimuli.crop(context, crop))


def sweeps(context: Context, **usual: Sequence[float]) -> list[study.Sweep]:
    """As :func:`snellen.study.sweeps`, without those that could move a part of its target out of the image."""
    moving = _MOVING if context.subject.traits.target else ()
    return [sweep for sweep in study.sweeps(context, **usual) if sweep.perturbation.name not in moving]


def steps(context: Context, protocol: str = "default") -> list[FirstLook]:
    study.sweeps(context)  # which checks the user's levels
    return [
        FirstLook(view.scene, context.seed("repeatability", i, view.image), i, view, protocol)
        for i, view in study.in_fair_order(context, views(context, protocol))
    ]


def headlines(context: Context) -> list[study.Change]:
    """The two conditions on the first screen, which also get a curve against the number of points."""
    chosen = [sweep for sweep in sweeps(context) if sweep.name in ("noise", "rotation")]
    return [s.changes[:2][-1] if s.name == "noise" else s.changes[len(s.levels) // 2] for s in chosen]


def turn(context: Context) -> study.Change:
    """What makes an unrelated scene of a view, to measure chance by."""
    if context.subject.traits.target:  # any other turn could cut it
        return study.Change(context.perturbations["rotation"], np.pi)
    return study.unrelating_turn(study.sweeps(context)) or study.Change(
        context.perturbations["rotation"], TURN
    )
