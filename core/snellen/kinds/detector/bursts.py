"""A sensor's noise, from the user's frames of a still scene."""

import numpy as np
from attrs import frozen

from snellen import Context, Trial, UsageError, study
from snellen.data.sets import bursts as sets
from snellen.data.sets.bursts import central_crops
from snellen.stats.cameras.image_noise import SensorNoise, measure_burst
from snellen.study.posed_views import posed

MOST_BURSTS, MOST_FRAMES = 8, 16
FEWEST = 4  # frames, unless the user calls them a burst: two or three may be copies of one photograph


@frozen
class Burst(study.Step[SensorNoise | str]):
    def run(self, trial: Trial) -> SensorNoise | str:
        """The sensor's noise, or else the problem with the data, which is no failure of the algorithm's."""
        images = study.images(trial.context)
        names = images.scenes[self.scene][:MOST_FRAMES]
        if len({images.regions[name] for name in names}) > 1:
            return f"The frames of {self.scene!r} differ in size, so they are no burst."
        try:
            return measure_burst(central_crops(images, names), trial.context.white)
        except UsageError as error:
            return f"In {self.scene!r}: {error}"


def given(context: Context) -> list[sets.Burst]:
    """What may be bursts in the user's data. With the option ``burst`` there must be some."""
    if not isinstance(asked := context.options.get("burst", False), bool):
        raise UsageError(f"The option burst must be true or false, not {asked}.")
    images = study.given_images(context)
    moving = images and (images.pairs or posed(context))  # views with a truth between them are no burst
    found = sets.bursts_of(images, 2 if asked else FEWEST) if images and not moving else []
    if asked and not found:
        raise UsageError(
            "A burst needs --data with several frames of a still scene, joined by --group-by folder."
        )
    return found


def steps(context: Context) -> list[Burst]:
    scenes = dict.fromkeys(own.scene for own in given(context)) if context.options["burst"] else {}
    return [Burst(scene, 0) for scene in scenes][:MOST_BURSTS]


def sensors(done: study.Done) -> dict[str, SensorNoise]:
    """What each burst showed."""
    found = {}
    for step, seen in done.of(Burst):
        if isinstance(seen, str):
            raise UsageError(seen)
        found[step.scene] = seen
    return found


def mean_sensor(each: dict[str, SensorNoise]) -> SensorNoise | None:
    return SensorNoise(*map(float, np.mean(list(each.values()), axis=0))) if each else None
