"""What the cases of the detector and matcher studies share."""

from cases._draws import own_rates

import snellen


def context(kind="detector", effort="standard", **rest):
    settings = snellen.Settings(effort=effort, noise=rest.pop("noise", None))
    return snellen.Context(snellen.Subject("planted", kind), settings, **rest)


def names(scenes):
    return [f"scene {i}" for i in range(scenes)]


def clustered_hits(rng, trials, rate, correlation):
    """Of (scenes, ...) trials, at a rate that is each scene's own."""
    rates = own_rates(rng, len(trials), rate, correlation)
    return rng.binomial(trials, rates.reshape(-1, *[1] * (trials.ndim - 1)))
