"""``snellen.check``: does an algorithm keep its contract?"""

from typing import Any

from attrs import frozen

from snellen.contracts.results import Failure, Finding, Verdict
from snellen.report.overview import overviews
from snellen.workflows.run.characterisation import characterise


@frozen
class Checkup:
    """One algorithm's checks.

    Attributes:
        checks: Each is supported (it passed), refuted (it failed) or inconclusive (it could not be made).
        failures: Crashes, hangs and errors in building it.
        skipped: Why it was not examined at all, if it was not.
    """

    algorithm: str
    kind: str
    checks: list[Verdict]
    findings: list[Finding]
    failures: list[Failure]
    skipped: str | None = None

    @property
    def passed(self) -> bool:
        failed = any(check.verdict == "refuted" for check in self.checks)
        return not (failed or self.failures or any(found.breach for found in self.findings))


def check(
    *algorithms: Any,
    kind: str | None = None,
    seed: int = 0,
    jobs: int | None = 1,
    timeout: float | None = None,
    memory: float | None = None,
) -> list[Checkup]:
    """Check each algorithm's contract and look for the usual mistakes, in a worker process.

    Args:
        algorithms: Names, classes, instances or functions, as for :func:`snellen.characterise`.
        kind: What a plain function is, such as ``"detector"``.
        seed: Decides the inputs.
        jobs: How many workers. None gives one for each core.
        timeout, memory: The seconds that one call may take, and the gigabytes of one worker.

    Returns:
        For each algorithm a record with ``passed``; its ``checks``, each a :class:`Verdict`; its ``findings``
        and ``failures``; and ``skipped``, the reason if it was not examined at all.
    """
    results = characterise(
        *algorithms,
        kind=kind,
        study="diagnosis",
        options={"all_checks": True},
        seed=seed,
        jobs=jobs,
        timeout=timeout,
        memory=memory,
        beside="none",
        progress=False,
    )
    return [
        Checkup(
            own.algorithm.name,
            own.algorithm.kind,
            own.verdicts,
            own.findings,
            own.failures,
            next((skipped.reason for skipped in own.skipped), None),
        )
        for own in overviews(results)
    ]
