"""The familiar gauge of the quantity that a gauge is said to measure."""

from typing import Any

from snellen import Context
from snellen.kinds.gauge import KIND
from snellen.kinds.gauge.parts import Presentation
from snellen.kinds.gauge.recognition import Stated


def choose(context: Context, algorithm: Any) -> str:
    """Without a call, as every study waits for this. Where nothing is said, the kind's ``reference_by`` serves."""
    measures = Stated.of(context.subject.traits, context.options).measures
    return KIND.reference_by["quantity"].get(Presentation(measures).quantity, "")
