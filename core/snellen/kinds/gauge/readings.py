"""What the studies on drawn parts share: recognising the gauge, taking readings, and their figures."""

import functools
import math
from collections.abc import Callable, Iterable

import numpy as np
from attrs import frozen
from scipy import special

from snellen import Array, Context, Image, Skip, Trial, UsageError, stats, study
from snellen.data.synthetic.optics import Optics
from snellen.data.synthetic.tiles import TileCamera
from snellen.kinds.gauge.parts import Part, Presentation, lens_of
from snellen.kinds.gauge.recognition import Usage, completed, recognise

NOISE = 2.0  # grey levels of 255

RMS_ERROR = study.Metric(
    "rms_error",
    "RMS difference between a reading and the truth.",
    "px",
    "lower",
    0.05,
    True,
    pool=study.Rms(),
).known_as("Typical error", "$quantity of a $part: RMS")
BIAS = study.Metric("bias", "Mean of the readings less the truth.", "px", "zero").known_as(
    "Bias", "measured minus true, on average"
)
LINEARITY = study.Metric(
    "linearity", "The slope of the error against the true value.", "fraction", "zero", 0.0005
).known_as("Scale error", "how its bias grows with the part’s size")
MISS_RATE = study.Metric(
    "miss_rate", "Share of the images that gave no reading.", "fraction", "lower", 0.01, pool=study.Rate()
).known_as("No reading", "share of images that it did not measure")


@frozen
class Recognise(study.Step[Usage]):
    @classmethod
    def once(cls) -> "Recognise":
        return cls("", 0)

    @property
    def shared(self) -> bool:
        return True

    @property
    def may_refuse(self) -> bool:
        return True

    def run(self, trial: Trial) -> Usage:
        context = trial.context
        usage = recognise(watched(trial), context.subject.traits, context.options, context.subject.name)
        trial.keep(usage_key(context), usage)
        return usage


@frozen
class TryOtherParts(study.Step[Usage]):
    usage: Usage

    headline = False

    def run(self, trial: Trial) -> Usage:
        return completed(watched(trial), trial.context.subject.traits, trial.context.options, self.usage)


def watched(trial: Trial) -> Callable[[Array], object]:
    """The gauge's ``measure``, under the time limit but free to raise."""
    return lambda image: trial.watch("measure", functools.partial(trial.algorithm.measure, image))


def usage_key(context: Context) -> str:
    return f"usage of {context.subject.name}"


def usable(context: Context, done: study.Done) -> list[Usage]:
    """The gauge's usage, once it is known. Without one the run is refused, unless the user's parts can test it."""
    for usage in done.seen(Recognise):
        if usage.unclear and context.data is None and not context.headlines_only:
            raise UsageError(f"{context.subject.name}: {usage.obstacle}")
        if usage.obstacle:
            raise Skip(usage.obstacle)
    return done.seen(Recognise)


def read(trial: Trial, usage: Usage, images: Iterable[Image]) -> Array:
    """(N, 2) each reading and its stated variance, in the gauge's own unit. NaN where there is none."""
    given = (usage.given(image, trial.context.subject.traits) for image in images)
    rows = [
        (next(iter(own.value), math.nan), math.nan if own.covariance is None else own.covariance.item())
        for own in trial.map("measure", given)
    ]
    return np.array(rows, float).reshape(-1, 2)


def staged(context: Context, shown: Presentation, seed: int) -> tuple[Part, TileCamera]:
    """A part and its optics. In every presentation it has the same size."""
    rng = np.random.default_rng(seed)
    blur = study.lens_blur(context, 0)
    return Part.draw(shown, rng), _lens(Optics(min(max(blur, 0.3), 6)) if blur else Optics.draw(rng))


_lens = functools.lru_cache(1)(lens_of)


def linearity(
    scenes: list[str], truths: Array, errors: Array, condition: study.Condition
) -> list[study.Figure]:
    """The slope of the parts' mean errors against their true values, if those differ.

    Each part's stand-in is a jackknife's, so that parts may scatter unequally.
    """
    known = np.isfinite(errors + truths)
    if len(np.unique(truths[known])) < 2:
        return []
    x, y = truths[known] - truths[known].mean(), errors[known] - errors[known].mean()
    slope, count = float(x @ y / (x @ x)), len(x)
    residuals, room = y - slope * x, np.maximum(1 - 1 / count - x**2 / (x @ x), 1e-9)
    effects = (count - 1) * x * residuals / room / (x @ x)
    own = slope + effects - effects.mean()
    usual = math.sqrt(residuals @ residuals / (count - 2) / (x @ x)) if count > 2 else math.nan
    reach = max(usual, float(own.std(ddof=1)) / math.sqrt(count)) * special.stdtrit(count - 2, 0.975)
    interval = stats.Interval(slope, slope - reach, slope + reach, count)
    return [LINEARITY.over(np.array(scenes)[known], own, 1, condition, interval=interval)]
