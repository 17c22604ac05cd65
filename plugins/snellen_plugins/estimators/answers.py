"""What our estimators share: data that settle nothing give an empty estimate, and malformed data an error."""

import functools
from collections.abc import Callable
from typing import ParamSpec

from snellen import ContractError, Estimate, stats

P = ParamSpec("P")


def or_nothing(estimate: Callable[P, Estimate]) -> Callable[P, Estimate]:
    @functools.wraps(estimate)
    def guarded(*arguments: P.args, **keywords: P.kwargs) -> Estimate:
        try:
            return estimate(*arguments, **keywords)
        except (stats.Undetermined, ContractError):  # the second from a covariance that is singular
            return Estimate([])

    return guarded
