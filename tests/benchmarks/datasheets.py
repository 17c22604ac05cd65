"""Every built-in's quick and standard datasheet through the command line, and the harness's share of the latter.

    python tests/benchmarks/datasheets.py [--write] [NAME or KIND...]

--write puts the figures into docs/performance.md. Two workers are used, and all of it takes about 40 minutes.
The exit status is 1 if a datasheet is over its budget. The first run of an algorithm compiles its kernels.
"""

import sys
from collections import Counter

import page
from processes import command

from snellen.engine.targets import missing_requirement
from snellen.registry.catalogue import catalogue

BUDGETS = {"quick": 15, "standard": 60}
# These have no datasheet until they are given a program, a table or a model.
INCOMPLETE = ("command", "command-matcher", "predictions", "hugging-face")


def measure(name):
    """The seconds at each effort, and the standard run's CPU seconds by share."""
    quick, standard = (
        command("characterise", name, "--effort", effort, "--jobs", 2, sample=effort == "standard")
        for effort in BUDGETS
    )
    shares = Counter()
    for (share, _), seconds in standard.shares.items():
        shares[share] += seconds
    return {"quick": quick.seconds, "standard": standard.seconds}, shares


if __name__ == "__main__":
    wanted, over = {word for word in sys.argv[1:] if not word.startswith("--")}, []
    for entry in {entry.name: entry for entry in catalogue().lookup().values()}.values():
        chosen = not wanted or wanted & {entry.name, entry.kind}
        usable = entry.name not in INCOMPLETE and not missing_requirement(entry)
        if chosen and usable and entry.target.startswith("snellen_"):
            seconds, shares = measure(entry.name)
            over += [f"{entry.name} {effort}" for effort in BUDGETS if seconds[effort] > BUDGETS[effort]]
            cells = [*map(page.duration, seconds.values()), f"{shares['harness'] / shares.total():.0%}"]
            print(
                entry.name, *cells, *(f"{k} {v:.1f}" for k, v in shares.most_common()), sep="; ", flush=True
            )
            if "--write" in sys.argv:
                page.write_datasheet(entry.name, cells)
    if over:
        sys.exit(f"Over budget: {', '.join(over)}.")
