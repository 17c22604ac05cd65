"""How many independent trials a test set needs."""

import bisect
import math
from collections.abc import Callable

from scipy import special

from snellen.contracts.errors import UsageError

_MOST_SCENES = 10**9


def _check(**fractions: float) -> None:
    for name, value in fractions.items():
        if not 0 < value < 1:
            raise UsageError(f"{name} must lie between 0 and 1, not {value}.")


def trials_to_bound(rate: float, confidence: float = 0.95) -> int:
    """The trials that, if none fails, show the error rate to be at most ``rate``.

    It is ln(1 − ``confidence``)/ln(1 − ``rate``), rounded up. Both must lie between 0 and 1.

    >>> trials_to_bound(0.01)
    299
    """
    _check(rate=rate, confidence=confidence)
    return math.ceil(math.log1p(-confidence) / math.log1p(-rate))


def trials_to_measure(
    rate: float, margin: float = 0.2, confidence: float = 0.95, *, conservative: bool = False
) -> int:
    """The trials after which a true error rate near ``rate`` is at most the observed one over (1 − margin).

    It uses the Gaussian approximation or, if ``conservative``, Chernoff's bound. The rule of thumb
    100/rate lies between the two.

    Args:
        rate: The error rate that is expected.
        margin: The share by which the observed rate may fall short of the true one.
        confidence: The chance that it falls no further short. All three must lie between 0 and 1.

    >>> trials_to_measure(0.01), trials_to_measure(0.01, conservative=True)
    (6697, 14979)
    """
    _check(rate=rate, margin=margin, confidence=confidence)
    spread = -2 * math.log1p(-confidence) if conservative else special.ndtri(confidence) ** 2 * (1 - rate)
    return max(1, math.ceil(spread / (margin**2 * rate)))


def scenes_until(enough: Callable[[int], bool], n: int) -> int | None:
    """The fewest scenes, more than the ``n`` that there are, that are ``enough``. None if no number is.

    >>> scenes_until(lambda scenes: 3 / scenes <= 0.01, 20)
    300
    """
    least = max(n + 1, 2)
    needed = least + bisect.bisect_left(range(least, _MOST_SCENES), True, key=enough)
    return needed if needed < _MOST_SCENES else None
