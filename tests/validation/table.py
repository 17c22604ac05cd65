"""Scores as Markdown: a table for each group, a line for each interval or verdict."""

import math
from collections import defaultdict

_HEAD = [
    "| Interval or outcome | Target | Found | Width | Conditions | Worst condition |",
    "|---|---|---|---|---|---|",
]


def gather(scores, key):
    found = defaultdict(list)
    for score in scores:
        found[key(score)].append(score)
    return found


def tables(scores, every_condition=False):
    lines = []
    for group, members in gather(scores, lambda score: score.group).items():
        rows = gather(members, lambda score: (score.name, score.where if every_condition else ""))
        lines += [f"### {group}", "", *_HEAD, *map(_line, rows.values()), ""]
        limits = gather((s for s in members if s.faults != s.misses), lambda score: score.limit)
        for cause, short in limits.items():
            names = "; ".join(dict.fromkeys(score.name for score in short))
            lines += [f"**Short of the target** ({names}): {cause}", ""]
    return "\n".join(lines)


def _span(values, form):
    ends = [form.format(end(values)) for end in (min, max)] if values else []
    return "–".join(dict.fromkeys(ends))


def _line(scores):
    worst = min(scores, key=lambda s: (not s.misses, not s.faults, s.room))
    target = f"≥ {worst.least:.0%}" if worst.least > 0 else f"≤ {worst.most:.0%}"
    found = _span([100 * s.share for s in scores if s.trials], "{:.1f}") + "%"
    given = min(s.trials / s.repeats for s in scores)
    where = worst.where + (f" (given in {given:.0%} or more)" if given < 0.995 else "")
    if worst.faults:
        where += f" **{', '.join(worst.faults)}**"
    width = _span([s.width for s in scores if not math.isnan(s.width)], "{:.1f}")
    cells = [worst.name, target, found, width, str(len(scores)), where.strip()]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"
