"""From what each change does to a code: the measurements, the verdicts on its claims and what it is good for.

The tolerance is a convention. Silhouettes get half of it, as blending outlines, through their signed distances,
erases thin parts early.
"""

import math
from collections.abc import Container
from typing import NamedTuple

import numpy as np

from snellen import Array, Verdict, stats, study
from snellen.kinds.representation.invariance.changes import HARDEST
from snellen.stats.class_rates import case_mean

_MOVEMENT = "How far the code moves, over the mean distance between different inputs."
_BLEND = "How far an input must be blended into a different one to move its code as far as the change does."
_ERRORS = "Changed inputs whose nearest unchanged one is of another class."
MOVEMENT = study.Metric("movement", _MOVEMENT, "", "lower", 0.02, pool=study.Ratio(exact=True))
BLEND = study.Metric(
    "equivalent_blend", _BLEND, "fraction", "lower", 0.02, pool=study.Ratio(exact=True), technical=True
).known_as("Drift towards another image", "of its output, under $change")
ERRORS = study.Metric("recognition_error", _ERRORS, "fraction", "lower", 0.02, pool=study.Rate()).known_as(
    "Recognition errors", "under $change"
)

_MOSTLY_RIGHT = 0.2


class Effects(NamedTuple):
    """What changes do to inputs. The last axis has the inputs."""

    moved: Array  # in the algorithm's own distance, NaN where a call failed
    blend: Array
    right: Array  # the chance that it is recognised, as there may be ties


class Rows(NamedTuple):
    movement: study.Figure
    blend: study.Figure
    errors: study.Figure


Table = dict[study.Change, Rows]


def measure(change: study.Change, scenes: list[str], effects: Effects, typical: Array, chance: float) -> Rows:
    """``typical`` has each input's distance from different ones, and ``chance`` is that of a recognition error."""
    # A ratio's upper end allows for an unseen amount of any size. A blend is at most 1, and needs half of that.
    value, low, high, n = BLEND.over(scenes, effects.blend).interval
    high = np.minimum(
        math.sqrt(high * value**2 / low) if low > 0 else high, case_mean(effects.blend, scenes).high
    )
    blend = stats.Interval(value, low, high, n)
    return Rows(
        MOVEMENT.over(scenes, effects.moved, typical, change.condition, chance=1.0),
        BLEND.over(scenes, effects.blend, 1, change.condition, interval=blend, chance=1.0),
        ERRORS.over(scenes, 1 - effects.right, 1, change.condition, chance=chance),
    )


def levels(table: Table, name: str) -> Table:
    return {change: rows for change, rows in table.items() if change.perturbation.name == name}


def audit(claim: str, table: Table, tolerance: float) -> Verdict:
    """The verdict from the levels of the change that is claimed."""
    return study.Claim(f"invariant:{claim}", most=tolerance).judge(
        {f"under {change}": rows.blend for change, rows in table.items()},
        "At worst, {where}, the code moves as far as when the input is blended {figure} of the way into a "
        "different one; the tolerance is {tolerance}.",
    )


def describe(summary: study.Summary, table: Table, tolerance: float, unfinished: Container[str] = ()) -> None:
    """Say which changes the code ignores, and which make it mistake an input. None ``unfinished`` is praised."""
    ignored, harmful = {}, {}
    for name in dict.fromkeys(change.perturbation.name for change in table if change != HARDEST):
        own = levels(table, name)
        change = max(own, key=lambda change: own[change].errors.value)
        blend = max((rows.blend for rows in own.values()), key=lambda row: np.fmax(row.value, row.high))
        if own[change].errors.value > _MOSTLY_RIGHT:
            harmful[change] = own[change].errors
        elif np.fmax(blend.value, blend.high) <= tolerance and name not in unfinished:
            ignored[name] = blend
    if ignored:
        sentence = "Its code barely moves under {names}: at most {most:.1%} of the way to another input's."
        most = max(ignored.values(), key=lambda blend: blend.value)
        summary.say("strength", sentence, names=study.listed(ignored), most=most, all=list(ignored.values()))
    if harmful:
        shares = study.listed(f"{errors:.0%} under {change}" for change, errors in harmful.items())
        sentence = "It takes inputs for another class: {shares}."
        summary.say("weakness", sentence, shares=shares, errors=list(harmful.values()))
    errors = table[HARDEST].errors
    good = errors.value <= _MOSTLY_RIGHT and errors.high < (errors.chance or 0)
    sentence = (
        "Under {change} it mistakes {errors:.0%} of inputs, where a guess would mistake {errors.chance:.0%}."
    )
    tone: study.Tone = "strength" if good else "weakness" if errors.value > _MOSTLY_RIGHT else "note"
    summary.say(tone, sentence, change=HARDEST, errors=errors)
