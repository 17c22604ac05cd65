"""Scores as Markdown: what they come to, and a row for each family."""

import math
from collections import defaultdict

import numpy as np
from scoring import LEAST_COVERAGE, WIDEST, chance_of_reading_low

_HEAD = [
    "| Family | Conditions | Intervals | Median coverage | Least | Below 93% | Median width | Verdicts | Off target |",
    "|---|---|---|---|---|---|---|---|---|",
]


def gather(scores, key):
    found = defaultdict(list)
    for score in scores:
        found[key(score)].append(score)
    return found


def line(score):
    width = "" if math.isnan(score.width) else f", width {score.width:.1f}"
    faults = f" [{', '.join(score.faults)}]" if score.faults else ""
    return f"{score.share:6.1%} of {score.trials}{width}{faults}: {score.case}, {score.name} ({score.where})"


def _parted(scores):
    """The number of conditions, the intervals, those of them below the target, and the verdicts."""
    intervals = [s for s in scores if s.is_interval]
    low = [s for s in intervals if s.share < LEAST_COVERAGE]
    return len({(s.case, s.where) for s in scores}), intervals, low, [s for s in scores if not s.is_interval]


def _row(family, scores):
    conditions, intervals, low, verdicts = _parted(scores)
    cells = ["–"] * 4
    if shares := [s.share for s in intervals]:
        width = np.nanmedian([s.width for s in intervals])
        cells = [f"{np.median(shares):.1%}", f"{min(shares):.1%}", len(low), f"{width:.1f}"]
    cells = [family, conditions, len(intervals), *cells, len(verdicts), sum(bool(s.faults) for s in verdicts)]
    return f"| {' | '.join(map(str, cells))} |"


def results(scores, seed):
    conditions, intervals, low, verdicts = _parted(scores)
    lines = [f"Seed {seed} drew {conditions:,} conditions."]
    if intervals:
        luck = [f"{len(intervals) * chance_of_reading_low(true):,.0f}" for true in (0.95, 0.94, 0.93)]
        wide = sum(s.width > WIDEST for s in intervals)
        lines += [
            f"Of {len(intervals):,} checks of an interval, **{len(low)} read below 93%, and the least coverage is "
            f"{min(s.share for s in intervals):.1%}**.",
            f"Sampling error alone would put about {luck[0]} below 93% if every interval truly covered 95%, "
            f"{luck[1]} if 94%, and {luck[2]} if 93%.",
            f"In {wide} checks the interval is more than {WIDEST} times as wide as the ideal one.",
        ]
    lines += [
        f"Of {len(verdicts):,} checks of a verdict, the number off target is {sum(bool(s.faults) for s in verdicts)}."
    ]
    lines += ["", *_HEAD, *(_row(*own) for own in sorted(gather(scores, lambda s: s.family).items())), ""]
    excused = gather((s for s in scores if s.faults != s.misses), lambda s: (s.is_interval, s.limit))
    for (is_interval, cause), own in sorted(excused.items()):
        lines.append(f"- {'Too wide' if is_interval else 'Off target'} ({len(own)}): {cause}.")
    lines += [
        f"- {' and '.join(s.misses).capitalize()}, without a known cause: {s.name} ({s.where})."
        for s in scores
        if s.misses
    ]
    return "\n".join(lines) + "\n"
