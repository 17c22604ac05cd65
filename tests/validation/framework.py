"""Simulations with a known answer, for every interval and every verdict.

To add a case, write a function of one repeat in any file under ``cases/``. It gets a seeded generator and
one value of each keyword given to :func:`case`, calls the product's own code, and yields rows::

    from framework import Covers, Happens, case, false_claim, true_claim

    @case("Shared intervals", scenes=(5, 10, 30), errors=("Gaussian", "t3"))
    def means(rng, scenes, errors):
        values = draw(rng, errors, scenes)
        yield Covers("mean", stats.mean_interval(values), truth=0.0)
        yield from true_claim("covariance", audit(values).verdict)
        yield from false_claim("covariance, σ wrong by 2", audit(2 * values).verdict)
        yield Happens("`heavy-tails` on Gaussian errors", "heavy-tails" in codes, at_most=0.05)

Every combination of the keywords is a condition; stack ``@case`` for conditions that are no product. Rows
with the same group and name make one line of the table. Shared helpers go in files that start with ``_``.
``python tests/validation/run.py NAME --repeats 200 --all`` tries the cases whose file, function or group
holds NAME.
"""

import importlib
import itertools
import zlib
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

import numpy as np

SHORT_REPEATS = 25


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


def true_claim(name, verdict, limit=""):
    """The rows for a claim that holds. ``verdict`` is a Verdict, a Judgement or the word itself."""
    word = getattr(verdict, "verdict", verdict)
    yield Happens(f"{name}: true claim supported", word == "supported", at_least=0.8, limit=limit)
    yield Happens(f"{name}: true claim refuted", word == "refuted", at_most=0.05)


def false_claim(name, verdict, limit=""):
    """The row for a claim that is plainly wrong, as by a factor of 2 in a standard deviation."""
    word = getattr(verdict, "verdict", verdict)
    yield Happens(f"{name}: refuted", word == "refuted", at_least=0.95, limit=limit)


@dataclass(frozen=True)
class Case:
    """One function under one condition."""

    group: str
    function: Callable
    condition: dict
    short: int

    @property
    def name(self):
        return f"{self.function.__module__.removeprefix('cases.')}.{self.function.__name__}"

    @property
    def where(self):
        return ", ".join(f"{key.replace('_', ' ')} {value}" for key, value in self.condition.items())

    def rows(self, repeats, seed=0):
        """Each name's rows over the repeats. A shorter run is the start of a longer one."""
        rng = np.random.default_rng([seed, zlib.crc32(f"{self.name} {self.where}".encode())])
        found = {}
        for _ in range(repeats):
            for row in self.function(rng, **self.condition):
                found.setdefault(row.name, []).append(row)
        return found


_CASES = []


def case(group, *, short=SHORT_REPEATS, **axes):
    """Declare a case under a heading of the table. ``short`` is its number of repeats under pytest.

    A keyword's value is a tuple or a list of alternatives, or else the one value.
    """

    def declare(function):
        choices = [values if isinstance(values, tuple | list) else [values] for values in axes.values()]
        for values in itertools.product(*choices):
            _CASES.append(Case(group, function, dict(zip(axes, values, strict=True)), short))
        return function

    return declare


def files():
    return sorted(path.stem for path in (Path(__file__).parent / "cases").glob("[!_]*.py"))


def cases(file):
    importlib.import_module(f"cases.{file}")
    return [entry for entry in _CASES if entry.function.__module__ == f"cases.{file}"]
