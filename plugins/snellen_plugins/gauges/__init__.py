"""Gauges that state the variance of their readings."""

from functools import partial

from snellen_plugins.entries import entry

_entry = partial(entry, "gauge")

ALGORITHMS = [
    _entry(
        "caliper", "caliper:Caliper", "The width of a bar at any angle, by fitting both its blurred edges."
    ),
    _entry(
        "circle-gauge", "circle:CircleGauge", "The diameter of a disc or a hole, by fitting its blurred rim."
    ),
    _entry("stored-readings", "stored:StoredReadings", "Stands for the gauge whose values a table holds."),
]
