"""The ranges from which the conditions of the simulations are drawn."""

import math
from dataclasses import dataclass

from scipy import special


@dataclass(frozen=True)
class Between:
    """Evenly from ``least`` to ``most``."""

    least: float
    most: float

    def at(self, share):
        return float(f"{self.least + share * (self.most - self.least):.3g}")


class Log(Between):
    """Evenly in the logarithm."""

    def at(self, share):
        return float(f"{self.least * (self.most / self.least) ** share:.3g}")


class Whole(Between):
    """A whole number, evenly in the logarithm. Both ends can be drawn."""

    def at(self, share):
        return math.floor(self.least * ((self.most + 1) / self.least) ** share)


class Odds(Between):
    """A rate, evenly in the logarithm of its odds."""

    def at(self, share):
        least, most = special.logit([self.least, self.most])
        return round(float(special.expit(least + share * (most - least))), 4)


LAWS = ("Gaussian", "t6", "t4", "t3")  # Student's, by their degrees of freedom
SCENES = Whole(2, 100)
FEWER_SCENES = Whole(2, 40)  # where each is slow to simulate

# What a case gets for a parameter of this name, unless it gives a range of its own.
USUAL = {
    "scenes": SCENES,
    "points": Whole(1, 300),  # in a scene, on average
    "uneven": Log(1, 30),  # the largest scene's size over the smallest's
    "spread": Between(0, 0.5),  # the deviation of the logarithm of a scene's difficulty
    "correlation": (Between(0.001, 0.05), Between(0.05, 0.4)),  # of two trials or errors in a scene
    "law": LAWS,
    "rate": Odds(0.005, 0.995),
}


def draw(rng, values, count):
    """So many values, spread evenly over a range or over a tuple of alternatives, in a random order."""
    if isinstance(values, Between):
        return [values.at(share) for share in ((rng.permutation(count) + rng.random(count)) / count).tolist()]
    if not isinstance(values, tuple):
        return [values] * count
    chosen = rng.permutation(len(values))[rng.permutation(count) % len(values)].tolist()
    own = {index: draw(rng, values[index], chosen.count(index)) for index in sorted(set(chosen))}
    return [own[index].pop() for index in chosen]
