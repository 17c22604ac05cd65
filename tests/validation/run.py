"""Simulates every interval and verdict under conditions that the seed draws.

Exits 1 if one misses its target by more than luck explains, and without a stated cause.
"""

import argparse
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import framework
import table
from scoring import audit
from threadpoolctl import threadpool_limits

PAGE = Path(__file__).parents[2] / "docs" / "validation.md"
MARK = "<!-- Everything below is written by the command. -->"
sys.path.append(str(Path(__file__).parents[1] / "support"))  # as under pytest


def chosen(names, seed):
    """Each wanted case's file and place in it."""
    return [
        (file, index)
        for file in framework.files()
        for index, case in enumerate(framework.cases(file, seed))
        if not names or any(name.lower() in f"{case.name} {case.family}".lower() for name in names)
    ]


def simulate(place, seed):
    file, index = place
    case, start = framework.cases(file, seed)[index], time.process_time()
    with threadpool_limits(1):
        return audit(case, seed), time.process_time() - start


def write(text):
    opening = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    PAGE.write_text(f"{opening}{MARK}\n\n{text}", encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", help="only cases whose file.function or family holds one of these"
    )
    parser.add_argument("--seed", type=int, default=0, help="draws the conditions and the data")
    parser.add_argument("--jobs", type=int, default=2, help="processes")
    parser.add_argument("--all", action="store_true", help="print a line for every check")
    parser.add_argument("--write", action="store_true", help=f"rewrite the results in {PAGE.name}")
    asked = parser.parse_args()
    if asked.write and asked.names:
        parser.error("--write needs every case")
    if not (places := chosen(asked.names, asked.seed)):
        parser.error("no case has such a name")
    work = partial(simulate, seed=asked.seed)
    if asked.jobs == 1:
        results = list(map(work, places))
    else:
        with ProcessPoolExecutor(asked.jobs) as pool:
            results = list(pool.map(work, places))
    scores = [entry for found, _ in results for entry in found]
    for entry in scores:
        if asked.all or entry.room < 0:
            print(table.line(entry))
    print(text := table.results(scores, asked.seed))
    print(f"{sum(seconds for _, seconds in results):.0f} CPU-seconds")
    if asked.write:
        write(text)
    return int(any(entry.misses for entry in scores))


if __name__ == "__main__":
    sys.exit(main())
