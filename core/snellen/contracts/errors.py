"""The exceptions that cross layers."""

import difflib
from collections.abc import Iterable

_MOST_LISTED = 60


class UsageError(ValueError):
    """The request or its input is wrong. The message names the cause and, where it can, the remedy."""


class ContractError(ValueError):
    """An algorithm returned something that its kind's contract does not allow."""


class Skip(Exception):
    """Raised by a study's ``plan`` or ``summarise`` to say why it does not apply."""


class TrialFailed(Exception):
    """A call of the algorithm failed. The failure is already recorded; the study decides what it scores."""


def unknown(what: str, name: str, known: Iterable[str]) -> UsageError:
    """The error for a mistyped name, with the nearest known ones."""
    choices = sorted(set(known))
    if near := difflib.get_close_matches(name, choices, n=3):
        return UsageError(f"Unknown {what} {name!r}. Did you mean {' or '.join(near)}?")
    if len(choices) > _MOST_LISTED:
        return UsageError(f"Unknown {what} {name!r}. None of the {len(choices)} has a name like it.")
    return UsageError(f"Unknown {what} {name!r}. The choices are: {', '.join(choices) or 'none'}.")
