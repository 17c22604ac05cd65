"""The diagnoses that rest on a statistical test: an offset, a scale, swapped axes, locking and an order of classes."""

import numpy as np
from cases._draws import errors
from framework import Happens, case

from snellen import study
from snellen.kinds.classifier.diagnosis import misreadings
from snellen.study.diagnosis.points import NOTABLE_LOCKING, closeness, concentration

GROUP = "Diagnoses"
SIZE = np.array([421, 291])
# Each fault's code, its size in words, and what it does to the positions.
FAULTS = {
    "offset": ("constant-offset", "of 0.25 px", lambda xy: xy + 0.25),
    "scale": ("wrong-scale", "of 1%", lambda xy: (xy + 0.5) * 1.01 - 0.5),
    "swap": ("axes-swapped", "when they are", lambda xy: xy[:, ::-1]),
    "locking": ("pixel-locking", "60% of the way", lambda xy: xy + 0.6 * (np.rint(xy) - xy)),
}


@case(GROUP, fault=("none", *FAULTS), short=10)
def misplaced_points(rng, fault):
    """Two images have 150 points each, of which a tenth are wrong. The remedies are fitted to the first."""
    true = rng.uniform(8, SIZE - 8, (2, 150, 2))
    noisy = (
        true
        + 0.1 * errors(rng, "t3", true.shape)
        + (np.arange(150) < 15)[:, None] * rng.normal(0, 20, true.shape)
    )
    said = [FAULTS[fault][2](xy) if fault in FAULTS else xy for xy in noisy]

    def test(i):
        return lambda reading: closeness(np.hypot(*(reading.read(said[i], SIZE) - true[i]).T))

    given = study.Coordinates(returned=said[0], true=true[0], sizes=SIZE)
    found, reading = study.try_suspicions(
        given, study.COORDINATE_SUSPICIONS, {"": test(0), " ": test(1)}, "", 1
    )
    length, sure = concentration(list(reading.read(said[0], SIZE).T))
    codes = [finding.code for finding in found] + ["pixel-locking"] * bool(sure and length >= NOTABLE_LOCKING)
    for own, (code, size, _) in FAULTS.items():
        if own == fault:
            yield Happens(f"`{code}` {size}", code in codes, at_least=0.95)
        else:
            yield Happens(f"`{code}` without that fault", code in codes, at_most=0.05)


@case(GROUP, classes=(2, 10), skill=(0.0, 0.8), shuffled=(False, True), short=10)
def order_of_classes(rng, classes, skill, shuffled):
    """Of 200 samples it knows the share ``skill``, and guesses the rest."""
    labels = rng.integers(classes, size=200)
    said = np.where(rng.random(200) < skill, labels, rng.integers(classes, size=200))
    order = np.arange(classes)[:: -1 if shuffled else 1]
    given = misreadings.Said(order[said], labels, list("abcdefghij"[:classes]))
    found = bool(misreadings.misnumbered(given, np.arange(200)))
    if shuffled and skill:
        yield Happens("`classes-may-differ` in reverse order", found, at_least=0.95)
    else:
        yield Happens("`classes-may-differ` without that fault", found, at_most=0.05)
