"""The checks of ``snellen check``, for a plugin's own tests. They run in this process, under its debugger.

@pytest.mark.parametrize("name", snellen.testing.checks_for("detector"))
def test_contract(name):
    snellen.testing.check(MyCorners, name)
"""

import unittest
from typing import Any

from snellen.contracts.errors import Skip, unknown
from snellen.contracts.results import Finding
from snellen.registry.inventory import inventory
from snellen.study.diagnosis import checks, findings
from snellen.study.diagnosis.exerciser import Exerciser, exerciser_of
from snellen.study.diagnosis.points import PointsExerciser
from snellen.study.diagnosis.samples import Sample
from snellen.workflows.loading import factory_for

__all__ = ["CHECKS", "Sample", "check", "checks_for", "diagnose"]

CHECKS = {name: own.meaning for name, own in {**checks.CHECKS, **PointsExerciser.own_checks}.items()}


def checks_for(kind: str) -> list[str]:
    """The names of the checks for one ``kind`` of algorithm, such as ``"detector"``.

    >>> "inside-image" in checks_for("detector"), "inside-image" in checks_for("operator")
    (True, False)
    """
    return list(checks.checks_of(exerciser_of(inventory().lookup().kind(kind))))


def check(algorithm: Any, name: str | None = None, *, kind: str | None = None, seed: int = 0) -> None:
    """Make one check of an algorithm's contract, or all of them, in this process.

    Args:
        algorithm: A class, an instance, a function or a registered name.
        name: One of :func:`checks_for`. None makes them all.
        kind: What a plain function is, such as ``"detector"``.
        seed: Decides the inputs.

    Raises:
        AssertionError: With the evidence, the smallest input that shows it, and what to change.
        unittest.SkipTest: If nothing could be checked, which pytest shows as a skip.
    """
    __tracebackhide__ = True
    exerciser = _exerciser(algorithm, kind, seed)
    if name is not None and name not in (names := {*CHECKS, *exerciser.own_checks}):
        raise unknown("check", name, names)
    verdicts = list(checks.Examination(exerciser).verdicts(name))
    if failed := [
        f"{verdict.claim}: {verdict.reason}" for verdict in verdicts if verdict.verdict == "refuted"
    ]:
        raise AssertionError("\n\n".join(failed))
    if not any(verdict.verdict == "supported" for verdict in verdicts):
        raise unittest.SkipTest(
            verdicts[0].reason if verdicts else f"{name} is not for {exerciser.kind.name}s."
        )


def diagnose(algorithm: Any, *, kind: str | None = None, seed: int = 0) -> list[Finding]:
    """The mistakes that ``snellen check`` would name, such as ``axes-swapped`` and ``pixel-locking``.

    Args:
        algorithm, kind, seed: As for :func:`check`.

    Returns:
        A list of :class:`snellen.Finding`, which is empty if nothing is wrong.

    Raises:
        AssertionError: If a call fails before anything is found.
        unittest.SkipTest: If no input can be made for it.
    """
    __tracebackhide__ = True
    try:
        found, failure = findings.diagnose(_exerciser(algorithm, kind, seed))
    except Skip as reason:
        raise unittest.SkipTest(str(reason)) from None
    if failure and not found:
        raise AssertionError(str(failure)) from failure.__cause__
    return found


def _exerciser(algorithm: Any, kind: str | None, seed: int) -> Exerciser:
    plan = factory_for(algorithm, kind)
    own, traits = plan.identify(plan.build(seed))
    return exerciser_of(own)(own, traits, lambda: plan.build(seed), plan.seeded, seed=seed % 2**31)
