"""Sweeping perturbations from harmless to severe: the levels, the images, the curves and the point of failure."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from attrs import frozen

from snellen.contracts.errors import unknown
from snellen.contracts.exhibits import Chart, Series
from snellen.contracts.hooks import Perturbation
from snellen.contracts.image import Image
from snellen.contracts.studies import Context
from snellen.data.perturbations.applying import Perturbed, perturb
from snellen.stats.intervals.crossing import first_crossing
from snellen.stats.intervals.over_scenes import Interval
from snellen.study.metrics import Figure, Metric

T = TypeVar("T")

TURN = math.radians(45)  # leaves nothing where it was, even in a chessboard, and most of the image in view
_LEAST_TURN = 0.25  # rad


class Change(NamedTuple):
    """One ``perturbation`` at one ``level``. As text it is a phrase, such as "2 px of blur"."""

    perturbation: Perturbation
    level: float

    def __str__(self) -> str:
        return self.perturbation.say(self.level)

    @property
    def condition(self) -> dict[str, float | str]:
        name = self.perturbation.name
        return {"perturbation": name, "level": self.level, "noise": self.level if name == "noise" else 0.0}

    def apply(self, context: Context, image: Image, seed: int) -> Perturbed:
        """``image`` under it, the same whichever other changes are tried. Noise includes the gain's shot noise."""
        return next(self.apply_to_all(context, [image], seed))

    def apply_to_all(self, context: Context, images: Iterable[Image], seed: int) -> Iterator[Perturbed]:
        """As :meth:`apply`, with one stream of random numbers, as seeding costs as much as changing a tiny image."""
        rng = np.random.default_rng(context.seed(seed, self.perturbation.name, float(self.level)))
        for image in images:
            if self.perturbation.name == "noise":
                from snellen.data.perturbations.noise import add_noise  # here, as numba is slow to import

                yield Perturbed(add_noise(image, self.level, rng, context.settings.gain), np.eye(3))
            else:
                yield perturb(image, self.perturbation, self.level, rng)


UNCHANGED: dict[str, float | str] = {"perturbation": "none", "level": 0.0, "noise": 0.0}


@frozen
class Sweep:
    """One ``perturbation`` at its ``levels`` on one side of the neutral one, mildest first.

    ``name`` is the perturbation's or, if it has two sides, the side's, such as ``"zoom-out"``.
    """

    name: str
    perturbation: Perturbation
    levels: tuple[float, ...]

    @property
    def changes(self) -> list[Change]:
        return [Change(self.perturbation, level) for level in self.levels]

    @property
    def title(self) -> str:
        """Its name for a reader, such as "Zooming out"."""
        entry = self.perturbation
        if len(entry.plain) == 2:
            return entry.plain[self.levels[0] > entry.neutral]
        own = entry.plain or ((entry.title,) if entry.title and self.name == entry.name else ())
        return own[0] if own else self.name.replace("-", " ").replace("_", " ").capitalize()

    def failure(self, metric: Metric, margins: Sequence[Interval], unchanged: float) -> Figure:
        """The level at which a score first fails, with those at which the ends of its interval do.

        Args:
            margins: By how much the score passes at each level, so that it fails below 0.
            unchanged: The same, with no perturbation.
        """
        log = self.perturbation.log
        levels = np.array([self.perturbation.neutral, *self.levels], float)
        curves = np.array([(unchanged,) * 3, *(margin[:3] for margin in margins)], float).T
        found = np.array([first_crossing(np.log(levels) if log else levels, curve, 0) for curve in curves])
        level, earliest, latest = (np.exp(found) if log else found).tolist()
        if (n := margins[0].n) < 2:
            earliest = latest = math.nan
        elif math.isnan(earliest):
            earliest = levels[-1]
        low, high = (earliest, latest) if levels[-1] > levels[0] else (latest, earliest)
        condition = {"perturbation": self.perturbation.name, "sweep": self.name, "tested_to": levels[-1]}
        condition["noise"] = None if self.perturbation.name == "noise" else 0.0
        return metric.measure((level, low, high, n), condition, unit=self.perturbation.unit)


def sweeps(context: Context, **usual: Sequence[float]) -> list[Sweep]:
    """The sweeps of every installed perturbation, at the user's levels where any were given.

    Otherwise each has its own default levels, of which a quick run takes every other one, to the same end.

    Args:
        context: The study's, which has the perturbations and the user's levels.
        usual: By name, the study's default levels in place of a perturbation's own; ``()`` leaves it out.

    Returns:
        A list of :class:`Sweep`.

    Raises:
        UsageError: If the user named an unknown perturbation, or a level beyond its limits.
    """
    given = dict(context.settings.perturbations)
    for name, asked in given.items():
        if name not in context.perturbations:
            raise unknown("perturbation", name, context.perturbations)
        context.perturbations[name].check(asked)
    found = []
    for name, entry in context.perturbations.items():
        default = usual.get(name, entry.levels)
        default = [context.counts(level) for level in default] if entry.unit == "counts" else default
        if name == "noise":  # which has a setting of its own, and is never thinned
            levels = tuple(given.get(name) or context.settings.noise or default)
            found += [Sweep(name, entry, levels)] if levels else []
            continue
        for side, levels in sides(entry, given.get(name, default)).items():
            thinned = context.settings.effort == "quick" and name not in given and name not in usual
            found.append(Sweep(side, entry, levels[(len(levels) - 1) % 2 :: 2] if thinned else levels))
    return found


def sides(entry: Perturbation, levels: Sequence[float]) -> dict[str, tuple[float, ...]]:
    """The levels below and above the neutral one, mildest first. A sole usual side bears the plain name."""
    ways = {math.copysign(1, level - entry.neutral) for level in entry.levels if level != entry.neutral}
    sides = {}
    for way, name in zip((-1, 1), entry.sides or (f"{entry.name}-down", f"{entry.name}-up"), strict=True):
        if own := sorted({level for level in levels if (level - entry.neutral) * way > 0}, reverse=way < 0):
            sides[entry.name if ways == {way} else name] = tuple(own)
    return sides


def unrelating_turn(chosen: Iterable[Sweep]) -> Change | None:
    """Of the ``chosen`` sweeps' rotations, the one that best makes an unrelated scene, to measure chance by; or None."""
    turns = [change for own in chosen if own.name == "rotation" for change in own.changes]
    usable = [turn for turn in turns if _LEAST_TURN <= turn.level <= math.pi - _LEAST_TURN]
    return min(usable, key=lambda turn: abs(turn.level - TURN), default=None)


def sweep(
    context: Context,
    image: Image,
    seed: int,
    chosen: Iterable[Sweep],
    score: Callable[[Change, Perturbed], T],
) -> dict[str, list[T]]:
    """Score an image at each level of each sweep.

    Args:
        context: The study's.
        image: The unchanged :class:`snellen.Image`.
        seed: For the perturbations' random numbers, usually the step's own.
        chosen: From :func:`sweeps`.
        score: A function of the :class:`Change` and the :class:`snellen.data.Perturbed` image.

    Returns:
        By each sweep's name, the scores at its levels.
    """
    return {
        own.name: [score(change, change.apply(context, image, seed)) for change in own.changes]
        for own in chosen
    }


def sweep_charts(
    unchanged: Mapping[str, Figure], table: Mapping[Sweep, Sequence[Mapping[str, Figure]]], y_title: str
) -> list[Chart]:
    """A chart for each perturbation, with the level along x and ``y_title`` on the other axis.

    Args:
        unchanged: By each curve's label, its figure with no perturbation.
        table: For each sweep, the same at each of its levels.
    """
    charts = []
    for entry in dict.fromkeys(own.perturbation for own in table):
        sides = (zip(own.levels, table[own], strict=True) for own in table if own.perturbation == entry)
        points = {level: figures for side in sides for level, figures in side}
        if entry.limits[0] <= entry.neutral <= entry.limits[1]:  # else no level changes nothing
            points.setdefault(entry.neutral, unchanged)
        levels = sorted(points)
        x = [level * (1 if entry.log else entry.shown) for level in levels]
        series = [s for label in unchanged for s in Series.of(label, x, [points[at][label] for at in levels])]
        shares = all(figure.unit == "fraction" for figure in unchanged.values())
        radians = entry.unit == "rad" and (entry.log or entry.shown == 1)  # the report draws those in degrees
        title, axis = entry.title or entry.name.title(), entry.axis or entry.name + " (rad)" * radians
        charts.append(
            Chart(title, axis, y_title, series, x_log=entry.log, y_range=(0, 1) if shares else None)
        )
    return charts
