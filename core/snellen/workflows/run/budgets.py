"""A request's budget, and the results of a run that it ends before any study begins."""

import math
from collections.abc import Iterable

from snellen.contracts import clock
from snellen.contracts.results import (
    Results,
    Skipped,
)
from snellen.engine.pacing import Budget, Budgeted
from snellen.workflows.run.request import Request


def budget_of(request: Request) -> Budget | None:
    began = clock.present().began
    return Budget(began, began + request.budget) if request.budget and request.budget < math.inf else None


def too_late(algorithm: str, studies: Iterable[str], what: str) -> Results:
    reason = f"{Budgeted.cause} before {what}."
    return Results(skipped=[Skipped(algorithm=algorithm, study=study, reason=reason) for study in studies])
