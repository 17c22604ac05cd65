"""Printing other people's text as text."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

# Control codes, overrides of the text's direction, and what XML or UTF-8 cannot hold.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(value: object) -> str:
    """``value`` with every control character spelt out, so that none reaches the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(value))


def literal(value: object, style: str = "") -> "Text":
    """``value`` for rich, which then reads no markup in it."""
    from rich.text import Text  # here, as `snellen list` cannot spare the time

    return Text(printable(value), style)


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)
