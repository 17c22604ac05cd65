"""The rows of algorithms.py. Each is a function from a scale, 1 or 10, to a :class:`Race`."""

import importlib
from collections.abc import Callable
from typing import NamedTuple

KINDS = (
    "detectors",
    "matchers",
    "representations",
    "classifiers",
    "operators",
    "estimators",
    "gauges",
    "steps",
    "adapters",
)
ROWS = []
EXEMPT = ("stored-boxes", "stored-matches", "stored-readings")  # these only read what was answered elsewhere


class Race(NamedTuple):
    """Two calls that do one job from the same input, and what to say of either's answer.

    If a call does the job ``each`` times over, its time is divided by that.
    """

    ours: Callable
    peer: Callable | None = None
    outcome: Callable | None = None
    each: int = 1

    @property
    def calls(self):
        return [self.ours, self.peer] if self.peer else [self.ours]


class Row(NamedTuple):
    names: tuple[str, ...]
    job: str
    peer: str
    build: Callable[[int], Race]
    optional: bool

    @property
    def start(self):
        """Its first two cells."""
        return ", ".join(f"`{name}`" for name in self.names), self.job


def row(names, job, peer="", optional=False):
    """Registers the function as the row of ``names``, of which several are one and the same code."""

    def register(build):
        ROWS.append(Row(tuple(names.split()), job, peer, build, optional))
        return build

    return register


def by_kind():
    """Each kind's rows. A kind's file imports only those before it."""
    found = {}
    for kind in KINDS:
        before = len(ROWS)
        importlib.import_module(f"races.{kind}")
        found[kind] = ROWS[before:]
    return found
