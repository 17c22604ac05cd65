"""Reruns the simulations of every interval and verdict. Exits 1 if one misses its target without a stated cause."""

import argparse
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import framework
from scoring import score
from table import tables
from threadpoolctl import threadpool_limits

PAGE = Path(__file__).parents[2] / "docs" / "validation.md"
MARK = "<!-- Everything below is written by the command. -->"
REPEATS = 1000
sys.path.append(str(Path(__file__).parents[1] / "support"))  # as under pytest


def chosen(names):
    """Each wanted case's file and place in it. A name that starts a file's name loads only such files."""
    files = [file for file in framework.files() if any(file.startswith(name.split(".")[0]) for name in names)]
    return [
        (file, index)
        for file in files or framework.files()
        for index, case in enumerate(framework.cases(file))
        if not names or any(name.lower() in f"{case.name} {case.group}".lower() for name in names)
    ]


def simulate(place, repeats, seed):
    file, index = place
    case, start = framework.cases(file)[index], time.process_time()
    with threadpool_limits(1):
        return score(case, repeats, seed), time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only cases whose file.function or group holds one of these")
    parser.add_argument("--repeats", type=int, default=REPEATS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2, help="processes")
    parser.add_argument("--all", action="store_true", help="print a line for every condition")
    parser.add_argument("--write", action="store_true", help=f"rewrite the tables of {PAGE.name}")
    asked = parser.parse_args()
    if asked.write and (asked.names or asked.repeats != REPEATS or asked.seed):
        parser.error(f"--write needs every case, at {REPEATS} repeats and seed 0")
    places = chosen(asked.names)
    if not places:
        parser.error("no case has such a name")
    work = partial(simulate, repeats=asked.repeats, seed=asked.seed)
    if asked.jobs == 1:
        results = list(map(work, places))
    else:
        with ProcessPoolExecutor(asked.jobs) as pool:
            results = list(pool.map(work, places))
    scores = [entry for found, _ in results for entry in found]
    print(tables(scores, asked.all))
    short = [entry for entry in scores if entry.faults]
    missed = [entry for entry in short if entry.misses]
    for entry in missed:
        print(
            f"MISSED {entry.name} ({entry.where}): {entry.share:.1%}, width {entry.width:.1f}:", *entry.misses
        )
    total = (
        f"{len(scores) - len(short):,} of {len(scores):,} checks meet their target over {asked.repeats:,} "
        f"repeats each; {len(short) - len(missed)} fall short for a stated cause, and {len(missed)} without one."
    )
    print(f"{total} ({sum(seconds for _, seconds in results):.0f} CPU-seconds)")
    if asked.write:
        opening = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
        PAGE.write_text(f"{opening}{MARK}\n\n{total}\n\n{tables(scores)}", encoding="utf-8")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
