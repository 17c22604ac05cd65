"""Reporting where an algorithm fails: the slices of the data that a search finds weak."""

from collections.abc import Callable, Mapping, Sequence

import attrs
import numpy as np
from numpy.typing import ArrayLike

from snellen.contracts.arrays import Array
from snellen.contracts.results import Finding
from snellen.data.sets.tabular.times import with_times_parted
from snellen.stats.class_rates import stretched
from snellen.stats.intervals.slice_search import Slice, weak_slices
from snellen.study.metrics import Condition, Figure, Metric
from snellen.study.pools import Scenes
from snellen.study.summaries import Summary, listed

_NAMED_COLUMNS = 8


def add_slices(
    summary: Summary,
    metric: Metric,
    columns: Mapping[str, ArrayLike],
    scenes: Scenes,
    hits: ArrayLike,
    trials: ArrayLike = 1,
    condition: Condition | None = None,
    *,
    names: Sequence[str] | Callable[[int], str] | None = None,
    noun: str = "samples",
) -> list[Slice]:
    """Search ``columns`` for where a rate is low, and add the figures, sentences and ``weak-slice`` findings.

    Args:
        summary: The study's :class:`Summary`, which is added to.
        metric: The rate, such as accuracy or recall, whose pool is :class:`Rate`.
        columns: (N,) numbers or text about the items, such as those of :func:`image_properties`. Times
            are searched by their hour and their date.
        scenes, hits, trials: Each item's independent unit, and its successes out of its trials.
        condition: Is joined to each figure's own, which is ``{"slice": "camera is C"}``.
        names: The items' names, or a function from their places to those, of which a finding gives a few that failed.
        noun: What the trials are, in the plural.

    Returns:
        The slices, the clearest first, so that the study can add pictures of their failures.
    """
    units, right = np.asarray(scenes), np.asarray(hits, float)
    tried = np.broadcast_to(np.asarray(trials, float), right.shape)
    columns = with_times_parted(columns)
    found = weak_slices(columns, tried - right, tried, units)
    rate = (metric.plain or metric.name.replace("_", " ")).lower()
    if not found:
        searched = list(columns)
        if len(searched) > _NAMED_COLUMNS:
            searched[_NAMED_COLUMNS - 1 :] = [f"{len(searched) - _NAMED_COLUMNS + 1} other columns"]
        template = "Among {count:,.0f} {noun}, no slice by {columns} has clearly lower {rate} than the rest."
        summary.say("note", template, count=tried.sum(), noun=noun, columns=listed(searched, "or"), rate=rate)
        return found

    def figure(name: str, inside: Array, widening: float = 1.0) -> Figure:
        parts = units[inside], right[inside], tried[inside], {**(condition or {}), "slice": name}
        whole = metric.over(*parts)
        _, low, high, _ = stretched(whole.interval, widening)
        # Another algorithm's slices are others, so the scenes are not kept for pairing.
        return attrs.evolve(whole, low=low, high=high, scenes={}, weights={})

    outside = ~np.any([own.inside for own in found], axis=0)
    figures = [figure(own.name, own.inside, own.widening) for own in found]
    rest = figure("the rest", outside)
    summary.add(figures, rest)
    for own, inside in zip(found, figures, strict=True):
        template = "{rate} is {inside:.0%} where {place}; elsewhere it is {rest:.0%}."
        summary.say("weakness", template, place=own.name, rate=rate.capitalize(), inside=inside, rest=rest)
        count = tried[own.inside].sum()
        message = (
            f"{rate.capitalize()} is {inside} where {own.name}; elsewhere it is {rest}. "
            f"The slice has {count:,.0f} {noun}, {count / tried.sum():.1%} of all. "
            "The gap is more than chance explains, allowing for the search."
        )
        instances = ""
        if names is not None:
            failing = np.flatnonzero(own.inside & (right < tried))[:3].tolist()
            examples = (str(names(i) if callable(names) else names[i]) for i in failing)
            instances = f" It fails on {listed(examples)}, for example."
        brief = f"Weak where {own.name}: look at those {noun}."
        summary.findings.append(
            Finding(code="weak-slice", message=message + instances, brief=brief, private=instances)
        )
    return found
