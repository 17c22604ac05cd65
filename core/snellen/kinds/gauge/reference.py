"""The familiar gauge of the same quantity."""

from typing import Any

from snellen import Context
from snellen.kinds.gauge.recognition import Stated, recognise

_BY_QUANTITY = {
    "bar-width": "caliper",
    "disc-diameter": "circle-gauge",
    "disc-radius": "circle-gauge,quantity=radius",
    "disc-circumference": "circle-gauge,quantity=circumference",
}


def choose(context: Context, algorithm: Any) -> str:
    if measures := Stated.of(context.subject.traits, context.options).measures:
        return _BY_QUANTITY.get(measures, "")  # without a call, as every study waits for this
    usage = recognise(algorithm.measure, context.subject.traits, context.options, context.subject.name)
    return _BY_QUANTITY.get(usage.shown[0].measures, "") if usage.shown else ""
