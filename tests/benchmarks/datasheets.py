"""Every built-in's quick and standard datasheet through the command line.

    python tests/benchmarks/datasheets.py [--write] [NAME or KIND...]

--write puts the figures into docs/performance.md. Two workers are used, and all of it takes about 40 minutes.
The exit status is 1 if a datasheet is over its budget. The first run of an algorithm compiles its kernels.
"""

import sys

import page
from processes import command

from snellen.engine.building.targets import missing_requirement
from snellen.registry.inventory import inventory

QUICK, STANDARD, PATIENCE = 15, 60, 120  # seconds: the budgets, and when a run is stopped
# These have no datasheet until they are given something of the user's.
INCOMPLETE = (
    *("command", "command-matcher"),  # a program
    *("predictions", "stored-boxes", "stored-matches", "stored-readings"),  # stored answers
    *("aliked", "hugging-face"),  # a model
    *("image-classifier", "object-detector"),  # labelled images of the model's own classes
)


def measure(name):
    """Its two cells, and whether it keeps to both budgets."""
    line = "characterise", name, "--jobs", 2, "--effort"
    quick = command(*line, "quick", patience=PATIENCE)
    hopeless = not quick or quick.seconds > PATIENCE / 2
    standard = None if hopeless else command(*line, "standard", patience=PATIENCE)
    cells = [
        page.duration(quick.seconds) if quick else f"> {PATIENCE} s",
        page.duration(standard.seconds) if standard else "" if hopeless else f"> {PATIENCE} s",
    ]
    return cells, standard and quick.seconds <= QUICK and standard.seconds <= STANDARD


def built_ins(wanted=()):
    """The names of those that can run here: all, or those of the ``wanted`` names and kinds."""
    return [
        entry.name
        for entry in {entry.name: entry for entry in inventory().lookup().values()}.values()
        if not wanted or {entry.name, entry.kind} & set(wanted)
        if entry.target.startswith("snellen_")
        and entry.name not in INCOMPLETE
        and not missing_requirement(entry)
    ]


if __name__ == "__main__":
    over = []
    for name in built_ins([word for word in sys.argv[1:] if not word.startswith("--")]):
        cells, in_time = measure(name)
        over += [] if in_time else [name]
        print(name, *cells, sep="; ", flush=True)
        if "--write" in sys.argv:
            page.write_datasheet(name, cells)
    if over:
        sys.exit(f"Over budget: {', '.join(over)}.")
