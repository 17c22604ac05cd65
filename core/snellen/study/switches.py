"""Naming the parameter that would let a skipped study run."""

import re

from snellen.contracts.studies import Context


def switch_for(context: Context, words: str) -> str:
    """A sentence, after a space, on each parameter that is off and has one of ``words`` in its name; or nothing.

    ``words`` is a regular expression, as in ``Skip("It states no errors." + switch_for(context, "error|covar"))``.

    The parameters are those of the algorithm in ``context``.
    """
    subject = context.subject
    off = [
        name
        for name, value in subject.parameters.items()
        if value is False and re.search(words, name, re.IGNORECASE) and name.isidentifier()
    ]
    return f" Switch that on with the parameter {' or '.join(f'{name}=true' for name in off)}." if off else ""
