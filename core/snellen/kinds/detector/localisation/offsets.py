"""A bias on drawn features is called an offset only if subtracting it mends photographs too."""

import math

import numpy as np
from attrs import frozen

from snellen import Finding, Trial, study
from snellen.kinds.detector.recurrence import Views
from snellen.study.diagnosis.coordinates import OFFSET, offset_advice, offset_phrase
from snellen.study.diagnosis.points import view_size


@frozen
class OnPhotographs(study.Step[list[float] | None]):
    """Its offset in photographs: NaN if its points there fix none, and None if it has no points there."""

    def run(self, trial: Trial) -> list[float] | None:
        views = Views(trial.detect, view_size(trial.context.subject.traits), "photograph", self.seed % 2**31)
        if views.centre is not None:
            return list(map(float, views.centre - np.subtract(views.size, 1) / 2))
        return [math.nan] * 2 if views.responds else None


def findings(biases: dict[str, list[float]], done: study.Done) -> list[Finding]:
    """One finding, however many types of feature have one of these (x, y) ``biases``."""
    if not biases or not (seen := done.seen(OnPhotographs)):
        return []
    amount, tried = np.mean(list(biases.values()), axis=0), ""
    if seen[0] is not None:
        before, after = math.hypot(*seen[0]), math.dist(seen[0], amount)
        if not after < before / 2:
            return []
        tried = f" When that was tried on photographs, their offset went from {before:.2f} to {after:.2f} px."
    said = ", and ".join(f"its {feature}s by {offset_phrase(xy)}" for feature, xy in biases.items())
    message = f"{offset_advice(amount)} Against the truth it misplaces {said}.{tried}"
    return [Finding(code=OFFSET.code, message=message, brief=OFFSET.brief)]
