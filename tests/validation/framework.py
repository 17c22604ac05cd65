"""Simulations with a known answer, for every interval and every verdict, under conditions drawn at random.

To add a case, write a function of one repeat in any file under ``cases/``. It gets a seeded generator and a
condition, calls the product's own code, and yields rows::

    @case("Means and rates", draws=24, offset=Between(0, 2))
    def means(rng, scenes, law, offset):
        values = offset + errors(rng, law, scenes)
        yield Covers("mean", stats.mean_interval(values), truth=offset)
        yield from true_claim("covariance", audit(values).verdict, enough=scenes >= 24)
        yield Happens("`heavy-tails` on Gaussian errors", "heavy-tails" in codes, at_most=0.05)

A parameter is drawn from the range given to :func:`case`, or else from the usual one in ``ranges.py``. Choose a
range for what users will meet, before seeing any result, and never narrow it to pass. Shared helpers go in files
that start with ``_``. ``python tests/validation/run.py NAME --all`` tries the cases whose name or family holds NAME.
"""

import importlib
import inspect
import zlib
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

import numpy as np
from ranges import USUAL, draw


@dataclass(frozen=True)
class Covers:
    """An interval that should hold ``truth``: anything with ``value``, ``low`` and ``high``, or None.

    Attributes:
        oracle: The width that an ideal interval would have. Without it, the width is set against the
            central 95% range of the estimate's own errors.
        log: Measure widths as ratios, as suits a scale.
        exact: Whether an interval of no width can be right, as the thing measured is not random.
        limit: Why the interval is known to be too wide here, for the table. It excuses no other fault.
    """

    name: str
    interval: object
    truth: float
    _: KW_ONLY
    oracle: float | None = None
    log: bool = False
    exact: bool = False
    limit: str = ""


@dataclass(frozen=True)
class Happens:
    """An outcome, and how often it should come about. ``limit`` says why it is known to be too rare."""

    name: str
    happened: bool
    _: KW_ONLY
    at_least: float = 0.0
    at_most: float = 1.0
    limit: str = ""


def true_claim(name, verdict, enough=True):
    """The rows for a claim that holds. ``verdict`` is a Verdict, a Judgement or the word itself.

    ``enough`` is whether the sample is as large as a standard run's, and so should settle the claim.
    """
    word = getattr(verdict, "verdict", verdict)
    yield Happens(f"{name}: true claim refuted", word == "refuted", at_most=0.05)
    if enough:
        yield Happens(f"{name}: true claim supported", word == "supported", at_least=0.8)


def false_claim(name, verdict, enough=True):
    """The row for a claim that is plainly wrong, as by a factor of 2 in a standard deviation."""
    word = getattr(verdict, "verdict", verdict)
    if enough:
        yield Happens(f"{name}: refuted", word == "refuted", at_least=0.95)
    else:
        yield Happens(f"{name}: supported", word == "supported", at_most=0.05)


@dataclass(frozen=True)
class Case:
    """One function under one condition, which is one of ``draws``."""

    family: str
    function: Callable
    condition: dict
    draws: int = 1

    @property
    def name(self):
        return f"{self.function.__module__.removeprefix('cases.')}.{self.function.__name__}"

    @property
    def where(self):
        return ", ".join(f"{key.replace('_', ' ')} {value}" for key, value in self.condition.items())

    def rows(self, repeats, seed=0, stage=1):
        """Each name's rows over the repeats. Two stages share no data."""
        rng, found = _generator(seed, f"{self.name} {self.where} {stage}"), {}
        for _ in range(repeats):
            for row in self.function(rng, **self.condition):
                found.setdefault(row.name, []).append(row)
        return found


_DECLARED = []


def _generator(seed, label):
    return np.random.default_rng([seed, zlib.crc32(label.encode())])


def case(family, *, draws=8, **ranges):
    """Declare a case in a row of the table. Stack it for ranges that go together.

    Args:
        draws: How many conditions are drawn: about 10 over the milliseconds that a repeat takes.
        ranges: Each is a range, a tuple of alternatives (which may be ranges), or the one value.
    """

    def declare(function):
        usual = {name: USUAL[name] for name in inspect.signature(function).parameters if name in USUAL}
        _DECLARED.append((family, function, draws, usual | ranges))
        return function

    return declare


def files():
    return sorted(path.stem for path in (Path(__file__).parent / "cases").glob("[!_]*.py"))


def cases(file, seed):
    """The file's functions, each under the distinct conditions that ``seed`` draws for it."""
    importlib.import_module(f"cases.{file}")
    found = {}
    for family, function, draws, ranges in _DECLARED:
        if function.__module__ == f"cases.{file}":
            rng = _generator(seed, f"{file} {function.__name__} {ranges}")
            columns = {name: draw(rng, values, draws) for name, values in ranges.items()}
            for row in range(draws):
                own = Case(family, function, {name: column[row] for name, column in columns.items()}, draws)
                found[own.name, own.where] = own
    return list(found.values())
