"""Every built-in's standard datasheet under `--budget 60`: is it on time, and are its sentences founded?

    python tests/benchmarks/datasheets.py [--write] [--keep FOLDER] [NAME or KIND...]

--write puts the times into docs/performance.md. Two workers are used, and all of it takes about 40 minutes.
The exit status is 1 if a datasheet is late, has a failed trial or no headline figure, or has a number in a sentence
that its figures do not give. The first run of an algorithm compiles its kernels.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import page
from processes import command

import snellen
from snellen.engine.building.targets import missing_requirement
from snellen.registry.inventory import inventory

sys.path.append(str(Path(__file__).parents[1] / "support"))

import sentence_check

BUDGET, LATEST = 60, 66  # seconds
# These have no datasheet until they are given something of the user's.
INCOMPLETE = (
    *("command", "command-matcher"),  # a program
    *("predictions", "stored-boxes", "stored-matches", "stored-readings"),  # stored answers
    *("aliked", "hugging-face"),  # a model
    *("image-classifier", "object-detector"),  # labelled images of the model's own classes
)


def measure(name, folder):
    """Its cell, and what is wrong with its datasheet."""
    try:
        seconds = command("characterise", name, "--jobs", 2, "--budget", BUDGET, "--out", folder).seconds
    except RuntimeError as error:
        return "", [str(error)]
    sheet = snellen.Datasheet.read(folder)
    faults = [*sentence_check.faults(sheet), *(failure.message for failure in sheet.failures)]
    faults += ["late"] * (seconds > LATEST)
    faults += ["no headline figure"] * (not any(row.headline for row in sheet.measurements))
    return page.duration(seconds) + ", cut" * bool(sheet.provenance.algorithms[0].upto), faults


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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder for the datasheets")
    asked, failed = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        for name in built_ins(asked.names):
            cell, faults = measure(name, Path(asked.keep or scratch, name).absolute())
            failed += [name] * bool(faults)
            print(f"{name}: {cell}", *faults, sep="\n  ", flush=True)
            if asked.write:
                page.write_datasheet(name, cell)
    sys.exit(f"Not met: {', '.join(failed)}." if failed else 0)
