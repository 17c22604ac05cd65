"""The diagnoses that rest on a statistical test: an offset, a scale, swapped axes, locking and an order of classes."""

import numpy as np
from cases._draws import (
    errors,
)
from framework import Happens, case
from ranges import Between, Whole

from snellen import study
from snellen.kinds.classifier.diagnosis import misreadings
from snellen.study.diagnosis.points import NOTABLE_LOCKING, closeness, concentration

FAMILY = "Diagnoses"
SIZE = np.array([421, 291])
# Each fault's code, its size in words, and what it does to the positions.
FAULTS = {
    "offset": ("constant-offset", "of 0.25 px", lambda xy: xy + 0.25),
    "scale": ("wrong-scale", "of 1%", lambda xy: (xy + 0.5) * 1.01 - 0.5),
    "swap": ("axes-swapped", "when they are", lambda xy: xy[:, ::-1]),
    "locking": ("pixel-locking", "60% of the way", lambda xy: xy + 0.6 * (np.rint(xy) - xy)),
}


@case(FAMILY, fault="none", points=Whole(10, 400), wrong=Between(0, 0.3))
@case(FAMILY, draws=4, fault=tuple(FAULTS), points=150, wrong=Between(0, 0.2))
def misplaced_points(rng, points, law, wrong, fault):
    """Two images have ``points`` each, of which some are wrong. The remedies are fitted to the first."""
    true = rng.uniform(8, SIZE - 8, (2, points, 2))
    noisy = (
        true
        + 0.1 * errors(rng, law, true.shape)
        + (np.arange(points) < wrong * points)[:, None] * rng.normal(0, 20, true.shape)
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


@case(
    FAMILY,
    draws=16,
    samples=Whole(10, 2000),
    classes=Whole(2, 10),
    skill=(0, Between(0, 0.9)),
    shuffled=False,
)
@case(FAMILY, draws=4, samples=200, classes=Whole(2, 10), skill=(0, 0.8), shuffled=True)
def order_of_classes(rng, samples, classes, skill, shuffled):
    """Of the samples it knows the share ``skill``, and guesses the rest."""
    labels = rng.integers(classes, size=samples)
    said = np.where(rng.random(samples) < skill, labels, rng.integers(classes, size=samples))
    order = np.arange(classes)[:: -1 if shuffled else 1]
    given = misreadings.Said(order[said], labels, list("abcdefghij"[:classes]))
    found = bool(misreadings.misnumbered(given, np.arange(samples)))
    if shuffled and skill:
        yield Happens("`classes-may-differ` in reverse order", found, at_least=0.95)
    else:
        yield Happens("`classes-may-differ` without that fault", found, at_most=0.05)
